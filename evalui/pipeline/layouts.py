"""Which column of a table plays which role: a guess, which a person can then correct."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evalui.pipeline.sources import ROLES, column_among
from evalui.records import OUTPUT_COLUMNS, Row, fold, text_of
from evalui.spec import Eval

# Words in a column's name that give its role away. "Expected answer" is no output, so the order matters.
HINTS = {
    "expected": "expected gold golden reference truth correct ideal target "
    "эталон эталонный правильный верный ожидаемый образец метка",
    "output": "output answer response prediction completion reply summary translation generated "
    "ответ ответы вывод результат перевод",
    "id": "id uid uuid no № # ид номер",
    "input": "input question prompt query request instruction message text article document source task ticket "
    "вопрос вопросы запрос промпт текст задание обращение сообщение вход статья",
    "system": "system model variant система модель вариант",
}
# A column that holds a figure or remark about an answer is not an answer.
ASIDES = {"time", "ms", "tokens", "length", "score", "rating", "date", "comment", "id", "время", "оценка", "дата"}
HEADERS = frozenset(" ".join(HINTS.values()).split())
GRADED = ("output", "verdict", "route", "reason", "answer", "cause", "created", "item")  # as in an export of results
MOST_SYSTEMS = 50
FIRST_ROWS = 500  # that a guess goes by


@dataclass(frozen=True)
class Layout:
    id: str | None = None
    inputs: tuple[str, ...] = ()
    expected: str | None = None
    outputs: tuple[str, ...] = ()  # each is a system
    system: str | None = None  # the column that says whose output a row holds

    @property
    def told(self) -> str:
        roles = {"id": [self.id], "input": self.inputs, "expected": [self.expected], "output": self.outputs}
        roles["system"] = [self.system]
        named = {role: ", ".join(f'"{column}"' for column in roles[role] if column) for role in roles}
        return "Columns: " + "; ".join(f"{columns} as {role}" for role, columns in named.items() if columns) + "."


def columns_of(rows: Sequence[Row]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(column for row in rows for column in row.cells))


def guess(rows: Sequence[Row], earlier: Eval | None = None) -> Layout:
    """From a file's first rows. What the `earlier` eval made of a column comes first, then its usual name."""
    values = {column: [text_of(row.cells.get(column)).strip() for row in rows] for column in columns_of(rows)}
    known = {name: role for role, names in ROLES.items() for name in names}
    if earlier:
        known |= {fold(system.column): "output" for system in earlier.systems if system.column}
        known |= {fold(column): role for role, column in earlier.columns if column}
    found = _by_role(values, known)
    outputs = ["output"] if values.keys() >= set(GRADED) else found["output"]
    system = next((c for c in found["system"] if len(outputs) == 1 and _names_systems(values[c])), None)
    others = [column for column in values if not any(column in taken for taken in found.values())]
    prose = [column for column in others if 2 * sum(" " in value for value in values[column]) > len(rows)]
    inputs = found["input"] or sorted(prose, key=lambda column: -sum(map(len, values[column])))[:1]
    unique = {column for column in values if len(set(values[column]) - {""}) == len(rows)}
    if system and inputs and unique.isdisjoint(inputs):  # the systems share cases, so a number for each row is no id
        ids = [column for column in found["id"] if column not in unique]
    else:
        ids = [column for column in found["id"] if column in unique or fold(column) in known or system]
    return Layout(next(iter(ids), None), tuple(inputs), next(iter(found["expected"]), None), tuple(outputs), system)


def _by_role(columns: Iterable[str], known: dict[str, str]) -> dict[str, list[str]]:
    """The columns whose names suggest each role, the likeliest first."""
    found: dict[str, list[str]] = {role: [] for role in HINTS}
    for column in sorted(columns, key=lambda column: fold(column) not in known):
        role = known.get(fold(column)) or _hinted(column)
        if role == "input" and found[role] and fold(column) not in known:
            continue  # a hint is enough for a first input, but not for a second
        if role:
            found[role].append(column)
    found["expected"].sort(key=lambda column: fold(column) == "label")
    outputs = found["output"]
    if not found["expected"] and column_among(tuple(outputs), OUTPUT_COLUMNS):  # as in "answer" beside "prediction"
        found["expected"] = [column for column in outputs if fold(column) in ("answer", "summary", "translation")]
        found["output"] = [column for column in outputs if column not in found["expected"]]
    return found


def _names_systems(values: list[str]) -> bool:
    """A few short names. In a long file, the first rows may all be one system's."""
    fewest = 1 if len(values) == FIRST_ROWS else 2
    most = min(MOST_SYSTEMS, max(2, len(values) // 2))
    return all(0 < len(value) <= 60 for value in values) and fewest <= len(set(values)) <= most


def _hinted(column: str) -> str | None:
    words = set(re.findall(r"[^\W\d_]+|[№#]", fold(column)))
    if words & ASIDES:
        return "id" if "id" in words and words <= {"id", "question", "row", "sample", "task", "ticket"} else None
    return next((role for role, hints in HINTS.items() if words & set(hints.split())), None)
