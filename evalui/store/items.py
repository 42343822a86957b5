"""What raters and the judge are shown."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from evalui.records import Case, Compact, batched, from_json, to_json
from evalui.store.db import Db


class Item(Compact):
    id: int
    case: Case
    inputs: list[str]  # columns of the case
    expected: list[str]
    texts: list[str]  # none for a bare case, two for a pair
    system: str | None
    other_system: str | None
    known: dict[str, Any] | None


@lru_cache(maxsize=256)
def _shown(text: str) -> tuple[list[str], list[str]]:
    inputs, expected = json.loads(text)
    return inputs, expected


def load(db: Db, ids: Iterable[int], *, with_text: bool = True) -> dict[int, Item]:
    text = "(select text from texts where texts.id = {})" if with_text else "iif({} is null, null, '')"
    rows = db.run(
        f"""select items.id, key, fields, shown, system, other_system, known,
                   {text.format("text_id")}, {text.format("other_text_id")}
            from items join cases on cases.id = case_id where items.id in (select value from json_each(?))""",
        [to_json(list(ids))],
    )
    loaded = {}
    for id_, key, fields, shown, system, other_system, known, *outputs in rows:
        case, (inputs, expected) = Case(key, from_json(fields)), _shown(shown)
        texts = [output for output in outputs if output is not None]
        loaded[id_] = Item(id_, case, inputs, expected, texts, system, other_system, known and json.loads(known))
    return loaded


def each(db: Db, ids: Iterable[int], *, with_text: bool = True) -> Iterator[Item]:
    """In the order given, a few hundred in memory at a time."""
    for batch in batched(ids, 500):
        loaded = load(db, batch, with_text=with_text)
        yield from (loaded[id_] for id_ in batch)


def known(db: Db, eval_id: int) -> dict[int, dict[str, Any]]:
    """Qualification and attention items, today's and earlier ones."""
    rows = db.run("select id, known from items where eval_id = ? and known is not null", [eval_id])
    return {id_: json.loads(text) for id_, text in rows}


def add_known(db: Db, eval_id: int, item_id: int, case_id: int, shown: str, texts: list[int]) -> None:
    db.run(
        "insert into items values (?, ?, ?, ?, ?, ?, null, null, '{}')",
        [item_id, eval_id, case_id, shown, *[*texts, None][:2]],
    )


def describe_known(db: Db, item_id: int, about: dict[str, Any]) -> None:
    db.run("update items set known = ? where id = ?", [json.dumps(about), item_id])


def pick(db: Db, eval_id: int, item_id: int, referred: float | None) -> None:
    db.run(
        "insert into picks values (?, ?, ?) on conflict do update set referred = coalesce(excluded.referred, referred)",
        [item_id, eval_id, referred],
    )


def picks(db: Db, eval_id: int) -> dict[int, float | None]:
    return dict(db.all("select item_id, referred from picks where eval_id = ?", [eval_id]))
