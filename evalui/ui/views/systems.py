"""What is being graded: prompts to run, and files of outputs."""

import re
from itertools import islice
from pathlib import PurePath
from typing import Any

import streamlit as st

from evalui import spec as specs
from evalui.errors import EvaluiError
from evalui.formats.tools.bundle import safe_name
from evalui.llm import prices
from evalui.llm.prompts import Prompt
from evalui.pipeline import arranging
from evalui.pipeline.outputs import Finder, in_play
from evalui.pipeline.vetting import Vetter
from evalui.records import Case, fold, text_of
from evalui.spec import Eval, Price, System
from evalui.store import Db, cases, frames
from evalui.store.evals import Saved
from evalui.ui import editing, forms, kit, runner, uploads
from evalui.ui.editing import Place

FROM_THE_FILE = ("outputs", "column")
LOSS = "Its outputs leave the queue and the totals. They are kept, with their ratings."


def show(db: Db, saved: Saved) -> None:
    kit.heading(
        "Systems", "A system is what is being graded: a prompt with a model, or a file of outputs made elsewhere."
    )
    run, unsaved = st.container(), False
    systems = saved.spec.to_dict().get("systems", [])
    place = editing.choose("a system", systems, [system["name"] for system in systems], f"systems {saved.id}")
    from_file = "outputs" in place.given
    with st.container(border=True), kit.explaining():
        if place.is_new:
            kinds = ["Prompt", "File of outputs"]
            kind = st.segmented_control("Kind", kinds, default=kinds[0], required=True, key=f"{place.key} kind")
            from_file = kind == kinds[1]
        if from_file:
            _file(db, saved, place)
        else:
            unsaved = _prompt(db, saved, place)
    with run:
        runner.show(db, saved, unsaved=unsaved)
    if not place.is_new:
        _first_outputs(db, saved, place.given["name"])
    _spending(db, saved)
    kit.next_step("Next: the checks that grade the outputs", "checks")


def _prompt(db: Db, saved: Saved, place: Place) -> bool:
    """Whether it has been edited and not saved."""
    taken = [system["name"] for system in place.parts]
    fresh = {"name": next(f"v{n}" for n in range(1, len(taken) + 2) if f"v{n}" not in taken), "model": prices.MODELS[0]}
    left, right = st.columns([3, 2], gap="medium")
    with left:
        hidden = [*FROM_THE_FILE, "partial", "date"]
        if not place.is_new:
            hidden.append("name")
        main = ["name", "model", "system", "prompt"]
        draft = forms.form(System, place.given or fresh, place.key, main=main, hidden=hidden)
    withheld = Vetter(saved.spec).withheld
    with right, kit.explaining():
        usable = [re.sub(r"\W+", "_", column.strip()) for column in saved.columns if fold(column) not in withheld]
        st.caption(kit.plain("A prompt can name " + ", ".join(f"{{{{ {name} }}}}" for name in usable)))
        _request(db, saved, forms.valid(System, draft), withheld)

    def finished() -> dict[str, Any]:
        name = forms.valid(System, draft).name
        return draft | {"name": editing.unused(name, taken, "a system")} if place.is_new else draft

    editing.actions(place, finished, lambda systems: editing.save(db, saved, systems=systems), LOSS)
    return draft != (place.given or fresh)


def _request(db: Db, saved: Saved, system: System, withheld: set[str]) -> None:
    total = cases.count(db, saved.case_set)
    number = st.number_input("What is sent for case number", 1, total, key=f"request {saved.id}", width=forms.SHORT)
    case: Case = next(cases.chunks(db, saved.case_set, 1, number - 2))[0].case
    prompt = Prompt(system)
    if problem := prompt.problem_with(case, withheld):
        raise EvaluiError(f'Case "{case.key}": {problem}.')
    request = prompt.request(case)
    readable, exact = st.tabs(["Messages", "Exact request"])
    exact.json(request)
    with readable.container(height=340, border=False, gap="xsmall"):
        for turn in [{"role": "system", "content": request.get("system", "")}, *request["messages"]]:
            if turn["content"]:
                st.caption(turn["role"].capitalize())
                st.text(turn["content"])


