"""Which module handles which ending. Each is imported on first use, since some load heavy libraries."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path, PurePath
from typing import Any, Protocol, cast

from evalui.errors import FileError
from evalui.formats.source import Source
from evalui.records import Row

FORMATS = {
    ".jsonl": "jsonl",
    ".json": "json_array",
    ".csv": "delimited",
    ".tsv": "delimited",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}
READ_ONLY = {".txt": "delimited", ".ndjson": "jsonl"}

WRITE_SUFFIXES = tuple(FORMATS)
READ_SUFFIXES = (*FORMATS, *READ_ONLY)


class Format(Protocol):
    """What the module of a format defines. Either function raises ValueError to refuse the file, with the cause."""

    def read(self, source: Source) -> Iterator[Row]: ...

    def write(self, path: Path, columns: Sequence[str], rows: Iterable[list[Any]]) -> None: ...


def suffix_of(name: str, allowed: Sequence[str]) -> str:
    suffix = PurePath(name).suffix.lower()
    if suffix not in allowed:
        raise FileError(name, [f"the name must end in one of {', '.join(allowed)}, which gives the file's format"])
    return suffix


def format_of(name: str, allowed: Sequence[str]) -> Format:
    module = (FORMATS | READ_ONLY)[suffix_of(name, allowed)]
    return cast(Format, import_module(f"evalui.formats.{module}"))
