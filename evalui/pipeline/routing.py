"""Bringing an eval's plan and queue up to date with its cases, outputs, rubric and judge."""

from functools import partial
from pathlib import Path

from evalui.pipeline import expected, known
from evalui.pipeline.importing import Progress, quietly
from evalui.pipeline.outputs import in_play
from evalui.pipeline.router import Router
from evalui.review import needs
from evalui.store import Db, cases, evals, people, plans, queue
from evalui.store.db import Busy
from evalui.store.evals import Saved


def up_to_date(db: Db, saved: Saved) -> Saved:
    """Routes the eval if it needs it, unless a run is at work on it and will."""
    try:
        return saved if saved.is_routed else route(db, saved.id)
    except Busy:
        return saved


def route(db: Db, eval_id: int, *, python_in: Path | None = None, progress: Progress = quietly) -> Saved:
    """`python_in` is the folder of the eval's python checks, which then run."""
    with evals.working_on(db, eval_id):
        expected.adopt(db, evals.get(db, eval_id))  # first, as it can put the plan out of date
        saved = evals.get(db, eval_id)
        runs_python = python_in and any(check.type == "python" for check in saved.spec.checks)
        if saved.is_routed and not runs_python:
            return saved
        known.store(db, saved)
        router, plan = Router(db, saved, python_in), plans.begin(db, saved)
        total = cases.count(db, saved.case_set)
        with db.drafting():
            for chunk in filter(None, in_play(db, saved)):
                plans.add(db, plan, router.route(chunk))
                progress("Checking and routing", chunk[-1].position + 1, total)
        plans.shuffle(db)
        cutoff, unjudged = plans.cutoff(db, saved.spec.review.budget), plans.count_unjudged(db)
        people.update_pool(db, saved.pool, expertise=plans.expertise(db))
        pool = people.pool(db, saved.pool)
        plans.fill_queue(db, saved, cutoff, partial(needs.refresh, db, saved, pool))
        with db.write():
            _take_back_stale_deals(db, saved, pool)
            evals.update(
                db, eval_id, plan=plan, routed=saved.revision, cutoff=cutoff, unjudged=unjudged, layouts=router.layouts
            )
        return evals.get(db, eval_id)


def _take_back_stale_deals(db: Db, saved: Saved, pool: people.Pool) -> None:
    for rater_id in queue.at_work(db, pool.id):
        for deal in queue.held(db, rater_id):
            entry = queue.entry(db, pool.id, deal.item_id)
            if not (entry and deal.asks.keys() <= set(entry.asks)):
                needs.release(db, saved, pool, [deal])
