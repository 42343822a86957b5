"""Inviting reviewers, and seeing how each of them works."""

from functools import partial
from typing import Any

import streamlit as st

from evalui.errors import EvaluiError
from evalui.records import Estimate, counted, fold, text_of
from evalui.reports import raters
from evalui.reports.raters import Work
from evalui.reports.standing import standing
from evalui.review import access, team
from evalui.store import Db, people, queue
from evalui.store.evals import Saved
from evalui.store.people import Rater
from evalui.ui import kit, links, reading

INVITED = ("lead", "reviewer")
MOST_SHOWN, MOST_SHORTAGES = 200, 4
LEAD_HELP = "A lead also settles disputes and flagged items. Where items have tags, a lead needs those tags too."


def show(db: Db, saved: Saved) -> None:
    kit.heading("Team", "Each reviewer gets a link of their own, and needs no account.")
    if not saved.rubric:
        st.info(team.NO_RUBRIC)
        kit.next_step("Write the rubric", "rubric")
        return
    shortages = [*_unled(db, saved), *team.shortages(db, saved)]
    if len(shortages) > MOST_SHORTAGES:
        shortages[MOST_SHORTAGES:] = [f"And {len(shortages) - MOST_SHORTAGES:,} more."]
    if shortages:
        st.warning(kit.plain("\n".join(shortages)))
    _invite(db, saved)
    _new_link(db, saved)
    everyone = [own for own in raters.work(db, saved, saved.pool) if own.latest or own.rater.role != "owner"]
    if not everyone:
        st.info("Nobody has been invited yet. With a second reviewer, evalui can measure how well people agree.")
        kit.next_step("Or rate on your own", "review")
        return
    views: dict[str, Any] = {
        "People": partial(_people, everyone=everyone),
        "Beside each other": _compared,
        "Skipped by everyone": _skipped,
    }
    kit.tabs(f"team {saved.id}", views, db, saved)
    kit.next_step("See how well the team agrees", "agreement")


def _unled(db: Db, saved: Saved) -> list[str]:
    """Disputes that the leads are never dealt, for want of their tag."""
    leads = [rater for rater in people.raters(db, saved.pool) if rater.role == "lead"]
    covered = {"", *(fold(tag) for lead in leads for tag in lead.expertise)}
    return [
        f'No lead is tagged "{tag}", so only you can settle {counted(disputed, "dispute")}. Tag one under Manage.'
        for tag, *_, disputed in queue.totals(db, saved.pool)
        if leads and disputed and tag not in covered
    ]


def _tags(db: Db, saved: Saved, chosen: list[str], key: str) -> list[str]:
    if not saved.spec.review.expertise:
        return chosen
    options = sorted({*people.pool(db, saved.pool).expertise, *chosen} - {""})
    tip = "Items with a tag go only to the reviewers who have it."
    return st.multiselect("Expertise", options, chosen, key=key, help=tip, accept_new_options=True)


