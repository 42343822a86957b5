"""Changing an eval from a page, and working on one of a list of its parts."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import streamlit as st

from evalui.errors import EvaluiError
from evalui.pipeline import applying, routing
from evalui.pipeline.importing import Progress
from evalui.pipeline.sources import Source
from evalui.records import counted
from evalui.spec import Eval
from evalui.store import Db
from evalui.store.evals import Saved
from evalui.ui import captions, kit

Draft = dict[str, Any]
QUICK = 0.4  # seconds for which a save shows no progress


@contextmanager
def progress() -> Iterator[Progress]:
    """Pinned to the foot of the window, since the button that was pressed may be the last thing in sight."""
    began, bar = time.monotonic(), None

    def show(stage: str, done: int, total: int) -> None:
        nonlocal bar
        if time.monotonic() - began > QUICK:
            bar = bar or st.bottom.empty()  # made only if needed, as it takes room
            count = f"{done:,} of {total:,}" if total else counted(done, "row")
            bar.progress(min(done / total, 1.0) if total else 0.0, kit.plain(f"{stage}: {count}. Stay on this page."))

    try:
        yield show
    finally:
        if bar:
            bar.empty()


def apply(db: Db, spec: Eval, sources: Mapping[str, Source], reworded: Collection[str] = ()) -> list[str]:
    """What changed, in words."""
    with progress() as shown:
        saved, notes = applying.apply(db, spec, sources, in_browser=True, reworded=reworded, progress=shown)
        routing.route(db, saved.id, progress=shown)
    return [note for note in notes if "--reworded" not in note]


def save(db: Db, saved: Saved, reworded: Collection[str] = (), **parts: Any) -> None:
    """Replaces top-level keys of the eval file, and draws the page afresh."""
    notes = apply(db, saved.spec.changed(**parts), {}, reworded)
    st.toast("Saved", icon=":material/check:")  # the top of the page may be out of sight
    kit.done(*notes)


@dataclass(frozen=True)
class Place:
    """The part of a list that is being edited. A new one is at the end."""

    parts: list[Draft]
    index: int
    given: Draft
    key: str  # for its widgets
    list_key: str

    @property
    def is_new(self) -> bool:
        return self.index == len(self.parts)

    def holding(self, *drafts: Draft) -> list[Draft]:
        """The whole list, with these in this place. With none, the part is removed."""
        return [*self.parts[: self.index], *drafts, *self.parts[self.index + 1 :]]


def choose(noun: str, parts: list[Draft], titles: Sequence[str], key: str) -> Place:
    """Draws the list as a row of buttons, with one more for adding to it."""
    index, copied, length = st.session_state.get(f"{key} place", (0, {}, 0))
    if len(parts) != length:  # one was added or removed since
        copied = {}
    if len(parts) < length:
        index = max(0, min(index, len(parts) - 1))
    _remember(key, index, parts, copied)

    def label(place: int) -> str:
        if place == len(parts):
            return f":material/add: Add {noun}"
        title = titles[place]
        short = f"{title[:40]}…" if len(title) > 40 else title
        return kit.plain(f"{place + 1}. {short}" if titles.count(title) > 1 else short)

    if parts:
        chosen = st.pills(
            f"Choose {noun}",
            range(len(parts) + 1),
            default=index,
            required=True,
            format_func=label,
            key=f"{key} {index} {titles}",
            label_visibility="collapsed",
        )
        if chosen != index:
            _remember(key, chosen, parts)
            st.rerun()
    given = parts[index] if index < len(parts) else copied
    return Place(parts, index, given, f"{key} {index} of {len(parts)}", key)


def _remember(key: str, index: int, parts: list[Draft], copied: Draft | None = None) -> None:
    """Which part is open, and what a new one starts from."""
    st.session_state[f"{key} place"] = index, copied or {}, len(parts)


def choose_kind(place: Place, kinds: Sequence[str]) -> str:
    """A part keeps the kind that it was made with."""
    kind: str = place.given.get("type", kinds[0])
    if place.is_new:
        kind = st.segmented_control(
            "Kind",
            kinds,
            default=kind,
            required=True,
            format_func=lambda kind: captions.of_kind(kind)[0],
            key=f"{place.key} {kind}",
            wrap=True,
        )
    name, about = captions.of_kind(kind)
    st.caption(about if place.is_new else f"{name}. {about}")
    return kind


def actions(
    place: Place, finished: Callable[[], Draft] | None, store: Callable[[list[Draft]], None], loss: str
) -> None:
    """Save, copy, move and remove. `finished` gives the edited part, and `loss` says what removing it does."""
    key, parts, index = place.key, place.parts, place.index
    problems = st.container()  # above the buttons, which may be the last thing in sight
    with st.container(horizontal=True):
        saving = finished and st.button("Add" if place.is_new else "Save", type="primary", key=f"{key} save")
        copying = moving = removing = False
        if not place.is_new:
            copying = bool(finished) and "outputs" not in place.given and st.button("Copy", key=f"{key} copy")
            moving = index > 0 and st.button("Move earlier", key=f"{key} move")
            with st.popover("Remove", key=f"{key} removing"):
                st.write(loss)
                removing = st.button("Yes, remove it", key=f"{key} remove")
    with kit.explaining(problems):
        if finished and saving:
            store(place.holding(finished()))
        if finished and copying:
            draft = finished()
            renamed = {"name": f"{draft['name']} copy"} if "name" in draft else {}
            _remember(place.list_key, len(parts), parts, draft | renamed)
            st.rerun()
        if moving:
            _remember(place.list_key, index - 1, parts)
            store([*parts[: index - 1], parts[index], parts[index - 1], *parts[index + 1 :]])
        if removing:
            store(place.holding())


def unused(name: str, taken: Collection[str], what: str) -> str:
    """Raises EvaluiError, so that nothing is replaced by something new of the same name."""
    if name.strip() in taken:
        raise EvaluiError(f'There is {what} named "{name.strip()}" already. Choose another name.')
    return name.strip()
