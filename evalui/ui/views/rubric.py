"""The questions that people and the judge answer, with the rating screen as they will see it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from evalui.criteria import CRITERION_TYPES, Criterion, starters
from evalui.errors import EvaluiError
from evalui.pipeline import router
from evalui.pipeline.outputs import Finder, in_play
from evalui.records import fingerprint, from_json
from evalui.review import showing
from evalui.spec import Eval, Review
from evalui.store import Db, cases, ratings
from evalui.store.evals import Saved
from evalui.store.items import Item
from evalui.ui import editing, examples, forms, kit, screen, uploads
from evalui.web import cards

REWORDS, CHANGES = "It only rewords: keep the answers so far", "It changes the meaning: ask this criterion again"
LOSS = "It is no longer asked, and its ratings are kept. Known items and the judge's examples lose their answers to it."


def show(db: Db, saved: Saved) -> None:
    kit.heading(
        "Rubric",
        "The questions about each output that code cannot settle, put in the same words to people and the judge.",
    )
    views = {"Criteria": _criteria, "Starting points": _starters, "Guidelines": _guidelines, "Known items": _known}
    first = "Criteria" if saved.rubric else "Starting points"
    kit.tabs(f"rubric {saved.id} {len(saved.rubric)}", views, db, saved, default=first)
    kit.next_step("Next: who grades what", "policy")


def _criteria(db: Db, saved: Saved) -> None:
    rubric, shown = saved.spec.to_dict().get("rubric", []), list[Criterion](saved.spec.rubric)
    place = editing.choose("a criterion", rubric, [part["name"] for part in rubric], f"criteria {saved.id}")
    version = None if place.is_new else saved.rubric[place.index]
    in_use = version is not None and ratings.is_answered(db, saved, version)
    known = saved.spec.known + (saved.spec.judge.examples if saved.spec.judge else [])
    named = in_use or any(place.given.get("name") in example.answers for example in known if not place.is_new)
    left, right = st.columns([27, 73])  # on a laptop, just wide enough for the screen's desktop layout
    with left.container(border=True):
        kind = editing.choose_kind(place, list(CRITERION_TYPES))
        model = CRITERION_TYPES[kind]
        # A required rewrite that nobody touches is sent as the right answer, even of an output that they failed.
        fresh = {"type": kind, "optional": True} if model.widget == "text" else {"type": kind}
        given = place.given if place.given.get("type") == kind else fresh
        main = ["name", "by", "question", *forms.own_fields(model, Criterion)]
        hidden = ["name"] if named else []  # answers are filed under the name
        if model.passes is Criterion.passes:  # this kind cannot fail
            hidden.append("comment_on_fail")
        draft = forms.form(model, given, place.key, main=main, hidden=hidden)
        meaning: str | None = CHANGES
        with suppress(EvaluiError):
            edited = forms.valid(model, {"name": "new"} | draft)
            shown[place.index : place.index + 1] = [edited]
            if version and in_use and edited.wording != version.criterion.wording:
                meaning = _meaning(version.criterion, edited, place.key)

        def finished() -> dict[str, Any]:
            forms.valid(model, draft)
            if meaning is None:
                raise EvaluiError("Say whether the edit only rewords the criterion, or changes its meaning.")
            return draft

        def store(rubric: list[dict[str, Any]]) -> None:
            reworded = [draft["name"]] if meaning == REWORDS and draft in rubric else []
            editing.save(db, saved, reworded, **_with_rubric(saved.spec, rubric))

        editing.actions(place, finished, store, LOSS)
    with right:
        _preview(db, saved, saved.spec, shown, shown[min(place.index, len(shown) - 1)] if shown else None)


def _with_rubric(spec: Eval, rubric: list[dict[str, Any]]) -> dict[str, Any]:
    """Known items and the judge's examples lose their answers to a criterion that is gone."""
    given: dict[str, Any] = spec.to_dict() | {"rubric": rubric}
    names = {criterion["name"].strip() for criterion in rubric}
    for listed in (given.get("known", []), given.get("judge", {}).get("examples", [])):
        for example in listed:
            example["answers"] = {name: value for name, value in example["answers"].items() if name in names}
        listed[:] = [example for example in listed if example["answers"]]
    given.setdefault("review", {})["qualify"] = min(spec.review.qualify, len(given.get("known", [])))
    return given


