"""Each system's score, from code, the judge and people's random sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from evalui.records import Estimate, counted
from evalui.reports import sampling, tuning
from evalui.reports.standing import Standing, first_that_holds
from evalui.review import showing, verdicts
from evalui.review.labels import Label
from evalui.stats import score
from evalui.stats.proportions import mean_by_cluster
from evalui.stats.score import Sample, Stratum
from evalui.store import Db, frames, judgements
from evalui.store.evals import Version

FEWEST_AUDITS = 5  # for a scale's mean to take in what code settled
WORTH = {"pass": 1, "fail": 0, "first": 1, "tie": 0.5, "second": 0}


@dataclass(frozen=True)
class Mean:
    criterion: str
    levels: int
    mean: Estimate
    covers: str


@dataclass(frozen=True)
class WinRate:
    """How often `a` is preferred to `b`, with a tie as half a win."""

    criterion: str
    a: str
    b: str
    rate: Estimate
    rated: int
    pairs: int
    by: str = "people"


def sample(db: Db, now: Standing, rows: pd.DataFrame) -> Sample:
    status, rest = rows.status, rows.status == "rest"
    judge_decides = not now.gates("both", "people")
    kinds = [  # the first that holds gives the stratum, and its verdict where that does not wait for people
        (status.isin(["missing", "error"]), "that are missing", 0.0),
        (status == "waiting", "not yet generated", None),
        (status == "pass", "that code passed", None if now.gates("people") else 1.0),
        (~rest, "that code failed", 0.0),
        (rows.judge_fails, "that the judge failed on its own criteria", 0.0),
        ((rows.judge == 1) & judge_decides, "that the judge passed on its own criteria", 1.0),
        (_tuned_on(db, now, rows), "on which the judge was tuned", None),
        (rows.lane == "unsure", "on which the judge could not decide", None),
        (rows.judge == 1, "that the judge passed", None),
        (rows.judge == 0, "that the judge failed", None),
        (rest, "that code left open", None),
    ]
    kind = first_that_holds([holds for holds, _, _ in kinds])
    waits = np.array([verdict is None for _, _, verdict in kinds])[kind]
    group, tags = pd.factorize(rows.expertise.where(waits, ""))  # each is worked off at its own pace
    strata = [Stratum(f'{name} in "{tag}"' if tag else name, verdict) for tag in tags for _, name, verdict in kinds]
    stratum = group * len(kinds) + kind
    return Sample(rows.position.to_numpy(), stratum, rows.human.to_numpy(), strata, rows.out_of_turn.to_numpy())


def _tuned_on(db: Db, now: Standing, rows: pd.DataFrame) -> pd.Series:
    """The judge has been fitted to these, so they count for themselves and say nothing of its errors elsewhere."""
    rated = rows[rows.human.notna()]
    if rated.empty or not tuning.is_tuned(db, now.saved):
        return pd.Series(False, rows.index)
    is_tuning = tuning.tuning_split(db, now.saved)
    tuned = [id_ for id_, key in frames.keys(db, rated.case_id.tolist()).items() if is_tuning(key)]
    return rows.case_id.isin(tuned) & rows.human.notna()


def why_no_rate(now: Standing, rows: pd.DataFrame) -> str | None:
    """Where waiting for people would not help."""
    if waiting := int((rows.status == "waiting").sum()):
        return f"{waiting:,} of {counted(len(rows), 'output')} are not generated yet"
    if (left := int((rows.status == "rest").sum())) and not now.has_gates:
        which = "any output" if left == len(rows) else f"{left:,} of {counted(len(rows), 'output')}"
        return f"no check settles {which}, and the rubric has no pass/fail criterion or scale with a pass mark"
    if left and not now.gates("both", "people"):
        undecided = rows[(rows.status == "rest") & rows.judge.isna() & (rows.lane != "unsure")]
        if owed := undecided.judge_alone.isna().sum():
            return f"the judge has not yet answered for {counted(owed, 'output')}"
        if len(undecided):
            return f"the judge found that no pass/fail criterion applies to {counted(len(undecided), 'output')}"
    return None


def pass_rate(db: Db, now: Standing, rows: pd.DataFrame) -> Estimate:
    reason = why_no_rate(now, rows)
    return Estimate(reason=reason) if reason else score.pass_rate(sample(db, now, rows))


def unchecked_rate(rows: pd.DataFrame) -> float | None:
    """The pass rate if the judge were always right. It is only ever shown beside the score."""
    rest = rows[rows.status == "rest"]
    # While a criterion is unanswered, the judge's fails are known and its passes are not.
    incomplete = (rest.judge.isna() & (rest.lane != "unsure")).any() or (rows.status == "waiting").any()
    if incomplete or rest.judge.isna().all():
        return None
    return float(((rows.status == "pass").sum() + rest.judge.mean() * len(rest)) / len(rows))


def _number(label: Label, scored: dict[Any, float] | None = None) -> float:
    """A settled label, or else the mean of the votes so far."""
    values = [label.value] if label.state == "settled" else [vote.value for vote in label.votes]
    if scored is not None:
        values = [scored.get(value) for value in values]
    numbers = [value for value in values if isinstance(value, int | float)]
    return fmean(numbers) if numbers else np.nan


def opinions(db: Db, now: Standing) -> dict[int, verdicts.Opinions]:
    return now.once("opinions", lambda: verdicts.opinions(judgements.of(db, now.saved.judge), now.saved))


def _judged(db: Db, now: Standing, item_ids: Sequence[int], version: Version) -> list[Label]:
    said = opinions(db, now)
    values = (said[id_][version.meaning].value if version.meaning in said.get(id_, ()) else None for id_ in item_ids)
    return [Label("settled", value) for value in values]


def means(db: Db, now: Standing, rows: pd.DataFrame) -> list[Mean]:
    found = []
    for version in showing.applicable(now.saved, 1):
        if version.criterion.level == "ordinal":
            measure = _judges_mean if version.criterion.by == "judge" else _peoples_mean
            mean, covers = measure(db, now, rows[rows.item_id > 0], version)
            found.append(Mean(version.criterion.name, len(version.criterion.values), mean, covers))
    return found


def _judges_mean(db: Db, now: Standing, rows: pd.DataFrame, version: Version) -> tuple[Estimate, str]:
    values = np.array([_number(label) for label in _judged(db, now, rows.item_id.tolist(), version)])
    known = ~np.isnan(values)
    covers = f"the {counted(int(known.sum()), 'output')} that the judge scored, unchecked by people"
    if not known.any():
        return Estimate(reason="the judge has not answered yet"), covers
    return mean_by_cluster(values[known], [rows.position[known]], 1, len(version.criterion.values)), covers


def _peoples_mean(db: Db, now: Standing, rows: pd.DataFrame, version: Version) -> tuple[Estimate, str]:
    sampled = rows.item_id[now.sampled(rows, [version])]
    numbers = [_number(now.label(item_id, version)) for item_id in sampled.tolist()]
    rows = rows.assign(human=pd.Series(numbers, sampled.index, float))
    settled = rows[rows.status != "rest"]
    audits = settled.human.groupby(settled.status == "pass")
    covers = f"all {counted(len(rows), 'output')}"
    if (audits.count() < np.minimum(audits.size(), FEWEST_AUDITS)).any():
        rows = rows[rows.status == "rest"]
        covers = f"the {counted(len(rows), 'output')} that code did not settle"
    if rows.human.isna().all():
        return Estimate(reason="people have not rated a random sample yet"), covers
    drawn = sample(db, now, rows)
    strata = [Stratum(stratum.name, None) for stratum in drawn.strata]  # a verdict is no mark on a scale
    on_scale = Sample(drawn.case, drawn.stratum, drawn.human, strata)
    return score.scale_mean(on_scale, len(version.criterion.values)), covers


def sampled_pairs(now: Standing) -> pd.DataFrame:
    """The pairs, with their two systems as `a` and `b` whichever comes first, and whether each is `sampled`."""
    sides = now.pairs["first"], now.pairs.second
    pairs = now.pairs.assign(a=np.minimum(*sides), b=np.maximum(*sides))
    about = showing.applicable(now.saved, 2)
    return pairs.assign(sampled=sampling.in_sample(pairs, ["a", "b", "expertise"], now.dealt, about, now.saved))


def sampled_items(now: Standing) -> set[int]:
    pairs = sampled_pairs(now)
    return {*now.results.item_id[now.results.sampled].tolist(), *pairs.item_id[pairs.sampled].tolist()}


def win_rates(db: Db, now: Standing) -> list[WinRate]:
    every = sampled_pairs(now)
    if now.held_out:
        every = every[every.position.isin(now.results.position[now.results.held_out])]
    versions = showing.applicable(now.saved, 2)
    return [_win_rate(db, now, pairs, version) for _, pairs in every.groupby(["a", "b"]) for version in versions]


def _win_rate(db: Db, now: Standing, pairs: pd.DataFrame, version: Version) -> WinRate:
    by_judge, ids = version.criterion.by == "judge", pairs.item_id.tolist()
    said = _judged(db, now, ids, version) if by_judge else [now.label(item_id, version) for item_id in ids]
    first_wins = np.array([_number(label, WORTH) for label in said])
    a_wins = np.where(pairs["first"] == pairs.a, first_wins, 1 - first_wins)
    same = (pairs.item_id == 0).to_numpy()
    a_wins = np.where(same, 0.5, np.where(pairs.sampled | by_judge, a_wins, np.nan))
    rated = int((~np.isnan(a_wins) & ~same).sum())
    rate = Estimate(reason="no pair of the random sample has been rated yet")
    if rated or same.all():
        group, tags = pd.factorize(pairs.expertise)
        strata = [Stratum("that are the same", None), *(Stratum(f"that differ {tag}".strip(), None) for tag in tags)]
        rate = score.pass_rate(Sample(pairs.position.to_numpy(), np.where(same, 0, group + 1), a_wins, strata))
    titles = {system.id: system.title for system in now.systems}
    a, b = titles[pairs.a.iloc[0]], titles[pairs.b.iloc[0]]
    return WinRate(version.criterion.name, a, b, rate, rated, len(pairs), "judge" if by_judge else "people")
