"""A button that makes a file, says what it wrote or why it could not, and then offers it.

Streamlit's own button can do both in one press, but tells the user only that it failed, and gives up after 3 minutes.
"""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from evalui.errors import EvaluiError
from evalui.store import Db
from evalui.ui import kit


def button(db: Db, label: str, name: str, write: Callable[[Path], str | None], *, primary: bool = False) -> None:
    """`write` makes the file at the path that it is given, and may return what to tell the user."""
    place = st.empty()
    if not place.button(label, type="primary" if primary else "secondary", icon=":material/draft:"):
        return
    name = re.sub(r"[^\w.-]+", "-", name)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, f"download{Path(name).suffix}")  # not every system takes every name
        try:
            with st.spinner("Making the file"), db.explaining():
                said = write(path)
        except (EvaluiError, OSError) as error:
            st.error(kit.plain(f"{name} was not made. {error}".replace(path.name, name)))
            return
        place.download_button(  # where the pointer is already
            kit.plain(f"Download {name}"),
            path.read_bytes(),
            file_name=name,
            mime="application/octet-stream",
            on_click="ignore",
            type="primary",
            icon=":material/download:",
        )
    if said:
        st.info(kit.plain(f"{said.replace(path.name, name)} It is ready to download."))
