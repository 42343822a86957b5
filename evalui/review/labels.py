"""From ratings to labels: whose answer stands, and when a question is settled."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from evalui.criteria import Criterion
from evalui.records import NOT_APPLICABLE, Compact
from evalui.store.evals import Saved, Version
from evalui.store.ratings import Rating

Meaning = tuple[str, int]  # a criterion's name, and the first of its versions that meant the same
OFF_THE_RECORD = ("qualification", "attention", "rehearsal")


class Vote(Compact):
    rater: int
    value: Any
    purpose: str
    version: Version
    rating: Rating


class Label(Compact):
    state: Literal["waiting", "split", "settled"]
    value: Any = None
    how: str | None = None
    votes: Sequence[Vote] = ()

    def pass_share(self, criterion: Criterion) -> float | None:
        """1 or 0 once it is settled, and until then the share of the votes that pass."""
        values = [self.value] if self.state == "settled" else [vote.value for vote in self.votes]
        passes = [passed for value in values if (passed := criterion.passes(value)) is not None]
        return sum(passes) / len(passes) if passes else None


@dataclass(slots=True)
class Tally:
    """What people have said about one item: each rater's latest word, and the latest adjudication."""

    votes: dict[Meaning, dict[int, Vote]] = field(default_factory=dict)
    decided: dict[Meaning, Vote] = field(default_factory=dict)
    latest: dict[int, Rating] = field(default_factory=dict)  # by rater, adjudications aside
    decided_at: float = 0

    def add(self, rating: Rating, versions: dict[int, Version]) -> None:
        rater, adjudicates = rating.deal.rater_id, rating.deal.purpose == "adjudication"
        if not adjudicates:
            self.latest[rater] = rating
        elif not rating.skip:
            self.decided_at = rating.created
        for criterion_id, value in rating.answers.items():
            version = versions[criterion_id]
            vote = Vote(rater, value, rating.deal.asks[criterion_id], version, rating)
            if adjudicates:
                self.decided[version.meaning] = vote
            else:
                self.votes.setdefault(version.meaning, {})[rater] = vote

    @property
    def flagged(self) -> bool:
        return any(rating.flag and rating.created > self.decided_at for rating in self.latest.values())

    @property
    def skipped_by(self) -> set[int]:
        return {rater for rater, rating in self.latest.items() if rating.skip}

    def cast(self, version: Version) -> list[Vote]:
        return list(self.votes.get(version.meaning, {}).values())

    def label(self, version: Version, wanted: int) -> Label:
        votes = self.cast(version)
        if decision := self.decided.get(version.meaning):
            return Label("settled", decision.value, "adjudication", votes)
        if len(votes) < wanted:
            return Label("waiting", votes=votes)
        given = [vote.value for vote in votes if vote.value is not None]
        if not given:  # an optional question that everyone left out
            return Label("settled", votes=votes)
        how = "median" if version.criterion.level == "ordinal" else "majority"
        if len(given) == 1:
            how = "one rater"
        applicable = [value for value in given if value != NOT_APPLICABLE]
        if len(applicable) * 2 < len(given):
            return Label("settled", NOT_APPLICABLE, how, votes)
        value = version.criterion.settle(applicable) if len(applicable) * 2 > len(given) else None
        return Label("split", votes=votes) if value is None else Label("settled", value, how, votes)


def tally(ratings: Iterable[Rating], versions: dict[int, Version]) -> Tally:
    counted = Tally()
    for rating in ratings:
        counted.add(rating, versions)
    return counted


def tallies(ratings: Iterable[Rating], saved: Saved) -> dict[int, Tally]:
    """By item. Ratings come oldest first."""
    by_item: dict[int, Tally] = {}
    for rating in ratings:
        if (counted := by_item.get(rating.deal.item_id)) is None:
            counted = by_item[rating.deal.item_id] = Tally()
        counted.add(rating, saved.versions)
    return by_item


def raters_wanted(saved: Saved, second_reviewer: bool, planned: int | None) -> int:
    """How many votes settle a label. `planned` is the queue's number, or None for an item that has left the queue."""
    review = saved.spec.review
    if planned is None:
        every_item_overlaps = review.overlap in (None, 1)
        return (review.raters or 1) if every_item_overlaps else 1
    # The default overlap applies only once there is someone to overlap with.
    owner_chose = review.raters is not None or review.overlap is not None
    return planned if owner_chose or second_reviewer else 1
