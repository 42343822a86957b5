"""From a dropped file to the first rating."""

from itertools import count
from pathlib import PurePath
from typing import Any

import streamlit as st

from evalui import spec as specs
from evalui.criteria import starters
from evalui.criteria.starters import Starter
from evalui.errors import EvaluiError
from evalui.formats.tools import Bundle
from evalui.pipeline import arranging, bundles
from evalui.store import Db, evals
from evalui.store.evals import Saved
from evalui.ui import editing, kit, uploads

NO_RUBRIC = "No rubric"


def show(db: Db, saved: Saved | None) -> None:
    kit.heading("New eval")
    upload = uploads.drop("Drop a file with a row for each case: what was asked, and any answers to grade", "new file")
    if upload is None:
        st.caption(
            "A spreadsheet, CSV, JSON or Parquet file, with columns named as you like. Results from promptfoo, "
            "Inspect AI, Label Studio and Message Batches are read as they are."
        )
        example = {"question": "Can I return an opened box?", "answer": "Yes, within 30 days.", "expected": "Yes"}
        st.caption("For example:")
        uploads.table([example, {"question": "Do you ship to Chile?", "answer": "We do not."}], width="content")
        if saved:
            kit.next_step(f'Or go on with "{saved.name}"', "overview")
        else:
            st.caption("No file at hand? Stop the server and run `evalui demo`, which has two evals to look around in.")
        return
    with kit.explaining(st.container()):  # the foot of the page may be out of sight
        if bundle := uploads.exported(upload):
            _from_export(db, upload, bundle)
        else:
            _from_table(db, upload)
    st.session_state.pop(f"{upload.id} made", None)  # a run that gets here has made nothing


def _from_table(db: Db, upload: uploads.Upload) -> None:
    layout = uploads.roles(upload)
    starter = _starter(2 if layout.system else len(layout.outputs), upload.id)
    given: dict[str, Any] = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = _name(db, PurePath(upload.name).stem, upload.id)
        if starter:
            shown = layout.inputs + layout.outputs
            given["rubric"] = uploads.starter_rubric(starter, (map(row.cells.get, shown) for row in upload.rows[:50]))
        label = "Let code pass the outputs that equal the expected answer"
        if layout.expected and st.checkbox(label, starter is None, key=f"{upload.id} exact {starter is None}"):
            given["checks"] = [{"type": "exact", "any": True, "on_fail": "review" if starter else "fail"}]
    rates = starter is not None and (starter is starters.EXPECTED or bool(layout.outputs))
    if then := _ways_on(rates, bool(layout.outputs), "panels" if starter is starters.PANEL else "team"):
        given, sources = arranging.arrange(upload.source, layout, given | {"name": _claimed(db, name, upload.id)})
        _finish(editing.apply(db, specs.parse(given, upload.name), sources), then, name)


def _from_export(db: Db, upload: uploads.Upload, bundle: Bundle) -> None:
    name = _name(db, bundle.name, upload.id)
    rates = bool(bundle.outputs and bundle.spec.get("rubric") and not bundle.ratings)
    if then := _ways_on(rates, bool(bundle.outputs or bundle.ratings), "team"):
        with editing.progress() as progress:
            notes = bundles.bring_in(db, bundle, _claimed(db, name, upload.id), progress)[1]
        _finish(notes, then, name)


def _starter(systems: int, key: str) -> Starter | None:
    offered = starters.fitting(systems)
    titles = [*offered, NO_RUBRIC]
    title = st.pills("What should people judge?", titles, default=titles[0], required=True, key=f"{key} {titles}")
    about = offered[title].about if title in offered else "Code alone grades the outputs."
    st.caption(f"{about} You can change this later on the Rubric page.")
    return offered.get(title)


def _name(db: Db, stem: str, key: str) -> str:
    taken = evals.all_names(db)
    free = stem if stem not in taken else next(f"{stem} {n}" for n in count(2) if f"{stem} {n}" not in taken)
    return st.text_input("Name of the eval", free, max_chars=200, width=260, key=f"{key} name").strip()


def _claimed(db: Db, name: str, key: str) -> str:
    """A double click runs the import twice, and the second time the name is this upload's own."""
    if not name:
        raise EvaluiError("Give the eval a name.")
    if name in evals.all_names(db) and st.session_state.get(f"{key} made") != name:
        raise EvaluiError(
            f'There is an eval named "{name}" already. Choose another name, or give it the file on its Cases page.'
        )
    st.session_state[f"{key} made"] = name
    return name


def _ways_on(rates: bool, has_outputs: bool, invitations: str) -> str | None:
    """The page to go on to, once a button is pressed."""
    ways = {"Start rating": "review", "Invite people": invitations} if rates else {}
    ways |= {"See the overview": "overview"} if has_outputs else {"Write a prompt": "systems"}
    chosen = None
    with st.container(horizontal=True):
        for place, (label, page) in enumerate(ways.items()):
            if st.button(label, type="primary" if place == 0 else "secondary"):
                chosen = page
    return chosen


def _finish(notes: list[str], then: str, name: str) -> None:
    uploads.clear()
    kit.done(" ".join(notes), then=then, eval_name=name)
