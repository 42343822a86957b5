"""Everything that leaves: the gold set and its frozen versions, the ratings, the results and the report."""

import shutil
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from evalui.formats import WRITE_SUFFIXES
from evalui.records import counted, to_json
from evalui.reports import exports, gold, html, outputs, report, tables
from evalui.reports.standing import standing
from evalui.store import Db, people, queue
from evalui.store import gold as stored
from evalui.store.evals import Saved
from evalui.ui import downloading, kit

FORMAT_NAMES = {".xlsx": "Excel", ".parquet": "Parquet"}
FORMATS = {FORMAT_NAMES.get(suffix, suffix[1:].upper()): suffix for suffix in WRITE_SUFFIXES}
SHAPES = {
    "records": ("Records", "One for each item: its text, its labels, the votes and how each was settled."),
    "cases": ("Cases", "Inputs with their right answers: tomorrow's regression test."),
    "preferences": ("Preference pairs", "Prompt, chosen and rejected, from pairwise ratings and rewrites."),
    "dataset": ("Dataset folder", "For Hugging Face: train and test files and a card, in a zip."),
}
TODAY = 0
MOST_CHANGES = 1000


def show(db: Db, saved: Saved) -> None:
    kit.heading(
        "Export", "Take away the labels that people settled, every rating, every result, or a report to pass on."
    )
    views = {"Gold set": _gold, "Versions": _versions, "Ratings, results and report": _tables}
    kit.tabs(f"out-{saved.id}", views, db, saved)


def _format(key: str, default: str, *, zipped: bool = False) -> str:
    chosen = st.selectbox("Format", FORMATS, list(FORMATS).index(default), key=key, disabled=zipped, width=200)
    return ".zip" if zipped else FORMATS[chosen]


def _frozen(db: Db, saved: Saved) -> dict[int, stored.Frozen]:
    """The newest first."""
    return {version.id: version for version in reversed(stored.frozen(db, saved.id))}


def _gold(db: Db, saved: Saved) -> None:
    frozen = _frozen(db, saved)
    if just_frozen := st.session_state.pop("just frozen", None):
        st.session_state[f"gold-{saved.id}"] = just_frozen
    version = frozen.get(_choose("Version", frozen, [TODAY, *frozen], f"gold-{saved.id}")) if frozen else None
    counts = st.container()
    choices = gold.Choices() if version else _choices(saved)
    about = version.about if version else gold.current(db, standing(db, saved), choices).about
    with counts:
        _contents(about)
        if not version and any(pool.panel and not pool.pooled for pool in people.pools(db, saved.id)):
            st.caption("A panel's ratings stay out of the gold set until you count it with the reviewers, on Panels.")
    if not about["records"]:
        st.info("The gold set is empty, because people have not settled any item yet.")
        kit.next_step("Rate some items", "review")
        return
    left, right = st.columns(2, gap="large")
    captions = [caption for _, caption in SHAPES.values()]
    shape = left.radio(
        "Shape", SHAPES, format_func=lambda key: SHAPES[key][0], key=f"shape-{saved.id}", captions=captions
    )
    with right:
        suffix = _format(f"gold-format-{saved.id}", "JSONL", zipped=shape == "dataset")
        name = f"{saved.name}-gold" if shape == "records" else f"{saved.name}-{shape}"
        if version:
            name += f"-{version.name}"
        write = partial(_write_gold, db, saved, shape, version, choices)
        downloading.button(db, "Export the gold set", name + suffix, write, primary=True)
        if version:
            st.caption("This version never changes. The SHA-256 of its records as JSONL is:")
            st.code(version.hash, language=None, wrap_lines=True)
        else:
            _freeze(db, saved, choices, {version.name for version in frozen.values()})
    disputed = not version and queue.all_disputed(db, saved.pool)
    if disputed and left.button("Settle the disputes", icon=":material/gavel:"):
        kit.adjudicate()


def _contents(about: dict[str, Any]) -> None:
    machine = about["choices"]["machine"]
    counts = [("Settled by people", about["by_people"], "Enough raters agreed, or a lead decided.")]
    if machine:
        counts.append(("From code or the judge", about["records"] - about["by_people"], "Marked as theirs."))
    counts += [
        ("Left out: disputed", about["disputed"], "Split or flagged, and waiting for a tie-break or a lead."),
        ("Waiting for people" if machine else "Left out: waiting", about["waiting"], "They need more ratings."),
    ]
    with st.container(horizontal=True):
        for label, count, tip in counts:
            st.metric(label, f"{count:,}", help=tip, border=True)
    if about["incomplete"]:
        st.warning(f"Records that lack a label, as a criterion is still being asked: {about['incomplete']:,}.")
    if about["simulated"]:
        st.badge("Some of the raters are simulated", color="orange")


