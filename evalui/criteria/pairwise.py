from typing import Any, ClassVar, Literal

from evalui.criteria.base import Criterion, Option


class Pairwise(Criterion):
    """Which of two outputs is better. Stored as `first` or `second` in the item's own order, however it was shown."""

    type: Literal["pairwise"] = "pairwise"

    on_pairs: ClassVar[bool] = True

    def choices(self) -> list[Option]:
        return [Option("first", "Left"), Option("second", "Right"), Option("tie", "Tie")]


def other_side(value: Any) -> Any:
    """The same preference, with the two outputs swapped."""
    if value == "first":
        return "second"
    return "first" if value == "second" else value
