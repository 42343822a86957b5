"""Which rated items are a random sample: the stretch of the shuffle that has been dealt without a gap."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from evalui.store.evals import Saved, Version
from evalui.store.queue import Dealt


def in_sample(
    table: pd.DataFrame, groups: list[str], dealt: list[Dealt], about: Sequence[Version], saved: Saved
) -> pd.Series:
    """For each row with an `item_id`. Each of the `groups` is worked off at its own pace, and has its own stretch.

    An item counts as dealt once it has been with what it now asks of the criteria that the figure is `about`.
    """
    wanted = {version.meaning for version in about}

    @cache
    def covers(asked: tuple[int, ...], asks: tuple[int, ...]) -> bool:
        then, now = ({saved.versions[id_].meaning for id_ in ids} for ids in (asked, asks))
        return wanted & now <= then

    dealt = [item for item in dealt if item.skipped or covers(tuple(item.asked), tuple(item.asks))]
    sampled = np.zeros(len(table), bool)
    if dealt:
        ids = table.item_id.to_numpy()
        is_gap = ~table.item_id.isin([item.item_id for item in dealt]).to_numpy()
        by_queue = table.item_id.isin([item.item_id for item in dealt if item.shuffled]).to_numpy()
        for group in map(np.asarray, table.groupby(groups, sort=False).indices.values()):
            rows = group[ids[group] > 0]
            sampled[rows] = _in_stretch(ids[rows], is_gap[rows], by_queue[rows])
    return pd.Series(sampled, table.index)


def _in_stretch(ids: np.ndarray, is_gap: np.ndarray, by_queue: np.ndarray) -> np.ndarray:
    if not is_gap.any():
        return np.ones(len(ids), bool)
    # An item that someone chose cannot end the stretch: the queue itself has to have come that far.
    reached = ids[by_queue & (ids < ids[is_gap].min())]
    within: np.ndarray = ids <= reached.max(initial=0)
    return within
