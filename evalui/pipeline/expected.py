"""Changing cases in the workspace: a corrected or new case, and the expected answers that people wrote."""

from collections.abc import Iterator
from typing import Any

from evalui.errors import EvaluiError
from evalui.pipeline.vetting import Vetter
from evalui.records import NOT_APPLICABLE, Case
from evalui.review import labels
from evalui.store import Db, cases, evals, items, people, queue, ratings, staging
from evalui.store.evals import Saved


def with_expected(case: Case, value: Any) -> Case:
    return Case(case.key, case.fields | {case.expected_column or "expected": value})


def save_case(db: Db, saved: Saved, case: Case) -> None:
    """Adds the case, or replaces the one with its id."""
    if not case.key.strip():
        raise EvaluiError("A case needs an id.")
    if problem := Vetter(saved.spec).problem_with(case):
        raise EvaluiError(f'Case "{case.key}": {problem}.')
    with evals.working_on(db, saved.id):
        _put(db, evals.get(db, saved.id), [case], edited=True, cases_digest=None)


def adopt(db: Db, saved: Saved) -> None:
    """Once there are systems, a settled answer to the `sets_expected` criterion becomes the case's expected answer."""
    revised = [
        with_expected(case, value)
        for item, case, value in _written(db, saved)
        if case.expected == item.case.expected != value
    ]
    if revised:
        _put(db, saved, revised)


def adopted(db: Db, saved: Saved) -> list[int]:
    """The bare items whose label is their case's expected answer today."""
    return [item.id for item, case, value in _written(db, saved) if case.expected == value]


def _written(db: Db, saved: Saved) -> Iterator[tuple[items.Item, Case, Any]]:
    """Each settled expected answer, with its item and today's case, while that has the input that raters saw."""
    version = next((version for version in saved.rubric if version.criterion.sets_expected), None)
    if version is None or not saved.spec.systems:
        return
    tallies = labels.tallies(ratings.counted(db, saved.pool), saved)
    bare = [item for item in items.each(db, tallies, with_text=False) if not item.texts]
    entries, pool = queue.entries(db, saved.pool, tallies), people.pool(db, saved.pool)
    placed = cases.by_key(db, saved.case_set, (item.case.key for item in bare))
    for item in bare:
        planned = entries[item.id].wanted if item.id in entries else None
        label = tallies[item.id].label(version, labels.raters_wanted(saved, pool.overlap, planned))
        if label.value in (None, NOT_APPLICABLE) or tallies[item.id].flagged or item.case.key not in placed:
            continue
        case = placed[item.case.key].case
        if all(case.get(column) == item.case.get(column) for column in item.inputs):
            yield item, case, label.value


def _put(db: Db, saved: Saved, revised: list[Case], **marks: Any) -> None:
    writer = staging.Writer(db, saved.id)
    ids = [writer.case(case)[0] for case in revised]
    placed = cases.by_key(db, saved.case_set, (case.key for case in revised))
    columns = dict.fromkeys([*saved.columns, *(column for case in revised for column in case.fields)])
    with db.write():
        writer.flush()
        for case, case_id in zip(revised, ids, strict=True):
            if old := placed.get(case.key):
                cases.put(db, saved.case_set, old.position, case_id, old.number)
            else:
                end = cases.count(db, saved.case_set)
                cases.put(db, saved.case_set, end, case_id, end + 1)
        evals.update(db, saved.id, columns=list(columns), **marks)
        evals.touch(db, saved.id)
