"""Two systems, or two versions of one, on the same cases."""

from functools import partial

import pandas as pd
import streamlit as st

from evalui.records import counted
from evalui.reports import comparing, outputs, scores
from evalui.reports.comparing import Comparison
from evalui.reports.report import score_of
from evalui.reports.standing import Standing, standing
from evalui.store import Db
from evalui.store.cases import SystemVersion
from evalui.store.evals import Saved
from evalui.ui import charts, kit, one_output, reading

PAGE = 5


def show(db: Db, saved: Saved) -> None:
    kit.heading("Compare")
    now = standing(db, saved)
    if len(now.systems) < 2:
        st.info("A comparison takes two systems, or a prompt that has been edited and run again.")
        kit.next_step("Add a system, or edit a prompt", "systems")
        return
    titled = {system.title: system for system in now.systems}

    def choose(label: str, usual: SystemVersion) -> SystemVersion:
        key = f"{label} {saved.id} {usual.id}"
        return titled[st.selectbox(label, titled, now.systems.index(usual), key=key, width=240)]

    usual_base, usual_new = comparing.usual_pair(now)
    with st.container(horizontal=True):
        base, new = choose("Baseline", usual_base), choose("New", usual_new)
    if base.id == new.id:
        st.info("Choose two different systems.")
        return
    found = now.once(("compare", base.id, new.id), lambda: comparing.compare(db, now, base, new))
    reading.answer(found.summary)
    title = "Difference in pass rate on the same cases, with its 95% interval"
    if found.difference.value is not None:
        charts.intervals({new.title: found.difference}, title, "+.1%", (-0.2, 0.2), marks=[0])
    charts.wins([win for win in scores.win_rates(db, now) if {win.a, win.b} == {base.title, new.title}])
    parts = {
        f"Broken ({len(found.broken):,})": partial(_cases, db, now, found, "broken"),
        f"Fixed ({len(found.fixed):,})": partial(_cases, db, now, found, "fixed"),
        "What changed": partial(_diff, found),
        "Versions": partial(_versions, db, now),
        "Cost and latency": partial(_cost, db, now, found),
    }
    kit.tabs(f"compare tab {saved.id} {base.id} {new.id}", parts)
    kit.next_step("Edit a prompt, and run it again", "systems")


def _cases(db: Db, now: Standing, found: Comparison, which: str) -> None:
    positions = list((found.fixed if which == "fixed" else found.broken).values())
    base, new = now.of(found.base), now.of(found.new)
    if not positions:
        st.caption(f"No case is {which}.")
    if pending := len({*base.position[base.verdict == "pending"], *new.position[new.verdict == "pending"]}):
        st.caption(f"Still waiting for a verdict, and so in neither list: {counted(pending, 'case')}.")
    for position in positions[kit.page_of(len(positions), PAGE, f"{which} {found.base.id} {found.new.id}")]:
        old_title, before = _example(db, now, base[base.position == position], passed=which == "broken")
        new_title, after = _example(db, now, new[new.position == position], passed=which == "fixed")
        with st.container(border=True):
            st.markdown(f"**{kit.plain(before['case'].key.strip())}**")
            reading.texts(one_output.inputs(now.saved, before))
            reading.texts([("Expected", before["expected"])])
            reading.texts([(old_title, before["output"] or ""), (new_title, after["output"] or "")])
            reading.texts([("Reason", before["reason"]), ("Reason", after["reason"])])


def _example(db: Db, now: Standing, repeats: pd.DataFrame, passed: bool) -> tuple[str, one_output.Row]:
    """Of a case's repeats, the first that shows the change, with a title for it."""
    passes = repeats.verdict == "passed"
    row = next(outputs.detailed(db, now, repeats[passes == passed][:1]))
    title = f"{row['system']}: {one_output.verdict(row).lower()}"
    if len(repeats) > 1:
        title += f" ({passes.sum()} of {len(repeats)} passed)"
    return title, row


def _diff(found: Comparison) -> None:
    if found.diff:
        st.code(found.diff, "diff", wrap_lines=True)
    else:
        st.caption("Their prompts and settings are the same, or were not recorded.")


def _versions(db: Db, now: Standing) -> None:
    names = list(dict.fromkeys(system.spec.name for system in now.systems))
    ordered = sorted(now.systems, key=lambda system: (names.index(system.spec.name), system.number))
    scored = [score_of(db, now, system) for system in ordered]
    figures = {f"{s.system.spec.name}@{s.system.number} ({len(s.rows):,})": s.pass_rate for s in scored}
    charts.intervals(figures, "Pass rate, with its 95% interval. In brackets, the number of outputs")
    st.caption("An earlier version is scored on the cases that it answered. Compare two above for a paired figure.")


def _cost(db: Db, now: Standing, found: Comparison) -> None:
    scored = [
        score_of(db, now, system) for system in now.systems if system.current or system in (found.base, found.new)
    ]
    costs = {s.system.title: s.usage.cost and 1000 * s.usage.cost / s.answered for s in scored}
    seconds = {s.system.title: s.usage.seconds for s in scored}
    rates = {s.system.title: s.pass_rate for s in scored if s.pass_rate.value is not None}
    measures = [("cost", costs, "US dollars for 1,000 outputs", "$,.2f"), ("latency", seconds, "Mean seconds", ".2f")]
    for column, (what, taken, title, pattern) in zip(st.columns(2, gap="medium"), measures, strict=True):
        points = {name: (amount, rates[name]) for name, amount in taken.items() if amount is not None and name in rates}
        with column:
            if points:
                charts.against(points, title, pattern)
            if unknown := [name for name in taken if name not in points]:
                st.caption(kit.plain(f"Not drawn, for want of a {what} or a pass rate: {', '.join(unknown)}."))
