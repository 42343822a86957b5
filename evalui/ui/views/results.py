"""One system's outputs, failures first, and the patterns among them."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from evalui.records import counted
from evalui.reports import outputs, sentences
from evalui.reports.report import Score, score_of
from evalui.reports.standing import Standing, standing
from evalui.store import Db, frames
from evalui.store.evals import Saved
from evalui.ui import charts, kit, one_output, reading
from evalui.ui.views import cases

PAGE = 100
MOST_VALUES = 1000
ORDER = {"failed": 0, "error": 1, "missing": 2, "pending": 3, "passed": 4}


def show(db: Db, saved: Saved) -> None:
    kit.heading("Results")
    now = standing(db, saved)
    if not now.systems or now.results.empty:
        st.info("There are no outputs to read yet.")
        kit.next_step("Add a system, or bring a file of outputs", "systems")
        return
    titled = {system.title: system for system in now.systems}
    with st.container(horizontal=True, vertical_alignment="center"):
        title = st.selectbox("System", titled, key=f"results of {saved.id}", width=240, label_visibility="collapsed")
        found = score_of(db, now, titled[title])
        rate = "" if found.pass_rate.value is None else f"Pass rate: {found.pass_rate.text()}. "
        st.caption(kit.plain(rate + sentences.tally(found)), width="stretch")
    parts = {
        "Outputs": partial(_outputs, db, now, found),
        "Classes": partial(_classes, found) if found.classes else None,
        "Slices": partial(_slices, db, now, found),
        "Causes": partial(_causes, db, now, found),
        "Add a case": partial(cases.add_form, db, saved),
    }
    kit.tabs(f"results tab {saved.id}", parts)
    if len(now.systems) > 1:
        kit.next_step("Compare it with another system", "compare")
    else:
        kit.next_step("Add a system to compare it with", "systems")


def _narrowed(db: Db, now: Standing, found: Score) -> tuple[pd.DataFrame, str]:
    """The rows that the filters leave, and a key that stands for the filters."""
    rows, key = found.rows, f"{now.saved.id} {found.system.id}"
    kinds: dict[str, Callable[[], pd.DataFrame]] = {
        "All, failures first": lambda: rows,
        "Not passed": lambda: found.failures,
        "Failures of format": lambda: rows[rows.status == "format"],
        "Refused or cut off": lambda: rows[rows.output_id.isin(frames.stopped_short(db, found.system.id))],
        "Flips between repeats": lambda: outputs.flipping(rows),
        "Pending": lambda: rows[rows.verdict == "pending"],
        "Passed": lambda: rows[rows.verdict == "passed"],
    }
    own: dict[str, Callable[[], pd.Series]] = {
        "(graded by)": lambda: rows.route,
        "(cause)": lambda: rows.output_id.map(frames.causes(db, now.saved.id)),
        "(answer)": lambda: rows.output_id.map(frames.answers(db, now.scored(found.system))),
    }
    first, second, third, fourth = st.columns(4)
    words = first.text_input("Search", key=f"search {now.saved.id}", placeholder="In cases and outputs")
    kind = second.selectbox("Show", kinds, key=f"show {now.saved.id}")
    name = third.selectbox("Filter by", [*now.saved.columns, *own], index=None, key=f"filter {now.saved.id}")
    kept, chosen = kinds[kind](), []
    if name:
        values = own[name]() if name in own else rows.position.map(outputs.column(db, now, name))
        values = values.fillna("").replace("", "(blank)")
        common = list(values.value_counts().index[:MOST_VALUES])
        if chosen := fourth.multiselect("Is one of", common, key=f"values {key} {name}", accept_new_options=True):
            kept = kept[values[kept.index].isin(chosen)]
    if words.strip():
        kept = kept[kept.index.isin(_matching(db, rows, (db.path, now.saved.plan, key, now.held_out), words))]
    by = ["position", "repeat"] if kind.startswith("Flips") else ["order", "position", "repeat"]
    return kept.assign(order=kept.verdict.map(ORDER)).sort_values(by), f"{key} {words} {kind} {name} {chosen}"


@st.cache_data(max_entries=8, show_spinner="Searching")
def _matching(_db: Db, _rows: pd.DataFrame, state: object, words: str) -> pd.Index:
    """A search reads every output, so it is not done again for each row that is opened."""
    return outputs.matching(_db, _rows, words).index


def _outputs(db: Db, now: Standing, found: Score) -> None:
    rows, key = _narrowed(db, now, found)
    if rows.empty:
        st.info("No output fits these filters.")
        return
    left, right = st.columns(2, gap="medium")
    above = left.container()
    with left.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{counted(len(rows), 'output')}. Tick one to read it.", width="stretch")
        with st.container(width=300, horizontal_alignment="right"):
            part = kit.page_of(len(rows), PAGE, key)
    page = list(outputs.detailed(db, now, rows.iloc[part]))
    listed = [
        {
            "Case": one_output.name(row),
            "Verdict": one_output.verdict(row),
            "Expected": reading.excerpt(row["expected"]) or None,
            "Output": reading.excerpt(row["output"] if row["answer"] is None else row["answer"]),
            "Reason": reading.excerpt(row["reason"]),
            "Cause": row["cause"] or "",
        }
        for row in page
    ]
    widths = {"Verdict": 130, "Expected": 130, "Output": 150, "Reason": 280, "Cause": 120}
    with above:
        table = kit.table(
            listed,
            "Outputs",
            key=f"output {key} {part.start}",
            height=kit.table_height(min(len(listed), 10)),
            on_select="rerun",
            selection_mode="single-row-required",
            column_config={name: st.column_config.TextColumn(width=width) for name, width in widths.items()},
        )
    ticked = table.selection.rows[0] if table.selection.rows else 0
    row = page[min(ticked, len(page) - 1)]  # the list may have shrunk since
    with right.container(border=True):
        one_output.show(db, now.saved, row)


def _classes(found: Score) -> None:
    assert found.classes
    left, right = st.columns(2, gap="medium")
    with left:
        st.caption("Precision is how often an answer of that class is right, and recall how much of it is found.")
        rows = [
            {"Class": name, "Support": row["support"], "Precision": row["precision"], "Recall": row["recall"]}
            for name, row in found.classes.by_class.items()
        ]
        share = st.column_config.ProgressColumn(
            format="percent", min_value=0, max_value=1, step=0.01, color=charts.BLUE
        )
        kit.table(rows, "Precision and recall by class", column_config={"Precision": share, "Recall": share})
    if found.classes.confusion is not None:
        with right:
            charts.heat_map(found.classes.confusion, "Expected", "Answered")


def _slices(db: Db, now: Standing, found: Score) -> None:
    name = st.selectbox("Score by", now.saved.columns, index=None, key=f"slice {now.saved.id}", width=300)
    if name is None:
        st.caption("Choose a column of the cases, such as a topic or a language, to see where the system is weak.")
        return
    slices = sorted(outputs.slices(db, now, found.rows, name), key=lambda entry: entry[2].value or 0)
    labelled = {f"{reading.excerpt(value) or '(blank)'} ({count:,})": rate for value, count, rate in slices}
    charts.intervals(labelled, "Pass rate, with its 95% interval. In brackets, the number of outputs")
    if len(slices) == outputs.MOST_SLICES:
        st.caption(f"These are the {outputs.MOST_SLICES} commonest values.")


def _causes(db: Db, now: Standing, found: Score) -> None:
    causes = found.failures.output_id.map(frames.causes(db, now.saved.id))
    marked = f"{causes.count():,} of {counted(len(causes), 'failure')}"
    st.write(f"Marked with a cause: {marked}. To mark one, choose it under Outputs.")
    if causes.count():
        counts = [{"Cause": cause, "Failures": count} for cause, count in causes.value_counts().items()]
        bar = st.column_config.ProgressColumn(format="%d", max_value=len(causes), color=charts.BLUE)
        kit.table(counts, "Failures by cause", column_config={"Failures": bar})
