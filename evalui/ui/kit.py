"""What every page uses."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evalui.errors import EvaluiError, FileError
from evalui.store import Db, evals
from evalui.store.evals import Saved
from evalui.ui.server import workspace_path


def plain(text: object) -> str:
    """Users' text for a place that Streamlit reads as Markdown: a label, caption, heading, alert or toast.

    Text that is there to be read or copied whole goes through `st.text`, `st.code` or a table instead.
    """
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", str(text))
    # An invisible joiner after these marks keeps Streamlit from making links, emoji and arrows of them.
    joined = re.sub(r"[-:<>=~.@]", "\\g<0>\u2060", escaped)
    return joined.replace("\n", "  \n")


@contextmanager
def explaining(place: DeltaGenerator | None = None) -> Iterator[None]:
    """Shows an error that users can act on, here or in `place`, and lets the rest of the page draw."""
    try:
        yield
    except EvaluiError as error:
        with place or st.container():
            if isinstance(error, FileError) and len(error.problems) > 1:
                st.error(plain(f"{error.file} has {len(error.problems):,} problems. Nothing was changed."))
                table(({"Problem": problem} for problem in error.problems), "Each problem, with its row")
            else:
                st.error(plain(error))


@contextmanager
def reopened(saved: Saved) -> Iterator[tuple[Db, Saved]]:
    """For a fragment, dialog or callback, which runs after the page's own connection has closed."""
    with explaining(), Db(workspace_path()) as db:
        yield db, evals.get(db, saved.id)


def done(*messages: str, then: str | None = None, eval_name: str | None = None) -> None:
    """Ends an action: draws this page afresh, or the page `then`, with the messages on top."""
    st.session_state["messages"] = messages
    if eval_name:
        st.session_state["switch to"] = eval_name
    if then:
        st.switch_page(st.session_state["pages"][then])
    st.rerun()


def adjudicate() -> None:
    st.switch_page(st.session_state["pages"]["review"], query_params={"mode": "adjudicate"})


def next_step(text: str, page: str) -> None:
    st.page_link(st.session_state["pages"][page], label=plain(text), icon=":material/arrow_forward:")


def heading(title: str, about: str = "") -> None:
    st.title(plain(title), anchor=False)
    if about:
        st.caption(plain(about))


def section(title: str) -> None:
    st.markdown(f"#### {plain(title)}", anchors=False)


def tabs(key: str, parts: Mapping[str, Callable[..., None] | None], *args: Any, default: str | None = None) -> None:
    """Calls only the open tab's function, with `args`. A tab whose function is None is left out."""
    offered = {title: draw for title, draw in parts.items() if draw}
    drawn = st.tabs(list(offered), key=key, default=default, on_change="rerun")
    for tab, draw in zip(drawn, offered.values(), strict=True):
        if tab.open:
            with tab, explaining():
                draw(*args)


def table(rows: Iterable[dict[str, Any]], alt: str, **options: Any) -> Any:
    """A column that is None in every row is left out."""
    frame = pd.DataFrame(rows).dropna(axis=1, how="all")
    return st.dataframe(frame, hide_index=True, placeholder="", alt=alt, **options)


def table_height(rows: int, row_height: int = 35) -> int:
    return 38 + rows * row_height


def page_of(total: int, size: int, key: str) -> slice:
    """Offers the pages of a long list, and gives the chosen one's part of it."""
    pages = math.ceil(total / size)
    page = st.pagination(pages, key=f"page {key} {pages}") if pages > 1 else 1
    return slice((page - 1) * size, page * size)
