"""Making a stage's calls, at once or in batches, within the spending cap and until cancelled."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Protocol

from evalui.errors import EvaluiError, RunStopped
from evalui.llm import batches, prices
from evalui.llm.calls import Call, call_all
from evalui.records import Reply, counted
from evalui.store import Db, runs
from evalui.store.evals import Saved

LONGEST_POLL = 30  # seconds
CANCELLED = "Cancelled. What was done is kept, and the next run does the rest."


class Stage(Protocol):
    name: str

    def count(self) -> int: ...

    def calls(self) -> Iterator[Call]: ...

    def store(self, replies: list[tuple[Any, Reply]]) -> None: ...


def estimate(stage: Stage, count: int, saved: Saved, *, batch: bool = False) -> str:
    """The calls that are left and what they should cost, in words, from the first few hundred."""
    costs = [prices.estimate(call.params, saved.spec.prices) for call in islice(stage.calls(), 200)]
    if None in costs:
        return f"{stage.name}: {counted(count, 'call')}, at a price that is not known."
    scale = count / len(costs) * (prices.BATCH_SHARE if batch else 1)
    low, most = (scale * sum(cost[end] for cost in costs if cost) for end in (0, 1))
    return f"{stage.name}: {counted(count, 'call')}, for ${low:,.2f} to ${max(most, 0.01):,.2f}."


@dataclass
class Caller:
    db: Db
    saved: Saved
    concurrency: int
    batch: bool
    report: Callable[[str, int, int], bool]  # takes progress, and says whether the run has been cancelled
    made: int = 0
    spent: float = 0
    priced: bool = True
    failures: list[str] = field(default_factory=list)
    _cancelled: bool = False

    def complete(self, stage: Stage, total: int) -> None:
        """Raises RunStopped if it has to end early. All that was paid for is stored by then."""
        if runs.batches(self.db, self.saved.id, stage.name):  # of an earlier run, and not to be paid for twice
            self._await_batches(stage)
            total = stage.count()
        if not total:
            return
        self._require_prices()
        if self.batch:
            self._in_batches(stage)
        else:
            self._at_once(stage, total)

    def _require_prices(self) -> None:
        """The judge's too, before generation is paid for."""
        spec = self.saved.spec
        called = [*(system.model for system in spec.systems if not system.outputs), spec.judge and spec.judge.model]
        for model in called if spec.spend_cap else ():
            if isinstance(model, str) and prices.cost(model, 1, 1, spec.prices) is None:
                raise EvaluiError(f"A spending cap needs the price of {model}. Give it under [prices].")

    def _keep(self, stage: Stage, replies: list[tuple[Any, Reply]]) -> None:
        if replies:
            stage.store(replies)
        for _, reply in replies:
            self.made += 1
            self.spent += reply.cost or 0
            self.priced &= bool(reply.error) or reply.cost is not None
            if reply.error:
                self.failures.append(reply.error)

    def _most(self, call: Call) -> float:
        cost = prices.estimate(call.params, self.saved.spec.prices) if self.saved.spec.spend_cap else None
        return cost[1] * (prices.BATCH_SHARE if self.batch else 1) if cost else 0

    def _rounds(self, stage: Stage) -> Iterator[Iterator[Call]]:
        """Under a cap, calls go out in rounds that would fit what is left of it even if each used all its tokens."""
        calls, cap = stage.calls(), self.saved.spec.spend_cap
        waiting = next(calls, None)

        def affordable(left: float) -> Iterator[Call]:
            nonlocal waiting
            while waiting and (left := left - self._most(waiting)) >= 0:
                yield waiting
                waiting = next(calls, None)

        while waiting:
            if cap and self.spent + self._most(waiting) > cap:
                raise RunStopped(f"Stopped within the spending cap of ${cap:g} a run. Raise `spend_cap`, or run again.")
            yield affordable(cap - self.spent if cap else 0)

    def _at_once(self, stage: Stage, total: int) -> None:
        before = self.made
        settings: dict[str, Any] = {"concurrency": self.concurrency, "prices": self.saved.spec.prices}
        for calls in self._rounds(stage):
            for finished in call_all(calls, should_stop=lambda: self._cancelled, **settings):
                self._keep(stage, [(call.ticket, reply) for call, reply in finished])
                self._cancelled = self.report(stage.name, self.made - before, total)
            if self._cancelled:
                raise RunStopped(CANCELLED)

    def _in_batches(self, stage: Stage) -> None:
        for calls in self._rounds(stage):
            for batch_id, tickets in batches.submit(calls):
                runs.add_batch(self.db, self.saved.id, stage.name, batch_id, tickets)
            self._await_batches(stage)

    def _await_batches(self, stage: Stage) -> None:
        pending = runs.batches(self.db, self.saved.id, stage.name)
        total, pause = sum(map(len, pending.values())), 0.1
        while pending:
            for batch_id in list(pending):
                with suppress(batches.Gone):
                    if not batches.has_ended(batch_id):
                        continue
                    self._collect(stage, batch_id, pending[batch_id])
                runs.drop_batch(self.db, batch_id)
                del pending[batch_id]
            until, pause = time.monotonic() + pause, min(2 * pause, LONGEST_POLL)
            while pending and time.monotonic() < until:
                done = total - sum(map(len, pending.values()))
                if self.report(f"{stage.name} in batches", done, total) and not self._cancelled:
                    self._cancelled, pause = True, 0.1
                    for batch_id in pending:
                        batches.cancel(batch_id)
                time.sleep(0.1)
        if self._cancelled:
            raise RunStopped(CANCELLED)

    def _collect(self, stage: Stage, batch_id: str, tickets: list[Any]) -> None:
        replies = dict(batches.results(batch_id, self.saved.spec.prices))
        lost = Reply(error="The batch ended without a result for this call.")
        with self.db.write():
            self._keep(stage, [(ticket, replies.get(index, lost)) for index, ticket in enumerate(tickets)])
            runs.drop_batch(self.db, batch_id)
