"""What the report says of people and of judges, on simulated raters."""

import re

import numpy as np
import pandas as pd
import pytest

from evalui.stats.agreement import agreement


def simulated(items, rate=0.5, **right):
    """A wide table of pass and fail, with each rater right as often as given."""
    rng = np.random.default_rng(3)
    truth = rng.random(items) < rate
    said = {name: np.where(truth == (rng.random(items) < share), "pass", "fail") for name, share in right.items()}
    return pd.DataFrame({"item": np.arange(items), **said})


def measured(frame):
    return agreement(frame).criteria["rating"]


def judged(frame):
    return measured(frame).judges["judge"]


def test_unanimous_ratings_have_no_alpha_and_say_why():
    found = measured(simulated(4, 1, ann=1, bo=1))
    assert (found.raw_agreement, found.alpha.value, found.pairs[0].kappa) == (1, None, None)
    assert 'every rating is "pass"' in found.alpha.reason and "undefined" in found.summary
    assert found.raw.low < 0.7


def test_one_dissent_is_explained():
    frame = simulated(20, 1, ann=1, bo=1)
    frame.loc[19, "bo"] = "fail"
    found = measured(frame)
    assert (found.raw_agreement, found.alpha.value) == pytest.approx((0.95, 0))
    assert '39 of 40 ratings are "pass"' in found.summary
    assert "-0.00" not in found.summary and found.disputed == ["19"]


def test_one_rater_alone():
    found = measured(simulated(10, ann=0.9))
    assert (found.raw_agreement, found.pairs, found.disputed) == (None, [], [])
    assert "two people" in found.summary and found.advice == "Have a second person rate the same items."


@pytest.mark.parametrize(
    ("items", "right", "summary", "advice"),
    [
        (500, 0.99, "is reliable", "One rater"),
        (8, 1, "too early", r"about \d+ items, each rated twice.* 8 items rated so far"),
        (3000, 0.93, "tentative", "add examples"),
        (500, 0.75, "too low", 'Reword .* "fail" and "pass"'),
    ],
)
def test_words_follow_the_interval(items, right, summary, advice):
    found = measured(simulated(items, ann=right, bo=right))
    assert summary in found.summary and re.search(advice, found.advice)


def split_on(items, splits):
    """Two raters on as many passes as fails, who differ on some."""
    ann = np.resize(["pass", "fail"], items)
    return pd.DataFrame({"item": range(items), "ann": ann, "bo": np.where(np.arange(items) < splits, ann[::-1], ann)})


def test_the_items_asked_for_settle_it():
    needed = int(re.search(r"It takes about (\d+) items", measured(split_on(40, 2)).advice)[1])
    assert measured(split_on(needed, round(needed / 20))).alpha.low > 0.667


@pytest.mark.parametrize("singles", [0, 3, 45, 1000])
@pytest.mark.parametrize("splits", range(9))
def test_advice_can_be_followed_with_the_items_that_there_are(singles, splits):
    once = split_on(30 + singles, 0)[30:].drop(columns="bo")
    advice = measured(pd.concat([split_on(30, splits), once])).advice
    asked = [int(number.replace(",", "")) for number in re.findall(r"about ([\d,]+)", advice)]
    assert "None" not in advice
    if "second person" in advice:
        assert 0 < asked[0] <= singles
    elif asked:
        assert "add cases" in advice and 30 + singles < asked[0] <= 4 * (30 + singles)
    else:
        assert 'the difference between "fail" and "pass"' in advice


def test_a_careless_rater_stands_apart_only_with_enough_items():
    for items, apart in ((300, ["dee"]), (8, [])):
        stats = measured(simulated(items, ann=0.95, bo=0.95, cy=0.95, dee=0.55)).rater_stats
        assert list(stats[stats["stands_apart"]]["rater"]) == apart


def test_a_lenient_rater_is_named_and_the_widest_splits_come_first():
    truth = np.arange(120) % 4 + 1
    frame = pd.DataFrame({"item": range(120), "ann": truth, "bo": truth, "cy": truth + 1})
    frame.loc[8, "cy"] = 5
    found = measured(frame)
    assert list(found.rater_stats["how"]) == ["", "", "more lenient"]
    assert found.rater_stats["leniency"][2] == pytest.approx(1 + 3 / 120)
    assert (found.disputed[0], len(found.disputed)) == ("8", 100)


def test_pairs_are_listed_for_the_busiest_raters():
    frame = pd.DataFrame(np.ones((2, 205))).rename_axis("item")
    frame.iloc[0, :5] = None
    found = agreement(frame)
    assert {pair.n for pair in found.criteria["rating"].pairs} == {2}
    assert "200 raters" in found.notes[-1]


