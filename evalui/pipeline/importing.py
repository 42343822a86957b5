"""Staging the cases and outputs of files. Nothing here is visible until `applying` publishes it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evalui.errors import FileError
from evalui.pipeline.sources import RECORDED, Keys, Source, reply_of
from evalui.pipeline.vetting import Vetter
from evalui.records import (
    ID_COLUMNS,
    INPUT_COLUMNS,
    OUTPUT_COLUMNS,
    Case,
    Reply,
    column_among,
    counted,
    fingerprint,
    fold,
    text_of,
)
from evalui.spec import Eval, System
from evalui.store import cases
from evalui.store.staging import Writer, digest_of

Progress = Callable[[str, int, int], None]  # stage, done, total (0 where it is not known)
Index = dict[str, tuple[int, int]]  # a case's key to its id and slot


def quietly(stage: str, done: int, total: int) -> None:
    """Progress that nobody watches."""


@dataclass
class Changes:
    new: int = 0
    changed: int = 0
    same: int = 0
    gone: int = 0

    def __bool__(self) -> bool:
        return bool(self.new or self.changed or self.gone)

    def count(self, before: object, now: object) -> None:
        if before is None:
            self.new += 1
        elif before == now:
            self.same += 1
        else:
            self.changed += 1

    def told(self, what: str) -> str:
        parts = {"new": self.new, "changed": self.changed, "there already": self.same, "gone": self.gone}
        listed = ", ".join(f"{count:,} {word}" for word, count in parts.items() if count)
        return f"{what}: {listed or 'none'}."


class Outputs:
    """A new version of a system that comes from a file."""

    def __init__(self, writer: Writer, system: System, version: int, earlier_id: int | None) -> None:
        self.writer, self.system = writer, system
        self.id = writer.system(system, version)
        self.names = (fold(system.column),) if system.column else OUTPUT_COLUMNS  # that its column may have
        self.changes = Changes()
        self._earlier = cases.digests(writer.db, earlier_id)
        self._has_column = False

    def add(self, case_id: int, slot: int, repeat: int, output: Any, recorded: Reply | None) -> None:
        self._has_column = True
        failed = recorded is not None and recorded.error
        if output is None and not failed:
            return
        text = text_of(output)
        digest = 0 if failed else digest_of(text)
        digest_before, text_id = self._earlier.pop((slot, repeat), (None, 0))
        self.changes.count(digest_before, digest)
        if recorded:
            self.writer.reply(self.id, slot, repeat, None, case_id, recorded)
        else:
            text_id = text_id if digest == digest_before else self.writer.text(text)
            self.writer.output(self.id, slot, repeat, case_id, text_id, digest)

    def is_mine(self, cells: dict[str, Any], columns: tuple[str, ...]) -> bool:
        """A file may hold several systems, told apart by its `system` column."""
        column = self.system.partial and column_among(columns, ("system",))
        return not column or text_of(cells[column]).strip() == self.system.name

    def finish(self, source: Source, columns: tuple[str, ...]) -> None:
        self.changes.gone = len(self._earlier)
        if self._has_column:
            return
        if column_among(columns, self.names):
            raise FileError(source.name, [f'no row has "{self.system.name}" in its `system` column'])
        sought = f'"{self.system.column}"' if self.system.column else f"named {' or '.join(OUTPUT_COLUMNS)}"
        raise FileError(source.name, [f"there is no column {sought}. It has: {', '.join(columns)}"])


@dataclass(frozen=True)
class StagedCases:
    case_set: int
    index: Index
    changes: Changes


def stage_cases(
    writer: Writer, vetter: Vetter, source: Source, within: list[Outputs], earlier_set: int | None, progress: Progress
) -> StagedCases:
    """`within` are the systems whose outputs are columns of the same file."""
    case_set, keys, changes = writer.new_id(), Keys(), Changes()
    earlier, as_given = cases.index(writer.db, earlier_set), cases.as_given(writer.db, earlier_set)
    index: Index = {}
    problems: list[str] = []
    columns: tuple[str, ...] = ()
    headers = [name for prompt in vetter.prompts for name in prompt.names] + [outputs.names[0] for outputs in within]
    for number, cells in source.read(vetter.spec.columns, headers, problems):
        if tuple(cells) != columns:
            columns = tuple(cells)
            output_columns = [column_among(columns, outputs.names) for outputs in within]
            not_fields = set(filter(None, [column_among(columns, ID_COLUMNS), *output_columns]))
            records_how = len(within) == 1 and not set(RECORDED).isdisjoint(columns)
        try:
            key = keys.of(cells, columns, output_columns)
            if key in index:
                raise ValueError(f'the id "{key}" is used twice')
        except ValueError as problem:
            problems.append(f"{source.at(number)}: {problem}")
            continue
        case = Case(key, dict(cells))
        for name in not_fields:
            del case.fields[name]
        if cause := vetter.problem_with(case):
            problems.append(f'{source.at(number)} (id "{key}"): {cause}')
        case_id, slot = stored = writer.case(case)
        writer.place(case_set, len(index), case_id, number)
        index[key] = stored
        changes.count(stored if as_given.get(key) == case_id else earlier.get(key), stored)
        for outputs, column in zip(within, output_columns, strict=True):
            if column and outputs.is_mine(cells, columns):
                outputs.add(case_id, slot, 0, cells[column], reply_of(cells, cells[column]) if records_how else None)
        if writer.flush_if_full(len(index)):
            progress(f"Reading {source.name}", len(index), 0)
    if problems or not index:
        raise FileError(source.name, problems or ["there are no cases in it"])
    for outputs in within:
        outputs.finish(source, columns)
    changes.gone = len(earlier) - changes.same - changes.changed
    return StagedCases(case_set, index, changes)


def stage_outputs(outputs: Outputs, spec: Eval, source: Source, index: Index, progress: Progress) -> None:
    system = outputs.system
    keys: dict[int, Keys] = defaultdict(Keys)  # by repeat
    names = outputs.names if system.column else (*OUTPUT_COLUMNS, "label")
    seen: set[tuple[int, int]] = set()
    problems: list[str] = []
    columns: tuple[str, ...] = ()
    for number, cells in source.read(spec.columns, names, problems):
        columns = tuple(cells)
        if not outputs.is_mine(cells, columns):
            continue
        column = column_among(columns, names)
        if not seen and not column_among(columns, (*ID_COLUMNS, *INPUT_COLUMNS)):
            raise FileError(source.name, ["it needs an id or input column, to tell which case each output is for"])
        try:
            repeat = _repeat(cells, columns, system)
            key = keys[repeat].of(cells, columns, [column])
            if key not in index and column_among(columns, ID_COLUMNS):
                raise ValueError(f'no case has the id "{key}"')
            if key not in index:
                raise ValueError("no case without an id has this input. If the cases have ids, add an id column")
            case_id, slot = index[key]
            if (slot, repeat) in seen:
                raise ValueError(f'the id "{key}" is used twice')
        except ValueError as problem:
            problems.append(f"{source.at(number)}: {problem}")
            continue
        seen.add((slot, repeat))
        if column or "error" in cells:
            output = cells[column] if column else None
            outputs.add(case_id, slot, repeat, output, reply_of(cells, output))
        if outputs.writer.flush_if_full(len(seen)):
            progress(f"Reading {source.name}", len(seen), 0)
    if problems:
        raise FileError(source.name, problems)
    outputs.finish(source, columns)


def _repeat(cells: dict[str, Any], columns: tuple[str, ...], system: System) -> int:
    column = column_among(columns, ("repeat",))
    repeat = text_of(cells[column]).strip() if column else ""
    if repeat and not (repeat.isdecimal() and int(repeat) < system.repeats):
        repeats = counted(system.repeats, "repeat")
        raise ValueError(f'repeats count from 0, and "{system.name}" has {repeats}, so there is no repeat {repeat}')
    return int(repeat or 0)


def file_version(spec: Eval, system: System, source: Source) -> int:
    """Changes when reading the file could give the system other outputs."""
    how_read = (system.column, system.partial, system.repeats, spec.columns.id, spec.columns.output)
    return fingerprint(source.digest, *how_read)
