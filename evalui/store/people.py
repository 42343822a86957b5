"""Raters, the pools that they rate in, and the tokens that let them in."""

import json
import secrets
import time
from functools import lru_cache
from typing import Any, NamedTuple

from evalui.spec import Panel
from evalui.store.db import Db


class Pool(NamedTuple):
    """An eval's reviewers, or one of its panels."""

    id: int
    eval_id: int
    panel: str | None
    settings: Panel
    state: str
    pooled: bool  # whether a panel's ratings count with the reviewers'
    overlap: bool  # whether there is a second reviewer
    expertise: list[str]  # every tag that its items carry


class Rater(NamedTuple):
    id: int
    pool_id: int
    name: str
    role: str  # owner, lead, reviewer, panellist, rehearsal, simulated, imported, or judge (another tool's)
    expertise: list[str]
    excluded: bool
    intake: dict[str, str]
    participant: str | None  # a panellist's id elsewhere
    code: str  # a pseudonym, and a panellist's completion code
    dealt: int
    done: int
    lease: float | None  # until when their deals are held
    created: float

    @property
    def may_adjudicate(self) -> bool:
        return self.role in ("owner", "lead") and not self.excluded


class Pass(NamedTuple):
    """What a token stands for."""

    role: str  # owner, rater, panel or rehearsal
    pool_id: int | None
    rater_id: int | None


_POOL = ", ".join(Pool._fields)
_RATER = ", ".join(Rater._fields)


@lru_cache(maxsize=256)
def _settings(text: str) -> Panel:
    return Panel.model_validate_json(text)


def _pool(row: Any) -> Pool:
    id_, eval_id, panel, settings, state, pooled, overlap, expertise = row
    return Pool(id_, eval_id, panel, _settings(settings), state, pooled, overlap, json.loads(expertise))


def _rater(row: Any) -> Rater:
    id_, pool_id, name, role, expertise, excluded, intake, *rest = row
    return Rater(id_, pool_id, name, role, json.loads(expertise), excluded, json.loads(intake), *rest)


def pool(db: Db, pool_id: int) -> Pool:
    return _pool(db.one(f"select {_POOL} from pools where id = ?", [pool_id]))


def pools(db: Db, eval_id: int) -> list[Pool]:
    return [_pool(row) for row in db.run(f"select {_POOL} from pools where eval_id = ? order by id", [eval_id])]


def add_panel(db: Db, eval_id: int, name: str, settings: Panel) -> int:
    values = [eval_id, name, settings.model_dump_json()]
    return db.run("insert into pools (eval_id, panel, settings) values (?, ?, ?)", values).lastrowid or 0


def _update(db: Db, table: str, id_: int, columns: dict[str, Any]) -> None:
    values = [json.dumps(value) if isinstance(value, list | dict) else value for value in columns.values()]
    with db.write():
        db.run(f"update {table} set {', '.join(f'{name} = ?' for name in columns)} where id = ?", [*values, id_])


def update_pool(db: Db, pool_id: int, **columns: Any) -> None:
    _update(db, "pools", pool_id, columns)


def update_rater(db: Db, rater_id: int, **columns: Any) -> None:
    _update(db, "raters", rater_id, columns)


def rater(db: Db, rater_id: int) -> Rater:
    return _rater(db.one(f"select {_RATER} from raters where id = ?", [rater_id]))


def raters(db: Db, pool_id: int) -> list[Rater]:
    return [_rater(row) for row in db.run(f"select {_RATER} from raters where pool_id = ? order by id", [pool_id])]


def named(db: Db, pool_id: int, name: str) -> int | None:
    found: int | None = db.value("select id from raters where pool_id = ? and name = ?", [pool_id, name])
    return found


def participant(db: Db, pool_id: int, outside_id: str) -> int | None:
    found: int | None = db.value("select id from raters where pool_id = ? and participant = ?", [pool_id, outside_id])
    return found


def count(db: Db, pool_id: int, role: str) -> int:
    return int(db.value("select count(*) from raters where pool_id = ? and role = ?", [pool_id, role]))


def add_rater(db: Db, pool_id: int, name: str | None, role: str) -> int:
    """Someone without a name is called by a random one."""
    code = f"C{secrets.token_hex(4)[:7].upper()}"  # with no letter first, a spreadsheet reads 0123E456 as a number
    values = [pool_id, name or f"{role}-{secrets.token_hex(5)}", role, code, time.time()]
    added = db.run("insert into raters (pool_id, name, role, code, created) values (?, ?, ?, ?, ?)", values)
    return added.lastrowid or 0


def count_done(db: Db, rater_id: int) -> None:
    db.run("update raters set done = done + 1 where id = ?", [rater_id])


def delete_rater(db: Db, rater_id: int) -> None:
    db.run("delete from ratings where deal_id in (select id from deals where rater_id = ?)", [rater_id])
    db.run("delete from deals where rater_id = ?", [rater_id])
    db.run("delete from tokens where rater_id = ?", [rater_id])
    db.run("delete from raters where id = ?", [rater_id])


def empty_log(db: Db) -> bool:
    """Deleted rows linger in the write-ahead log. False if it is in use: to wait for it would hold raters up."""
    patience = db.value("pragma busy_timeout")
    db.run("pragma busy_timeout = 0")
    try:
        return not db.value("pragma wal_checkpoint(truncate)")
    finally:
        db.run(f"pragma busy_timeout = {patience}")


def with_links(db: Db, pool_id: int) -> set[int]:
    return set(db.column("select rater_id from tokens where pool_id = ? and rater_id is not null", [pool_id]))


def add_token(db: Db, digest: bytes, granted: Pass) -> None:
    with db.write():
        db.run("insert into tokens values (?, ?, ?, ?)", [digest, *granted])


def token(db: Db, digest: bytes) -> Pass | None:
    row = db.one("select role, pool_id, rater_id from tokens where hash = ?", [digest])
    return row and Pass(*row)


def revoke(db: Db, granted: Pass) -> None:
    with db.write():
        db.run("delete from tokens where role = ? and pool_id is ? and rater_id is ?", granted)
