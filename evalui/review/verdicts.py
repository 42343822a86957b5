"""What the judge's replies amount to."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from evalui.review.labels import Meaning
from evalui.store.evals import Saved
from evalui.store.judgements import Judgement


class Opinion(NamedTuple):
    value: Any  # None where the judge gave no verdict
    reason: str


Opinions = dict[Meaning, Opinion]


def opinions(judgements: Iterable[Judgement], saved: Saved) -> dict[int, Opinions]:
    """By item. A pair has an opinion once both orders are in, and no verdict if they differ."""
    replies: dict[tuple[int, int], dict[bool, Opinion]] = {}  # by item and criterion, and then by whether swapped
    for judgement in judgements:
        for criterion_id, answer in judgement.answers.items():
            replies.setdefault((judgement.item_id, criterion_id), {})[judgement.swapped] = Opinion(*answer)
    by_item: dict[int, Opinions] = {}
    for (item_id, criterion_id), orders in replies.items():
        version = saved.versions[criterion_id]
        if not version.criterion.on_pairs:
            by_item.setdefault(item_id, {})[version.meaning] = orders[False]
        elif len(orders) == 2:
            by_item.setdefault(item_id, {})[version.meaning] = _on_both_orders(orders[False], orders[True])
    return by_item


def _on_both_orders(straight: Opinion, swapped: Opinion) -> Opinion:
    if straight.value is None or straight.value == swapped.value:
        return straight
    if swapped.value is None:
        return swapped
    return Opinion(None, "Its preference changed when the two outputs changed places.")
