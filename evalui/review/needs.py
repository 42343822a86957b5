"""What each item still needs from people. The queue's rows are a cache of this, and `refresh` is its one writer."""

from dataclasses import dataclass

from evalui.records import fold
from evalui.review import labels
from evalui.store import Db, people, queue, ratings
from evalui.store.evals import Saved
from evalui.store.people import Pool


@dataclass(slots=True)
class Needs:
    entry: queue.Entry
    tally: labels.Tally
    open: dict[int, str]  # criteria with a free place, and the purpose of an answer to each
    held: dict[int, str]  # criteria whose last places are in someone's hands
    busy: set[int]  # raters who hold the item, have skipped it, or do not count
    disputed: bool = False

    def for_rater(self, saved: Saved, rater: int, criteria: dict[int, str]) -> dict[int, str]:
        """Nobody is asked the same thing twice."""
        if rater in self.busy:
            return {}
        votes = self.tally.votes
        return {id_: why for id_, why in criteria.items() if rater not in votes.get(saved.versions[id_].meaning, ())}


def of(db: Db, saved: Saved, pool: Pool, item_id: int) -> Needs | None:
    """What the item needs from the reviewers, or None if it is not in their queue."""
    entry = queue.entry(db, pool.id, item_id)
    if entry is None:
        return None
    rated, holding, uncounted = ratings.on_item(db, pool.id, item_id)
    holding = [deal for deal in holding if deal.purpose != "adjudication"]
    tally = labels.tally(rated, saved.versions)
    in_hand = [saved.versions[id_].meaning for deal in holding for id_ in deal.asks]
    busy = uncounted | tally.skipped_by | {deal.rater_id for deal in holding}
    found = Needs(entry, tally, open={}, held={}, busy=busy)
    wanted = labels.raters_wanted(saved, pool.overlap, entry.wanted)
    for id_ in entry.asks:
        version = saved.versions[id_]
        label = tally.label(version, wanted)
        places, purpose = wanted, entry.purpose
        if label.state == "split":
            # A third rewrite or set of spans would differ too, so those go straight to a lead.
            if saved.spec.review.tie_break and version.criterion.level and len(label.votes) == wanted:
                places, purpose = wanted + 1, "tie_break"
            else:
                found.disputed = True
        if label.how == "adjudication" or len(label.votes) >= places:
            continue
        if len(label.votes) + in_hand.count(version.meaning) < places:
            found.open[id_] = purpose
        else:
            found.held[id_] = purpose
    referred = (ratings.referred(db, item_id) or 0) > tally.decided_at
    tie_unbreakable = "tie_break" in found.open.values() and _nobody_left(db, saved, pool, found)
    if entry.asks and (tally.flagged or referred or tie_unbreakable):
        found.disputed = True
    if found.disputed:  # their vote would not be independent, and they can still adjudicate
        found.busy.update(queue.shown_the_votes(db, item_id))
    return found


def _nobody_left(db: Db, saved: Saved, pool: Pool, found: Needs) -> bool:
    """With no reviewer left to break a tie, it goes to a lead."""
    able = reviewers(db, pool.id, found.entry.expertise)
    return not any(found.for_rater(saved, rater, found.open) for rater in able)


def refresh(db: Db, saved: Saved, pool: Pool, item_id: int) -> None:
    if pool.panel:
        queue.recount_for_panel(db, pool.id, item_id)
    elif found := of(db, saved, pool, item_id):
        # An open item is offered only to those who can take a free place: dealing would stop at it for anyone else.
        unmet = found.open or found.held
        barred = found.busy | {rater for rater in found.tally.latest if not found.for_rater(saved, rater, unmet)}
        queue.mark(db, pool.id, item_id, bool(found.open), found.disputed, barred)


def refresh_everywhere(db: Db, saved: Saved, pool: Pool, item_id: int) -> None:
    """In this pool, and in the reviewers' too where this pool's ratings count with theirs."""
    refresh(db, saved, pool, item_id)
    if pool.pooled:
        refresh(db, saved, people.pool(db, saved.pool), item_id)


def reviewers(db: Db, pool_id: int, expertise: str = "") -> list[int]:
    """Who can be counted on for such items: anyone with a link and the tag, and the owner once they have rated."""
    linked = people.with_links(db, pool_id)

    def is_able(rater: people.Rater) -> bool:
        if rater.role == "owner":
            return rater.done > 0
        return rater.id in linked and expertise in ("", *map(fold, rater.expertise))

    return [rater.id for rater in people.raters(db, pool_id) if not rater.excluded and is_able(rater)]


def team_changed(db: Db, saved: Saved) -> None:
    """Overlap and tie-breaks depend on who there is."""
    people.update_pool(db, saved.pool, overlap=len(reviewers(db, saved.pool)) > 1)
    pool = people.pool(db, saved.pool)
    for dealt in list(queue.dealt_items(db, pool.id)):
        refresh(db, saved, pool, dealt.item_id)


def release(db: Db, saved: Saved, pool: Pool, deals: list[queue.Deal]) -> None:
    """Takes deals back. A rating that arrives for one later is still kept."""
    for deal in deals:
        queue.set_state(db, deal.id, "lapsed")
        refresh_everywhere(db, saved, pool, deal.item_id)
