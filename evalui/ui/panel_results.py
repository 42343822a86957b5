"""What a panel found, and who took part."""

from collections.abc import Callable

import streamlit as st

from evalui.criteria import Criterion
from evalui.records import NOT_APPLICABLE, counted
from evalui.reports import panel
from evalui.reports.standing import standing
from evalui.review import panels, team
from evalui.store import Db, items
from evalui.store.evals import Saved
from evalui.store.people import Pool
from evalui.ui import charts, downloading, kit

MOST_COMMENTS = 500
MOST_OPTIONS = 12  # that one bar can tell apart
Say = Callable[[str], str]  # puts one of our phrases into the reader's language; `str` leaves it in English


def results(db: Db, saved: Saved, pool: Pool) -> None:
    if questions := panel.results(db, standing(db, saved), pool).questions:
        _questions(questions, pool)
    else:
        st.info("There is nothing to add up yet. Spans and rewrites are not added up: they are in the ratings export.")
    pooled = st.toggle(
        "Count this panel with the reviewers",
        bool(pool.pooled),
        key=f"pooled {pool.id} {pool.pooled}",
        help="Its ratings then count in labels, the score, agreement and the gold set. You can switch it back.",
    )
    if pooled != bool(pool.pooled):
        panels.set_pooled(db, saved, pool, pooled)
        kit.done()


def _questions(questions: list[panel.Question], pool: Pool) -> None:
    split_by = None
    if asked := [question.question for question in pool.settings.intake]:
        split_by = st.selectbox(
            "Split by", asked, index=None, key=f"split {pool.id}", placeholder="Everyone together", width=420
        )
    for question in questions:
        kit.section(question.title)
        measure, pattern = measure_of(question.criterion)
        rows = [
            {
                "System": title_of(figure.systems),
                "Group": figure.group if split_by else None,
                "Option": figure.option,
                measure: figure.estimate.text(pattern),
                "Ratings": figure.ratings,
                "People": figure.people,
                "Cases": figure.cases,
            }
            for figure in question.figures(split_by)
        ]
        if rows:
            kit.table(rows, question.title)
        _distribution(question, split_by)
        if question.criterion.on_pairs:
            st.caption("A tie is half a win, and pairs of identical texts are not shown to anyone.")
    st.caption(
        "Intervals are 95%, and allow for one person rating many items and one case having many raters. "
        "Rehearsals, attention items and excluded people are left out."
    )


def title_of(systems: panel.Systems, say: Say = str) -> str:
    return f" {say('against')} ".join(systems) or say("The cases")


def measure_of(criterion: Criterion, say: Say = str) -> tuple[str, str]:
    """The name and the format of a criterion's figure."""
    if criterion.level == "ordinal":
        return f"{say('Mean')}, 1–{len(criterion.values)}", ".2f"
    if criterion.on_pairs:
        return say("Win rate"), ".0%"
    return say("Pass rate" if criterion.gates else "Share"), ".0%"


def _distribution(question: panel.Question, split_by: str | None) -> None:
    criterion = question.criterion
    if criterion.widget != "one" or len(criterion.values) > MOST_OPTIONS:
        return
    labels = {option.value: option.label for option in criterion.choices()}
    palette: charts.Palette = "tableau20"
    if criterion.level == "ordinal":
        labels, palette = {value: f"{value} {label}" for value, label in labels.items()}, "redyellowblue"
    elif criterion.on_pairs:
        labels = {"first": "The first named wins", "tie": "Tie", "second": "The second wins"}
        palette = [charts.BLUE, charts.PALE, charts.RED, charts.GREY]
    elif criterion.gates:
        labels, palette = {"pass": "Pass", "fail": "Fail"}, [charts.BLUE, charts.RED, charts.GREY]
    counts = question.distribution(split_by)
    if any(NOT_APPLICABLE in given for given in counts.values()):
        labels[NOT_APPLICABLE] = "Not applicable"
    bars = {}
    for (systems, group), given in counts.items():
        name = f"{group} · {title_of(systems)}" if group else title_of(systems)
        bars[f"{name} ({given.total():,})"] = [given[value] for value in labels]
    charts.shares(bars, list(labels.values()), palette, question.title)


def comments(db: Db, saved: Saved, pool: Pool) -> None:
    if not (found := panel.results(db, standing(db, saved), pool).comments):
        st.info("Nobody has written a comment or flagged an item yet.")
        return
    shown = found[:MOST_COMMENTS]
    loaded = items.load(db, [comment.rating.deal.item_id for comment in shown])
    rows = []
    for rating, code, case, systems in shown:
        texts = loaded[rating.deal.item_id].texts
        as_seen = texts[::-1] if rating.deal.flipped else texts
        rows.append(
            {
                "Comment": rating.comment,
                "Flagged": bool(rating.flag),
                "Case": case,
                "System": ", ".join(" | ".join(names) for names in systems),
                "Output": " | ".join(text[:500] for text in as_seen),
                "Panellist": code,
            }
        )
    kit.table(rows, "Comments and flags", column_config={"Comment": st.column_config.TextColumn(width="large")})
    if len(found) > len(shown):
        st.caption(f"These are the newest {len(shown):,} of {len(found):,}. The ratings export has them all.")


def panellists(db: Db, saved: Saved, pool: Pool) -> None:
    table = panel.people_table(db, saved, pool)
    if not (rows := sorted(table.records, key=lambda row: not row["flags"])):
        st.info("Nobody has joined yet.")
        return
    layout = {name: st.column_config.Column(name.replace("_", " ").capitalize()) for name in panel.PEOPLE_COLUMNS}
    layout["seconds_an_item"] = st.column_config.NumberColumn("Seconds an item", format="%.1f")
    layout["flags"] = st.column_config.Column("Flags", width=480 if rows[0]["flags"] else None)
    shown = ({name: row.get(name) for name in table.columns} for row in rows)
    kit.table(shown, "Panellists", height=kit.table_height(min(len(rows), 8)), column_config=layout)
    st.caption("A flag is a reason to look, not a verdict. Excluding someone keeps their ratings, and can be undone.")

    def exclude(ids: list[int], excluded: bool) -> None:
        for id_ in ids:
            team.exclude(db, saved, id_, excluded)
        kit.done(f"{'Excluded' if excluded else 'Brought back'} {counted(len(ids), 'panellist')}.")

    names = {row["id"]: " · ".join(filter(None, [row["code"], row["outside_id"]])) for row in rows}
    flagged = [row["id"] for row in rows if row["flags"] and not row["excluded"]]
    left_out = [row["id"] for row in rows if row["excluded"]]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        one = st.selectbox(
            "Panellist",
            names,
            index=None,
            format_func=lambda id_: names[id_],
            key=f"who {pool.id}",
            placeholder="Code or id",
            width=220,
        )
        if one and st.button("Bring back" if one in left_out else "Exclude"):
            exclude([one], one not in left_out)
        if flagged and st.button(f"Exclude the {len(flagged):,} flagged"):
            exclude(flagged, True)
        if left_out and st.button(f"Bring back the {len(left_out):,} excluded"):
            exclude(left_out, False)
    downloading.button(db, "Completion codes", f"{pool.panel}-codes.csv", table.write)
