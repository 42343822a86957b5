"""A judge beside people, on one criterion."""

import streamlit as st

from evalui.records import counted
from evalui.stats.advice import TENTATIVE
from evalui.stats.agreement import JudgeAgreement
from evalui.ui import charts, kit, reading

ANSWERS = {
    "can_replace": "Yes: on this criterion, the judge can stand in for a person.",
    "cannot_replace": "No: on this criterion, people still have to check the judge.",
    "not_enough_data": "It is too early to say, so people still have to check the judge.",
}


def basis(found: JudgeAgreement) -> str:
    who = "one person" if found.between_people.value is None else "two people"
    return f"{counted(found.compared, 'item')} that {who} rated"


def headline(found: JudgeAgreement) -> None:
    answer = ANSWERS[found.verdict]
    if found.verdict == "can_replace" and (found.people_alpha.high or 1) < TENTATIVE:
        answer += " But people themselves agree too little to rely on."
    reading.answer(answer)
    st.markdown(kit.plain(found.summary))
    equal, beyond_chance = st.columns(2, gap="medium")
    with equal:
        title = "How often they give the same answer"
        if found.between_people.value is None:  # then a person's answer is the label, and this is the summary's figure
            with_person = found.match
        else:
            with_person, title = found.with_person, f"{title}, rating by rating, on {basis(found)}"
        charts.intervals({"Judge and a person": with_person, "Two people": found.between_people}, title)
    with beyond_chance:
        figures = {"Judge and a person": found.kappa, "Two people": found.people_alpha}
        charts.intervals(figures, f"Agreement beyond chance (kappa, alpha), on {basis(found)}", ".2f")


def detail(found: JudgeAgreement) -> None:
    if found.n and len(found.confusion) <= charts.MOST_DRAWN:
        confusion, caught = st.columns(2, gap="medium")
        with confusion:
            charts.heat_map(found.confusion, "People said", "The judge said")
        with caught:
            figures = {f"People said {value}": share for value, share in found.caught.items()}
            charts.intervals(figures, "Caught: how often the judge said so too")
    if found.winning_rate is not None:
        st.markdown(
            kit.plain(
                f"In the alt-test, it is as good as {found.winning_rate:.0%} of the people (the winning rate), "
                f"and does at least as well as a person on {found.advantage_probability:.0%} of the items."
            )
        )
