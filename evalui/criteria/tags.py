from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from evalui.criteria.base import Widget
from evalui.criteria.choice import WithOptions
from evalui.records import from_json


class Tags(WithOptions):
    """Any number of the options, none included."""

    type: Literal["tags"] = "tags"

    widget: ClassVar[Widget] = "many"

    def clean(self, value: Any, output: str) -> Any:
        if not isinstance(value, list) or any(tag not in self.options for tag in value):
            raise ValueError(f'"{self.name}" takes a list of tags from {", ".join(self.options)}')
        return [tag for tag in self.options if tag in value]

    def respelled(self, cell: Any) -> Any:
        """A file holds one tag, or a list of them, perhaps as JSON text."""
        tag_of = super().respelled
        if tag_of(cell) in self.options:
            return [tag_of(cell)]
        if isinstance(cell, str) and cell.startswith("["):
            cell = from_json(cell)
        return [tag_of(tag) for tag in cell] if isinstance(cell, list) else cell

    def settle(self, votes: Sequence[Any]) -> Any:
        """Each tag needs a strict majority, for or against."""
        counts = {tag: sum(tag in vote for vote in votes) for tag in self.options}
        if any(count * 2 == len(votes) for count in counts.values()):
            return None
        return [tag for tag, count in counts.items() if count * 2 > len(votes)]

    def judge_schema(self) -> dict[str, Any] | None:
        return {"type": "array", "items": super().judge_schema()}
