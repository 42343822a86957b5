"""The plain values that pass between the parts of evalui."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import msgspec

ID_COLUMNS = ("id", "case_id", "item")
INPUT_COLUMNS = ("input", "question", "prompt", "messages")
EXPECTED_COLUMNS = ("expected", "golden_answer", "reference", "target", "ideal", "__expected", "label")
OUTPUT_COLUMNS = ("output", "prediction", "response", "completion")
NOT_APPLICABLE = "not_applicable"
T = TypeVar("T")

# Fractions are read as Decimal, so that 1.10 stays 1.10 all the way to the export.
_decoder = msgspec.json.Decoder(float_hook=Decimal)
_encoder = msgspec.json.Encoder(decimal_format="number")


from_json: Callable[[str | bytes], Any] = _decoder.decode


def to_json(value: Any) -> str:
    return _encoder.encode(value).decode()


def text_of(value: Any) -> str:
    """A cell as text: strings as they are, nothing as "", and all else as JSON writes it."""
    if isinstance(value, str):
        return value
    return "" if value is None else to_json(value)


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def listed(value: Any) -> list[Any]:
    """For a value that is one thing or a list of them."""
    return value if isinstance(value, list) else [value]


def fingerprint(*parts: Any) -> int:
    """A content hash that fits an SQLite integer."""
    return int.from_bytes(hashlib.sha256(_encoder.encode(parts)).digest()[:8]) >> 1


def batched(things: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(things)
    while batch := list(islice(rest, size)):
        yield batch


def counted(number: float, noun: str, plural: str = "") -> str:
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def fold(column: str) -> str:
    """Columns are matched without regard to letter case or the spaces around them."""
    return column.strip().casefold()


@lru_cache(maxsize=1024)
def by_folded_name(columns: tuple[str, ...]) -> dict[str, str]:
    return {fold(column): column for column in reversed(columns)}


@lru_cache(maxsize=4096)
def _columns_among(columns: tuple[str, ...], folded_names: tuple[str, ...]) -> tuple[str, ...]:
    present = by_folded_name(columns)
    return tuple(present[name] for name in folded_names if name in present)


def column_among(columns: Iterable[str], folded_names: Iterable[str]) -> str | None:
    """The column that has the first of these names."""
    found = _columns_among(tuple(columns), tuple(folded_names))
    return found[0] if found else None


class Row(NamedTuple):
    """A record of a file, with the number by which its user would find it."""

    number: int
    cells: dict[str, Any]


class Compact(msgspec.Struct, gc=False):
    """For records that are made by the million: several times as quick to make as a dataclass or a NamedTuple."""


class Case(Compact):
    key: str
    fields: dict[str, Any]

    def column(self, name: str) -> str | None:
        """The case's own spelling of a column's name."""
        return by_folded_name(tuple(self.fields)).get(fold(name))

    def get(self, name: str) -> Any:
        column = self.column(name)
        return None if column is None else self.fields[column]

    def columns_among(self, folded_names: tuple[str, ...]) -> tuple[str, ...]:
        return _columns_among(tuple(self.fields), folded_names)

    @property
    def expected_column(self) -> str | None:
        return column_among(self.fields, EXPECTED_COLUMNS)

    @property
    def expected(self) -> Any:
        """The expected answer, or None where it is absent or blank."""
        column = self.expected_column
        return None if column is None or is_blank(self.fields[column]) else self.fields[column]


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure with its 95% interval, or the reason why there is none."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    def to_dict(self) -> dict[str, Any]:
        figures: dict[str, Any] = {"value": self.value, "low": self.low, "high": self.high}
        return figures | ({"reason": self.reason} if self.reason else {})

    def text(self, pattern: str = ".1%") -> str:
        if self.value is None:
            return f"no figure: {self.reason}"
        if self.low is None or self.high is None:
            return format(self.value, pattern)
        return f"{self.value:{pattern}} ({self.low:{pattern}} to {self.high:{pattern}})"


@dataclass(frozen=True, slots=True)
class Reply:
    """What one call to a model gave. With `error` set the call failed, and there is no text."""

    text: str = ""
    stop_reason: str | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    cost: float | None = None
    error: str | None = None
