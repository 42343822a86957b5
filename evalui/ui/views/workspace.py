"""The workspace's evals: switching, copying, archiving, deleting and downloading."""

import tempfile
import zipfile
from functools import partial
from pathlib import Path

import streamlit as st

from evalui.errors import EvaluiError
from evalui.pipeline import packing
from evalui.records import counted
from evalui.spec import Eval
from evalui.store import Db, cases, evals
from evalui.store.evals import Saved
from evalui.ui import downloading, editing, forms, kit


def show(db: Db, saved: Saved | None) -> None:
    kit.heading("Evals", f"The workspace {db.path.name} holds all your evals and their ratings, in one file.")
    every = [evals.get(db, id_) for id_ in evals.all_names(db).values()]
    if not every:
        st.info("There is no eval yet.")
    for listed in every:
        with st.container(border=True), kit.explaining():
            _row(db, listed, saved is not None and listed.id == saved.id)
    kit.next_step("Start a new eval", "new")
    if saved:
        _current(db, saved)
    if every:
        kit.section("Backup")
        st.caption("A copy of the whole workspace. To restore it, serve the copy. Keep it as private as the workspace.")
        downloading.button(db, "Make a backup", f"{db.path.stem}-backup.db", db.backup)


def _row(db: Db, saved: Saved, is_open: bool) -> None:
    name, key = saved.name, f"eval {saved.id}"
    state = " :gray-badge[Archived]" if saved.archived else ""
    if is_open:
        state = " :blue-badge[Current]"
    holds = f"{counted(cases.count(db, saved.case_set), 'case')}, {counted(len(saved.spec.systems), 'system')}"
    title, buttons = st.columns(2, vertical_alignment="center")
    title.markdown(f"{kit.plain(name)}{state}  \n:gray[:small[{holds}]]")
    with buttons.container(horizontal=True, horizontal_alignment="right", gap="xsmall", key=f"eval-{saved.id}"):
        opening = not (is_open or saved.archived) and st.button("Open", key=f"{key} open")
        with st.popover("Duplicate", key=f"{key} copying {len(evals.names(db))}"):
            st.caption("The same set-up, cases and imported outputs, with no ratings and nothing generated.")
            copy = st.text_input("Name of the copy", f"{name} copy", key=f"{key} copy").strip()
            copying = st.button("Make the copy", key=f"{key} duplicate")
        about = "An archived eval keeps everything, and takes no more ratings."
        archiving = st.button("Restore" if saved.archived else "Archive", help=about, key=f"{key} archive")
        with st.popover("Delete", key=f"{key} deleting"):
            st.warning("Its cases, outputs, ratings and frozen gold sets will be gone for good.")
            typed = st.text_input(kit.plain(f"Type its name, {name}, to confirm"), key=f"{key} confirm")
            deleting = st.button("Delete for good", key=f"{key} delete")
    if opening:
        kit.done(then="overview", eval_name=name)
    if copying:
        with st.spinner("Copying"):
            packing.duplicate(db, saved, copy)
        kit.done(f'Made "{copy}", and opened it.', eval_name=copy)
    if archiving:
        evals.update(db, saved.id, archived=not saved.archived)
        kit.done(f'{"Restored" if saved.archived else "Archived"} "{name}".')
    if deleting:
        if typed.strip() != name:
            raise EvaluiError(f'Nothing was deleted, as what you typed is not "{name}".')
        evals.delete(db, saved.id)
        kit.done(f'Deleted "{name}".')


def _current(db: Db, saved: Saved) -> None:
    kit.section(saved.name)
    with kit.explaining():
        note = forms.form(Eval, {"note": saved.spec.note}, f"note {saved.id}", main=["note"], rare=[]).get("note", "")
        if st.button("Save the note"):
            editing.save(db, saved, note=note)
    st.caption(
        "The eval file says all that is set up here. Unpack the zip, and `evalui run eval.toml` runs it anywhere."
    )
    downloading.button(db, "Eval file with its data", f"{saved.name}.zip", partial(_zip, db, saved))
    downloading.button(db, "Eval file alone", f"{saved.name}.toml", partial(_toml, saved))


def _toml(saved: Saved, target: Path) -> None:
    target.write_text(saved.spec.to_toml(), encoding="utf-8", newline="\n")


def _zip(db: Db, saved: Saved, target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as packed:
        packing.unpack(db, saved, Path(scratch))
        for file in sorted(Path(scratch).iterdir()):
            packed.write(file, file.name)
