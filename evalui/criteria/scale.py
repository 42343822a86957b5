from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from evalui.criteria.base import Criterion, Level, Option


class Scale(Criterion):
    """Values from 1 to n, each with a description."""

    type: Literal["scale"] = "scale"
    levels: list[str] = Field(min_length=2, max_length=11)
    pass_at: int | None = None

    level: ClassVar[Level | None] = "ordinal"

    @model_validator(mode="after")
    def _pass_mark_is_on_the_scale(self) -> Self:
        if self.pass_at is not None and not 1 <= self.pass_at <= len(self.levels):
            raise ValueError(f"pass_at must be from 1 to {len(self.levels)}")
        return self

    def choices(self) -> list[Option]:
        return [Option(value, label) for value, label in enumerate(self.levels, 1)]

    @property
    def gates(self) -> bool:
        return self.pass_at is not None

    def passes(self, value: Any) -> bool | None:
        return None if self.pass_at is None or not isinstance(value, int | float) else value >= self.pass_at

    def settle(self, votes: Sequence[Any]) -> Any:
        """The median, when a majority lie within one level of each other."""
        from statistics import median  # slow to load, and most commands never get here

        closest = max(sum(low <= vote <= low + 1 for vote in votes) for low in votes)
        passing = sum(bool(self.passes(vote)) for vote in votes)
        # Votes evenly on both sides of the pass mark are a split, however near each other they are.
        if closest * 2 <= len(votes) or passing * 2 == len(votes):
            return None
        middle = median(votes)
        return int(middle) if middle == int(middle) else middle
