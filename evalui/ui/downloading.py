"""A button that makes a file when it is pressed, and says what it wrote or why it could not.

Streamlit's own button can make a file on demand, but tells the browser only that it failed. So the page makes the file,
offers it with Streamlit's button, and has the browser press that.
"""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from uuid import uuid4

import streamlit as st

from evalui.errors import EvaluiError
from evalui.store import Db
from evalui.ui import kit

# The button may take a moment to appear.
PRESS = """<script>(function press(tries) {
  const button = document.querySelector(".st-key-%s button");
  if (button) button.click();
  else if (tries) setTimeout(press, 50, tries - 1);
})(1200)</script>"""


def button(db: Db, label: str, name: str, write: Callable[[Path], str | None], *, primary: bool = False) -> None:
    """`write` makes the file at the path that it is given, and may return what to tell the user."""
    if not st.button(label, type="primary" if primary else "secondary", icon=":material/download:"):
        return
    name = re.sub(r"[^\w.-]+", "-", name)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, f"download{Path(name).suffix}")  # not every system takes every name
        try:
            with st.spinner("Making the file"), db.explaining():
                said = write(path) or f"Wrote {path.name}."
        except (EvaluiError, OSError) as error:
            st.error(kit.plain(f"{name} was not made. {error}".replace(path.name, name)))
            return
        st.success(kit.plain(said.replace(path.name, name)))
        key = f"file-{uuid4().hex}"
        st.download_button(
            "Save it again",
            path.read_bytes(),
            file_name=name,
            mime="application/octet-stream",
            key=key,
            on_click="ignore",
        )
        st.html(PRESS % key, unsafe_allow_javascript=True)
