import json
import re
import zipfile

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from evalui import spec as specs
from evalui.checks import CHECK_TYPES
from evalui.criteria import CRITERION_TYPES
from evalui.store import evals, ratings, runs
from tests.fake_model import FakeModel, prompt_of
from tests.harness import CLARITY, CORRECT, Project, Server, answers, cli, stored_outputs, write_jsonl

PATIENCE = 60_000


def _form(model, given):
    import streamlit as st

    from evalui.ui import forms

    st.session_state["draft"] = forms.form(model, given, "form", main=[], columns=["topic"])


UNUSUAL = [
    (
        specs.System,
        {"name": "a", "model": "mine", "thinking": 2048, "stop_sequences": ["\n\n", r"\n"], "effort": "max"},
    ),
    (specs.Review, {"overlap": 0.07, "audit": 0, "budget": 0, "show": ["Topic"]}),
    (specs.Judge, {"model": "m", "instructions": "Two\nlines"}),
    (CHECK_TYPES["json"], {"schema": {"type": "object"}, "when": {"topic": 3, "b": ["x", True]}, "decides": False}),
    (CHECK_TYPES["keywords"], {"ignore_case": False, "separator": " ", "extract": {"json": "a.b"}}),
    *((model, {"type": kind}) for kind, model in (CHECK_TYPES | CRITERION_TYPES).items()),
]


@pytest.mark.parametrize(("model", "given"), UNUSUAL)
def test_an_untouched_form_changes_nothing(model, given):
    app = AppTest.from_function(_form, args=(model, given), default_timeout=60).run()
    assert not app.exception
    assert app.session_state["draft"] == given


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("setup"))
    with FakeModel(lambda request: prompt_of(request).upper()) as model, Server(project.path, env=model.env) as server:
        project.model, project.server = model, server
        yield project
    project.db.close()


class Owner:
    """The owner's browser, on the eval of one test."""

    def __init__(self, site, page, name):
        self.site, self.page, self.name = site, page, name
        site.spec = {"name": name, "cases": "cases.jsonl"}

    def open(self, path):
        self.page.goto(self.site.server.owner_link)
        self.page.goto(f"{self.site.server.url}/{path}?eval={self.name}")

    def settle(self):
        self.page.wait_for_timeout(300)
        self.page.wait_for_selector("[data-test-script-state=notRunning]")

    def press(self, name, role="button"):
        self.settle()
        self.page.get_by_role(role, name=re.compile(rf"^(\w+ icon )?{name}$")).filter(visible=True).click()
        self.settle()

    def type(self, label, text):
        box = self.page.get_by_label(label, exact=True).and_(self.page.locator("input, textarea")).filter(visible=True)
        box.fill(text)
        box.blur()
        self.settle()

    def drop(self, name, text, encoding="utf-8"):
        file = {"name": name, "mimeType": "text/plain", "buffer": text.encode(encoding)}
        self.page.locator("input[type=file]").last.set_input_files(file)

    def sees(self, text):
        seen = re.compile("\u2060?".join(map(re.escape, text)))  # as `kit.plain` writes it
        expect(self.page.get_by_text(seen).filter(visible=True).first).to_be_visible(timeout=PATIENCE)

    def stores(self, found, expected):
        for _ in range(PATIENCE // 100):
            if found(self.site.saved) == expected:
                break
            self.page.wait_for_timeout(100)
        assert found(self.site.saved) == expected
        self.settle()


@pytest.fixture
def owner(site, browser, request):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE)
        yield Owner(site, context.new_page(), request.node.name)
    assert "Traceback" not in "".join(site.server.log)


def test_a_spreadsheet_gets_to_its_first_rating(owner, site):
    table = "№;Вопрос;Ответ;Эталон\n1;Столица Перу?;Лима;Лима\n2;Столица Чили?;Кито;Сантьяго\n"
    owner.open("new")
    owner.drop(f"{owner.name}.csv", table, "cp1251")
    owner.press("Start rating")
    owner.sees("Ответ верный?")
    owner.page.keyboard.press("1")
    owner.page.keyboard.press("Enter")
    owner.stores(lambda saved: len(ratings.rated_items(site.db, saved.pool)), 1)

    owner.open("new")
    owner.drop("other.csv", "input,output\na,b\n")
    owner.type("Name of the eval", owner.name)
    owner.press("Start rating")
    owner.sees("already. Choose another name")
    assert stored_outputs(site.db, site.saved) == {"imported": ["Лима", "Кито"]}

    owner.open("cases")
    owner.press("Upload a newer file", "tab")
    owner.drop("newer.csv", table.replace("Кито", "Сантьяго") + "3;Столица Кубы?;Гавана;Гавана\n")
    owner.press("Import")
    owner.sees("Cases: 1 new, 2 there already.")
    assert stored_outputs(site.db, site.saved) == {"imported": ["Лима", "Сантьяго", "Гавана"]}


