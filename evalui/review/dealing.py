"""Choosing the items that a rater gets next, and counting what is left for them."""

import random
import secrets
import time
from dataclasses import dataclass
from typing import Any

from evalui.records import fold
from evalui.review import needs
from evalui.review.showing import for_people
from evalui.store import Db, items, people, queue, ratings
from evalui.store.evals import Saved
from evalui.store.people import Pool, Rater

LEASE_SECONDS = 120
MOST_HELD = 8
PANELLIST_HOLDS = 4
DISPUTES_HELD = 3
MOST_COUNTED = 20_000


@dataclass
class Dealer:
    """For one rater at one job: rating, or adjudicating. Their *hand* is the deals that they hold for it."""

    db: Db
    saved: Saved
    pool: Pool
    rater: Rater
    adjudicating: bool = False

    @property
    def expertise(self) -> list[str]:
        if self.rater.role == "owner":
            return self.pool.expertise
        return ["", *{fold(tag) for tag in self.rater.expertise}]

    def hand(self) -> list[queue.Deal]:
        return [deal for deal in queue.held(self.db, self.rater.id) if self._is_for_this_job(deal)]

    def _is_for_this_job(self, deal: queue.Deal) -> bool:
        return (deal.purpose == "adjudication") == self.adjudicating

    def renew(self) -> None:
        """Extends the lease and fills the hand."""
        people.update_rater(self.db, self.rater.id, lease=time.time() + LEASE_SECONDS)
        held = queue.held(self.db, self.rater.id)
        # What they hold for their other job would stay with them for as long as this tab is open.
        for_other_job = [deal for deal in held if not self._is_for_this_job(deal)]
        needs.release(self.db, self.saved, self.pool, for_other_job)
        holding = len(held) - len(for_other_job)
        if self.adjudicating:
            self._top_up_disputes(holding)
        else:
            self.top_up(holding)

    def progress(self, holding: int) -> dict[str, Any]:
        """`more` says that counting stopped short. `elsewhere` may yet come to them, if those who hold it leave."""
        db, pool, rater = self.db, self.pool, self.rater
        disputed = len(self._disputes(MOST_COUNTED))
        if self.adjudicating:
            done, unheld = ratings.count_adjudicated(db, rater.id), disputed
        else:
            most = max(0, pool.settings.items - rater.done - holding) if pool.panel else MOST_COUNTED
            done, unheld = rater.done, queue.count_open(db, pool.id, self.expertise, rater.id, most)
        elsewhere = 0 if pool.panel else queue.held_elsewhere(db, pool.id, self.expertise, rater.id, self.adjudicating)
        return {
            "done": done,
            "left": holding + unheld,
            "more": unheld == MOST_COUNTED,
            "elsewhere": elsewhere,
            "disputed": disputed,
        }

    def hand_size(self, holding: int) -> int:
        """Fewer as the queue empties, so that nobody sits on the last items."""
        if self.pool.panel:
            return min(PANELLIST_HOLDS, self.pool.settings.items - self.rater.done)
        shares = 2 * max(1, len(queue.at_work(self.db, self.pool.id)))
        left = queue.count_open(self.db, self.pool.id, self.expertise, self.rater.id, MOST_HELD * shares)
        return max(1, min(MOST_HELD, (left + holding) // shares))

    def top_up(self, holding: int) -> None:
        for added in range(self.hand_size(holding) - holding):
            if not (self._deal_known(self.rater.dealt + added) or self._deal_regular(idle=holding + added == 0)):
                break

    def _disputes(self, most: int) -> list[int]:
        if not self.rater.may_adjudicate:
            return []
        return queue.disputed(self.db, self.pool.id, self.expertise, self.rater.id, most)

    def _top_up_disputes(self, holding: int) -> None:
        for item_id in self._disputes(max(0, DISPUTES_HELD - holding)):
            entry = queue.entry(self.db, self.pool.id, item_id)
            if entry and entry.asks:
                asks = dict.fromkeys(entry.asks, "adjudication")
                queue.add_deal(self.db, self.rater.id, item_id, asks, "adjudication", flipped=False)

    def _next_up(self) -> tuple[int, int] | None:
        """The lane and id of the first item that the rater could take."""
        db, rater = self.db, self.rater
        if rater.role == "rehearsal":  # its deals leave no mark on the queue, which goes on offering them
            offered = queue.next_up(db, self.pool.id, [""], rater.id, rater.dealt + PANELLIST_HOLDS)
            found = [(lane, item_id) for lane, item_id in offered if not queue.has_dealt(db, rater.id, item_id)]
        else:
            found = queue.next_up(db, self.pool.id, self.expertise, rater.id, 1)
        return found[0] if found else None

    def _deal_regular(self, idle: bool) -> bool:
        if (first := self._next_up()) is None:
            return False
        lane, item_id = first
        if lane and not self.pool.panel:
            people.update_rater(self.db, self.rater.id, bookmark=item_id)
        asks = self._panel_asks(item_id, idle) if self.pool.panel else self._asks(item_id)
        if asks:
            self._deal(item_id, asks)
            needs.refresh_everywhere(self.db, self.saved, self.pool, item_id)
        return bool(asks)

    def _asks(self, item_id: int) -> dict[int, str]:
        found = needs.of(self.db, self.saved, self.pool, item_id)
        return found.for_rater(self.saved, self.rater.id, found.open) if found else {}

    def _panel_asks(self, item_id: int, idle: bool) -> dict[int, str]:
        """A panellist with nothing to do gets an item whose last places are taken, and is not kept waiting."""
        entry = queue.entry(self.db, self.pool.id, item_id)
        if entry is None or not (idle or entry.lane < entry.wanted):
            return {}
        return dict.fromkeys(entry.asks, "rehearsal" if self.rater.role == "rehearsal" else "regular")

    def _deal_known(self, dealt: int) -> bool:
        """An item whose answers are known, if one is due after `dealt` deals. Those that qualify come first."""
        examples = self.saved.spec.known
        if not examples or self.rater.role in ("owner", "rehearsal"):
            return False
        qualify = 0 if self.pool.panel else self.saved.spec.review.qualify
        due = examples if dealt >= qualify and self._attention_is_due(dealt - qualify) else examples[:qualify]
        stored = items.known(self.db, self.saved.id)
        item_ids = {about["place"]: id_ for id_, about in stored.items() if about["current"]}
        for place, example in enumerate(due):
            item_id = item_ids.get(place)  # None if it was added since the eval was last routed
            if item_id is None or queue.has_dealt(self.db, self.rater.id, item_id):
                continue
            texts = 1 if example.other_output is None else 2
            versions = for_people(self.saved, texts, self.pool.settings.criteria)
            if any(version.criterion.name in example.answers for version in versions):
                purpose = "qualification" if place < qualify else "attention"
                self._deal(item_id, {version.id: purpose for version in versions})
                return True
        return False

    def _attention_is_due(self, position: int) -> bool:
        """Once in each stretch of deals, at a random place other than its first, while there is real work left."""
        share = self.saved.spec.review.attention
        if not share:
            return False
        stretch = round(1 / share)
        if self.pool.panel:
            stretch = min(stretch, self.pool.settings.items)
        stretch = max(stretch, 2)
        number, place = divmod(position, stretch)
        chosen = random.Random(f"{self.rater.code} {number}").randrange(1, stretch)
        return place == chosen and self._next_up() is not None

    def _deal(self, item_id: int, asks: dict[int, str]) -> None:
        flipped = False
        if self.saved.versions[next(iter(asks))].criterion.on_pairs:
            # Sides are drawn by lot, but neither system gets more than one ahead.
            ahead = queue.times_on_the_left(self.db, self.rater.id, item_id)
            flipped = ahead > 0 if ahead else bool(secrets.randbits(1))
        # A deal is a tie-break only if it asks for nothing else.
        purpose = next((purpose for purpose in asks.values() if purpose != "tie_break"), "tie_break")
        queue.add_deal(self.db, self.rater.id, item_id, asks, purpose, flipped)
