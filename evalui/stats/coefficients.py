"""Raw agreement, alpha, Gwet's AC and the kappas, with intervals. See docs/statistics.md.

Each is a function of sums over items. So one matrix of weights gives them all: its first row is the data as they
stand, and every other row is a draw.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from evalui.records import Estimate
from evalui.stats.draws import Floats, Ints, around, collapse, from_draws, seeded, weigh
from evalui.stats.proportions import proportion
from evalui.stats.scales import Level, Scale
from evalui.stats.votes import Votes, count_table

PSEUDO_PATTERNS = 12


@dataclass(frozen=True)
class Coefficients:
    raw: Estimate
    alpha: Estimate
    gwet: Estimate
    fleiss: Estimate


class _Resampled:
    """Items, and their weights in each draw.

    `counts` has a row for each item that stands for a pattern, and then one for each imagined item in `pseudo`.
    `groups` says which of those rows share a weight, and `weights` has a column for each group.
    """

    def __init__(self, item: Ints, value: Ints, width: int, pseudo: Ints) -> None:
        group, times = collapse(item, value)
        stands = group >= 0
        real, imagined = int(stands.sum()), np.arange(len(pseudo))
        kept = stands[item]
        row = np.concatenate([(stands.cumsum() - 1)[item[kept]], real + imagined.repeat(2)])
        self.counts = count_table(row, np.concatenate([value[kept], pseudo.ravel()]), (real + len(pseudo), width))
        group_of_row = np.concatenate([group[stands], len(times) + imagined])
        rows = len(group_of_row)
        self.groups = count_table(group_of_row, np.arange(rows), (len(times) + len(pseudo), rows))
        # The imagined items weigh two items between them in a draw, and nothing in the data as they stand.
        as_they_stand = np.concatenate([times, np.zeros(len(pseudo))])
        draws = weigh(np.concatenate([times, np.full(len(pseudo), 2 / len(pseudo))]), seeded())
        self.weights = np.vstack([as_they_stand, draws])

    def mean(self, figure: Floats, weight: Floats) -> Floats:
        """In each draw, the weighted mean of a figure of each item."""
        return np.asarray(self.weights @ (self.groups @ (figure * weight)) / (self.weights @ (self.groups @ weight)))

    def shares(self, counts: csr_array, weight: Floats) -> Floats:
        """In each draw, each value's share of the ratings."""
        totals = self.weights @ (self.groups.multiply(weight) @ counts).toarray()
        return np.asarray(totals / totals.sum(1, keepdims=True))


def _pseudo_items(values: Ints, level: Level) -> Ints:
    """Two ratings each: unanimous patterns, and as many split ones, which on a scale are split between neighbours.

    They keep a few items, or a rare label, from looking certain.
    """
    place = np.linspace(0, len(values) - 1, min(len(values), PSEUDO_PATTERNS)).round().astype(int)
    other = (place + 1) % len(values) if level == "nominal" else np.where(place > 0, place - 1, 1)
    unanimous = np.column_stack([values[place], values[place]])
    split = np.column_stack([values[place], values[other]])
    return np.vstack([unanimous, split])


def _share_equal(unequal: Floats) -> Estimate:
    return from_draws(1 - unequal[0], 1 - unequal[1:])


def _beyond_chance(ratio: Floats, items: int, level: Level) -> Estimate:
    """One less the ratio of the disagreement seen to that of chance.

    With few items the draws lie too close together, and ranks push them upward. So their spread is stretched, on the
    log scale, and their lower end is moved by twice their bias. Both corrections fade as items are added.
    """
    least, middle, most = np.quantile(ratio[1:], [0.025, 0.5, 0.975])
    stretch = 1 + (3 if level == "nominal" else 8) / items
    least, most = middle * (np.array([least, most]) / middle) ** stretch
    return around(1 - ratio[0], max(1 - most, -1), 1 - least * min(ratio[0] / middle, 1) ** 2)


def _apart(one: Floats | csr_array, other: Floats | csr_array, positions: Floats | None) -> Floats:
    """For each row, the sum of distances between the values counted in `one` and those in `other`.

    The distance is the squared gap between positions or, without them, 1 for unequal values.
    """
    ones = np.ones(one.shape[1])
    if positions is None:
        return np.asarray((one @ ones) * (other @ ones) - (one * other) @ ones)
    x = positions - positions.min()
    return np.asarray((one @ x**2) * (other @ ones) + (one @ ones) * (other @ x**2) - 2 * (one @ x) * (other @ x))


def pair_distance(counts: csr_array, positions: Floats | None) -> Floats:
    """For each item, the mean distance between two of its ratings."""
    size = counts @ np.ones(counts.shape[1])
    return np.asarray(_apart(counts, counts, positions) / np.maximum(size * (size - 1), 1))


