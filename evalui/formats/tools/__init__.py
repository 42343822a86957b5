"""What other tools export. A new tool is a file here and a line in `TOOLS`."""

import re
from collections.abc import Iterator
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from evalui.formats import json_array
from evalui.formats.reading import good_rows
from evalui.formats.registry import READ_SUFFIXES, suffix_of
from evalui.formats.source import Source, opened
from evalui.formats.tools import inspect_log
from evalui.formats.tools.bundle import Bundle, Export, ImportedRating
from evalui.records import Row

__all__ = ["EXPORT_SUFFIXES", "Bundle", "ImportedRating", "read_export"]

EXPORT_SUFFIXES = (*READ_SUFFIXES, ".eval")
JSON_START_BYTES = 1 << 18
CSV_START_BYTES = 1 << 13


class Tool(Protocol):
    """What the module of a tool defines."""

    MARK: str  # a pattern for the name of a field that every such export has near its start

    def recognises(self, first: dict[str, Any]) -> bool: ...

    def read(self, export: Export) -> Bundle: ...


TOOLS: list[Tool] = [
    import_module(f"{__name__}.{module}")
    for module in (
        "promptfoo",
        "inspect_log",
        "label_studio",
        "batches",
        "pairs",
        "chat",
        "dataset",
    )
]


def read_export(
    path: Path, *, name: str | None = None, requests: Path | None = None, requests_name: str | None = None
) -> Bundle | None:
    """Another tool's file as the parts of an eval, or None if it is a plain table, for `read_rows`.

    `requests` is the file that a Message Batch was made from. The names are as in `read_rows`.
    """
    with opened(path, name) as source:
        rows = _rows(source)
        if (first := next(rows, None)) and (tool := _tool_of(first.cells)):
            bundle = tool.read(Export(source, chain([first], rows), requests, requests_name))
            bundle.finish(source)
            return bundle
        source.problems.clear()  # `read_rows` will list them all
    return None


def _tool_of(first: dict[str, Any]) -> Tool | None:
    return next((tool for tool in TOOLS if tool.recognises(first)), None)


def _rows(source: Source) -> Iterator[Row]:
    """The file's records, of which a log has one. None at all if a look at its start rules out every tool."""
    suffix = suffix_of(source.name, EXPORT_SUFFIXES)
    if suffix == ".eval":
        return iter([Row(1, inspect_log.unpack(source))])
    if _is_ruled_out(source.path, suffix):
        return iter([])
    if suffix != ".json":
        return good_rows(source)
    document = json_array.load(source)
    if isinstance(document, dict) and _tool_of(document):
        return iter([Row(1, document)])
    return json_array.rows_in(source, document)


def _is_ruled_out(path: Path, suffix: str) -> bool:
    """Saves a pass over a plain table: the first record of JSON or CSV is known only after the whole file is read."""
    marks = "|".join(tool.MARK for tool in TOOLS)
    if suffix == ".json":
        pattern, size = rf'"\s*(?:{marks})\s*"\s*:', JSON_START_BYTES
    elif suffix in (".csv", ".tsv", ".txt"):
        pattern, size = rf'\b(?:{marks})[ "\xa0\xc2]*[,;|\t\r\n]', CSV_START_BYTES  # C2 A0: a no-break space
    else:
        return False
    with path.open("rb") as file:
        start = file.read(size).replace(b"\0", b"")  # the marks are ASCII, even in UTF-16
    return not re.search(pattern.encode(), start, re.IGNORECASE)
