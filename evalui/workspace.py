"""A workspace from Python."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalui import spec as specs
from evalui.errors import RunStopped
from evalui.pipeline import applying, running
from evalui.pipeline.importing import Progress, quietly
from evalui.store import Db, evals

if TYPE_CHECKING:
    import pandas as pd

    from evalui.reports.standing import Standing
    from evalui.stats.agreement import Agreement


def run_file(
    db: Db,
    path: Path,
    options: running.Options,
    *,
    overwrite: bool = False,
    reworded: Collection[str] = (),
    progress: Progress = quietly,
    tell: Callable[[str], None] = lambda message: None,
) -> running.Outcome:
    spec = specs.load(path)
    files = applying.files_of(spec, path.parent)
    saved, notes = applying.apply(db, spec, files, overwrite=overwrite, reworded=reworded, progress=progress)
    for note in notes:
        tell(note)
    return running.run(db, saved.id, options, python_in=path.parent, progress=progress, tell=tell)


class Workspace:
    """`eval` names the eval, and is needed only where the workspace holds several. Tables come as DataFrames."""

    def __init__(self, path: str | Path = "evalui.db", eval: str | None = None) -> None:
        self.path, self.eval = Path(path).expanduser().absolute(), eval

    @contextmanager
    def _standing(self) -> Iterator[tuple[Db, "Standing"]]:
        from evalui.reports.standing import standing

        with Db(self.path) as db:
            yield db, standing(db, evals.find(db, self.eval))

    def evals(self) -> list[str]:
        with Db(self.path) as db:
            return list(evals.names(db))

    def run(
        self, path: str | Path, *, overwrite: bool = False, reworded: Collection[str] = (), **options: Any
    ) -> dict[str, Any]:
        """As `evalui run`, with `concurrency`, `batch`, `final` and `first`. Later calls are about this eval."""
        with Db(self.path, create=True) as db:
            outcome = run_file(
                db, Path(path).expanduser(), running.Options(**options), overwrite=overwrite, reworded=reworded
            )
        self.eval = outcome.saved.name
        if outcome.stopped:
            raise RunStopped(outcome.stopped)
        return self.report()

    def report(self) -> dict[str, Any]:
        from evalui.reports.report import report

        with self._standing() as (db, now):
            return report(db, now.saved).to_dict(db)

    def compare(self, base: str, new: str) -> dict[str, Any]:
        from evalui.reports.comparing import compare, find

        with self._standing() as (db, now):
            return compare(db, now, find(now, base), find(now, new)).to_dict()

    def agreement(self, **options: Any) -> "Agreement":
        from evalui.reports import tables

        with self._standing() as (db, now):
            return tables.agreement(db, now, **options)

    def ratings(self, *, text: bool = False) -> "pd.DataFrame":
        from evalui.reports import tables

        with self._standing() as (db, now):
            return tables.ratings_table(db, now.saved, text=text).frame()

    def results(self) -> "pd.DataFrame":
        from evalui.reports import outputs

        with self._standing() as (db, now):
            return outputs.results_table(db, now).frame()

    def gold(self, version: str | None = None, **choices: Any) -> "pd.DataFrame":
        """Today's gold set, with `machine`, `names` and `test_share` as in the command; or a frozen version."""
        from evalui.reports import gold, tables

        with self._standing() as (db, now):
            found = gold.version(db, now.saved, version) if version else gold.current(db, now, gold.Choices(**choices))
            return tables.Table(gold.COLUMNS, found.records()).frame()

    def freeze(self, name: str, **choices: Any) -> str:
        """Returns the version's content hash."""
        from evalui.reports import gold

        with self._standing() as (db, now):
            return gold.freeze(db, now, name, gold.Choices(**choices)).hash
