import json
import re

import pytest

from evalui.pipeline import applying
from evalui.reports import judge, tables, tuning
from evalui.reports.report import report
from evalui.reports.standing import standing
from tests.fake_model import Error, FakeModel, prompt_of
from tests.harness import BETTER, CLARITY, CORRECT, answers

JUDGE = {"model": "claude-haiku-4-5"}


@pytest.fixture
def judged(project, monkeypatch):
    """Runs the eval with a judge that gives `decide(the outputs as shown)` as its first answer."""

    def run(decide, *data, **spec):
        def reply(request):
            said = decide(*re.findall(r"output_\w+>\n(.*)\n</", prompt_of(request)))
            if isinstance(said, Error) or said == "Hard to say.":
                return said
            return json.dumps({"q1": {"justification": "It looks so.", "answer": said}})

        with FakeModel(reply) as model:
            model.install(monkeypatch)
            return project.run(*data, **{"judge": JUDGE, "rubric": [CORRECT]} | spec)

    return run


def biases(project):
    now = standing(project.db, project.saved)
    version = now.saved.rubric[0]
    leniency = tables.agreement(project.db, now).criteria[version.criterion.name].judges["judge"].leniency
    return {bias.name: bias for bias in judge.biases(project.db, now, version, leniency)}


def growing(count):
    return [row | {"output": "x" * (n + 1)} for n, row in enumerate(answers(count))]


def test_a_judge_that_passes_long_outputs_is_found_out(judged):
    project = judged(lambda text: "pass" if len(text) > 30 else "fail", growing(60))
    project.rater("ann").rate(lambda item: {"correct": "pass" if len(item.texts[0]) % 2 else "fail"})
    found = biases(project)
    assert found["Length"].size.value == 1
    assert found["Length"].finding.startswith("It favours longer outputs")
    assert found["Leniency"].finding.startswith("None shown")


def test_length_is_no_bias_where_people_too_prefer_the_longer(judged):
    def verdict(text):
        return "pass" if len(text) > 30 else "fail"

    project = judged(verdict, growing(60))
    project.rater("ann").rate(lambda item: {"correct": verdict(item.texts[0])})
    length = biases(project)["Length"]
    assert length.size.value == 0 and length.finding.startswith("None shown")


def test_a_few_items_claim_no_bias(judged):
    project = judged(lambda text: "pass" if len(text) > 1 else "fail", growing(2))
    project.rater("ann").rate({"correct": "fail"})
    found = biases(project)
    assert not any(bias.shown for bias in found.values())
    assert found["Length"].finding.startswith("Not measured")


def test_on_a_scale_biases_are_in_its_points(judged):
    project = judged(lambda text: "2" if len(text) > 20 else "4", growing(40), rubric=[CLARITY])
    project.rater("ann").rate({"clarity": 4})
    found = biases(project)
    assert (found["Length"].size.value, found["Leniency"].size.value) == (-2, -1)
    assert found["Length"].finding.startswith("It favours shorter") and "stricter" in found["Leniency"].finding


@pytest.mark.parametrize(
    ("decide", "size", "claim"),
    [
        (lambda one, other: "first", 0.5, "It favours the output shown first"),
        (lambda one, other: "second", -0.5, "It favours the output shown second"),
        (lambda one, other: "first" if one < other else "second", 0, "None shown"),
    ],
)
def test_position_bias_comes_from_both_orders(judged, decide, size, claim):
    cases = [{"id": f"c{n}", "input": f"Question {n}"} for n in range(20)]
    outputs = {name: [{"id": case["id"], "output": f"{name} {case['id']}"} for case in cases] for name in "ab"}
    project = judged(decide, cases, outputs, rubric=[BETTER])
    now = standing(project.db, project.saved)
    position, _ = judge.biases(project.db, now, now.saved.rubric[0], None)
    assert position.size.value == size and position.finding.startswith(claim)
    assert sum(judge.errors(project.db, now).values()) == (20 if size else 0)


def test_errors_are_counted_by_cause_until_a_retry_mends_them(judged):
    replies = {"Answer 0": "Hard to say.", "Answer 1": "cannot_tell", "Answer 2": Error(400)}
    project = judged(lambda text: replies.get(text, "pass"), answers(5))
    causes = judge.errors(project.db, standing(project.db, project.saved))
    assert sorted(cause[:11] for cause in causes.elements()) == ["It said tha", "Judge error", "The call fa"]
    judged(lambda text: "pass")
    assert judge.errors(project.db, standing(project.db, project.saved)).total() == 2


def test_disagreements_come_from_the_tuning_split_until_all_are_opened(judged):
    project = judged(lambda text: "pass", answers(30))
    db, rater = project.db, project.rater("ann")
    while held := rater.sync().held:
        rater.submit(held[0], {"correct": "fail"}, comment="It is made up.")
    now = standing(db, project.saved)
    is_tuning = tuning.tuning_split(db, now.saved)
    found, hidden = judge.disagreements(db, now, now.saved.judge)
    assert {entry.item.case.key for entry in found} == set(filter(is_tuning, (f"c{n}" for n in range(30))))
    assert 0 < hidden == 30 - len(found)
    assert found[0].misses == [("correct", "fail", "pass", "It looks so.")] and found[0].comments == ["It is made up."]

    tuning.open_all(db, now)
    found, hidden = judge.disagreements(db, standing(db, project.saved), now.saved.judge)
    assert (len(found), hidden) == (30, 0)


def test_an_example_holds_what_raters_saw_and_makes_a_new_version(judged):
    project = judged(lambda text: "pass", answers(3, expected="42", policy="Be brief"), review={"show": ["policy"]})
    item = project.rater("ann").rate({"correct": "fail"})[0]
    example = judge.example(item, {"correct": "fail"}, "Wrong.")
    assert example.input == f"input: {item.case.get('input')}\n\npolicy: Be brief"
    assert (example.case, example.expected, example.output) == (item.case.key, "42", item.texts[0])

    judged(lambda text: "fail", judge=JUDGE | {"examples": [example.model_dump(exclude_defaults=True)]})
    assert "on which 2 versions have been measured" in judge.split_note(project.db, standing(project.db, project.saved))


def test_a_judge_of_scales_alone_is_not_asked_for_again_once_it_has_run(judged):
    project = judged(lambda text: "3", answers(3), rubric=[CLARITY])
    assert report(project.db, project.saved).next_step()[0] == "review"


def test_a_criterion_that_the_judge_has_yet_to_answer_hides_its_rate_and_asks_for_a_run(judged):
    project = judged(lambda text: "pass" if len(text) > 1 else "fail", growing(4))
    assert report(project.db, project.saved).scores[0].unchecked_rate == 0.75
    wider = project.saved.spec.changed(rubric=[CORRECT, CORRECT | {"name": "safe"}])
    made = report(project.db, applying.apply(project.db, wider, {})[0])
    assert made.scores[0].unchecked_rate is None
    assert made.next_step() == ("run", "Run the eval: the judge has 4 items to answer.")
