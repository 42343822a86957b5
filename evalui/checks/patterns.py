"""Regular expressions that users write. They run under a time limit."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated
from unicodedata import normalize

from pydantic import AfterValidator

from evalui.checks.text import quote

if TYPE_CHECKING:
    import regex

SECONDS = 1.0
MOST_REPEATS = 100_000


@lru_cache(maxsize=256)
def compiled(pattern: str, ignore_case: bool = False) -> "regex.Pattern[str]":
    import regex

    if _repeats(pattern) > MOST_REPEATS:
        raise ValueError(f"{quote(pattern)} repeats too much: its counts multiply to over {MOST_REPEATS:,}")
    try:
        return regex.compile(normalize("NFC", pattern), regex.IGNORECASE if ignore_case else 0)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"{quote(pattern)} is not a valid regular expression: {error}") from None


def search(pattern: str, text: str, ignore_case: bool = False) -> "regex.Match[str] | None":
    return compiled(pattern, ignore_case).search(normalize("NFC", text), timeout=SECONDS)


def _repeats(pattern: str) -> int:
    """A bound on the copies that compiling makes. It has no time limit, and writes `(a{9}){9}` out as 81 letters."""
    of_groups = most_of_others = 1
    for after_group, count in re.findall(r"(\)?)\{(\d+)[,}]", pattern):
        if after_group:
            of_groups *= int(count) or 1
        else:
            most_of_others = max(most_of_others, int(count))
    return of_groups * most_of_others


def _valid(pattern: str) -> str:
    compiled(pattern)
    return pattern


Pattern = Annotated[str, AfterValidator(_valid)]
