import json

import pandas as pd
import pytest

import evalui
from evalui.formats import read_frame, read_rows
from evalui.reports import exports, gold, tables
from evalui.reports.standing import standing
from evalui.review import panels, team
from tests.harness import BETTER, CLARITY, CORRECT, answers
from tests.review.test_desk import panellist

TAGS = {"name": "faults", "type": "tags", "options": ["грубо", "冗长"]}
SPANS = {"name": "wrong", "type": "spans", "options": ["error"]}
REWRITE = {"name": "fixed", "type": "rewrite", "optional": True}


def now(project):
    return standing(project.db, project.saved)


def records(project, **choices):
    return list(gold.current(project.db, now(project), gold.Choices(**choices)).records())


def written(project, name, shape="records", gold_set=None):
    path = project.folder / name
    project.said = exports.write_gold(path, gold_set or gold.current(project.db, now(project)), shape)
    return path


def test_a_record_carries_its_text_votes_and_metadata_under_pseudonyms(project):
    rows = [{"id": "007", "input": "=1+1", "output": "ok 🙂 wrong", "topic": "счёт"}]
    project.run(rows, rubric=[CORRECT, TAGS, SPANS, REWRITE], review={"raters": 2})
    given = {"correct": "fail", "faults": ["冗长", "грубо"], "wrong": [{"start": 5, "end": 10, "label": "error"}]}
    project.rater("Анна").rate(given | {"fixed": "ok"})
    project.rater("Борис").rate(given)
    text = written(project, "gold.jsonl").read_text(encoding="utf-8")
    record = json.loads(text)
    assert (record["id"], record["input"], record["metadata"], record["gold_answer"]) == (
        "007",
        "=1+1",
        {"topic": "счёт"},
        "ok",
    )
    assert record["labels"]["wrong"][0]["text"] == "wrong"
    assert [vote["value"] for vote in record["provenance"]["correct"]["votes"]] == ["fail", "fail"]
    assert "грубо" in text
    assert "Анна" not in text
    assert records(project, names=True)[0]["provenance"]["correct"]["votes"][0]["rater"] == "Анна"
    for ending in ("csv", "xlsx", "parquet"):
        (row,) = read_rows(written(project, f"gold.{ending}"))
        assert (row.cells["id"], row.cells["input"]) == ("007", "=1+1")


def test_disputes_are_left_out_and_machine_labels_come_only_on_request(project):
    rows = answers(3)
    rows[0]["expected"] = rows[0]["output"]
    project.run(rows, checks=[{"type": "exact"}], rubric=[CORRECT], review={"raters": 2, "audit": 0})
    project.rater("a").rate({"correct": "pass"})
    project.rater("b").rate(lambda item: {"correct": "pass" if item.case.key == "c1" else "fail"})
    written(project, "gold.jsonl")
    assert project.said == "Wrote 1 row to gold.jsonl. Left out: 1 disputed."
    sources = [(r["id"], *(p["source"] for p in r["provenance"].values())) for r in records(project, machine=True)]
    assert sources == [("c0", "code"), ("c1", "people")]


def test_a_frozen_version_stays_the_same_bytes_and_shows_what_changed(project):
    rater = project.run(answers(30), rubric=[CORRECT]).rater("a")
    rater.rate({"correct": "pass"}, most=20)
    gold.freeze(project.db, now(project), "v1")
    first = {r["id"]: r["split"] for r in records(project)}
    files = ("v1.jsonl", "v1.csv", "v1.xlsx", "v1.parquet")

    def exported():
        return [written(project, f, gold_set=gold.version(project.db, project.saved, "v1")).read_bytes() for f in files]

    before = exported()
    rater.rate({"correct": "fail"})
    assert exported() == before
    assert first.items() <= {r["id"]: r["split"] for r in records(project)}.items()
    changes = gold.changes(gold.version(project.db, project.saved, "v1").records(), records(project))
    assert [change["change"] for change in changes] == ["added"] * 10
    with pytest.raises(evalui.EvaluiError, match="never changes"):
        gold.freeze(project.db, now(project), "v1")


def test_preferences_name_the_winner_whatever_side_it_was_on_and_count_ties(project):
    given = {name: [{"id": n, "output": f"{name} {n}"} for n in range(9)] for name in ("good", "bad")}
    project.run([{"id": n, "input": f"q{n}"} for n in range(9)], given, rubric=[BETTER])
    rater = project.rater("a")
    while held := rater.sync().held:
        left = rater.item(held[0]).texts[held[0].flipped]
        rater.submit(held[0], {"better": "tie" if left.endswith("0") else "first" if "good" in left else "second"})
    rows = [row.cells for row in read_rows(written(project, "pairs.jsonl", "preferences"))]
    assert rows == [{"prompt": f"q{n}", "chosen": f"good {n}", "rejected": f"bad {n}"} for n in range(1, 9)]
    assert "1 tied" in project.said


def test_a_gold_set_runs_as_the_next_regression_test(project):
    project.run(answers(3), rubric=[CORRECT, REWRITE])
    project.rater("a").rate(
        lambda item: {"correct": "fail", "fixed": "Mended"} if item.case.key == "c0" else {"correct": "pass"}
    )
    written(project, "next.csv", "cases")
    project.spec = {"name": "next", "cases": "next.csv"}
    project.run(outputs={"again": answers(3)}, checks=[{"type": "exact"}])
    (failure,) = evalui.Workspace(project.path, "next").report()["systems"][0]["failures"]
    assert (failure["id"], failure["expected"], failure["output"]) == ("c0", "Mended", "Answer 0")


