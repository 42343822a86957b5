"""Making the workspace match an eval and its files, all or nothing."""

from collections.abc import Collection, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from evalui.errors import EvaluiError
from evalui.pipeline.draft import Draft
from evalui.pipeline.importing import Progress, quietly
from evalui.pipeline.sources import Source
from evalui.records import OUTPUT_COLUMNS, column_among
from evalui.spec import Eval
from evalui.store import Db, cases, evals, staging
from evalui.store.evals import Saved

IMPORTED = "imported"


def files_of(spec: Eval, folder: Path) -> dict[str, Source]:
    names = {spec.cases, *(system.outputs for system in spec.systems if system.outputs)}
    return {name: Source.of_file(folder / name) for name in sorted(names)}


def apply(
    db: Db,
    spec: Eval,
    sources: Mapping[str, Source],
    *,
    in_browser: bool = False,
    overwrite: bool = False,
    reworded: Collection[str] = (),
    progress: Progress = quietly,
) -> tuple[Saved, list[str]]:
    """The eval as stored, and what changed, in words. A file that is not among `sources` stays as it was imported."""
    if unknown := set(reworded) - {criterion.name for criterion in spec.rubric}:
        raise EvaluiError(f'The rubric has no criterion named "{min(unknown)}".')
    eval_id = evals.reserve(db, spec.name)
    with evals.working_on(db, eval_id):
        before = evals.get(db, eval_id) if evals.is_published(db, eval_id) else None
        if in_browser and _python_checks(spec) - _python_checks(before.spec if before else None):
            raise EvaluiError("A python check can be added only in an eval file that is run from the command line.")
        with staging.staged(db, eval_id) as writer:
            draft = Draft(writer, _with_own_outputs(spec, sources), before, sources, progress)
            with db.drafting():
                draft.stage()
            differs = before is None or draft.has_changes or _recipe(before.spec) != _recipe(draft.spec)
            if before and before.edited and differs and not (in_browser or overwrite):
                raise EvaluiError(
                    f'"{spec.name}" has been edited in the browser since this file was last run. Download the current '
                    "eval file from the browser, or run with --overwrite to replace those edits."
                )
            with staging.publishing(writer):
                if before is None or draft.has_read or before.spec != draft.spec or reworded:
                    cases.make_current(db, eval_id, draft.systems, draft.replaces)
                    evals.save_spec(db, eval_id, draft.spec, reworded)
                edited = in_browser and bool(differs or (before and before.edited))
                evals.update(db, eval_id, edited=edited, **draft.about_cases)
        after = evals.get(db, eval_id)
    return after, draft.notes + _new_meanings(before, after)


def _python_checks(spec: Eval | None) -> set[str]:
    return {getattr(check, "function", "") for check in spec.checks if check.type == "python"} if spec else set()


def _recipe(spec: Eval) -> dict[str, Any]:
    """The eval without the names of its files and columns, which a download changes."""
    plain = spec.to_dict()
    systems = [{k: v for k, v in s.items() if k not in ("outputs", "column")} for s in plain.get("systems", [])]
    return plain | {"cases": None, "columns": None, "systems": systems}


def _with_own_outputs(spec: Eval, sources: Mapping[str, Source]) -> Eval:
    """A cases file with an output column, in an eval that names no system, is a system."""
    if spec.systems or spec.cases not in sources:
        return spec
    rows = sources[spec.cases].read(spec.columns, (), [])
    if any(column_among(tuple(row.cells), OUTPUT_COLUMNS) for row in islice(rows, 100)):
        return spec.changed(systems=[{"name": IMPORTED, "outputs": spec.cases}])
    return spec


def _new_meanings(before: Saved | None, after: Saved) -> list[str]:
    if before is None:
        return []
    names = {version.criterion.name for version in before.rubric}
    meanings = {version.meaning for version in before.versions.values()}
    return [
        f'"{name}" has changed, so it is asked again. If it means the same as before, run with --reworded "{name}".'
        for name, meaning in ((version.criterion.name, version.meaning) for version in after.rubric)
        if name in names and meaning not in meanings
    ]
