"""A table whose columns a person has given their roles, starting from a guess, as the parts of an eval."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import PurePath
from typing import Any

from evalui.errors import EvaluiError, FileError
from evalui.formats.tools.bundle import safe_name
from evalui.pipeline.applying import IMPORTED
from evalui.pipeline.sources import RECORDED, ROLES, Keys, Source, column_among
from evalui.records import OUTPUT_COLUMNS, Row, counted, fingerprint, fold, text_of
from evalui.spec import Columns, Eval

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
PER_OUTPUT = ("system", "repeat", *RECORDED)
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


def arrange(
    source: Source, layout: Layout, given: dict[str, Any], *, cases: bool = True, name: str = ""
) -> tuple[dict[str, Any], dict[str, Source]]:
    """The eval file `given` with the table in it, and the sources to apply with that.

    Without `cases`, the table brings only outputs. `name` is for the system, where there is just one.
    """
    chosen = [layout.id, *layout.inputs, layout.expected, *layout.outputs, layout.system]
    if twice := next((column for column in chosen if column and chosen.count(column) > 1), None):
        raise EvaluiError(f'The column "{twice}" has two roles. Give it one.')
    if not (layout.outputs or (cases and layout.inputs)):
        raise EvaluiError(f"Say which column holds the {'input' if cases else 'output'}.")
    if layout.system and len(layout.outputs) != 1:
        raise EvaluiError("With a column that names the system, choose exactly one column of outputs.")
    roles = {"id": layout.id, "input": next(iter(layout.inputs), None), "expected": layout.expected}
    columns = {role: column for role, column in roles.items() if column and fold(column) not in _usual(role)}
    table = _relabelled(source, layout, Columns() if cases else Columns(**columns))
    file, given = source.name, dict(given)
    if (layout.system and cases) or (not cases and file == given["cases"]):
        file = f"{PurePath(file).stem}-outputs{PurePath(file).suffix}"
    old = given.get("systems", [])
    systems = [system | {"outputs": file} for system in _systems(table, layout, name or _name_in(given, layout))]
    if not cases and (mapped := given.get("columns", {}).get("output")):  # it is read under the name "output"
        systems = [
            system | {"column": None} if fold(system["column"]) == fold(mapped) else system for system in systems
        ]
    sources = {file: table}
    if cases:
        sources[source.name] = _once_each(table, layout, Columns(**columns)) if layout.system else table
        shown = [column for column in layout.inputs[1:] if fold(column) not in ROLES["input"]]
        review = given.get("review", {})
        review = review | {"show": list(dict.fromkeys([*review.get("show", []), *shown]))}
        given |= {"cases": source.name, "columns": columns, "review": review}
    return given | {"systems": _merged(old, systems, sources)}, sources


def _usual(role: str) -> list[str]:
    """The names that give a column its role without being mapped, first to last. `label` depends on the file."""
    return [name for name in ROLES[role] if name not in ("label", "__expected")]


def _name_in(given: dict[str, Any], layout: Layout) -> str:
    """The system that the one column of outputs belongs to, if the earlier cases had it too."""
    within = [system for system in given.get("systems", []) if system.get("outputs") == given["cases"]]
    same = [system for system in within if len(within) == 1 or system.get("column") in layout.outputs]
    return same[0]["name"] if same else IMPORTED


def _derived(source: Source, salt: object, rows: Callable[[list[str]], Iterator[Row]]) -> Source:
    def read(headers: object) -> Iterator[Row]:
        problems: list[str] = []
        yield from rows(problems)
        if problems:
            raise FileError(source.name, problems)

    return Source(source.name, fingerprint(source.digest, salt), read)


def _relabelled(source: Source, layout: Layout, columns: Columns) -> Source:
    """A column that its name would give a role is set aside, unless the one chosen for that role comes first."""
    chosen = {layout.id, *layout.inputs, layout.expected, *layout.outputs, "__expected"}
    in_the_way = {*ROLES["input"], *(() if layout.outputs else ROLES["output"]), *(["system"] if layout.system else ())}
    for role, column in (("id", layout.id), ("expected", layout.expected)):
        if column is None:
            in_the_way.update(ROLES[role])
        elif fold(column) in (usual := _usual(role)):
            in_the_way.update(usual[: usual.index(fold(column))])

    def name_of(column: str) -> str:
        if column == layout.system:
            return "system"
        return f"{column} (other)" if fold(column) in in_the_way and column not in chosen else column

    @lru_cache(maxsize=1024)
    def renamed(shape: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(name_of, shape))

    def rows(problems: list[str]) -> Iterator[Row]:
        for row in source.read(Columns(), HEADERS, problems):
            if (names := renamed(shape := tuple(row.cells))) != shape:
                row = Row(row.number, dict(zip(names, row.cells.values(), strict=True)))
            if layout.system:
                row = Row(row.number, row.cells | {"system": safe_name(row.cells.get("system"))})
            yield row

    table = _derived(source, layout, rows)
    return table if columns == Columns() else _derived(table, dict(columns), partial(table.read, columns, ()))


def _systems(table: Source, layout: Layout, name: str) -> list[dict[str, Any]]:
    if not layout.system:
        alone = len(layout.outputs) == 1
        return [{"name": name if alone else safe_name(column), "column": column} for column in layout.outputs]
    repeats: dict[str, int] = {}
    for row in table.read(Columns(), (), []):
        system, repeat = row.cells["system"], text_of(row.cells.get("repeat"))
        repeats[system] = max(repeats.get(system, 1), int(repeat) + 1 if re.fullmatch(r"\d\d?", repeat) else 1)
        if len(repeats) > MOST_SYSTEMS:
            raise EvaluiError(f'"{layout.system}" names more than {counted(MOST_SYSTEMS, "system")}.')
    return [{"name": s, "column": layout.outputs[0], "partial": True, "repeats": n} for s, n in repeats.items()]


def _once_each(table: Source, layout: Layout, columns: Columns) -> Source:
    """The cases of a table that has a row for each system's output."""

    def rows(problems: list[str]) -> Iterator[Row]:
        keys: dict[str, Keys] = {}
        seen: dict[str, tuple[int, int]] = {}
        for number, cells in table.read(columns, (), problems):
            of_the_output = {*layout.outputs, *PER_OUTPUT, *(GRADED if cells.keys() >= set(GRADED) else ())}
            fields = {column: cell for column, cell in cells.items() if column not in of_the_output}
            try:
                key = keys.setdefault(cells["system"], Keys()).of(fields, tuple(fields), ())
            except ValueError:
                continue  # it is reported with the outputs
            shown = fingerprint([fields.get(c) for c in ("input", "expected", *layout.inputs, layout.expected or "")])
            if key not in seen:
                seen[key] = number, shown
                yield Row(number, fields)
            elif seen[key][1] != shown:
                first = table.at(seen[key][0])
                problems.append(
                    f"{table.at(number)}: the case is that of {first}, with another input or expected answer"
                )

    return _derived(table, "cases", rows)


def _merged(old: list[dict[str, Any]], new: list[dict[str, Any]], sources: dict[str, Source]) -> list[dict[str, Any]]:
    """A system that the new file lacks keeps the outputs that it has, even if the file has its old one's name."""
    merged = {s["name"]: s | {"outputs": f"earlier-{s['outputs']}"} if s.get("outputs") in sources else s for s in old}
    for system in new:
        if system["name"] in merged and "outputs" not in merged[system["name"]]:
            raise EvaluiError(f'There is a prompt named "{system["name"]}" already. Choose another name.')
        merged[system["name"]] = merged.get(system["name"], {}) | system
    return list(merged.values())