def test_a_failed_output_is_no_gold_answer_and_a_changed_criterion_is_counted(project):
    project.run(answers(2), rubric=[CORRECT, CLARITY, REWRITE])
    project.rater("a").rate(lambda item: {"correct": "fail", "clarity": 2, "fixed": item.texts[0]})
    assert [record["gold_answer"] for record in records(project)] == [None, None]
    project.run(rubric=[CORRECT | {"question": "Safe?"}, CLARITY, REWRITE])
    written(project, "gold.jsonl")
    assert project.said.endswith("whose label they lack: 2.")
    assert evalui.Workspace(project.path).report()["systems"][0]["means"]["clarity"]["value"] == 2


def test_a_dataset_folder_has_a_card_and_splits(project):
    project.run(answers(30), rubric=[CORRECT | {"question": "<b>a|b</b>?"}]).rater("a").rate({"correct": "pass"})
    found = gold.with_agreement(project.db, now(project), gold.current(project.db, now(project)))
    folder = written(project, "dataset", "dataset", found)
    assert sum(len(pd.read_json(folder / f"{split}.jsonl", lines=True)) for split in ("train", "test")) == 30
    assert r"\<b\>a\|b\</b\>?" in (folder / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("ending", ["csv", "jsonl", "xlsx", "parquet"])
def test_the_ratings_export_gives_the_agreement_that_the_workspace_gives(project, ending):
    given = {name: [{"id": n, "output": f"{name} {n}"} for n in range(12)] for name in "xyz"}
    rows = [{"id": n, "input": f"q{n}", "topic": "t", "type": "mine"} for n in range(12)]
    project.run(rows, given, rubric=[CORRECT, CLARITY, TAGS, BETTER], review={"raters": 2, "tie_break": True})
    raters = [project.rater(name) for name in "abcd"]
    for shift, rater in enumerate(raters, 2):

        def answer(item, shift=shift):
            n = item.id % 7 + (item.id % shift == 0)
            tags, side = TAGS["options"][: n % 3], ["first", "second", "tie"][n % 3]
            return {"correct": "pass" if n > 2 else "fail", "clarity": 1 + n % 4, "faults": tags, "better": side}

        rater.rate(answer)
    team.exclude(project.db, project.saved, raters[3].id)
    project.panel()
    panellist(project, panels.named(project.db, project.saved, "panel")).rate(answer)
    tables.ratings_table(project.db, project.saved).write(path := project.folder / f"ratings.{ending}")
    from_file = read_frame(path)
    assert (set(from_file.topic), set(from_file["case.type"])) == ({"t"}, {"mine"})
    criteria = tables.agreement(project.db, now(project)).to_dict()["criteria"]
    assert evalui.agreement(from_file).to_dict()["criteria"] == criteria
    assert (criteria["correct"]["raters"], criteria["correct"]["ratings"]) == (2, 72)


def test_records_have_the_columns_and_the_systems_of_today(project):
    good, bad = [{"id": 0, "output": "good"}], [{"id": 0, "output": "bad"}]
    project.run([{"id": 0, "input": "q", "topic": "old"}], {"a": good, "b": bad}, rubric=[BETTER])
    rater = project.rater("a")
    (deal,) = rater.sync().held
    rater.submit(deal, {"better": "first" if rater.item(deal).texts[deal.flipped] == "good" else "second"})
    project.run([{"id": 0, "input": "q", "topic": "new"}], {"a": bad, "renamed": good})
    assert [(r["labels"], r["metadata"]) for r in records(project)] == [({"better": "renamed"}, {"topic": "new"})]


def test_expected_answers_that_experts_wrote_stay_in_the_gold_set_once_there_is_a_system(project):
    rubric = [{"name": "label", "type": "choice", "options": ["yes", "no"], "sets_expected": True}]
    rows = [{"id": n, "input": f"q{n}"} for n in range(3)]
    project.run(rows, rubric=rubric, checks=[{"type": "exact"}]).rater("a").rate({"label": "yes"})
    project.run(outputs={"s": [{"id": n, "output": "no"} for n in range(3)]})
    assert [record["gold_answer"] for record in records(project)] == ["yes"] * 3
    project.run([rows[0] | {"expected": "no"}, rows[1] | {"input": "changed"}, rows[2]])
    assert [record["id"] for record in records(project)] == ["2"]


def test_as_cases_a_case_keeps_its_own_expected_answer(project):
    rows = [row | {"expected": "" if n > 1 else f"own {n}"} for n, row in enumerate(answers(4))]
    rater = project.run(rows, rubric=[CORRECT]).rater("a")
    rater.rate(lambda item: {"correct": "pass" if item.case.key in ("c0", "c2") else "fail"})
    found = gold.current(project.db, standing(project.db, project.saved))
    said = exports.write_gold(path := project.folder / "again.jsonl", found, "cases")
    assert {row.cells["id"]: row.cells["expected"] for row in read_rows(path)} == {
        "c0": "own 0",
        "c1": "own 1",
        "c2": "Answer 2",
    }
    assert said.endswith("Left out: 1 with no right answer yet.")


def test_an_assertion_is_no_expected_answer(project):
    project.run(answers(1, __expected="contains:Answer"), rubric=[CORRECT], review={"audit": 1})
    project.rater("a").rate({"correct": "pass"})
    (record,) = records(project)
    assert (record["expected"], record["metadata"]) == (None, {"__expected": "contains:Answer"})
