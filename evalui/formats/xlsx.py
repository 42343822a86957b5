"""Excel workbooks."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError, FileSizeError
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from evalui.formats import grid, limits
from evalui.formats.archive import unzipped
from evalui.formats.cells import cell_of, fits_float
from evalui.formats.source import Source
from evalui.records import Row, text_of

EXCEL_ROWS = 1_048_576
EXCEL_CELL = 32_767  # in UTF-16 units, so an emoji counts twice
OTHER_FORMAT = "Export to .csv or .jsonl, which have no such limit"
# Programs that write a formula leave its result empty or 0, and ask the spreadsheet to work it out on opening.
UNCALCULATED = re.compile(rb'<c r="(\w+)"[^<>]*><f>[^<]*</f>(?:<v ?/>|<v>0?</v>)?</c>')


def read(source: Source) -> Iterator[Row]:
    with unzipped(source, "an .xlsx workbook") as archive:
        _refuse_unreadable_sheets(archive)
    try:
        with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _sheet_with_table(book, source.headers)
    except CalamineError as error:
        raise ValueError(f"the workbook is damaged: {error}") from None
    if sheet:
        yield from grid.table_in(source, _lines(sheet)).rows()


def _refuse_unreadable_sheets(archive: Any) -> None:
    """calamine sets memory aside for every cell in a sheet's range, and takes a formula's stored result on trust."""
    never_calculated = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            with archive.open(name) as member:
                text = member.read(-1 if never_calculated else 4096)
            if corner := re.search(rb'<dimension ref="\w+:([A-Z]{1,3}\d{1,9})"', text):
                _check_corner(*xl_cell_to_rowcol(corner[1].decode()))
            if never_calculated and (cell := UNCALCULATED.search(text)):
                raise ValueError(
                    f"cell {cell[1].decode()} holds a formula that was never calculated. Open the file in a "
                    'spreadsheet and save it. If it is text that starts with "=", save the table as CSV instead'
                )


def _check_corner(down: int, across: int) -> None:
    if (down + 1) * (across + 1) > limits.TABLE_CELLS:
        corner = xl_rowcol_to_cell(down, across)
        raise ValueError(f"a sheet reaches to cell {corner}, which is over the limit of {limits.TABLE_CELLS:,} cells")


def _sheet_with_table(book: CalamineWorkbook, names: frozenset[str]) -> CalamineSheet | None:
    """Sheets of notes are passed over, but no table is: of two, nobody can tell which was meant."""
    tables: list[tuple[bool, CalamineSheet]] = []  # each with whether its header has a known name
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
            top = grid.top_of(_lines(sheet))
            if len(top) > 1:
                _, header = top[grid.find_header(top, names)]
                tables.append((grid.known_names(header, names) > 0, sheet))
    sheets = [sheet for is_known, sheet in tables if is_known] or [sheet for _, sheet in tables]
    if len(sheets) > 1:
        listed = ", ".join(f'"{sheet.name}"' for sheet in sheets)
        raise ValueError(f"the sheets {listed} each hold a table. Hide or delete all but one")
    return sheets[0] if sheets else None


def _lines(sheet: CalamineSheet) -> Iterator[grid.Line]:
    """A cell that is merged downwards, as a question beside several answers, belongs to each of its rows."""
    if sheet.start is None or sheet.end is None:
        return
    _check_corner(*sheet.end)
    merges_from = defaultdict(list)  # by top row: the place in the row, and the bottom row
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if sheet.start[1] <= left <= sheet.end[1]:
            merges_from[top].append((left - sheet.start[1], bottom))
    merged: dict[int, tuple[Any, int]] = {}  # by place in the row: the cell, and the bottom row
    rows: Iterator[Sequence[Any]] = sheet.iter_rows(preserve_errors=True)
    for down, values in enumerate(rows):
        cells = [value.value if isinstance(value, CellError) else cell_of(value) for value in values]
        if not grid.width(cells):
            continue
        for place, (cell, bottom) in merged.items():
            if down <= bottom:
                cells[place] = cell
        for place, bottom in merges_from.get(down, ()):
            merged[place] = cells[place], bottom
        yield down + 1, cells


def write(path: Path, columns: Sequence[str], rows: Iterable[list[Any]]) -> None:
    if len(columns) > limits.COLUMNS:
        raise ValueError(f"Excel holds at most {limits.COLUMNS:,} columns. {OTHER_FORMAT}")
    try:
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            Workbook(path, {"constant_memory": True, "tmpdir": scratch}) as book,
        ):
            book.set_properties({"created": datetime(2000, 1, 1)})  # the same records give the same bytes
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(columns) - 1, 24)
            sheet.set_row(0, None, book.add_format({"bold": True}))
            for down, row in enumerate(chain([columns], rows)):
                if down == EXCEL_ROWS:
                    raise ValueError(f"Excel holds at most {EXCEL_ROWS:,} rows. {OTHER_FORMAT}")
                for across, cell in enumerate(row):
                    _write_cell(sheet, down, across, cell, columns[across])
    except FileCreateError as error:
        raise error.args[0] from None
    except FileSizeError:
        raise ValueError(f"the sheet is too large for a workbook. {OTHER_FORMAT}") from None


def _write_cell(sheet: Any, down: int, across: int, cell: Any, column: str) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(down, across, cell)
    elif fits_float(cell) and float(f"{float(cell):.16g}") == float(cell):  # XlsxWriter keeps 16 digits
        sheet.write_number(down, across, float(cell))
    elif text := text_of(cell):
        if len(text.encode("utf-16-le")) > 2 * EXCEL_CELL:
            cause = f"is longer than the {EXCEL_CELL:,} characters that Excel holds in a cell"
            raise ValueError(f'row {down + 1}: "{column}" {cause}. {OTHER_FORMAT}')
        sheet.write_string(down, across, text)
