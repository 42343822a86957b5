"""Which column of a table plays which role: a guess, which a person can then correct."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from evalui.checks.assertions import is_assertion_column
from evalui.pipeline.sources import ROLES, SET_ASIDE
from evalui.records import Row, column_among, fold, text_of
from evalui.store.evals import Saved

# Words in a column's name that give its role away. "Expected answer" is no output, so the order matters.
HINTS = {
    "expected": "expected gold golden reference truth correct ideal target "
    "эталон эталонный правильный верный ожидаемый образец метка",
    "output": "output answer response prediction completion reply summary translation generated "
    "claude gpt gemini llama mistral qwen deepseek gigachat yandexgpt "
    "ответ ответы вывод результат перевод",
    "id": "id uid uuid no № # ид номер",
    "input": "input question prompt query request instruction message text article document source task ticket "
    "вопрос вопросы запрос промпт текст задание обращение сообщение вход статья",
    "system": "system model variant система модель вариант",
}
# A column that holds a figure or remark about an answer is not an answer.
ASIDES = frozenset(
    "time ms latency tokens length score rating date comment id is code format language url "
    "время оценка дата код формат язык ссылка".split()
)
HEADERS = frozenset(" ".join(HINTS.values()).split())
# Columns about one output, by which an export of results is known.
GRADED = frozenset("system output verdict route reason answer cause created item".split())
MOST_SYSTEMS = 50
FIRST_ROWS = 500  # that a guess goes by


@dataclass(frozen=True)
class Layout:
    id: str | None = None
    inputs: tuple[str, ...] = ()
    expected: str | None = None
    outputs: tuple[str, ...] = ()  # each is a system
    system: str | None = None  # the column that says whose output a row holds
    offered: tuple[str, ...] = field(default=(), compare=False)  # the columns that these were chosen from

    @property
    def told(self) -> str:
        roles = {"id": [self.id], "input": self.inputs, "expected": [self.expected], "output": self.outputs}
        roles["system"] = [self.system]
        named = {role: ", ".join(f'"{column}"' for column in roles[role] if column) for role in roles}
        return "Columns: " + "; ".join(f"{columns} as {role}" for role, columns in named.items() if columns) + "."


def columns_of(rows: Sequence[Row]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(column for row in rows for column in row.cells))


def guess(rows: Sequence[Row], earlier: Saved | None = None, *, hints: bool = True, split: bool = True) -> Layout:
    """From a file's first rows. What the `earlier` eval made of a column comes first, then its usual name.

    With `hints`, words in the other names count too. With `split`, a column may say which system a row is of.
    """
    values = {column: [text_of(row.cells.get(column)).strip() for row in rows] for column in columns_of(rows)}
    known = _known_roles(values, earlier)
    unknown = [column for column in values if column not in known]
    found = {role: [column for column in values if known.get(column) == role] for role in HINTS}
    found["expected"].sort(key=lambda column: fold(column) == "label")
    if hints:
        _add_hinted(found, unknown)
    if instruction := column_among(set(unknown) - set(found["input"]), ["instruction"]):  # as beside Alpaca's `input`
        found["input"].append(instruction)
    outputs, system = [column for column in found["output"] if column in known or any(values[column])], None
    if values.keys() >= GRADED:
        outputs, system = ["output"], "system"
    elif split and len(outputs) == 1:
        named = (column for column in unknown if hinted(column) == "system")
        system = next((column for column in named if was_split(earlier) or _names_systems(values[column])), None)
    inputs = found["input"]
    if hints and not inputs:
        left = [column for column in unknown if not hinted(column)]
        prose = [column for column in left if 2 * sum(" " in value for value in values[column]) > len(rows)]
        inputs = sorted(prose, key=lambda column: -sum(map(len, values[column])))[:1]
    unique = {column for column in values if len(set(values[column]) - {""}) == len(rows)}
    # Where the systems share cases, a number for each row is no id. But an eval keeps the ids that it has.
    if system and inputs and unique.isdisjoint(inputs) and not earlier:
        ids = [column for column in found["id"] if column not in unique]
    else:
        ids = [column for column in found["id"] if column in unique or column in known or system]
    expected = next(iter(found["expected"]), None)
    return Layout(next(iter(ids), None), tuple(inputs), expected, tuple(outputs), system, tuple(values))


def _known_roles(columns: Iterable[str], earlier: Saved | None) -> dict[str, str | None]:
    """None for a column that is known to have no role."""
    roles: dict[str, str | None] = dict.fromkeys(map(fold, earlier.columns)) if earlier else {}
    roles |= {name: role for role, names in ROLES.items() for name in names}
    if earlier:
        roles |= {fold(c.partition(SET_ASIDE)[0]): None for c in earlier.columns if SET_ASIDE in c}
        roles |= {fold(system.column): "output" for system in earlier.spec.systems if system.column}
        roles |= {fold(column): role for role, column in earlier.spec.columns if column}
    roles |= {fold(column): None for column in columns if is_assertion_column(column)}
    return {column: roles[fold(column)] for column in columns if fold(column) in roles}


def _add_hinted(found: dict[str, list[str]], columns: list[str]) -> None:
    """Only for the roles that no column has by its whole name."""
    if found["output"] and not found["expected"]:  # as in "answer" beside "prediction"
        found["expected"] = [column for column in columns if fold(column) in ("answer", "summary", "translation")]
    for role in ROLES:
        likely = [column for column in columns if hinted(column) == role]
        found[role] = found[role] or (likely[:1] if role == "input" else likely)


def was_split(earlier: Saved | None) -> bool:
    """Whether the eval came from a table with a row for each system's output."""
    return earlier is not None and any(system.partial and system.column for system in earlier.spec.systems)


def _names_systems(values: list[str]) -> bool:
    """A few short names. In a long file, the first rows may all be one system's."""
    fewest = 1 if len(values) == FIRST_ROWS else 2
    most = min(MOST_SYSTEMS, max(2, len(values) // 2))
    return all(0 < len(value) <= 60 for value in values) and fewest <= len(set(values)) <= most


def hinted(column: str) -> str | None:
    words = set(re.findall(r"[^\W\d_]+|[№#]", fold(column)))
    if words & ASIDES:
        return "id" if "id" in words and words <= {"id", "question", "row", "sample", "task", "ticket"} else None
    return next((role for role, hints in HINTS.items() if words & set(hints.split())), None)
