"""A system's score from code verdicts, judge verdicts and people's random sample. See docs/statistics.md."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from evalui.errors import EvaluiError
from evalui.records import Estimate, counted
from evalui.stats.draws import DRAWS, Floats, Ints, around, collapse, from_draws, seeded, tally, weigh
from evalui.stats.proportions import Z, proportion

Z_POWER = 0.8416212335729143  # 80%
FEWEST_FOR_SAVING = 30


@dataclass(frozen=True)
class Stratum:
    name: str  # completes "the outputs ...", as in "that the judge failed"
    verdict: float | None  # 1.0 or 0.0 where it stands until people overturn it; None where it waits for them


@dataclass(frozen=True)
class Sample:
    """One system's outputs, as parallel arrays."""

    case: Ints  # repeats share one, and systems share ids
    stratum: Ints  # an index into `strata`
    human: Floats  # what people found; NaN unless the output is in the random sample
    strata: Sequence[Stratum]
    out_of_turn: Floats | None = None  # what they found of the others. It bounds the rate, but cannot estimate it


class _Strata:
    """A sample's counts. An output is *known* if people rated it or its stratum's verdict stands."""

    def __init__(self, sample: Sample) -> None:
        given, found = np.asarray(sample.stratum, np.int64), np.asarray(sample.human, float)
        # Strata are renumbered by name, so that neither their order nor the empty ones change a draw.
        used = sorted(np.flatnonzero(np.bincount(given)).tolist(), key=lambda index: sample.strata[index].name)
        number = np.zeros(len(sample.strata), np.int64)
        number[used] = np.arange(len(used))
        verdict = np.array([sample.strata[index].verdict for index in used], float)

        # For each output.
        self.case = np.asarray(sample.case, np.int64)
        self.stratum = number[given]
        overturned = ~np.isnan(found) & (found != verdict[self.stratum])
        standing = verdict.copy()
        standing[self.stratum[overturned]] = np.nan
        self.value = np.where(np.isnan(found), standing[self.stratum], found)
        self.known = ~np.isnan(self.value)
        self.out_of_turn = np.full(len(found), np.nan) if sample.out_of_turn is None else sample.out_of_turn
        # The distinct values, with -1 for unknown, and each output's index into them.
        self.levels, self.level = np.unique(np.nan_to_num(self.value, nan=-1), return_inverse=True)

        # For each stratum.
        self.names = [sample.strata[index].name for index in used]
        self.waits = np.isnan(verdict)
        self.presumed = np.nan_to_num(verdict)
        table = tally(self.stratum, self.level, (len(used), len(self.levels)))
        self.size = table.sum(1)
        table[:, self.levels < 0] = 0
        self.rated = table.sum(1)  # how many are known
        self.unrated = self.size - self.rated
        self.total = table @ self.levels
        self.squares = table @ self.levels**2

    def why_not(self, pattern: str = ".1%", low: float = 0, span: float = 1) -> str | None:
        """Why there is no estimate, if there is none. Its bounds are given on a scale from `low` to `low + span`."""
        if not len(self.case):
            return "there are no outputs"
        if self.rated.all():
            return None
        waiting = " or ".join(
            f"the {counted(size, 'output')} {name}"
            for name, size, rated in zip(self.names, self.size, self.rated, strict=True)
            if not rated
        )
        values = np.where(np.isnan(self.out_of_turn), self.value, self.out_of_turn)
        least, most = (low + span * np.nan_to_num(values, nan=end).mean() for end in (0, 1))
        bounds = f"it lies between {least:{pattern}} and {most:{pattern}}"
        if ahead := np.count_nonzero(~np.isnan(values) & (self.rated[self.stratum] == 0)):
            return f"people have not yet rated a random sample of {waiting}, only {ahead:,} out of turn; {bounds}"
        return f"people have not yet rated any of {waiting}; {bounds}"

    def mean(self) -> float:
        """Code's own verdict counts as one more audit, or a single overturned one would reverse all the rest."""
        rate = (self.total + self.presumed) / (self.rated + ~self.waits)
        return float((self.total + self.unrated * rate).sum() / len(self.case))

    def estimate(self) -> Estimate:
        all_pass_or_fail = set(self.levels) <= {0, 1}
        if all_pass_or_fail and (np.diff(np.sort(self.case)) > 0).all():  # and no case is repeated
            return proportion(float(self.total.sum()), len(self.case))
        return from_draws(self.mean(), _draw(self)[0])


def _draw(*systems: _Strata) -> list[Floats]:
    """Each system's mean in each draw. A case has one random weight, for all its outputs in all systems."""
    rng = seeded()
    case = np.unique(np.concatenate([system.case for system in systems]), return_inverse=True)[1]
    # Outputs are of one kind where they have the same system, stratum and value.
    kinds = [(s.stratum * len(s.levels) + s.level) * len(systems) + index for index, s in enumerate(systems)]
    group, counts = collapse(case, np.concatenate(kinds))
    weights = weigh(counts, rng)
    # Half a case that passes and half a case that fails; between two systems, half a case each way.
    halves = rng.standard_gamma(0.5, (2, DRAWS))
    means = []
    for system, cases in zip(systems, np.split(case, [len(systems[0].case)]), strict=False):
        kept = group[cases] >= 0
        known = system.known[kept]
        rated, unrated, total = (
            weights @ tally(group[cases[kept]], system.stratum[kept], (len(counts), len(system.size)), amount)
            for amount in (known.astype(float), (~known).astype(float), np.nan_to_num(system.value[kept]))
        )
        passes, fails = rng.standard_gamma(0.5, (2, *rated.shape)) * _outputs_per_case(cases[system.known])
        filled = total + unrated * (total + passes) / (rated + passes + fails)
        prior = halves * _outputs_per_case(cases)
        means.append((filled.sum(1) + prior[0]) / ((rated + unrated).sum(1) + prior.sum(0)))
        halves = halves[::-1]
    return means


