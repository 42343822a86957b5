"""JSON Lines: one object a line."""

import json
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import msgspec

from evalui.formats import limits
from evalui.formats.source import NOT_AN_OBJECT, TOO_DEEP, Source
from evalui.records import Row, from_json

BUFFER_BYTES = 1 << 18

encode = msgspec.json.Encoder(decimal_format="number").encode


def open_text(path: Path) -> TextIO:
    """PowerShell saves UTF-16. Bytes that do not decode are kept, so that their line can be named."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
    return path.open(encoding=encoding, errors=errors, buffering=BUFFER_BYTES)


def parse_leniently(text: str) -> Any:
    """Slower than `from_json`, but takes the NaN that Python writes, as text, and says where a fault is."""
    try:
        return json.loads(text, parse_float=Decimal, parse_constant=str)
    except json.JSONDecodeError:
        raise
    except RecursionError:
        raise ValueError(f"a value {TOO_DEEP}") from None
    except (ValueError, ArithmeticError):
        raise ValueError("a number has too many digits") from None


def described(error: json.JSONDecodeError) -> str:
    """Python's words for the commonest slips, such as "Expecting value", do not name them."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith("```"):
        cause = "remove the code fence"
    elif after.startswith(("//", "/*", "#")):
        cause = "JSON has no comments"
    elif before.endswith(",") and after.startswith(("]", "}")):
        cause = "remove the comma before the closing bracket"
    else:
        cause = error.msg.removesuffix(" at")
    return f"not valid JSON at character {error.colno}: {cause}"


def read(source: Source) -> Iterator[Row]:
    source.limit_size(limits.STREAMED_BYTES)
    source.unit = "line"
    with open_text(source.path) as file:
        lines = iter(partial(file.readline, limits.LINE_CHARACTERS), "")  # never more than the limit in memory
        for number, line in enumerate(lines, 1):
            if len(line) == limits.LINE_CHARACTERS:
                raise ValueError(f"line {number}: is longer than the limit of {limits.LINE_CHARACTERS:,} characters")
            try:
                cells = from_json(line)
            except (ValueError, ArithmeticError, RecursionError):
                cells = None
            if type(cells) is dict:
                yield Row(number, cells)
            elif number == 1 and line.lstrip().startswith("["):
                raise ValueError(f"line 1: {NOT_AN_OBJECT}. If the whole file is one list, end its name in .json")
            elif not line.isspace():
                yield from _second_look(source, number, line)


def _second_look(source: Source, number: int, line: str) -> Iterator[Row]:
    """A line that the quick parser refused: it is read after all, or reported with the cause."""
    try:
        cells = parse_leniently(line.lstrip("\ufeff").rstrip("\n"))  # files joined end to end keep their marks
    except json.JSONDecodeError as error:
        source.report(number, described(error))
    except ValueError as error:
        source.report(number, str(error))
    else:
        yield from source.rows_of([cells], number)


def write(path: Path, columns: Sequence[str], rows: Iterable[list[Any]]) -> None:
    with path.open("wb", buffering=BUFFER_BYTES) as file:
        file.writelines(encode(dict(zip(columns, row, strict=True))) + b"\n" for row in rows)
