"""JSON: a list of objects, bare or under one key."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from evalui.formats import grid, jsonl, limits
from evalui.formats.source import Source
from evalui.records import Row, from_json


def parse(text: str) -> Any:
    try:
        return from_json(text)
    except (ValueError, ArithmeticError, RecursionError):
        return jsonl.parse_leniently(text)


def read(source: Source) -> Iterator[Row]:
    return rows_in(source, load(source))


def load(source: Source) -> Any:
    """The whole document, or None if the file is JSON Lines, which pandas and `datasets` write under this ending."""
    source.limit_size(limits.LOADED_BYTES)
    source.unit = "record"
    try:
        with jsonl.open_text(source.path) as file:
            return parse(file.read())
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and "\n" not in error.doc[: error.pos].strip():
            return None
        raise ValueError(f"line {error.lineno}: {jsonl.described(error)}") from None


def rows_in(source: Source, document: Any) -> Iterator[Row]:
    return jsonl.read(source) if document is None else source.rows_of(_records(document, source.headers))


def _records(document: Any, names: frozenset[str]) -> list[Any]:
    """An object either wraps the list, as in {"data": [...]}, or is itself the only record."""
    if isinstance(document, list):
        return document
    if isinstance(document, dict):
        lists = [key for key, part in document.items() if part and type(part) is list and type(part[0]) is dict]
        known = grid.known_names(document, names)
        if len(lists) == 1 and not grid.known_names(lists, names) and known < 2:
            return list(document[lists[0]])
        if known and (lists or any(type(part) is str for part in document.values())):
            return [document]
    raise ValueError('must hold one list of objects, such as [{"input": "Hello"}]. In pandas, use orient="records"')


def write(path: Path, columns: Sequence[str], rows: Iterable[list[Any]]) -> None:
    with path.open("wb", buffering=jsonl.BUFFER_BYTES) as file:
        file.write(b"[")
        for place, row in enumerate(rows):
            file.write((b",\n" if place else b"\n") + jsonl.encode(dict(zip(columns, row, strict=True))))
        file.write(b"\n]\n")
