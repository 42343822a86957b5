"""Code graders, each tried on the first outputs as it is written."""

from collections import Counter
from collections.abc import Iterator

import streamlit as st

from evalui.checks import CHECK_TYPES, Check
from evalui.errors import EvaluiError
from evalui.pipeline.outputs import Finder, in_play
from evalui.records import counted
from evalui.store import Db, cases
from evalui.store.evals import Saved
from evalui.ui import editing, forms, kit, uploads

TRIED = 20  # cases
VERDICTS = {"fail": "fail", "format": "no answer found", "error": "error", "pass": "pass"}


def show(db: Db, saved: Saved) -> None:
    kit.heading(
        "Checks", "What code can grade, people need not. Changing a check grades again, without calling a model."
    )
    checks = saved.spec.to_dict().get("checks", [])
    place = editing.choose("a check", checks, [check.title for check in saved.spec.checks], f"checks {saved.id}")
    draft: editing.Draft = {}
    with st.container(border=True):
        kind = editing.choose_kind(place, [kind for kind in CHECK_TYPES if kind != "python"])
        model = CHECK_TYPES[kind]
        if kind == "python":
            st.code(place.given["function"], language=None)
            st.caption("It is edited in the eval file, and runs only from the command line. Its last verdicts stand.")
        else:
            given = place.given if place.given.get("type") == kind else {"type": kind}
            main = ["expected", "on_fail", *forms.own_fields(model, Check)]
            draft = forms.form(model, given, place.key, main=main, columns=saved.columns)

        def finished() -> editing.Draft:
            return {"type": kind} | forms.valid(model, draft).model_dump(exclude_defaults=True)

        editing.actions(
            place,
            finished if draft else None,
            lambda checks: editing.save(db, saved, checks=checks),
            "What it settled will go to the other checks, the judge or people.",
        )
    if draft:
        try:
            _try(db, saved, forms.valid(model, draft))
        except EvaluiError as error:
            st.caption(kit.plain(f"Not ready to be tried. {error}"))
    kit.next_step("Next: the rubric for what code cannot grade", "rubric")


def _graded(db: Db, saved: Saved, check: Check) -> Iterator[dict[str, str]]:
    """It stops at an error, which may be a pattern that takes long to give up."""
    first = next(filter(None, in_play(db, saved)), [])[:TRIED]
    for system in cases.systems(db, saved.id):
        for slot in Finder(db, system).slots(first, with_text=True) if system.current else ():
            if slot.output and slot.output.text_id:
                case, text = slot.placed.case, slot.output.text
                status, reason, _ = check.grade(case, text, system.spec.extract)
                verdict = VERDICTS.get(status, "does not apply")
                yield {"verdict": verdict, "reason": reason, "output": text, "system": system.title, "id": case.key}
                if status == "error":
                    return


def _try(db: Db, saved: Saved, check: Check) -> None:
    rows = list(_graded(db, saved, check))
    if not rows:
        st.caption("Once there are outputs, the check is tried on the first of them here.")
        return
    counts = ", ".join(f"{verdict}: {n}" for verdict, n in Counter(row["verdict"] for row in rows).most_common())
    st.caption(f"Tried on the first {counted(len(rows), 'output')}. {counts.capitalize()}.")
    order = [*VERDICTS.values(), "does not apply"]
    uploads.table(sorted(rows, key=lambda row: order.index(row["verdict"])), 7)
