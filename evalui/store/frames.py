"""Queries for reports."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from evalui.records import to_json
from evalui.store.db import Db
from evalui.store.evals import Saved, block

# The columns that `results` and `pairs` give, with their types in pandas. An id that is lacking is 0.
RESULT_TYPES = {
    **dict.fromkeys(["system_id", "position", "repeat", "case_id", "output_id", "item_id"], "int64"),
    **dict.fromkeys(["status", "lane", "expertise"], "str"),
    "held_out": "bool",
    "judge": "float",
    "judge_alone": "float",
}
PAIR_TYPES = {**dict.fromkeys(["position", "first", "second", "item_id"], "int64"), "expertise": "str"}

_ITS_CAUSE = "causes.slot = outputs.slot and causes.digest = coalesce(outputs.digest, 0)"
_SCORED = "plan = ? and results.system_id = ? and held_out = ?"
_CUT_OFF = "'max_tokens', 'model_context_window_exceeded'"


class Scored(NamedTuple):
    """The results that one score rests on."""

    plan: int
    system_id: int
    held_out: bool


class Compared(NamedTuple):
    expected: str
    answer: str
    passed: bool
    times: int


class Stored(NamedTuple):
    """An output with how it was made."""

    output: str | None
    error: str | None
    stop_reason: str | None
    model: str | None
    input_tokens: int | None
    output_tokens: int | None
    seconds: float | None
    cost: float | None
    created: float
    cause: str | None


class Usage(NamedTuple):
    cost: float | None  # for all its outputs; None unless each has a price
    seconds: float | None  # the mean
    cut_off: int
    refused: int


def results(db: Db, plan: int) -> Iterable[Any]:
    return db.run(
        """select system_id, position, repeat, case_id, coalesce(output_id, 0), coalesce(item_id, 0),
                  status, coalesce(lane, ''), expertise, held_out, judge, judge_alone
           from results where plan = ?""",
        [plan],
    )


def pairs(db: Db, saved: Saved) -> Iterable[Any]:
    return db.run(
        """select pairs.position, first, second, coalesce(pairs.item_id, 0), coalesce(expertise, '') from pairs
           left join queue on pool_id = ? and queue.item_id = pairs.item_id where plan = ?""",
        [saved.pool, saved.plan],
    )


def checked(db: Db, plan: int, places: Sequence[tuple[int, int, int]]) -> list[tuple[str | None, str | None]]:
    """For each (system, position, repeat) of a few hundred: the answer that was compared, and the checks' verdicts."""
    return db.all(
        f"""select answer, verdicts from (values {", ".join(["(?, ?, ?)"] * len(places))})
            left join results on (plan, system_id, position, repeat) = ({plan:d}, column1, column2, column3)""",
        list(chain.from_iterable(places)),
    )


def answers(db: Db, scored: Scored) -> dict[int, str]:
    """By output."""
    return dict(db.run(f"select output_id, answer from results where {_SCORED} and answer is not null", scored))


def expects_more_than(db: Db, scored: Scored, most: int) -> bool:
    """Whether there are more different expected answers than that."""
    sql = f"select distinct expected from results where {_SCORED} and expected is not null limit 1 offset {most:d}"
    return db.one(sql, scored) is not None


def compared(db: Db, scored: Scored) -> list[Compared]:
    rows = db.run(
        f"""select expected, coalesce(answer, ''), status = 'pass', count(*) from results
            where {_SCORED} and expected is not null and status != 'waiting' group by 1, 2, 3 order by min(position)""",
        scored,
    )
    return list(map(Compared._make, rows))


def outputs(db: Db, ids: Iterable[int]) -> dict[int, Stored]:
    rows = db.run(
        f"""select outputs.id, text, {", ".join(Stored._fields[1:])} from outputs
            left join texts on texts.id = text_id left join causes on {_ITS_CAUSE}
            where outputs.id in (select value from json_each(?))""",
        [to_json(list(ids))],
    )
    return {row[0]: Stored._make(row[1:]) for row in rows}


def usage(db: Db, scored: Scored) -> Usage:
    row = db.one(
        f"""select iif(count(cost) = count(*), sum(cost), null), avg(seconds),
                   count(*) filter (where stop_reason in ({_CUT_OFF})), count(*) filter (where stop_reason = 'refusal')
            from results join outputs on outputs.id = output_id where {_SCORED} and text_id is not null""",
        scored,
    )
    return Usage._make(row)


def stopped_short(db: Db, system_id: int) -> list[int]:
    """The outputs that were refused or cut off."""
    sql = f"select id from outputs where system_id = ? and stop_reason in ('refusal', {_CUT_OFF})"
    return db.column(sql, [system_id])


def keys(db: Db, case_ids: Iterable[int]) -> dict[int, str]:
    sql = "select id, key from cases where id in (select value from json_each(?))"
    return dict(db.run(sql, [to_json(list(case_ids))]))


def set_cause(db: Db, output_id: int, cause: str) -> None:
    """An empty one takes the mark off."""
    with db.write():
        sql = "insert or replace into causes select slot, coalesce(digest, 0), ? from outputs where id = ?"
        db.run(sql, [cause.strip(), output_id])
        db.run("delete from causes where cause = ''")


def causes(db: Db, eval_id: int) -> dict[int, str]:
    """By output."""
    sql = f"""select outputs.id, cause from causes cross join systems
              cross join outputs on system_id = systems.id and {_ITS_CAUSE}
              where causes.slot between ?1 and ?2 and systems.id between ?1 and ?2"""
    return dict(db.all(sql, block(eval_id)))
