import pytest

from evalui import spec as specs
from evalui.errors import EvaluiError
from evalui.pipeline import applying, arranging, bundles, layouts, routing
from evalui.pipeline.layouts import Layout
from evalui.pipeline.sources import Source
from evalui.records import Row
from evalui.reports.report import report
from evalui.store import cases, evals
from tests.harness import CORRECT, stored_outputs


def rows_of(text):
    header, *lines = (line.split(",") for line in text.split("\n"))
    return [Row(number, dict(zip(header, line, strict=True))) for number, line in enumerate(lines, 2)]


def bring(db, text, layout=None, *, file="table.csv", **how):
    rows, earlier = rows_of(text), evals.find(db) if evals.names(db) else None
    given = earlier.spec.to_dict() if earlier else {"name": "test", "rubric": [CORRECT]}
    layout = layout or layouts.guess(rows, earlier)
    given, sources = arranging.arrange(Source.of_rows(file, rows), layout, given, **how)
    return routing.route(db, applying.apply(db, specs.parse(given, file), sources, in_browser=True)[0].id)


@pytest.mark.parametrize(
    ("table", "layout"),
    [
        (
            "№,Вопрос,Ответ модели,Правильный ответ\n1,a,b,c",
            Layout("№", ("Вопрос",), "Правильный ответ", ("Ответ модели",)),
        ),
        ("question,answer,response time\na,b,3", Layout(None, ("question",), None, ("answer",))),
        ("question,answer,prediction\na,b,c", Layout(None, ("question",), "answer", ("prediction",))),
        (
            "id,prompt,input,answer_a,answer_b\n1,p,i,a,b",
            Layout("id", ("prompt", "input"), None, ("answer_a", "answer_b")),
        ),
        ("query,model,reply\nq,one,a\nq,two,b", Layout(None, ("query",), None, ("reply",), "model")),
        ("system,input,output\nBe brief,q,a\nBe brief,r,b", Layout(None, ("input",), None, ("output",))),
        ("id,input,system,output\n1,q,old,a\n2,q,new,b", Layout(None, ("input",), None, ("output",), "system")),
        ("item,output,judge_score\n1,a b,0.123456", Layout("item", outputs=("output",))),
        ("input,output,response_code,output_v2,is_correct\nq,a,200,b,no", Layout(None, ("input",), None, ("output",))),
        ("input,__expected,__expected2\nq,contains:a,contains:b", Layout(None, ("input",))),
        ("номер,topic,complaint\n1,a,a long text\n1,b,another one", Layout(None, ("complaint",))),
    ],
)
def test_roles_are_guessed(table, layout):
    assert layouts.guess(rows_of(table)) == layout


def test_guessed_columns_are_kept_in_the_eval_file(project):
    saved = bring(project.db, "№,вопрос,ответ,эталон\n007,q,a,e")
    assert saved.spec.to_dict()["columns"] == {"id": "№", "input": "вопрос", "expected": "эталон"}
    [placed] = cases.each(project.db, saved.case_set)
    assert (placed.case.key, placed.case.fields) == ("007", {"input": "q", "expected": "e"})
    assert stored_outputs(project.db, saved) == {"imported": ["a"]}


@pytest.mark.parametrize("ids", [("", "", ""), ("id,", "1,", "2,")])
def test_a_system_column_splits_the_rows(project, ids):
    saved = bring(project.db, "{0}вопрос,модель,ответ\n{1}q,old,a\n{1}q,new@2,b\n{2}r,old,c\n{2}r,tie,d".format(*ids),
        Layout(ids[0][:-1] or None, ("вопрос",), None, ("ответ",), "модель"))  # fmt: skip
    assert stored_outputs(project.db, saved) == {"old": ["a", "c"], "new-2": ["b", None], "tie (system)": [None, "d"]}
    assert saved.columns == ["input"]


def test_rows_of_one_case_must_agree_on_its_input(project):
    with pytest.raises(EvaluiError, match="row 3: the case is that of row 2"):
        bring(project.db, "id,input,system,output\n1,q,old,a\n1,another,new,b")


def test_a_column_that_was_not_chosen_loses_its_role(project):
    saved = bring(
        project.db,
        "id,input,label,output\n1,q,x,a\n1,r,y,b",
        Layout(inputs=("input",), offered=("id", "input", "label", "output")),
    )
    found = [placed.case for placed in cases.each(project.db, saved.case_set)]
    assert [case.expected for case in found] == [None, None]
    assert not saved.spec.systems


def test_files_of_one_name_do_not_replace_each_other(project):
    bring(project.db, "id,input,ответ\n1,q,a")
    bring(project.db, "номер,output\n1,b", cases=False, name="second")
    bring(project.db, "id,output\n1,c", cases=False, name="third")
    saved = bring(project.db, "id,input,output\n1,q,newer\n2,r,more")
    expected = {"imported": ["newer", "more"], "second": ["b", None], "third": ["c", None]}
    assert stored_outputs(project.db, saved) == expected


def imported(db, rows):
    """As `evalui import` does it."""
    rows = rows_of(rows) if isinstance(rows, str) else [Row(number, cells) for number, cells in enumerate(rows, 1)]
    return bundles.bring_in_table(db, Source.of_rows("table.csv", rows), "test")[0]


