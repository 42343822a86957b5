"""Seeded resampling that weights patterns and never copies the data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalui.records import Estimate

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

DRAWS = 2000
MOST_GROUPS = 500


def seeded() -> np.random.Generator:
    return np.random.default_rng(20_250_101)


def collapse(unit: Ints, kind: Ints) -> tuple[Ints, Floats]:
    """Groups of units (cases or items) that can share a random weight, whatever the order of the rows.

    Units whose rows are of the same kinds have one pattern, and one stands for them all. Returns each
    unit's group (-1 if it has no row, or another stands for it) and how many times each group counts.
    """
    rng = seeded()
    # A unit's signature is the sum of a random number for each of its rows' kinds.
    signature = np.zeros(unit.max() + 1, np.uint64)
    np.add.at(signature, unit, rng.integers(2**64, size=kind.max() + 1, dtype=np.uint64)[kind])
    units = np.flatnonzero(signature)  # those with any row
    patterns = np.unique(signature[units])
    group = np.full(len(signature), -1)
    if len(patterns) <= MOST_GROUPS:
        pattern = np.searchsorted(patterns, signature[units])
        chosen = np.zeros(len(patterns), np.int64)
        chosen[pattern] = units
        group[chosen] = np.arange(len(patterns))
        return group, np.bincount(pattern).astype(float)
    # Too many patterns: units dealt at random into groups vary as much as the units themselves do.
    group[units[np.argsort(signature[units])]] = rng.permutation(len(units)) % MOST_GROUPS
    return group, np.ones(MOST_GROUPS)


def tally(row: Ints, column: Ints, shape: tuple[int, int], amount: Floats | None = None) -> Floats:
    """A table of counts, or of the sums of `amount`."""
    return np.bincount(row * shape[1] + column, amount, shape[0] * shape[1]).reshape(shape).astype(float)


def weigh(counts: Floats, rng: np.random.Generator) -> Floats:
    """Each group's weight in each draw. A Gamma(n) weight is that of n units with Exponential(1) each."""
    return rng.standard_gamma(counts, (DRAWS, len(counts)))


def around(value: float, low: float, high: float) -> Estimate:
    """An interval that holds its value. Rounding hides the last bits, which depend on the order of sums."""
    return Estimate(float(value), float(min(round(low, 10), value)), float(max(round(high, 10), value)))


def from_draws(value: float, draws: Floats) -> Estimate:
    return around(value, *np.quantile(draws, [0.025, 0.975]))
