"""A file dropped in the browser: its first rows, and the role of each column."""

import shutil
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from evalui.criteria import starters
from evalui.criteria.starters import Starter
from evalui.formats.tools import EXPORT_SUFFIXES, Bundle, read_export
from evalui.pipeline import layouts
from evalui.pipeline.layouts import FIRST_ROWS, Layout
from evalui.pipeline.sources import Source
from evalui.records import Row, counted, text_of
from evalui.store.evals import Saved
from evalui.ui import kit

LONGEST_SHOWN = 500


@dataclass
class Upload:
    """Its copy on disk goes when the browser's session lets go of it. The user's name for it is never a path."""

    id: str
    name: str
    folder: tempfile.TemporaryDirectory[str]
    requests: "Upload | None" = None

    @property
    def path(self) -> Path:
        return Path(self.folder.name, "upload")

    @cached_property
    def source(self) -> Source:
        return Source.of_file(self.path, self.name)

    @cached_property
    def rows(self) -> list[Row]:
        return list(islice(self.source.rows(layouts.HEADERS), FIRST_ROWS))

    @cached_property
    def bundle(self) -> Bundle | None:
        if self.requests is None:
            return read_export(self.path, name=self.name)
        return read_export(self.path, name=self.name, requests=self.requests.path, requests_name=self.requests.name)

    @cached_property
    def is_batch(self) -> bool:
        with self.path.open("rb") as file:
            head = file.readline(1 << 20)
        return b'"custom_id"' in head and b'"result"' in head


def drop(label: str, key: str) -> Upload | None:
    """The widget is emptied by `clear`."""
    file = st.file_uploader(label, EXPORT_SUFFIXES, key=f"{key} {st.session_state.get('uploads', 0)}")
    if file is None:
        st.session_state.pop(key, None)
        return None
    if key not in st.session_state or st.session_state[key].id != file.file_id:
        st.session_state[key] = _kept(file)
    upload: Upload = st.session_state[key]
    return upload


def _kept(file: UploadedFile) -> Upload:
    upload = Upload(file.file_id, file.name, tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
    with upload.path.open("wb") as copy:
        shutil.copyfileobj(file, copy)
    return upload


def clear() -> None:
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1


def exported(upload: Upload) -> Bundle | None:
    """Draws what another tool's file holds. None if it is to be read as a plain table."""
    if upload.is_batch:
        requests = drop(
            "These are Message Batches results. Add the file of requests, which has the prompts", "requests"
        )
        if requests is None:
            st.stop()
        if requests is not upload.requests:
            upload.requests = requests
            vars(upload).pop("bundle", None)
    if (bundle := upload.bundle) is None:
        return None
    holds = {"case": bundle.cases, "system": bundle.outputs, "rating": bundle.ratings}
    found = ", ".join(counted(len(things), noun) for noun, things in holds.items() if things)
    if not st.toggle(kit.plain(f"Read it as {bundle.tool}: {found}"), True, key=f"{upload.id} as export"):
        return None
    for note in bundle.notes:
        st.caption(kit.plain(note))
    table([row.cells for row in bundle.cases[:FIRST_ROWS]])
    return bundle


def table(records: Sequence[dict[str, Any]], most: int = 4, row_height: int = 35, **how: Any) -> Any:
    """Cells as text, so that none is reformatted. Past `most` rows it scrolls."""
    columns = dict.fromkeys(column for record in records for column in record)
    cells = {column: [text_of(record.get(column))[:LONGEST_SHOWN] for record in records] for column in columns}
    height = kit.table_height(min(most, len(records)), row_height)
    return st.dataframe(cells, height=height, row_height=row_height, hide_index=True, alt="The first rows", **how)


def starter_rubric(starter: Starter, records: Iterable[Iterable[Any]]) -> list[dict[str, Any]]:
    """Asks in which language, and guesses it from the cells of a few records."""
    sample = " ".join(text_of(cell)[:200] for cells in records for cell in cells)
    guess = starters.LANGUAGES.index(starters.language_of(sample))
    return starter.rubric(st.selectbox("Questions in", starters.LANGUAGES, guess, width=160))


def roles(upload: Upload, earlier: Saved | None = None, *, cases: bool = True) -> Layout:
    """Draws the preview, and the guessed roles for correction."""
    rows, key = upload.rows, upload.id
    columns, guess = layouts.columns_of(rows), layouts.guess(rows, earlier)
    table([row.cells for row in rows])

    def one(label: str, guessed: str | None, about: str) -> str | None:
        st.session_state.setdefault(f"{key} {label}", guessed)
        return st.selectbox(label, columns, index=None, placeholder="None", help=about, key=f"{key} {label}")

    def several(label: str, guessed: Sequence[str], unset: str, about: str) -> tuple[str, ...]:
        return tuple(
            st.multiselect(label, columns, guessed, placeholder=unset, help=about, key=f"{key} {label}", wrap=True)
        )

    places = iter(st.columns([3, 3, 2.4, 2, 2] if cases else [3, 3, 2, 2]))
    with next(places):
        guessed = guess.inputs if cases or not guess.id else ()
        inputs = several("Input", guessed, "None", "What was asked. Raters see each column that you choose.")
    with next(places):
        outputs = several("Output", guess.outputs, "None yet", "The answers to grade. Each column is a system.")
    expected = None
    if cases:
        with next(places):
            expected = one("Expected answer", guess.expected, "The right answer, where it is known.")
    with next(places):
        id_ = one("Id", guess.id, "Without one, a case is known by its input.")
    with next(places):
        system = one("System", guess.system, "If the rows hold several systems: the column that says which.")
    return Layout(id_, inputs, expected, outputs, system, columns)
