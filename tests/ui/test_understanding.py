"""The overview, results, compare, agreement and judge pages, in a browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from evalui import demo
from evalui.reports.report import report
from evalui.store import evals, frames, items, ratings
from tests.fake_model import Answer, FakeModel, prompt_of
from tests.harness import BETTER, CORRECT, Project, Server, answers

HOSTILE = "![x](http://127.0.0.1:9/x) **b** :red[c] <i>d</i>"
MODEL = "claude-haiku-4-5"


def reply(request):
    """As a judge, it passes all until it has an example. As a system, it is right when asked to be careful."""
    if "output_config" in request:
        said = "fail" if "People answered" in request["system"] else "pass"
        return json.dumps({"q1": {"justification": "It reads well.", "answer": said}})
    number = int(re.search(r"\d+", prompt_of(request))[0])
    if "carefully" not in prompt_of(request):
        return "yes" if number < 4 else "no"
    return Answer("ye", "max_tokens") if number == 0 else "yes"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("understanding"))
    with FakeModel(reply) as model, pytest.MonkeyPatch.context() as patch:
        model.install(patch)
        demo.load(project.db)
        cases = [{"id": f"c{n}", "input": f"Question {n}", "expected": "yes", "odd": n % 2} for n in range(20)]
        for prompt in ("{{ input }}", "Think carefully. {{ input }}"):
            systems = [{"name": "bot", "model": MODEL, "prompt": prompt}]
            project.run(cases, name="edited", systems=systems, checks=[{"type": "exact"}])
        rows = [{"id": "a", "input": "One", "expected": "1", "output": "1"}]
        rows.append({"id": "b", "input": "Two", "expected": "2", "output": HOSTILE})
        project.run(rows, name="graded", systems=[], rubric=[CORRECT], review={"audit": 0})
        project.run(answers(12), name="judged", checks=[], judge={"model": MODEL}, review={"raters": 2})
        project.rater("ann").rate({"correct": "fail"})
        project.rater("bob").rate(lambda item: {"correct": "pass" if item.case.key == "c7" else "fail"})
        project.run(answers(25), name="alone", review={})
        project.rater("ann").rate(lambda item: {"correct": "fail" if item.case.key == "c7" else "pass"})
        project.spec = {"name": "three", "cases": "cases.jsonl", "rubric": [BETTER]}
        outputs = {name: [{"id": f"c{n}", "output": f"{name} {n}"} for n in range(4)] for name in "abc"}
        project.run([{"id": f"c{n}", "input": f"Question {n}"} for n in range(4)], outputs)
        project.rater("ann").rate({"better": "tie"})
        with Server(project.path, env=model.env) as server:
            yield project.db, server
    project.db.close()


@pytest.fixture
def db(site):
    return site[0]


@pytest.fixture
def visit(site, browser):
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)
    context.request.get(site[1].owner_link)
    page = context.new_page()

    def go(name, eval_name):
        page.goto(f"{site[1].url}/{name}?eval={eval_name}")
        page.locator("[data-test-script-state=notRunning] h1").wait_for()
        return page

    yield go
    context.close()
    assert "Traceback" not in "".join(site[1].log)


def sees(page, text):
    """Whatever invisible joiners `kit.plain` has put in."""
    pattern = re.compile("\u2060?".join(re.escape(mark).replace("/", r"\/") for mark in text))
    expect(page.get_by_text(pattern).filter(visible=True).first).to_be_visible()


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


def test_a_newcomer_sees_the_scores_and_is_one_click_from_rating(visit, db):
    saved = evals.find(db, "support")
    page = visit("", "support")
    for found in report(db, saved).scores:
        sees(page, f"{found.system.title} passes {found.pass_rate.text()}")
        sees(page, f"unchecked: {found.unchecked_rate:.1%}")
    expect(page.get_by_test_id("stMain")).to_contain_text("simulated")
    page.get_by_role("button", name="Start rating").click()
    sees(page, saved.spec.rubric[0].question)


def test_a_failure_is_marked_sent_to_people_and_corrected(visit, db):
    saved = evals.find(db, "graded")
    page = visit("results", "graded")
    expect(page.get_by_test_id("stText").filter(has_text=HOSTILE).first).to_have_text(HOSTILE)
    page.get_by_role("combobox", name="Cause").fill("Опечатка")
    page.keyboard.press("Enter")
    page.get_by_role("tab", name="Causes").click()
    sees(page, "Marked with a cause: 1 of 1 failure")
    assert list(frames.causes(db, saved.id).values()) == ["Опечатка"]

    page.get_by_role("tab", name="Outputs").click()
    page.get_by_role("button", name="Send to people").click()
    sees(page, "front of the queue")
    assert [item.case.key for item in items.each(db, items.picks(db, saved.id))] == ["b"]

    page.get_by_role("button", name="Correct the case").click()
    page.get_by_role("textbox", name="expected").fill(HOSTILE)
    page.get_by_role("button", name="Save the case").click()
    sees(page, "passed: 2; failed: 0")


def test_results_are_narrowed_down_and_sliced(visit):
    page = visit("results", "edited")
    sees(page, "Cut off, failed by code")
    choose(page, "Filter by", "odd")
    choose(page, "Is one of", "1")
    page.keyboard.press("Escape")
    sees(page, "10 outputs. Tick")
    page.get_by_role("textbox", name="Search").fill("QUESTION 1")
    page.keyboard.press("Enter")
    sees(page, "6 outputs. Tick")
    choose(page, "Show", "Refused or cut off")
    sees(page, "No output fits")
    page.get_by_role("tab", name="Slices").click()
    choose(page, "Score by", "odd")
    sees(page, "90% (")


def test_an_edited_prompt_is_compared_with_its_earlier_self(visit):
    page = visit("compare", "edited")
    sees(page, "bot is better than bot@1: +75.0 points")
    sees(page, "Fixed (16)")
    sees(page, "bot: cut off, failed by code")
    page.get_by_role("tab", name="What changed").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("+prompt: Think carefully.")
    page.get_by_role("tab", name="Cost and latency").click()
    sees(page, "US dollars for 1,000 outputs")


def test_a_disputed_item_is_one_click_from_adjudication(visit, db):
    page = visit("agreement", "judged")
    sees(page, "two raters give the same answer 92% of the time")
    page.get_by_role("tab", name="Most disputed").click()
    sees(page, "bob: pass")
    page.get_by_role("button", name="Adjudicate").click()
    expect(page).to_have_url(re.compile("mode=adjudicate"))
    sees(page, "Answer 7")
    (item_id,) = items.picks(db, evals.find(db, "judged").id)
    assert ratings.referred(db, item_id)


def test_agreement_in_an_uploaded_file(visit):
    page = visit("agreement", "edited")
    sees(page, "no ratings by people")
    page.get_by_role("radio", name="A ratings file").click()

    def upload(text):
        file = {"name": "ratings.csv", "mimeType": "text/csv", "buffer": text.encode()}
        page.locator("input[type=file]").set_input_files(file)

    upload("item,rater,value\n1,ann,good\n1,ann,bad\n")
    sees(page, 'ann rates item "1" as bad')
    upload("item;ann;bob\n1;плохо;плохо\n2;хорошо;хорошо\n3;средне;хорошо\n4;плохо;плохо\n")
    sees(page, "The level is nominal")
    page.get_by_role("textbox", name="Order of a scale").fill("плохо, средне, хорошо")
    page.keyboard.press("Enter")
    sees(page, "The level is ordinal")
    sees(page, "same answer 75% of the time")


def test_the_judge_learns_from_a_disagreement_and_is_measured_again(visit, db):
    page = visit("judge", "judged")
    sees(page, "The judge matched people's label on 0 of 11")
    page.get_by_role("tab", name="Disagreements").click()
    sees(page, "correct: pass. It reads well.")
    page.get_by_role("textbox", name="What the judge should learn").first.fill("It answers nothing.")
    page.get_by_role("button", name="Add as an example").first.click()
    sees(page, "has not been run yet")
    (example,) = evals.find(db, "judged").spec.judge.examples
    assert (example.answers, example.why) == ({"correct": "fail"}, "It answers nothing.")
    assert example.output == f"Answer {example.case[1:]}"

    page.get_by_role("button", name="Run").click()
    sees(page, "on which 2 versions have been measured")
    sees(page, "or 100%")
    page.get_by_role("tab", name="Versions").click()
    sees(page, "judge@1, on")
    sees(page, "judge@2 (current), on")
    expect(page.locator("td", has_text=" items that two people rated")).to_have_count(2)


def test_the_headline_names_every_pair_of_three_systems(visit):
    headline = visit("", "three").locator("strong").filter(has_text="wins")
    expect(headline).to_contain_text(re.compile("a wins .* against b.*a wins .* against c.*b wins .* against c", re.S))


def test_someone_working_alone_sees_one_interval_for_the_judge(visit):
    page = visit("judge", "alone")
    sentence = page.get_by_text("The judge matched you on 24 of 25").inner_text()
    figure = re.search(r"96% \(.*?\)", sentence)[0]
    expect(page.locator(".vega-embed").first).to_contain_text(figure)
    page.get_by_role("tab", name="Versions").click()
    expect(page.locator("td", has_text="25 items that one person rated")).to_have_count(1)
