"""The queue's rows, and the deals that hand them to raters."""

import json
import secrets
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from evalui.records import Compact
from evalui.store.db import Db


class Entry(NamedTuple):
    item_id: int
    asks: list[int]  # criterion ids
    wanted: int  # how many raters
    purpose: str
    lane: int  # lower lanes are dealt first
    expertise: str


class Deal(Compact):
    id: int
    rater_id: int
    number: int
    item_id: int
    asks: dict[int, str]  # criterion id to purpose
    purpose: str
    flipped: bool  # whether a pair is shown with its second output on the left
    state: str  # held, lapsed, rated or skipped


class Dealt(NamedTuple):
    """An item's deals, taken together."""

    item_id: int
    shuffled: bool  # whether the shuffle brought it up, as against someone's choice
    skipped: bool
    asked: list[int]  # criterion ids, in any deal
    asks: list[int]  # in the queue today


class Totals(NamedTuple):
    """Of the items for people that need one expertise."""

    expertise: str
    items: int
    wanted: int  # ratings
    open: int
    disputed: int


_ENTRY = ", ".join(Entry._fields)
DEAL = ", ".join(f"deals.{name}" for name in Deal.__struct_fields__)
# Lane 0, and then the rest from the rater's bookmark: one who is far ahead does not walk past all they have rated.
_OPEN_TO = " union all ".join(
    f"""select lane, item_id from queue indexed by next_up
        where pool_id = :pool and expertise = :tag and open and not instr(barred, ',' || :rater || ',') and {part}"""
    for part in ("lane = 0", "lane = 1 and item_id >= :bookmark", "lane > 1")
)
# Millions of rows hold the same few lists of criteria, so each text is parsed once.
_parsed = lru_cache(maxsize=1024)(json.loads)


@lru_cache(maxsize=1024)
def _purposes(text: str) -> dict[int, str]:
    return {int(id_): purpose for id_, purpose in json.loads(text).items()}


def _entry(row: Any) -> Entry:
    item_id, asks, wanted, purpose, lane, expertise = row
    return Entry(item_id, _parsed(asks), wanted, purpose, lane, expertise)


def as_deal(row: Any) -> Deal:
    """From a row that begins with the columns in DEAL."""
    id_, rater_id, number, item_id, asks, purpose, flipped, state = row[:8]
    return Deal(id_, rater_id, number, item_id, _purposes(asks), purpose, flipped, state)


def entry(db: Db, pool_id: int, item_id: int) -> Entry | None:
    row = db.one(f"select {_ENTRY} from queue where pool_id = ? and item_id = ?", [pool_id, item_id])
    return row and _entry(row)


def entries(db: Db, pool_id: int, items: Iterable[int]) -> dict[int, Entry]:
    """In the order of their cases."""
    rows = db.run(
        f"""select {_ENTRY} from queue where pool_id = ? and item_id in (select value from json_each(?))
            order by position, item_id""",
        [pool_id, json.dumps(list(items))],
    )
    return {row[0]: _entry(row) for row in rows}


def items(db: Db, pool_id: int) -> list[int]:
    return db.column("select item_id from queue where pool_id = ? order by position, item_id", [pool_id])


def for_the_judge(db: Db, pool_id: int) -> list[int]:
    """In the shuffle's order, so that a run cut short has judged the items that people see first."""
    return db.column("select item_id from queue where pool_id = ? and judged order by item_id", [pool_id])


def _each_tag(db: Db, pool_id: int, expertise: Iterable[str], rater_id: int, most: int) -> list[dict[str, Any]]:
    """The parameters of _OPEN_TO. One query for each tag reads the index in order, which one for all would not."""
    bookmark = db.value("select bookmark from raters where id = ?", [rater_id]) or 0
    return [
        {"pool": pool_id, "tag": tag, "rater": str(rater_id), "bookmark": bookmark, "most": most} for tag in expertise
    ]


def next_up(db: Db, pool_id: int, expertise: Iterable[str], rater_id: int, most: int) -> list[tuple[int, int]]:
    """(lane, item) of the first items that the rater could take."""
    found = []
    for parameters in _each_tag(db, pool_id, expertise, rater_id, most):
        found += db.all(f"{_OPEN_TO} order by 1, 2 limit :most", parameters)
    return sorted(found)[:most]


def count_open(db: Db, pool_id: int, expertise: Iterable[str], rater_id: int, most: int) -> int:
    count = 0
    for parameters in _each_tag(db, pool_id, expertise, rater_id, most):
        count += db.value(f"select count(*) from ({_OPEN_TO} limit :most)", parameters)
    return min(count, most)


