"""A report in words, for the terminal, the overview and the HTML page alike."""

from collections.abc import Iterator

from evalui.records import Estimate, counted
from evalui.reports.report import Funnel, Report, Score
from evalui.reports.scores import Mean, WinRate

NAMED = 3  # systems or pairs in the opening


def real_score(report: Report) -> str:
    """By pass rates. Where the eval has none, by its win rates or its first scale."""
    if not report.scores:
        return "There is no system to score yet."
    if rates := _ranked({found.system.title: found.pass_rate for found in report.scores}, "passes", ".1%"):
        return f"{rates}."
    if wins := [win for win in report.win_rates if win.rate.value is not None]:
        lines = [
            f"On {win.criterion}, {win.a} wins {win.rate.text()} of the time against {win.b}{_caveat(win.by)}."
            for win in wins[:NAMED]
        ]
        if more := len(wins) - len(lines):
            lines.append(f"See below for {counted(more, 'other win rate')}.")
        return "\n".join(lines)
    for mean, by_system in means(report):
        if ranked := _ranked(by_system, "averages", ".2f"):
            by = report.standing.saved.spec.criterion(mean.criterion).by
            return f"On {mean.criterion}, from 1 to {mean.levels}{_caveat(by)}, {ranked}."
    return f"{report.scores[0].system.title} has no pass rate: {report.scores[0].pass_rate.reason}."


def _caveat(by: str) -> str:
    return ", by the judge alone" if by == "judge" else ""


def _ranked(figures: dict[str, Estimate], verb: str, pattern: str) -> str:
    known = sorted((n for n in figures if figures[n].value is not None), key=lambda n: -(figures[n].value or 0))
    best = ", ".join(f"{name} {verb} {figures[name].text(pattern)}" for name in known[:NAMED])
    more = len(figures) - len(known[:NAMED])
    return f"{best}; see below for {counted(more, 'other system')}" if best and more else best


def means(report: Report) -> Iterator[tuple[Mean, dict[str, Estimate]]]:
    """For each scale, every system's mean."""
    for alike in zip(*(found.means for found in report.scores), strict=True):
        yield alike[0], {found.system.title: mean.mean for found, mean in zip(report.scores, alike, strict=True)}


def stages(report: Report) -> dict[str, int]:
    """Every output, once. Where people's ratings give no pass or fail, every item of theirs instead."""
    funnel = report.funnel
    if funnel.items and not (funnel.outputs and report.standing.has_gates):
        return {"Items done": funnel.items - funnel.items_open, "Items waiting for people": funnel.items_open}
    return by_route(funnel) if funnel.outputs else {}


def by_route(funnel: Funnel) -> dict[str, int]:
    parts = {
        "Settled by code": funnel.by_code,
        "Settled by the judge": funnel.by_judge,
        "Settled by people": funnel.by_people,
        "Waiting for people": funnel.waiting,
    }
    rare = {"Not generated": funnel.not_generated, "Failed calls": funnel.failed_calls}
    rare["Missing or not graded"] = funnel.outputs - sum(parts.values()) - sum(rare.values())
    return parts | {name: count for name, count in rare.items() if count}


def _unsettled(found: Score) -> dict[str, int]:
    counts = found.counts
    return {"missing": counts["missing"], "failed calls": counts["errors"], "pending": counts["pending"]}


def _marked(found: Score) -> dict[str, int]:
    return {"failures of format": found.format_failures, "cut off": found.usage.cut_off, "refused": found.usage.refused}


def _listed(counts: dict[str, int]) -> str:
    return "".join(f"; {what}: {count:,}" for what, count in counts.items() if count)


def apart(found: Score) -> str:
    """What is not simply a pass or a wrong answer, each as "; pending: 3"."""
    return _listed(_unsettled(found) | _marked(found))


def tally(found: Score) -> str:
    total, passed, failed = (found.counts[name] for name in ("total", "passed", "failed"))
    among = f" Among them,{marked[1:]}." if (marked := _listed(_marked(found))) else ""
    if found.counts["pending"] == total:
        return f"Of {counted(total, 'output')}, none has passed or failed.{among}"
    return f"Of {counted(total, 'output')}, passed: {passed:,}; failed: {failed:,}{_listed(_unsettled(found))}.{among}"


def details(found: Score) -> Iterator[str]:
    if ((found.rows.status == "rest") | found.rows.human.notna()).any() and found.basis:
        yield f"Based on: {found.basis}."
    if found.unchecked_rate is not None:
        yield f"Taking the judge at its word, unchecked: {found.unchecked_rate:.1%}."
    if found.judge_saving is not None:
        yield f"The judge saves about {found.judge_saving:.0%} of the ratings."
    if found.ratings_for_margin:
        yield f"A margin of 3 points would take about {counted(found.ratings_for_margin, 'more rated output')}."
    elif found.ratings_for_margin is None and found.pass_rate.value is not None and found.rows.human.notna().any():
        yield "A margin of 3 points would take more cases, not only more ratings."
    for mean in found.means:
        covers = "" if mean.mean.value is None else f", over {mean.covers}"
        yield f"{mean.criterion} (1-{mean.levels}): {mean.mean.text('.2f')}{covers}"
    if found.usage.seconds is not None:
        cost = "unknown" if found.usage.cost is None else f"${found.usage.cost:,.4f}"
        yield f"Cost: {cost}. Mean latency: {found.usage.seconds:.2f} s."


def win_rate(win: WinRate) -> str:
    rated = f"{win.rated:,} of {win.pairs:,} pairs rated{_caveat(win.by)}"
    return f"{win.criterion}: win rate of {win.a} against {win.b}: {win.rate.text()}; {rated}"
