"""An eval as it stands in the workspace, written out as files that run."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalui.errors import EvaluiError
from evalui.formats import replacing
from evalui.pipeline import applying
from evalui.pipeline.outputs import Finder
from evalui.pipeline.sources import RECORDED
from evalui.records import Case, to_json
from evalui.spec import Eval
from evalui.store import Db, cases, evals, frames
from evalui.store.evals import Saved


def unpack(db: Db, saved: Saved, folder: Path) -> Eval:
    """Writes eval.toml, the cases and each imported system's outputs."""
    _write(folder / "cases.jsonl", (_row(placed.case) for placed in cases.each(db, saved.case_set)))
    systems = saved.spec.to_dict().get("systems", [])
    current = [version for version in cases.systems(db, saved.id) if version.current]
    for number, (system, version) in enumerate(zip(systems, current, strict=True), 1):
        if version.spec.outputs:
            system.pop("column", None)
            system["outputs"] = f"outputs-{number}.jsonl"
            _write(folder / system["outputs"], _outputs(db, saved, Finder(db, version)))
    spec = saved.spec.changed(cases="cases.jsonl", columns={}, systems=systems)
    (folder / "eval.toml").write_text(spec.to_toml(), encoding="utf-8", newline="\n")
    return spec


def _row(case: Case) -> dict[str, Any]:
    return {"id": case.key} | case.fields


def _outputs(db: Db, saved: Saved, finder: Finder) -> Iterator[dict[str, Any]]:
    for chunk in cases.chunks(db, saved.case_set):
        found = [(slot, slot.output.id) for slot in finder.slots(chunk) if slot.output]
        stored = frames.outputs(db, [id_ for _, id_ in found])
        for slot, id_ in found:
            row = {"id": slot.placed.case.key, "repeat": slot.repeat or None}
            row |= {name: getattr(stored[id_], name) for name in ("output", *RECORDED)}
            yield {name: value for name, value in row.items() if value is not None}


def _write(path: Path, records: Iterator[dict[str, Any]]) -> None:
    """Not as a table, which would give every case every column."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{to_json(record)}\n" for record in records)


def duplicate(db: Db, saved: Saved, name: str) -> Saved:
    """The same set-up, cases and imported outputs under a new name, with no ratings and nothing generated."""
    if name.strip() in evals.all_names(db):
        raise EvaluiError(f'There is an eval named "{name}" already.')
    with tempfile.TemporaryDirectory() as scratch:
        spec = unpack(db, saved, Path(scratch)).changed(name=name)
        return applying.apply(db, spec, applying.files_of(spec, Path(scratch)))[0]
