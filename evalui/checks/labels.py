"""The answer is the expected set of labels, in any order."""

import re
from typing import Any, Literal

from pydantic import Field

from evalui.checks.base import Check, Verdict
from evalui.checks.text import items_of, plain, quote_all
from evalui.records import Case

SEPARATORS = re.compile(r"[,;|\n]")  # also between digits: labels are often numbers, as in "1,2"


class Labels(Check):
    type: Literal["labels"] = "labels"
    ignore_case: bool = True
    separator: str | None = Field(default=None, min_length=1)

    def labels_in(self, value: Any) -> list[str]:
        """The labels of a list or of separated text, as they are written."""
        return items_of(value, self.separator or SEPARATORS)

    def read(self, expected: Any) -> dict[str, str]:
        # A label in a list can hold a separator. It is split as the answer will be, so that the two can match.
        labels = (part for label in self.labels_in(expected) for part in self.labels_in(label))
        return {plain(label, self.ignore_case): label for label in labels}

    def compare(self, answer: str, expected: dict[str, str], case: Case) -> Verdict:
        given = self.read(answer)
        faults = []
        if missing := [label for key, label in expected.items() if key not in given]:
            faults.append(f"missing {quote_all(missing)}")
        if extra := [label for key, label in given.items() if key not in expected]:
            faults.append(f"not expected {quote_all(extra)}")
        if faults:
            return Verdict("fail", "; ".join(faults), answer)
        return Verdict("pass", "has the expected labels and no others", answer)

    def canonical(self, text: str) -> str:
        return (self.separator or ", ").join(sorted(self.read(text)))