def between_people(votes: Votes, level: Level) -> Coefficients:
    scale, sizes = votes.scale, votes.size[votes.size > 1]
    if not len(sizes):
        unknown = Estimate(reason="no item has been rated by two people")
        return Coefficients(raw=unknown, alpha=unknown, gwet=unknown, fleiss=unknown)
    totals = (votes.size > 1) @ votes.counts
    used, offered = np.flatnonzero(totals), np.flatnonzero(scale.offered)
    alpha = fleiss = Estimate(reason=f'every rating is "{scale.values[used[0]]}", so chance alone would agree as well')
    if len(offered) == 1:
        return Coefficients(proportion(len(sizes), len(sizes)), alpha, alpha, alpha)
    pseudo = _pseudo_items(used if len(used) > 1 else offered, level)
    sample = _Resampled(votes.item, votes.value, len(scale.values), pseudo)
    size = np.asarray(sample.counts.sum(1))
    paired = (size > 1).astype(float)
    unequal = sample.mean(pair_distance(sample.counts, None), paired)
    if len(used) > 1:
        shares = sample.shares(sample.counts, paired)
        ratio = _alpha_ratio(sample, shares, size * paired, level, scale.positions)
        alpha = _beyond_chance(ratio * (1 - 1 / sizes.sum()), len(sizes), level)
        if sizes.min() != sizes.max():
            fleiss = Estimate(reason="it needs the same number of ratings on every item")
        else:
            fleiss = _beyond_chance(unequal / _apart(shares, shares, None), len(sizes), "nominal")
    gwet = _beyond_chance(_gwet_ratio(sample, size, scale), len(sizes), level)
    return Coefficients(_share_equal(unequal), alpha, gwet, fleiss)


def _alpha_ratio(sample: _Resampled, shares: Floats, pairable: Floats, level: Level, positions: Floats) -> Floats:
    """The disagreement seen over that of chance. `pairable` is each item's number of ratings, or 0 if it has one."""
    if level != "ordinal":
        places = positions if level == "interval" else None
        return sample.mean(pair_distance(sample.counts, places), pairable) / _apart(shares, shares, places)
    # The ordinal distance is between ranks, which differ in each draw. Their effect is taken on the mean draw's
    # coincidences, so that no draw needs a table of its own.
    ranks = shares.cumsum(1) - shares / 2
    weight = sample.weights.mean(0) @ sample.groups * (pairable > 0) / np.maximum(pairable - 1, 1)
    coincidences = sample.counts.T.multiply(weight) @ sample.counts
    gaps = ranks**2 @ coincidences.sum(1) - (ranks @ coincidences * ranks).sum(1)
    observed = sample.mean(pair_distance(sample.counts, ranks[0]), pairable) * gaps / gaps[0]
    return np.asarray(observed / (2 * (shares * (ranks - 0.5) ** 2).sum(1)))


def _gwet_ratio(sample: _Resampled, size: Floats, scale: Scale) -> Floats:
    """For AC1, or on a scale AC2 with quadratic weights. Items with one rating count in its chance term."""
    positions = None if scale.level == "nominal" else scale.positions / np.ptp(scale.positions[scale.offered])
    shares = sample.shares(sample.counts, 1 / np.maximum(size, 1))
    offered = scale.offered[None].astype(float)
    choices = offered.sum()
    total_weight = choices**2 - _apart(offered, offered, positions)
    chance = total_weight / (choices * (choices - 1)) * _apart(shares, shares, None)
    return np.asarray(sample.mean(pair_distance(sample.counts, positions), (size > 1).astype(float)) / (1 - chance))


def judge_with_person(votes: Votes, answers: Ints) -> tuple[Estimate, Estimate]:
    """How often the judge equals one person, and Cohen's kappa (quadratic on a scale), which is 0 if it is constant."""
    scale, items = votes.scale, np.flatnonzero(votes.size)
    width, used = len(scale.values), np.union1d(votes.value, answers[items])
    if len(used) == 1:
        reason = f'every answer is "{scale.values[used[0]]}", so chance alone would agree as well'
        return proportion(len(items), len(items)), Estimate(reason=reason)
    # The judge's answers are counted in columns of their own, after people's.
    pseudo = _pseudo_items(used, scale.level) + np.array([0, width])
    item = np.concatenate([votes.item, items])
    value = np.concatenate([votes.value, answers[items] + width])
    sample = _Resampled(item, value, 2 * width, pseudo)
    people, judge = sample.counts[:, :width], sample.counts[:, width:]
    rated = np.asarray(judge.sum(1))
    each = 1 / np.maximum(people.sum(1), 1)  # an item counts once, however many people rated it
    positions = None if scale.level == "nominal" else scale.positions
    observed = sample.mean(_apart(people, judge, positions) * each, rated)
    chance = _apart(sample.shares(people, each), sample.shares(judge, rated), positions)
    unequal = sample.mean(_apart(people, judge, None) * each, rated)
    return _share_equal(unequal), _beyond_chance((observed / chance).round(12), len(items), scale.level)
