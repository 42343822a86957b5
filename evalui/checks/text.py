"""How checks read and quote text."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from unicodedata import normalize

from evalui.records import from_json, text_of

QUOTED_CHARACTERS = 80
QUOTED_ITEMS = 10


def plain(text: str, ignore_case: bool = False) -> str:
    """Text without the differences that nobody sees: outer spaces, line endings, and й as one code point or two."""
    text = text.strip().replace("\r\n", "\n")
    return normalize("NFC", text.casefold() if ignore_case else text)


def as_list(value: Any) -> list[str] | None:
    """The items of a list, which a spreadsheet or a model writes as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            value = from_json(value)
    return [text_of(item) for item in value] if isinstance(value, list) else None


def items_of(value: Any, separator: str | re.Pattern[str]) -> list[str]:
    """The items of a list or of separated text."""
    items = as_list(value)
    if items is None:
        text = text_of(value)
        items = text.split(separator) if isinstance(separator, str) else separator.split(text)
    return [item.strip() for item in items if item.strip()]


def quote(text: str) -> str:
    return f'"{text}"' if len(text) <= QUOTED_CHARACTERS else f'"{text[:QUOTED_CHARACTERS]}…"'


def quote_all(texts: Iterable[str]) -> str:
    texts = list(texts)
    more = f" and {len(texts) - QUOTED_ITEMS:,} more" if len(texts) > QUOTED_ITEMS else ""
    return ", ".join(map(quote, texts[:QUOTED_ITEMS])) + more
