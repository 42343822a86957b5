"""Commands that grade and report."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalui.cli.common import (
    FILE,
    db_option,
    eval_option,
    fail_under_option,
    json_option,
    opened,
    progress_bar,
    refuse_to_replace,
    show,
    show_json,
    tell,
)
from evalui.errors import EvaluiError

if TYPE_CHECKING:
    from evalui.reports.report import Report
    from evalui.stats.agreement import Agreement
    from evalui.store import Db
    from evalui.store.evals import Saved

IDS_SHOWN = 30


def _print_report(db: "Db", saved: "Saved", as_json: bool) -> "Report":
    from evalui.cli.printing import report_lines
    from evalui.reports.report import report

    made = report(db, saved)
    if as_json:
        show_json(made.to_dict(db))
    else:
        show("\n".join(report_lines(db, made)))
    return made


def _misses(made: "Report", bar: float | None) -> bool:
    if bar is None:
        return False
    causes = [] if made.scores else ["There is no system to score."]
    for found in made.scores:
        if found.pass_rate.value is None:
            causes.append(f"{found.system.title} cannot be held against --fail-under yet: {found.pass_rate.reason}.")
        elif found.pass_rate.value < bar - 1e-12:
            causes.append(f"{found.system.title} is at {found.pass_rate.value:.1%}, under {bar:.1%}.")
    for cause in causes:
        tell(cause)
    return bool(causes)


@click.command()
@click.argument("eval_file", type=FILE)
@click.option("--concurrency", type=click.IntRange(1, 512), default=16, show_default=True, help="Calls at once.")
@click.option("--batch", is_flag=True, help="Use the Message Batches API: half the price, and up to a day.")
@click.option("--first", type=click.IntRange(1), metavar="N", help="Try it on the first N cases.")
@click.option("--final", is_flag=True, help="Take in the held-out cases, and report on them.")
@click.option("--dry-run", is_flag=True, help="Show each system's first request and the estimate, and call nothing.")
@click.option("--overwrite", is_flag=True, help="Replace edits that were made in the browser.")
@click.option("--reworded", multiple=True, metavar="CRITERION", help="Its edit keeps its meaning, and its ratings.")
@fail_under_option
@json_option
@db_option()
def run(
    eval_file: Path,
    path: Path,
    dry_run: bool,
    overwrite: bool,
    reworded: tuple[str, ...],
    fail_under: float | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Import, generate, check, judge and route what is not done yet, and print the report."""
    from evalui import spec
    from evalui.pipeline import applying, routing, running
    from evalui.store import Db
    from evalui.workspace import run_file

    loaded = spec.load(eval_file)  # before a workspace is made for it
    with Db(path, create=True) as db:
        if dry_run:
            files = applying.files_of(loaded, eval_file.parent)
            saved, _ = applying.apply(db, loaded, files, overwrite=overwrite, reworded=reworded)
            saved = routing.route(db, saved.id)  # to know what is left for the judge
            estimates = running.estimates(db, saved, running.Options(**options))
            plan = {"requests": running.first_requests(db, saved), "estimates": estimates}
            return show_json(plan) if as_json else show(json.dumps(plan, indent=2, ensure_ascii=False))
        with progress_bar() as progress:
            how: dict[str, Any] = {"overwrite": overwrite, "reworded": reworded, "progress": progress, "tell": tell}
            outcome = run_file(db, eval_file, running.Options(**options), **how)
        for message in outcome.messages:
            tell(message)
        made = _print_report(db, outcome.saved, as_json)
    if outcome.stopped:
        raise EvaluiError(outcome.stopped)
    raise SystemExit(int(_misses(made, fail_under) or outcome.failed_calls > 0))


@click.command()
@click.option("--html", type=FILE, help="Also write it as one page, to send to someone.")
@fail_under_option
@json_option
@eval_option
@db_option()
def report(path: Path, name: str | None, html: Path | None, fail_under: float | None, as_json: bool) -> None:
    """Print the report as it stands."""
    with opened(path, name) as (db, saved):
        if html:
            refuse_to_replace(html, path, saved)
        made = _print_report(db, saved, as_json)
        if html:
            from evalui.formats import replacing
            from evalui.reports.html import page

            with replacing(html) as partial:
                partial.write_text(page(db, made), encoding="utf-8")
    raise SystemExit(int(_misses(made, fail_under)))


