"""How each rater works: their pace, their answers to known items, and their habits."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import pandas as pd
from msgspec.structs import replace

from evalui.criteria import Criterion
from evalui.criteria.pairwise import other_side
from evalui.records import Estimate, fold, text_of, to_json
from evalui.reports import tables
from evalui.reports.standing import Standing
from evalui.review import needs
from evalui.stats.proportions import proportion, sign_test
from evalui.store import Db, items, people, ratings
from evalui.store.evals import Saved
from evalui.store.items import Item
from evalui.store.people import Rater
from evalui.store.ratings import Rating

AT_THE_SCREEN = ("owner", "lead", "reviewer", "panellist")  # of the others, we do not know which side they saw


@dataclass
class Work:
    """One rater's work. A corrected rating counts once, with its latest answers and the time that it first took."""

    rater: Rater
    rated: int = 0  # known items and adjudications aside
    skipped: int = 0
    adjudicated: int = 0
    latest: float | None = None
    seconds: list[float] = field(default_factory=list)
    qualification: list[bool] = field(default_factory=list)  # whether each known item was answered rightly
    attention: list[bool] = field(default_factory=list)
    sides: Counter[str] = field(default_factory=Counter)  # as shown: "first" is the left
    pressed: dict[tuple[int, ...], Counter[str]] = field(default_factory=dict)  # answers as shown, by the criteria
    habit: str | None = None  # "left" or "right"

    @property
    def pace(self) -> float | None:
        """The median seconds an item."""
        return median(self.seconds) if self.seconds else None

    @property
    def accuracy(self) -> Estimate:
        known = self.qualification + self.attention
        return proportion(sum(known), len(known)) if known else Estimate(reason="they have met no known item")

    @property
    def left(self) -> Estimate:
        """How often they chose the left of a pair, ties aside."""
        chosen = self.sides["first"] + self.sides["second"]
        return proportion(self.sides["first"], chosen) if chosen else Estimate(reason="they have chosen no side")

    @property
    def habit_in_words(self) -> str:
        return (
            f"{self.rater.name} favours the {self.habit} side of a pair, though sides are shuffled: "
            f"they chose the left {self.left.text('.0%')} of the time."
        )


def work(db: Db, saved: Saved, pool_id: int) -> list[Work]:
    """For the reviewers or for a panel, excluded people included."""
    team = {r.id: Work(r) for r in people.raters(db, pool_id) if r.role not in ("rehearsal", "judge")}
    known = items.known(db, saved.id)
    for rating in _standing_ratings(ratings.by_raters(db, team)):
        deal = rating.deal
        own = team[deal.rater_id]
        own.latest = max(own.latest or 0, rating.created)
        if rating.skip:
            own.skipped += 1
        elif deal.purpose == "adjudication":
            own.adjudicated += 1
        elif deal.item_id not in known:
            _count(own, saved, rating)
        elif (right := _is_right(saved, rating, known[deal.item_id])) is not None:
            (own.qualification if deal.purpose == "qualification" else own.attention).append(right)
    # Among many raters some would lean by luck, so the claim has to hold for the whole team at once.
    choosing = [own for own in team.values() if own.left.value is not None]
    for own in choosing:
        lefts, rights = own.sides["first"], own.sides["second"]
        if sign_test(lefts, rights) < 0.05 / len(choosing):
            own.habit = "left" if lefts > rights else "right"
    return list(team.values())


def habits(db: Db, saved: Saved) -> list[str]:
    """Reviewers who favour one side of a pair, in words."""
    if not any(criterion.on_pairs for criterion in saved.spec.rubric):
        return []
    return [own.habit_in_words for own in work(db, saved, saved.pool) if own.habit and not own.rater.excluded]


def _standing_ratings(given: Iterable[Rating]) -> Iterable[Rating]:
    by_deal: dict[int, Rating] = {}
    for rating in given:
        if (first := by_deal.get(rating.deal.id)) and not first.skip:
            rating = replace(rating, answers=rating.answers or first.answers, seconds=first.seconds)
        by_deal[rating.deal.id] = rating
    return by_deal.values()


def _count(own: Work, saved: Saved, rating: Rating) -> None:
    own.rated += 1
    if rating.seconds is not None:
        own.seconds.append(rating.seconds)
    if own.rater.role not in AT_THE_SCREEN:
        return
    shown = {id_: other_side(value) if rating.deal.flipped else value for id_, value in rating.answers.items()}
    own.pressed.setdefault(tuple(shown), Counter())[to_json(list(shown.values()))] += 1
    # Two questions about one pair are not two independent choices, so only the first counts.
    if side := next((value for id_, value in shown.items() if saved.versions[id_].criterion.on_pairs), None):
        own.sides[side] += 1


def _is_right(saved: Saved, rating: Rating, known: dict[str, Any]) -> bool | None:
    """None where nothing can be compared: free text, or a question that has changed its meaning since."""
    meanings, found = {version.meaning for version in saved.rubric}, []
    for id_, value in rating.answers.items():
        version = saved.versions[id_]
        criterion, outdated = version.criterion, known["current"] and version.meaning not in meanings
        if criterion.level and criterion.name in known["answers"] and value is not None and not outdated:
            found.append(_matches(criterion, value, known["answers"][criterion.name]))
    return all(found) if found else None


def _matches(criterion: Criterion, given: Any, right: Any) -> bool:
    """On a scale, near enough that two raters would have settled it."""
    if isinstance(given, int) and isinstance(right, int):
        return criterion.settle([given, right]) is not None
    return bool(given == right)


def beside_others(db: Db, now: Standing) -> dict[str, pd.DataFrame]:
    """By criterion: the agreement and leniency of each reviewer who shares an item with another."""
    names = {rater.name for rater in people.raters(db, now.saved.pool)}
    found = {name: measured.rater_stats for name, measured in tables.agreement(db, now).criteria.items()}
    found = {name: table[table.rater.isin(names) & (table.shared > 0)] for name, table in found.items()}
    return {name: table for name, table in found.items() if len(table)}


def skipped_by_all(db: Db, now: Standing) -> list[tuple[Item, list[str]]]:
    """Items that nobody has answered and nobody is left to answer, each with the comments of those who skipped."""
    active, column = set(needs.reviewers(db, now.saved.pool)), now.saved.spec.review.expertise
    team = [rater for rater in people.raters(db, now.saved.pool) if rater.id in active]
    unanswered = [
        id_
        for id_, entry in now.entries.items()
        if entry.asks and not now.tallies[id_].votes and not now.tallies[id_].decided and now.tallies[id_].skipped_by
    ]
    found = []
    for item in items.each(db, unanswered):
        tag, tally = fold(text_of(item.case.get(column))) if column else "", now.tallies[item.id]
        able = {rater.id for rater in team if not tag or rater.role == "owner" or tag in map(fold, rater.expertise)}
        if able <= tally.skipped_by:
            found.append((item, [rating.comment for rating in tally.latest.values() if rating.comment]))
    return found
