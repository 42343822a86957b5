import pytest

from evalui.formats.tools import read_export
from evalui.pipeline import bundles, expected, routing
from evalui.records import Case
from evalui.reports import outputs, raters, tables
from evalui.reports.report import report
from evalui.reports.standing import standing
from evalui.review import team
from evalui.store import cases
from tests.harness import BETTER, CLARITY, CORRECT, answers

PASS = {"correct": "pass"}
NO_AUDIT = {"audit": 0}


def outcome(project):
    return standing(project.db, project.saved).results[["verdict", "route"]].values.tolist()


@pytest.mark.parametrize(
    ("checks", "rubric", "result"),
    [
        ([{"type": "exact"}], [CORRECT], ["passed", "code"]),
        ([{"type": "exact", "decides": False}], [CORRECT], ["pending", "people"]),
        ([{"type": "exact", "when": {"topic": "other"}}], [CORRECT], ["pending", "people"]),
        ([{"type": "json"}], [CORRECT], ["pending", "people"]),
        ([{"type": "json"}], [], ["passed", "code"]),
        ([{"type": "exact"}, {"type": "length", "max": 1}], [CORRECT], ["failed", "code"]),
        ([{"type": "exact"}, {"type": "length", "max": 1, "on_fail": "review"}], [CORRECT], ["pending", "people"]),
        ([{"type": "exact", "extract": {"tag": "answer"}}], [CORRECT], ["failed", "code"]),
        ([{"type": "exact"}], [CORRECT | {"by": "people"}], ["pending", "people"]),
        ([], [], ["pending", "none"]),
    ],
)
def test_who_grades_what(project, checks, rubric, result):
    rows = [{"input": "q", "expected": "42", "output": "42", "topic": "sums"}]
    assert outcome(project.run(rows, checks=checks, rubric=rubric, review=NO_AUDIT)) == [result]


def test_after_a_passed_check_people_are_asked_only_what_is_theirs(project):
    legal = {"name": "legal", "type": "pass_fail", "by": "people"}
    project.run(answers(2, expected="Answer 0"), checks=[{"type": "exact"}], rubric=[CORRECT, legal], review=NO_AUDIT)
    rater = project.rater("a")
    (deal,) = rater.sync().held
    assert [project.saved.versions[id_].criterion.name for id_ in deal.asks] == ["legal"]
    rater.submit(deal, {"legal": "fail"})
    assert outcome(project) == [["failed", "people"], ["failed", "code"]]


def test_audits_that_confirm_leave_the_score_and_one_that_overturns_moves_it(project):
    rows = [row | {"expected": row["output"] if n else "no"} for n, row in enumerate(answers(200))]
    project.run(rows, checks=[{"type": "exact"}], rubric=[CORRECT], review={"audit": 0.2})
    rater = project.rater("a")
    seen = rater.rate(lambda item: {"correct": "fail" if item.case.key == "c0" else "pass"}, most=20)
    assert report(project.db, project.saved).scores[0].pass_rate.value == 0.995
    rest = rater.rate({"correct": "fail"})
    assert 25 < len(seen) + len(rest) < 55
    assert report(project.db, project.saved).scores[0].pass_rate.value < 0.8
    found = outputs.audits(project.db, standing(project.db, project.saved))
    overturned = sum(item.case.key != "c0" for item in rest)
    assert [row["overturned"] for row in found if row["verdict"] == "pass"] == [overturned]


def test_one_overturned_audit_does_not_reverse_all_that_code_failed(project):
    project.run(answers(21, expected="no"), checks=[{"type": "exact"}], rubric=[CORRECT], review={"audit": 0.5})
    project.rater("a").rate(PASS, most=1)
    (score,) = report(project.db, project.saved).scores
    assert (score.pass_rate.value, "differed on 1 of the 1 audited" in score.basis) == (pytest.approx(11 / 21), True)


def test_an_unchanged_answer_keeps_its_ratings_and_changed_text_does_not(project):
    rows = [{"id": n, "input": f"q{n}", "topic": "t"} for n in range(3)]
    old = [{"id": n, "output": "same"} for n in range(3)]
    project.run(rows, {"old": old}, rubric=[CORRECT], review={"raters": 1})
    rater = project.rater("a")
    assert len(rater.rate(PASS)) == 3
    project.run(
        outputs={"old": old, "new": [*old[:2], {"id": 2, "output": "other"}]}, review={"raters": 1, "show": ["topic"]}
    )
    assert [item.texts for item in rater.rate(PASS)] == [["other"]]
    project.run([rows[0] | {"input": "reworded"}, rows[1] | {"note": "unseen"}, rows[2]])
    assert [item.case.fields["input"] for item in rater.rate(PASS)] == ["reworded"]
    assert len(tables.ratings_table(project.db, project.saved).frame()) == 5


