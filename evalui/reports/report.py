"""The report: each system's counts and score, the funnel, and what to do next."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evalui.records import Estimate, counted, text_of
from evalui.reports import outputs, scores
from evalui.reports.classes import Classes, classes
from evalui.reports.scores import Mean, WinRate
from evalui.reports.standing import NO_OUTPUT, Standing, standing
from evalui.stats import score
from evalui.store import Db, cases, frames, people, queue, turnout
from evalui.store.cases import SystemVersion
from evalui.store.evals import Saved

MARGIN = 0.03
COUNTED = {"passed": "passed", "failed": "failed", "missing": "missing", "errors": "error", "pending": "pending"}


@dataclass(frozen=True)
class Score:
    system: SystemVersion
    rows: pd.DataFrame
    counts: dict[str, int]  # total, passed, failed, missing, errors, pending
    pass_rate: Estimate
    basis: str  # what the pass rate rests on
    unchecked_rate: float | None
    means: list[Mean]
    classes: Classes | None
    usage: frames.Usage
    format_failures: int
    judge_saving: float | None
    ratings_for_margin: int | None

    @property
    def answered(self) -> int:
        return int((~self.rows.status.isin(NO_OUTPUT)).sum())

    @property
    def failures(self) -> pd.DataFrame:
        return self.rows[self.rows.verdict.isin(["failed", "missing", "error"])]


@dataclass(frozen=True)
class Funnel:
    """Outputs by who has settled them, and the queue in items."""

    cases: int
    outputs: int
    by_code: int
    by_judge: int
    by_people: int
    waiting: int
    not_generated: int
    failed_calls: int
    judged: int
    items: int
    items_open: int
    items_disputed: int
    panel_ratings: int  # of panels that do not count with the reviewers


@dataclass(frozen=True)
class Report:
    standing: Standing
    scores: list[Score]
    win_rates: list[WinRate]
    funnel: Funnel

    def failures(self, db: Db, found: Score) -> Iterator[dict[str, Any]]:
        for row in outputs.detailed(db, self.standing, found.failures):
            expected = row["expected"]
            yield {
                "id": row["case"].key,
                "expected": expected if isinstance(expected, list | None) else text_of(expected),
                **{name: row[name] for name in ("output", "repeat", "verdict", "route", "reason", "answer")},
            }

    def to_dict(self, db: Db) -> dict[str, Any]:
        return {
            "eval": self.standing.saved.name,
            "held_out": self.standing.held_out,
            "systems": [self._system_to_dict(db, found) for found in self.scores],
            "win_rates": [vars(win) | {"rate": win.rate.to_dict()} for win in self.win_rates],
            "funnel": vars(self.funnel),
        }

    def _system_to_dict(self, db: Db, found: Score) -> dict[str, Any]:
        return {
            "name": found.system.title,
            "version": found.system.number,
            **found.counts,
            "pass_rate": found.pass_rate.to_dict(),
            "basis": found.basis,
            "unchecked_judge_rate": found.unchecked_rate,
            "means": {mean.criterion: mean.mean.to_dict() | {"covers": mean.covers} for mean in found.means},
            "format_failures": found.format_failures,
            **found.usage._asdict(),
            "failures": list(self.failures(db, found)),
            **({"by_class": found.classes.by_class} if found.classes else {}),
        }

    def next_step(self) -> tuple[str, str]:
        """(the page where it is done, what to do)."""
        funnel, spec = self.funnel, self.standing.saved.spec
        unjudged = self.standing.saved.unjudged
        short_of_budget = self.standing.saved.cutoff is not None and any(
            (found.pass_rate.reason or "").startswith("people have not") for found in self.scores
        )
        only_panels = (
            f"See what the panel found, on Panels. Its {counted(funnel.panel_ratings, 'rating')} will count here too "
            "if you count it with the reviewers."
        )
        steps = [
            (funnel.not_generated, "run", f"Run the eval: {counted(funnel.not_generated, 'output')} to generate."),
            (funnel.failed_calls, "run", f"Run again to retry {counted(funnel.failed_calls, 'failed call')}."),
            (unjudged, "run", f"Run the eval: the judge has {counted(unjudged, 'item')} to answer."),
            (funnel.panel_ratings and not self.standing.tallies, "panels", only_panels),
            (funnel.items_open, "review", f"Rate, or invite reviewers: {counted(funnel.items_open, 'item')} open."),
            (funnel.items_disputed, "adjudicate", f"Settle {counted(funnel.items_disputed, 'disputed item')}."),
            (short_of_budget, "policy", "Raise the review budget: the sample is too small to score every system."),
            (not spec.systems, "systems", "Add a system: write a prompt, or bring a file of outputs."),
            (not (spec.rubric or funnel.by_code), "rubric", "Add a check or a rubric: nothing grades these outputs."),
            (funnel.by_people or funnel.items, "export", "Export the gold set."),
        ]
        return next(((page, text) for due, page, text in steps if due), ("results", "Read the failures."))


def score_of(db: Db, now: Standing, system: SystemVersion) -> Score:
    return now.once(("score", system.id), lambda: _score(db, now, system))


def _score(db: Db, now: Standing, system: SystemVersion) -> Score:
    rows = now.of(system)
    verdicts = rows.verdict.value_counts()
    rate = scores.pass_rate(db, now, rows)
    sample = scores.sample(db, now, rows) if rate.value is not None and rows.human.notna().any() else None
    return Score(
        system=system,
        rows=rows,
        counts={"total": len(rows)} | {name: int(verdicts.get(verdict, 0)) for name, verdict in COUNTED.items()},
        pass_rate=rate,
        basis=", ".join(_basis(now, rows)),
        unchecked_rate=scores.unchecked_rate(rows),
        means=scores.means(db, now, rows),
        classes=classes(db, now.saved.spec, now.scored(system)),
        usage=frames.usage(db, now.scored(system)),
        format_failures=int((rows.status == "format").sum()),
        judge_saving=score.judge_saving(sample) if sample and rows.judge.notna().any() else None,
        ratings_for_margin=score.ratings_for_margin(sample, MARGIN) if sample else None,
    )


def _basis(now: Standing, rows: pd.DataFrame) -> Iterator[str]:
    if by_code := rows.status.isin(["pass", "fail", "format"]).sum():
        audited = rows[(rows.lane == "audit") & rows.human.notna()]
        overturned = (audited.human != (audited.status == "pass")).sum()
        doubt = f" (people differed on {overturned:,} of the {len(audited):,} audited)" if overturned else ""
        yield f"{by_code:,} graded by code{doubt}"
    if judged := rows.judge.count():
        yield f"{judged:,} judged"
    if rated := rows.human.count():
        yield f"{'all' if rated == len(rows) else 'a random'} {rated:,} rated by people"
    if ahead := rows.out_of_turn.count():
        yield f"leaving out {ahead:,} rated out of turn"
    if now.gates("judge") and (rows.status == "rest").any():
        yield "the judge's own criteria unchecked by people"


def report(db: Db, saved: Saved) -> Report:
    now = standing(db, saved)
    rows = now.results[now.results.system_id.isin([system.id for system in now.current])]
    settled = rows.route[rows.verdict != "pending"].value_counts()
    items, items_open, items_disputed = queue.progress(db, saved.pool)
    apart = [pool for pool in people.pools(db, saved.id) if pool.panel and not pool.pooled]
    funnel = Funnel(
        cases=cases.count(db, now.saved.case_set),
        outputs=len(rows),
        by_code=int(settled.get("code", 0)),
        by_judge=int(settled.get("judge", 0)),
        by_people=int(settled.get("people", 0)),
        waiting=int(((rows.verdict == "pending") & (rows.route == "people")).sum()),
        not_generated=int((rows.status == "waiting").sum()),
        failed_calls=int((rows.status == "error").sum()),
        judged=int((rows.judge.notna() | (rows.lane == "unsure")).sum()),
        items=items,
        items_open=items_open,
        items_disputed=items_disputed,
        panel_ratings=sum(turnout.of(db, pool).ratings for pool in apart),
    )
    scored = [score_of(db, now, system) for system in now.current]
    return Report(now, scored, scores.win_rates(db, now), funnel)
