"""One output in full, and what can be done about it."""

from typing import Any

import streamlit as st

from evalui.records import INPUT_COLUMNS, is_blank
from evalui.reports import outputs
from evalui.review import team
from evalui.store import Db, frames
from evalui.store.evals import Saved
from evalui.ui import kit, reading
from evalui.ui.views import cases

STOPS = {"refusal": "Refused", "max_tokens": "Cut off", "model_context_window_exceeded": "Cut off"}
Row = dict[str, Any]  # as `outputs.detailed` gives it


def name(row: Row) -> str:
    return str(row["case"].key) + (f" (repeat {row['repeat']})" if row["repeat"] else "")


def verdict(row: Row) -> str:
    said: str = "The call failed" if row["verdict"] == "error" else row["verdict"].capitalize()
    if row["verdict"] in ("passed", "failed"):
        said += f" by {'the judge' if row['route'] == 'judge' else row['route']}"
    if stop := STOPS.get(row["stop_reason"]):
        return f"{stop}, {said.lower()}"
    return f"Wrong format, {said.lower()}" if row["status"] == "format" else said


def inputs(saved: Saved, row: Row) -> list[tuple[str, Any]]:
    case = row["case"]
    in_a_prompt = next(iter(saved.layouts), ())
    columns = dict.fromkeys([*case.columns_among(INPUT_COLUMNS), *in_a_prompt])
    return [(column, case.get(column)) for column in columns if not is_blank(case.get(column))]


def show(db: Db, saved: Saved, row: Row) -> None:
    key, given = f"{saved.id} {row['case_id']} {row['output_id']}", inputs(saved, row)
    st.markdown(f"**{kit.plain(name(row).strip())}** · {verdict(row)}")
    reading.texts(given[:1])
    reading.texts([("Expected", row["expected"]), ("Output", row["output"])])
    reading.texts([("Reason", row["reason"])])
    with st.container(horizontal=True, gap="xsmall"):
        if row["output_id"] and (row["verdict"] in ("failed", "error") or row["cause"]):
            _cause(db, saved, row, key)
        with st.popover("Correct the case", key=f"correct {key}"), st.container(width=440), kit.explaining():
            cases.correction_form(db, saved, row["case"])
        if row["item_id"] and st.button("Send to people", key=f"send {key}"):
            team.send_to_people(db, saved, [row["item_id"]])
            kit.done(f"The output for {name(row)} is at the front of the queue.")
    for further in given[1:]:
        reading.texts([further])


def _cause(db: Db, saved: Saved, row: Row, key: str) -> None:
    offered = list(dict.fromkeys([*outputs.CAUSES, *frames.causes(db, saved.id).values()]))

    def mark() -> None:
        with kit.reopened(saved) as (fresh, _):
            frames.set_cause(fresh, row["output_id"], st.session_state[f"cause {key}"] or "")

    st.session_state[f"cause {key}"] = row["cause"]
    st.selectbox(
        "Cause",
        offered,
        index=None,
        key=f"cause {key}",
        on_change=mark,
        placeholder="Mark a cause",
        accept_new_options=True,
        label_visibility="collapsed",
        width=190,
    )
