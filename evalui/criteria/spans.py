from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from evalui.criteria.base import Level, Widget
from evalui.criteria.choice import WithOptions
from evalui.records import from_json

MOST_SPANS = 500


class Spans(WithOptions):
    """Stretches of the output, each labelled with an option. Offsets count code points of the raw text."""

    type: Literal["spans"] = "spans"

    widget: ClassVar[Widget] = "spans"
    level: ClassVar[Level | None] = None

    def clean(self, value: Any, output: str) -> Any:
        if not isinstance(value, list) or len(value) > MOST_SPANS:
            raise ValueError(f'"{self.name}" takes a list of at most {MOST_SPANS} spans')
        marked = sorted({self._checked(span, output) for span in value})
        return [{"start": start, "end": end, "label": label, "text": output[start:end]} for start, end, label in marked]

    def _checked(self, span: Any, output: str) -> tuple[int, int, str]:
        match span:
            case {"start": int(start), "end": int(end), "label": str(label)}:
                if 0 <= start < end <= len(output) and label in self.options:
                    return int(start), int(end), label  # a boolean matches int() too
        raise ValueError(f'a span of "{self.name}" lies outside the output or has an unknown label')

    def respelled(self, cell: Any) -> Any:
        return from_json(cell) if isinstance(cell, str) and cell.startswith("[") else cell

    def settle(self, votes: Sequence[Any]) -> Any:
        """The spans that a majority marked. Overlapping spans with one label count as the same, and the first stays."""
        spans = [span for vote in votes for span in vote]
        spans.sort(key=lambda span: (span["start"], -span["end"]))
        if len(votes) == 1:
            return spans
        settled: list[dict[str, Any]] = []
        for span in spans:
            support = sum(_is_among(span, vote) for vote in votes)
            if support * 2 == len(votes):
                return None
            if support * 2 > len(votes) and not _is_among(span, settled):
                settled.append(span)
        return settled

    def judge_schema(self) -> dict[str, Any] | None:
        return None


def _is_among(span: dict[str, Any], others: list[dict[str, Any]]) -> bool:
    return any(
        span["label"] == other["label"] and span["start"] < other["end"] and other["start"] < span["end"]
        for other in others
    )
