"""Writing cases and outputs in short batches, so that raters never wait, and publishing them all at once."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import Any

from evalui.records import Case, Reply, to_json
from evalui.spec import System
from evalui.store import bulk, cases, evals
from evalui.store.db import Db

BATCH_ROWS = 2000
BATCH_CHARACTERS = 6_000_000
_TABLES = ("systems", "cases", "case_rows", "texts", "outputs")  # parents first
_NUMBERED = ("systems", "cases", "texts", "outputs")
_NOTHING_RECORDED = (None,) * 7


def digest_of(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1


class Writer:
    """Numbers rows itself, from its eval's block of ids. Whoever makes one holds that eval's lock."""

    def __init__(self, db: Db, eval_id: int) -> None:
        self.db, self.eval_id = db, eval_id
        sweep(db, eval_id)
        low, high = evals.block(eval_id)
        used = [db.value(f"select max(id) from {table} where id between ? and ?", [low, high]) for table in _NUMBERED]
        used.append(db.value("select case_set from evals where id = ?", [eval_id]))
        self.first_id: int = 1 + max(last or low for last in used)
        self.new_id = count(self.first_id).__next__
        self._rows: dict[str, list[tuple[Any, ...]]] = {table: [] for table in _TABLES}
        self._characters = 0
        self._began = time.time()

    @cached_property
    def _earlier_cases(self) -> tuple[dict[str, int], dict[int, int]]:
        return cases.history(self.db, self.eval_id)

    def system(self, system: System, version: int) -> int:
        id_ = self.new_id()
        self._rows["systems"].append((id_, system.name, None, version, system.model_dump_json(), None, self._began))
        return id_

    def case(self, case: Case) -> tuple[int, int]:
        """(id, slot). A version that is stored already is not stored again."""
        slots, ids = self._earlier_cases
        fields = to_json(case.fields)
        version = digest_of(f"{case.key}\n{fields}")
        if version in ids:
            return ids[version], slots[case.key]
        id_ = self.new_id()
        slot = slots.get(case.key, id_)
        self._rows["cases"].append((id_, case.key, slot, version, fields))
        self._characters += len(fields)
        return id_, slot

    def place(self, case_set: int, position: int, case_id: int, number: int) -> None:
        self._rows["case_rows"].append((case_set, position, case_id, number, None))

    def text(self, text: str) -> int:
        id_ = self.new_id()
        self._rows["texts"].append((id_, text))
        self._characters += len(text)
        return id_

    def output(self, system: int, slot: int, repeat: int, case_id: int, text_id: int, digest: int) -> None:
        """One of which only the text is known."""
        row = (self.new_id(), system, slot, repeat, None, case_id, text_id, digest, *_NOTHING_RECORDED, self._began)
        self._rows["outputs"].append(row)

    def reply(self, system: int, slot: int, repeat: int, inputs: int | None, case_id: int, reply: Reply) -> None:
        """An output with how it was made, or a failed call."""
        text = (None, None) if reply.error else (self.text(reply.text), digest_of(reply.text))
        usage = (reply.model, reply.input_tokens, reply.output_tokens, reply.seconds, reply.cost, time.time())
        row = (self.new_id(), system, slot, repeat, inputs, case_id, *text, reply.error, reply.stop_reason, *usage)
        self._rows["outputs"].append(row)

    def flush_if_full(self, rows_so_far: int) -> bool:
        if full := rows_so_far % BATCH_ROWS == 0 or self._characters > BATCH_CHARACTERS:
            self.flush()
        return full

    def flush(self) -> None:
        with self.db.write():
            for table, rows in self._rows.items():
                bulk.insert(self.db, table, rows)
                rows.clear()
        self._characters = 0


@contextmanager
def staged(db: Db, eval_id: int) -> Iterator[Writer]:
    """What is written inside is swept away, now or after a crash, unless `publishing` is reached."""
    writer = Writer(db, eval_id)
    evals.update(db, eval_id, staged_from=writer.first_id)
    try:
        yield writer
    finally:
        sweep(db, eval_id)


@contextmanager
def publishing(writer: Writer) -> Iterator[None]:
    writer.flush()
    with writer.db.write():
        yield
        evals.update(writer.db, writer.eval_id, staged_from=None)


def sweep(db: Db, eval_id: int) -> None:
    """Deletes what was staged and never published, and the orders of cases that a later one has replaced."""
    first_id, case_set = db.one("select staged_from, case_set from evals where id = ?", [eval_id])
    evals.delete_all_but(db, eval_id, "case_rows", "case_set", case_set)
    if first_id is None:
        return
    _, last_id = evals.block(eval_id)
    with db.deleting_in_bulk():
        for table in reversed(_NUMBERED):
            batch = f"delete from {table} where id in (select id from {table} where id between ? and ? limit ?)"
            while db.run(batch, [first_id, last_id, BATCH_ROWS]).rowcount:
                db.let_others_write()
    evals.update(db, eval_id, staged_from=None)