def test_a_new_meaning_asks_that_criterion_again_and_a_rewording_does_not(project):
    project.run(answers(2), rubric=[CORRECT, CLARITY], review={"raters": 1})
    rater = project.rater("a")
    rater.rate(PASS | {"clarity": 3})
    project.run(rubric=[CORRECT | {"question": "Right?"}, CLARITY], reworded=["correct"])
    assert rater.sync().state == "done"
    project.run(rubric=[CORRECT | {"question": "Polite?"}, CLARITY])
    assert outcome(project) == [["pending", "people"]] * 2
    assert [project.saved.versions[id_].criterion.question for id_ in rater.sync().held[0].asks] == ["Polite?"]
    rater.rate({"correct": "fail"})
    assert outcome(project) == [["failed", "people"]] * 2


def test_the_budget_is_a_sample_and_a_hand_picked_output_stays_out_of_it(project):
    project.run(answers(100), rubric=[CORRECT], review={"budget": 10})
    last = int(standing(project.db, project.saved).results.item_id.max())
    team.send_to_people(project.db, project.saved, [last])
    routing.up_to_date(project.db, project.saved)
    seen = project.rater("a").rate(lambda item: {"correct": "fail" if item.id == last else "pass"})
    (score,) = report(project.db, project.saved).scores
    assert (len(seen), seen[0].id, score.counts["failed"], score.pass_rate.value) == (11, last, 1, 1.0)


def test_experts_write_expected_answers_that_checks_then_use(project):
    rubric = [{"name": "label", "type": "choice", "options": ["да", "нет"], "sets_expected": True}]
    rows = [{"id": n, "input": f"q{n}"} for n in range(3)]
    project.run(rows, rubric=rubric, checks=[{"type": "exact"}])
    assert [item.texts for item in project.rater("a").rate({"label": "да"}, most=2)] == [[], []]
    project.run(outputs={"s": [{"id": n, "output": "да"} for n in range(3)]})
    assert sorted(verdict for verdict, _ in outcome(project)) == ["passed", "passed", "pending"]
    project.rater("a").rate({"label": "нет"})
    project.run([*rows, {"id": 3, "input": "q3"}])
    assert sorted(str(p.case.expected) for p in cases.each(project.db, project.saved.case_set)) == [
        "None",
        "да",
        "да",
        "нет",
    ]


def test_a_rater_who_always_picks_the_left_favours_neither_system(project):
    rows = [{"id": n, "input": f"q{n}"} for n in range(21)]
    given = {name: [{"id": n, "output": f"{name}{n}" if n else "same"} for n in range(21)] for name in "ab"}
    project.run(rows, given, rubric=[BETTER])
    assert len(project.rater("left").rate({"better": "first"})) == 20
    wins = tables.ratings_table(project.db, project.saved).frame().value.value_counts()
    assert wins.to_dict() == {"a": 10, "b": 10}
    (win,) = report(project.db, project.saved).win_rates
    assert (win.rate.value, win.rated, win.pairs) == (0.5, 20, 21)
    assert [habit[:26] for habit in raters.habits(project.db, project.saved)] == ["left favours the left side"]


def test_every_sample_of_another_tool_imports_twice_without_doubling(project, shared):
    imported = 0
    for path in sorted(p for p in (shared / "samples").rglob("*.json*") if "batch" not in str(p)):
        if bundle := read_export(path):
            saved, _ = bundles.bring_in(project.db, bundle, path.name)
            before = [project.db.value(f"select count(*) from {table}") for table in ("ratings", "outputs", "cases")]
            bundles.bring_in(project.db, bundle, path.name)
            assert before == [project.db.value(f"select count(*) from {t}") for t in ("ratings", "outputs", "cases")]
            made = report(project.db, saved)
            assert made.funnel.cases == len(bundle.cases)
            tables.agreement(project.db, made.standing)
            imported += 1
    assert imported > 3


def test_an_expected_answer_follows_its_label_until_the_owner_gives_one(project):
    def todays():
        return next(cases.each(project.db, routing.up_to_date(project.db, project.saved).case_set)).case.expected

    rubric = [{"name": "label", "type": "choice", "options": ["да", "нет"], "sets_expected": True}]
    project.run(answers(1), rubric=rubric, checks=[{"type": "exact"}])
    rater = project.rater("a")
    (deal,) = rater.sync().held
    for value in ("да", "нет"):
        rater.submit(deal, {"label": value})
        assert todays() == value
    project.run(answers(2))
    assert (project.told[0], todays()) == ("Cases: 1 new, 1 there already.", "нет")
    team.exclude(project.db, project.saved, deal.rater_id)
    assert (todays(), len(project.rater("b").rate({"label": "да"})), todays()) == (None, 2, "да")
    expected.save_case(project.db, project.saved, Case("c0", {"input": "Question 0", "expected": "нет"}))
    assert todays() == "нет"


def test_a_rewording_can_be_declared_after_it_was_run(project):
    project.run(answers(2), rubric=[CORRECT]).rater("a").rate({"correct": "pass"})
    project.run(rubric=[CORRECT | {"question": "Right?"}])
    assert "--reworded" in project.told[-1] and report(project.db, project.saved).funnel.by_people == 0
    for _ in range(2):
        assert report(project.db, project.run(reworded=["correct"]).saved).funnel.by_people == 2
