from collections import Counter

import pytest

from evalui.reports import gold
from evalui.reports.report import report
from evalui.reports.standing import standing
from evalui.review import access, needs, panels, team
from evalui.review.desk import Submission
from evalui.store import people, ratings
from tests.harness import CLARITY, CORRECT, Rater, answers

PASS, FAIL = {"correct": "pass"}, {"correct": "fail"}


def rated(project):
    return Counter(project.db.column("select item_id from deals where state = 'rated'"))


def labels(project):
    records = gold.current(project.db, standing(project.db, project.saved)).records()
    return [(record["labels"]["correct"], record["provenance"]["correct"]["how"]) for record in records]


def start(project, count, **review):
    return project.run(answers(count), rubric=[CORRECT], review=review)


def test_two_people_who_ask_at_once_get_different_items(project):
    start(project, 2, raters=1)
    (one,), (other,) = (project.rater(name).sync().held for name in "ab")
    assert one.item_id != other.item_id


def test_several_are_held_while_plenty_remain(project):
    assert len(start(project, 100).rater("a").sync().held) >= 4


def test_a_resent_rating_is_stored_once(project):
    rater = start(project, 1).rater("a")
    sent = Submission("same", rater.sync().held[0].id, PASS)
    assert rater.sync(sent, sent).saved == ["same", "same"]
    assert project.db.value("select count(*) from ratings") == 1


def test_the_last_item_comes_back_when_its_holder_leaves_and_their_late_rating_is_kept(project):
    start(project, 1, raters=1)
    gone, waiting = project.rater("a"), project.rater("b")
    (deal,) = gone.sync().held
    assert (waiting.sync().state, waiting.last.progress["elsewhere"]) == ("waiting", 1)
    gone.leave()
    assert len(waiting.rate(PASS)) == 1
    assert gone.submit(deal, PASS).saved
    assert list(rated(project).values()) == [2]


def test_a_correction_is_not_a_second_rater(project):
    rater = start(project, 1, raters=2).rater("a")
    (deal,) = rater.sync().held
    rater.submit(deal, PASS)
    assert (rater.submit(deal, FAIL).state, labels(project)) == ("done", [])
    project.rater("b").rate(FAIL)
    assert labels(project) == [("fail", "majority")]


def test_a_fifth_are_rated_twice_once_there_is_a_second_reviewer(project):
    start(project, 200).rater("a").rate(PASS)
    assert len(labels(project)) == 200
    assert 25 < len(project.rater("b").rate(PASS)) < 55


@pytest.mark.parametrize(
    ("given", "more", "reason"),
    [
        ({"correct": "maybe", "clarity": 1}, {}, ("not_allowed", "correct")),
        ({"correct": "pass", "clarity": True}, {}, ("not_allowed", "clarity")),
        ({"correct": "pass"}, {}, ("not_allowed", "clarity")),
        ({"correct": "pass", "clarity": 1, "other": 1}, {}, ("not_allowed", "other")),
        ({"correct": "fail", "clarity": 1}, {}, ("no_comment", "correct")),
        ({"correct": "pass", "clarity": 1}, {"comment": "x" * 10_001}, ("long_comment", "")),
    ],
)
def test_what_the_rubric_does_not_allow_is_refused(project, given, more, reason):
    rater = project.run(answers(1), rubric=[CORRECT | {"comment_on_fail": True}, CLARITY]).rater("a")
    done = rater.sync(Submission("id", rater.sync().held[0].id, given, **more))
    assert (done.refused["id"].reason, done.refused["id"].criterion) == reason
    assert not rated(project)


def test_a_fault_in_the_server_is_no_refusal_so_the_screen_keeps_the_rating(project, monkeypatch):
    rater = start(project, 1).rater("a")
    sent = Submission("id", rater.sync().held[0].id, PASS)
    with monkeypatch.context() as patch, pytest.raises(ValueError, match="a bug"):
        patch.setattr(needs, "refresh", lambda *_: int("a bug"))
        rater.sync(sent)
    assert not rated(project)
    assert rater.sync(sent).saved == ["id"]


