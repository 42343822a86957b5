import sys

import pytest

from evalui.checks.python import Python
from evalui.errors import FileError
from evalui.records import Case

CASE = Case("1", {"expected": "да", "tags": ["a"]})


@pytest.fixture
def bound(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def bind(body, top=""):
        (tmp_path / "mine.py").write_text(f"def grade(output, case):\n    {body}\n{top}", encoding="utf-8")
        return Python(function="mine.py:grade").bind(tmp_path)

    return bind


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        ("return output == case['expected']", "pass", "mine.py:grade returned True"),
        ("return False, 'слишком кратко'", "fail", "слишком кратко"),
        ("import numpy; return numpy.int64(1) > 0", "pass", "returned True"),
        ("return None", "not_applicable", "returned None"),
        ("return 'fail'", "error", "return True, False or None"),
        ("return case['topic']", "error", "KeyError: 'topic' (mine.py, line 2)"),
        ("raise SystemExit(3)", "error", "SystemExit: 3"),
    ],
)
def test_what_the_function_returns_becomes_a_verdict(bound, body, status, reason):
    verdict = bound(body).grade(CASE, "да\n")
    assert verdict.status == status
    assert reason in verdict.reason


def test_an_unbound_check_runs_nothing(tmp_path):
    (tmp_path / "mine.py").write_text("open(__file__ + '.ran', 'w').close()", encoding="utf-8")
    check = Python(function=f"{tmp_path / 'mine.py'}:grade")
    assert (check.grade(CASE, "да").status, check.problem_with(CASE)) == ("error", None)
    assert not (tmp_path / "mine.py.ran").exists()


def test_a_stored_check_comes_back_unbound(bound):
    assert Python(**bound("return True").model_dump()).grade(CASE, "да").status == "error"


def test_an_edit_takes_effect(bound):
    before, after = bound("return 1 > 0"), bound("return 1 < 0")
    assert (before.grade(CASE, "").status, after.grade(CASE, "").status) == ("pass", "fail")


def test_the_function_cannot_spoil_the_case_or_standard_output(bound, capsys):
    assert bound("case['tags'].clear(); print('x'); return True", "print('y')").grade(CASE, "").status == "pass"
    assert (CASE.fields["tags"], capsys.readouterr().out) == (["a"], "")


def test_it_can_import_a_module_beside_it(bound, tmp_path):
    (tmp_path / "beside_the_check.py").write_text("RIGHT = True", encoding="utf-8")
    assert bound("from beside_the_check import RIGHT; return RIGHT").grade(CASE, "").status == "pass"


@pytest.mark.parametrize(
    ("top", "message"),
    [("def", "SyntaxError.*line 3"), ("1 / 0", "ZeroDivisionError.*line 3"), ("del grade", "no function named")],
)
def test_a_broken_file_is_named(bound, top, message):
    with pytest.raises(FileError, match=f"mine.py: .*{message}"):
        bound("pass", top)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileError, match=r"absent\.py"):
        Python(function="absent.py:grade").bind(tmp_path)
