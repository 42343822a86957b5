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
        _put(db, evals.get(db, saved.id), [case], {}, edited=True, cases_digest=None)


def adopt(db: Db, saved: Saved) -> None:
    """Once there are systems, a settled answer to the `sets_expected` criterion is the case's expected answer.

    It follows the label, and goes when that is no longer settled. The file's answers and the owner's are left alone.
    """
    if not saved.takes_expected:
        return
    written, given_ids = list(_written(db, saved)), cases.as_given(db, saved.case_set)
    today = cases.by_key(db, saved.case_set, {*given_ids, *(case.key for _, case, _ in written)})
    given = {case.key: case for case in cases.by_id(db, given_ids.values()).values()}
    wanted, sources = dict(given), {}
    for item, case, value in written:
        case = given.get(case.key, case)
        if case.expected == item.case.expected != value:
            wanted[case.key] = with_expected(case, value)
            sources[case.key] = given_ids.get(case.key, today[case.key].id)
    if revised := [case for key, case in wanted.items() if case != today[key].case]:
        _put(db, saved, revised, sources)


def adopted(db: Db, saved: Saved) -> list[int]:
    """The bare items whose label is their case's expected answer today."""
    written = _written(db, saved) if saved.takes_expected else ()
    return [item.id for item, case, value in written if case.expected == value]


def _written(db: Db, saved: Saved) -> Iterator[tuple[items.Item, Case, Any]]:
    """Each settled expected answer, with its item and today's case, while that has the input that raters saw."""
    version = next(version for version in saved.rubric if version.criterion.sets_expected)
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


def _put(db: Db, saved: Saved, revised: list[Case], given_ids: dict[str, int], **marks: Any) -> None:
    writer = staging.Writer(db, saved.id)
    ids = [writer.case(case)[0] for case in revised]
    placed = cases.by_key(db, saved.case_set, (case.key for case in revised))
    columns = dict.fromkeys([*saved.columns, *(column for case in revised for column in case.fields)])
    with db.write():
        writer.flush()
        for case, case_id in zip(revised, ids, strict=True):
            old, end = placed.get(case.key), cases.count(db, saved.case_set)
            position, number = (old.position, old.number) if old else (end, end + 1)
            cases.put(db, saved.case_set, position, case_id, number, given_ids.get(case.key))
        evals.update(db, saved.id, columns=list(columns), **marks)
        evals.touch(db, saved.id)
