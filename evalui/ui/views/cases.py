"""The cases: browsing and correcting them, bringing a newer file, and holding some out."""

from itertools import islice
from typing import Any

import streamlit as st

from evalui import spec as specs
from evalui.errors import EvaluiError
from evalui.pipeline import arranging, bundles, expected
from evalui.records import EXPECTED_COLUMNS, Case, column_among, counted, fingerprint, from_json, text_of
from evalui.spec import Eval, Holdout
from evalui.store import Db, cases
from evalui.store.evals import Saved
from evalui.ui import editing, forms, kit, uploads

PAGE = 100


def show(db: Db, saved: Saved) -> None:
    total = counted(cases.count(db, saved.case_set), "case")
    kit.heading("Cases", f"{total}: what each system is asked, and the expected answer where there is one.")
    views = {
        "Browse": _browse,
        "Add a case": add_form,
        "Upload a newer file": _upload,
        "Labels and held-out": _settings,
    }
    kit.tabs(f"cases {saved.id}", views, db, saved)
    kit.next_step("Next: the systems that answer them", "systems")


def _browse(db: Db, saved: Saved) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        words = st.text_input(
            "Search", placeholder="Search", label_visibility="collapsed", width=320, key=f"search {saved.id}"
        )
        if words := words.casefold().strip():
            every = (placed.case for placed in cases.each(db, saved.case_set))
            shown = list(islice((case for case in every if _holds(case, words)), PAGE))
        else:
            part = kit.page_of(cases.count(db, saved.case_set), PAGE, f"cases {saved.id}")
            shown = [placed.case for placed in next(cases.chunks(db, saved.case_set, PAGE, part.start - 1))]
    if not shown:
        st.info("No case has that text.")
        return
    records = []
    for case in shown:
        record = {"id": case.key}
        if saved.spec.holdout:
            record["held out"] = "yes" if saved.spec.holdout.holds(case) else ""
        records.append(record | case.fields)
    key = f"cases {saved.id} {fingerprint([case.key for case in shown])}"
    chosen = uploads.table(records, 8, on_select="rerun", selection_mode="single-row", key=key)
    if chosen.selection.rows:
        correction_form(db, saved, shown[chosen.selection.rows[0]])
    elif words and len(shown) == PAGE:
        st.caption(f"These are the first {PAGE} that match. Tick a row to read or correct it.")
    else:
        st.caption("Tick a row to read or correct it.")


def _holds(case: Case, words: str) -> bool:
    return any(words in text_of(cell).casefold() for cell in (case.key, *case.fields.values()))


def _cells(saved: Saved, case: Case) -> dict[str, str]:
    columns = list(saved.columns)
    if not column_among(columns, EXPECTED_COLUMNS):
        columns.append("expected")
    return {name: st.text_area(kit.plain(name), text_of(case.fields.get(name)), height="content") for name in columns}


def _revised(case: Case, typed: dict[str, str]) -> dict[str, Any]:
    """A cell that held a list or a conversation is edited as JSON. One that was not touched stays exactly as it was."""
    fields = dict(case.fields)
    for column, text in typed.items():
        if text != text_of(before := fields.get(column)):
            try:
                fields[column] = from_json(text) if text and isinstance(before, list | dict) else text
            except (ValueError, RecursionError) as error:
                raise EvaluiError(f'"{column}" has to stay valid JSON: {error}') from None
    return fields


def correction_form(db: Db, saved: Saved, case: Case) -> None:
    with st.form(f"case {saved.id} {fingerprint(case.key, case.fields)}"):
        typed = _cells(saved, case)
        st.caption("Only what depended on the change is redone. Earlier ratings stay with the text that raters saw.")
        if st.form_submit_button("Save the case", type="primary"):
            expected.save_case(db, saved, Case(case.key, _revised(case, typed)))
            kit.done(f'Saved the case "{case.key}".')


def add_form(db: Db, saved: Saved) -> None:
    total = cases.count(db, saved.case_set)
    with st.form(f"new case {saved.id} {total}"):
        key = st.text_input("Id", f"added-{total + 1}", max_chars=200, width=forms.SHORT)
        typed = _cells(saved, Case("", {}))
        if any(system.outputs and not system.partial for system in saved.spec.systems):
            st.caption("A system from a file has no output for a new case, and that counts against its score.")
        if st.form_submit_button("Add the case", type="primary"):
            key = editing.unused(key, cases.by_key(db, saved.case_set, [key.strip()]), "a case")
            if not any(map(str.strip, typed.values())):
                raise EvaluiError("The case is empty. Fill in its input.")
            fields = {column: text for column, text in typed.items() if text or column in saved.columns}
            expected.save_case(db, saved, Case(key, fields))
            kit.done(f'Added the case "{key}".')


def _upload(db: Db, saved: Saved) -> None:
    st.caption(
        "The file takes the place of today's cases, those added or corrected here too. What is unchanged keeps its "
        "outputs and ratings. A case that is gone leaves the totals, and returns with its ratings if it comes back."
    )
    if not (upload := uploads.drop("A newer file of cases", f"newer cases {saved.id}")):
        return
    bundle = uploads.exported(upload)
    layout = None if bundle else uploads.roles(upload, saved)
    if st.button("Import", type="primary"):
        if layout:
            given, sources = arranging.arrange(upload.source, layout, saved.spec.to_dict())
            notes = editing.apply(db, specs.parse(given, upload.name), sources)
        elif bundle:
            with editing.progress() as progress:
                notes = bundles.bring_in(db, bundle, saved.name, progress)[1]
        uploads.clear()
        kit.done(" ".join(notes))


def _settings(db: Db, saved: Saved) -> None:
    given = saved.spec.to_dict()
    before = {"labels": given.get("labels", [])}
    labels = forms.form(Eval, before, f"labels {saved.id}", main=["labels"], rare=[]).get("labels", [])
    kit.section("Held-out cases")
    st.caption("Everyday runs leave them alone, so that a final run can report on cases that no prompt was tuned on.")
    key, fields = f"holdout {saved.id}", ["column", "value", "share"]
    holdout = forms.form(Holdout, given.get("holdout", {}), key, main=fields, columns=saved.columns)
    if st.button("Save", type="primary"):
        holds = holdout.get("column") or holdout.get("share")
        editing.save(db, saved, labels=labels, holdout=forms.valid(Holdout, holdout) if holds else None)
