from concurrent.futures import ThreadPoolExecutor

from evalui import spec
from evalui.pipeline import applying, routing, running
from evalui.reports import comparing
from evalui.reports.report import report
from evalui.reports.standing import standing
from evalui.review import access, panels, team
from evalui.store import Db, evals
from tests.harness import BETTER, CLARITY, CORRECT, Rater, answers

PASS, FAIL = {"correct": "pass"}, {"correct": "fail"}


def rate(project):
    return report(project.db, project.saved).scores[0].pass_rate.value


def test_items_that_a_pooled_panel_settled_leave_no_gap_in_the_sample(project):
    project.run(answers(20), rubric=[CORRECT]).panel(items=5)
    pool = panels.named(project.db, project.saved, "panel")
    Rater(project, access.check(project.db, panels.join(project.db, pool, {}, None)).rater_id).rate(FAIL)
    assert rate(project) is None
    panels.set_pooled(project.db, project.saved, pool, True)
    routing.up_to_date(project.db, project.saved)
    assert (len(project.rater("a").rate(PASS)), rate(project)) == (15, 0.75)


def test_after_a_change_of_meaning_hand_picked_outputs_wait_for_the_shuffle_again(project):
    rater = project.run(answers(20), rubric=[CORRECT]).rater("a")
    rater.submit(rater.sync().held[0], skip=True)
    rater.rate(PASS)
    team.send_to_people(project.db, project.saved, standing(project.db, project.saved).results.item_id.nlargest(3))
    project.run(rubric=[CORRECT, CLARITY])
    assert rate(project) == 1
    project.run(rubric=[CORRECT | {"question": "Is it kind?"}])
    rater.rate(FAIL, most=3)
    assert rate(project) is None
    rater.rate(PASS)
    assert rate(project) == 16 / 19


def test_an_earlier_version_keeps_the_verdicts_that_one_rater_settled(project):
    rows = [{"id": n, "input": f"q{n}"} for n in range(20)]
    for text, answer in (("bad", FAIL), ("good", PASS)):
        given = {"s": [{"id": n, "output": text} for n in range(20)]}
        project.run(rows, given, rubric=[CORRECT], review={"raters": 2, "overlap": 0.2})
        for name in "ab":
            project.rater(name).rate(answer)
    now = standing(project.db, project.saved)
    assert len(comparing.compare(project.db, now, *comparing.usual_pair(now)).fixed) == 20


def test_reports_and_raters_go_on_between_an_edit_and_its_routing(project):
    rows, known = [{"id": n, "input": f"q{n}"} for n in range(5)], [{"output": t, "answers": PASS} for t in "abc"]
    given = {name: [{"id": n, "output": name} for n in range(4)] for name in "ab"}
    project.run(rows[:4], given, rubric=[CORRECT, BETTER], known=known, review={"attention": 0.5})
    edited = spec.load(project.write(rows, known=known[:1]).file)
    saved, _ = applying.apply(project.db, edited, applying.files_of(edited, project.folder))

    def meanwhile():
        with Db(project.path) as db:
            return report(db, saved)

    with evals.working_on(project.db, saved.id), ThreadPoolExecutor() as other:
        assert other.submit(meanwhile).result().win_rates == []
        assert len(project.rater("a").rate(PASS | {"better": "tie"})) == 13


def test_after_a_final_run_win_rates_rest_on_the_held_out_cases(project):
    rows = [{"id": n, "input": f"q{n}", "split": "test" if n < 2 else "dev"} for n in range(5)]
    given = {name: [{"id": n, "output": name} for n in range(5)] for name in "ab"}
    project.run(rows, given, rubric=[BETTER], holdout={"column": "split"}, options=running.Options(final=True))
    project.rater("a").rate({"better": "tie"})
    assert [(win.rated, win.pairs) for win in report(project.db, project.saved).win_rates] == [(2, 2)]


def test_ratings_that_a_new_item_now_precedes_still_bound_the_rate(project):
    project.run(answers(12), rubric=[CORRECT]).rater("a").rate(PASS)
    first = standing(project.db, project.saved).results.item_id.min()
    size = 12
    while standing(project.db, project.saved).results.item_id.min() == first:
        size += 1
        project.run(answers(size))
    assert (
        report(project.db, project.saved)
        .scores[0]
        .pass_rate.reason.endswith(f"only 12 out of turn; it lies between {12 / size:.1%} and 100.0%")
    )


def test_a_panellist_who_left_keeps_no_item_from_the_reviewers(project):
    project.run(answers(6), rubric=[CORRECT]).panel(items=6)
    pool = panels.named(project.db, project.saved, "panel")
    Rater(project, access.check(project.db, panels.join(project.db, pool, {}, None)).rater_id).rate(FAIL, most=1)
    assert report(project.db, project.saved).next_step()[0] == "panels"
    panels.set_pooled(project.db, project.saved, pool, True)
    assert report(project.db, routing.up_to_date(project.db, project.saved)).funnel.items_open == 5
    assert len(project.rater("a").rate(PASS)) == 5


def test_a_comparison_is_the_same_either_way_round_and_its_interval_agrees_with_its_verdict(project):
    rows = [{"id": n, "input": "q", "expected": "y", "a": "yn"[n < 5], "b": "y"} for n in range(12)]
    systems = [{"name": name, "outputs": "cases.jsonl", "column": name} for name in "ab"]
    now = standing(project.db, project.run(rows, systems=systems, checks=[{"type": "exact"}]).saved)
    up, down = (comparing.compare(project.db, now, *pair) for pair in (now.current, now.current[::-1]))
    assert (up.verdict, up.difference.low, len(up.fixed)) == ("unclear", 0, 5)
    assert (down.difference.low, down.difference.high) == (-up.difference.high, 0)
