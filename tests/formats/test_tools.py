import copy
import json
import random
from decimal import Decimal

import pytest

from evalui.checks.assertions import Assertions
from evalui.errors import FileError
from evalui.formats.archive import zipfile
from evalui.formats.tools import ImportedRating, read_export
from evalui.records import Case, from_json, to_json


def turn(role, content, **more):
    return {"role": role, "content": content} | more


def promptfoo_row(city, provider="small", output="Riga, Latvia", checks=(), **more):
    return {
        "provider": {"id": provider, "label": ""},
        "prompt": {"raw": f"Where is {city}?", "label": "Where is {{city}}?"},
        "vars": {"city": city},
        "testCase": {"assert": list(checks)},
        "response": {"output": output},
        "success": True,
        "latencyMs": 1500,
    } | more


def promptfoo_file(*rows):
    return {"results": {"version": 3, "results": rows}, "config": {"description": "Cities", "env": {"KEY": "secret"}}}


def inspect_sample(name, epoch, text, score, **more):
    message = turn(
        "assistant", [{"type": "reasoning", "reasoning": "hmm"}, {"type": "text", "text": "attachment://a1"}]
    )
    return {
        "id": name,
        "epoch": epoch,
        "input": [turn("user", "Capital?", id=f"random{epoch}")],
        "target": "Riga",
        "metadata": {"topic": "maps", "output": "not one"},
        "output": {"choices": [{"message": message, "stop_reason": "stop"}]},
        "scores": {"includes": {"value": score}},
        "attachments": {"a1": text},
    } | more


def result(name, kind, **value):
    return {"from_name": name, "to_name": "answer", "type": kind, "value": value}


def annotation(person, *results, **more):
    return {"completed_by": person, "result": results, "lead_time": 2.5} | more


INSPECT = {
    "status": "success",
    "eval": {"task": "capitals", "model": "lab/model@1"},
    "samples": [
        inspect_sample(1, 2, "Oslo", "I"),
        inspect_sample(1, 1, "Riga", "C"),
        inspect_sample("b", 1, "Bern", float("nan")),
        inspect_sample("c", 1, "", "I", error={"message": "timed out"}),
    ],
}
PASS, FAIL = (result("verdict", "choices", choices=[word]) for word in ("Pass", "Fail"))
LABEL_STUDIO = [
    {
        "id": 7,
        "data": {"question": "Well?", "answer": "ok 🙂 wrong", "id": "theirs"},
        "predictions": [3],
        "annotations": [
            annotation(1, PASS, result("clarity", "rating", rating=4), updated_at="2026-02-02"),
            annotation(1, FAIL, updated_at="2026-02-01", prediction={"model_version": "m1", "result": [FAIL]}),
            annotation(
                {"id": 2, "email": "two@example.test"},
                FAIL,
                result("faults", "choices", choices=["грубо", "long"]),
                result("marks", "labels", start=6, end=11, text="wrong", labels=["fact"]),
                result("marks", "labels", start=0, end=2, text="ok", labels=["fact"]),
                result("why", "textarea", text=["It slips"]),
                result("box", "rectanglelabels", x=1),
            ),
            annotation(3, PASS, was_cancelled=True),
        ],
    }
]
CHAT = [
    {"messages": [turn("user", "Hi"), turn("assistant", "Yes?"), turn("user", "Bye"), turn("assistant", " Bye")]},
    {"messages": [turn("user", "Go"), turn("assistant", None, tool_calls=[{"function": {"arguments": "{oops"}}])]},
    {"messages": [turn("user", "Go")]},
]
PAIRS = [
    {"item": "p", "prompt": "Shorten", "input": "Long", "output_a": "A", "output_b": True, "label": "a"}
    | {"system_a": "one", "system_b": "one"}
]
REQUESTS = [{"custom_id": name, "params": {"model": "m", "messages": [turn("user", name)]}} for name in "abcd"]
BLOCKS = [{"type": "thinking", "thinking": "hmm"}, {"type": "text", "text": "Ri"}, {"type": "text", "text": "ga"}]
RESULTS = [
    {"custom_id": "c", "result": {"type": "expired"}},
    {"custom_id": "b", "result": {"type": "errored", "error": {"error": {"message": "Overloaded"}}}},
    {"custom_id": "a", "result": {"type": "succeeded", "message": {"content": BLOCKS, "stop_reason": "max_tokens"}}},
]


