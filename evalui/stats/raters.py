"""Where people disagree: which pairs of them, on which values, on which items, and who stands apart."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalui.stats.coefficients import pair_distance
from evalui.stats.draws import Flags, Floats, Ints
from evalui.stats.proportions import Z, group_means
from evalui.stats.votes import Votes

MOST_LISTED = 100
NOTABLE = 0.05  # of the whole range; a smaller gap between raters is not worth a conversation


class Pair(NamedTuple):
    """Cohen's kappa on the items that two people share; None where both gave one value throughout."""

    a: str
    b: str
    n: int
    kappa: float | None
    quadratic: float | None  # on scales alone


def most_paired(votes: Votes) -> int:
    """Pairs are listed for this many of the busiest raters, as their tables grow with the square of both counts."""
    return min(200, max(2, 3000 // len(votes.scale.values)))


def pairs(votes: Votes) -> list[Pair]:
    busiest = np.sort(np.argsort(-np.bincount(votes.rater), kind="stable")[: most_paired(votes)])
    a, b = np.triu_indices(len(busiest), 1)
    tables = _met(votes, busiest)[a, :, b, :]  # for each pair, one's values by the other's
    by_a, by_b = np.einsum("pxy->px", tables), np.einsum("pxy->py", tables)
    shared = by_a.sum(1)

    def kappas(distance: Floats) -> list[float | None]:
        seen = shared * np.tensordot(tables, distance)
        by_chance = ((by_a @ distance) * by_b).sum(1)
        return [
            1 - ours / due if due > 0 else None for ours, due in zip(seen.tolist(), by_chance.tolist(), strict=True)
        ]

    positions = votes.scale.positions
    plain = kappas(1 - np.eye(len(positions)))
    quadratic: list[float | None] = [None] * len(plain)
    if votes.scale.level != "nominal":
        quadratic = kappas(np.subtract.outer(positions, positions) ** 2)
    names = np.array(votes.raters, object)[busiest]
    rows = zip(names[a], names[b], shared.astype(int).tolist(), plain, quadratic, strict=True)
    return [pair for pair in map(Pair._make, rows) if pair.n]


def _met(votes: Votes, raters: Ints) -> Floats:
    """At [a, x, b, y], on how many items rater a gave value x and a later rater b gave y."""
    count, width = len(raters), len(votes.scale.values)
    place = np.full(len(votes.raters), -1)
    place[raters] = np.arange(count)
    kept = place[votes.rater] >= 0
    item, said = votes.item[kept], (place[votes.rater] * width + votes.value)[kept]
    met = np.zeros((count * width) ** 2)
    # An item's ratings are neighbours, so each meets the next one, then the one after it, and so on.
    for step in range(1, int(min(count, votes.size.max()))):
        same_item = item[:-step] == item[step:]
        np.add.at(met, (said[:-step] * (count * width) + said[step:])[same_item], 1.0)
    return met.reshape(count, width, count, width)


def confusion(votes: Votes) -> pd.DataFrame:
    """How often one person gave the row's value and another the column's. Each two ratings count both ways."""
    table = (votes.counts.T @ votes.counts).toarray() - np.diag(votes.counts.sum(0))
    return pd.DataFrame(table.astype(np.int64), index=votes.scale.values, columns=votes.scale.values)


def disputed(votes: Votes) -> list[str]:
    distance = pair_distance(votes.counts, None if votes.scale.level == "nominal" else votes.scale.positions)
    split = np.flatnonzero(np.diff(votes.counts.indptr) > 1)
    return worst_first(votes, split, distance[split])


def worst_first(votes: Votes, items: Ints, distance: Floats) -> list[str]:
    return list(votes.items[pd.Series(distance.round(9), items).nlargest(MOST_LISTED).index])


def rater_stats(votes: Votes) -> pd.DataFrame:
    """Each person beside the others who rated the same items. `how` says in what way one stands apart."""
    count, merit = len(votes.raters), votes.scale.merit
    others = votes.size[votes.item] - 1
    shared = others > 0
    rater, others = votes.rater[shared], others[shared]
    compared = np.bincount(rater, minlength=count)
    present = np.flatnonzero(compared)
    table = pd.DataFrame({"rater": votes.raters, "ratings": np.bincount(votes.rater), "shared": compared})
    # Among many raters some would stand apart by luck, so that claim takes a wider interval than the one shown.
    strict = NormalDist().inv_cdf(1 - 0.025 / (2 * count))

    def compare(name: str, values: Floats | None, low: float = 0, high: float = 1) -> tuple[Flags, Flags]:
        """Adds a figure's columns, and finds who is clearly below the middle rater and who clearly above."""
        shown, wide = np.full((2, count, 3), np.nan)  # for each rater: the mean, low and high
        middle = 0.0
        if values is not None and len(present):
            shown[present], wide[present] = group_means(rater, values, low, high, (Z, strict))[:, present]
            middle = float(np.median(shown[present, 0]))
        table[[name, f"{name}_low", f"{name}_high"]] = shown
        return wide[:, 2] < middle - NOTABLE * high, wide[:, 1] > middle + NOTABLE * high

    alone, _ = compare("agreement", (votes.giving(votes.value)[shared] - 1) / others)
    above = None if merit is None else merit[votes.value[shared]] - votes.others_total(merit)[shared] / others
    span = 1.0 if merit is None else float(np.ptp(merit))
    harsh, lenient = compare("leniency", above, -span, span)
    table["stands_apart"] = alone | harsh | lenient
    table["how"] = np.select([lenient, harsh, alone], ["more lenient", "stricter", "agrees less"], "")
    return table
