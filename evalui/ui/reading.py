"""Pieces of the pages on which results are read: answers, figures and users' text."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from evalui.records import Estimate, is_blank, text_of
from evalui.reports import tables
from evalui.store.evals import Saved
from evalui.store.items import Item
from evalui.ui import kit

EXCERPT = 200
TALL = 900  # characters, from which a text scrolls in a box of its own


def answer(sentence: str) -> None:
    """What the page is there to say."""
    st.markdown(f"**{kit.plain(sentence.strip())}**")


def figure(label: str, estimate: Estimate, pattern: str = ".1%", explained: str | None = None) -> None:
    with st.container(gap=None):
        value = None if estimate.value is None else format(estimate.value, pattern)
        st.metric(kit.plain(label), value, help=explained)
        if estimate.value is None:
            st.caption(kit.plain(f"No figure: {estimate.reason}."))
        else:
            st.caption(f"95% interval {estimate.low:{pattern}} to {estimate.high:{pattern}}")


def criterion(names: Iterable[str], saved: Saved | None, key: str) -> str:
    """Offered in the rubric's order, where there is one."""

    def place(name: str) -> float:
        version = saved and tables.version_of(saved, name)
        return saved.rubric.index(version) if saved and version else math.inf

    name = st.selectbox("Criterion", sorted(names, key=place), key=key, width=300)
    if saved and name and (version := tables.version_of(saved, name)) and version.criterion.on_pairs:
        st.caption("As answers, first and second stand for the two systems, in the order of their names.")
    return name


def rater_figure(row: Mapping[Any, Any], name: str, pattern: str) -> str | None:
    """One figure, with its interval, from a row of a table of raters."""
    if pd.isna(row[name]):
        return None
    return Estimate(row[name], row[f"{name}_low"], row[f"{name}_high"]).text(pattern)


def excerpt(value: Any) -> str:
    text = text_of(value)
    start = " ".join(text[:EXCERPT].split())
    return f"{start}…" if len(text) > EXCERPT else start


def texts(named: Iterable[tuple[str, Any]]) -> None:
    """Side by side, exactly as they are. What is None is left out."""
    shown = [(label, text_of(value)) for label, value in named if value is not None]
    if not shown:
        return
    for column, (label, text) in zip(st.columns(len(shown)), shown, strict=True):
        with column.container(gap="xxsmall"):
            st.caption(kit.plain(f"{label} (empty)" if is_blank(text) else label))
            st.container(height=240 if len(text) > TALL else "content").text(text)


def item(shown: Item) -> None:
    """What raters and the judge were given."""
    texts((column, shown.case.fields[column] or None) for column in shown.inputs)
    names = [f"Output of {name}" if name else "Output" for name in (shown.system, shown.other_system)]
    expected = [("Expected", shown.case.fields[c]) for c in shown.expected if not is_blank(shown.case.fields[c])]
    texts([*expected, *zip(names, shown.texts, strict=False)])
