"""A plan is one routing of every output. It is written beside the last one and takes over when it is whole."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from msgspec.structs import astuple

from evalui.records import Compact
from evalui.store import bulk, evals
from evalui.store.db import Db

BATCH = 5000
LAST_ID = 2**63 - 1


class Result(Compact):
    """A row of `results`."""

    system_id: int
    position: int
    repeat: int
    case_id: int
    output_id: int | None = None
    item_id: int | None = None
    status: str = "missing"  # or waiting, error; or pass, fail, format where code settled it; or rest
    held_out: bool = False
    lane: str | None = None
    expertise: str = ""
    judge: bool | None = None
    judge_alone: bool | None = None
    expected: str | None = None
    answer: str | None = None
    verdicts: str | None = None


class Pair(Compact):
    position: int
    first: int
    second: int
    item_id: int | None


class Want(Compact):
    """An item, and what people are to do with it."""

    item_id: int
    case_id: int
    position: int
    shown: str
    expertise: str
    wanted: int  # raters
    asks: str  # criterion ids, as JSON
    purpose: str = "regular"
    judged: bool = False
    unjudged: bool = False  # whether it still lacks an answer from the judge
    budgeted: bool = False  # whether it competes for a place within the budget
    beyond: str = "[]"  # what is asked if it gets no such place
    text_id: int | None = None
    system: str | None = None
    other_text_id: int | None = None
    other_system: str | None = None


@dataclass
class Part:
    """The plan for some of the cases."""

    results: list[Result] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    wants: dict[int, Want] = field(default_factory=dict)  # by item


def begin(db: Db, saved: evals.Saved) -> int:
    """The plan before today's goes only now, as a page may have been reading it when it was replaced."""
    for table in ("results", "pairs"):
        evals.delete_all_but(db, saved.id, table, "plan", saved.plan)
    for table, key in (("found", ""), ("wants", "integer primary key")):  # as they come, and by id
        db.run(f"drop table if exists temp.{table}")
        db.run(f"create temp table {table} (item_id {key}, {', '.join(Want.__struct_fields__[1:])})")
    low, _ = evals.block(saved.id)
    while (plan := low + secrets.randbelow(evals.BLOCK)) == saved.plan:
        pass
    return plan


def add(db: Db, plan: int, part: Part) -> None:
    with db.write():
        bulk.insert(db, "results", [(plan, *astuple(result)) for result in part.results])
        bulk.insert(db, "pairs", [(plan, *astuple(pair)) for pair in part.pairs])
    with db.read():  # a temporary table needs no write lock
        bulk.insert(db, "temp.found", list(map(astuple, part.wants.values())))


def shuffle(db: Db) -> None:
    """Puts the wanted items in the order of their ids, once they have all been added."""
    db.run("insert into temp.wants select * from temp.found order by item_id")


def cutoff(db: Db, budget: int | None) -> int | None:
    """The last item within the budget; None if all are."""
    if budget is None:
        return None
    first_out = db.value("select item_id from temp.wants where budgeted order by item_id limit 1 offset ?", [budget])
    return first_out and int(first_out) - 1


def fill_queue(db: Db, saved: evals.Saved, cutoff: int | None, refresh: Callable[[int], None]) -> None:
    """Items go in by id, which keeps every batch to a few pages of the file."""
    low = 0
    asks = "iif(budgeted and item_id > :cutoff, beyond, asks)"
    while low <= LAST_ID:
        high = db.value("select item_id from temp.wants where item_id >= ? order by 1 limit 1 offset ?", [low, BATCH])
        span = {"low": low, "high": high or LAST_ID, "pool": saved.pool, "eval": saved.id, "cutoff": cutoff}
        with db.write():
            db.run(  # what is shown never changes, but the columns that are not, and the systems behind a text, may
                """insert into items
                   select item_id, :eval, case_id, shown, text_id, other_text_id, system, other_system, null
                   from temp.wants where item_id between :low and :high
                   on conflict do update set system = excluded.system, other_system = excluded.other_system,
                     case_id = iif(shown = excluded.shown, excluded.case_id, case_id)
                   where (case_id, system, other_system)
                     is not (excluded.case_id, excluded.system, excluded.other_system)""",
                span,
            )
            db.run("delete from queue where pool_id = :pool and item_id between :low and :high", span)
            db.run(
                f"""insert into queue (pool_id, item_id, position, asks, wanted, purpose, expertise, judged, lane, open)
                    select :pool, item_id, position, {asks}, wanted, purpose, expertise, judged,
                           purpose != 'hand_picked', {asks} != '[]'
                    from temp.wants where item_id between :low and :high""",
                span,
            )
            db.run("update raters set bookmark = 0 where pool_id = :pool", span)
            for item_id in db.column(
                """select item_id from deals where item_id between :low and :high
                   union select item_id from picks where item_id between :low and :high""",
                span,
            ):
                refresh(item_id)
        low = (high or LAST_ID) + 1
        db.let_others_write()


def count_unjudged(db: Db) -> int:
    return int(db.value("select count(*) from temp.wants where unjudged"))


def expertise(db: Db) -> list[str]:
    return db.column("select distinct expertise from temp.wants")


def python_verdict(db: Db, eval_id: int, digest: int) -> str | None:
    sql = "select verdict from python_verdicts where eval_id = ? and digest = ?"
    found: str | None = db.value(sql, [eval_id, digest])
    return found


def keep_python_verdicts(db: Db, eval_id: int, verdicts: Iterable[tuple[int, str]]) -> None:
    with db.write():
        db.many(f"insert or replace into python_verdicts values ({eval_id:d}, ?, ?)", verdicts)


def items_by_case(db: Db, saved: evals.Saved) -> dict[tuple[str, int | None, int | None], int]:
    """(case id, system, other system) to today's item, for first repeats, pairs and bare cases."""
    rows = db.run(
        """select key, first, second, item_id from (
             select position, system_id as first, null as second, item_id from results where plan = :plan and not repeat
             union all select position, first, second, item_id from pairs where plan = :plan
             union all select position, null, null, item_id from queue join items on id = item_id
               where pool_id = :pool and text_id is null)
           join case_rows using (position) join cases on id = case_id where case_set = :cases and item_id""",
        {"plan": saved.plan, "pool": saved.pool, "cases": saved.case_set},
    )
    return {(key, first, second): item_id for key, first, second, item_id in rows}
