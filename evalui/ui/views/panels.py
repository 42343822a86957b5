"""Opening a panel, and running it."""

from datetime import datetime
from typing import Literal
from urllib.parse import urlencode

import streamlit as st

from evalui.records import counted
from evalui.review import desk, panels, team
from evalui.store import Db, people, turnout
from evalui.store.evals import Saved
from evalui.store.people import Pool
from evalui.ui import charts, kit, links, panel_form, panel_results, projector

NEW = 0
COLOURS: dict[str, Literal["green", "gray"]] = {"open": "green", "closed": "gray"}
MOVES: dict[str, dict[str, Literal["open", "paused", "closed"]]] = {
    "open": {"Pause": "paused", "Close": "closed"},
    "paused": {"Resume": "open", "Close": "closed"},
    "closed": {"Open again": "open"},
}


def show(db: Db, saved: Saved) -> None:
    pools = {pool.id: pool for pool in reversed(people.pools(db, saved.id)) if pool.panel}
    for pool in pools.values():
        if st.query_params.get("projector") == str(pool.id):
            projector.show(db, saved, pool)
            return
    heading, choice = st.columns([3, 1], vertical_alignment="bottom")
    with heading:
        kit.heading("Panels", "Many people with no account rate a few items each, from one link or QR code.")
    if not saved.rubric and not pools:
        st.info(team.NO_RUBRIC)
        kit.next_step("Write the rubric", "rubric")
        return
    chosen = NEW
    if pools:
        titles = {id_: str(pool.panel) for id_, pool in pools.items()} | {NEW: "New panel…"}
        # The newest panel is part of the key, so that one that has just been opened is the one chosen.
        key = f"panels {saved.id} {max(pools)}"
        chosen = choice.selectbox("Panel", titles, format_func=lambda id_: titles[id_], key=key)
    if chosen == NEW:
        panel_form.show(db, saved)
        return
    views = {
        "Live": _live,
        "Results": panel_results.results,
        "Comments": panel_results.comments,
        "People": panel_results.panellists,
    }
    kit.tabs(f"panel tab {chosen}", views, db, saved, pools[chosen])
    kit.next_step("When it is over, export the ratings", "export")


def _live(db: Db, saved: Saved, pool: Pool) -> None:
    links.warn_if_local(db)
    way_in, progress = st.columns([9, 11], gap="large")
    with progress:
        _progress(saved, pool.id)
    with way_in:
        links.qr_code(link := links.of_panel(db, pool), 220)
        links.copyable(link)
        wall = f"panels?{urlencode({'eval': saved.name, 'projector': pool.id})}"
        with st.container(horizontal=True):
            st.link_button("Projector view", wall, icon=":material/present_to_all:", type="primary")
            if st.button("Rehearse"):
                _rehearse(links.of_panel(db, pool, rehearsal=True))
            if st.button("Revoke links"):
                _revoke(saved, pool)
        links.address_field(db)


@st.dialog("Rehearse")
def _rehearse(link: str) -> None:
    st.markdown("Try the panel on your own phone. Nothing that you rate through this link is counted.")
    links.qr_code(link, 260)
    links.copyable(link)


@st.dialog("Revoke the links")
def _revoke(saved: Saved, pool: Pool) -> None:
    st.markdown("Nobody new can join by a link or code given out so far. Those who have joined carry on.")
    if st.button("Revoke and make a new link", type="primary"):
        with kit.reopened(saved) as (db, _):
            panels.revoke_links(db, pool)
            kit.done("The earlier links no longer work. This is a new one.")


@st.fragment(run_every=3)
def _progress(saved: Saved, pool_id: int) -> None:
    with kit.reopened(saved) as (db, saved):
        pool = people.pool(db, pool_id)
        settings, state, now = pool.settings, desk.panel_state(pool), turnout.of(db, pool)
        with st.container(horizontal=True, vertical_alignment="center"):
            shown = "full" if panels.door(db, pool, False) == "full" else state
            st.badge(shown.capitalize(), color=COLOURS.get(shown, "orange"))
            if settings.closes:
                closes = datetime.fromtimestamp(settings.closes, panel_form.zone())
                st.caption(kit.plain(f"Closing time: {closes:%Y-%m-%d %H:%M}, {closes.tzinfo}"), width="content")
            st.space("stretch")
            for label, target in MOVES[state].items():
                if st.button(label):
                    panels.set_state(db, pool, target)
                    kit.done()
        with st.container(horizontal=True):
            st.metric("Joined", f"{now.joined:,}", help=f"Of at most {settings.participants:,}.", border=True)
            st.metric("Finished", f"{now.finished:,}", help=f"Up to {settings.items:,} items each.", border=True)
            st.metric("Ratings", f"{now.ratings:,}", help="Without attention items and excluded people.", border=True)
        wanted = settings.ratings or 1
        text = f"{now.covered(wanted):,} of {counted(now.items, 'item')} have {counted(wanted, 'rating')} or more"
        st.progress(now.covered(wanted) / now.items, text)
        if now.ratings:
            charts.counts({rated: n for rated, n in now.coverage.items() if n}, "Ratings so far", "Items")
