"""The one way in for cases, outputs and ratings."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalui.formats import limits
from evalui.formats.registry import READ_SUFFIXES, format_of
from evalui.formats.source import Source, opened
from evalui.records import Row, batched

if TYPE_CHECKING:
    from pandas import DataFrame

NO_ROWS = "the file has no rows of data"
BATCH_ROWS = 100  # so few that they are freed before the garbage collector has to look at them


def read_rows(path: Path, *, name: str | None = None, headers: Collection[str] = ()) -> Iterator[Row]:
    """Yields the good rows of a file, then raises one FileError that lists the bad ones, if there are any.

    `name` is what errors call the file, and its ending gives the format. `headers` are folded column names that,
    besides the usual ones, tell the header from a title above it. Cells are str, int, Decimal, bool, None, list or
    dict.
    """
    with opened(path, name, headers) as source:
        row = None
        for row in good_rows(source):
            yield row
        if row is None and not source.problems:
            raise ValueError(NO_ROWS)


def good_rows(source: Source) -> Iterator[Row]:
    """The rows that hold something and can be used. The bad ones are reported to `source`."""
    return filter(source.admits, format_of(source.name, READ_SUFFIXES).read(source))


def read_frame(path: Path, *, name: str | None = None) -> "DataFrame":
    """The cells that `read_rows` gives, indexed by row number. A cell that a row lacks is None."""
    from pandas import DataFrame, Series

    numbers: list[int] = []
    columns: dict[str, list[Any]] = {}
    with opened(path, name) as source:
        for batch_numbers, batch in _batches(source):
            for column in batch:
                if column not in columns:
                    columns[column] = [None] * len(numbers)
            numbers += batch_numbers
            if len(columns) * len(numbers) > limits.TABLE_CELLS:
                raise ValueError(f"the table is over the limit of {limits.TABLE_CELLS:,} cells")
            for column, cells in columns.items():
                cells += batch.get(column) or [None] * len(batch_numbers)
        if not numbers and not source.problems:
            raise ValueError(NO_ROWS)
    return DataFrame({column: Series(cells, dtype=object) for column, cells in columns.items()}).set_axis(numbers)


def _batches(source: Source) -> Iterator[tuple[Sequence[int], dict[str, Sequence[Any]]]]:
    """A few rows at a time: their numbers, and their cells by column."""
    reader: Any = format_of(source.name, READ_SUFFIXES)
    if hasattr(reader, "open_table"):  # CSV, where this is twice as quick as making a dict of each row
        with reader.open_table(source) as table:
            for lines in batched(table.lines, BATCH_ROWS):
                numbers, cells_by_row = zip(*lines, strict=True)
                cells_by_column = zip(*cells_by_row, strict=True)
                yield numbers, dict(zip(table.columns, cells_by_column, strict=True))
    else:
        for rows in batched(good_rows(source), BATCH_ROWS):
            numbers, records = zip(*rows, strict=True)
            columns = dict.fromkeys(chain.from_iterable(records))
            yield numbers, {column: [record.get(column) for record in records] for column in columns}
