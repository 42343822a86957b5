"""Where the eval stands, and what to do next."""

import streamlit as st

from evalui.pipeline import running
from evalui.records import batched, counted
from evalui.reports import sentences
from evalui.reports.report import Report, report
from evalui.store import Db
from evalui.store.evals import Saved
from evalui.ui import charts, kit, reading, runner

BUTTONS = {
    "review": "Start rating",
    "adjudicate": "Adjudicate",
    "panels": "Open Panels",
    "systems": "Add a system",
    "rubric": "Write the rubric",
    "export": "Export",
    "results": "Read the results",
}


def show(db: Db, saved: Saved) -> None:
    kit.heading(saved.name, saved.spec.note)
    if not saved.plan:
        runner.show(db, saved)
        return
    made = report(db, saved)
    step, text = made.next_step()
    runs_next = step == "run" or running.is_running(db, saved)
    with st.container(border=True):
        _next(made, step, text)
        if runs_next:
            runner.show(db, saved)
    if made.scores:
        _headline(made)
    _funnel(made)
    if not _only_pairs(made):
        _systems(made)
    if made.scores:
        _further(made)
    if runner.can_run(saved) and not runs_next:
        expander = st.expander("Run the eval", on_change="rerun")
        if expander.open:
            with expander:
                runner.show(db, saved)


def _next(made: Report, step: str, text: str) -> None:
    """Rating and adjudicating are offered whenever they are due, even if something else comes first."""
    due = {"review": made.funnel.items_open, "adjudicate": made.funnel.items_disputed}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Next:** {kit.plain(text)}", width="stretch")
        for name, label in BUTTONS.items():
            if (name == step or due.get(name)) and st.button(label, type="primary" if name == step else "secondary"):
                if name == "adjudicate":
                    kit.adjudicate()
                kit.done(then=name)
        if step == "review":
            kit.next_step("Invite reviewers", "team")


def _only_pairs(made: Report) -> bool:
    """Such an eval can have no pass rate, so there is no need to explain its absence."""
    scored = any(found.pass_rate.value is not None or list(sentences.details(found)) for found in made.scores)
    return bool(made.win_rates) and not scored and all(c.on_pairs for c in made.standing.saved.spec.rubric)


def _headline(made: Report) -> None:
    kit.section("What is the real score?")
    unrated = _only_pairs(made) and all(win.rate.value is None for win in made.win_rates)
    reading.answer("There is no win rate yet." if unrated else sentences.real_score(made))
    rated = [found for found in made.scores if found.pass_rate.value is not None]
    if failed := sum(found.counts["errors"] for found in rated):
        st.warning(f"This is not final: {counted(failed, 'call')} failed, and a failed call counts as not passing.")
    unchecked = {found.system.title: found.unchecked_rate for found in rated if found.unchecked_rate is not None}
    title = "Pass rate, with its 95% interval"
    if unchecked:
        title += ". ◇ is the judge's own rate, unchecked"
    charts.intervals({found.system.title: found.pass_rate for found in rated}, title, ".1%", unchecked=unchecked)
    charts.wins(made.win_rates)
    if not rated:
        for mean, by_system in sentences.means(made):
            charts.intervals(by_system, f"Mean on {mean.criterion}, with its 95% interval", ".2f", (1, mean.levels))
    if made.standing.held_out:
        looks = counted(made.standing.saved.finals, "time")
        st.caption(f"Scores are for the held-out cases, which have been looked at {looks}.")


def _funnel(made: Report) -> None:
    funnel = made.funnel
    kit.section("Who has graded what")
    lines = [f"{counted(funnel.cases, 'case')}, {counted(funnel.outputs, 'output')}."]
    if done := funnel.by_code + funnel.by_judge + funnel.by_people:
        lines.append(f"Settled: {done:,}.")
    if funnel.judged and made.standing.gates("both", "judge"):
        lines.append(f"The judge has answered for {funnel.judged:,}; where people rate too, their word stands.")
    if funnel.items:
        queued = counted(funnel.items, "item")
        lines.append(f"Of {queued} for people, open: {funnel.items_open:,}; disputed: {funnel.items_disputed:,}.")
    st.write(" ".join(lines))
    if stages := sentences.stages(made):
        charts.stages(stages, "Who has graded what")


def _systems(made: Report) -> None:
    for row in batched(made.scores, 3):
        for column, found in zip(st.columns(min(len(made.scores), 3)), row, strict=False):
            with column.container(border=True, height="stretch"):
                reading.figure(f"{found.system.title}: pass rate", found.pass_rate)
                lines = [sentences.tally(found), *sentences.details(found)]
                st.markdown("\n".join(f"- {kit.plain(line)}" for line in lines))


def _further(made: Report) -> None:
    with st.container(horizontal=True):
        kit.next_step("Read the failures", "results")
        if len(made.standing.systems) > 1:
            kit.next_step("Is the difference real?", "compare")
        if made.standing.saved.rubric:
            kit.next_step("Do the raters agree?", "agreement")
        if made.standing.saved.judge:
            kit.next_step("Can the judge do this?", "judge")
