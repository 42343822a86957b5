"""Evals, and the versions of their criteria and judges."""

import json
import sqlite3
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from evalui import spec as specs
from evalui.criteria import AnyCriterion, Criterion
from evalui.errors import EvaluiError
from evalui.records import fingerprint
from evalui.spec import Eval
from evalui.store.db import Db

BLOCK = 1 << 32  # ids for each eval


class Version(NamedTuple):
    """A criterion as it was worded at one time."""

    id: int
    number: int
    meaning: tuple[str, int]  # answers are pooled only where this is the same
    criterion: Criterion


@dataclass(frozen=True)
class Saved:
    """An eval as the workspace holds it."""

    id: int
    spec: Eval
    pool: int
    rubric: list[Version]  # today's wording, in the rubric's order
    versions: dict[int, Version]  # every wording there has been
    judge: int | None
    archived: bool
    edited: bool
    case_set: int
    cases_digest: int | None
    columns: list[str]
    revision: int
    routed: int | None
    plan: int
    unjudged: int
    cutoff: int | None
    layouts: list[list[str]]
    final: bool
    finals: int

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def is_routed(self) -> bool:
        return self.routed == self.revision

    @property
    def takes_expected(self) -> bool:
        """Whether ratings give cases their expected answers, so that a rating can change a route."""
        return bool(self.spec.systems) and any(criterion.sets_expected for criterion in self.spec.rubric)


def block(eval_id: int) -> tuple[int, int]:
    return eval_id * BLOCK, (eval_id + 1) * BLOCK - 1


@lru_cache(maxsize=64)
def _spec(text: str) -> Eval:
    return specs.parse(tomllib.loads(text), "The stored eval")


@lru_cache(maxsize=1)
def _criteria_reader() -> TypeAdapter[Any]:
    return TypeAdapter(AnyCriterion)


@lru_cache(maxsize=1024)
def _criterion(text: str) -> Criterion:
    criterion: Criterion = _criteria_reader().validate_json(text)
    return criterion


def get(db: Db, eval_id: int) -> Saved:
    with db.read():
        cursor = db.run("select * from evals where id = ? and spec is not null", [eval_id])
        cursor.row_factory = sqlite3.Row
        if (row := cursor.fetchone()) is None:
            raise EvaluiError("That eval has been deleted.")
        spec, versions, by_wording = _spec(row["spec"]), {}, {}
        for id_, name, number, wording, meaning, stored in db.run(
            "select id, name, number, wording, meaning, spec from criteria where eval_id = ?", [eval_id]
        ):
            versions[id_] = by_wording[name, wording] = Version(id_, number, (name, meaning), _criterion(stored))
        return Saved(
            id=eval_id,
            spec=spec,
            pool=db.value("select id from pools where eval_id = ? and panel is null", [eval_id]),
            rubric=[by_wording[criterion.name, criterion.wording] for criterion in spec.rubric],
            versions=versions,
            judge=db.value("select id from judges where eval_id = ? and version = ?", [eval_id, _judge_version(spec)]),
            archived=bool(row["archived"]),
            edited=bool(row["edited"]),
            case_set=row["case_set"],
            cases_digest=row["cases_digest"],
            columns=json.loads(row["columns"]),
            revision=row["revision"],
            routed=row["routed"],
            plan=row["plan"] or 0,
            unjudged=row["unjudged"],
            cutoff=row["cutoff"],
            layouts=json.loads(row["layouts"]),
            final=bool(row["final"]),
            finals=row["finals"],
        )


def names(db: Db, *, archived: bool = False) -> dict[str, int]:
    return dict(db.all("select name, id from evals where spec is not null and archived = ? order by id", [archived]))


def all_names(db: Db) -> dict[str, int]:
    return names(db) | names(db, archived=True)


def find(db: Db, name: str | None = None) -> Saved:
    """The eval of that name, or the only one."""
    active, known = names(db), all_names(db)
    if name in known:
        return get(db, known[name])
    if not known:
        raise EvaluiError(f"{db.path.name} holds no eval yet. Start one with `evalui run` or in the browser.")
    if name is None and len(active or known) == 1:
        return get(db, *(active or known).values())
    asked = "Say which eval with --eval" if name is None else f'There is no eval named "{name}"'
    raise EvaluiError(f"{asked}. The workspace holds: {', '.join(known)}.")


def reserve(db: Db, name: str) -> int:
    """The id for that name. A new eval stays hidden until it is published."""
    with db.write():
        if (eval_id := db.value("select id from evals where name = ?", [name])) is None:
            eval_id = db.run("insert into evals (name) values (?)", [name]).lastrowid
            db.run("insert into pools (eval_id) values (?)", [eval_id])
    return int(eval_id)


def is_published(db: Db, eval_id: int) -> bool:
    return bool(db.value("select spec is not null from evals where id = ?", [eval_id]))