def _write_gold(
    db: Db, saved: Saved, shape: str, version: stored.Frozen | None, choices: gold.Choices, path: Path
) -> str:
    found = gold.version(db, saved, version.name) if version else gold.current(db, standing(db, saved), choices)
    if shape != "dataset":
        return exports.write_gold(path, found, shape)
    folder = path.with_name("dataset")
    said = exports.write_gold(folder, found if version else gold.with_agreement(db, standing(db, saved), found), shape)
    shutil.make_archive(str(path.with_suffix("")), "zip", folder)
    return said


def _choices(saved: Saved) -> gold.Choices:
    with st.expander("Options", type="compact"):
        machine = st.checkbox("Add labels from code and the judge, marked as theirs", key=f"machine-{saved.id}")
        names = st.checkbox("Give raters' names, not pseudonyms", key=f"names-{saved.id}")
        tip = "The split goes by case, and a case keeps its side as the set grows."
        share = st.slider(
            "Cases in the test split", 0, 100, 20, step=5, format="%d%%", key=f"share-{saved.id}", help=tip, width=400
        )
    return gold.Choices(machine, names, share / 100)


def _freeze(db: Db, saved: Saved, choices: gold.Choices, taken: set[str]) -> None:
    number = len(taken) + 1
    while f"v{number}" in taken:
        number += 1
    with st.form(f"freeze-{saved.id}", clear_on_submit=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name of a version", f"v{number}", max_chars=100)
            asked = st.form_submit_button("Freeze")
        st.caption("A frozen version has a content hash, and stays the same whatever is rated later.")
        if asked:
            with kit.explaining():
                made = gold.freeze(db, standing(db, saved), name, choices)
                st.session_state["just frozen"] = made.id
                kit.done(f'Froze {counted(made.about["records"], "record")} as "{made.name}".')


def _choose(label: str, frozen: dict[int, stored.Frozen], ids: list[int], key: str) -> int:
    names = {TODAY: "As it stands now"} | {id_: version.name for id_, version in frozen.items()}
    return st.selectbox(label, ids, format_func=lambda id_: names[id_], key=key, width=320)


def _versions(db: Db, saved: Saved) -> None:
    if not (frozen := _frozen(db, saved)):
        st.info("No version has been frozen yet. Freeze one under Gold set, and this shows what changes afterwards.")
        return
    rows = [
        {
            "Version": version.name,
            "Frozen (UTC)": f"{datetime.fromtimestamp(version.created, UTC):%Y-%m-%d %H:%M}",
            "Records": version.about["records"],
            "SHA-256": version.hash,
        }
        for version in frozen.values()
    ]
    kit.table(rows, "Frozen versions")
    with st.container(horizontal=True):
        old = frozen[_choose("Changes from", frozen, list(frozen), f"from-{saved.id}")]
        new = frozen.get(_choose("To", frozen, [TODAY, *frozen], f"to-{saved.id}"))
    if not st.button("Show what changed"):
        return
    alike = gold.Choices(machine=old.about["choices"]["machine"])
    after = gold.version(db, saved, new.name) if new else gold.current(db, standing(db, saved), alike)
    if not (found := gold.changes(gold.version(db, saved, old.name).records(), after.records())):
        st.info("No record was added or removed, and no label changed.")
        return
    kinds = [change["change"] for change in found]
    st.markdown(", ".join(f"{kinds.count(kind):,} {kind}" for kind in ("added", "changed", "removed")) + ".")
    rows = [
        {
            "Change": change["change"],
            "Case": change["id"],
            "System": change["system"],
            "Before": to_json(change["before"]) if change["before"] else None,
            "After": to_json(change["after"]) if change["after"] else None,
        }
        for change in found[:MOST_CHANGES]
    ]
    kit.table(rows, "What changed")
    if len(found) > MOST_CHANGES:
        st.caption(f"The first {MOST_CHANGES:,} are listed.")


def _tables(db: Db, saved: Saved) -> None:
    suffix = _format(f"format-{saved.id}", "CSV")
    ratings, results, page = st.columns(3, border=True)
    with ratings:
        st.markdown("**Ratings**")
        st.caption("Each rater's and judge's latest answer to each criterion. Agreement can be worked out from it.")
        text = st.checkbox("With inputs and outputs", key=f"text-{saved.id}")
        downloading.button(
            db,
            "Export the ratings",
            f"{saved.name}-ratings{suffix}",
            lambda path: tables.ratings_table(db, saved, text=text).write(path),
        )
    with results:
        st.markdown("**Results**")
        st.caption("One row for each output, in the cases' order, with its verdict, who gave it and why.")
        downloading.button(
            db,
            "Export the results",
            f"{saved.name}-results{suffix}",
            lambda path: outputs.results_table(db, standing(db, saved)).write(path),
        )
    with page:
        st.markdown("**Report**")
        st.caption("The scores and their intervals as one HTML page, for someone who does not have evalui.")
        downloading.button(db, "Export the report", f"{saved.name}-report.html", partial(_write_report, db, saved))


def _write_report(db: Db, saved: Saved, path: Path) -> None:
    path.write_text(html.page(db, report.report(db, saved)), encoding="utf-8")
