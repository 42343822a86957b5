"""A file that is being read, and what has been found wrong with it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evalui.errors import FileError
from evalui.formats import limits
from evalui.records import EXPECTED_COLUMNS, ID_COLUMNS, INPUT_COLUMNS, OUTPUT_COLUMNS, Row, to_json

ROLE_COLUMNS = ID_COLUMNS + INPUT_COLUMNS + EXPECTED_COLUMNS + OUTPUT_COLUMNS
RATINGS_COLUMNS = ("rater", "value", "criterion", "kind", "purpose")
USUAL_COLUMNS = frozenset(ROLE_COLUMNS + RATINGS_COLUMNS)

TOO_DEEP = f"is nested more than {limits.NESTING} levels deep"
TOO_LONG = f"is longer than the limit of {limits.CELL_CHARACTERS:,} characters"
NOT_AN_OBJECT = 'must be an object with named fields, such as {"input": "Hello"}'
HALF_CHARACTER = "holds half of a character, such as an emoji cut in two, or bytes that are not UTF-8"


@dataclass
class Source:
    path: Path
    name: str
    headers: frozenset[str]  # folded names by which a header is known
    unit: str = "row"  # what the numbers count
    problems: list[tuple[int, str]] = field(default_factory=list)  # each with its row's number

    def limit_size(self, most: int) -> None:
        limits.check_size(self.path.stat().st_size, most)

    def report(self, number: int, cause: str) -> None:
        self.problems.append((number, f"{self.unit} {number}: {cause}"))
        if len(self.problems) >= limits.PROBLEMS:
            raise ValueError(f"reading stopped at {self.unit} {number}, with too many problems to list")

    def admits(self, row: Row) -> bool:
        """Whether a row holds something and keeps within the limits. One that breaks them is reported."""
        filled = False
        for column, cell in row.cells.items():
            if type(cell) is str:
                if len(cell) > limits.CELL_CHARACTERS:
                    return self._refuse(row, column, TOO_LONG)
                filled = filled or (cell != "" and not cell.isspace())
            elif cell is not None:
                if (type(cell) is dict or type(cell) is list) and (fault := _nested_fault(cell)):
                    return self._refuse(row, column, fault)
                filled = True
        return filled

    def rows_of(self, records: Iterable[Any], start: int = 1) -> Iterator[Row]:
        """The JSON values that are objects and can be stored. The others are reported."""
        for number, cells in enumerate(records, start):
            if type(cells) is not dict:
                self.report(number, NOT_AN_OBJECT)
            elif self.encodes(row := Row(number, cells)):
                yield row

    def encodes(self, row: Row) -> bool:
        """Whether a row can be stored as UTF-8. One that cannot is reported."""
        for column, cell in row.cells.items():
            try:
                to_json([column, cell])
            except UnicodeEncodeError:
                return self._refuse(row, column, HALF_CHARACTER)
            except RecursionError:
                return self._refuse(row, column, TOO_DEEP)
        return True

    def _refuse(self, row: Row, column: str, fault: str) -> bool:
        printable = column[:80].encode(errors="replace").decode()  # the fault may be in the name
        self.report(row.number, f'"{printable}" {fault}')
        return False


def _nested_fault(cell: Any) -> str | None:
    if limits.too_deep(cell):
        return TOO_DEEP
    return TOO_LONG if len(to_json(cell)) > limits.CELL_CHARACTERS else None


@contextmanager
def opened(path: Path, name: str | None, headers: Collection[str] = ()) -> Iterator[Source]:
    """Ends in one FileError if any row was reported, or if a ValueError refused the file as a whole."""
    source = Source(path, name or path.name, USUAL_COLUMNS.union(headers))
    refusal = None
    try:
        if not path.is_file():
            raise ValueError("this is not a file" if path.exists() else f"there is no such file in {path.parent}")
        if not path.stat().st_size:
            raise ValueError("the file is empty")
        yield source
    except OSError as error:
        refusal = f"cannot be read: {error.strerror or error}"
    except ValueError as error:
        refusal = str(error)
    problems = [problem for _, problem in sorted(source.problems)]
    if refusal is not None:
        problems.append(refusal)
    if problems:
        raise FileError(source.name, problems)
