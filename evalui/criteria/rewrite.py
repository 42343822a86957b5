from typing import Any, ClassVar, Literal

from evalui.criteria.base import Criterion, Level, Widget

LONGEST_REWRITE = 200_000


class Rewrite(Criterion):
    """The answer as it should have been. Two rewrites that differ go to a lead."""

    type: Literal["rewrite"] = "rewrite"

    widget: ClassVar[Widget] = "text"
    level: ClassVar[Level | None] = None

    def clean(self, value: Any, output: str) -> Any:
        if not isinstance(value, str) or not value.strip() or len(value) > LONGEST_REWRITE:
            raise ValueError(f'"{self.name}" takes a text of at most {LONGEST_REWRITE:,} characters')
        return value

    def judge_schema(self) -> dict[str, Any] | None:
        return None
