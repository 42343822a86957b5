"""The judge's replies."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from evalui.records import Compact, Reply, to_json
from evalui.store.db import Db

_answers = msgspec.json.Decoder(dict[int, tuple[Any, str]]).decode


class Judgement(Compact):
    item_id: int
    swapped: bool
    answers: dict[int, tuple[Any, str]]  # criterion id to (value, reason); the value is None where it gave no verdict
    error: str | None  # set where the call failed, so that it is made again


def add(db: Db, judge_id: int, judgement: Judgement, reply: Reply) -> None:
    answers, now = to_json(judgement.answers), time.time()
    row = [judge_id, judgement.item_id, judgement.swapped, answers, reply.text, judgement.error, reply.cost, now]
    db.run("insert into judgements values (null, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def of(db: Db, judge_id: int | None, items: Iterable[int] | None = None) -> Iterator[Judgement]:
    """In the order in which they came."""
    among = "" if items is None else "and item_id in (select value from json_each(:items))"
    for item_id, swapped, answers, error in db.all(
        f"select item_id, swapped, answers, error from judgements where judge_id = :judge {among} order by id",
        {"judge": judge_id, "items": to_json(list(items or ()))},
    ):
        yield Judgement(item_id, bool(swapped), _answers(answers), error)


def items(db: Db, judge_ids: Iterable[int]) -> list[int]:
    """Those on which any of these judges has been called."""
    sql = "select distinct item_id from judgements where judge_id in (select value from json_each(?))"
    return db.column(sql, [to_json(list(judge_ids))])


def unsure(db: Db, judge_id: int | None) -> list[int]:
    """Items that may lack a verdict: a call failed, an answer is null, or it is a pair, whose orders may differ."""
    sql = """select item_id from judgements
             where judge_id = ? and (error is not null or swapped or instr(answers, '[null'))"""
    return db.column(sql, [judge_id])


def exist(db: Db, judge_id: int | None) -> bool:
    return bool(db.value("select 1 from judgements where judge_id = ?", [judge_id]))
