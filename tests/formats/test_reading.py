import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from evalui.errors import FileError
from evalui.formats import limits, read_frame

PITFALLS = Path(__file__).parents[1] / "fixtures" / "pitfalls"


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("digits.csv", "id", {2: "007", 3: "7"}),
        ("digits.csv", "expected", {2: "0420", 3: "1.10"}),
        ("null-words.csv", "output", {2: "None", 3: "NA", 4: ""}),
        ("russian-excel.csv", "Input", {2: "Столица Латвии?", 3: "Сколько стоит; примерно?"}),
        ("russian-excel.csv", "Expected", {2: "Рига", 3: "1,5"}),
        ("unicode-text.txt", "output", {2: "Рига"}),
        ("title-above.csv", "output", {4: "pong", 6: "tack"}),
    ],
)
def test_known_pitfalls(read_all, name, column, expected):
    rows, problems = read_all(PITFALLS / name)
    assert ({number: cells[column] for number, cells in rows.items()}, problems) == (expected, [])
    assert read_frame(PITFALLS / name)[column].to_dict() == expected


def test_half_an_emoji_names_its_line(read_all):
    rows, [problem] = read_all(PITFALLS / "half-emoji.jsonl")
    assert list(rows) == [1]
    assert problem.startswith('line 2: "output" holds half of a character')


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251", "cp866"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_locale(saved, read_all, encoding, separator, newline):
    lines = [["Вопрос", "Ответ"], ["Какая столица у Латвии?", '"Рига, конечно; да"'], ["Сколько это стоит?", "15"]]
    path = saved("a.csv", newline.join(map(separator.join, lines)).encode(encoding))
    first = {"Вопрос": "Какая столица у Латвии?", "Ответ": "Рига, конечно; да"}
    assert read_all(path) == ({2: first, 3: {"Вопрос": "Сколько это стоит?", "Ответ": "15"}}, [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("input\nHello, you\nWell, hi", [{"input": "Hello, you"}, {"input": "Well, hi"}]),
        ("Фраза\nДа, так\nНет, иначе", [{"Фраза": "Да, так"}, {"Фраза": "Нет, иначе"}]),
        ("sep=;\nid;input\n1;a,b", [{"id": "1", "input": "a,b"}]),
        ('id, input\n1, "a, b"', [{"id": "1", "input": "a, b"}]),
        ("id,input\n1, a ", [{"id": "1", "input": " a "}]),
        ('id\tinput\n1\t"Hi" she said', [{"id": "1", "input": '"Hi" she said'}]),
        (",id,input\n0,a,x\n1,b,y", [{"id": "a", "input": "x"}, {"id": "b", "input": "y"}]),
        (",,\n,id,input,,\n,a,x,,", [{"id": "a", "input": "x"}]),
        ("text,kind of\nHow?,question", [{"text": "How?", "kind of": "question"}]),
        ("item,ann,bob\nq1,input,output", [{"item": "q1", "ann": "input", "bob": "output"}]),
        ("text,gold,got\nHow?,question,response", [{"text": "How?", "gold": "question", "got": "response"}]),
        ("Report\ntext,topic\nHow?,tax", [{"text": "How?", "topic": "tax"}]),
        ("Exported by,Support\nid,input\n1,a", [{"id": "1", "input": "a"}]),
        ("id,input\n1,x +AGEAYg- ~{abcd~}", [{"id": "1", "input": "x +AGEAYg- ~{abcd~}"}]),
        ("id,input\n1,\x1b[31mred\x1b[0m", [{"id": "1", "input": "\x1b[31mred\x1b[0m"}]),
        ("\ufeffid,input\n1,\x1b[31mred\x1b[0m", [{"id": "1", "input": "\x1b[31mred\x1b[0m"}]),
        ("id,input\n'-5,'=1+1\n'a,''@b", [{"id": "'-5", "input": "=1+1"}, {"id": "'a", "input": "'@b"}]),
    ],
)
def test_tables_as_people_save_them(saved, read_all, text, expected):
    rows, problems = read_all(saved("a.csv", text))
    assert (list(rows.values()), problems) == (expected, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "cp1251"])
def test_one_russian_row_after_many_in_english(saved, read_all, encoding):
    text = "id,input\n" + "1,What is the refund window for my order?\n" * 6000 + "2,Какая столица у Латвии?\n"
    rows, problems = read_all(saved("a.csv", text.encode(encoding)))
    assert (rows[6002]["input"], problems) == ("Какая столица у Латвии?", [])


def test_extra_headers_help_to_pass_a_title(saved, read_all):
    path = saved("upload", "Made by,Support\nText,Topic\nHow?,tax")
    assert read_all(path, name="a.CSV", headers=["text", "topic"]) == ({3: {"Text": "How?", "Topic": "tax"}}, [])


def test_every_bad_csv_row_is_listed_by_its_spreadsheet_number(saved, read_all):
    path = saved("a.csv", 'id,input\n1,"two\nlines"\n2\n3,a,b\n4,"x"y\n5,fine\n6,"never closed')
    rows, problems = read_all(path)
    assert list(rows) == [2, 6]
    causes = dict(problem.split(": ", 1) for problem in problems)
    assert list(causes) == ["row 3", "row 4", "row 5", "row 7"]
    assert "only 1 of the 2" in causes["row 3"]
    assert "column 3 has a value but no name" in causes["row 4"]
    assert "quote" in causes["row 5"]
    with pytest.raises(FileError, match="4 problems"):
        read_frame(path)


