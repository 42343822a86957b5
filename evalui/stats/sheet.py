"""A ratings table, long or wide, as columns of text whose rows can be named in errors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalui.errors import FileError
from evalui.records import ID_COLUMNS, INPUT_COLUMNS, OUTPUT_COLUMNS, fold, text_of
from evalui.stats.draws import Flags, Ints

OPTIONAL = (
    "criterion", "kind", "purpose", "excluded", "panel", "pooled", "meaning",
    "type", "options", "system", "other_system", "sampled", "split",
)  # fmt: skip
TYPES = ("pass_fail", "scale", "choice", "tags", "pairwise", "spans", "rewrite")
NOT_RATERS = {*OPTIONAL, *ID_COLUMNS, *INPUT_COLUMNS, *OUTPUT_COLUMNS, "expected", "comment", "seconds", ""}
SHAPES = "Give the columns item, rater and value, or an item column and one column for each rater."


@dataclass(frozen=True)
class Column:
    """Each distinct text once, and each row's index into them, so that work on text is not done for every row."""

    codes: Ints
    texts: "pd.Index[str]"

    @classmethod
    def of(cls, cells: "pd.Series[Any]") -> "Column":
        try:
            codes, found = pd.factorize(cells)
        except TypeError:  # tags come as lists, which have no hash
            codes, found = pd.factorize(cells.map(_text, na_action="ignore"))
        if found.dtype.kind not in "iu" and found.inferred_type != "string":
            found = pd.Index([_text(cell) for cell in found], dtype="str")
        raw = found.astype("str")
        if codes.min(initial=0) < 0:  # missing cells become a space, which merges with other blanks below
            codes, raw = codes + 1, raw.insert(0, " ")
        texts = raw.str.strip()
        if texts.equals(raw):
            return cls(codes, texts)
        merged, texts = pd.factorize(texts)
        return cls(merged[codes], texts)

    def __getitem__(self, row: int) -> str:
        return str(self.texts[self.codes[row]])

    @property
    def blank(self) -> Flags:
        blanks = np.asarray(self.texts == "")
        if blanks.all() or not blanks.any():  # the usual cases, which need no look at the rows
            return np.full(len(self.codes), blanks.any())
        return blanks[self.codes]

    def compact(self) -> tuple[Ints, "pd.Index[str]"]:
        """The codes and texts, without the texts that no row holds."""
        held = np.bincount(self.codes, minlength=len(self.texts)) > 0
        if held.all():
            return self.codes, self.texts
        return (held.cumsum() - 1)[self.codes], self.texts[held]

    def used(self) -> list[str]:
        """The texts that some row holds, blanks aside."""
        return [text for text in self.compact()[1].tolist() if text] if any(self.texts) else []

    def numbered(self, number: Callable[[str], int]) -> Ints:
        """A number for each row, from its text."""
        numbers = np.zeros(len(self.texts), np.int64)
        present = np.flatnonzero(np.bincount(self.codes))
        numbers[present] = [number(text) for text in self.texts[present].tolist()]
        return numbers[self.codes]

    def where(self, test: Callable[[str], bool]) -> Flags:
        return self.numbered(test) > 0


def _text(cell: Any) -> str:
    cell = cell.tolist() if isinstance(cell, np.generic | np.ndarray) else cell
    if isinstance(cell, float):
        return str(int(cell) if cell.is_integer() else cell)
    return text_of(cell) if isinstance(cell, bool | list | tuple | dict) else str(cell)