@contextmanager
def working_on(db: Db, eval_id: int, wait: float = 0.2) -> Iterator[None]:
    """Held for every change to an eval's cases, outputs or routes."""
    with db.lock(f"eval-{eval_id}", wait):
        yield


def update(db: Db, eval_id: int, **columns: Any) -> None:
    stored = {name: json.dumps(value) if isinstance(value, list) else value for name, value in columns.items()}
    with db.write():
        db.run(f"update evals set {', '.join(f'{name} = :{name}' for name in stored)} where id = {eval_id:d}", stored)


def touch(db: Db, eval_id: int) -> None:
    """Marks the routes as out of date."""
    with db.write():
        db.run("update evals set revision = revision + 1 where id = ?", [eval_id])


def save_spec(db: Db, eval_id: int, spec: Eval, reworded: Collection[str]) -> None:
    """An edited criterion gets a new meaning, unless it is among the `reworded`."""
    before = get(db, eval_id) if is_published(db, eval_id) else None
    for criterion in spec.rubric:
        number = 1 + db.value("select count(*) from criteria where eval_id = ? and name = ?", [eval_id, criterion.name])
        old = _before_the_edit(before, criterion) if before and criterion.name in reworded else None
        if old and (old.criterion.type, set(old.criterion.values)) != (criterion.type, set(criterion.values)):
            raise EvaluiError(f'"{criterion.name}" now takes other answers, so the edit is more than a rewording.')
        meaning = old.meaning[1] if old else number
        db.run(
            """insert into criteria (eval_id, name, number, wording, meaning, spec) values (?, ?, ?, ?, ?, ?)
               on conflict do update set spec = excluded.spec, meaning = iif(?, excluded.meaning, meaning)""",
            [eval_id, criterion.name, number, criterion.wording, meaning, criterion.model_dump_json(), bool(old)],
        )
    if spec.judge:
        db.run(
            """insert or ignore into judges (eval_id, number, version, spec)
               values (:eval, (select count(*) + 1 from judges where eval_id = :eval), :version, :spec)""",
            {"eval": eval_id, "version": _judge_version(spec), "spec": spec.judge.model_dump_json()},
        )
    update(db, eval_id, spec=spec.to_toml())
    touch(db, eval_id)


def _before_the_edit(saved: Saved, criterion: Criterion) -> Version | None:
    """Today's version or, if the edit has been applied already as a new meaning, the one before it."""
    today = next((version for version in saved.rubric if version.criterion.name == criterion.name), None)
    if today is None or today.criterion.wording != criterion.wording or today.meaning[1] != today.number:
        return today
    earlier = (v for v in saved.versions.values() if (v.criterion.name, v.number) == (criterion.name, today.number - 1))
    return next(earlier, None)


def _judge_version(spec: Eval) -> int | None:
    """Without the defaults, so that a setting added by a later release leaves it the same."""
    return fingerprint(spec.judge.model_dump(exclude_defaults=True), spec.review.guidelines) if spec.judge else None


def judges(db: Db, eval_id: int) -> list[tuple[int, int, specs.Judge]]:
    rows = db.all("select id, number, spec from judges where eval_id = ? order by number", [eval_id])
    return [(id_, number, specs.Judge.model_validate_json(text)) for id_, number, text in rows]


def delete_all_but(db: Db, eval_id: int, table: str, column: str, kept: int | None) -> None:
    """Of the rows whose `column` is in the eval's block. As two ranges, so that the kept rows are not read."""
    low, high = block(eval_id)
    for start, end in ((low, kept - 1), (kept + 1, high)) if kept else ((low, high),):
        with db.write():
            db.run(f"delete from {table} where {column} between ? and ?", [start, end])


def delete(db: Db, eval_id: int) -> None:
    pools = "select id from pools where eval_id = :eval"
    raters = f"select id from raters where pool_id in ({pools})"
    belongs = {
        "ratings": f"deal_id in (select id from deals where rater_id in ({raters}))",
        "deals": f"rater_id in ({raters})",
        **dict.fromkeys(["tokens", "raters", "queue"], f"pool_id in ({pools})"),
        "judgements": "judge_id in (select id from judges where eval_id = :eval)",
        "gold_records": "gold_id in (select id from gold_sets where eval_id = :eval)",
        **dict.fromkeys(["pools", "judges", "gold_sets", "picks", "runs", "batches"], "eval_id = :eval"),
        **dict.fromkeys(["python_verdicts", "items", "criteria"], "eval_id = :eval"),
        **dict.fromkeys(["results", "pairs"], "plan between :low and :high"),
        "causes": "slot between :low and :high",
        "case_rows": "case_set between :low and :high",
        **dict.fromkeys(["outputs", "systems", "texts", "cases"], "id between :low and :high"),
        "evals": "id = :eval",
    }
    low, high = block(eval_id)
    with working_on(db, eval_id), db.deleting_in_bulk(), db.write():
        for table, condition in belongs.items():
            db.run(f"delete from {table} where {condition}", {"eval": eval_id, "low": low, "high": high})
