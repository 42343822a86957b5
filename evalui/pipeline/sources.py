"""Rows of a file as cases and outputs: which column plays which role."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from evalui.errors import FileError
from evalui.formats import read_rows
from evalui.records import (
    EXPECTED_COLUMNS,
    ID_COLUMNS,
    INPUT_COLUMNS,
    OUTPUT_COLUMNS,
    Reply,
    Row,
    by_folded_name,
    column_among,
    fingerprint,
    fold,
    is_blank,
    text_of,
)
from evalui.spec import Columns

ROLES = {"id": ID_COLUMNS, "input": INPUT_COLUMNS, "expected": EXPECTED_COLUMNS, "output": OUTPUT_COLUMNS}
RECORDED = ("error", "stop_reason", "model", "input_tokens", "output_tokens", "seconds", "cost")
LONGEST_ID = 1000
SET_ASIDE = " (other)"  # ends the name of a column that is not to have the role that its name would give it


def place_in(file: str, number: int) -> str:
    """As its user would look for it."""
    unit = {".jsonl": "line", ".ndjson": "line", ".json": "record"}.get(Path(file).suffix.lower(), "row")
    return f"{unit} {number}"


@dataclass(frozen=True)
class Source:
    name: str
    digest: int
    rows: Callable[[Collection[str]], Iterable[Row]]  # given folded names that the header may hold

    @classmethod
    def of_file(cls, path: Path, name: str | None = None) -> "Source":
        name = name or path.name
        try:
            with path.open("rb") as file:
                digest = fingerprint(hashlib.file_digest(file, "sha256").hexdigest())
        except OSError as error:
            raise FileError(str(path), [error.strerror or "cannot be read"]) from None
        return cls(name, digest, lambda headers: read_rows(path, name=name, headers=headers))

    @classmethod
    def of_rows(cls, name: str, rows: list[Row]) -> "Source":
        return cls(name, fingerprint([row.cells for row in rows]), lambda headers: rows)

    def at(self, number: int) -> str:
        return place_in(self.name, number)

    def read(self, columns: Columns, headers: Iterable[str], problems: list[str]) -> Iterator[Row]:
        """Columns that were mapped by hand come under their role's name. Unreadable rows go to `problems`."""
        mapped = tuple((fold(column), role) for role, column in columns if column)
        try:
            for row in self.rows({*map(fold, headers), *dict(mapped)}):
                if mapped:
                    names = _renamed(tuple(row.cells), mapped)
                    row = Row(row.number, dict(zip(names, row.cells.values(), strict=True)))
                yield row
        except FileError as error:
            problems += error.problems


@lru_cache(maxsize=1024)
def _renamed(columns: tuple[str, ...], mapped: tuple[tuple[str, str], ...]) -> list[str]:
    roles = {name: role for name, role in mapped if name in by_folded_name(columns)}
    return [roles.get(fold(name)) or (name + SET_ASIDE if fold(name) in roles.values() else name) for name in columns]


class Keys:
    """Ids, from their column or, without one, from the input and how often it has come before."""

    def __init__(self) -> None:
        self._seen: Counter[int] = Counter()
        self._has_ids: bool | None = None

    def of(self, cells: dict[str, Any], columns: tuple[str, ...], answers: Collection[str | None]) -> str:
        """`answers` are the row's output columns. Raises ValueError."""
        column = column_among(columns, ID_COLUMNS)
        if self._has_ids is None:
            self._has_ids = column is not None
        if column is not None:
            key = text_of(cells[column]).strip()
            if not key:
                raise ValueError("the id is empty")
            if len(key) > LONGEST_ID:
                raise ValueError(f"the id is over {LONGEST_ID:,} characters long")
            return key
        if self._has_ids:
            raise ValueError("there is no id, though earlier rows have one")
        inputs = [name for name in columns if fold(name) in (*INPUT_COLUMNS, "instruction")]
        inputs = inputs or [name for name in columns if fold(name) not in EXPECTED_COLUMNS and name not in answers]
        digest = fingerprint([text_of(cells[name]) for name in sorted(inputs, key=fold)])
        self._seen[digest] += 1
        return f"{digest:016x}"[:12] + (f"-{self._seen[digest]}" if self._seen[digest] > 1 else "")


def reply_of(cells: dict[str, Any], output: Any) -> Reply | None:
    """An output with what its file says of how it was made; None if the file says nothing."""
    if cells.keys().isdisjoint(RECORDED):
        return None
    error, stop_reason, model, *figures = (None if is_blank(cells.get(name)) else cells[name] for name in RECORDED)
    tokens_in, tokens_out, seconds, cost = map(_figure, figures)
    return Reply(
        text=text_of(output),
        stop_reason=text_of(stop_reason) or None,
        model=text_of(model) or None,
        input_tokens=None if tokens_in is None else int(tokens_in),
        output_tokens=None if tokens_out is None else int(tokens_out),
        seconds=seconds,
        cost=cost,
        error=text_of(error) if error and is_blank(output) else None,
    )


def _figure(cell: Any) -> float | None:
    try:
        figure = float(text_of(cell).replace(",", "."))
    except ValueError:
        return None
    return figure if 0 <= figure < 1e15 else None
