"""What the judge's replies amount to."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from evalui.records import Compact
from evalui.review.labels import Meaning
from evalui.store.evals import Saved
from evalui.store.judgements import Judgement


class Opinion(Compact):
    value: Any  # None where the judge gave no verdict
    reason: str


Opinions = dict[Meaning, Opinion]


def opinions(judgements: Iterable[Judgement], saved: Saved) -> dict[int, Opinions]:
    """By item. A pair has an opinion once both orders are in, and no verdict if they differ."""
    by_item: dict[int, Opinions] = defaultdict(dict)
    orders: dict[tuple[int, int], dict[bool, Opinion]] = defaultdict(dict)  # of pairs, by item and criterion
    for judgement in judgements:
        for criterion_id, (value, reason) in judgement.answers.items():
            version = saved.versions[criterion_id]
            if not version.criterion.on_pairs:
                by_item[judgement.item_id][version.meaning] = Opinion(value, reason)
                continue
            both = orders[judgement.item_id, criterion_id]
            both[judgement.swapped] = Opinion(value, reason)
            if len(both) == 2:
                by_item[judgement.item_id][version.meaning] = _on_both_orders(both[False], both[True])
    return dict(by_item)


def _on_both_orders(straight: Opinion, swapped: Opinion) -> Opinion:
    if straight.value is None or straight.value == swapped.value:
        return straight
    if swapped.value is None:
        return swapped
    return Opinion(None, "Its preference changed when the two outputs changed places.")
