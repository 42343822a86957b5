"""Where every output of an eval stands at one moment. Each report starts from this."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd

from evalui.pipeline import routing
from evalui.records import batched
from evalui.reports import sampling
from evalui.review import labels, showing
from evalui.review.labels import Label, Tally
from evalui.store import Db, cases, evals, frames, people, queue, ratings
from evalui.store.cases import SystemVersion
from evalui.store.evals import Saved, Version

T = TypeVar("T")
NO_OUTPUT = ("missing", "error", "waiting")  # statuses


class Finding(NamedTuple):
    """What people found of an output."""

    passed: float = np.nan  # 1 or 0 once that is settled
    share: float = np.nan  # the same, or the share of the votes so far
    split: bool = False
    for_judge: int = 0  # how many they answered of the criteria that are otherwise the judge's alone


@dataclass
class Standing:
    saved: Saved
    systems: list[SystemVersion]
    routed: pd.DataFrame
    pairs: pd.DataFrame
    tallies: dict[int, Tally]
    entries: dict[int, queue.Entry]  # of the rated items that are still in play, in their cases' order
    dealt: list[queue.Dealt]
    second_reviewer: bool
    _memo: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """For what other reports work out from this standing, which holds for as long as it does."""
        if key not in self._memo:
            self._memo[key] = work_out()
        return cast(T, self._memo[key])

    @property
    def current(self) -> list[SystemVersion]:
        return [system for system in self.systems if system.current]

    @property
    def held_out(self) -> bool:
        """Whether scores are of the held-out cases, as they are after a final run."""
        return self.saved.final and self.saved.spec.holdout is not None

    def gates(self, *by: str) -> list[Version]:
        """The criteria that pass or fail an output, among those `by` "people", "judge" or "both"."""
        return [v for v in showing.applicable(self.saved, 1) if v.criterion.gates and v.criterion.by in by]

    @property
    def has_gates(self) -> bool:
        return bool(self.gates("both", "people", "judge"))

    def label(self, item_id: int, version: Version) -> Label:
        if (tally := self.tallies.get(item_id)) is None:
            return Label("waiting")
        planned = self.entries[item_id].wanted if item_id in self.entries else None
        return tally.label(version, labels.raters_wanted(self.saved, self.second_reviewer, planned))

    def of(self, system: SystemVersion) -> pd.DataFrame:
        """The system's results that its score rests on."""
        table = self.results
        return table[(table.system_id == system.id) & (table.held_out == self.held_out)]

    def scored(self, system: SystemVersion) -> frames.Scored:
        """The same, for queries."""
        return frames.Scored(self.saved.plan, system.id, self.held_out)

    def sampled(self, outputs: pd.DataFrame, about: Sequence[Version]) -> pd.Series:
        groups = ["system_id", "expertise", "lane"]
        return sampling.in_sample(outputs, groups, self.dealt, about, self.saved) & (outputs.lane != "")

    @cached_property
    def results(self) -> pd.DataFrame:
        """One row an output, with its `verdict`, its `route`, and in `human` what the random sample found."""
        table = self.routed
        found = self._findings(table)
        status, rest = table.status, table.status == "rest"
        queued = table.lane != ""
        if self.saved.cutoff is not None:
            queued &= (table.lane != "regular") | (table.item_id <= self.saved.cutoff)
        judges_own = len(self.gates("judge"))
        judge_fails = rest & (table.judge_alone == 0) & (found.for_judge < judges_own)
        judge_owes = rest & table.judge_alone.isna() & (found.for_judge == 0) & (judges_own > 0)
        judge_stands = rest & ~queued if self.gates("both", "people") else rest
        rules = [  # the first that holds gives the verdict and the route
            (status == "missing", "missing", "none"),
            (status == "error", "error", "none"),
            (status == "waiting", "pending", "not generated"),
            (found.passed == 0, "failed", "people"),
            (judge_fails, "failed", "judge"),
            ((found.passed == 1) & ~judge_owes, "passed", "people"),
            (found.split, "pending", "people"),
            ((status == "pass") & queued & bool(self.gates("people")), "pending", "people"),
            (status == "pass", "passed", "code"),
            (~rest, "failed", "code"),
            (judge_stands & (table.judge == 1), "passed", "judge"),
            (judge_stands & (table.judge == 0), "failed", "judge"),
            (queued, "pending", "people"),
            (~queued, "pending", "none"),
        ]
        conditions, verdicts, routes = zip(*rules, strict=True)
        rule = first_that_holds(conditions)
        sampled = self.sampled(table, self.gates("both", "people", "judge"))
        share = found.share.where(~judge_fails & ~judge_owes)
        return table.assign(
            verdict=pd.array(verdicts, "str").take(rule),
            route=pd.array(routes, "str").take(rule),
            sampled=sampled,
            judge_fails=judge_fails,
            human=share.where(sampled),
            out_of_turn=share.where(~sampled).mask(share.isna() & (found.passed == 0), 0),
        )

    def _findings(self, table: pd.DataFrame) -> pd.DataFrame:
        rated = table[table.item_id.isin(list(self.tallies))]
        # Where a check passed the output, people need only add what is theirs alone.
        after_code = self.gates("people"), self.gates("both", "judge")
        in_full = self.gates("both", "people"), self.gates("judge")
        found = [
            self._finding(item_id, *(after_code if status == "pass" else in_full))
            for item_id, status in zip(rated.item_id.tolist(), rated.status.tolist(), strict=True)
        ]
        frame = pd.DataFrame(found, rated.index, Finding._fields, float).reindex(table.index)
        return frame.assign(split=frame.split == 1, for_judge=frame.for_judge.fillna(0))

    def _finding(self, item_id: int, needed: Sequence[Version], others: Sequence[Version]) -> Finding:
        """There is a verdict once every `needed` criterion has been answered; the `others` count where they are."""
        found = [(version.criterion, self.label(item_id, version)) for version in (*needed, *others)]
        complete = all(label.votes or label.how for _, label in found[: len(needed)])
        answered = [(criterion, label) for criterion, label in found if label.votes or label.how]
        shares = [(label.pass_share(criterion), label.state) for criterion, label in answered]
        lowest = min((share for share, _ in shares if share is not None), default=np.nan) if complete else np.nan
        states = {state for _, state in shares}
        for_judge = sum(criterion.by == "judge" for criterion, _ in answered)
        if (0, "settled") in shares:
            return Finding(0, lowest, False, for_judge)
        return Finding(lowest if states == {"settled"} else np.nan, lowest, "split" in states, for_judge)


