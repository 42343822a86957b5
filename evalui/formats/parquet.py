"""Parquet."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from evalui.formats import limits
from evalui.formats.cells import cell_of, fits_float
from evalui.formats.source import Source
from evalui.records import Row, fold, text_of

BATCH_ROWS = 500


def read(source: Source) -> Iterator[Row]:
    source.limit_size(limits.STREAMED_BYTES)
    with source.path.open("rb") as file:
        try:
            yield from _rows(source, pq.ParquetFile(file, pre_buffer=False))
        except (pa.ArrowException, OSError, UnicodeError, OverflowError):
            raise ValueError("this is not a Parquet file, or it is damaged") from None


def _rows(source: Source, file: Any) -> Iterator[Row]:
    _check_limits(file.metadata)
    names = _column_names(file.schema_arrow)
    number, unpacked = 0, 0
    for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
        unpacked += batch.nbytes  # a text that repeats is stored once, so the declared sizes can be far too low
        limits.check_size(unpacked, limits.STREAMED_BYTES, "unpacked, the file")
        columns = [_values(batch.column(name)) for name in names]
        for values in zip(*columns, strict=True):
            number += 1
            try:
                yield Row(number, dict(zip(names, map(cell_of, values), strict=True)))
            except UnicodeDecodeError as error:
                source.report(number, f"holds {len(error.object):,} bytes of binary data, such as an image, not text")


def _check_limits(declared: Any) -> None:
    unpacked = sum(declared.row_group(group).total_byte_size for group in range(declared.num_row_groups))
    limits.check_size(unpacked, limits.STREAMED_BYTES, "unpacked, the file")
    if declared.num_rows > limits.ROWS:
        raise ValueError(f"the file has more than {limits.ROWS:,} rows. Split it into smaller files")


def _column_names(schema: Any) -> list[str]:
    names = [name for name in schema.names if not name.startswith("__index_level_")]  # pandas adds these
    for name, count in Counter(map(fold, names)).items():
        if not name:
            raise ValueError("a column has no name")
        if count > 1:
            raise ValueError(f'two columns are named "{name}"')
    return names


def _values(column: Any) -> list[Any]:
    """Python would cut nanoseconds and widen a 32-bit 0.1 to 0.10000000149, so Arrow spells those out first."""
    spelled = column.cast(_retyped(column.type, narrow_floats=pa.string()))
    return list(spelled.cast(_retyped(column.type, narrow_floats=pa.float64())).to_pylist())


def _retyped(kind: Any, narrow_floats: Any) -> Any:
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _retyped(field.type, narrow_floats)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.large_list(_retyped(kind.value_type, narrow_floats))
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind) or pa.types.is_date(kind):
        return pa.string()
    return narrow_floats if pa.types.is_float32(kind) else kind


def write(path: Path, columns: Sequence[str], rows: Iterable[list[Any]]) -> None:
    # A column's type depends on all of its cells, so nothing can be written until the last row is seen.
    cells_by_column = list(zip(*rows, strict=True)) or [() for _ in columns]
    table = pa.table([_array(cells) for cells in cells_by_column], names=list(columns))
    with path.open("wb") as file:
        pq.write_table(table, file, row_group_size=10_000)


def _array(cells: Sequence[Any]) -> Any:
    present = [cell for cell in cells if cell is not None]
    if present and all(type(cell) is bool for cell in present):
        return pa.array(cells, pa.bool_())
    if present and all(type(cell) is int and -(2**63) <= cell < 2**63 for cell in present):
        return pa.array(cells, pa.int64())
    if present and all(map(fits_float, present)):
        return pa.array([None if cell is None else float(cell) for cell in cells], pa.float64())
    return pa.array([None if cell is None else text_of(cell) for cell in cells], pa.string())