def test_bad_rows_are_listed_and_a_batch_asks_for_its_requests(owner, site):
    owner.open("new")
    owner.drop(f"{owner.name}.csv", "id,input,output\n" + "1,a,b\n" * 61)
    owner.press("Start rating")
    owner.sees("has 60 problems")
    assert owner.name not in evals.names(site.db)

    result = {"custom_id": "a", "result": {"type": "succeeded", "message": {"content": "Riga"}}}
    request = {"custom_id": "a", "params": {"model": "m", "messages": [{"role": "user", "content": "Latvia?"}]}}
    owner.drop(f"{owner.name}.jsonl", json.dumps(result))
    owner.sees("Add the file of requests")
    owner.settle()
    owner.drop("requests.jsonl", json.dumps(request))
    owner.press("Invite people")
    owner.sees("Read as Message Batches")
    assert stored_outputs(site.db, site.saved) == {"m": ["Riga"]}


def test_a_prompt_is_tried_run_and_checked(owner, site):
    site.run([{"input": f"word {n}", "expected": f"say word {n}"} for n in range(8)])
    owner.open("systems")
    owner.type("Prompt", "{{ expected }}")
    owner.sees("which holds an expected answer")
    owner.type("Prompt", "say {{ input }}")
    owner.sees("say word 0")
    owner.press("Add")
    owner.press("Try on 5 cases")
    owner.sees("Made 5 calls")
    owner.press("Run")
    owner.sees("Made 3 calls")
    assert sorted(map(prompt_of, site.model.requests)) == [f"say word {n}" for n in range(8)]
    owner.type("Prompt", "shout {{ input }}")
    owner.sees("Save your edit first")

    owner.open("checks")
    owner.sees("Fail: 8.")
    owner.page.get_by_text("Ignore letter case").click()
    owner.sees("Pass: 8.")
    owner.press("Add")
    owner.stores(lambda saved: saved.spec.to_dict().get("checks"), [{"type": "exact", "ignore_case": True}])

    runs.advance(site.db, runs.start(site.db, site.saved.id), "Generating", 1, 8)  # as a killed worker leaves it
    owner.open("systems")
    owner.sees("The run was interrupted")


def test_an_edit_of_a_rated_criterion_asks_what_it_means(owner, site):
    known = [{"output": "x", "answers": {"correct": "pass", "clarity": 2}}]
    site.run(answers(2), rubric=[CORRECT, CLARITY], known=known, review={"attention": 0})
    site.rater("Ann").rate({"correct": "pass", "clarity": 3})
    owner.open("rubric")
    for question, answer, meaning in (("Is it right?", "It only rewords:", 1), ("Is it safe?", "It changes the", 3)):
        owner.type("Question", question)
        owner.sees(question)  # in the preview
        owner.press("Save")
        owner.sees("Say whether the edit")
        owner.page.get_by_text(answer).click()
        owner.press("Save")
        owner.stores(lambda saved: saved.rubric[0].criterion.question, question)
        assert site.saved.rubric[0].meaning == ("correct", meaning)
    assert "reworded" not in owner.page.inner_text("body")
    owner.press("Remove")
    owner.press("Yes, remove it")
    owner.stores(lambda saved: [example.answers for example in saved.spec.known], [{"clarity": 2}])

    owner.open("policy")
    owner.type("Raters for each item", "3")
    owner.type("Audit of what code settled, %", "12.5")
    owner.press("Save")
    owner.stores(lambda saved: saved.spec.to_dict()["review"], {"attention": 0, "raters": 3, "audit": 0.125})
    owner.page.get_by_text("A model answers the rubric too").click()
    owner.press("Save the judge")
    owner.stores(lambda saved: saved.spec.judge is not None, True)


def test_an_eval_is_downloaded_archived_and_deleted(owner, site, tmp_path):
    write_jsonl(site.folder / "live.jsonl", [{"id": "c0", "output": "yes"}])
    systems, checks = [{"name": "live", "outputs": "live.jsonl"}], [{"type": "exact"}]
    site.run([{"id": "c0", "input": "q", "expected": "yes"}], systems=systems, checks=checks)
    owner.open("workspace")
    owner.press("Eval file with its data")
    with owner.page.expect_download() as download:
        owner.page.get_by_test_id("stDownloadButton").get_by_role("button").click()
    with zipfile.ZipFile(download.value.path()) as packed:
        packed.extractall(tmp_path)
    assert json.loads(cli("run", "eval.toml", "--json", cwd=tmp_path).stdout)["systems"][0]["passed"] == 1

    row = owner.page.locator(f".st-key-eval-{site.saved.id}")
    row.get_by_role("button", name="Archive").filter(visible=True).click()
    owner.stores(lambda saved: saved.archived, True)
    row.get_by_role("button", name="Delete").click()
    owner.press("Delete for good")
    owner.sees("Nothing was deleted")
    owner.page.get_by_role("textbox", name="Type its name").filter(visible=True).fill(owner.name)
    owner.press("Delete for good")
    owner.sees("Deleted")
    assert owner.name not in evals.names(site.db) | evals.names(site.db, archived=True)
