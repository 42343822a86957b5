"""The rubric behind Label Studio annotations. The export leaves it out, so it is inferred from the answers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from evalui.formats.tools.bundle import LONGEST_NAME
from evalui.records import NOT_APPLICABLE, column_among, fold, listed, text_of

MOST_LEVELS = 11
MOST_OPTIONS = 200
LONGEST_OPTION = 200
SEVERAL = ("tags", "spans")  # types whose answer is a list, which may be empty
SIDES = {"left": "first", "right": "second"}


class Value(Struct):
    choices: list[str | list[str]] = []
    taxonomy: list[list[str]] = []
    labels: list[str] = []
    rating: Any = None
    number: Any = None
    selected: str | None = None
    start: Any = None
    end: Any = None
    text: Any = None


class Result(Struct):
    type: str = ""
    from_name: str = ""
    to_name: str = ""
    value: Value | None = None

    @property
    def question(self) -> str:
        return self.from_name.strip()[:LONGEST_NAME].strip() or self.type

    @property
    def control(self) -> str:
        """A choice or a rating with offsets is about one marked region, and not about the task."""
        on_region = self.value is not None and self.value.start is not None
        return f"{self.type} for a region" if on_region and self.type != "labels" else self.type

    def picked(self) -> list[str]:
        value = self.value or Value()
        words = [" > ".join(listed(path)) for path in [*value.choices, *value.taxonomy, *value.labels]]
        words += [text_of(value.rating or None), text_of(value.number), text_of(value.selected)]  # 0 stars is no answer
        return [word.strip()[:LONGEST_OPTION].strip() for word in words if word.strip()]


class Work(NamedTuple):
    """An annotation or a prediction."""

    rater: str
    kind: Literal["human", "judge"]
    results: list[Result]
    seconds: float | None = None

    @property
    def comment(self) -> str:
        boxes = [result.value for result in self.results if result.type == "textarea" and result.value]
        return "\n".join(text_of(text) for box in boxes for text in listed(box.text))


class Questions:
    """What was asked, as far as all the work in an export shows. `rubric` must be called before `answers`."""

    def __init__(self, all_work: Sequence[Work], tally: Counter[str]) -> None:
        self.tally = tally
        self.criteria: dict[str, dict[str, Any]] = {}
        self.annotations = [work for work in all_work if work.kind == "human"]
        results = [result for work in all_work for result in work.results if result.type != "textarea"]
        self.by_question: dict[str, list[Result]] = {}
        for result in results:
            self.by_question.setdefault(result.question, []).append(result)
        self.targets = {result.to_name for result in results}
        self.marked = [fold(result.to_name) for result in results if result.control == "labels"]
        self.all_pairwise = {result.control for result in results} == {"pairwise"}

    def marked_among(self, fields: list[str]) -> str | None:
        """The field in which spans were marked."""
        return column_among(fields, [*self.marked, "text"]) if self.marked else None

    def rubric(self, outputs: int) -> list[dict[str, Any]]:
        """`outputs` is how many each task has."""
        answered: Counter[str] = Counter()
        for work in self.annotations:
            answered.update({result.question for result in work.results if result.picked()})
        for name, results in self.by_question.items():
            control = results[0].control
            settings = _settings(control, [result.picked() for result in results], outputs)
            if not settings:
                note = f'Answers to "{name}" ({control}), which fit no kind of criterion and were left out'
                self.tally[note] += len(results)
                continue
            if settings["type"] not in SEVERAL and answered[name] < len(self.annotations):
                settings["optional"] = True
            self.criteria[name] = {"name": name, "question": name} | settings
        return list(self.criteria.values())

    def answers(self, work: Work, output: str) -> dict[str, Any]:
        answers: dict[str, Any] = {}
        if work.kind == "human":  # a person who ticked or marked nothing has answered "none"
            answers = {name: [] for name, criterion in self.criteria.items() if criterion["type"] in SEVERAL}
        for result in work.results:
            criterion = self.criteria.get(result.question)
            if criterion and result.value and (picked := result.picked()):
                self._add(answers, criterion, picked, result.value, output)
        return answers

    def _add(
        self, answers: dict[str, Any], criterion: dict[str, Any], picked: list[str], value: Value, output: str
    ) -> None:
        name, chosen = criterion["name"], set(map(fold, picked))
        options = [option for option in criterion.get("options", []) if fold(option) in chosen]
        match criterion["type"]:
            case "spans" if place := _span(value, output):
                answers.setdefault(name, []).extend(place | {"label": label} for label in options)
            case "spans":
                answers.setdefault(name, [])
                self.tally[f'Spans of "{name}" that are not in the output, which were left out'] += 1
            case "tags":
                answers[name] = options
            case _ if NOT_APPLICABLE in chosen:
                answers[name] = NOT_APPLICABLE
            case "pairwise":
                answers[name] = SIDES.get(picked[0], "tie")
            case "scale":
                answers[name] = int(picked[0])
            case "pass_fail":
                answers[name] = fold(picked[0])
            case _:
                answers[name] = options[0]


def _settings(control: str, picks: list[list[str]], outputs: int) -> dict[str, Any] | None:
    """The type of criterion that takes all these answers, with its options. None if there is no such type."""
    spelled = {fold(word): word for picked in reversed(picks) for word in picked}  # as first written
    allow_na = {"allow_na": True} if spelled.pop(NOT_APPLICABLE, None) else {}
    options = [spelled[word] for word in sorted(spelled, key=lambda word: word.zfill(9) if word.isdigit() else word)]
    if not 0 < len(options) <= MOST_OPTIONS:
        return None
    if control == "labels":
        return {"type": "spans", "options": options} if outputs == 1 else None
    if control == "pairwise" and outputs == 2:
        return {"type": "pairwise"} | allow_na
    if control not in ("choices", "taxonomy", "rating", "number", "pairwise"):
        return None
    if any(len(picked) > 1 for picked in picks):
        return {"type": "tags", "options": options}
    if spelled.keys() <= {"pass", "fail"}:
        return {"type": "pass_fail"} | allow_na
    if spelled.keys() <= {str(level) for level in range(1, MOST_LEVELS + 1)}:
        top = max(5 if control == "rating" else 2, *map(int, spelled))  # five stars are Label Studio's default
        return {"type": "scale", "levels": [str(level) for level in range(1, top + 1)]} | allow_na
    if control in ("rating", "number"):
        return None
    return {"type": "choice", "options": options} | allow_na


def _span(value: Value, output: str) -> dict[str, int] | None:
    """Offsets in code points. Old exports count UTF-16 units, and the marked text tells which these are."""
    if type(value.start) is not int or type(value.end) is not int or not 0 <= value.start < value.end:
        return None
    units = output.encode("utf-16-le")
    from_units = [len(units[: 2 * offset].decode("utf-16-le", "ignore")) for offset in (value.start, value.end)]
    for start, end in ((value.start, value.end), from_units):
        marked = output[start:end]
        if start < end <= len(output) and value.text in (None, marked, marked.replace("\n", "\\n")):
            return {"start": start, "end": end}
    return None