def test_an_item_with_no_free_place_for_a_rater_does_not_hold_up_their_queue(project):
    start(project, 12, raters=2, tie_break=True)
    first, second, third = (project.rater(name) for name in "abc")
    first.rate(PASS)
    earliest = second.sync().held[0]
    second.rate(PASS)
    project.run(rubric=[CORRECT, CLARITY])
    first.rate({"clarity": 3})
    held = third.sync().held
    assert held[0].item_id == earliest.item_id
    second.submit(earliest, FAIL)  # a tie that they cannot break, on an item whose other question is in hand
    assert len(second.rate({"clarity": 3})) == 12 - len(held)


def test_a_third_rater_comes_only_on_disagreement(project):
    start(project, 4, raters=2, tie_break=True)
    first, second, third = (project.rater(name) for name in "abc")
    first.rate(PASS)
    second.rate(lambda item: FAIL if item.case.key == "c2" else PASS)
    assert [deal.purpose for deal in third.sync().held] == ["tie_break"]
    assert [item.case.key for item in third.rate(FAIL)] == ["c2"]
    assert [value for value, _ in labels(project)] == ["pass", "pass", "fail", "pass"]


def test_a_tie_that_no_expert_is_left_to_break_goes_to_a_lead(project):
    review = {"raters": 2, "tie_break": True, "expertise": "field"}
    project.run(answers(1, field="legal"), rubric=[CORRECT], review=review).rater("untagged")
    project.rater("a", expertise=["legal"]).rate(PASS)
    project.rater("b", expertise=["legal"]).rate(FAIL)
    assert report(project.db, project.saved).funnel.items_disputed == 1


def test_splits_and_flags_go_to_a_lead_whose_word_stands(project):
    start(project, 3, raters=2)
    first, lead = project.rater("a"), project.rater("lead", lead=True)
    first.rate(PASS)
    while held := lead.sync().held:
        key = lead.item(held[0]).case.key
        lead.submit(held[0], FAIL if key == "c0" else PASS, flag=key == "c1")
    (score,) = report(project.db, project.saved).scores
    assert (len(labels(project)), score.counts["pending"], score.pass_rate.value) == (1, 1, pytest.approx(2.5 / 3))
    assert not first.sync(adjudicating=True).held
    assert {item.case.key for item in lead.rate(FAIL, adjudicating=True)} == {"c0", "c1"}
    assert labels(project) == [("fail", "adjudication"), ("fail", "adjudication"), ("pass", "majority")]


def test_a_lead_who_has_seen_the_votes_is_not_asked_for_one(project):
    first, lead = start(project, 1, raters=2).rater("a"), project.rater("lead", lead=True)
    first.submit(first.sync().held[0], PASS, flag=True)
    assert lead.sync(adjudicating=True).held
    assert not lead.sync().held
    assert len(lead.rate(FAIL, adjudicating=True)) == 1
    assert labels(project) == [("fail", "adjudication")]


def test_a_skip_passes_the_item_on(project):
    rater = start(project, 1, raters=1).rater("a")
    assert rater.submit(rater.sync().held[0], skip=True).state == "done"
    assert len(project.rater("b").rate(PASS)) == 1


def test_items_go_to_reviewers_with_their_expertise(project):
    rows = [row | {"field": ["Legal", "medical", ""][n]} for n, row in enumerate(answers(3))]
    project.run(rows, rubric=[CORRECT], review={"expertise": "field", "raters": 1})
    assert {item.case.key for item in project.rater("a", expertise=["legal"]).rate(PASS)} == {"c0", "c2"}
    assert ['"medical"' in shortage for shortage in team.shortages(project.db, project.saved)] == [True]