def cells(rows):
    return [row.cells for row in rows]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,input,output\n1,chosen,target\n"),
        ("a.jsonl", [{"input": "a", "target": "b", "output": "c"}]),
        ("a.jsonl", [{"messages": [turn("user", "Hi")]}]),
        ("a.jsonl", 'broken\n{"input": "a"}'),
        ("a.json", [{"input": "a", "results": [1]}]),
        ("a.json", '[{"input": "only the start is looked at"}, broken'),
    ],
)
def test_plain_tables_are_left_to_the_reader(saved, name, content):
    assert read_export(saved(name, content)) is None


def test_promptfoo(saved, imported):
    checks = [{"type": "icontains", "value": "{{city}}"}, {"type": "javascript", "value": "true"}]
    rows = [
        promptfoo_row("Riga", checks=checks, error="an assertion failed"),
        promptfoo_row("Riga", checks=checks, output="Again"),
        promptfoo_row("Oslo", "big@2", response=None, error="429"),
    ]
    bundle = imported(saved("a.json", promptfoo_file(*rows)))
    riga, oslo = cells(bundle.cases)
    assert (riga["input"], riga["__expected1"], riga["__expected2"]) == (
        "Where is Riga?",
        "icontains:Riga",
        "javascript:true",
    )
    assert Assertions().expected_value(Case("", oslo)) is None
    assert [(row["repeat"], row["seconds"], "error" in row) for row in cells(bundle.outputs["small"])] == [
        (0, Decimal("1.5"), False),
        (1, Decimal("1.5"), False),
    ]
    assert cells(bundle.outputs["big-2"]) == [{"id": oslo["id"], "output": "", "error": "429"}]
    assert any("javascript" in note for note in bundle.notes)
    assert "secret" not in repr(bundle)


@pytest.mark.parametrize(
    ("check", "status"),
    [
        ({"type": "equals", "value": "Riga, Latvia"}, "pass"),
        ({"type": "not-contains", "value": "Riga"}, "fail"),
        ({"type": "contains-any", "value": ["Oslo", "Riga"]}, "pass"),
        ({"type": "contains-any", "value": ["Oslo, Latvia"]}, "fail"),
        ({"type": "contains-any", "value": ["Oslo, Norway", "Riga, "]}, "pass"),
        ({"type": "icontains-all", "value": ["LATVIA", "riga, l"]}, "pass"),
        ({"type": "is-json"}, "fail"),
        ({"type": "contains", "value": "x", "transform": "output + 'x'"}, "not_applicable"),
        ({"type": "llm-rubric", "value": "is polite"}, "not_applicable"),
        ({"type": "invented-later", "value": "x"}, "not_applicable"),
    ],
)
def test_promptfoo_assertions_keep_their_meaning(saved, check, status):
    [row] = read_export(saved("a.json", promptfoo_file(promptfoo_row("Riga", checks=[check])))).cases
    case, sheet = Case("", row.cells), Assertions()
    assert sheet.compare("Riga, Latvia", sheet.read(sheet.expected_value(case)), case).status == status