def _file(db: Db, saved: Saved, place: Place) -> None:
    label = "Outputs, each with the id or the input of its case" if place.is_new else "A newer file of its outputs"
    if upload := uploads.drop(label, f"{place.key} file"):
        _import(db, saved, place, upload)
    elif not place.is_new:
        st.caption(kit.plain(f"Read from {place.given['outputs']}. The model and prompt only record how it was made."))
        hidden = ["name", "repeats", *FROM_THE_FILE]
        draft = forms.form(System, place.given, place.key, main=["model", "date", "partial"], hidden=hidden)
        editing.actions(place, lambda: draft, lambda systems: editing.save(db, saved, systems=systems), LOSS)


def _import(db: Db, saved: Saved, place: Place, upload: uploads.Upload) -> None:
    layout, name = uploads.roles(upload, saved, cases=False), place.given.get("name", "")
    if place.is_new and len(layout.outputs) == 1 and not layout.system:
        name = st.text_input("Name", safe_name(PurePath(upload.name).stem), width=forms.SHORT, key=f"{upload.id} name")
    if st.button("Import", type="primary"):
        name = name.strip() or safe_name(PurePath(upload.name).stem)
        given, sources = arranging.arrange(upload.source, layout, saved.spec.to_dict(), cases=False, name=name)
        for system in given["systems"] if place.is_new else ():
            if system.get("outputs") in sources:
                editing.unused(system["name"], [part["name"] for part in place.parts], "a system")
        notes = editing.apply(db, specs.parse(given, upload.name), sources)
        uploads.clear()
        kit.done(" ".join(notes) or "These outputs are there already.")


def _first_outputs(db: Db, saved: Saved, name: str) -> None:
    """Those that a trial makes."""
    version = next(system for system in cases.systems(db, saved.id) if system.current and system.spec.name == name)
    first = list(islice((placed for chunk in in_play(db, saved) for placed in chunk), runner.TRIAL))
    found = [(slot.placed.case, slot.output.id) for slot in Finder(db, version).slots(first) if slot.output]
    stored = frames.outputs(db, [id_ for _, id_ in found])
    if not found:
        return
    rows = []
    for case, id_ in found:
        row = {"id": case.key, "output": text_of(stored[id_].output)}
        if case.expected is not None:
            row["expected"] = text_of(case.expected)
        if stored[id_].error:
            row["error"] = text_of(stored[id_].error)
        rows.append(row)
    kit.section("Its first outputs")
    uploads.table(rows, runner.TRIAL, row_height=72)
    kit.next_step("All outputs, with their verdicts", "results")


def _spending(db: Db, saved: Saved) -> None:
    spec, given = saved.spec, saved.spec.to_dict()
    models = {system.model for system in spec.systems if not system.outputs}
    if spec.judge:
        models.add(spec.judge.model)
    if not (called := sorted(filter(None, models))):
        return
    with st.expander("Spending cap and prices"), kit.explaining():
        cap = forms.form(Eval, {"spend_cap": spec.spend_cap}, f"cap {saved.id}", main=["spend_cap"], rare=[])
        own = dict(given.get("prices", {}))
        for model in called:
            listed = _listed_price(model)
            known = f"listed in {prices.PRICES_DATE}" if listed else "its price is not known, and a cap needs one"
            st.caption(kit.plain(f"{model}: {'your price' if model in own else known}"))
            price = forms.form(Price, own.pop(model, listed), f"price {saved.id} {model}", main=["input", "output"])
            if price and price != listed:
                own[model] = price
        if st.button("Save", key=f"save spending {saved.id}"):
            own = {model: forms.valid(Price, price) for model, price in own.items()}
            editing.save(db, saved, spend_cap=cap.get("spend_cap"), prices=own)


def _listed_price(model: str) -> dict[str, float]:
    """For a million tokens. Empty if the model is not listed."""
    costs = {"input": prices.cost(model, 1, 0, {}), "output": prices.cost(model, 0, 1, {})}
    return {end: round(cost * 1e6, 6) for end, cost in costs.items() if cost}
