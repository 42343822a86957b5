"""The most that a file may hold. `docs/files.md` states the same figures."""

from typing import Any

MB = 1_000_000

STREAMED_BYTES = 4_000 * MB  # JSONL and Parquet
LOADED_BYTES = 1_000 * MB  # the other formats, much or all of which can be in memory at once
LINE_CHARACTERS = 50_000_000
CELL_CHARACTERS = 5_000_000
NESTING = 64
COLUMNS = 16_384
ROWS = 20_000_000
TABLE_CELLS = 50_000_000  # in a sheet or a DataFrame, empty cells included
PROBLEMS = 10_000


def check_size(size: int, most: int, what: str = "the file") -> None:
    if size > most:
        raise ValueError(f"{what} is over the limit of {most // MB:,} MB. Split it into smaller files")


def too_deep(value: Any) -> bool:
    """Whether a list or dict nests past the limit."""
    level = [value]
    for _ in range(NESTING):
        below = []
        for whole in level:
            for part in whole.values() if type(whole) is dict else whole:
                if type(part) is dict or type(part) is list:
                    below.append(part)
        if not below:
            return False
        level = below
    return True
