"""The answer holds some words and lacks others."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from evalui.checks.base import Check, Verdict
from evalui.checks.text import items_of, plain, quote_all
from evalui.records import Case

Keyword = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

SEPARATORS = re.compile(r"[;|\n]|(?<!\d),|,(?!\d)")  # a comma between digits belongs to its number


class Keywords(Check):
    """Without lists of its own, it looks for all the keywords of the expected answer."""

    type: Literal["keywords"] = "keywords"
    all: list[Keyword] = []
    any: list[Keyword] = []
    none: list[Keyword] = []
    ignore_case: bool = True
    whole_words: bool = False
    separator: str | None = Field(default=None, min_length=1)

    @property
    def uses_expected(self) -> bool:
        return bool(self.expected) or not (self.all or self.any or self.none)

    def read(self, expected: Any) -> list[str]:
        return items_of(expected, self.separator or SEPARATORS)

    def compare(self, answer: str, expected: list[str] | None, case: Case) -> Verdict:
        required = self.all + (expected or [])
        if not (required or self.any or self.none):
            return Verdict("not_applicable", "the case lists no keywords")
        text = self.canonical(answer)
        faults = []
        if missing := [word for word in required if not self._holds(text, word)]:
            faults.append(f"missing {quote_all(missing)}")
        if self.any and not any(self._holds(text, word) for word in self.any):
            faults.append(f"has none of {quote_all(self.any)}")
        if forbidden := [word for word in self.none if self._holds(text, word)]:
            faults.append(f"must not have {quote_all(forbidden)}")
        if faults:
            return Verdict("fail", "; ".join(faults), answer)
        return Verdict("pass", "has the keywords" if required or self.any else "has no forbidden keyword", answer)

    def canonical(self, text: str) -> str:
        return " ".join(plain(text, self.ignore_case).split())

    def _holds(self, text: str, word: str) -> bool:
        word = self.canonical(word)
        if word not in text:
            return False
        return not self.whole_words or bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))
