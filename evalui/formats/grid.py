"""What CSV and Excel share: rows of cells with a header somewhere near the top."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

from evalui.formats import limits
from evalui.formats.source import Source
from evalui.records import Row, fold, is_blank, text_of

Line = tuple[int, list[Any]]  # a row's number and its cells

TOP_ROWS = 50


class Table(NamedTuple):
    columns: list[str]
    lines: Iterator[Line]  # none is empty, and each has one cell for each column

    def rows(self) -> Iterator[Row]:
        return (Row(number, dict(zip(self.columns, cells, strict=True))) for number, cells in self.lines)


def table_in(source: Source, lines: Iterator[Line]) -> Table:
    """The header and the lines below it. Those that do not fit it are reported."""
    top = top_of(lines)
    if not top:
        return Table([], lines)
    (header_number, header), *below = top[find_header(top, source.headers) :]
    names = [text_of(cell).strip() for cell in header[: width(header)]]
    named = _named_places(source, header_number, names)
    unnamed = [place for place, name in enumerate(names) if not name]
    if not names[0] and _count_from_zero(below):
        unnamed.remove(0)
    size = len(names)

    def fitting() -> Iterator[Line]:
        for line in chain(below, lines):
            number, cells = line
            if len(cells) == size == len(named) and not is_blank(cells[0]):  # nearly every line
                yield line
            elif not width(cells):
                continue
            elif len(cells) < size:
                source.report(number, f"has only {len(cells)} of the {size} cells that row {header_number} names")
            elif stray := [place for place in chain(unnamed, range(size, len(cells))) if not is_blank(cells[place])]:
                mend = "Name the column, or put quotes around text that holds the separator"
                source.report(number, f"column {stray[0] + 1} has a value but no name in row {header_number}. {mend}")
            elif width(kept := [cells[place] for place in named]):
                yield number, kept

    return Table([names[place] for place in named], fitting())


def _named_places(source: Source, header_number: int, names: list[str]) -> list[int]:
    """Where the named columns are. Of two with one name the first is kept, and the header is reported."""
    if len(names) > limits.COLUMNS:
        raise ValueError(f"row {header_number}: the header has more than {limits.COLUMNS:,} columns")
    places: dict[str, int] = {}
    for place, name in enumerate(names):
        if fold(name) in places:
            source.report(
                header_number, f'columns {places[fold(name)] + 1} and {place + 1} are both named "{name[:80]}"'
            )
        elif name:
            places[fold(name)] = place
    return list(places.values())


def _count_from_zero(lines: list[Line]) -> bool:
    """Whether the first column holds the row numbers that pandas adds."""
    return bool(lines) and all(text_of(cells[0]) == str(count) for count, (_, cells) in enumerate(lines))


def top_of(lines: Iterable[Line]) -> list[Line]:
    """The first lines that hold something, among which the header is looked for."""
    return list(islice((line for line in lines if width(line[1])), TOP_ROWS))


def find_header(top: Sequence[Line], names: frozenset[str]) -> int:
    """The place of the first line that is not a title or a note: by its known names, or else by its shape."""
    widths = [width(cells) for _, cells in top]
    known = [known_names(cells, names) for _, cells in top]
    filled = [sum(not is_blank(cell) for cell in cells) for _, cells in top]
    after_gap = [True] + [lower > upper + 1 for (upper, _), (lower, _) in pairwise(top)]

    # Data can hold words such as "question", so known names count only in a line that stands out from those above.
    for place in range(len(top)):
        is_wider = widths[place] > max(widths[:place], default=0)
        is_one_word_title = filled[place] == 1 and max(known) > 1
        if known[place] and is_wider and not is_one_word_title:
            return place
        if known[place] > 1 and (known[place] == filled[place] or after_gap[place]):
            return place

    usual_width = Counter(reversed(widths)).most_common(1)[0][0]  # in a tie, that of the lower lines
    for place in range(len(top) - 1):
        is_title = widths[place] < usual_width and (filled[place] == 1 or after_gap[place + 1])
        if not is_title:
            return place
    return 0


def width(cells: Sequence[Any]) -> int:
    """How far the filled cells reach."""
    reach = len(cells)
    while reach and is_blank(cells[reach - 1]):
        reach -= 1
    return reach


def known_names(cells: Iterable[Any], names: frozenset[str]) -> int:
    return len(names.intersection(fold(cell) for cell in cells if isinstance(cell, str)))
