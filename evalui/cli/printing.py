"""Reports as text."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from evalui.records import counted, text_of
from evalui.reports import raters, sentences
from evalui.reports.report import Report, Score
from evalui.store import Db

FAILURES_SHOWN = 5
EXCERPT = 100


def _excerpt(value: Any) -> str:
    text = " ".join(text_of(value).split())
    return text if len(text) <= EXCERPT else f"{text[:EXCERPT]}..."


def failure(row: dict[str, Any]) -> str:
    name = row["id"] + (f" (repeat {row['repeat']})" if row["repeat"] else "")
    output = f' Output: "{_excerpt(row["output"])}"' if row["output"] is not None and row["answer"] is None else ""
    return f"{name}: {' '.join(row['reason'].split())}{output}"


def headline(found: Score) -> str:
    counts, rate = found.counts, found.pass_rate
    aside = sentences.apart(found)
    if rate.value is None:
        return f"{counts['passed']:,}/{counts['total']:,} passed so far{aside}. No pass rate: {rate.reason}."
    interval = f"(95% interval {rate.low:.1%} to {rate.high:.1%})"
    if not counts["pending"] and abs(rate.value * counts["total"] - counts["passed"]) < 1e-6:
        return f"{counts['passed']}/{counts['total']} = {rate.value:.1%} {interval}{aside}"
    return f"an estimated {rate.value:.1%} {interval}; passed: {counts['passed']:,} of {counts['total']:,}{aside}"


def report_lines(db: Db, report: Report) -> Iterator[str]:
    funnel, saved = report.funnel, report.standing.saved
    yield f"{saved.name}: {counted(funnel.cases, 'case')}, {counted(funnel.outputs, 'output')}"
    if saved.spec.note:
        yield saved.spec.note
    if report.standing.held_out:
        yield f"Scores are for the held-out cases, which have now been looked at {counted(saved.finals, 'time')}."
    yield " ".join(f"{stage}: {count:,}." for stage, count in sentences.stages(report).items())
    if unsure := sum(int((found.rows.lane == "unsure").sum()) for found in report.scores):
        yield f"The judge gave no verdict on {counted(unsure, 'output')}. The Judge page says why."
    passes_or_fails = funnel.by_code or report.standing.has_gates or not saved.rubric
    for found in report.scores:
        yield f"\n{found.system.title}: {headline(found) if passes_or_fails else counted(len(found.rows), 'output')}"
        yield from (f"  {line}" for line in sentences.details(found))
        yield from (f"  - {failure(row)}" for row in islice(report.failures(db, found), FAILURES_SHOWN))
        if (more := len(found.failures) - FAILURES_SHOWN) > 0:
            yield f"  - and {more:,} more, in `evalui export results` and --json"
    yield from map(sentences.win_rate, report.win_rates)
    yield from raters.habits(db, saved)
    yield f"\nNext: {report.next_step()[1]}"