@click.command()
@click.argument("base")
@click.argument("new")
@json_option
@eval_option
@db_option()
def compare(base: str, new: str, path: Path, name: str | None, as_json: bool) -> None:
    """Compare two systems on the same cases. NAME@2 is an earlier version of one."""
    from evalui.reports import comparing
    from evalui.reports.standing import standing

    with opened(path, name) as (db, saved):
        now = standing(db, saved)
        found = comparing.compare(db, now, comparing.find(now, base), comparing.find(now, new))
    if as_json:
        return show_json(found.to_dict())
    show(found.summary)
    for title, ids in (("Fixed", list(found.fixed)), ("Broken", list(found.broken))):
        listed = ", ".join(ids if len(ids) <= IDS_SHOWN else [*ids[:IDS_SHOWN], "..."])
        show(f"{title}: {len(ids):,} ({listed})" if ids else f"{title}: 0")
    return show(f"\n{found.diff}".rstrip())


@click.command()
@click.argument("cases", type=FILE)
@click.argument("outputs", type=FILE, required=False)
@click.option("--check", "kind", default="exact", show_default=True, metavar="TYPE", help="The type of check.")
@click.option("--extract-tag", metavar="TAG", help="Grade what stands between <TAG> and </TAG>.")
@click.option("--labels", metavar="A,B,C", help="The expected answers that are allowed.")
@fail_under_option
@json_option
def grade(
    cases: Path,
    outputs: Path | None,
    kind: str,
    extract_tag: str | None,
    labels: str | None,
    fail_under: float | None,
    as_json: bool,
) -> None:
    """Grade a file of outputs, with no workspace. Exits with 1 unless all pass or the rate is reached."""
    from tempfile import TemporaryDirectory

    from evalui import spec
    from evalui.checks.assertions import is_assertion_column
    from evalui.cli.printing import failure, headline
    from evalui.formats.tools.bundle import safe_name
    from evalui.pipeline import applying
    from evalui.reports.report import report
    from evalui.store import Db

    outputs = outputs or cases
    extract = {"tag": extract_tag} if extract_tag else None
    given = {
        "name": "grade",
        "cases": str(cases),
        "labels": [label.strip() for label in labels.split(",")] if labels else [],
        "systems": [{"name": safe_name(outputs.stem), "outputs": str(outputs), "extract": extract}],
        "checks": [{"type": kind}],
    }
    made = spec.parse(given, "The options")
    with TemporaryDirectory() as scratch, Db(Path(scratch, "grade.db"), create=True) as db:
        saved, notes = applying.apply(db, made, applying.files_of(made, Path()))
        graded = report(db, saved)
        (found,) = graded.scores
        if not graded.funnel.by_code and found.counts["pending"] and not any(map(is_assertion_column, saved.columns)):
            columns = ", ".join(saved.columns)
            raise EvaluiError(f"{cases.name}: no case has an expected answer to check against. Its columns: {columns}.")
        for note in notes[2:]:
            tell(note)
        if as_json:
            show_json(graded.to_dict(db))
        else:
            show("\n".join([*map(failure, graded.failures(db, found)), headline(found)]))
    passed = found.counts["passed"] == found.counts["total"] if fail_under is None else not _misses(graded, fail_under)
    raise SystemExit(int(not passed))


@click.command()
@click.argument("ratings", type=FILE, required=False)
@click.option("--level", type=click.Choice(["nominal", "ordinal", "interval"], case_sensitive=False))
@click.option("--order", metavar="A,B,C", help="The values of a scale, from lowest to highest.")
@click.option(
    "--epsilon", type=click.FloatRange(0, 1), default=0.2, show_default=True, help="The alt-test's allowance."
)
@json_option
@eval_option
@db_option()
def agreement(ratings: Path | None, path: Path, name: str | None, as_json: bool, **options: Any) -> None:
    """Measure agreement in a ratings file, or in the workspace."""
    if ratings:
        from evalui.formats import read_frame
        from evalui.stats.agreement import agreement as measure

        found = measure(read_frame(ratings), source=ratings.name, **options)
    else:
        from evalui.reports import tables
        from evalui.reports.standing import standing

        with opened(path, name) as (db, saved):
            found = tables.agreement(db, standing(db, saved), **options)
    for note in found.notes:
        tell(note)
    if as_json:
        return show_json(found.to_dict())
    return show("\n".join(_agreement_lines(found)))


def _agreement_lines(found: "Agreement") -> Iterator[str]:
    for title, measured in found.criteria.items():
        sizes = f"{measured.items:,} items, {measured.raters:,} raters, {measured.ratings:,} ratings"
        yield f"{title} ({measured.level}): {sizes}"
        yield f"  {measured.summary}"
        yield f"  Krippendorff's alpha: {measured.alpha.text('.4f')}"
        yield f"  Raw agreement: {measured.raw.text()}"
        yield f"  Gwet: {measured.gwet.text('.4f')}"
        if measured.advice:
            yield f"  {measured.advice}"
        for name, judge in measured.judges.items():
            yield f"  {name}: {judge.summary}"
