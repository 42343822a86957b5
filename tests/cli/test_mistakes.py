"""The mistakes that people make on the command line and in the eval file."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import evalui
from evalui.cli import main
from tests.fake_model import FakeModel

EVAL = 'name = "e"\ncases = "cases.csv"\n'


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("cases.csv", "id,input,expected\n1,Вопрос,x\n2,b,y\n")
    write("out.csv", "id,output\n1,x\n2,z\n")
    write("eval.toml", EVAL + 'systems = [{ name = "s", outputs = "out.csv" }]\nchecks = [{ type = "exact" }]')


@pytest.mark.parametrize("command", ["export results -o", "report --html", "backup"])
@pytest.mark.parametrize("target", ["cases.csv", "out.csv", "evalui.db"])
def test_the_inputs_and_the_workspace_are_never_written_over(command, target):
    run("run", "eval.toml")
    result = run(*command.split(), target)
    assert result.exit_code == 2
    assert "Cases: 2 there already" in run("run", "eval.toml").stderr
    assert "1/2" in run("report").stdout


@pytest.mark.parametrize("command", ["export results -o new.csv", "report --html new.html", "backup new.db"])
def test_an_earlier_export_is_replaced(command):
    run("run", "eval.toml")
    assert [run(*command.split()).exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("rate", ["90", "90%", "0,9", "nan", "-1", ""])
def test_a_rate_that_is_no_share_is_refused_with_an_example(rate):
    result = run("grade", "cases.csv", "out.csv", "--fail-under", rate)
    assert (result.exit_code, "such as 0.9 for 90%" in result.stderr) == (2, True)


@pytest.mark.parametrize(("stem", "name"), [("properties", "properties"), ("tie", "tie (system)"), ("a@b", "a-b")])
def test_grade_names_the_system_after_its_file(stem, name):
    Path("out.csv").rename(f"{stem}.csv")
    assert f'"name": "{name}"' in run("grade", "cases.csv", f"{stem}.csv", "--json").stdout


def test_a_dry_run_shows_the_prompt_in_its_own_letters():
    write("eval.toml", EVAL + 'systems = [{ name = "s", model = "m", prompt = "Ответь: {{ input }}" }]')
    assert "Ответь: Вопрос" in run("run", "eval.toml", "--dry-run").stdout


@pytest.mark.parametrize(("prompt", "status"), [("Do {input}", 2), ("Say {x}", 0), ("{{ input }} as {input}", 0)])
def test_a_field_in_single_braces_is_caught_before_any_call(prompt, status):
    write("eval.toml", EVAL + f'systems = [{{ name = "s", model = "m", prompt = "{prompt}" }}]')
    result = run("run", "eval.toml", "--dry-run")
    assert (result.exit_code, "Write {{ input }}" in result.stderr) == (status, bool(status))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[checks]]\ntype = "exakt"', "checks #1: there is no type 'exakt'. The types are 'exact', "),
        ("[[checks]]\nignore_case = true", "checks #1: needs a `type`"),
        ('[systems]\nname = "s"', "[[double brackets]]"),
        ("holdout = 0.2", "holdout: must be a table"),
        (r'note = "data\cases.csv"', "Write a path with /"),
        (r'note = "C:\Users\me"', "Write a path with /"),
    ],
)
def test_a_slip_in_the_eval_file_is_told_in_its_own_terms(text, message):
    write("eval.toml", EVAL + text)
    assert message in run("run", "eval.toml").stderr


def test_outputs_without_the_ids_that_the_cases_have():
    write("out.csv", "input,output\nb,y\n")
    assert "add an id column" in run("grade", "cases.csv", "out.csv").stderr


def test_the_judges_errors_on_an_earlier_version_are_not_counted(monkeypatch):
    judged = EVAL + 'judge = { model = "j" }\nrubric = [{ name = "ok", type = "pass_fail", question = "Right?" }]\n'
    with FakeModel(lambda request: "Hard to say." if request["model"] == "j" else None) as model:
        model.install(monkeypatch)
        for tokens in (10, 20):
            write("eval.toml", judged + f'systems = [{{ name = "s", model = "m", max_tokens = {tokens} }}]')
            assert "no verdict on 2 outputs" in run("run", "eval.toml").stdout


def test_python_takes_paths_from_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert evalui.Workspace("~/mine.db").run("~/eval.toml")["systems"][0]["passed"] == 1
    assert (tmp_path / "mine.db").exists()


def test_python_refuses_a_percentage_as_the_test_share():
    run("run", "eval.toml")
    with pytest.raises(evalui.EvaluiError, match="from 0 to 1"):
        evalui.Workspace().gold(test_share=20)


def test_a_dataset_is_not_written_into_the_current_folder(tmp_path):
    run("run", "eval.toml")
    assert f"{tmp_path.name} exists already" in run("export", "gold", "-o", ".").stderr
