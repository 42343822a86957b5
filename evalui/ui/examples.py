"""Outputs whose right answers are known: for teaching raters, testing their attention, or showing the judge."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from evalui.criteria import Criterion
from evalui.errors import EvaluiError
from evalui.records import NOT_APPLICABLE, fingerprint, text_of
from evalui.spec import Example
from evalui.store.evals import Saved
from evalui.ui import editing, forms, kit
from evalui.ui.editing import Draft

TEXTS = {"input": "Input", "output": "Output", "expected": "Expected answer, if any"}


def edit(saved: Saved, examples: list[Draft], key: str, store: Callable[[list[Draft]], None]) -> None:
    titles = [example.get("input") or example["output"] for example in examples]
    place = editing.choose("an item", examples, titles, f"{key} {saved.id}")
    given, key = place.given, f"{place.key} {fingerprint(place.given)}"
    with st.container(border=True):
        paired = any(criterion.on_pairs for criterion in saved.spec.rubric)
        labels = {**TEXTS, "other_output": "Second output, for a pair"} if paired else TEXTS
        draft = dict(given)
        for (name, label), column in zip(labels.items(), st.columns(len(labels)), strict=True):
            draft[name] = column.text_area(label, given.get(name, ""), key=f"{key} {name}")
        known = saved.spec.answers_of(Example.model_validate(given)) if given else {}
        answers = {
            criterion.name: _answer(criterion, known.get(criterion.name), f"{key} answer {criterion.name}")
            for criterion in saved.spec.rubric
            if criterion.on_pairs == bool(draft.get("other_output"))
        }
        draft["answers"] = {name: value for name, value in answers.items() if value is not None}
        draft["why"] = st.text_input("Why these are the right answers", given.get("why", ""), key=f"{key} why")

        def finished() -> Draft:
            if not draft["answers"]:
                raise EvaluiError("Give the right answer to at least one criterion.")
            filled = {name: value for name, value in draft.items() if value}
            return forms.valid(Example, filled).model_dump(exclude_defaults=True)

        editing.actions(place, finished, store, "The item will no longer be shown.")


def _answer(criterion: Criterion, value: Any, key: str) -> Any:
    label = kit.plain(criterion.question or criterion.name)
    options = {option.value: kit.plain(option.label) for option in criterion.choices()}
    if criterion.widget == "one":
        if criterion.level == "ordinal":
            options = {level: f"{level}: {about}" for level, about in options.items()}
        if criterion.allow_na or value == NOT_APPLICABLE:
            options[NOT_APPLICABLE] = "Not applicable"
        return st.pills(label, list(options), default=value, key=key, wrap=True, format_func=options.__getitem__)
    if criterion.widget == "many" and value != NOT_APPLICABLE:
        chosen = st.pills(
            label, list(options), selection_mode="multi", default=value, key=key, format_func=options.__getitem__
        )
        return chosen if chosen or value == [] else None
    shape = '[{"start": 0, "end": 5, "label": "…"}]' if criterion.widget == "spans" else None
    typed = st.text_area(label, text_of(value), height="content", placeholder=shape, key=key)
    if typed == text_of(value):
        return value
    return typed or None
