"""Bringing in another tool's results, with its raters' ratings."""

from collections.abc import Iterable
from typing import Any

from evalui import spec as specs
from evalui.checks.assertions import is_assertion_column
from evalui.criteria.pairwise import other_side
from evalui.errors import FileError
from evalui.formats.tools import Bundle, ImportedRating
from evalui.formats.tools.bundle import CORRECT
from evalui.pipeline import applying, arranging, routing, unaided
from evalui.pipeline.importing import Changes, Progress, quietly
from evalui.pipeline.sources import Source
from evalui.records import EXPECTED_COLUMNS, INPUT_COLUMNS, batched, counted, fingerprint, fold, text_of
from evalui.review import needs
from evalui.store import Db, cases, evals, items, people, plans, queue, ratings
from evalui.store.evals import Saved


def bring_in(db: Db, bundle: Bundle, name: str | None = None, progress: Progress = quietly) -> tuple[Saved, list[str]]:
    """Importing again adds only what is new, and keeps what has been set up since."""
    name = name or bundle.name
    sources, systems = {"cases.jsonl": Source.of_rows("cases.jsonl", bundle.cases)}, []
    for number, (system, rows) in enumerate(bundle.outputs.items(), 1):
        file = f"outputs-{number}.jsonl"
        sources[file] = Source.of_rows(file, rows)
        repeats = 1 + max((row.cells.get("repeat", 0) for row in rows), default=0)
        partial = len({row.cells["id"] for row in rows}) < len(bundle.cases)
        systems.append({"name": system, "outputs": file, "repeats": repeats, "partial": partial})
    given = bundle.spec
    if name in evals.all_names(db):
        given = given | evals.find(db, name).spec.to_dict()
        systems += [system for system in given.get("systems", []) if system["name"] not in bundle.outputs]
    spec = specs.parse(given | {"name": name, "cases": "cases.jsonl", "columns": {}, "systems": systems}, bundle.name)
    texts = {(s, row.cells["id"]): row.cells.get("output") for s, rows in bundle.outputs.items() for row in rows[::-1]}
    for rating in bundle.ratings:  # before anything is stored
        try:
            _answers(spec, rating, text_of(texts.get((rating.system or "", rating.case))))
        except ValueError as error:
            raise FileError(bundle.name, [f'the rating by {rating.rater} on "{rating.case}": {error}']) from None
    saved, notes = applying.apply(db, spec, sources, overwrite=True, progress=progress)
    saved = routing.route(db, saved.id, progress=progress)
    if bundle.ratings:
        notes.append(add_ratings(db, saved, bundle.ratings))
    return evals.get(db, saved.id), [f"Read as {bundle.tool}.", *bundle.notes, *notes]


def bring_in_table(db: Db, source: Source, name: str, progress: Progress = quietly) -> tuple[Saved, list[str]]:
    """A plain table of cases, and perhaps outputs. A new eval asks one question of them, so that rating can start."""
    earlier = evals.find(db, name) if name in evals.all_names(db) else None
    given: dict[str, Any] = earlier.spec.to_dict() if earlier else {"name": name, "rubric": [CORRECT]}
    if layout := unaided.layout_of(source, earlier):
        given, sources = arranging.arrange(source, layout, given)
    else:
        for system in given.get("systems", []):
            if system.get("outputs") == given["cases"]:
                system["outputs"] = source.name
        given["cases"], sources = source.name, {source.name: source}
    saved, notes = applying.apply(db, specs.parse(given, source.name), sources, overwrite=True, progress=progress)
    saved = routing.route(db, saved.id, progress=progress)
    if layout:
        notes.insert(0, layout.told)
    if not earlier and (unused := _without_a_role(saved)):
        advice = "To give them a role, upload the file in the browser."
        notes.append(f"Kept, but neither graded nor shown to raters: {', '.join(unused)}. {advice}")
    return saved, notes


def _without_a_role(saved: Saved) -> list[str]:
    used = {*INPUT_COLUMNS, *EXPECTED_COLUMNS, *map(fold, saved.spec.review.show)}
    return [column for column in saved.columns if fold(column) not in used and not is_assertion_column(column)]


def _answers(spec: specs.Eval, rating: ImportedRating, output: str) -> dict[str, Any]:
    return {name: spec.criterion(name).parse(value, output) for name, value in rating.answers.items()}


def add_ratings(db: Db, saved: Saved, given: Iterable[ImportedRating]) -> str:
    systems = {system.spec.name: system.id for system in cases.systems(db, saved.id) if system.current}
    located, pool = plans.items_by_case(db, saved), people.pool(db, saved.pool)
    changes, unplaced = Changes(), 0
    for batch in batched(given, 200):
        with db.write():
            for rating in batch:
                first, second = systems.get(rating.system or ""), systems.get(rating.other_system or "")
                swapped = (rating.case, first, second) not in located
                item_id = located.get((rating.case, second, first) if swapped else (rating.case, first, second))
                if item_id is None:
                    unplaced += 1
                elif _add_rating(db, saved, rating, item_id, swapped):
                    needs.refresh(db, saved, pool, item_id)
                    changes.new += 1
                else:
                    changes.same += 1
            evals.touch(db, saved.id)
    if unplaced:
        left_out = f"Left out {counted(unplaced, 'rating')} on a missing output or on two equal ones."
        return f"{changes.told('Ratings')} {left_out}"
    return changes.told("Ratings")


def _add_rating(db: Db, saved: Saved, rating: ImportedRating, item_id: int, swapped: bool) -> bool:
    """False if it is there already: its id is made of its content."""
    output = next(iter(items.load(db, [item_id])[item_id].texts), "")
    ids = {version.criterion.name: version.id for version in saved.rubric}
    given = _answers(saved.spec, rating, output)
    answers = {ids[name]: other_side(value) if swapped else value for name, value in given.items()}
    uid = f"{fingerprint(rating.rater, item_id, answers, rating.comment):x}"
    if ratings.exists_on_item(db, item_id, uid):
        return False
    role = "judge" if rating.kind == "judge" else "imported"
    rater_id = people.named(db, saved.pool, rating.rater) or people.add_rater(db, saved.pool, rating.rater, role)
    deal_id = queue.add_deal(db, rater_id, item_id, dict.fromkeys(answers, "imported"), "imported", False)
    deal = queue.deal(db, deal_id)
    assert deal
    ratings.add(db, uid, ratings.Rating(deal, answers, rating.comment, False, False, rating.seconds, 0))
    queue.set_state(db, deal_id, "rated")
    people.count_done(db, rater_id)
    return True