def _meaning(old: Criterion, new: Criterion, key: str) -> str | None:
    if set(old.values) != set(new.values):
        st.warning("It now takes other answers, so it will be asked again. Earlier answers are kept, and not pooled.")
        return CHANGES
    return st.radio(
        "This criterion has been answered. What does your edit do?",
        [REWORDS, CHANGES],
        index=None,
        key=f"{key} {old.wording}",
    )


def _starters(db: Db, saved: Saved) -> None:
    offered = starters.fitting(len(saved.spec.systems))
    title = st.pills("Starting point", list(offered), default=next(iter(offered)), required=True)
    st.caption(offered[title].about)
    sample = [placed.case.fields.values() for placed in next(cases.chunks(db, saved.case_set, 50))]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        criteria = uploads.starter_rubric(offered[title], sample)
        rubric = saved.spec.to_dict().get("rubric", [])
        new = [part for part in criteria if part["name"] not in [old["name"] for old in rubric]]
        adding = st.button("Add to the rubric" if new else "It is in the rubric", type="primary", disabled=not new)
    if adding:
        editing.save(db, saved, rubric=rubric + new)
    shown = [forms.valid(CRITERION_TYPES[part["type"]], part) for part in criteria]
    _preview(db, saved, saved.spec, shown, shown[0])


def _guidelines(db: Db, saved: Saved) -> None:
    review = forms.form(
        Review, saved.spec.to_dict().get("review", {}), f"guide {saved.id}", main=["guidelines"], rare=[]
    )
    if saved.spec.judge:
        st.caption("The judge reads them too, so after a change the next run judges everything again.")
    if st.button("Save", type="primary"):
        editing.save(db, saved, review=review)
    _preview(db, saved, saved.spec.changed(review=review), saved.spec.rubric, next(iter(saved.spec.rubric), None))


def _known(db: Db, saved: Saved) -> None:
    st.caption(
        "Items whose right answers you know. The first can be a qualification round that teaches each new reviewer. "
        "The others test attention, unmarked. None counts in agreement, the score or the gold set."
    )
    if not saved.rubric:
        st.info("Add a criterion first.")
        return
    given = saved.spec.to_dict()
    review = given.get("review", {})

    def store(known: list[dict[str, Any]]) -> None:
        editing.save(db, saved, known=known, review=review | {"qualify": min(saved.spec.review.qualify, len(known))})

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if saved.spec.known:
            edited = forms.form(Review, review, f"known use {saved.id}", main=["qualify", "attention"], rare=[])
            if st.button("Save these settings"):
                editing.save(db, saved, review=edited)
    examples.edit(saved, given.get("known", []), "known", store)


def _preview(db: Db, saved: Saved, spec: Eval, rubric: Sequence[Criterion], about: Criterion | None) -> None:
    """The kind of item on which `about` is asked: a bare case, an output or a pair."""
    if about is None or not (first := next(filter(None, in_play(db, saved)), [])[:1]):
        return

    def outputs_for(criterion: Criterion) -> int:
        if criterion.sets_expected:
            return 0
        return 2 if criterion.on_pairs else 1

    asked = [c for c in rubric if outputs_for(c) == outputs_for(about) and c.by != "judge"]
    if not asked:
        st.caption("The judge alone answers this, so raters do not see it.")
        return
    finders = [Finder(db, system) for system in cases.systems(db, saved.id) if system.current]
    slots = [slot for finder in finders for slot in finder.slots(first, with_text=True)]
    texts = [slot.output.text for slot in slots if slot.output and slot.output.text_id]
    texts = [*texts, "An output will stand here.", "Another system's output will stand here."][: outputs_for(about)]
    inputs, expected = from_json(showing.view(first[0].case, tuple(router.further_columns(saved, finders))).shown)
    face = cards.face(Item(0, first[0].case, inputs, expected, texts, None, None, None), asked)
    setup = cards.rendered(cards.setup(spec, "preview", None, None))
    st.caption("What raters will see")
    screen.preview([face], setup, f"preview-{saved.id}-{fingerprint(face, setup)}")
