"""Commands that bring files in and write them out."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from evalui.cli.common import (
    FILE,
    db_option,
    eval_option,
    json_option,
    opened,
    progress_bar,
    rate,
    refuse_to_replace,
    show,
    show_json,
    tell,
)
from evalui.errors import EvaluiError

SQLITE_HEADER = b"SQLite format 3\0"


def gold_options(command: Any) -> Any:
    command = click.option("--test-share", type=rate, default=0.2, show_default=True, help="Of the cases.")(command)
    command = click.option("--names", is_flag=True, help="Give raters' names in the gold set, not pseudonyms.")(command)
    return click.option("--machine", is_flag=True, help="Add labels from code and the judge, marked.")(command)


@click.command("import")
@click.argument("file", type=FILE)
@click.option("--requests", type=FILE, help="For Message Batches results: the file of requests.")
@click.option("--eval", "name", help="The name to give the eval.  [default: from the file]")
@db_option()
def import_(file: Path, requests: Path | None, name: str | None, path: Path) -> None:
    """Bring in a table of outputs, or another tool's results, as an eval."""
    from evalui.formats.tools import read_export
    from evalui.pipeline import bundles
    from evalui.pipeline.sources import Source
    from evalui.store import Db, evals

    source, bundle = Source.of_file(file), read_export(file, requests=requests)
    with Db(path, create=True) as db, progress_bar() as progress:
        existing = evals.all_names(db)
        if bundle:
            saved, notes = bundles.bring_in(db, bundle, name, progress)
        else:
            saved, notes = bundles.bring_in_table(db, source, name or file.stem, progress)
    for note in notes:
        tell(note)
    if saved.name in existing:
        show(f'Updated the eval "{saved.name}". For another eval, name it with --eval; this one keeps all its ratings.')
    else:
        show(f'Imported as the eval "{saved.name}". `evalui report` gives its scores, and `evalui serve` opens it.')


@click.command()
@click.argument("what", type=click.Choice(["ratings", "results", "gold"]))
@click.option("-o", "--output", "target", type=FILE, required=True, help="Its ending gives the format.")
@click.option("--text", is_flag=True, help="Add the input, expected answer and output to each rating.")
@click.option("--as", "shape", type=click.Choice(["records", "preferences", "cases", "dataset"]), help="For gold.")
@click.option("--version", help="A frozen version of the gold set.")
@gold_options
@eval_option
@db_option()
def export(
    what: str,
    target: Path,
    text: bool,
    shape: str | None,
    version: str | None,
    name: str | None,
    path: Path,
    **choices: Any,
) -> None:
    """Write the ratings, the results or the gold set. A gold set with no ending is a dataset folder."""
    if what != "gold" and (shape or version or choices["machine"]):
        raise EvaluiError("--as, --version and --machine are for `export gold`.")
    if version and (choices["machine"] or choices["names"]):
        raise EvaluiError(
            "A frozen version is exported as it was frozen. Give --machine or --names to `evalui freeze`."
        )
    with opened(path, name) as (db, saved):
        refuse_to_replace(target, path, saved)
        if what == "ratings":
            from evalui.reports.tables import ratings_table

            return tell(ratings_table(db, saved, text=text).write(target))
        from evalui.reports import exports, gold, outputs, standing

        now = standing.standing(db, saved)
        if what == "results":
            return tell(outputs.results_table(db, now).write(target))
        shape = shape or ("records" if target.suffix else "dataset")
        found = gold.version(db, saved, version) if version else gold.current(db, now, gold.Choices(**choices))
        if shape == "dataset" and not version:
            found = gold.with_agreement(db, now, found)
        return tell(exports.write_gold(target, found, shape))


@click.command()
@click.argument("version")
@gold_options
@eval_option
@db_option()
def freeze(version: str, name: str | None, path: Path, **choices: Any) -> None:
    """Freeze today's gold set under a name, and print its content hash."""
    from evalui.reports import gold
    from evalui.reports.standing import standing

    with opened(path, name) as (db, saved):
        frozen = gold.freeze(db, standing(db, saved), version, gold.Choices(**choices))
    tell(f'Froze {frozen.about["records"]:,} records as "{frozen.name}".')
    show(frozen.hash)


@click.command()
@click.argument("old")
@click.argument("new", required=False)
@json_option
@eval_option
@db_option()
def changes(old: str, new: str | None, as_json: bool, name: str | None, path: Path) -> None:
    """List what changed between two frozen gold sets, or between one and today's."""
    from evalui.records import to_json
    from evalui.reports import gold
    from evalui.reports.standing import standing

    with opened(path, name) as (db, saved):
        before = gold.version(db, saved, old)
        alike = gold.Choices(machine=before.about["choices"]["machine"])
        after = gold.version(db, saved, new) if new else gold.current(db, standing(db, saved), alike)
        found = gold.changes(before.records(), after.records())
    if as_json:
        return show_json({"changes": found})
    lines = [f"{c['change']} {c['id']} ({c['system']}): {to_json(c['before'])} -> {to_json(c['after'])}" for c in found]
    return show("\n".join(lines) or "Nothing has changed.")


@click.command()
@click.argument("file", type=FILE)
@db_option()
def backup(file: Path, path: Path) -> None:
    """Write a consistent copy of the workspace, even while it is in use. To restore, serve the copy."""
    from evalui.store import Db

    with suppress(OSError), file.open("rb") as existing:
        if existing.read(len(SQLITE_HEADER)) not in (SQLITE_HEADER, b""):
            raise EvaluiError(f"{file} exists and is not an earlier backup. Choose another name.")
    with Db(path) as db:
        db.backup(file)
    tell(f"Copied {path.name} to {file}.")