def test_duplicate_and_blank_headers(saved, read_all):
    rows, problems = read_all(saved("a.csv", "id,input,,Input\n1,a,,b\n2,c,lost,d"))
    assert rows == {2: {"id": "1", "input": "a"}}
    assert problems[0] == 'row 1: columns 2 and 4 are both named "Input"'
    assert problems[1].startswith("row 3: column 3 has a value but no name")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_values_are_kept_as_written(saved, read_all, encoding):
    text = '{"a": 1.10, "b": 123456789012345678901234567890, "c": false}\r\n\r\n{}\n{"a": NaN, "b": 0.50, "c": "Я"}'
    rows, problems = read_all(saved("a.jsonl", text.encode(encoding)))
    assert not problems
    assert repr(rows) == repr({
        1: {"a": Decimal("1.10"), "b": 123456789012345678901234567890, "c": False},
        4: {"a": "NaN", "b": Decimal("0.50"), "c": "Я"},
    })  # fmt: skip


def test_every_bad_line_is_listed(saved, read_all):
    lines = [b'{"a": 1', b"[1]", b'{"a": "\xff"}', b'{"a": 1e99999999999999999999}', b'{"a": 0}']
    deep = [b'{"a": ' + b"[" * depth + b"]" * depth + b"}" for depth in (limits.NESTING, limits.NESTING + 1, 100_000)]
    long = b'{"a": "' + b"x" * (limits.CELL_CHARACTERS + 1) + b'"}'
    rows, problems = read_all(saved("a.jsonl", b"\n".join([*lines, *deep, long])))
    assert list(rows) == [5, 6]
    causes = {1: "not valid JSON", 2: "object", 3: "UTF-8", 4: "digits", 7: "nested", 8: "nested", 9: "longer"}
    for problem, (number, cause) in zip(problems, causes.items(), strict=True):
        assert problem.startswith(f"line {number}: ")
        assert cause in problem


@pytest.mark.parametrize("text", ['[{"id": "a"}]', '{"version": 1, "data": [{"id": "a"}]}', '{"id": "a"}\n{}\n'])
def test_shapes_of_json(saved, read_all, text):
    assert read_all(saved("a.json", text)) == ({1: {"id": "a"}}, [])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "id,input\n,\n", "no rows"),
        ("a.csv", b"PK\x03\x04\x14\x00\x00\x00\x08\x00\xff\xfe\x81", "not text"),
        ("a.csv", "id,input\n1," + "x" * (limits.CELL_CHARACTERS + 1), "row 2: a cell is longer"),
        ("a.csv", ",".join(["id", *map(str, range(limits.COLUMNS))]) + "\n" + "," * limits.COLUMNS + "1", "columns"),
        ("a.jsonl", " \n", "no rows"),
        ("a.jsonl", '[\n{"id": 1}\n]', "end its name in .json"),
        ("a.jsonl", "x\n" * 20_000, "stopped at line 10000"),
        ("a.json", '[\n{"id": 1},\n{id}]', "line 3: not valid JSON"),
        ("a.json", '```json\n[{"id": 1}]\n```', "code fence"),
        ("a.json", '[\n// the first\n{"id": 1}]', "line 2: not valid JSON at character 1: JSON has no comments"),
        ("a.json", '[{"id": 1},\n]', "comma before"),
        ("a.jsonl", '{"id": 1,}', "comma before"),
        ("a.json", '{"id": {"0": 1}, "input": {"0": "a"}}', 'orient="records"'),
        ("a.json", '[{"id": "\\ud83e"}]', "record 1"),
        ("a.xlsx", "id,input", "not an .xlsx workbook"),
        ("a.parquet", "id,input", "not a Parquet file"),
        ("a.pdf", "id,input", "must end in one of"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_refusals_name_the_cause(saved, read_all, name, content, cause):
    assert cause in read_all(saved(name, content))[1][-1]


def test_a_missing_file(tmp_path, read_all):
    assert "no such file" in read_all(tmp_path / "a.csv")[1][0]


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl", "a.xlsx", "a.parquet"])
def test_a_file_over_the_limit(saved, read_all, monkeypatch, name):
    monkeypatch.setattr(limits, "LOADED_BYTES", limits.MB)
    monkeypatch.setattr(limits, "STREAMED_BYTES", limits.MB)
    assert "over the limit of 1 MB" in read_all(saved(name, " " * (limits.MB + 1)))[1][0]


def test_a_frame_keeps_types_and_fills_gaps(saved):
    frame = read_frame(saved("a.jsonl", [{"a": 2**60 + 1}] * 150 + [{"b": "NA"}] + [{"a": True}] * 150))
    assert frame.loc[[1, 151, 301]].to_dict("list") == {"a": [2**60 + 1, None, True], "b": [None, "NA", None]}


def test_text_formats_load_no_heavy_library(tmp_path):
    script = f"""
import sys
from pathlib import Path
from evalui.formats import read_rows, write_table
from evalui.formats.tools import read_export
for path in (Path({str(tmp_path)!r}) / name for name in ("a.csv", "a.jsonl")):
    write_table(path, ["id"], [{{"id": "1"}}])
    assert list(read_rows(path)) and not read_export(path)
assert not {{"pandas", "pyarrow", "python_calamine", "xlsxwriter"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
