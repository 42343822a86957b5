"""The Run button, with the progress of the run and how the last one ended."""

import streamlit as st

from evalui.pipeline import running
from evalui.records import counted
from evalui.store import Db, runs
from evalui.store.evals import Saved
from evalui.ui import kit

TRIAL = 5


def can_run(saved: Saved) -> bool:
    spec = saved.spec
    return bool(spec.judge or spec.holdout or any(not system.outputs for system in spec.systems))


def show(db: Db, saved: Saved, *, unsaved: bool = False) -> None:
    """`unsaved` says that the page holds an edit which a run would not use."""
    if running.is_running(db, saved):
        _progress(saved)
        return
    if can_run(saved):
        with kit.explaining():
            _controls(db, saved, unsaved)
    if (latest := runs.latest(db, saved.id)) and latest.outcome != "":
        _outcome(latest.outcome or running.INTERRUPTED)


def _outcome(outcome: str) -> None:
    first, _, rest = outcome.partition("\n")
    if first.startswith("Made") and not rest:
        st.caption(kit.plain(f"Last run: {first}"))
    elif "ANTHROPIC_API_KEY=" in rest:  # commands are copied, so they must not get the joiners of `kit.plain`
        st.warning(kit.plain(f"Last run: {first}"))
        st.code(rest, language=None, wrap_lines=True)
    else:
        st.warning(kit.plain(f"Last run: {outcome}"))


def _controls(db: Db, saved: Saved, unsaved: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        everything = st.button(
            "Run", type="primary", icon=":material/play_arrow:", key=f"run {saved.id}", disabled=unsaved
        )
        trial = st.button(f"Try on {counted(TRIAL, 'case')}", key=f"try {saved.id}", disabled=unsaved)
        with st.popover("Options"):
            usual = running.Options().concurrency
            concurrency = st.number_input("Calls at once", 1, 512, usual, key=f"at once {saved.id}")
            batch = st.checkbox("Send as batches: half the price, but up to a day", key=f"batch {saved.id}")
            final = bool(saved.spec.holdout) and st.checkbox(
                "Final run: take in the held-out cases, and report on them", key=f"final {saved.id}"
            )
    if unsaved:
        st.caption("Save your edit first, so that the run uses it.")
        return
    if everything or trial:
        running.start(db, saved, running.Options(concurrency, batch, final, TRIAL if trial else None))
        st.rerun()
    run = runs.latest(db, saved.id)
    estimates = _estimates(db, saved, (db.path, saved.id, saved.revision, run and run.id), batch)
    cap = f" A run stops at ${saved.spec.spend_cap:g}." if saved.spec.spend_cap and estimates else ""
    st.caption(kit.plain((" ".join(estimates) or "No calls are left to make.") + cap))


@st.cache_data(max_entries=32, show_spinner="Counting the calls")
def _estimates(_db: Db, _saved: Saved, state: object, batch: bool) -> list[str]:
    """Counting goes through every case, so it is done once for each `state` of the eval."""
    return running.estimates(_db, _saved, running.Options(batch=batch))


@st.fragment(run_every=0.7)
def _progress(saved: Saved) -> None:
    with kit.reopened(saved) as (db, saved):
        run = runs.latest(db, saved.id)
        if run is None or not running.is_running(db, saved):
            st.rerun()
        count = f": {run.done:,} of {run.total:,}" if run.total else ""
        text = "Cancelling" if run.cancelled else f"{run.stage or 'Starting'}{count}"
        st.progress(min(run.done / run.total, 1.0) if run.total else 0.0, text)
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Cancel", key=f"cancel {saved.id}", disabled=bool(run.cancelled)):
                runs.cancel(db, saved.id)
            st.caption("The run goes on if you close this tab.")
