import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.coverage import SETTINGS, STRATA, coverage, simulated_system
from evalui.errors import EvaluiError
from evalui.stats import score
from evalui.stats.proportions import mean_by_cluster, proportion, sign_test

JUDGE_FAILED, JUDGE_PASSED, CODE_FAILED, CODE_PASSED = range(4)
NAN = np.nan


def sample(*groups, repeats=1):
    """Each group is a stratum, what people found, and a number of outputs."""
    stratum, human, count = map(np.array, zip(*groups, strict=True))
    return score.Sample(np.arange(count.sum()) // repeats, stratum.repeat(count), human.repeat(count), STRATA)


def width(estimate):
    return estimate.high - estimate.low


@given(st.integers(1, 10**6), st.floats(0, 1))
def test_a_share_has_the_jeffreys_interval(n, share):
    hits = round(n * share)
    low, high = stats.beta.ppf([0.025, 0.975], hits + 0.5, n - hits + 0.5)
    found = proportion(hits, n)
    assert (found.low, found.high) == pytest.approx((min(low, hits / n), max(high, hits / n)), abs=1e-5)


@given(st.integers(0, 60), st.integers(1, 60))
def test_the_sign_test_is_exact(a, b):
    assert sign_test(a, b) == pytest.approx(stats.binomtest(a, a + b).pvalue)


def test_one_raters_many_ratings_are_not_independent():
    values, raters = np.repeat([1, 2, 4, 5], 50), np.repeat(list("abcd"), 50)
    clustered, apart = mean_by_cluster(values, [raters], 1, 5), mean_by_cluster(values, [], 1, 5)
    assert clustered.value == apart.value == 3 and width(clustered) > 5 * width(apart)
    assert mean_by_cluster([5, 5, 5], [[1, 2, 3]], 1, 5).low < 4
    assert mean_by_cluster([], [], 1, 5).reason and proportion(0, 0).reason


@pytest.mark.parametrize("passed", [0, 1, 29, 57, 100])
def test_with_code_alone_the_rate_is_passed_over_total(passed):
    found = score.pass_rate(sample((CODE_PASSED, NAN, passed), (CODE_FAILED, NAN, 100 - passed)))
    assert found == proportion(passed, 100) and found.value == passed / 100


def test_audits_change_nothing_until_one_overturns_a_verdict():
    rest = (CODE_PASSED, NAN, 85), (CODE_FAILED, NAN, 10)
    assert score.pass_rate(sample((CODE_PASSED, 1, 5), *rest)) == proportion(90, 100)
    assert score.pass_rate(sample((CODE_PASSED, 1, 4), (CODE_PASSED, 0, 1), *rest)).value == pytest.approx(
        (4 + 85 * 5 / 6) / 100
    )


def test_an_unrated_stratum_gives_bounds_and_no_value():
    waiting = sample((CODE_PASSED, NAN, 6), (JUDGE_FAILED, NAN, 3), (JUDGE_PASSED, 0, 1))
    found = score.pass_rate(waiting)
    assert found.value is None
    assert "the 3 outputs that the judge failed; it lies between 60.0% and 90.0%" in found.reason
    assert "new system" in score.difference(sample((CODE_PASSED, NAN, 10)), waiting).reason
    assert score.corrected_rate([], []).reason == "there are no outputs"


def test_the_judges_errors_are_corrected():
    judge = [1] * 800 + [0] * 200
    human = [1] * 30 + [0] * 10 + [NAN] * 760 + [1] + [0] * 9 + [NAN] * 190
    found = score.corrected_rate(human, judge)
    assert found.value == pytest.approx(0.8 * 0.75 + 0.2 * 0.1)
    assert found.low < found.value < found.high < 0.8
    assert score.corrected_rate(human[::-1], judge[::-1]) == found


@pytest.mark.parametrize(
    ("human", "judge", "message"),
    [
        ([1], [1, 0], "human has 1 values"),
        ([5], [1], "position 0 holds 5"),
        ([1], [0.7], "not scores"),
        (["pass"], [1], "sequence of 0, 1 or NaN"),
        ([[1]], [1], "flat"),
    ],
)
def test_bad_verdicts(human, judge, message):
    with pytest.raises(EvaluiError, match=message):
        score.corrected_rate(human, judge)


def test_repeats_that_always_agree_add_nothing():
    repeated = score.pass_rate(sample((CODE_PASSED, NAN, 150), (CODE_FAILED, NAN, 50), repeats=10))
    assert repeated.to_dict() == pytest.approx(proportion(15, 20).to_dict(), abs=0.02)


def test_a_scale_mean_is_weighted_by_stratum():
    found = score.scale_mean(sample((JUDGE_PASSED, 5, 5), (JUDGE_PASSED, NAN, 85), (JUDGE_FAILED, 2, 10)), 5)
    assert found.value == pytest.approx(4.7) and 1 < found.low < found.high <= 5


def test_a_difference_is_paired_by_case():
    base, new = (sample((CODE_PASSED, NAN, passed), (CODE_FAILED, NAN, 200 - passed)) for passed in (100, 110))
    found = score.difference(base, new)
    assert found.value == pytest.approx(0.05) and 0 < found.low < found.high < 0.1
    same = score.difference(base, base)
    assert same.low < 0 == same.value < same.high and score.cases_to_tell(base, base) is None
    assert score.cases_to_tell(base, new) == pytest.approx(2.8**2 * 0.95 / 0.05, rel=0.15)


def test_the_ratings_asked_for_reach_the_margin():
    def rated(count):
        return simulated_system(np.random.default_rng(0), np.full(5000, 0.6), rated=count)

    more = score.ratings_for_margin(rated(200))
    assert width(score.pass_rate(rated(200 + more))) == pytest.approx(0.06, rel=0.15)
    assert score.ratings_for_margin(rated(5000)) == 0
    assert score.ratings_for_margin(rated(200), margin=0.005) is None


@pytest.mark.parametrize(("right", "saving"), [(0.5, 0), (0.93, 0.86**2)])
def test_the_saving_is_the_squared_correlation(right, saving):
    def rated(count):
        return simulated_system(np.random.default_rng(0), np.full(5000, 0.5), right=right, rated=count)

    assert score.judge_saving(rated(2000)) == pytest.approx(saving, abs=0.04)
    assert score.judge_saving(rated(10)) is None


@pytest.mark.parametrize(
    ("kind", "name"),
    [("pass_rate", "50 ratings, 40 cases with 5 repeats"), ("alpha", "30 items, 3 raters, skewed 1-5, ordinal")],
)
def test_intervals_cover_the_truth(kind, name):
    found = coverage(SETTINGS[kind][name], 200)
    assert found["covered"] >= 0.92 and found["width"] < 0.55


def test_the_score_loads_neither_pandas_nor_scipy():
    code = "import sys, evalui.stats.score; print({'pandas', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_bounds_take_people_at_their_word_over_code():
    strata = [score.Stratum("that code passed", 1.0), score.Stratum("that code left open", None)]
    picked = np.array([0.0] * 4 + [np.nan] * 6)
    sample = score.Sample(np.arange(10), np.array([0] * 8 + [1] * 2), np.full(10, np.nan), strata, picked)
    assert score.pass_rate(sample).reason.endswith("it lies between 40.0% and 60.0%")