def _outputs_per_case(cases: Ints) -> float:
    return len(cases) / int(np.count_nonzero(np.bincount(cases)))


def pass_rate(sample: Sample) -> Estimate:
    strata = _Strata(sample)
    return Estimate(reason=reason) if (reason := strata.why_not()) else strata.estimate()


def scale_mean(sample: Sample, levels: int) -> Estimate:
    """The mean of values from 1 to `levels`."""
    span = levels - 1
    strata = _Strata(replace(sample, human=(np.asarray(sample.human, float) - 1) / span))
    if reason := strata.why_not(".2f", 1, span):
        return Estimate(reason=reason)
    share = strata.estimate()
    value, low, high = 1 + span * np.array([share.value, share.low, share.high])
    return around(round(value, 12), low, high)


def difference(base: Sample, new: Sample) -> Estimate:
    """The new system's pass rate less the base's, paired by case."""
    old, now = _Strata(base), _Strata(new)
    for name, strata in (("base", old), ("new", now)):
        if reason := strata.why_not():
            return Estimate(reason=f"the {name} system has no pass rate, as {reason}")
    if old.value.tobytes() > now.value.tobytes():  # the same draws whichever is called the base
        after, before = _draw(now, old)
    else:
        before, after = _draw(old, now)
    return from_draws(now.mean() - old.mean(), after - before)


def cases_to_tell(base: Sample, new: Sample) -> int | None:
    """About how many cases in all, rated in the same share, would show the observed difference 4 times in 5."""
    gap = difference(base, new)
    if gap.value is None or gap.low is None or gap.high is None or abs(gap.value) < 1e-12:
        return None
    error = (gap.high - gap.low) / (2 * Z)
    return math.ceil(len(np.unique(base.case)) * ((Z + Z_POWER) * error / gap.value) ** 2)


def ratings_for_margin(sample: Sample, margin: float = 0.03) -> int | None:
    """About how many more random ratings would bring the pass rate within `margin`; None if no number would."""
    now = pass_rate(sample)
    if now.low is not None and now.high is not None and now.high - now.low <= 2 * margin:
        return 0
    strata = _Strata(sample)
    left, outputs = int(strata.unrated.sum()), len(strata.case)
    if not left:
        return None
    rate = (strata.total + 0.5) / (strata.rated + 1)
    spread = (strata.squares + 0.5) / (strata.rated + 1) - rate**2  # the variance within each stratum
    filled = np.where(strata.known, strata.value, rate[strata.stratum])
    by_case = np.bincount(np.unique(strata.case, return_inverse=True)[1], filled - filled.mean())
    all_rated = by_case @ by_case + strata.unrated @ spread  # the variance of the total that no rating takes away

    def enough(more: int) -> bool:
        rated = strata.rated + strata.unrated * more / left
        variance = all_rated + (spread * strata.size * (strata.size / rated - 1)).sum()
        return bool(Z * math.sqrt(variance) / outputs <= margin)

    return bisect_left(range(left + 1), True, lo=1, key=enough) if enough(left) else None


def judge_saving(sample: Sample) -> float | None:
    """The share of ratings that the judge saved: how much of the variance in people's verdicts its own explain."""
    strata = _Strata(sample)
    size, n, total, squares = (x[strata.waits] for x in (strata.size, strata.rated, strata.total, strata.squares))
    if len(n) < 2 or n.sum() < FEWEST_FOR_SAVING or not n.all():
        return None
    share, rate = size / size.sum(), total / n
    overall = share @ (squares / n) - (share @ rate) ** 2
    if overall < 1e-12:
        return None
    within = (squares - total * rate + 0.5 * overall) / (n - 0.5)  # a stratum with few ratings is not taken as pure
    return max(0.0, float(1 - share @ within / overall))


def corrected_rate(human: ArrayLike, judge: ArrayLike) -> Estimate:
    """The pass rate by people's standard, from the judge's 0 or 1 on every output and theirs on a random sample.

    `human` is NaN where nobody rated, and may be a share of votes; `judge` is NaN where it gave no verdict.
    """
    found, verdicts = _verdicts("human", human), _verdicts("judge", judge)
    if len(found) != len(verdicts):
        raise EvaluiError(
            f"human has {len(found):,} values and judge has {len(verdicts):,}. "
            "Give both for every output, with NaN in human where nobody rated."
        )
    if (verdicts % 1 > 0).any():
        raise EvaluiError("judge must hold verdicts of 0 or 1, not scores between them")
    names = ("that the judge failed", "that the judge passed", "on which the judge gave no verdict")
    stratum = np.nan_to_num(verdicts, nan=2).astype(np.int64)
    return pass_rate(Sample(np.arange(len(found)), stratum, found, [Stratum(name, None) for name in names]))


def _verdicts(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise EvaluiError(f"{name} must be a sequence of 0, 1 or NaN: {error}") from None
    if array.ndim != 1:
        raise EvaluiError(f"{name} must be a flat sequence, with one value for each output")
    if len(wrong := np.flatnonzero((array < 0) | (array > 1))):
        raise EvaluiError(f"{name} must hold 0, 1 or NaN, but position {wrong[0]} holds {array[wrong[0]]:g}")
    return array