def _invite(db: Db, saved: Saved) -> None:
    with (
        st.form(f"invite-{saved.id}", clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input("Name", max_chars=100, placeholder="Whom to invite")
        tags = _tags(db, saved, [], f"expertise-{saved.id}")
        lead = st.checkbox("Lead", help=LEAD_HELP)
        invited = st.form_submit_button("Invite", type="primary")
    if invited:
        with kit.explaining():
            there = team.named(db, saved, " ".join(name.split()))
            if there and there.role in INVITED:  # a namesake would lock the first one out, and take over their ratings
                raise EvaluiError(f"{there.name} has been invited already. For a new link, choose them under Manage.")
            _issue(db, saved, name, lead=lead, expertise=tags)


def _issue(db: Db, saved: Saved, name: str, **how: Any) -> None:
    st.session_state[f"invited-{saved.id}"] = team.invite(db, saved, name, **how)
    kit.done()


def _new_link(db: Db, saved: Saved) -> None:
    token = st.session_state.get(f"invited-{saved.id}")
    if (granted := access.check(db, token)) and granted.rater_id:
        name = kit.plain(people.rater(db, granted.rater_id).name)
        st.markdown(f"Send this link to {name}. It cannot be shown again later, but you can make a new one.")
        links.copyable(access.link(db, str(token)))
        links.warn_if_local(db)
    links.address_field(db)


def _status(rater: Rater, linked: set[int]) -> str:
    words = [rater.role]
    if rater.role in INVITED and rater.id not in linked:
        words.append("link revoked")
    if rater.excluded:
        words.append("excluded")
    return ", ".join(words)


def _people(db: Db, saved: Saved, everyone: list[Work]) -> None:
    linked = people.with_links(db, saved.pool)
    total, lacking, disputed = queue.progress(db, saved.pool)
    if total:
        done = total - lacking
        text = f"{done:,} of {counted(total, 'item')} have all their ratings. Waiting for a lead: {disputed:,}."
        st.progress(max(done, 0) / total, text)
    rows = (
        {
            "Name": own.rater.name,
            "Role": _status(own.rater, linked),
            "Expertise": ", ".join(own.rater.expertise) or None,
            "Rated": own.rated,
            "Skipped": own.skipped,
            "Adjudicated": own.adjudicated or None,
            "Seconds an item": own.pace and round(own.pace, 1),
            "Right on known items": _share(own.accuracy, len(own.qualification + own.attention)),
            "Chose the left": _share(own.left, own.sides["first"] + own.sides["second"]),
        }
        for own in everyone
    )
    kit.table(rows, "The team")
    st.caption("Times are medians, and brackets hold 95% intervals. A column appears once it has a figure.")
    for own in everyone:
        if own.habit:
            st.warning(kit.plain(own.habit_in_words))
    by_id = {own.rater.id: own.rater for own in everyone}
    chosen = st.selectbox(
        "Manage",
        by_id,
        index=None,
        format_func=lambda id_: by_id[id_].name,
        key=f"manage-{saved.id}",
        placeholder="Choose someone",
        width=320,
    )
    if chosen:
        _manage(db, saved, by_id[chosen], chosen in linked)


def _share(estimate: Estimate, of: int) -> str | None:
    return f"{estimate.text('.0%')} of {of:,}" if of else None


def _manage(db: Db, saved: Saved, rater: Rater, has_link: bool) -> None:
    invited = rater.role in INVITED
    if invited:
        lead = st.checkbox("Is a lead", rater.role == "lead", f"lead-{rater.id}-{rater.role}", help=LEAD_HELP)
        tags = _tags(db, saved, rater.expertise, f"tags-{rater.id}-{rater.expertise}")
        if (lead, tags) != (rater.role == "lead", rater.expertise):
            team.describe(db, saved, rater.id, lead=lead, expertise=tags)
            kit.done(f"Saved the changes to {rater.name}.")
    with st.container(horizontal=True):
        if invited and st.button("Make a new link", help="The old one stops working. Their ratings stay theirs."):
            _issue(db, saved, rater.name)
        if has_link and st.button("Revoke the link", help="Their ratings stay, and go on counting."):
            team.revoke(db, saved, rater.id)
            kit.done(f"The link of {rater.name} no longer works.")
        if rater.excluded and st.button("Bring back"):
            team.exclude(db, saved, rater.id, False)
            kit.done(f"The ratings of {rater.name} count again.")
        if not rater.excluded and st.button("Exclude", help="Their ratings stop counting until you bring them back."):
            team.exclude(db, saved, rater.id)
            kit.done(f"The ratings of {rater.name} no longer count, and those items are open again.")


def _compared(db: Db, saved: Saved) -> None:
    if not (tables := raters.beside_others(db, standing(db, saved))):
        st.info("No item has been rated by two reviewers yet.")
        kit.next_step("Set how many raters an item gets", "policy")
        return
    name = st.selectbox("Criterion", tables, key=f"compared-{saved.id}", width=320)
    on_scale = any(c.name == name and c.level == "ordinal" for c in saved.spec.rubric)
    roles = {rater.name: rater.role for rater in people.raters(db, saved.pool)}
    rows = (
        {
            "Name": row["rater"],
            "Role": roles[row["rater"]],
            "Shared items": row["shared"],
            "Same answer as others": reading.rater_figure(row, "agreement", ".0%"),
            "Leniency": reading.rater_figure(row, "leniency", "+.2f" if on_scale else "+.0%"),
            "Stands apart": row["how"] or "no",
        }
        for row in tables[name].to_dict("records")
    )
    kit.table(rows, "Each rater beside the others")
    st.caption(
        f"Leniency is how {'many levels higher they rate' if on_scale else 'much more often they pass'} an item than "
        "the others who rated it. Brackets hold 95% intervals. "
        "Someone stands apart only where luck would not explain it."
    )


def _skipped(db: Db, saved: Saved) -> None:
    if not (found := raters.skipped_by_all(db, standing(db, saved))):
        st.info("No item has been skipped by everyone who could rate it.")
        return
    st.markdown(f"Nobody is left to rate {counted(len(found), 'item')}. Invite someone new, or have a lead decide.")
    rows = [
        {
            "Case": item.case.key,
            "Input": " ".join(text_of(item.case.fields[column]) for column in item.inputs)[:500],
            "Output": " | ".join(item.texts)[:500],
            "Comments": " | ".join(comments),
        }
        for item, comments in found[:MOST_SHOWN]
    ]
    kit.table(rows, "Items that everyone skipped")
    if st.button("Send them to a lead", help="You can also decide them yourself, under Review."):
        team.send_to_people(db, saved, [item.id for item, _ in found], to_lead=True)
        kit.done("They are waiting for adjudication.")
