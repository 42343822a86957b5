"""Rubrics to start from, in the raters' language. They are written in `starters.toml`."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_CODES = {"English": "en", "Русский": "ru"}
LANGUAGES = tuple(_CODES)


@dataclass(frozen=True)
class Starter:
    title: str
    about: str
    criteria: list[dict[str, Any]]
    systems: int = 0  # the fewest that it needs

    def rubric(self, language: str = "English") -> list[dict[str, Any]]:
        rubric = []
        for criterion in self.criteria:
            settings = {key: value for key, value in criterion.items() if key not in _CODES.values()}
            rubric.append(settings | criterion[_CODES[language]])
        return rubric


_written = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_by_key = {key: Starter(**starter) for key, starter in _written.items()}
STARTERS = tuple(_by_key.values())
PANEL = _by_key["panel"]
EXPECTED = _by_key["expected"]


def fitting(systems: int) -> dict[str, Starter]:
    """The starters that an eval with this many systems can use, by title."""
    return {starter.title: starter for starter in STARTERS if starter.systems <= systems}


def language_of(text: str) -> str:
    """The likelier language of those who will rate this text."""
    letters = [letter for letter in text.casefold() if letter.isalpha()]
    cyrillic = sum("а" <= letter <= "я" for letter in letters)
    return "Русский" if cyrillic * 2 > len(letters) else "English"
