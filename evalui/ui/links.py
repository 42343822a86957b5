"""Links for other people: showing one, and saying when they could not reach it."""

from urllib.parse import urljoin

import segno
import streamlit as st

from evalui.review import access, panels
from evalui.store import Db
from evalui.store.people import Pool
from evalui.ui import kit


def copyable(url: str) -> None:
    st.code(url, language=None, wrap_lines=True)


def qr_code(url: str, width: int) -> None:
    """Black on white in either theme, since not every phone reads an inverted code."""
    st.image(segno.make_qr(url, error="m").png_data_uri(scale=16, border=4), width=width, alt="QR code of the link")


def of_panel(db: Db, pool: Pool, *, rehearsal: bool = False) -> str:
    """Only a token's hash is stored, so each browser session makes a link of its own, and another if it is revoked."""
    key = f"panel token {pool.id} {rehearsal}"
    if not access.check(db, st.session_state.get(key)):
        st.session_state[key] = panels.token(db, pool, rehearsal=rehearsal)
    return access.link(db, st.session_state[key])


def warn_if_local(db: Db) -> None:
    if access.is_local(access.address(db)):
        st.warning(access.UNREACHABLE, icon=":material/wifi_off:")


def address_field(db: Db) -> None:
    """An owner who came through a proxy is offered the address that they came by."""
    address = access.address(db)
    title, offered = f"Links begin with {kit.plain(address)}", ""
    if access.is_local(address):
        came_by = urljoin(st.context.url or access.DEFAULT_ADDRESS, ".").rstrip("/")
        title, offered = "Give a public address for links", "" if access.is_local(came_by) else came_by
    with st.expander(title, type="compact"), st.form("public address", border=False):
        given = st.text_input(
            "Public address",
            db.setting("public_address") or offered,
            placeholder="https://example.org/evalui",
            help="Where others reach this server. Leave it empty to use the address that the server listens on.",
        )
        if st.form_submit_button("Remember it"):
            with kit.explaining():
                access.remember_address(db, given)
                kit.done(f"Links now begin with {access.address(db)}")