def test_a_judge_as_good_as_people_can_replace_one():
    found = judged(simulated(200, ann=0.92, bo=0.92, cy=0.92, judge=0.92))
    assert (found.verdict, found.winning_rate) == ("can_replace", 1)
    assert found.with_person.value == pytest.approx(found.between_people.value, abs=0.05)
    assert "lenient" not in found.summary and "stricter" not in found.summary


def test_a_poor_judge_cannot():
    found = judged(simulated(200, ann=0.95, bo=0.95, cy=0.95, judge=0.6))
    assert (found.verdict, found.winning_rate) == ("cannot_replace", 0)


def test_a_constant_judge_passes_the_alt_test_but_not_the_guard():
    found = judged(simulated(300, 0.93, ann=0.97, bo=0.97, cy=0.97).assign(judge="pass"))
    assert (found.winning_rate, found.verdict, found.kappa.value) == (1, "cannot_replace", 0)
    assert (found.caught["pass"].value, found.caught["fail"].value) == (1, 0)
    assert 'always answers "pass"' in found.summary and "more lenient" in found.summary


def test_a_judge_that_catches_few_failures_does_not_pass_on_skewed_labels():
    frame = simulated(2000, 0.9, ann=0.99, bo=0.99, cy=0.99, judge=1)
    frame.loc[400:, "judge"] = "pass"
    found = judged(frame)
    assert found.winning_rate == 1 and found.kappa.low > 0.1
    assert found.verdict == "cannot_replace" and "falls well short" in found.summary


def test_no_judge_replaces_people_who_guess():
    found = judged(simulated(400, ann=0.5, bo=0.5, cy=0.5, judge=0.5))
    assert (found.winning_rate, found.verdict) == (1, "cannot_replace")
    assert "with each other" in found.summary


def test_people_who_never_differ_from_pass_prove_nothing():
    assert judged(simulated(100, 1, ann=1, bo=1, judge=1)).verdict == "not_enough_data"


def test_too_few_double_ratings_says_what_is_lacking():
    found = judged(simulated(29, ann=0.9, bo=0.9, judge=0.9))
    assert (found.verdict, found.winning_rate) == ("not_enough_data", None)
    assert "takes 30" in found.summary and "there are 29" in found.summary


def alone():
    frame = simulated(40, ann=1, judge=1)
    frame.loc[[1, 2, 3, 21, 22, 23], "judge"] = frame["ann"].map({"pass": "fail", "fail": "pass"})
    return frame.melt("item", var_name="rater").assign(kind=["human"] * 40 + ["judge"] * 40)


def test_someone_working_alone():
    found = judged(alone())
    assert found.summary.startswith("The judge matched you on 34 of 40, or 85% (72% to 93%).")
    assert (found.misses, found.verdict) == (["1", "2", "3", "21", "22", "23"], "not_enough_data")
    assert found.kappa.value == pytest.approx(measured(alone().assign(kind="human")).pairs[0].kappa)


def test_figures_come_from_the_test_split_and_misses_from_the_tuning_one():
    frame = alone()
    found = judged(frame.assign(split=np.where(frame["item"] < 3, "tune", "test")))
    assert (found.n, found.matched, found.misses) == (37, 33, ["1", "2"])


def test_items_outside_the_sample_count_between_people_alone():
    frame = alone()
    for marked in ({"sampled": frame["item"] >= 10}, {"purpose": np.where(frame["item"] < 10, "hand_picked", "")}):
        found = measured(frame.assign(**marked))
        assert (found.items, found.judges["judge"].n, found.judges["judge"].misses) == (40, 30, ["21", "22", "23"])
    assert judged(frame.assign(sampled=False)).match.value is None


def test_peoples_label_is_the_majority_or_on_a_scale_the_median():
    frame = pd.DataFrame([[1, 2, 5, 2], [1, 3, None, 1], [4, 4, 1, 5]], columns=["a", "b", "c", "judge"])
    for level, counts in (("ordinal", (2, 1)), ("nominal", (1, 0))):
        found = agreement(frame.rename_axis("item"), level=level).criteria["rating"].judges["judge"]
        assert (found.n, found.matched, found.confusion.loc[4, 5]) == (*counts, 1)


def test_a_judges_intervals_do_not_depend_on_the_order_of_rows():
    frame = simulated(40, 0.5, ann=0.8, bo=0.8, judge=0.8)
    frame.loc[0, "bo"] = None
    one, other = judged(frame), judged(frame[::-1])
    assert one.people_alpha.to_dict() == pytest.approx(other.people_alpha.to_dict())
    assert one.kappa.to_dict() == pytest.approx(other.kappa.to_dict())
