"""A run: generate, check, judge and route, with its progress kept in the workspace."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from evalui.errors import EvaluiError, RunStopped
from evalui.llm.prompts import Prompt
from evalui.pipeline import calling, routing
from evalui.pipeline.generating import Generation
from evalui.pipeline.importing import Progress, quietly
from evalui.pipeline.judging import Judging
from evalui.pipeline.outputs import in_play
from evalui.records import counted, to_json
from evalui.store import Db, evals, runs
from evalui.store.db import Busy
from evalui.store.evals import Saved

SECONDS_TO_START = 20
INTERRUPTED = "The run was interrupted. What was done is kept, and the next run does the rest."


@dataclass(frozen=True)
class Options:
    concurrency: int = 16
    batch: bool = False
    final: bool = False  # take in the held-out cases, and report on them
    first: int | None = None  # try it on this many cases


@dataclass
class Outcome:
    saved: Saved
    messages: list[str] = field(default_factory=list)
    failed_calls: int = 0
    stopped: str | None = None


def run(
    db: Db,
    eval_id: int,
    options: Options = Options(),
    *,
    python_in: Path | None = None,
    progress: Progress = quietly,
    tell: Callable[[str], None] = lambda message: None,
    run_id: int | None = None,
) -> Outcome:
    """However it ends, what was generated is checked and routed."""
    with evals.working_on(db, eval_id, wait=SECONDS_TO_START if run_id else 0.2):
        run_id = run_id or runs.start(db, eval_id)
        saved = _choose_split(db, evals.get(db, eval_id), options.final)
        reporter = _Reporter(db, run_id, progress)
        caller = calling.Caller(db, saved, options.concurrency, options.batch, reporter.report)
        outcome = Outcome(saved, stopped=INTERRUPTED)
        try:
            for make_stage in (Generation, Judging):
                stage = make_stage(db, outcome.saved, options.first)
                if count := stage.count():
                    tell(calling.estimate(stage, count, saved, batch=options.batch))
                    if saved.plan:  # the calls may take hours, which raters must not spend on what was retired
                        routing.route(db, eval_id, progress=reporter.progress)
                caller.complete(stage, count)
                outcome.saved = routing.route(db, eval_id, python_in=python_in, progress=reporter.progress)
                python_in = None
            outcome.stopped = None
        except KeyboardInterrupt:
            tell(INTERRUPTED)
            raise
        except RunStopped as stop:
            outcome.stopped = str(stop)
        except EvaluiError as error:
            outcome.stopped, python_in = str(error), None
            raise
        finally:
            outcome.saved = routing.route(db, eval_id, python_in=python_in)
            outcome.messages, outcome.failed_calls = _account(caller), len(caller.failures)
            runs.end(db, run_id, "\n".join(filter(None, [outcome.stopped, *outcome.messages])))
    return outcome


def _choose_split(db: Db, saved: Saved, final: bool) -> Saved:
    if final and not saved.spec.holdout:
        raise EvaluiError("A final run reports on held-out cases, but the eval has no [holdout].")
    with db.write():
        evals.update(db, saved.id, final=final, finals=saved.finals + final)
        if final != saved.final:
            evals.touch(db, saved.id)
    return evals.get(db, saved.id)


def _account(caller: calling.Caller) -> list[str]:
    messages = []
    if caller.made:
        cost = f"for ${caller.spent:,.4f}" if caller.priced else "at a price that is not known"
        messages.append(f"Made {counted(caller.made, 'call')}, {cost}.")
    if caller.failures:
        failed = counted(len(caller.failures), "call")
        messages.append(f"{failed} failed, and the next run tries again. The first: {caller.failures[0]}")
    return messages


@dataclass
class _Reporter:
    db: Db
    run_id: int
    shown: Progress
    cancelled: bool = False
    written: float = 0

    def report(self, stage: str, done: int, total: int) -> bool:
        self.shown(stage, done, total)
        if time.monotonic() - self.written > 0.25:
            self.cancelled, self.written = runs.advance(self.db, self.run_id, stage, done, total), time.monotonic()
        return self.cancelled

    def progress(self, stage: str, done: int, total: int) -> None:
        self.report(stage, done, total)


def estimates(db: Db, saved: Saved, options: Options = Options()) -> list[str]:
    """What a run would call and cost."""
    generation = Generation(db, replace(saved, final=options.final), options.first)
    counts: dict[calling.Stage, int] = {generation: generation.count()}
    if same_cases := options.final == saved.final:  # or today's queue does not say what the judge will get
        judging = Judging(db, saved, options.first)
        counts[judging] = judging.count()
    found = [calling.estimate(stage, count, saved, batch=options.batch) for stage, count in counts.items() if count]
    if saved.spec.judge and (counts[generation] or not same_cases):
        found.append("The judge is then called for each new output that code does not settle, at a further cost.")
    return found


def start(db: Db, saved: Saved, options: Options) -> None:
    """Runs in a process of its own, which neither slows raters nor ends with a closed tab."""
    if is_running(db, saved):
        raise Busy("This eval is being run already.")
    arguments = [str(db.path), str(saved.id), str(runs.start(db, saved.id)), to_json(asdict(options))]
    # From the package's own folder, so that the worker is this evalui even where that is not installed.
    command, folder = [sys.executable, "-m", "evalui.pipeline.worker", *arguments], Path(__file__).parents[2]
    subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL)


def is_running(db: Db, saved: Saved) -> bool:
    latest = runs.latest(db, saved.id)
    if latest is None or latest.outcome is not None:
        return False
    try:
        with evals.working_on(db, saved.id, wait=0):
            return not latest.stage and time.time() - latest.started < SECONDS_TO_START
    except Busy:
        return True


def first_requests(db: Db, saved: Saved) -> dict[str, dict[str, Any]]:
    """Exactly what each system would be sent for the first case."""
    case = next((placed.case for chunk in in_play(db, saved) for placed in chunk), None)
    return {s.name: Prompt(s).request(case) for s in saved.spec.systems if case and not s.outputs}
