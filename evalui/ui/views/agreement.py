"""Do the raters agree? In the workspace, or in a ratings file."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from evalui.formats import READ_SUFFIXES, read_frame
from evalui.records import counted, text_of
from evalui.reports import tables
from evalui.reports.standing import Standing, standing
from evalui.review import team
from evalui.stats.advice import RELIABLE, TENTATIVE
from evalui.stats.agreement import Agreement, CriterionAgreement, agreement
from evalui.store import Db, items, people
from evalui.store.evals import Saved
from evalui.ui import charts, judge_figures, kit, reading

PAGE = 5
SOURCES = ("This eval", "A ratings file")


def show(db: Db, saved: Saved | None) -> None:
    kit.heading("Do the raters agree?")
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    now = None
    if saved and bar.segmented_control("Ratings from", SOURCES, default=SOURCES[0], required=True) == SOURCES[0]:
        now = standing(db, saved)
    measured = tables.agreement(db, now) if now else _uploaded()
    if measured is None:
        return
    notes = measured.notes
    if measured.criteria:
        key = str(now.saved.id) if now else "file"
        with bar if now else st.container():
            name = reading.criterion(measured.criteria, now.saved if now else None, f"agree on {key}")
        _criterion(db, now, name, measured.criteria[name], key)
    else:
        notes = notes[:-1]  # the last says that there are no ratings
        st.info("There are no ratings by people to compare yet.")
        if now and now.saved.rubric:
            kit.next_step("Invite reviewers", "team")
        elif now:
            kit.next_step("Write a rubric", "rubric")
    if notes:
        st.caption(kit.plain("\n".join(notes)))


def _uploaded() -> Agreement | None:
    label = "Drop a ratings file: the columns item, rater and value, or an item column and one column for each rater"
    file = st.file_uploader(label, list(READ_SUFFIXES))
    with st.container(horizontal=True):
        level = st.selectbox(
            "Level",
            ["nominal", "ordinal", "interval"],
            index=None,
            placeholder="From the values",
            help="Nominal answers have no order, ordinal ones have an order, and interval ones are measurements.",
            width=200,
        )
        order = st.text_input("Order of a scale, from the lowest", placeholder="bad, fair, good", width=300)
    return _measure(file, file.file_id, level, order.strip() or None) if file else None


@st.cache_resource(max_entries=2, show_spinner="Measuring")
def _measure(_file: Any, file_id: str, level: str | None, order: str | None) -> Agreement:
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "ratings")).write_bytes(_file.getbuffer())
        return agreement(read_frame(path, name=_file.name), level=level, order=order, source=_file.name)


def _criterion(db: Db, now: Standing | None, name: str, found: CriterionAgreement, key: str) -> None:
    reading.answer(found.summary)
    title = (
        f"With its 95% interval. Above {TENTATIVE} will do for tentative conclusions, and above {RELIABLE} is reliable"
    )
    if found.alpha.value is not None:
        charts.intervals({"Alpha": found.alpha}, title, ".2f", marks=[TENTATIVE, RELIABLE])
    st.info(kit.plain(found.advice), icon=":material/arrow_forward:")
    if not found.double_rated and now:
        kit.next_step("Invite a second reviewer", "team")
    parts = {
        "Figures": partial(_figures, found),
        "Raters": partial(_raters, found),
        "Most disputed": partial(_disputed, db, now, name, found),
        "Judges": partial(_judges, found) if found.judges and not now else None,
    }
    kit.tabs(f"agreement tab {key}", parts)
    if now and now.saved.judge:
        kit.next_step("Can the judge do this?", "judge")
    elif now:
        kit.next_step("Export the gold set", "export")


def _figures(found: CriterionAgreement) -> None:
    gwet = "Gwet's AC1" if found.level == "nominal" else "Gwet's AC2"
    figures = [
        ("Krippendorff's alpha", found.alpha, ".2f", "Agreement beyond chance: 1 is perfect, and 0 is chance."),
        ("Raw agreement", found.raw, ".1%", "How often two raters of an item give the same answer."),
        (gwet, found.gwet, ".2f", "Like alpha, but it stays high when one answer dominates."),
        ("Fleiss' kappa", found.fleiss, ".2f", "For those who have to cite it."),
    ]
    for column, figure in zip(st.columns(4), figures, strict=True):
        with column:
            reading.figure(*figure)
    sizes = f"{counted(found.ratings, 'rating')} by {counted(found.raters, 'rater')} on {counted(found.items, 'item')}"
    st.caption(f"{sizes}, of which two or more people rated {found.double_rated:,}. The level is {found.level}.")
    if found.double_rated and len(found.values) <= charts.MOST_DRAWN:
        with st.container(width=620):
            st.markdown("**Which answers get confused.** Each two ratings of an item count both ways.")
            charts.heat_map(found.confusion, "One rater said", "Another said")


def _raters(found: CriterionAgreement) -> None:
    stats = found.rater_stats.sort_values(["stands_apart", "ratings"], ascending=False)
    apart = int(stats.stands_apart.sum())
    st.write(f"{counted(apart, 'rater stands', 'raters stand')} apart." if apart else "Nobody clearly stands apart.")
    rows = (
        {
            "Rater": row["rater"],
            "Ratings": row["ratings"],
            "Agrees with the others": reading.rater_figure(row, "agreement", ".0%"),
            "Scores above them by": reading.rater_figure(row, "leniency", "+.2f"),
            "Stands apart": row["how"] or None,
        }
        for row in stats.to_dict("records")
    )
    kit.table(rows, "Each rater beside the others")
    busiest = sorted(stats.nlargest(charts.MOST_DRAWN, "ratings").rater)
    pairs = [pair for pair in found.pairs if pair.a in busiest and pair.b in busiest]
    kappas = pd.DataFrame(index=busiest, columns=busiest, dtype=float)
    for a, b, _, kappa, quadratic in pairs:
        kappas.loc[a, b] = kappas.loc[b, a] = kappa if found.level == "nominal" else quadratic
    if len(busiest) < len(stats):
        st.caption(f"Pairs are drawn for the {len(busiest)} raters with the most ratings.")
    if pairs:
        weights = "" if found.level == "nominal" else ", with quadratic weights"
        st.markdown(f"**Cohen's kappa for each two raters**{weights}")
        left, right = st.columns([3, 2], gap="medium")
        with left:
            charts.heat_map(kappas, "Rater", "Other rater", ".2f", most=1)
        with right:
            st.caption("Kappa has no interval, so read it with the number of items that the two have in common.")
            kit.table(({"Rater": p.a, "Other rater": p.b, "Items": p.n} for p in pairs), "Items in common")


def _disputed(db: Db, now: Standing | None, name: str, found: CriterionAgreement) -> None:
    if not found.disputed:
        st.caption("Raters have not disagreed on any item.")
        return
    if now is None:
        kit.table(({"Item": item} for item in found.disputed), "The most disputed items")
        return
    saved, version = now.saved, tables.version_of(now.saved, name)
    part = found.disputed[kit.page_of(len(found.disputed), PAGE, f"disputed {saved.id} {name}")]
    for item in items.each(db, map(tables.item_id_of, part)):
        label = version and now.label(item.id, version)
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                state = f" · Settled by {label.how}" if label and label.how else ""
                st.markdown(f"**{kit.plain(item.case.key.strip())}**{state}", width="stretch")
                if item.id in now.entries and st.button("Adjudicate", key=f"adjudicate {item.id}"):
                    team.send_to_people(db, saved, [item.id], to_lead=True)
                    kit.adjudicate()
            reading.item(item)
            said = []
            for vote in label.votes if label else ():
                answer = text_of(tables.by_system(item, vote.version, vote.value))
                comment = f" ({vote.rating.comment})" if vote.rating.comment else ""
                said.append(f"{people.rater(db, vote.rater).name}: {answer}{comment}")
            reading.texts([("Ratings", "\n".join(said) or None)])


def _judges(found: CriterionAgreement) -> None:
    judge = found.judges[st.selectbox("Judge", list(found.judges), width=300)]
    judge_figures.headline(judge)
    judge_figures.detail(judge)
