"""Shares and bounded means, with their intervals."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from evalui.records import Estimate
from evalui.stats.draws import Floats, Ints, around

Z = 1.959963984540054  # standard errors on each side of a 95% interval


def proportion(hits: float, n: float) -> Estimate:
    """`hits` of `n`, with the Jeffreys interval."""
    if n <= 0:
        return Estimate(reason="there is nothing to count")
    # Beta(hits + 1/2, misses + 1/2) is smooth and narrow over the angle arcsin(sqrt(p)). Summing it there is
    # right to six places, and spares every command the import of SciPy.
    peak, reach = math.asin(math.sqrt(hits / n)), 4 / math.sqrt(n)
    edges = np.linspace(max(peak - reach, 0), min(peak + reach, math.pi / 2), 4001)
    angle = (edges[1:] + edges[:-1]) / 2
    log_density = 2 * hits * np.log(np.sin(angle)) + 2 * (n - hits) * np.log(np.cos(angle))
    mass = np.cumsum(np.exp(log_density - log_density.max()))
    return around(hits / n, *np.sin(np.interp([0.025, 0.975], mass / mass[-1], edges[1:])) ** 2)


def sign_test(a: int, b: int) -> float:
    """The two-sided chance of a split at least as uneven as `a` to `b`, were both sides equally likely."""
    from scipy.special import betainc

    return 1.0 if a == b else min(1.0, 2 * float(betainc(max(a, b), min(a, b) + 1, 0.5)))


def mean_by_cluster(values: ArrayLike, clusters: Sequence[ArrayLike], low: float, high: float) -> Estimate:
    """A mean of ratings from `low` to `high`, where those in a cluster (of one rater, or of one item) are alike.

    With a single rater, or a single item, the interval is about that one alone.
    """
    ratings = np.asarray(values, float)
    n = len(ratings)
    if not n:
        return Estimate(reason="there are no ratings yet")
    value = math.fsum(ratings) / n
    share = min(max((value - low) / (high - low), 0), 1)
    residuals = (ratings - low) / (high - low) - share
    alone = _squared_margin(residuals, np.arange(n))
    margins = [_squared_margin(residuals, np.unique(ids, return_inverse=True)[1]) for ids in clusters]
    # Each clustering counts the ratings' own noise, which belongs in the sum once.
    margin = alone + sum(max(other - alone, 0) for other in margins)
    # Half a rating at each end keeps equal ratings from looking certain.
    margin += Z**2 * (share**2 + (1 - share) ** 2) / 2 / n**2
    # The interval is that of as many independent yes-or-no answers as would give this margin.
    if 0 < share < 1:
        worth = Z**2 * share * (1 - share) / margin
    else:  # every rating is at one end: take a number between that of the ratings and that of the fewest clusters
        sizes = [len(np.unique(ids)) for ids in clusters]
        worth = math.sqrt(n * min((size for size in sizes if size > 1), default=n))
    bounds = proportion(share * worth, worth)
    assert bounds.low is not None and bounds.high is not None
    return around(value, low + (high - low) * bounds.low, low + (high - low) * bounds.high)


def _squared_margin(residuals: Floats, cluster: Ints) -> float:
    """From leaving out each cluster in turn, which holds up with few clusters and uneven ones."""
    from scipy.special import stdtrit

    sizes = np.bincount(cluster)
    if len(sizes) < 2:
        return 0.0
    shifts = np.bincount(cluster, residuals) / (len(residuals) - sizes)
    return float(stdtrit(len(sizes) - 1, 0.975) ** 2 * (shifts @ shifts) * (1 - 1 / len(sizes)))


def group_means(group: Ints, values: Floats, low: float, high: float, zs: Sequence[float] = (Z,)) -> Floats:
    """For each z and each group: the mean and its bounds, as if the group also held one value at each end."""
    n, total = np.bincount(group), np.bincount(group, values)
    centre = (total + low + high) / (n + 2)
    error = np.sqrt(((np.bincount(group, values**2) + low**2 + high**2) / (n + 2) - centre**2) / (n + 1))
    means = [np.column_stack([total / np.maximum(n, 1), centre - z * error, centre + z * error]) for z in zs]
    return np.array(means).clip(low, high).round(12)
