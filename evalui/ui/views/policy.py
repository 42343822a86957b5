"""Who grades what: the judge, the people, and how many outputs each takes."""

from typing import Any

import streamlit as st

from evalui.llm.prices import MODELS, PRICES
from evalui.records import counted
from evalui.reports import sentences
from evalui.reports.report import report
from evalui.spec import Judge, Review
from evalui.store import Db
from evalui.store.evals import Saved
from evalui.ui import editing, examples, forms, kit

JUDGE_MODEL = next(model for model in MODELS if "sonnet" in model and model in PRICES)


def show(db: Db, saved: Saved) -> None:
    kit.heading(
        "Routing",
        "Code settles what it can. The judge, if there is one, answers the rubric for the rest, and so do people.",
    )
    if saved.plan:
        _routes(db, saved)
    if not saved.rubric:
        st.info("Without a rubric, nothing goes to people or to a judge.")
        kit.next_step("Choose a rubric", "rubric")
        return
    kit.section("People")
    with st.container(border=True), kit.explaining():
        review = forms.form(
            Review,
            saved.spec.to_dict().get("review", {}),
            f"review {saved.id}",
            main=["raters", "overlap", "audit", "budget", "tie_break", "auto_advance"],
            hidden=["guidelines", "qualify", "attention"],  # on the Rubric page
            columns=saved.columns,
        )
        if st.button("Save", type="primary", key=f"save review {saved.id}"):
            editing.save(db, saved, review=review)
    kit.section("Judge")
    with st.container(border=True):
        judge_form(db, saved)
    if saved.spec.judge:
        kit.next_step("Run the judge, and see how far it agrees with people", "judge")
    kit.next_step("Next: invite reviewers", "team")


def _routes(db: Db, saved: Saved) -> None:
    funnel = report(db, saved).funnel
    with st.container(horizontal=True):
        for label, count in sentences.by_route(funnel).items():
            st.metric(label, f"{count:,}", border=True)
    st.caption(
        f"Of {counted(funnel.outputs, 'output')}. The queue has {counted(funnel.items, 'item')}, audits and pairs "
        f"among them, and {funnel.items_open:,} of them still open. Saving a change updates these figures."
    )


def judge_form(db: Db, saved: Saved) -> None:
    before: dict[str, Any] | None = saved.spec.to_dict().get("judge")
    key = f"judge {saved.id} {before is None}"
    on = st.toggle("A model answers the rubric too", before is not None, key=key)
    judge = None
    if on:
        main = ["model", "instructions"]
        judge = forms.form(Judge, before or {"model": JUDGE_MODEL}, key, main=main, hidden=["examples"])
    if before and on:
        st.caption("A change makes a new version of the judge, which the next run asks about every output.")
    with kit.explaining():
        if (on or before) and st.button("Save the judge" if on else "Turn the judge off", key=f"save {key}"):
            editing.save(db, saved, judge=judge and forms.valid(Judge, judge))
    if before and on:
        shown = before.get("examples", [])
        with st.expander(f"Graded examples that the judge is shown ({len(shown)})", type="compact", key=f"{key} shown"):
            examples.edit(
                saved, shown, "examples", lambda new: editing.save(db, saved, judge=before | {"examples": new})
            )
