"""CSV and TSV, as spreadsheets save them in any locale. Every cell is text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from evalui.formats import grid, limits
from evalui.formats.source import TOO_LONG, Source
from evalui.records import Row, text_of

csv.field_size_limit(limits.CELL_CHARACTERS)

DIALECTS: list[dict[str, Any]] = [
    {"delimiter": ","},
    {"delimiter": ";"},
    {"delimiter": "\t"},
    {"delimiter": "\t", "quoting": csv.QUOTE_NONE},  # Google Sheets quotes nothing in TSV
    {"delimiter": "|"},
]
SAMPLE_CHARACTERS = 1_000_000
SAMPLE_LINES = 2_000

_SIGNED_NUMBER = r"[+-](?:\d++[.,]?|[.,](?=\d))\d*+(?:[eE][+-]?\d+)?\Z"
_FORMULA_START = r"[\t\r]|\s*[=+\-@＝＋－＠]"
# A cell that a spreadsheet would run is guarded with a '. So is one that looks guarded, to be read back exactly.
_needs_guard = re.compile(rf"(?!{_SIGNED_NUMBER})'*(?:{_FORMULA_START})").match


def read(source: Source) -> Iterator[Row]:
    with open_table(source) as table:
        yield from table.rows()


@contextmanager
def open_table(source: Source) -> Iterator[grid.Table]:
    source.limit_size(limits.LOADED_BYTES)
    try:
        with source.path.open(encoding=_encoding(source.path), newline="") as file:
            dialect = _dialect(file.read(SAMPLE_CHARACTERS), source.headers)
            file.seek(0)
            yield grid.table_in(source, _lines(file, dialect, source.report))
    except UnicodeError:
        raise ValueError('this is not text in one encoding. Check its ending, or save it as "CSV UTF-8"') from None


def _encoding(path: Path) -> str:
    """Lines in plain ASCII are left out, or a few in Russian would be outvoted. Zero bytes are a sign of UTF-16."""
    import chardet  # an export has no need of it

    with path.open("rb") as file:
        telling = (line for line in file if not line.isascii() or line.count(0) > 1)
        sample = b"".join(islice(telling, SAMPLE_LINES))
    return chardet.detect(sample, prefer_superset=True)["encoding"] or "utf-8"


def _lines(text: Iterable[str], dialect: dict[str, Any], report: Callable[[int, str], None]) -> Iterator[grid.Line]:
    """Rows are numbered as in a spreadsheet, where a cell with line breaks stays in one row."""
    reader = csv.reader(text, strict=True, **dialect)
    number = 0
    while True:
        try:
            for cells in reader:
                number += 1
                if "'" in "".join(cells):
                    cells = [cell[1:] if cell[:1] == "'" and _needs_guard(cell[1:]) else cell for cell in cells]
                if cells:
                    yield number, cells
            return
        except csv.Error as error:
            number += 1
            if "field limit" in str(error):
                report(number, f"a cell {TOO_LONG}, or its opening quote is never closed")
                return  # the reader has lost its place
            report(number, 'a cell opens with a quote but does not end with one. Inside quotes, write " as ""')


class _Trial(NamedTuple):
    """What a dialect makes of the start of a file."""

    dialect: dict[str, Any]
    known_names: int = -1  # in the header, if it finds one
    splits_header: bool = False
    bad_rows: int = 0
    rows_above_header: int = 0


def _dialect(sample: str, names: frozenset[str]) -> dict[str, Any]:
    trials = [_try(dialect, sample, names) for dialect in DIALECTS]
    best = max(trials, key=lambda t: (t.known_names, t.splits_header, -t.bad_rows, -t.rows_above_header))
    return best.dialect


def _try(dialect: dict[str, Any], sample: str, names: frozenset[str]) -> _Trial:
    broken: list[int] = []
    top = grid.top_of(_lines(io.StringIO(sample, newline=""), dialect, lambda number, _: broken.append(number)))
    if not top:
        return _Trial(dialect)
    if broken and len(sample) == SAMPLE_CHARACTERS and len(top) < grid.TOP_ROWS:
        broken.pop()  # the sample may end in the middle of a row
    place = grid.find_header(top, names)
    header, *below = [cells for _, cells in top[place:]]
    size = grid.width(header)
    misfits = sum(len(cells) < size or grid.width(cells) > size for cells in below)
    # A header typed as "id, input" shows that the space belongs to the separator.
    spaced = size > 1 and all(name.startswith(" ") for name in header[1:size])
    is_sentence = spaced and place > 0  # with commas in it, in a table of one column
    return _Trial(
        dialect | {"skipinitialspace": spaced},
        known_names=grid.known_names(header, names),
        splits_header=size > 1 and not is_sentence,
        bad_rows=misfits + len(broken),
        rows_above_header=place,
    )


def write(path: Path, columns: Sequence[str], rows: Iterable[list[Any]]) -> None:
    delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
    # Without the byte order mark, Excel reads UTF-8 in the system's code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        file.writelines(delimiter.join(map(_field, row)) + "\r\n" for row in chain([columns], rows))


def _field(cell: Any) -> str:
    """Unlike `csv.writer`, this quotes every separator that a spreadsheet might split at, and is quick on long text."""
    if cell is None:
        return ""
    text = cell if type(cell) is str else text_of(cell)
    if not text[:1].isalnum() and _needs_guard(text):
        text = f"'{text}"
    if "," in text or "\n" in text or '"' in text or ";" in text or "\t" in text or "\r" in text or "|" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