def mark(db: Db, pool_id: int, item_id: int, is_open: bool, disputed: bool, barred: Iterable[int]) -> None:
    """An open item draws back the bookmark of each rater who has passed it and could take it."""
    listed = f",{','.join(map(str, barred))},"
    values = {"pool": pool_id, "item": item_id, "open": is_open, "disputed": disputed, "barred": listed}
    db.run(
        """update queue set open = :open, disputed = :disputed, barred = :barred
           where pool_id = :pool and item_id = :item""",
        values,
    )
    if is_open:
        db.run(
            """update raters set bookmark = :item
               where pool_id = :pool and bookmark > :item and not instr(:barred, ',' || id || ',')""",
            values,
        )


def recount_for_panel(db: Db, pool_id: int, item_id: int) -> None:
    """An item's lane is how many have or had it, so the least covered come first. Only ratings can close it."""
    db.run(
        """update queue set (lane, open, barred) = (
             select total(state != 'skipped' and not excluded), total(state = 'rated' and not excluded) < queue.wanted,
                    ',' || coalesce(group_concat(rater_id), '') || ','
             from deals indexed by deals_of_item cross join raters on raters.id = rater_id
             where deals.item_id = :item and state != 'lapsed' and raters.pool_id = :pool and role = 'panellist')
           where pool_id = :pool and item_id = :item""",
        {"pool": pool_id, "item": item_id},
    )


def disputed(db: Db, pool_id: int, expertise: Iterable[str], rater_id: int, most: int) -> list[int]:
    """Disputes that nobody else has in hand, and that this lead has not put aside."""
    return db.column(
        """select item_id from queue indexed by disputes
           where pool_id = ? and disputed and expertise in (select value from json_each(?)) and not exists (
             select 1 from deals where deals.item_id = queue.item_id and deals.purpose = 'adjudication'
             and (state = 'held' or state = 'skipped' and rater_id = ?)) limit ?""",
        [pool_id, json.dumps(list(expertise)), rater_id, most],
    )


def all_disputed(db: Db, pool_id: int) -> list[int]:
    return db.column("select item_id from queue indexed by disputes where pool_id = ? and disputed", [pool_id])


def held_elsewhere(db: Db, pool_id: int, expertise: Iterable[str], rater_id: int, adjudicating: bool) -> int:
    """Items that may yet come to the rater, because those who hold them may leave."""
    sql = """select count(distinct deals.item_id) from raters indexed by leases
             cross join deals on rater_id = raters.id and state = 'held'
             cross join queue on queue.pool_id = raters.pool_id and queue.item_id = deals.item_id
             where lease is not null and raters.pool_id = :pool and raters.id != :me
             and (deals.purpose = 'adjudication') = :adjudicating
             and (:adjudicating or not instr(barred, ',' || :me || ','))
             and queue.expertise in (select value from json_each(:tags))"""
    tags = json.dumps(list(expertise))
    return int(db.value(sql, {"pool": pool_id, "me": rater_id, "adjudicating": adjudicating, "tags": tags}))


def _count_held_shut(db: Db, pool_id: int) -> int:
    """Items whose last places are in someone's hands."""
    sql = """select count(distinct deals.item_id) from deals indexed by held
             cross join queue on pool_id = ? and queue.item_id = deals.item_id
             where state = 'held' and not open and deals.purpose != 'adjudication'
             and rater_id in (select id from raters where raters.pool_id = queue.pool_id)"""
    return int(db.value(sql, [pool_id]))


def copy_for_panel(db: Db, reviewers: int, panel: int, asks: list[list[int]], wanted: int) -> int:
    """`asks` gives the criteria for items with none, one and two texts. Returns how many items were copied."""
    return db.run(
        """insert into queue (pool_id, item_id, position, asks, wanted, purpose, expertise, judged, lane, open)
           select :panel, item_id, position, asked.value, :wanted, 'regular', '', 0, 0, 1
           from queue cross join items on items.id = item_id
           cross join json_each(:asks) asked on asked.key = (text_id is not null) + (other_text_id is not null)
           where pool_id = :reviewers and asked.value != '[]'""",
        {"panel": panel, "reviewers": reviewers, "asks": json.dumps(asks), "wanted": wanted},
    ).rowcount


def totals(db: Db, pool_id: int) -> list[Totals]:
    rows = db.run(
        """select expertise, count(*), sum(wanted), sum(open), sum(disputed) from queue
           where pool_id = ? and asks != '[]' group by 1""",
        [pool_id],
    )
    return list(map(Totals._make, rows))


