"""The one way out: a file appears whole under its name, or not at all."""

import errno
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from evalui.errors import FileError
from evalui.formats.registry import WRITE_SUFFIXES, format_of
from evalui.formats.source import HALF_CHARACTER

CAUSES: dict[int | None, str] = {
    errno.ENOSPC: "the disk is full. Free some space or choose another place",
    errno.ENOENT: "its folder does not exist",
    errno.EISDIR: "a folder has that name",
    errno.EACCES: "it is open in another program, such as Excel, or you may not write there. Close it or choose "
    "another name",
}


def write_table(path: Path, columns: Sequence[str], records: Iterable[Mapping[str, Any]]) -> int:
    """Writes `columns` of each record in the format that the ending names, and returns how many records there were."""
    count = 0

    def rows() -> Iterator[list[Any]]:
        nonlocal count
        for record in records:
            count += 1
            yield list(map(record.get, columns))

    write = format_of(path.name, WRITE_SUFFIXES).write
    with replacing(path) as draft:
        try:
            write(draft, columns, rows())
        except UnicodeEncodeError:
            raise FileError(path.name, [f"the text to be written {HALF_CHARACTER}"]) from None
        except ValueError as error:
            raise FileError(path.name, [str(error)]) from error
    return count


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An empty file with the same ending, which takes the place of `path` if the block succeeds."""
    draft = path.parent / f".unfinished-{os.urandom(4).hex()}{path.suffix}"
    try:
        draft.touch(exist_ok=False)
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    except OSError as error:
        cause = CAUSES.get(error.errno, error.strerror or str(error))
        raise FileError(str(path), [f"cannot be written: {cause}"]) from None
    finally:
        with suppress(OSError):
            draft.unlink()