def save_eval(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", json.dumps(INSPECT | {"samples": None}))
        for sample in INSPECT["samples"]:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
    return path


def test_inspect_logs(saved, imported, tmp_path):
    bundle = imported(saved("a.json", INSPECT))
    assert bundle == imported(save_eval(tmp_path / "a.eval"))
    assert bundle.cases[0].cells == {"id": "1", "input": "Capital?", "expected": "Riga", "topic": "maps"} | {
        "metadata_output": "not one",
        "__expected1": "icontains:Riga",
    }
    outputs = [
        (row["id"], row["output"], row.get("repeat"), row.get("error")) for row in cells(bundle.outputs["lab/model-1"])
    ]
    assert outputs == [
        ("1", "Riga", 0, None),
        ("b", "Bern", None, None),
        ("c", "", None, "timed out"),
        ("1", "Oslo", 1, None),
    ]
    assert bundle.ratings == [ImportedRating("1", "lab/model-1", "includes", {"correct": "pass"}, kind="judge")]
    with pytest.raises(FileError, match="holds no cases"):
        read_export(saved("a.json", INSPECT | {"samples": None}))


def test_datasets(saved, imported):
    rows = [{"input": "2+2?", "target": "B", "choices": ["3", "4"]}, {"id": 5, "input": "Who?", "target": ["a", "b"]}]
    first, second = cells(imported(saved("a.jsonl", rows)).cases)
    assert (first["input"], first["expected"]) == ("2+2?\n\nA) 3\nB) 4", "B")
    assert second == {"id": "5", "input": "Who?", "expected": ["a", "b"]}
    assert imported(saved("a.jsonl", rows[::-1])).cases[1].cells == first


def test_chat(saved, imported):
    bundle = imported(saved("a.jsonl", CHAT))
    assert [row["input"] for row in cells(bundle.cases)] == [CHAT[0]["messages"][:3], "Go", "Go"]
    assert [row["output"] for row in cells(bundle.outputs["imported"])] == [
        " Bye",
        '{"function":{"arguments":"{oops"}}',
    ]
    with pytest.raises(FileError, match='line 2: "messages" must be'):
        read_export(saved("a.jsonl", [CHAT[0], {"messages": "Hi"}]))


def test_batches(saved, imported):
    results, requests = saved("results.jsonl", RESULTS), saved("requests.json", {"requests": REQUESTS})
    bundle = imported(results, requests=requests)
    assert [row["input"] for row in cells(bundle.cases)] == list("abcd")
    assert cells(bundle.outputs["m"]) == [
        {"id": "c", "output": "", "error": "the request ended as expired"},
        {"id": "b", "output": "", "error": "Overloaded"},
        {"id": "a", "output": "Riga", "stop_reason": "max_tokens"},
    ]
    with pytest.raises(FileError, match="takes two files"):
        read_export(results)
    with pytest.raises(FileError, match='line 3: "a" is not among the requests'):
        read_export(results, requests=saved("requests.jsonl", REQUESTS[1:]))
    with pytest.raises(FileError, match=r'requests\.jsonl: line 5: the custom_id "a" is used twice'):
        read_export(results, requests=saved("requests.jsonl", [*REQUESTS, REQUESTS[0]]))


def test_label_studio(saved, imported):
    bundle = imported(saved("a.json", LABEL_STUDIO))
    assert cells(bundle.cases) == [{"id": "7", "input": "Well?", "data_id": "theirs"}]
    assert {criterion["name"]: criterion["type"] for criterion in bundle.spec["rubric"]} == {
        "verdict": "pass_fail",
        "clarity": "scale",
        "faults": "tags",
        "marks": "spans",
    }
    ratings = {rating.rater: rating for rating in bundle.ratings}
    assert list(ratings) == ["two@example.test", "user 1", "m1"]
    assert ratings["user 1"].answers == {"verdict": "pass", "clarity": 4, "faults": [], "marks": []}
    second = ratings["two@example.test"]
    assert [(span["start"], span["end"]) for span in second.answers["marks"]] == [(5, 10), (0, 2)]
    assert (second.comment, second.seconds, second.answers["faults"]) == ("It slips", 2.5, ["long", "грубо"])
    assert (ratings["m1"].kind, ratings["m1"].answers) == ("judge", {"verdict": "fail"})
    assert bundle.spec["review"]["raters"] == 2
    assert any("rectanglelabels" in note for note in bundle.notes)


def test_label_studio_pairs_and_bare_texts(saved, imported):
    def task(data, answer):
        return saved("a.json", [{"id": 1, "data": data, "annotations": [annotation(1, answer)]}])

    pair = imported(task({"prompt": "?", "answer1": "x", "answer2": "y"}, result("best", "pairwise", selected="right")))
    assert pair.ratings == [ImportedRating("1", "answer1", "user 1", {"best": "second"}, "answer2", seconds=2.5)]
    bare = imported(task({"text": "Great"}, result("mood", "choices", choices=["glad"])))
    assert (bare.outputs, bare.ratings[0].system, bare.cases[0].cells["input"]) == ({}, None, "Great")


def test_pairs(saved, imported):
    bundle = imported(saved("a.jsonl", PAIRS))
    assert cells(bundle.cases) == [{"id": "p", "input": "Long", "prompt": "Shorten", "original_label": "a"}]
    assert {name: rows[0].cells["output"] for name, rows in bundle.outputs.items()} == {
        "one": "A",
        "one (second)": "true",
    }
    with pytest.raises(FileError, match='line 2: the id "p" is also that of line 1'):
        read_export(saved("a.jsonl", PAIRS * 2))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Prompt;Chosen;Rejected\nHi;Good;Bad"),
        ("a.csv", "Prompt ,Chosen ,Rejected \nHi,Good,Bad"),
        ("a.csv", "Prompt,Rejected,Chosen\xa0\nHi,Bad,Good"),
        ("a.json", [{"instruction": "Hi", "input": "", "chosen ": "Good", "rejected": "Bad"}]),
        (
            "a.jsonl",
            [
                {
                    key: [turn("user", "Hi"), turn("assistant", text)]
                    for key, text in (("chosen", "Good"), ("rejected", "Bad"))
                }
            ],
        ),
        (
            "a.jsonl",
            [
                {
                    "input": {"messages": [turn("user", "Hi")]},
                    "preferred_output": [turn("assistant", "Good")],
                    "non_preferred_output": [turn("assistant", "Bad")],
                }
            ],
        ),
    ],
)
def test_preference_data(saved, imported, name, content):
    bundle = imported(saved(name, content))
    assert bundle.cases[0].cells["input"] == "Hi"
    assert [bundle.outputs[system][0].cells["output"] for system in ("chosen", "rejected")] == ["Good", "Bad"]


