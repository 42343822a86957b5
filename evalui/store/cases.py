"""Reading cases, and the versions of systems with their outputs."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from typing import NamedTuple

from evalui.records import Case, Compact, from_json, to_json
from evalui.spec import System
from evalui.store.db import Db
from evalui.store.evals import block

CHUNK = 1000
_PLACED = "select position, number, id, slot, key, fields from case_rows join cases on id = case_id where case_set = ?"


class Placed(Compact):
    """A case in today's order."""

    position: int
    number: int
    id: int
    slot: int
    case: Case


class SystemVersion(NamedTuple):
    id: int
    number: int
    version: int
    spec: System
    current: bool
    created: float

    @property
    def title(self) -> str:
        return self.spec.name if self.current else f"{self.spec.name}@{self.number}"


class Output(Compact):
    id: int
    slot: int
    repeat: int
    inputs: int | None
    text_id: int | None  # None where the call failed
    digest: int
    text: str


def _placed(rows: Iterable[tuple[int, int, int, int, str, str]]) -> list[Placed]:
    return [Placed(place, row, id_, slot, Case(key, from_json(cells))) for place, row, id_, slot, key, cells in rows]


def chunks(db: Db, case_set: int, size: int = CHUNK, after: int = -1) -> Iterator[list[Placed]]:
    """No cursor stays open between chunks, so the caller can write. `after` is a position."""
    while chunk := _placed(db.run(f"{_PLACED} and position > ? order by position limit ?", [case_set, after, size])):
        yield chunk
        after = chunk[-1].position


def each(db: Db, case_set: int) -> Iterator[Placed]:
    return (placed for chunk in chunks(db, case_set) for placed in chunk)


def count(db: Db, case_set: int) -> int:
    return int(db.value("select coalesce(max(position) + 1, 0) from case_rows where case_set = ?", [case_set]))


def by_key(db: Db, case_set: int, keys: Iterable[str]) -> dict[str, Placed]:
    rows = db.run(f"{_PLACED} and key in (select value from json_each(?))", [case_set, to_json(list(keys))])
    return {placed.case.key: placed for placed in _placed(rows)}


def by_id(db: Db, ids: Iterable[int]) -> dict[int, Case]:
    rows = db.run("select id, key, fields from cases where id in (select value from json_each(?))", [to_json([*ids])])
    return {id_: Case(key, from_json(fields)) for id_, key, fields in rows}


def index(db: Db, case_set: int | None) -> dict[str, tuple[int, int]]:
    """Key to (id, slot)."""
    rows = db.run("select key, id, slot from case_rows join cases on id = case_id where case_set = ?", [case_set])
    return {key: (id_, slot) for key, id_, slot in rows}


def history(db: Db, eval_id: int) -> tuple[dict[str, int], dict[int, int]]:
    """The slot of each key that there has ever been, and the id of each version."""
    slots, ids = {}, {}
    for id_, key, slot, version in db.run(
        "select id, key, slot, version from cases where id between ? and ?", block(eval_id)
    ):
        slots[key], ids[version] = slot, id_
    return slots, ids


def put(db: Db, case_set: int, position: int, case_id: int, number: int, given_id: int | None) -> None:
    sql = "insert or replace into case_rows values (?, ?, ?, ?, ?)"
    db.run(sql, [case_set, position, case_id, number, given_id])


def as_given(db: Db, case_set: int | None) -> dict[str, int]:
    """For each case whose expected answer is from ratings: its key, and the id of its version without that."""
    return dict(db.run("select key, id from case_rows join cases on id = given_id where case_set = ?", [case_set]))


def systems(db: Db, eval_id: int) -> list[SystemVersion]:
    """Today's systems in the eval file's order, and then the retired versions."""
    rows = db.all(
        """select id, number, version, spec, place is not null, created from systems
           where id between ? and ? and number is not null order by place is null, place, name, number""",
        block(eval_id),
    )
    return [
        SystemVersion(id_, number, version, System.model_validate(json.loads(spec)), bool(current), created)
        for id_, number, version, spec, current, created in rows
    ]


def make_current(db: Db, eval_id: int, chosen: Sequence[tuple[int, System]], replaces: dict[int, int]) -> None:
    """`replaces` maps a new version to the one whose number it takes over."""
    db.run("update systems set place = null where id between ? and ?", block(eval_id))
    for new, old in replaces.items():
        db.run("update systems set number = (select number from systems where id = ?) where id = ?", [old, new])
        db.run("update systems set number = null where id = ?", [old])
    for place, (id_, system) in enumerate(chosen):
        db.run(
            """update systems set place = ?, spec = ?, number = coalesce(number,
                 (select coalesce(max(number), 0) + 1 from systems where name = ? and id between ? and ?))
               where id = ?""",
            [place, system.model_dump_json(), system.name, *block(eval_id), id_],
        )


def outputs(db: Db, system_id: int, slots: Sequence[int], *, with_text: bool) -> list[Output]:
    """In the order in which they were stored."""
    text = "coalesce((select text from texts where texts.id = text_id), '')" if with_text else "''"
    rows = db.run(
        f"""select id, slot, repeat, inputs, text_id, digest, {text} from outputs
            where system_id = ? and slot in (select value from json_each(?)) order by slot, id""",
        [system_id, to_json(slots)],
    )
    return list(starmap(Output, rows))


def digests(db: Db, system_id: int | None) -> dict[tuple[int, int], tuple[int, int]]:
    """(slot, repeat) to (digest, text id), for a system that came from a file. A failed call's digest is 0."""
    rows = db.run("select slot, repeat, coalesce(digest, 0), text_id from outputs where system_id = ?", [system_id])
    return {(slot, repeat): (digest, text_id) for slot, repeat, digest, text_id in rows}
