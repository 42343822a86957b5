"""Columns' roles where nobody is there to correct a guess, so that one is made only if their names are not enough."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from evalui.checks.assertions import is_assertion_column
from evalui.errors import FileError
from evalui.pipeline import layouts
from evalui.pipeline.layouts import Layout
from evalui.pipeline.sources import Source
from evalui.records import INPUT_COLUMNS, OUTPUT_COLUMNS, Row, column_among, text_of
from evalui.spec import Columns
from evalui.store.evals import Saved

OTHER_WAYS = "Import it as a new eval with --eval, or upload it in the browser, where you choose the columns"


def layout_of(source: Source, earlier: Saved | None) -> Layout | None:
    """None where the table is to be read by its columns' names, and the roles that the `earlier` eval gave them."""
    if not (rows := _first_rows(source, ())):
        return None
    columns = layouts.columns_of(rows)
    has_input = bool(column_among(columns, INPUT_COLUMNS) or any(map(is_assertion_column, columns)))
    if not has_input:
        rows = _first_rows(source, layouts.HEADERS)
    hints = not (has_input and column_among(columns, OUTPUT_COLUMNS))
    was_split = layouts.was_split(earlier)
    layout = layouts.guess(rows, earlier, hints=hints, split=was_split)
    if was_split and not (layout.system and layout.inputs):
        cause = "it lacks the input, system or output that each row of the eval's table had"
        raise FileError(source.name, [f"{cause}. {OTHER_WAYS}"])
    if was_split:
        return layout
    split = layout if layout.system else _split(source, layout)
    if split and earlier:
        raise FileError(source.name, [f'"{split.system}" names systems, which it did not in this eval. {OTHER_WAYS}'])
    if split or earlier:
        return split
    if has_input:
        by_names = layouts.guess(rows, hints=False, split=False)
        return by_names if column_among(by_names.inputs, ["instruction"]) else None
    if not (layout.inputs or layout.outputs):
        cause = 'no column looks like an input or an output. Name one "input" or "output"'
        raise FileError(source.name, [f"{cause}. It has: {', '.join(layout.offered)}"])
    return layout


def _first_rows(source: Source, headers: Iterable[str]) -> list[Row]:
    """Bad ones are left for the import, which lists them all."""
    return list(islice(source.read(Columns(), headers, []), layouts.FIRST_ROWS))


def _split(source: Source, layout: Layout) -> Layout | None:
    """By the first column under whose values the same cases come again. Any other only describes its row."""
    candidates = [column for column in layout.offered if layouts.hinted(column) == "system"]
    for column in candidates if len(layout.outputs) == 1 else ():
        naming = (layout.id,) if layout.id else layout.inputs
        if _share_repeated(source, layout, column, naming):
            return replace(layout, system=column)
        if layout.id and _share_repeated(source, layout, column, layout.inputs) > 0.5:  # the id only numbers the rows
            return replace(layout, system=column, id=None)
    return None


def _share_repeated(source: Source, layout: Layout, column: str, naming: tuple[str, ...]) -> float:
    """Of the cases, known by their `naming` columns: those that come under several values of `column`."""
    bits: dict[str, int] = {}
    under: dict[int, int] = defaultdict(int)  # for each case, a bit for each value
    for _, cells in source.read(Columns(), layout.offered, []) if naming else ():
        case = hash(tuple(text_of(cells.get(name)) for name in naming))
        under[case] |= bits.setdefault(text_of(cells.get(column)), 1 << len(bits))
        if len(bits) > layouts.MOST_SYSTEMS:
            return 0
    return sum(values.bit_count() > 1 for values in under.values()) / max(len(under), 1)
