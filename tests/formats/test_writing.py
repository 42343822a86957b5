import csv
import errno
import os
import zipfile
from decimal import Decimal
from unittest.mock import Mock

import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from evalui.errors import FileError
from evalui.formats import WRITE_SUFFIXES, read_rows, replacing, write_table, xlsx
from evalui.records import text_of

AWKWARD = ["=1+1", "'=1", "''", "-5", "'-5", "+", "@a", "\t", "\r\n", '"', ",", ";", "|", " ", "NA", "007", "id"]
AWKWARD += ["<r>", "</r>", "_x000D_", "грубо", "冗长", "🙂", "\ufeff", "input"]
texts = st.text(max_size=8) | st.lists(st.sampled_from(AWKWARD), max_size=4).map("".join)
scalars = texts | st.none() | st.booleans() | st.integers() | st.decimals(-1e20, 1e20, places=3)
cells = st.recursive(scalars, lambda parts: st.lists(parts, max_size=2) | st.dictionaries(texts, parts, max_size=2))


@pytest.mark.parametrize("suffix", WRITE_SUFFIXES)
@given(pairs=st.lists(st.tuples(cells, cells), min_size=1, max_size=5))
@example(pairs=[("<r>a&\r</r>", "_x0041_\0"), ("-1,5", "'-1,5"), (Decimal("1.10"), 10**15 + 1)])
def test_what_is_written_is_read_back(tmp_path_factory, suffix, pairs):
    path = tmp_path_factory.getbasetemp() / f"round-trip{suffix}"
    records = [{"id": f"c{place}", "input": one, "=метка": other} for place, (one, other) in enumerate(pairs)]
    assert write_table(path, list(records[0]), records) == len(records)
    found = [row.cells for row in read_rows(path)]
    if suffix in (".json", ".jsonl"):
        assert found == records
    assert [{key: text_of(cell) for key, cell in record.items()} for record in found] == [
        {key: text_of(cell) for key, cell in record.items()} for record in records
    ]


@pytest.mark.parametrize("suffix", WRITE_SUFFIXES)
def test_the_same_records_give_the_same_bytes(tmp_path, suffix):
    for name in "ab":
        write_table(tmp_path / f"{name}{suffix}", ["id", "tags"], [{"id": 1, "tags": ["x"], "unlisted": name}])
    assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix}").read_bytes()
    assert write_table(tmp_path / f"empty{suffix}", ["id"], []) == 0


def test_csv_is_safe_and_readable_in_a_spreadsheet(tmp_path):
    values = ["=1+1", " @SUM(A1)", "- item", "\tx", -5, "+7", "-1.5e3", "-1+1", ["грубо"]]
    write_table(path := tmp_path / "a.csv", ["v"], [{"v": value} for value in values])
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        written = [cell for (cell,) in csv.reader(file)]
    assert written == ["v", "'=1+1", "' @SUM(A1)", "'- item", "'\tx", "-5", "+7", "-1.5e3", "'-1+1", '["грубо"]']


def test_xlsx_has_no_formula_link_or_time_of_writing(tmp_path):
    write_table(path := tmp_path / "a.xlsx", ["v"], [{"v": "=1+1"}, {"v": "{=A1}"}, {"v": "https://example.test"}])
    with zipfile.ZipFile(path) as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml").decode()
        assert "<f" not in sheet
        assert "hyperlink" not in sheet
        assert b"2000-01-01" in archive.read("docProps/core.xml")
        assert {member.date_time[0] for member in archive.infolist()} == {1980}


def test_excel_limits_are_errors(tmp_path, monkeypatch):
    with pytest.raises(FileError, match='row 3: "v" is longer than the 32,767'):
        write_table(tmp_path / "a.xlsx", ["v"], [{"v": "x" * 32_767}, {"v": "🙂" * 16_384}])
    monkeypatch.setattr(xlsx, "EXCEL_ROWS", 3)
    with pytest.raises(FileError, match="at most 3 rows"):
        write_table(tmp_path / "a.xlsx", ["v"], [{"v": 1}] * 3)
    assert not list(tmp_path.iterdir())


def test_parquet_has_one_type_a_column(tmp_path):
    columns = {
        "int64": [1, None],
        "double": [3, 3.5],
        "bool": [True, None],
        "string:mixed": [1, "pass"],
        "string:exact": [Decimal("1.10"), 2],
        "string:empty": [None, None],
    }
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    write_table(tmp_path / "a.parquet", list(columns), records)
    assert [str(kind) for kind in pq.read_schema(tmp_path / "a.parquet").types] == [c.split(":")[0] for c in columns]


@pytest.mark.parametrize("suffix", WRITE_SUFFIXES)
def test_a_failed_write_leaves_the_old_file(tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_bytes(b"old")
    with pytest.raises(FileError, match="half of a character"):
        write_table(path, ["v"], [{"v": "fine"}, {"v": "\ud83e"}])
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(("name", "cause"), [("gone/a.csv", "folder does not exist"), ("a.docx", "must end in")])
def test_bad_names(tmp_path, name, cause):
    with pytest.raises(FileError, match=cause):
        write_table(tmp_path / name, ["v"], [])


def test_a_full_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
    with pytest.raises(FileError, match="disk is full"), replacing(tmp_path / "a.db") as draft:
        draft.write_bytes(b"new")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", WRITE_SUFFIXES)
def test_a_file_that_another_program_holds_open_stays_as_it_is(tmp_path, monkeypatch, suffix):
    """Windows refuses to replace such a file, and Python gives that as EACCES."""
    (path := tmp_path / f"a{suffix}").write_bytes(b"old")
    monkeypatch.setattr(os, "replace", Mock(side_effect=PermissionError(errno.EACCES, "Access is denied")))
    with pytest.raises(FileError, match=rf"a\{suffix}: cannot be written: it is open in another program.*Close it"):
        write_table(path, ["v"], [{"v": "new"}])
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
