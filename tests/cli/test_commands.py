import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import evalui
from evalui.cli import main
from tests.fake_model import Error, FakeModel
from tests.harness import CORRECT, ROOT, answers, write_jsonl

PITFALLS = ROOT / "tests/fixtures/pitfalls"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def six(tmp_path):
    labels = ["a", "a", "b", "b", "да", "да"]
    write_jsonl(tmp_path / "cases.jsonl", [{"id": n, "input": "q", "label": label} for n, label in enumerate(labels)])
    write_jsonl(tmp_path / "out.jsonl", [{"id": n, "label": label} for n, label in enumerate(["b", *labels[1:]])])
    return "cases.jsonl", "out.jsonl"


def test_grade_prints_the_failures_and_the_score_and_leaves_nothing_behind(run, six, tmp_path):
    result = run("grade", *six)
    failure, total = result.stdout.splitlines()
    assert (result.exit_code, failure) == (1, '0: exact: expected "a", got "b"')
    assert total.startswith("5/6 = 83.3% (95% interval")
    assert [run("grade", *six, "--fail-under", rate).exit_code for rate in (0.8, 0.9)] == [0, 1]
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(six)


def test_grade_as_json(run, six):
    (system,) = json.loads(run("grade", *six, "--json").stdout)["systems"]
    assert system["by_class"]["b"] == {"support": 2, "precision": pytest.approx(2 / 3), "recall": 1}
    assert system["failures"][0].items() >= {"id": "0", "expected": "a", "output": "b"}.items()
    assert system["total"] == sum(system[part] for part in ("passed", "failed", "missing", "errors", "pending"))


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ([{"id": 0, "output": "a"}] * 2, 'line 2: the id "0" is used twice'),
        ([{"id": 9, "output": "a"}], '"9"'),
        ([], "out.jsonl"),
    ],
)
def test_grade_stops_on_bad_outputs(run, six, tmp_path, outputs, message):
    write_jsonl(tmp_path / "out.jsonl", outputs)
    result = run("grade", *six)
    assert (result.exit_code, message in result.stderr, result.stdout) == (2, True, "")


@pytest.mark.parametrize(
    ("file", "score"),
    [
        ("digits.csv", "1/2"),
        ("null-words.csv", "2/3"),
        ("russian-excel.csv", "1/2"),
        ("unicode-text.txt", "1/1"),
        ("title-above.csv", "1/2"),
    ],
)
def test_files_as_people_save_them(run, file, score):
    assert run("grade", PITFALLS / file, PITFALLS / file).stdout.splitlines()[-1].startswith(score)


def test_a_terminal_is_not_driven_by_an_output(run, tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [{"id": "x\x1b[2J", "expected": "a", "output": "\x9b2Jb"}])
    assert run("grade", "a.jsonl").stdout.replace("\n", "").isprintable()


def test_exit_statuses_of_run(run, project, monkeypatch):
    project.write(answers(2), rubric=[CORRECT])
    assert run("run", "eval.toml").exit_code == 0
    undecided = run("run", "eval.toml", "--fail-under", 0.5, "--json")
    assert (undecided.exit_code, json.loads(undecided.stdout)["systems"][0]["pass_rate"]["value"]) == (1, None)
    project.write(systems=[{"name": "s", "model": "m"}])
    with FakeModel(lambda request: Error(400)) as model:
        model.install(monkeypatch)
        assert json.loads(run("run", "eval.toml", "--dry-run").stdout)["requests"]["s"]["model"] == "m"
        assert not model.requests
        assert run("run", "eval.toml").exit_code == 1
    assert [run(*command).exit_code for command in (["run", "none.toml"], ["report", "--db", "none.db"])] == [2, 2]


def test_links_are_alone_on_standard_output_and_the_address_is_remembered(run, project):
    project.run(answers(2), rubric=[CORRECT])
    local = run("invite", "Анна")
    assert (local.stdout.count("\n"), "--share" in local.stderr) == (1, True)
    run("invite", "Анна", "--url", "https://example.org/evalui/")
    shared = run("panel", "Room", "--items", 3)
    assert (shared.stdout.startswith("https://example.org/evalui/r/"), shared.stderr) == (True, "")


def test_a_table_is_imported_and_exported_with_every_cell_as_typed(run):
    assert run("import", PITFALLS / "digits.csv").exit_code == 0
    assert "2 there already" in run("import", PITFALLS / "digits.csv").stderr
    run("import", PITFALLS / "null-words.csv")
    assert "--eval" in run("report").stderr
    assert evalui.Workspace(eval="digits").results().case_id.tolist() == ["007", "7"]


def test_no_command_loads_what_it_does_not_use(project):
    project.write(answers(2, expected="x"), checks=[{"type": "exact"}])
    script = (
        "import sys; from evalui.cli import main\n"
        "try: main(['run', 'eval.toml'])\n"
        "except SystemExit: print(sorted({'anthropic', 'streamlit', 'scipy', 'jinja2'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=project.folder, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "[]"


def test_import_guesses_the_columns_and_says_so(run, tmp_path):
    (tmp_path / "ru.csv").write_text("Вопрос;Ответ;Эталон\nКак дела?;Хорошо;Нормально\n", encoding="utf-8")
    assert 'Columns: "Вопрос" as input; "Эталон" as expected; "Ответ" as output.' in run("import", "ru.csv").stderr
    (row,) = evalui.Workspace().results().to_dict("records")
    assert (row["input"], row["expected"], row["output"]) == ("Как дела?", "Нормально", "Хорошо")


def test_import_refuses_a_table_that_would_show_raters_nothing(run, tmp_path):
    (tmp_path / "odd.csv").write_text("a,b\n1,2\n", encoding="utf-8")
    result = run("import", "odd.csv")
    assert result.exit_code == 2 and "odd.csv: no column looks like an input or an output" in result.stderr


def test_exported_results_of_several_systems_and_repeats_come_back_in(run, project):
    rows = [{"id": n, "repeat": repeat, "output": f"{n}.{repeat}"} for n in range(3) for repeat in range(2)]
    write_jsonl(project.folder / "out.jsonl", rows)
    systems = [{"name": name, "outputs": "out.jsonl", "repeats": 2} for name in ("a", "b")]
    project.run([{"id": n, "input": f"q{n}", "expected": "0.0"} for n in range(3)], systems=systems)
    run("export", "results", "-o", "results.csv", "--db", project.path)
    run("import", "results.csv", "--db", "again.db")
    before, after = (evalui.Workspace(path).results() for path in (project.path, "again.db"))
    kept = ["case_id", "system", "repeat", "output", "expected", "input"]
    assert list(after) == list(before) and after[kept].equals(before[kept]) and len(after) == 12


def test_a_first_dry_run_counts_the_judges_calls(run, project):
    project.write(answers(3), rubric=[CORRECT], judge={"model": "claude-haiku-4-5"})
    assert json.loads(run("run", project.folder / "eval.toml", "--dry-run", "--json").stdout)["estimates"][
        0
    ].startswith("Judging: 3 calls")