def progress(db: Db, pool_id: int) -> tuple[int, int, int]:
    """The items for people, those that still lack a rating, and those that are disputed."""
    parts = totals(db, pool_id)
    lacking = sum(part.open for part in parts) + _count_held_shut(db, pool_id)
    return sum(part.items for part in parts), lacking, sum(part.disputed for part in parts)


def deal(db: Db, deal_id: int) -> Deal | None:
    row = db.one(f"select {DEAL} from deals where id = ?", [deal_id])
    return row and as_deal(row)


def held(db: Db, rater_id: int) -> list[Deal]:
    sql = f"select {DEAL} from deals indexed by held where rater_id = ? and state = 'held' order by number"
    return [as_deal(row) for row in db.run(sql, [rater_id])]


def add_deal(db: Db, rater_id: int, item_id: int, asks: dict[int, str], purpose: str, flipped: bool) -> int:
    """A lapsed deal is taken up again, since a tab may still be showing it."""
    same = [item_id, rater_id, json.dumps(asks), purpose]
    lapsed = """select id from deals indexed by deals_of_item
                where item_id = ? and rater_id = ? and asks = ? and purpose = ? and state = 'lapsed'"""
    if deal_id := db.value(lapsed, same):
        set_state(db, deal_id, "held")
        return int(deal_id)
    deal_id = 1 + secrets.randbits(52)  # within what JavaScript counts exactly
    db.run("update raters set dealt = dealt + 1 where id = ?", [rater_id])
    db.run(
        """insert into deals (id, item_id, rater_id, asks, purpose, flipped, state, number)
           select ?, ?, ?, ?, ?, ?, 'held', dealt from raters where id = ?""",
        [deal_id, *same, flipped, rater_id],
    )
    return int(deal_id)


def set_state(db: Db, deal_id: int, state: str) -> None:
    db.run("update deals set state = ? where id = ?", [state, deal_id])


def has_dealt(db: Db, rater_id: int, item_id: int) -> bool:
    sql = "select 1 from deals indexed by deals_of_item where item_id = ? and rater_id = ? and state != 'lapsed'"
    return bool(db.value(sql, [item_id, rater_id]))


def shown_the_votes(db: Db, item_id: int) -> list[int]:
    """The leads who have had the item to adjudicate, and have let it go."""
    sql = "select rater_id from deals where item_id = ? and purpose = 'adjudication' and state in ('lapsed', 'skipped')"
    return db.column(sql, [item_id])


def times_on_the_left(db: Db, rater_id: int, item_id: int) -> int:
    """How often the rater has lately had this pair's first system on the left, less how often on the right."""
    sql = """select total(iif(flipped, -1, 1) * iif(seen.system = this.system, 1, -1))
             from (select flipped, item_id from deals where rater_id = ? order by number desc limit 200)
             cross join items seen on seen.id = item_id cross join items this on this.id = ?
             where (seen.system, seen.other_system) in
               (values (this.system, this.other_system), (this.other_system, this.system))"""
    return int(db.value(sql, [rater_id, item_id]))


def items_of(db: Db, rater_id: int) -> list[int]:
    return db.column("select distinct item_id from deals where rater_id = ?", [rater_id])


def dealt_items(db: Db, pool_id: int) -> Iterator[Dealt]:
    """Every item that was ever dealt to the reviewers, or to a panel whose ratings count with theirs."""
    rows = db.run(
        """select deals.item_id, max(deals.purpose in ('regular', 'audit')), max(deals.state = 'skipped'),
                  '[' || group_concat(distinct deals.asks) || ']', coalesce(queue.asks, '[]')
           from pools cross join raters on raters.pool_id = pools.id cross join deals on rater_id = raters.id
           left join queue on queue.pool_id = :pool and queue.item_id = deals.item_id
           where role != 'rehearsal'
           and (pools.id = :pool or pooled and eval_id = (select eval_id from pools where id = :pool)) group by 1""",
        {"pool": pool_id},
    )
    for item_id, shuffled, skipped, deals, asks in rows:
        asked = [int(id_) for purposes in _parsed(deals) for id_ in purposes]
        yield Dealt(item_id, shuffled, skipped, asked, _parsed(asks))


def expired(db: Db, now: float) -> list[int]:
    """The raters whose lease has run out."""
    return db.column("select id from raters where lease < ?", [now])


def at_work(db: Db, pool_id: int) -> list[int]:
    """The raters who have a lease."""
    return db.column("select id from raters indexed by leases where lease is not null and pool_id = ?", [pool_id])
