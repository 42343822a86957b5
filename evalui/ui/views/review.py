"""The owner rates and adjudicates, on the same screen as everyone else."""

import streamlit as st

from evalui.review import team
from evalui.store import Db, queue
from evalui.store.evals import Saved
from evalui.ui import kit, screen

# The screen takes the page's whole height, so the link stands in the margin above it.
IN_THE_MARGIN = """<style>
.st-key-alone {position: fixed; top: 0.5rem; right: 3.5rem; z-index: 999991}
[data-testid=stMainBlockContainer] {padding-bottom: 0 !important}
</style>"""


def show(db: Db, saved: Saved) -> None:
    if not saved.rubric or not queue.totals(db, saved.pool):
        kit.heading("Review")
        _nothing_to_rate(db, saved)
        return
    adjudicating = st.query_params.get("mode") == "adjudicate"
    screen.rate(db, saved, "adjudicate" if adjudicating else "rate")
    alone = screen.address(db, saved) + ("#adjudicate" if adjudicating else "")
    st.link_button("Open in its own tab", alone, key="alone", icon=":material/open_in_new:", type="tertiary")
    st.html(IN_THE_MARGIN)


def _nothing_to_rate(db: Db, saved: Saved) -> None:
    if not saved.rubric:
        st.info(team.NO_RUBRIC)
        kit.next_step("Write the rubric", "rubric")
    elif not saved.plan:
        st.info("A run is at work on this eval. Its items come here when it has routed them.")
        kit.next_step("Follow it", "overview")
    elif not queue.items(db, saved.pool):
        st.info("There is nothing to rate until the systems have answered.")
        kit.next_step("Generate or import outputs", "systems")
    else:
        st.info("Nothing needs a person: code or the judge takes every output.")
        kit.next_step("See the results", "results")
        kit.next_step("Send people a share of them", "policy")
