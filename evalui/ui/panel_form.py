"""The form that opens a panel."""

import re
import time
from datetime import UTC, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import streamlit as st
from pydantic import ValidationError

from evalui.errors import EvaluiError, FileError
from evalui.review import panels
from evalui.spec import Panel, problems_of
from evalui.store import Db
from evalui.store.evals import Saved
from evalui.ui import kit

INTAKE_EXAMPLE = "How often do you shop online?\nEvery week\nLess often\n\nYour age\nUnder 40\n40 or over"


def zone() -> tzinfo:
    """The browser's, since the server may stand anywhere. Whatever shows a time names the zone beside it."""
    try:
        return ZoneInfo(st.context.timezone or "UTC")
    except ZoneInfoNotFoundError:
        return UTC


def intake_of(text: str) -> list[dict[str, Any]]:
    """A question, then its options a line each, then an empty line."""
    found: dict[str, list[str]] = {}
    for block in filter(str.strip, re.split(r"\n\s*\n", text.strip())):
        question, *options = (line.strip() for line in block.splitlines())
        if question in found:
            raise EvaluiError(f'The intake question "{question}" is asked twice.')
        if len(set(options)) < 2:
            raise EvaluiError(f'The intake question "{question}" needs two options or more, a line each, under it.')
        found[question] = list(dict.fromkeys(options))
    return [{"question": question, "options": options} for question, options in found.items()]


def show(db: Db, saved: Saved) -> None:
    names = [criterion.name for criterion in saved.spec.rubric]
    usual = [criterion.name for criterion in saved.spec.rubric if criterion.by != "judge"]
    with st.form(f"panel-{saved.id}", enter_to_submit=False):
        left, right = st.columns([1, 2])
        name = left.text_input("Name", max_chars=100, help="Panellists see it.", placeholder="Tuesday's workshop")
        settings: dict[str, Any] = {"criteria": right.multiselect("Criteria", names, usual)}
        first, second, third, fourth = st.columns(4)
        settings["items"] = first.number_input("Items for each person", 1, 10_000, 10)
        settings["ratings"] = second.number_input("Ratings for each item", 1, 100_000, None, placeholder="No limit")
        settings["participants"] = third.number_input("Most participants", 1, 100_000, 1000)
        closes = fourth.datetime_input(f"Closes ({kit.plain(zone())})", None, format="YYYY-MM-DD")
        left, right = st.columns(2)
        settings["welcome"] = left.text_area(
            "Welcome and consent",
            height=190,
            placeholder="Who is asking, and what the ratings will be used for.",
            help="People read this before they agree to take part. It can hold Markdown.",
        )
        tip = "A question, then its options a line each, then an empty line. Results can be split by the answers."
        intake = right.text_area("Intake questions", height=190, placeholder=INTAKE_EXAMPLE, help=tip)
        st.caption("A panel keeps today's outputs, wording and these settings, so that its ratings can be compared.")
        if st.form_submit_button("Open the panel", type="primary"):
            with kit.explaining():
                settings["intake"] = intake_of(intake)
                settings["closes"] = closes.replace(tzinfo=zone()).timestamp() if closes else None
                panels.open_panel(db, saved, name, _checked(settings))
                kit.done()


def _checked(settings: dict[str, Any]) -> Panel:
    if not settings["criteria"]:
        raise EvaluiError("Choose at least one criterion.")
    if settings["closes"] and settings["closes"] < time.time():
        raise EvaluiError(f"The closing time has passed already in {zone()}.")
    try:
        return Panel(**settings)
    except ValidationError as error:
        raise FileError("The panel", problems_of(error)) from None
