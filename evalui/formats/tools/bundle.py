"""What an export is turned into, and the steps that all tools share."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path, PurePath
from typing import Any, Literal, TypeVar

import msgspec

from evalui.formats.source import ROLE_COLUMNS, Source
from evalui.records import ID_COLUMNS, Row, column_among, fingerprint, fold, is_blank, text_of

Shape = TypeVar("Shape")

CORRECT = {"name": "correct", "type": "pass_fail", "question": "Is the answer right?"}
BETTER = {"name": "preference", "type": "pairwise", "question": "Which answer is better?"}
LONGEST_NAME = 120


@dataclass(frozen=True)
class Export:
    """What a tool's `read` is given. Only Message Batches use `requests`."""

    source: Source
    rows: Iterator[Row]
    requests: Path | None
    requests_name: str | None


@dataclass(frozen=True, slots=True)
class ImportedRating:
    """One rater's answers on a bare case (no `system`), an output, or a pair in which `system` is first."""

    case: str
    system: str | None
    rater: str
    answers: dict[str, Any]
    other_system: str | None = None
    kind: Literal["human", "judge"] = "human"
    comment: str = ""
    seconds: float | None = None


@dataclass
class Bundle:
    """The parts of an eval. `outputs` go by system, and `spec` holds keys of the eval file."""

    tool: str
    name: str = ""
    cases: list[Row] = field(default_factory=list)
    outputs: dict[str, list[Row]] = field(default_factory=dict)
    spec: dict[str, Any] = field(default_factory=dict)
    ratings: list[ImportedRating] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Notes that end in a count, as in `tally["Skipped annotations, which were left out"] += 1`.
    tally: Counter[str] = field(default_factory=Counter, repr=False)
    _occurrences: Counter[str] = field(default_factory=Counter, repr=False)

    def derived_id(self, content: Any) -> str:
        """An id that stays the same when the file is reordered or grows."""
        key = f"{fingerprint(content):016x}"[-12:]
        self._occurrences[key] += 1
        return key if self._occurrences[key] == 1 else f"{key}-{self._occurrences[key]}"

    def id_of(self, cells: dict[str, Any], content: Any) -> str:
        """Takes the id out of a row, or derives one from `content`."""
        own = take(cells, ID_COLUMNS)
        return self.derived_id(content) if is_blank(own) else text_of(own)

    def add_case(self, number: int, case: str, given: Any, others: Mapping[str, Any]) -> None:
        cells = {column: cell for column, cell in others.items() if cell is not None}
        task = {column: cells[column] for column in cells if fold(column) in ("prompt", "instruction")}  # read first
        self.cases.append(Row(number, {"id": case, **task, "input": "" if given is None else given, **cells}))

    def add_output(self, number: int, case: str, system: str, output: str, **details: Any) -> None:
        known = {key: part for key, part in details.items() if part is not None and is_finite(part)}
        self.outputs.setdefault(system, []).append(Row(number, {"id": case, "output": output} | known))

    def finish(self, source: Source) -> None:
        """Numbers the repeats, words the tally, and reports to `source` whatever could not be stored."""
        self.name = safe_name(self.name or PurePath(source.name).stem)
        self.notes += [f"{note}: {count:,}." for note, count in self.tally.items() if count]
        if not self.cases and not source.problems:
            raise ValueError(f"this {self.tool} file holds no cases")
        _check_cases(source, self.cases)
        for rows in self.outputs.values():
            _number_repeats([row for row in rows if source.encodes(row) and source.admits(row)])


def _check_cases(source: Source, cases: list[Row]) -> None:
    first_use: dict[str, int] = {}
    for row in cases:
        if source.encodes(row) and source.admits(row):
            earlier = first_use.setdefault(row.cells["id"], row.number)
            if earlier != row.number:
                source.report(row.number, f'the id "{row.cells["id"]}" is also that of {source.unit} {earlier}')


def _number_repeats(outputs: list[Row]) -> None:
    by_case = defaultdict(list)
    for row in outputs:
        by_case[row.cells["id"]].append(row)
    for repeats in by_case.values():
        if len(repeats) > 1:
            for repeat, row in enumerate(repeats):
                row.cells["repeat"] = repeat


def shaped(source: Source, rows: Iterable[Row], shape: type[Shape]) -> Iterator[tuple[int, Shape]]:
    """The rows that have the shape, each with its number. The others are reported."""
    for number, cells in rows:
        try:
            yield number, msgspec.convert(cells, shape)
        except msgspec.ValidationError as error:
            source.report(number, str(error).replace("`$.", "`").replace("`", '"'))


def take(cells: dict[str, Any], names: Iterable[str]) -> Any:
    """Removes and returns the cell of the first of these folded names that is there."""
    column = column_among(cells, names)
    return None if column is None else cells.pop(column)


def set_aside(cells: Mapping[str, Any], prefix: str, keep: Collection[str] = ()) -> dict[str, Any]:
    """Renames the columns that would otherwise be taken for the id, the input, the expected answer or an output."""
    return {
        f"{prefix}_{column}" if fold(column) in ROLE_COLUMNS and fold(column) not in keep else column: cell
        for column, cell in cells.items()
    }


def safe_name(name: Any) -> str:
    """Fit to name an eval or a system, in which "@" marks a version and "tie" is a verdict."""
    text = text_of(name).encode(errors="replace").decode().replace("@", "-").strip()[:LONGEST_NAME].strip()
    if text == "tie":
        return "tie (system)"
    return text or "imported"


def is_finite(value: Any) -> bool:
    """False for a number that no float can stand for. Whatever is not a Decimal passes."""
    return not isinstance(value, Decimal) or (value.is_finite() and value.adjusted() < 100)
