"""Label Studio's JSON export: tasks with their annotations and predictions."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from statistics import mode
from typing import Any

from msgspec import Struct

from evalui.formats.tools import pairs
from evalui.formats.tools.bundle import Bundle, Export, ImportedRating, is_finite, set_aside, shaped, take
from evalui.formats.tools.label_studio_rubric import Questions, Result, Work
from evalui.records import EXPECTED_COLUMNS, INPUT_COLUMNS, OUTPUT_COLUMNS, column_among, fold, text_of

MARK = "annotations|completions"

MOST_RATERS = 50
KEPT = tuple(name for name in INPUT_COLUMNS + EXPECTED_COLUMNS if name != "input")  # fields that keep their roles


class Prediction(Struct):
    result: list[Result] | None = None
    model_version: str | None = None


class Annotation(Struct):
    result: list[Result] | None = None
    completed_by: Any = None
    was_cancelled: bool | None = None
    lead_time: Decimal | None = None
    updated_at: str | None = None
    prediction: Prediction | None = None


class Task(Struct):
    data: dict[str, Any]
    id: int | str | None = None
    annotations: list[Annotation] = []
    completions: list[Annotation] = []
    predictions: list[Prediction | int] = []  # 1.23 lists ids here, and gives the prediction with each annotation


def recognises(first: dict[str, Any]) -> bool:
    return isinstance(first.get("data"), dict) and isinstance(first.get("annotations", first.get("completions")), list)


def read(export: Export) -> Bundle:
    bundle = Bundle("Label Studio")
    export.source.unit = "task"
    tasks = [(number, task, list(_work(task, bundle))) for number, task in shaped(export.source, export.rows, Task)]
    fields = list(dict.fromkeys(name for _, task, _ in tasks for name in task.data))
    questions = Questions([work for _, _, done in tasks for work in done], bundle.tally)
    output_fields = _output_fields(fields, questions)
    input_field = _input_field(fields, output_fields)
    rubric = questions.rubric(outputs=len(output_fields))
    shown: dict[str, None] = {}  # an ordered set
    for number, task, done in tasks:
        case = bundle.derived_id(task.data) if task.id is None else str(task.id)
        others = dict(task.data)
        outputs = _take_outputs(others, output_fields)
        others.pop(input_field, None)
        others = set_aside(others, "data", keep=KEPT)
        shown |= dict.fromkeys(name for name in others if name in questions.targets or not outputs)
        bundle.add_case(number, case, task.data.get(input_field), others)
        for system, text in outputs.items():
            bundle.add_output(number, case, system, text)
        for work in done:
            _add_rating(bundle, questions, work, case, outputs)
    bundle.spec = {"rubric": rubric, "review": {"show": list(shown)} | _usual_raters(bundle.ratings)}
    bundle.notes.append("The rubric was inferred from the annotations, so an option that nobody chose is not in it.")
    return bundle


def _output_fields(fields: list[str], questions: Questions) -> list[str]:
    """Two for a pairwise task, one for an answer, and none for a bare text."""
    if questions.all_pairwise and (pair := pairs.answer_columns(fields)):
        return list(pair)
    output = column_among(fields, [*OUTPUT_COLUMNS, "answer"]) or questions.marked_among(fields)
    return [output] if output else []


def _input_field(fields: list[str], output_fields: list[str]) -> str:
    """A text that stands alone and has spans marked in it is both the input and the output."""
    others = [name for name in fields if name not in output_fields and fold(name) not in EXPECTED_COLUMNS]
    if others:
        return column_among(others, [*INPUT_COLUMNS, "instruction", "text"]) or others[0]
    return output_fields[0] if len(output_fields) == 1 else ""


def _take_outputs(data: dict[str, Any], fields: list[str]) -> dict[str, str]:
    """The texts by system."""
    systems = pairs.take_systems(data, (fields[0], fields[1])) if len(fields) == 2 else ["imported"]
    return {system: text_of(take(data, [fold(name)])) for system, name in zip(systems, fields, strict=False)}


def _add_rating(bundle: Bundle, questions: Questions, work: Work, case: str, outputs: dict[str, str]) -> None:
    systems = iter(outputs)
    system, other_system = next(systems, None), next(systems, None)
    answers = questions.answers(work, outputs[system] if system else "")
    if answers:
        rating = ImportedRating(case, system, work.rater, answers, other_system, work.kind, work.comment, work.seconds)
        bundle.ratings.append(rating)
    elif work.kind == "human":
        bundle.tally["Annotations that answer no question of the rubric, which were left out"] += 1


def _work(task: Task, bundle: Bundle) -> Iterator[Work]:
    """Each person's latest annotation, and each model's prediction."""
    annotations = sorted(task.annotations or task.completions, key=lambda annotation: annotation.updated_at or "")
    done = [annotation for annotation in annotations if not annotation.was_cancelled]
    latest = {_person(annotation.completed_by): annotation for annotation in done}
    bundle.tally["Skipped tasks, which are not ratings"] += len(annotations) - len(done)
    bundle.tally["Annotations replaced by a later one from the same person"] += len(done) - len(latest)
    for person, annotation in latest.items():
        time = annotation.lead_time
        seconds = float(time) if time is not None and is_finite(time) else None
        yield Work(person, "human", annotation.result or [], seconds)
    by_model = {}
    for prediction in [annotation.prediction for annotation in annotations] + task.predictions:
        if isinstance(prediction, Prediction) and prediction.result:
            by_model[prediction.model_version or "model"] = prediction.result
    for model, results in by_model.items():
        yield Work(model, "judge", results)


def _person(completed_by: Any) -> str:
    if isinstance(completed_by, dict):
        completed_by = completed_by.get("email") or completed_by.get("id")
    name = text_of(completed_by).strip()
    return f"user {name}".strip() if name.isdigit() or not name else name


def _usual_raters(ratings: list[ImportedRating]) -> dict[str, int]:
    """So that finished tasks are not queued again, and the others get as many raters."""
    per_task = Counter(rating.case for rating in ratings if rating.kind == "human")
    return {"raters": min(mode(per_task.values()), MOST_RATERS)} if per_task else {}
