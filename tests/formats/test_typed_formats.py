import zipfile
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from xlsxwriter import Workbook

from evalui.formats import limits


@pytest.fixture
def workbook(tmp_path):
    with Workbook(tmp_path / "a.xlsx", {"default_date_format": "dd.mm.yyyy"}) as book:
        yield book


@pytest.fixture
def read_book(workbook, tmp_path, read_all):
    def read():
        workbook.close()
        workbook.close = lambda: None
        return read_all(tmp_path / "a.xlsx")

    return read


def add_table(workbook, name=None, corner="A1", rows=(("id", "input"), ("a", "b"))):
    sheet = workbook.add_worksheet(name)
    for down, row in enumerate(rows):
        sheet.write_row(f"{corner[0]}{int(corner[1:]) + down}", row)
    return sheet


def test_excel_values(workbook, read_book):
    values = [7, 0.1, "007", False, date(2026, 3, 1), datetime(2026, 3, 1, 9, 30), "NA", 0]
    sheet = add_table(workbook, corner="C4", rows=[["id", "output"], *enumerate(values)])
    sheet.write("C2", "Answers, March")
    sheet.write_row("C13", ["sum"])
    sheet.write_formula("D13", "=1/0", None, "#DIV/0!")
    rows, problems = read_book()
    assert (list(rows), problems) == (list(range(5, 14)), [])
    expected = [7, Decimal("0.1"), "007", False, "2026-03-01", "2026-03-01 09:30:00", "NA", 0, "#DIV/0!"]
    assert repr([cells["output"] for cells in rows.values()]) == repr(expected)


def test_a_cell_merged_downwards_fills_its_rows(workbook, read_book):
    sheet = add_table(workbook, corner="B2", rows=[["input", "output"], [None, "x"], [None, "y"], [None, "z"]])
    sheet.merge_range("B3:B4", "Why?")
    assert [cells["input"] for cells in read_book()[0].values()] == ["Why?", "Why?", ""]


def test_notes_and_hidden_sheets_are_passed_over(workbook, read_book):
    add_table(workbook, "Notes", rows=[["Read this"], ["first"]])
    add_table(workbook, "Data")
    add_table(workbook, "Old", rows=[["id", "input"], ["old", "old"]]).hide()
    assert read_book() == ({2: {"id": "a", "input": "b"}}, [])


def test_two_tables_are_ambiguous(workbook, read_book):
    add_table(workbook, "May")
    add_table(workbook, "June")
    assert '"May", "June" each hold a table' in read_book()[1][0]


def test_text_saved_as_a_formula_is_not_read_as_zero(workbook, read_book):
    add_table(workbook, rows=[["id", "output"], ["a", "=2+3"]])
    assert "cell B2 holds a formula that was never calculated" in read_book()[1][0]


def test_a_stray_far_cell_is_refused(workbook, read_book):
    add_table(workbook).write("CA1000000", "x")
    assert "reaches to cell CA1000000" in read_book()[1][0]


def test_unpacked_size(tmp_path, read_all, monkeypatch):
    monkeypatch.setattr(limits, "LOADED_BYTES", limits.MB)
    monkeypatch.setattr(limits, "STREAMED_BYTES", limits.MB)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 2 * limits.MB)
    pq.write_table(pa.table({"input": ["x" * 10_000] * 200}), tmp_path / "a.parquet")
    for name in ("a.xlsx", "a.parquet"):
        assert "unpacked, the file is over the limit" in read_all(tmp_path / name)[1][0]


def test_parquet_values(tmp_path, read_all):
    columns = {
        "big": (pa.array([2**63 - 1, None]), 2**63 - 1),
        "narrow": (pa.array([0.1, None], pa.float32()), Decimal("0.1")),
        "nan": (pa.array([float("nan"), None]), "NaN"),
        "price": (pa.array([Decimal("1.10"), None]), Decimal("1.10")),
        "when": (pa.array([1, None], pa.timestamp("ns")), "1970-01-01 00:00:00.000000001"),
        "nested": (pa.array([[{"p": 0.1}], None], pa.list_(pa.struct([("p", pa.float32())]))), [{"p": Decimal("0.1")}]),
        "category": (pa.array(["NA", None]).dictionary_encode(), "NA"),
        "bytes": (pa.array(["Я".encode(), None]), "Я"),
    }
    table = pa.table({name: array for name, (array, _) in columns.items()} | {"__index_level_0__": [5, 6]})
    pq.write_table(table, tmp_path / "a.parquet")
    expected = {name: cell for name, (_, cell) in columns.items()}
    assert repr(read_all(tmp_path / "a.parquet")) == repr(({1: expected}, []))


@pytest.mark.parametrize(
    ("names", "cause"), [(["id", "ID"], 'two columns are named "id"'), (["id", " "], "has no name")]
)
def test_parquet_columns_need_names_of_their_own(tmp_path, read_all, names, cause):
    pq.write_table(pa.table([[1], [2]], names=names), tmp_path / "a.parquet")
    assert cause in read_all(tmp_path / "a.parquet")[1][0]


def test_binary_parquet_cells_are_reported(tmp_path, read_all):
    pq.write_table(pa.table({"image": [b"\x89PNG", b"text"]}), tmp_path / "a.parquet")
    rows, [problem] = read_all(tmp_path / "a.parquet")
    assert rows == {2: {"image": "text"}}
    assert problem.startswith("row 1: holds 4 bytes of binary data")
