"""The assertions of a promptfoo test sheet: cells such as `icontains:bonjour` in the `__expected` columns."""

import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from evalui.checks import patterns
from evalui.checks.base import Check, Verdict
from evalui.checks.extract import json_within
from evalui.checks.json import schema_fault, validator_of
from evalui.checks.text import plain, quote, quote_all
from evalui.records import Case, fold, from_json, is_blank, text_of, to_json


def _each(value: str) -> list[str]:
    return [item.strip() for item in value.split(",") if item.strip()]


def _is_json(answer: str, schema: str) -> bool:
    try:
        from_json(answer)
    except ValueError:
        return False
    return not (schema and schema_fault(schema, answer))


TESTS: dict[str, Callable[[str, str], bool]] = {
    "equals": lambda answer, value: answer == value,
    "contains": lambda answer, value: value in answer,
    "contains-any": lambda answer, value: any(item in answer for item in _each(value)),
    "contains-all": lambda answer, value: all(item in answer for item in _each(value)),
    "starts-with": lambda answer, value: answer.startswith(value),
    "regex": lambda answer, value: bool(patterns.search(value, answer)),
    "is-json": _is_json,
    "contains-json": lambda answer, schema: any(_is_json(to_json(found), schema) for found in json_within(answer)),
}
CASELESS = {"icontains": "contains", "icontains-any": "contains-any", "icontains-all": "contains-all"}
# These run code, call a model or a service, or need more than the output.
NOT_RUN = (
    "javascript|fn|eval|python|ruby|file|package|webhook|grade|llm-rubric|search-rubric|g-eval|pi|factuality|similar"
    "|classifier|moderation|guardrails|answer-relevance|conversation-relevance|select-best|max-score|levenshtein"
    "|bleu|gleu|meteor|cost|latency|finish-reason|word-count|tool-call-f1|trajectory|perplexity|perplexity-score"
    r"|(?:model-graded|context|rouge|trace)-[a-z-]+"
)
BARE = r"(?:is|contains)-(?:json|xml|html|sql)|is-refusal|is-valid-[a-z-]+"  # these need no value
CELL = re.compile(
    r"(?P<negated>not-)?"
    rf"(?:(?P<bare>{BARE})|(?P<kind>{'|'.join([*TESTS, *CASELESS, NOT_RUN])})(?=[:(]))"
    r"(?:\([\d.]+\))?"  # a threshold, as in similar(0.8)
    r"(?::(?P<value>.*))?",
    re.DOTALL,
)
COLUMN = re.compile(r"__expected\d*")
TEMPLATE = re.compile(r"\{\{\s*\w+\s*(?:[|.][^{}]*)?\}\}")


class Assertion(NamedTuple):
    cell: str
    kind: str
    value: str
    negated: bool = False

    @property
    def supported(self) -> bool:
        refers_elsewhere = self.value.startswith("file://") or TEMPLATE.search(self.value)
        yaml_schema = self.kind.endswith("-json") and self.value[:1] not in ("", "{")
        return (self.kind in TESTS or self.kind in CASELESS) and not refers_elsewhere and not yaml_schema

    def validate(self) -> None:
        """Raises ValueError if no output could be tested."""
        if not self.value:
            if self.kind not in ("equals", "is-json", "contains-json"):
                raise ValueError(f"the assertion {quote(self.cell)} has nothing after its type")
        elif self.kind == "regex":
            patterns.compiled(self.value)
        elif self.kind.endswith("-json"):
            validator_of(self.value)

    def holds(self, answer: str) -> bool:
        caseless = self.kind in CASELESS
        test = TESTS[CASELESS.get(self.kind, self.kind)]
        return test(plain(answer, caseless), plain(self.value, caseless)) != self.negated


def parse(cell: str) -> Assertion:
    """Only a known type is split off, so `12:30` is an answer to equal."""
    if match := CELL.fullmatch(cell):
        value = (match["value"] or "").strip()
        return Assertion(cell, match["bare"] or match["kind"], value, negated=bool(match["negated"]))
    return Assertion(cell, "equals", cell)


def is_assertion_column(column: str) -> bool:
    return bool(COLUMN.fullmatch(fold(column)))


class Assertions(Check):
    """An output passes when all its case's assertions hold, or the share of them that `__threshold` gives."""

    type: Literal["assertions"] = "assertions"

    def expected_value(self, case: Case) -> list[str] | None:
        cells = [cell for column, cell in case.fields.items() if is_assertion_column(column) and not is_blank(cell)]
        return [text_of(cell).strip() for cell in cells] or None

    def unsupported(self, case: Case) -> list[str]:
        """The cells that are never run."""
        return [cell for cell in self.expected_value(case) or [] if not parse(cell).supported]

    def problem_with(self, case: Case) -> str | None:
        try:
            _threshold(case)
        except ValueError as error:
            return str(error)
        return super().problem_with(case)

    def read(self, expected: Any) -> list[Assertion]:
        assertions = [parse(cell) for cell in expected]
        for assertion in assertions:
            if assertion.supported:
                assertion.validate()
        return assertions

    def compare(self, answer: str, expected: list[Assertion], case: Case) -> Verdict:
        skipped = [assertion.cell for assertion in expected if not assertion.supported]
        failed = [assertion.cell for assertion in expected if assertion.supported and not assertion.holds(answer)]
        total, threshold = len(expected), _threshold(case)
        if (total - len(failed)) / total < threshold:
            return Verdict("fail", f"does not meet {quote_all(failed)}", answer)
        met = total - len(failed) - len(skipped)
        if met / total < threshold:  # what was not run could have failed it
            return Verdict("not_applicable", f"evalui does not run {quote_all(skipped)}")
        return Verdict("pass", f"meets {met} of {total} assertions" if total > 1 else "meets the assertion", answer)


def _threshold(case: Case) -> float:
    cell = text_of(case.get("__threshold")).strip()
    if cell and not re.fullmatch(r"0?[.,]\d+|0|1(?:[.,]0+)?", cell):
        raise ValueError(f"__threshold is {quote(cell)}, and must be a number from 0 to 1")
    return float(cell.replace(",", ".") or 0) or 1  # promptfoo takes 0 for none
