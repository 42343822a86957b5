"""Inviting reviewers, taking their links back, and leaving a rater's ratings out."""

import time
from collections.abc import Iterable, Sequence

from evalui.errors import EvaluiError
from evalui.records import counted, fold
from evalui.review import access, needs
from evalui.store import Db, evals, items, people, queue
from evalui.store.evals import Saved
from evalui.store.people import Pass

OWNER_NAME = "owner"
NO_RUBRIC = "This eval has no rubric, so there is nothing to ask people. Add a criterion first."


def named(db: Db, saved: Saved, name: str) -> people.Rater | None:
    return next((rater for rater in people.raters(db, saved.pool) if fold(rater.name) == fold(name)), None)


def invite(db: Db, saved: Saved, name: str, *, lead: bool | None = None, expertise: Sequence[str] | None = None) -> str:
    """A new token for that reviewer. If they have one already, it stops working, and their ratings stay theirs."""
    name = " ".join(name.split())
    if not 0 < len(name) <= 100 or fold(name) in (OWNER_NAME, "judge", "code"):
        raise EvaluiError('A reviewer needs a name of up to 100 characters, other than "owner", "judge" or "code".')
    if not saved.rubric:
        raise EvaluiError(NO_RUBRIC)
    with db.write():
        rater = named(db, saved, name)
        if rater and rater.role in ("simulated", "judge"):
            raise EvaluiError(f'"{name}" is not a person. Choose another name.')
        rater = rater or people.rater(db, people.add_rater(db, saved.pool, name, "reviewer"))
        token = access.reissue(db, Pass("rater", saved.pool, rater.id))
        lead = rater.role == "lead" if lead is None else lead
        describe(db, saved, rater.id, lead=lead, expertise=rater.expertise if expertise is None else expertise)
    return token


def describe(db: Db, saved: Saved, rater_id: int, *, lead: bool, expertise: Iterable[str]) -> None:
    tags = sorted({tag.strip() for tag in expertise} - {""})
    with db.write():
        people.update_rater(db, rater_id, role="lead" if lead else "reviewer", expertise=tags, bookmark=0)
        _reviewer_changed(db, saved, rater_id)


def revoke(db: Db, saved: Saved, rater_id: int) -> None:
    with db.write():
        people.revoke(db, Pass("rater", saved.pool, rater_id))
        _reviewer_changed(db, saved, rater_id)


def _reviewer_changed(db: Db, saved: Saved, rater_id: int) -> None:
    needs.release(db, saved, people.pool(db, saved.pool), queue.held(db, rater_id))
    needs.team_changed(db, saved)


def exclude(db: Db, saved: Saved, rater_id: int, excluded: bool = True) -> None:
    """Their ratings stay stored, and their items open again."""
    with db.write():
        pool = people.pool(db, people.rater(db, rater_id).pool_id)
        people.update_rater(db, rater_id, excluded=excluded)
        needs.release(db, saved, pool, queue.held(db, rater_id))
        for item_id in queue.items_of(db, rater_id):
            needs.refresh_everywhere(db, saved, pool, item_id)
        if saved.takes_expected:
            evals.touch(db, saved.id)
        if not pool.panel:
            needs.team_changed(db, saved)


def owner(db: Db, saved: Saved) -> int:
    """The owner as a rater, made on first use. Only that takes the write lock."""
    if rater_id := people.named(db, saved.pool, OWNER_NAME):
        return rater_id
    with db.write():
        return people.named(db, saved.pool, OWNER_NAME) or people.add_rater(db, saved.pool, OWNER_NAME, "owner")


def send_to_people(db: Db, saved: Saved, item_ids: Iterable[int], *, to_lead: bool = False) -> None:
    """They go to the front of the queue when the eval is next routed."""
    if not saved.rubric:
        raise EvaluiError(NO_RUBRIC)
    with db.write():
        for item_id in item_ids:
            items.pick(db, saved.id, item_id, time.time() if to_lead else None)
        evals.touch(db, saved.id)


def shortages(db: Db, saved: Saved) -> list[str]:
    """Where the team is too small for what the review policy asks."""
    review = saved.spec.review
    found = []
    wanted = review.raters or (2 if review.overlap else 1)
    for tag, count, _, still_open, _ in queue.totals(db, saved.pool):
        able = len(needs.reviewers(db, saved.pool, tag))
        if still_open and able < wanted and (tag or wanted > 1):
            which = f'The {count:,} items marked "{tag}" need' if tag else "Items need"
            who = f'reviewers tagged "{tag}"' if tag else "reviewers"
            found.append(f"{which} {counted(wanted, 'rater')}, but the number of {who} is {able}.")
    return found
