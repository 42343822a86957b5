"""Ratings. A correction is a new row; only a panellist's withdrawal deletes any."""

import json
import time
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from evalui.records import Compact, to_json
from evalui.store.db import Db
from evalui.store.evals import Saved, Version
from evalui.store.queue import DEAL, Deal, as_deal

_answers = msgspec.json.Decoder(dict[int, Any]).decode


class Rating(Compact):
    deal: Deal
    answers: dict[int, Any]  # by criterion id
    comment: str
    flag: bool
    skip: bool
    seconds: float | None
    created: float


_RATING = f"{DEAL}, answers, comment, flag, skip, seconds, ratings.created"
# Whose word counts in a pool: its own raters, and among the reviewers also the panels that the owner has let in.
_COUNTED = """not excluded and role not in ('rehearsal', 'judge') and pool_id in (
    select id from pools where id = :pool or pooled and eval_id = (
      select eval_id from pools where id = :pool and panel is null))"""


def _rating(row: Any) -> Rating:
    return Rating(as_deal(row), _answers(row[8]), *row[9:])


def add(db: Db, uid: str, rating: Rating) -> bool:
    """False if it is there already."""
    answers = json.dumps(rating.answers, ensure_ascii=False)
    values = [rating.deal.id, uid, answers, rating.comment, rating.flag, rating.skip, rating.seconds, time.time()]
    return bool(db.run("insert or ignore into ratings values (null, ?, ?, ?, ?, ?, ?, ?, ?)", values).rowcount)


def exists(db: Db, deal_id: int, uid: str) -> bool:
    return bool(db.value("select 1 from ratings where deal_id = ? and uid = ?", [deal_id, uid]))


def count_on(db: Db, deal_id: int) -> int:
    return int(db.value("select count(*) from ratings where deal_id = ?", [deal_id]))


def on_item(db: Db, pool_id: int, item_id: int) -> tuple[list[Rating], list[Deal], set[int]]:
    """The ratings that count, oldest first; the pool's own deals now held; and who else has had the item."""
    rated, holding, others = [], [], set()
    for *row, its_pool, counts in db.run(
        f"""select {_RATING}, pool_id, {_COUNTED}
            from deals indexed by deals_of_item cross join raters on raters.id = rater_id
            left join ratings on deal_id = deals.id where item_id = :item and state != 'lapsed' order by ratings.id""",
        {"pool": pool_id, "item": item_id},
    ):
        if not counts:
            others.add(row[1])
        elif row[8] is not None:
            rated.append(_rating(row))
        elif its_pool == pool_id:  # a panellist who has walked away must not keep a place from the reviewers
            holding.append(as_deal(row))
    return rated, holding, others


def counted(db: Db, pool_id: int) -> Iterator[Rating]:
    """Oldest first."""
    sql = f"""select {_RATING} from ratings cross join deals on deals.id = deal_id
              where rater_id in (select id from raters where {_COUNTED}) order by ratings.id"""
    return map(_rating, db.run(sql, {"pool": pool_id}))


def rated_items(db: Db, pool_id: int) -> set[int]:
    sql = f"select item_id from raters cross join deals on rater_id = raters.id where {_COUNTED} and state = 'rated'"
    return set(db.column(sql, {"pool": pool_id}))


def by_raters(db: Db, raters: Iterable[int]) -> Iterator[Rating]:
    """Oldest first, whether they count or not."""
    sql = f"""select {_RATING} from ratings cross join deals on deals.id = deal_id
              where rater_id in (select value from json_each(?)) order by ratings.id"""
    return map(_rating, db.run(sql, [json.dumps(list(raters))]))


def latest_on(db: Db, deal_id: int) -> Rating | None:
    sql = f"select {_RATING} from deals join ratings on deal_id = deals.id where deals.id = ? order by ratings.id desc"
    row = db.one(sql, [deal_id])
    return row and _rating(row)


def history(db: Db, rater_id: int, adjudicating: bool, before: int | None, most: int) -> list[Rating]:
    rows = db.run(
        f"""select {_RATING} from deals
            join ratings on ratings.id = (select max(id) from ratings where deal_id = deals.id)
            where rater_id = ? and number < coalesce(?, number + 1) and (purpose = 'adjudication') = ?
            order by number desc limit ?""",
        [rater_id, before, adjudicating, most],
    )
    return list(map(_rating, rows))


def count_adjudicated(db: Db, rater_id: int) -> int:
    sql = "select count(*) from deals where rater_id = ? and purpose = 'adjudication' and state = 'rated'"
    return int(db.value(sql, [rater_id]))


def referred(db: Db, item_id: int) -> float | None:
    when: float | None = db.value("select referred from picks where item_id = ?", [item_id])
    return when


def stamp(db: Db, eval_id: int) -> tuple[Any, ...]:
    """Changes whenever a figure that rests on people could."""
    totals = db.one(
        """select count(*), total(raters.id), total(dealt), total(excluded * raters.id), total(pooled), total(overlap)
           from raters join pools on pools.id = pool_id where eval_id = ?""",
        [eval_id],
    )
    return (db.value("select max(id) from ratings"), db.value("select max(referred) from picks"), *totals)


def exists_on_item(db: Db, item_id: int, uid: str) -> bool:
    sql = "select 1 from deals join ratings on deal_id = deals.id where item_id = ? and uid = ?"
    return bool(db.value(sql, [item_id, uid]))


def is_answered(db: Db, saved: Saved, version: Version) -> bool:
    """Whether a rater, a panellist or a judge has answered the criterion in its present meaning."""
    asked = "exists (select 1 from json_each(answers) where key in (select value from json_each(:ids)))"
    sql = f"""select exists (
                select 1 from pools cross join raters on pool_id = pools.id cross join deals on rater_id = raters.id
                cross join ratings on deal_id = deals.id where eval_id = :eval and {asked}
              ) or exists (
                select 1 from judges cross join judgements on judge_id = judges.id where eval_id = :eval and {asked}
              )"""
    ids = [str(other.id) for other in saved.versions.values() if other.meaning == version.meaning]
    return bool(db.value(sql, {"eval": saved.id, "ids": to_json(ids)}))