def first_that_holds(conditions: Sequence[pd.Series]) -> np.ndarray:
    """For each row, the place of the first condition that is true of it."""
    return np.select([condition.to_numpy(bool) for condition in conditions], range(len(conditions)))


_latest: dict[str, tuple[Any, Any]] = {}


def _kept(name: str, stamp: object, make: Callable[[], T]) -> T:
    """The last thing made under that name, for as long as its stamp stays the same."""
    if (last := _latest.get(name)) is None or last[0] != stamp:
        last = _latest[name] = (stamp, make())
    return cast(T, last[1])


def standing(db: Db, saved: Saved) -> Standing:
    """Routes the eval first if it needs it."""
    routing.up_to_date(db, evals.get(db, saved.id))
    with db.read():
        saved = evals.get(db, saved.id)
        plan = (db.path, db.setting("workspace"), saved.plan)
        tables = _kept("tables", plan, lambda: _tables(db, saved))
        moment = (plan, saved.revision, saved.archived, ratings.stamp(db, saved.id))
        return _kept("standing", moment, lambda: _standing(db, saved, *tables))


def _standing(db: Db, saved: Saved, routed: pd.DataFrame, pairs: pd.DataFrame) -> Standing:
    systems = cases.systems(db, saved.id)
    if not saved.is_routed:  # a run is at work, and its plan may name a version since replaced
        ids = [system.id for system in systems]
        routed, pairs = routed[routed.system_id.isin(ids)], pairs[pairs["first"].isin(ids) & pairs.second.isin(ids)]
    tallies = labels.tallies(ratings.counted(db, saved.pool), saved)
    entries, dealt = queue.entries(db, saved.pool, tallies), list(queue.dealt_items(db, saved.pool))
    return Standing(saved, systems, routed, pairs, tallies, entries, dealt, people.pool(db, saved.pool).overlap)


def _tables(db: Db, saved: Saved) -> tuple[pd.DataFrame, pd.DataFrame]:
    routed = _frame(frames.results(db, saved.plan), frames.RESULT_TYPES)
    return routed, _frame(frames.pairs(db, saved), frames.PAIR_TYPES)


def _frame(rows: Iterable[Any], types: dict[str, str]) -> pd.DataFrame:
    # A part at a time: as tuples, the rows take five times the memory that they do in columns.
    parts = chain([[]], batched(rows, 20_000))
    return pd.concat((pd.DataFrame(part, columns=list(types)).astype(types) for part in parts), ignore_index=True)
