"""A table whose columns have their roles, as the cases, systems and files of an eval."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import PurePath
from typing import Any

from evalui.checks.assertions import is_assertion_column
from evalui.errors import EvaluiError, FileError
from evalui.formats.tools.bundle import safe_name
from evalui.pipeline.applying import IMPORTED
from evalui.pipeline.layouts import GRADED, MOST_SYSTEMS, Layout
from evalui.pipeline.sources import RECORDED, ROLES, SET_ASIDE, Keys, Source
from evalui.records import ID_COLUMNS, Row, column_among, counted, fingerprint, fold, is_blank, text_of
from evalui.spec import Columns

PER_OUTPUT = ("system", "repeat", *RECORDED)
CaseRow = tuple[str, str, Row]  # a case's id, whose output the row holds, and the row without that output


def arrange(
    source: Source, layout: Layout, given: dict[str, Any], *, cases: bool = True, name: str = ""
) -> tuple[dict[str, Any], dict[str, Source]]:
    """The eval file `given` with the table in it, and the sources to apply with that.

    Without `cases`, the table brings only outputs. `name` is for the system, where there is just one.
    """
    chosen = [layout.id, *layout.inputs, layout.expected, *layout.outputs, layout.system]
    if twice := next((column for column in chosen if column and chosen.count(column) > 1), None):
        raise EvaluiError(f'The column "{twice}" has two roles. Give it one.')
    if not (layout.outputs or (cases and (layout.inputs or "cases" in given))):
        raise EvaluiError(f"Say which column holds the {'input' if cases else 'output'}.")
    if layout.system and len(layout.outputs) != 1:
        raise EvaluiError("With a column that names the system, choose exactly one column of outputs.")
    roles = {"id": layout.id, "input": next(iter(layout.inputs), None), "expected": layout.expected}
    columns = {role: column for role, column in roles.items() if column and _needs_mapping(role, column)}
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


def _needs_mapping(role: str, column: str) -> bool:
    return fold(column) not in _usual(role) and not is_assertion_column(column)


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
    chosen = {layout.id, *layout.inputs, layout.expected, *layout.outputs}
    in_the_way = {*ROLES["input"], *(() if layout.outputs else ROLES["output"]), *(["system"] if layout.system else ())}
    for role, column in (("id", layout.id), ("expected", layout.expected)):
        if column is None:
            in_the_way.update(ROLES[role])
        elif fold(column) in (usual := _usual(role)):
            in_the_way.update(usual[: usual.index(fold(column))])

    def name_of(column: str) -> str:
        if column == layout.system:
            return "system"
        if layout.system and fold(column) == "repeat":
            return "repeat"
        passed_over = column in layout.offered and column not in chosen and not is_assertion_column(column)
        return column + SET_ASIDE if passed_over and fold(column) in in_the_way else column

    @lru_cache(maxsize=1024)
    def renamed(shape: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(name_of, shape))

    def rows(problems: list[str]) -> Iterator[Row]:
        for row in source.read(Columns(), layout.offered, problems):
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
    """The cases of a table that has a row for each system's output.

    A column that differs between a case's rows, as a score or a retrieved passage does, becomes one for each system.
    """
    shown = {"input", "expected", *layout.inputs, layout.expected, *filter(is_assertion_column, layout.offered)}

    def rows(problems: list[str]) -> Iterator[Row]:
        differing = _differing(_case_rows(table, layout, columns, problems), shown, table, problems)
        apart: dict[str, dict[str, Any]] = defaultdict(dict)
        for key, whose, row in _case_rows(table, layout, columns, []) if differing else ():
            apart[key] |= {f"{column} ({whose})": cell for column, cell in row.cells.items() if column in differing}
        seen = set()
        for key, _, (number, cells) in _case_rows(table, layout, columns, []):
            if key not in seen:
                seen.add(key)
                yield Row(number, {c: cell for c, cell in cells.items() if c not in differing} | apart.pop(key, {}))

    return _derived(table, "cases", rows)


def _case_rows(table: Source, layout: Layout, columns: Columns, problems: list[str]) -> Iterator[CaseRow]:
    keys: dict[str, Keys] = defaultdict(Keys)
    in_any_table = {*layout.outputs, *PER_OUTPUT}
    in_an_export = in_any_table | GRADED
    for number, cells in table.read(columns, (), problems):
        of_the_output = in_an_export if cells.keys() >= GRADED else in_any_table
        fields = {column: cell for column, cell in cells.items() if column not in of_the_output}
        repeat = text_of(cells.get("repeat"))
        whose = cells["system"] if repeat in ("", "0") else f"{cells['system']}, repeat {repeat}"
        with suppress(ValueError):  # it is reported with the outputs
            yield keys[whose].of(fields, tuple(fields), ()), whose, Row(number, fields)


def _differing(rows: Iterator[CaseRow], shown: set[str | None], table: Source, problems: list[str]) -> set[str]:
    """The columns in which some case's rows differ. For those that are `shown` to raters, that is a problem."""
    differing: set[str] = set()
    firsts: dict[str, tuple[int, dict[str, int]]] = {}
    for key, _, (number, cells) in rows:
        hashes = {column: hash(text_of(cell)) for column, cell in cells.items() if not is_blank(cell)}
        first_number, first = firsts.setdefault(key, (number, hashes))
        changed = {column for column, _ in hashes.items() ^ first.items()} - {column_among(cells, ID_COLUMNS)}
        differing |= changed
        if changed & shown:
            place, first_place = table.at(number), table.at(first_number)
            problems.append(f"{place}: the case is that of {first_place}, with another input or expected answer")
    return differing


def _merged(old: list[dict[str, Any]], new: list[dict[str, Any]], sources: dict[str, Source]) -> list[dict[str, Any]]:
    """A system that the new file lacks keeps the outputs that it has, even if the file has its old one's name."""
    merged = {s["name"]: s | {"outputs": f"earlier-{s['outputs']}"} if s.get("outputs") in sources else s for s in old}
    for system in new:
        if system["name"] in merged and "outputs" not in merged[system["name"]]:
            raise EvaluiError(f'There is a prompt named "{system["name"]}" already. Choose another name.')
        merged[system["name"]] = merged.get(system["name"], {}) | system
    return list(merged.values())
