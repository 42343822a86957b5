"""The script that Streamlit runs for every page: the navigation, and the eval that is being worked on."""

from functools import partial
from importlib import import_module
from typing import Any

import streamlit as st

from evalui.pipeline import routing
from evalui.store import Db, evals
from evalui.ui import kit
from evalui.ui.server import workspace_path
from evalui.web.page import STATIC
from evalui.web.site import is_owner

# In the order of the job. Each is (module in `views`, title, icon).
SECTIONS = {
    "": [("overview", "Overview", "home")],
    "Set up": [
        ("cases", "Cases", "table"),
        ("systems", "Systems", "smart_toy"),
        ("checks", "Checks", "code"),
        ("rubric", "Rubric", "checklist"),
        ("policy", "Routing", "alt_route"),
    ],
    "Rate": [("review", "Review", "rate_review"), ("team", "Team", "group"), ("panels", "Panels", "qr_code")],
    "Understand": [
        ("results", "Results", "fact_check"),
        ("compare", "Compare", "compare_arrows"),
        ("agreement", "Agreement", "handshake"),
        ("judge", "Judge", "gavel"),
    ],
    "Keep": [("export", "Export", "download"), ("workspace", "Evals", "folder_open"), ("new", "New eval", "add")],
}
WITHOUT_AN_EVAL = ("new", "agreement", "workspace")  # their `show` also takes None
# Streamlit puts the menu first in the sidebar, which would push the choice of eval off a laptop's screen.
# Its own CSV download is hidden, as it would write users' text as live formulas.
STYLE = """<style>
[data-testid=stMainBlockContainer] {padding: 3rem 2rem 2rem}
h1 {font-size: 1.9rem !important}
[data-testid=stSidebarContent] {display: flex; flex-direction: column}
[data-testid=stSidebarHeader] {height: 2rem; margin: 0; flex: none}
[data-testid=stSidebarUserContent] {order: 1; padding: 0 0 .25rem}
[data-testid=stSidebarNav] {order: 2}
[data-testid=stSidebarNavSeparator] {display: none}
[data-testid=stSidebarNavLink] {margin: 0; line-height: 1.75}
[data-testid=stElementToolbarButton]:has([aria-label^="Download as CSV"]) {display: none}
@media (max-width: 768px) {[data-testid=stMainBlockContainer] {padding: 4rem 1rem 1rem}}
</style>"""


def draw(name: str) -> None:
    with Db(workspace_path()) as db:
        if not is_owner(db, st.context.cookies):
            st.error("This link has been replaced. `evalui owner-link` prints a new one.")
            return
        chosen = choose(list(evals.names(db)))
        for message in st.session_state.pop("messages", ()):
            st.success(kit.plain(message))
        saved = routing.up_to_date(db, evals.find(db, chosen)) if chosen else None
        if saved and saved.spec.note:
            st.sidebar.caption(kit.plain(saved.spec.note))
        view = name if saved or name in WITHOUT_AN_EVAL else "new"
        import_module(f"evalui.ui.views.{view}").show(db, saved)


def choose(names: list[str]) -> str | None:
    """The choice is kept in the address too, so that a reload stays on the same eval."""
    if not names:
        return None
    wanted = st.session_state.pop("switch to", None) or st.session_state.get("eval") or st.query_params.get("eval")
    st.session_state["eval"] = wanted if wanted in names else names[0]
    chosen: str = st.sidebar.selectbox("Eval", names, key="eval", label_visibility="collapsed")
    if len(names) > 1 and st.query_params.get("eval") != chosen:
        st.query_params["eval"] = chosen
    return chosen


def navigation(has_evals: bool) -> Any:
    pages = st.session_state["pages"] = {}
    menu: dict[str, list[Any]] = {}
    for section, entries in SECTIONS.items():
        for name, title, icon in entries:
            pages[name] = st.Page(
                partial(draw, name), title=title, icon=f":material/{icon}:", url_path=name, default=name == "overview"
            )
            if has_evals or name in ("overview", *WITHOUT_AN_EVAL):
                menu.setdefault(section, []).append(pages[name])
    return st.navigation(menu, expanded=True)


# With no icon of our own, the browser is told to fetch each page's from Google.
st.set_page_config(page_title="evalui", page_icon=STATIC / "icon.svg", layout="wide", initial_sidebar_state=220)
st.html(STYLE)
with kit.explaining():
    with Db(workspace_path()) as workspace:
        page = navigation(has_evals=bool(evals.names(workspace)))
    page.run()