@dataclass(frozen=True)
class Sheet:
    """One rating a row. A column that the table lacks is blank."""

    source: str
    numbers: NDArray[Any]  # by which errors name the rows
    columns: dict[str, Column]

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, name: str) -> Column:
        return self.columns.get(name) or Column(np.broadcast_to(np.int64(0), len(self)), pd.Index([""]))

    def take(self, rows: Flags | Ints) -> "Sheet":
        if rows.dtype == bool and rows.all():
            return self
        columns = {name: Column(column.codes[rows], column.texts) for name, column in self.columns.items()}
        return Sheet(self.source, self.numbers[rows], columns)

    def refuse(self, wrong: Flags, problem: Callable[[int], str]) -> None:
        if wrong.any():
            rows = np.flatnonzero(wrong).tolist()
            raise FileError(self.source, [f"row {self.numbers[row]}: {problem(row)}" for row in rows])

    def choice(self, name: str, meanings: Mapping[str, int], blank: int) -> Ints:
        """What each row means by one of a few words."""
        if name not in self.columns:
            return np.full(len(self), blank)
        column, known = self[name], {**meanings, "": blank}
        meant = column.numbered(lambda text: known.get(fold(text).replace("-", "_").replace(" ", "_"), -1))
        self.refuse(meant < 0, lambda row: f'{name} is "{column[row]}", and must be one of {", ".join(meanings)}')
        return meant

    def flag(self, name: str, blank: bool = False) -> Flags:
        words = {"true": 1, "false": 0, "yes": 1, "no": 0, "1": 1, "0": 0, "истина": 1, "ложь": 0}
        return self.choice(name, words, blank) > 0


def read_sheet(frame: pd.DataFrame, source: str, notes: list[str]) -> Sheet:
    named = {fold(str(name)) for name in frame.columns}
    if fold(str(frame.index.name)) in ID_COLUMNS and not named & set(ID_COLUMNS):
        frame = frame.reset_index()
    names = [fold(str(name)) for name in frame.columns]
    item = next((name for name in ("item", *ID_COLUMNS) if name in names), "item")
    long = "rater" in names or "value" in names
    wanted = {"item": item} | ({"rater": "rater", "value": "value"} if long else {})
    raters = [] if long else [place for place, name in enumerate(names) if name not in NOT_RATERS]
    missing = [name for name in wanted.values() if name not in names]
    if not long and not raters:
        missing.append("rater")
    if missing:
        found = ", ".join(map(str, frame.columns))
        raise FileError(source, [f'there is no "{missing[0]}" column among {found}. {SHAPES}'])
    wanted |= {name: name for name in OPTIONAL if name in names}
    for name in [*wanted.values(), *(names[place] for place in raters)]:
        if names.count(name) > 1:
            raise FileError(source, [f'there are {names.count(name)} columns named "{name}"'])
    columns = {role: Column.of(frame.iloc[:, names.index(name)]) for role, name in wanted.items()}
    # These names are common, and a table may use them for something of its own.
    for name, words in (("type", TYPES), ("split", ("tune", "test"))):
        if name in columns and (texts := columns[name].used()) and set(words).isdisjoint(map(fold, texts)):
            notes.append(f'The column "{name}" was ignored, as it holds none of {", ".join(words)}.')
            del columns[name]
    sheet = Sheet(source, frame.index.to_numpy(), columns)
    return sheet if long else _lengthen(sheet, frame.iloc[:, raters], notes)


def _lengthen(sheet: Sheet, wide: pd.DataFrame, notes: list[str]) -> Sheet:
    """From one column for each rater to one row for each rating."""
    raters = pd.Index([str(name).strip() for name in wide.columns])
    notes.append(f"Each of these columns was read as a rater: {', '.join(raters)}.")
    rater, row = np.nonzero(wide.notna().to_numpy().T)
    cells = pd.concat([cells.dropna().astype(object) for _, cells in wide.items()])
    columns = {"rater": Column(rater, raters), "value": Column.of(cells)}
    if (judge := np.asarray(raters.str.casefold() == "judge")).any():
        notes.append('The column "judge" was read as a model judge.')
        columns["kind"] = Column(judge[rater].astype(np.int64), pd.Index(["human", "judge"]))
    long = sheet.take(row)
    return Sheet(sheet.source, long.numbers, long.columns | columns)
