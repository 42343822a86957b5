"""The rating screen as a guest in one of the owner's pages."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from evalui.store import Db
from evalui.store.evals import Saved
from evalui.web.site import owner_seat

# Every page lies directly under the app's root, so these addresses hold under a proxy's sub-path too.
_LOADER = """
export default async function ({ data, parentElement }) {
  const call = (parentElement.latestCall = {});
  const { mount } = await import(new URL("static/screen.js", document.baseURI));
  // Streamlit undoes a call that another has overtaken, which would take away the screen that they share.
  if (parentElement.latestCall === call) return mount(parentElement, { ...data, embedded: true });
}
"""


def _mount(key: str, **options: Any) -> None:
    st.components.v2.component("rating_screen", js=_LOADER)(key=key, data=options)


def address(db: Db, saved: Saved) -> str:
    """The owner's seat, from any of the owner's pages."""
    return f"rate/{owner_seat(db, saved.id)}/"


def rate(db: Db, saved: Saved, mode: str) -> None:
    """`mode` is "rate" or "adjudicate"."""
    _mount(f"screen-{saved.id}", base=address(db, saved), mode=mode)


def preview(cards: Sequence[Mapping[str, Any]], setup: Mapping[str, Any], key: str) -> None:
    """Saves nothing. Each card is a `web.cards.face`, and `setup` a `web.cards.rendered` one."""
    _mount(key, preview={"cards": [{"deal": n, **card} for n, card in enumerate(cards, 1)], "setup": setup})
