"""One exchange with a rating screen: store what it sends, renew its lease, and fill its hand."""

import time
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec

from evalui.criteria.pairwise import other_side
from evalui.review import needs
from evalui.review.dealing import Dealer
from evalui.store import Db, evals, items, people, queue, ratings
from evalui.store.evals import Saved
from evalui.store.people import Pool, Rater

LONGEST_COMMENT = 10_000
MOST_CORRECTIONS = 200
LONGEST_SECONDS = 86_400


class Submission(msgspec.Struct):
    id: Annotated[str, msgspec.Meta(min_length=1, max_length=64)]
    deal: Annotated[int, msgspec.Meta(ge=0, le=2**53)]
    answers: dict[str, Any] = {}
    comment: str = ""
    flag: bool = False
    skip: bool = False
    seconds: float | None = None


class Refusal(Exception):
    """Why a rating is not taken. The screen has words for each `reason`, as `refused_REASON` in its catalogues."""

    def __init__(self, reason: str, criterion: str = "") -> None:
        super().__init__(reason, criterion)
        self.reason, self.criterion = reason, criterion


@dataclass
class Exchange:
    saved: list[str] = field(default_factory=list)  # ids of submissions
    refused: dict[str, Refusal] = field(default_factory=dict)
    held: list[queue.Deal] = field(default_factory=list)
    state: str = "rating"  # or waiting, done, paused or closed
    progress: dict[str, Any] | None = None


def is_past_closing(pool: Pool) -> bool:
    return bool(pool.settings.closes and time.time() > pool.settings.closes)


def panel_state(pool: Pool) -> str:
    return "closed" if is_past_closing(pool) else pool.state


def exchange(
    db: Db,
    saved: Saved,
    rater_id: int,
    submissions: list[Submission],
    *,
    adjudicating: bool = False,
    active: bool = True,
    count: bool = True,
) -> Exchange:
    """When this returns, all in its `saved` is on the disk.

    A tab that is not `active` is dealt nothing, and its lease runs out. `count` asks for the progress.
    """
    result = Exchange()
    with db.write():
        _take_back_expired(db, saved)
        before = people.rater(db, rater_id)
        pool = people.pool(db, before.pool_id)
        for submission in submissions:
            try:
                _store(db, saved, pool, before, submission)
                result.saved.append(submission.id)
            except Refusal as refusal:
                result.refused[submission.id] = refusal
        rater = people.rater(db, rater_id)
        if rater.role == "owner" and rater.done and not before.done:  # a first rating makes them one of the team
            needs.team_changed(db, saved)
            pool = people.pool(db, pool.id)
        dealer = Dealer(db, saved, pool, rater, adjudicating)
        door = _door(saved, pool, rater)
        if door == "open":
            if active:
                dealer.renew()
            result.held = dealer.hand()
        if count or not result.held:
            result.progress = progress = dealer.progress(len(result.held))
        if door != "open":
            result.state = "done" if pool.panel and rater.done >= pool.settings.items else door
        elif not result.held:
            awaits_more = progress["elsewhere"] or (progress["left"] and not active)
            result.state = "waiting" if awaits_more else "done"
    return result


def _door(saved: Saved, pool: Pool, rater: Rater) -> str:
    """Open, paused or closed. Ratings are taken whichever it is; only dealing stops."""
    if saved.archived:
        return "closed"
    if rater.role == "rehearsal":
        return "open"
    return "closed" if rater.excluded else panel_state(pool)


def _take_back_expired(db: Db, saved: Saved) -> None:
    for rater_id in queue.expired(db, time.time()):
        pool = people.pool(db, people.rater(db, rater_id).pool_id)
        its_eval = saved if pool.eval_id == saved.id else evals.get(db, pool.eval_id)
        needs.release(db, its_eval, pool, queue.held(db, rater_id))
        people.update_rater(db, rater_id, lease=None)


def _store(db: Db, saved: Saved, pool: Pool, rater: Rater, given: Submission) -> None:
    deal = queue.deal(db, given.deal)
    if deal is None or deal.rater_id != rater.id:
        raise Refusal("not_dealt")
    if ratings.exists(db, deal.id, given.id):
        return
    if deal.purpose == "adjudication" and not rater.may_adjudicate:
        raise Refusal("not_lead")
    if len(given.comment) > LONGEST_COMMENT:
        raise Refusal("long_comment")
    if deal.state in ("rated", "skipped") and ratings.count_on(db, deal.id) > MOST_CORRECTIONS:
        raise Refusal("many_corrections")
    was_rated = deal.state == "rated"
    if was_rated and deal.purpose == "qualification":
        return  # the right answers have been shown
    if was_rated and given.skip and not given.flag:
        return  # a second tab skipped what the first had rated
    answers = {} if given.skip else _answers(db, saved, deal, given)
    skip = given.skip and not was_rated
    seconds = given.seconds if given.seconds is not None and 0 <= given.seconds < LONGEST_SECONDS else None
    ratings.add(db, given.id, ratings.Rating(deal, answers, given.comment, given.flag, skip, seconds, 0))
    queue.set_state(db, deal.id, "skipped" if skip else "rated")
    if not skip and not was_rated and deal.purpose != "adjudication":
        people.count_done(db, rater.id)
    needs.refresh_everywhere(db, saved, pool, deal.item_id)
    if saved.takes_expected and any(saved.versions[id_].criterion.sets_expected for id_ in deal.asks):
        evals.touch(db, saved.id)


def _answers(db: Db, saved: Saved, deal: queue.Deal, given: Submission) -> dict[int, Any]:
    """As they are stored: by criterion id, and with a pair's sides in the item's own order."""
    criteria = {id_: saved.versions[id_].criterion for id_ in deal.asks}
    if unasked := given.answers.keys() - {criterion.name for criterion in criteria.values()}:
        raise Refusal("not_allowed", min(unasked)[:200])
    marks_text = any(criterion.widget == "spans" for criterion in criteria.values())
    output = items.load(db, [deal.item_id])[deal.item_id].texts[0] if marks_text else ""
    answers = {}
    for id_, criterion in criteria.items():
        try:
            value = criterion.accept(given.answers.get(criterion.name), output)
        except ValueError:
            raise Refusal("not_allowed", criterion.name) from None
        if criterion.comment_on_fail and criterion.passes(value) is False and not given.comment.strip():
            raise Refusal("no_comment", criterion.name)
        answers[id_] = other_side(value) if deal.flipped else value
    return answers