def test_excluding_a_rater_reopens_their_items_and_can_be_undone(project):
    careless = start(project, 3, raters=1).rater("a")
    careless.rate(FAIL)
    team.exclude(project.db, project.saved, careless.id)
    other = project.rater("b")
    assert (labels(project), other.sync().progress["left"]) == ([], 3)
    team.exclude(project.db, project.saved, careless.id, False)
    assert len(labels(project)) == 3


def test_known_items_teach_first_then_test_and_stay_out_of_the_results(project):
    known = [{"input": f"k{n}", "output": "known", "answers": FAIL} for n in range(5)]
    project.run(answers(20), rubric=[CORRECT], known=known, review={"qualify": 2, "attention": 0.2})
    project.rater("a").rate(lambda item: FAIL if item.known else PASS)
    purposes = project.db.column("select purpose from deals order by number")
    assert (purposes[:3], purposes.count("attention")) == (["qualification"] * 2 + ["regular"], 3)
    assert [value for value, _ in labels(project)] == ["pass"] * 20


def panellist(project, pool, **how):
    return Rater(project, access.check(project.db, panels.join(project.db, pool, {}, None, **how)).rater_id)


def test_a_panel_covers_evenly_when_people_leave_and_stays_apart_until_pooled(project):
    start(project, 10).panel(items=4)
    pool = panels.named(project.db, project.saved, "panel")
    panellist(project, pool, rehearsal=True).rate(FAIL)
    for most in [1, 4, 2, 4, 4, 1, 4]:
        rater = panellist(project, pool)
        assert len(rater.rate(PASS, most)) == most
        rater.leave()
    counted = Counter(project.db.column("select item_id from deals where state = 'rated' and purpose = 'regular'"))
    assert (sorted(counted.values()), labels(project)) == ([2] * 10, [])
    panels.set_pooled(project.db, project.saved, pool, True)
    assert labels(project) == [("pass", "majority")] * 10


def test_a_panel_fills_and_a_withdrawal_makes_room(project):
    start(project, 5).panel(participants=1)
    pool = panels.named(project.db, project.saved, "panel")
    first = panellist(project, pool)
    first.rate(PASS)
    with pytest.raises(panels.NoEntry, match="full"):
        panellist(project, pool)
    panels.withdraw(project.db, project.saved, first.id)
    assert (rated(project), people.raters(project.db, pool.id)) == ({}, [])
    assert len(panellist(project, pool).rate(PASS)) == 5


def test_no_completion_code_looks_like_a_number(project, monkeypatch):
    start(project, 1).panel()
    monkeypatch.setattr(people.secrets, "token_hex", lambda size: "0123e456")
    joined = panellist(project, panels.named(project.db, project.saved, "panel"))
    with pytest.raises(ValueError):
        float(people.rater(project.db, joined.id).code)


def test_flags_on_items_that_people_are_no_longer_asked_about_block_no_dispute(project):
    rater = project.run(answers(8), rubric=[CORRECT]).rater("a")
    while held := rater.sync().held:
        rater.submit(held[0], skip=True, flag=True)
    last = int(standing(project.db, project.saved).results.item_id.max())
    team.send_to_people(project.db, project.saved, [last], to_lead=True)
    lead = project.run(review={"budget": 0}).rater("lead", lead=True)
    assert [item.id for item in lead.rate(PASS, adjudicating=True)] == [last]
    assert lead.last.progress["left"] == 0


def test_a_criterion_is_answered_only_in_its_present_meaning(project):
    project.run(answers(2), rubric=[CORRECT]).rater("Ann").rate({"correct": "pass"}, most=1)
    for question, reworded, expected in (("Right?", ["correct"], True), ("Safe?", [], False)):
        saved = project.run(rubric=[CORRECT | {"question": question}, CLARITY], reworded=reworded).saved
        assert [ratings.is_answered(project.db, saved, version) for version in saved.rubric] == [expected, False]
