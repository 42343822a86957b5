"""What of a case is shown, which questions go with it, and the id that stands for exactly that."""

import json
from collections.abc import Collection, Sequence
from functools import lru_cache

from evalui.checks.base import ANSWER_COLUMNS
from evalui.records import INPUT_COLUMNS, Case, Compact, fingerprint, fold
from evalui.store.evals import Saved, Version

_LOW_BITS = 2**32 - 1


class View(Compact):
    """A case as raters see it."""

    shown: str  # [input columns, expected columns], as JSON
    digest: int


@lru_cache(maxsize=1024)
def _columns(columns: tuple[str, ...], further: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    """`View.shown` for cases with these columns, and the columns that it names."""
    case = Case("", dict.fromkeys(columns))
    expected = case.columns_among(ANSWER_COLUMNS)[:1]
    named = case.columns_among((*INPUT_COLUMNS, *map(fold, further)))
    inputs = [column for column in dict.fromkeys(named) if column not in expected]
    # Shown in the file's order, but hashed in one that moving a column does not change.
    return json.dumps([sorted(inputs, key=columns.index), expected]), (*inputs, *expected)


def view(case: Case, further: tuple[str, ...]) -> View:
    """`further` names the columns that are shown besides the input and the expected answer."""
    fields = case.fields
    shown, columns = _columns(tuple(fields), further)
    values = [fields[column] for column in columns]
    return View(shown, fingerprint([value for value in values if value is not None and value != ""]) & _LOW_BITS)


def lot(eval_name: str, key: str, *digests: int) -> int:
    """An item's draw in the seeded shuffle. With `View.digest` in its low bits, it is the item's id.

    So a corrected case is a new item, to which no earlier rating is attached, in the same place in the queue.
    """
    return fingerprint(eval_name, key, digests)


def drawn(lot: int, share: float, draw: int) -> bool:
    """Whether the item falls in a random `share`. Draws 0 and 1 each read 16 low bits, far from those that order it."""
    return (lot >> 16 * draw) & 0xFFFF < share * 0x10000


def applicable(saved: Saved, texts: int) -> list[Version]:
    """The criteria for an item with so many texts: 0 for a bare case, 1 for an output, 2 for a pair."""
    if texts:
        return [v for v in saved.rubric if v.criterion.on_pairs == (texts == 2) and not v.criterion.sets_expected]
    if saved.spec.systems:
        return [version for version in saved.rubric if version.criterion.sets_expected]
    return [v for v in saved.rubric if not v.criterion.on_pairs and v.criterion.widget != "spans"]


def for_people(saved: Saved, texts: int, among: Collection[str] = ()) -> list[Version]:
    if among:
        return [version for version in applicable(saved, texts) if version.criterion.name in among]
    return [version for version in applicable(saved, texts) if version.criterion.by != "judge"]


def for_judge(saved: Saved, texts: int) -> Sequence[Version]:
    return [v for v in applicable(saved, texts) if v.criterion.for_judge] if saved.spec.judge and texts else []