@pytest.mark.parametrize("way_in", [bring, imported])
def test_every_assertion_of_a_sheet_is_run(project, way_in):
    saved = way_in(project.db, "input,__expected1,__expected2,output\nq,contains:x,contains:a,a")
    assert report(project.db, saved).scores[0].counts["failed"] == 1


@pytest.mark.parametrize("way_in", [bring, imported])
def test_the_same_table_again_keeps_the_roles_that_a_person_gave_it(project, way_in):
    table = "no,input,эталон,model,output\n1,q,e,old,a\n2,r,f,old,b\n3,s,g,new,c\n4,t,h,new,d"
    before = bring(project.db, table, Layout(inputs=("input",), outputs=("output",)))
    project.rater("ann").rate({"correct": "pass"})
    after = way_in(project.db, table)
    assert (after.spec, report(project.db, after).scores[0].counts["passed"]) == (before.spec, 4)


def test_a_column_that_comes_after_the_first_rows_keeps_its_role(project):
    rows = [Row(n, {"input": f"q{n}"} | ({"expected": "e"} if n > layouts.FIRST_ROWS else {})) for n in range(510)]
    layout = layouts.guess(rows[: layouts.FIRST_ROWS])
    _, sources = arranging.arrange(Source.of_rows("a.jsonl", rows), layout, {"name": "test"})
    assert list(sources["a.jsonl"].rows(()))[-1].cells == {"input": "q509", "expected": "e"}


@pytest.mark.parametrize(("second_starts_at", "systems"), [(0, ["a", "b"]), (600, ["imported"])])
def test_unaided_a_column_names_systems_only_if_they_share_a_case(project, second_starts_at, systems):
    starts = {"a": 0, "b": second_starts_at}
    rows = [
        {"id": n, "input": f"q{n}", "model": model, "output": model}
        for model, start in starts.items()
        for n in range(start, start + 600)
    ]
    assert list(stored_outputs(project.db, imported(project.db, rows))) == systems


def test_a_table_of_several_systems_can_be_followed_by_one_of_a_single_system(project):
    imported(project.db, "id,input,system,output\n1,q,old,a\n1,q,new,b")
    saved = imported(project.db, "id,input,system,output\n1,q,newest,c")
    assert stored_outputs(project.db, saved) == {"old": ["a"], "new": ["b"], "newest": ["c"]}


def test_a_column_that_differs_between_systems_is_kept_for_each(project):
    table = "id,question,model,topic,context,answer\n1,q,a,t,30 days,x\n1,q,b,t,14 days,y"
    [placed] = cases.each(project.db, imported(project.db, table).case_set)
    assert placed.case.fields == {"question": "q", "topic": "t", "context (a)": "30 days", "context (b)": "14 days"}


@pytest.mark.parametrize("way_in", [bring, imported])
def test_an_instruction_is_shown_before_its_input(project, way_in):
    way_in(project.db, "instruction,input,output\nTranslate,cat,chat")
    assert project.rater("ann").rate({"correct": "pass"})[0].inputs == ["instruction", "input"]


def test_columns_with_no_role_are_named(project):
    _, notes = bundles.bring_in_table(project.db, Source.of_rows("a.csv", rows_of("Question,v1,v2\nq,a,b")), "test")
    assert notes[-1].startswith("Kept, but neither graded nor shown to raters: v1, v2.")


def test_another_systems_table_keeps_the_ids_though_two_cases_share_an_input(project):
    imported(project.db, "id,input,model,output\n1,q,a,x\n2,q,a,x\n1,q,b,y\n2,q,b,y")
    saved = imported(project.db, "id,input,model,output\n1,q,c,z\n2,q,c,z")
    assert stored_outputs(project.db, saved) == {"a": ["x", "x"], "b": ["y", "y"], "c": ["z", "z"]}


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("input,model,output\nq,a,x", "input,model,output\nq,a,x\nq,b,y"),
        ("id,input,model,output\n1,q,a,x\n1,q,b,y", "id,input,output\n1,q,z"),
        ("id,input,model,output\n1,q,a,x\n1,q,b,y", "id,model,output\n1,c,z"),
    ],
)
def test_a_table_of_another_shape_is_refused_by_an_eval(project, first, then):
    before = stored_outputs(project.db, imported(project.db, first))
    with pytest.raises(EvaluiError, match="Import it as a new eval"):
        imported(project.db, then)
    assert stored_outputs(project.db, project.saved) == before


def test_a_long_table_sorted_by_model_is_split_whatever_numbers_its_rows(project):
    rows = [
        {"id": f"{model}{n}", "system": "Be brief.", "input": f"q{n}", "model": model, "output": model}
        for model in "ab"
        for n in range(600)
    ]
    assert stored_outputs(project.db, imported(project.db, rows)) == {"a": ["a"] * 600, "b": ["b"] * 600}


def test_repeats_without_ids_are_of_one_case(project):
    saved = imported(project.db, "input,model,Repeat,output\nq,a,0,w\nq,a,1,x\nq,b,0,y\nq,b,1,z")
    assert (cases.count(project.db, saved.case_set), stored_outputs(project.db, saved)["b"]) == (1, ["y", "z"])
