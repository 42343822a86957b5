"""Can the judge do this for people, and how can it be made better?"""

from functools import partial

import streamlit as st

from evalui.pipeline import running
from evalui.records import Estimate, counted, text_of
from evalui.reports import judge, outputs, tables, tuning
from evalui.reports.standing import Standing, standing
from evalui.spec import Example
from evalui.stats.agreement import JudgeAgreement
from evalui.store import Db, evals, items, judgements
from evalui.store.evals import Saved
from evalui.ui import charts, editing, judge_figures, kit, reading, runner
from evalui.ui.views import policy

PAGE = 5
VERDICTS = {"can_replace": "Can replace", "cannot_replace": "Cannot replace", "not_enough_data": "Not enough data"}


def show(db: Db, saved: Saved) -> None:
    kit.heading("Can the judge do this?")
    now = standing(db, saved)
    if not saved.spec.judge:
        st.info("This eval has no judge. A judge answers the rubric as people do, so that they can rate fewer outputs.")
        if saved.rubric:
            kit.next_step("Add a judge", "policy")
        else:
            kit.next_step("Write a rubric first", "rubric")
        kit.section("Audits of the code checks")
        _audits(db, now)
        return
    judged = {name: found.judges for name, found in tables.agreement(db, now).criteria.items() if found.judges}
    measured = [tables.version_of(saved, name) for name in judged]
    judged |= {v.criterion.name: {} for v in saved.rubric if v.criterion.for_judge and v not in measured}
    name = reading.criterion(judged, saved, f"judged on {saved.id}") or ""
    found = judged.get(name, {}).get("judge")
    has_run = judgements.exist(db, saved.judge)
    if found:
        judge_figures.headline(found)
        st.caption(judge.split_note(db, now))
    elif has_run:
        st.info("The judge is unchecked on this criterion: no item has both its answer and a person's.")
        kit.next_step("Rate some items", "review")
    elif judge.latest_run(db, now):
        st.info("This version of the judge has not been run yet. Undo the edit, and the earlier verdicts come back.")
    else:
        st.info("The judge has not been run yet.")
    runs_next = not has_run or running.is_running(db, saved)
    if runs_next:
        runner.show(db, saved)
    parts = {
        "Detail": partial(_detail, db, now, name, found),
        "Disagreements": partial(_disagreements, db, now),
        "Instructions and examples": partial(_edit, db, saved, runs_next),
        "Versions": partial(_versions, db, saved, judged.get(name, {})),
        "Code checks": partial(_audits, db, now),
    }
    kit.tabs(f"judge tab {saved.id}", parts)
    kit.next_step("Choose how much people rate beside the judge", "policy")


def _detail(db: Db, now: Standing, name: str, found: JudgeAgreement | None) -> None:
    if found:
        judge_figures.detail(found)
    version = tables.version_of(now.saved, name)
    leniency = found.leniency if found else Estimate(reason="there is nothing to compare")
    if version and (biases := judge.biases(db, now, version, leniency)):
        st.markdown("\n".join(f"- **{bias.name}.** {kit.plain(bias.finding)}" for bias in biases))
    if errors := judge.errors(db, now):
        st.markdown("**Items with no verdict.** They go to people, and never count as a score.")
        kit.table(({"Items": n, "Why": why} for why, n in errors.most_common(100)), "The judge's errors")


def _disagreements(db: Db, now: Standing) -> None:
    saved, latest = now.saved, judge.latest_run(db, now)
    found, hidden = judge.disagreements(db, now, latest[0]) if latest else ([], 0)
    whose = f" These are from {latest[1]}, the last version that was run." if latest and latest[1] != "judge" else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        text = f"{counted(len(found), 'disagreement')} in the tuning split, which is yours to learn from.{whose}"
        st.markdown(kit.plain(text), width="stretch")
        if hidden:
            with st.popover(f"{hidden:,} more in the test split"):
                st.write(
                    "A judge that is tuned on these would be flattered by them. To read them, every case rated so far "
                    "moves to the tuning split for good. The next version's verdict then needs fresh ratings: "
                    "at least 30 items, each rated by two people."
                )
                if st.button("Move them all to the tuning split"):
                    tuning.open_all(db, now)
                    kit.done("Every case rated so far is now in the tuning split.")
    examples = saved.spec.judge.examples if saved.spec.judge else []
    part = found[kit.page_of(len(found), PAGE, f"misses {saved.id}")]
    for entry, item in zip(part, items.each(db, (entry.item.id for entry in part)), strict=True):
        with st.container(border=True):
            st.markdown(f"**{kit.plain(item.case.key.strip())}**")
            reading.item(item)
            people = [f"{miss.criterion}: {text_of(miss.people)}" for miss in entry.misses] + entry.comments
            judged = [f"{miss.criterion}: {text_of(miss.judge)}. {miss.reason}" for miss in entry.misses]
            reading.texts([("People", "\n".join(people)), ("The judge", "\n".join(judged))])
            if any((example.case, example.output) == (item.case.key, item.texts[0]) for example in examples):
                st.caption("It is among the judge's examples.")
                continue
            with (
                st.form(f"example {item.id}", border=False),
                st.container(horizontal=True, vertical_alignment="bottom"),
            ):
                why = st.text_input("What the judge should learn from it", " ".join(entry.comments))
                if st.form_submit_button("Add as an example"):
                    _add(db, saved, judge.example(item, entry.labels, why))


def _add(db: Db, saved: Saved, example: Example) -> None:
    given = saved.spec.to_dict()["judge"]
    examples = [*given.get("examples", []), example.model_dump(exclude_defaults=True)]
    editing.save(db, saved, judge=given | {"examples": examples})


def _edit(db: Db, saved: Saved, runner_shown: bool) -> None:
    policy.judge_form(db, saved)
    if not runner_shown:
        runner.show(db, saved)


def _versions(db: Db, saved: Saved, measured: dict[str, JudgeAgreement]) -> None:
    rows, matches = [], {}
    for judge_id, number, spec in evals.judges(db, saved.id):
        current = judge_id == saved.judge
        title = f"judge@{number} (current)" if current else f"judge@{number}"
        if found := measured.get("judge" if current else title):
            matches[f"{title}, on {counted(found.n, 'item')}"] = found.match
        rows.append(
            {
                "Version": title,
                "Verdict": VERDICTS[found.verdict] if found else "Not measured",
                "Kappa": found.kappa.text(".2f") if found else None,
                "Kappa rests on": judge_figures.basis(found) if found else None,
                "Model": spec.model,
                "Examples": len(spec.examples),
                "Instructions": spec.instructions,
            }
        )
    charts.intervals(matches, "How often it matches people's label")
    kit.table(rows, "Versions of the judge")


def _audits(db: Db, now: Standing) -> None:
    if not (audits := outputs.audits(db, now)):
        st.caption("People have rated none of what code settled. The audit share, under Routing, sends them some.")
        return
    st.write("A random share of what code settled is slipped into the queue, unmarked, to test the checks.")
    figures = {f"{a['check']} said {a['verdict']} ({a['audited']:,})": a["rate"] for a in audits}
    charts.intervals(figures, "How often people overturned it. In brackets, the number audited")
