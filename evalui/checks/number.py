"""The answer is the expected number, within a tolerance."""

import re
from decimal import Decimal
from typing import Any, Literal

from pydantic import Field

from evalui.checks.base import Check, Verdict
from evalui.checks.text import plain, quote, quote_all
from evalui.records import Case, text_of

GROUPING = " \u00a0\u2007\u2009\u202f'’"
NUMBER = re.compile(
    rf"""(?<![A-Za-zЁА-яё\d])                            # not the 2 of CO2
    (?:[-−–][$€£₽]?)?
    (?:\d{{1,3}}(?:[{GROUPING}]\d{{3}}(?!\d))+ | \d+ | (?<!\.)(?=\.\d))
    (?:[.,]\d+)*
    (?:[eE][-−+]?\d{{1,3}}(?!\d))?""",
    re.VERBOSE,
)
_TO_ASCII = str.maketrans("−–E", "--e", GROUPING + "$€£₽")


class Number(Check):
    type: Literal["number"] = "number"
    tolerance: float = Field(default=0, ge=0, allow_inf_nan=False)
    relative_tolerance: float = Field(default=0, ge=0, allow_inf_nan=False)
    decimal_comma: bool | None = None  # how to read 1,234; any other number shows which mark it uses
    pick: Literal["only", "first", "last"] = "only"

    def read(self, expected: Any) -> Decimal:
        text = text_of(expected)
        found = NUMBER.findall(text)
        values = self._readings(found[0]) if len(found) == 1 else []
        if not values:
            raise ValueError(f"the expected answer {quote(text)} is not one number")
        if len(values) > 1:
            raise ValueError(
                f"the expected answer {quote(text)} could be {values[0]} or {values[1]}."
                " Write it as one of those, or set `decimal_comma` on the number check to true or false"
            )
        return values[0]

    def compare(self, answer: str, expected: Decimal, case: Case) -> Verdict:
        found = self._picked(answer)
        if len(found) > 1:
            return Verdict("format", f"has several numbers ({quote_all(found)}); set `extract` or `pick`", answer)
        if not found:
            return Verdict("format", "has no number", answer)
        values = self._readings(found[0])
        if not values:
            return Verdict("format", f"{quote(found[0])} is not a number", answer)
        value = min(values, key=lambda value: abs(value - expected))
        allowed = max(Decimal(str(self.tolerance)), Decimal(str(self.relative_tolerance)) * abs(expected))
        wanted = f"{expected} ± {allowed.normalize():f}" if allowed else str(expected)
        is_near = abs(value - expected) <= allowed
        return Verdict("pass" if is_near else "fail", f"expected {wanted}, got {value}", str(value))

    def canonical(self, text: str) -> str:
        found = self._picked(text)
        values = self._readings(found[0]) if len(found) == 1 else []
        if len(values) != 1:
            return plain(text)
        digits = f"{values[0] or 0:f}"  # so that -0 is 0
        return digits.rstrip("0").rstrip(".") if "." in digits else digits

    def _picked(self, text: str) -> list[str]:
        found: list[str] = NUMBER.findall(text)
        if self.pick == "first":
            return found[:1]
        if self.pick == "last":
            return found[-1:]
        # A number that is repeated, in whatever spelling, is still one number.
        by_meaning = {tuple(self._readings(written)) or written: written for written in found}
        return list(by_meaning.values())

    def _readings(self, written: str) -> list[Decimal]:
        """What a number can mean: two things for 1,234, and nothing for 1.2.2025."""
        with_point = _reading(written, point=".", thousands=",")
        with_comma = _reading(written, point=",", thousands=".")
        if with_point is None:
            return [] if with_comma is None else [with_comma]
        if with_comma is None or "," not in written or self.decimal_comma is False:
            return [with_point]
        return [with_comma] if self.decimal_comma else [with_point, with_comma]


def _reading(written: str, point: str, thousands: str) -> Decimal | None:
    """The number, if it can be read with these two marks."""
    number = written.translate(_TO_ASCII)
    whole = r"\d*"
    if not any(mark in written for mark in GROUPING):  # thousands are marked in one way only
        whole += rf"|[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+"
    if re.fullmatch(rf"-?(?:{whole})(?:[{point}]\d+)?(?:e.+)?", number):
        return Decimal(number.replace(thousands, "").replace(point, "."))
    return None
