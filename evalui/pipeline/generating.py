"""The calls that an eval's systems still have to make."""

from collections.abc import Iterator
from typing import Any

from evalui.llm.calls import Call
from evalui.pipeline.outputs import Finder, Slot, in_play
from evalui.records import Reply
from evalui.store import Db, cases, evals, staging
from evalui.store.evals import Saved


class Generation:
    name = "Generating"

    def __init__(self, db: Db, saved: Saved, first: int | None = None) -> None:
        """With `first`, only that many cases are taken."""
        self.db, self.saved, self.first = db, saved, first
        self.finders = [Finder(db, s) for s in cases.systems(db, saved.id) if s.current and not s.spec.outputs]
        self._writer: staging.Writer | None = None

    def _unfilled(self) -> Iterator[tuple[Finder, Slot]]:
        """Case by case, so that a run cut short leaves the systems comparable."""
        taken = 0
        for chunk in in_play(self.db, self.saved) if self.finders else ():
            chunk = chunk if self.first is None else chunk[: self.first - taken]
            taken += len(chunk)
            slots = [(f, s) for f in self.finders for s in f.slots(chunk) if not (s.output and s.output.text_id)]
            yield from sorted(slots, key=lambda entry: entry[1].placed.position)
            if taken == self.first:
                return

    def count(self) -> int:
        return sum(1 for _ in self._unfilled())

    def calls(self) -> Iterator[Call]:
        for finder, slot in self._unfilled():
            assert finder.prompt
            ticket = [finder.system.id, slot.placed.slot, slot.repeat, slot.inputs, slot.placed.id]
            yield Call(ticket, finder.prompt.request(slot.placed.case))

    def store(self, replies: list[tuple[Any, Reply]]) -> None:
        self._writer = self._writer or staging.Writer(self.db, self.saved.id)
        for (system, slot, repeat, inputs, case_id), reply in replies:
            self._writer.reply(system, slot, repeat, inputs, case_id, reply)
        with self.db.write():
            self._writer.flush()
            evals.touch(self.db, self.saved.id)