@pytest.mark.parametrize(
    ("name", "tool", "cases", "outputs", "ratings"),
    [
        ("samples/promptfoo_results.json", "promptfoo", 4, 8, 0),
        ("samples/inspect_log.json", "Inspect AI log", 1, 1, 1),
        ("samples/inspect_log.eval", "Inspect AI log", 1, 1, 1),
        ("samples/inspect_dataset.jsonl", "Inspect AI dataset", 1, 0, 0),
        ("samples/openai_evals_input_ideal.jsonl", "OpenAI Evals", 5, 0, 0),
        ("samples/openai_chat_messages.jsonl", "chat messages", 3, 3, 0),
        ("samples/labelstudio_choices.json", "Label Studio", 1, 0, 1),
        ("samples/labelstudio_full_envelope.json", "Label Studio", 1, 0, 0),
        ("ratings/pandalm.items.jsonl", "table of pairs", 999, 1998, 0),
    ],
)
def test_files_that_the_tools_wrote(shared, imported, name, tool, cases, outputs, ratings):
    bundle = imported(shared / name)
    found = (bundle.tool, len(bundle.cases), sum(map(len, bundle.outputs.values())), len(bundle.ratings))
    assert found == (tool, cases, outputs, ratings)


ROUNDS = 300
ODD_VALUES = [None, True, 0, -1, 10**30, 1.5, float("nan"), "", " ", "tie", "NaN", "1e999999", "\ud83e", "x" * 300]
ODD_VALUES += ["not_applicable", [], [None], [[]], ["3"], {}, {"role": []}, [{"role": "assistant"}], {"a": 1}]


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


@pytest.mark.parametrize(
    ("name", "document"),
    [
        (
            "a.json",
            promptfoo_file(
                promptfoo_row("Riga", checks=[{"type": "contains-all", "value": ["a,b"], "weight": 1}], cost=1)
            ),
        ),
        ("a.json", INSPECT),
        ("a.json", LABEL_STUDIO),
        ("a.jsonl", CHAT),
        ("a.jsonl", PAIRS),
        ("a.jsonl", RESULTS),
        ("a.jsonl", [{"input": "a", "target": "b", "choices": ["c"], "metadata": {"id": 1}}]),
    ],
    ids=["promptfoo", "inspect", "label-studio", "chat", "pairs", "batches", "dataset"],
)
def test_a_mangled_export_is_usable_or_refused(saved, imported, name, document):
    requests, chance, refused = saved("requests.jsonl", REQUESTS), random.Random(1), 0
    for _ in range(ROUNDS):
        mangled = json.loads(json.dumps(document))
        for whole, key in chance.sample(list(places_in(mangled)), 2):
            whole[key] = copy.deepcopy(chance.choice(ODD_VALUES))
        try:
            if bundle := imported(saved(name, mangled), requests=requests):
                from_json(to_json([bundle.cases, bundle.outputs, bundle.spec, bundle.ratings, bundle.notes]))
        except FileError as error:
            assert error.file != "eval", error
            refused += bool(str(error).encode())
    assert 0 < refused < ROUNDS
