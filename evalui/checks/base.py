"""What every kind of check has in common."""

from typing import Any, Literal, NamedTuple

from evalui.checks import patterns
from evalui.checks.extract import Extract
from evalui.checks.text import plain, quote
from evalui.model import Name, Typed
from evalui.records import EXPECTED_COLUMNS, Case, is_blank, listed, text_of

Status = Literal["pass", "fail", "format", "not_applicable", "error"]

# `__expected` holds an assertion, such as "contains:Paris", which is no answer to compare with.
ANSWER_COLUMNS = tuple(name for name in EXPECTED_COLUMNS if name != "__expected")


class Verdict(NamedTuple):
    """`format` is a failure in which no answer could be found. `answer` is what was compared."""

    status: Status
    reason: str
    answer: str | None = None


class Check(Typed):
    """A kind of check defines `compare`, and whichever of `uses_expected`, `read` and `canonical` differ for it."""

    name: str = ""
    extract: Extract | None = None
    on_fail: Literal["fail", "review"] = "fail"
    decides: bool | None = None
    expected: Name | None = None
    when: dict[str, Any] = {}

    @property
    def title(self) -> str:
        return self.name or (f"{self.type} ({self.expected})" if self.expected else self.type)

    @property
    def columns(self) -> list[str]:
        """The columns that the check names. If no case has one of them, it is misspelt."""
        return [self.expected, *self.when] if self.expected else list(self.when)

    @property
    def uses_expected(self) -> bool:
        """Whether the check needs an expected value, and so does not apply to a case without one."""
        return True

    @property
    def proves_right(self) -> bool:
        """Whether a pass shows that the answer is right, and not only well formed."""
        return self.uses_expected

    def is_deciding(self, has_rubric: bool) -> bool:
        if self.decides is not None:
            return self.decides
        return self.proves_right or not has_rubric

    def applies_to(self, case: Case) -> bool:
        return all(_spellings(wanted) & _spellings(case.get(column)) for column, wanted in self.when.items())

    def expected_value(self, case: Case) -> Any:
        """What the check compares with, or None where that is absent or blank or the check needs nothing."""
        if not self.uses_expected:
            return None
        if self.expected:
            value = case.get(self.expected)
        else:
            columns = case.columns_among(ANSWER_COLUMNS)
            value = case.fields[columns[0]] if columns else None
        return None if is_blank(value) else value

    def problem_with(self, case: Case) -> str | None:
        """Why the check could grade no output for this case."""
        expected = self.expected_value(case)
        if expected is not None and self.applies_to(case):
            try:
                self.read(expected)
            except ValueError as error:
                return str(error)
        return None

    def grade(self, case: Case, output: str, extract: Extract | None = None) -> Verdict:
        """`extract` is the system's way to find its answer. The check's own comes first."""
        try:
            return self._grade(case, output, self.extract or extract)
        except TimeoutError:
            return Verdict("error", f"the regular expression ran for over {patterns.SECONDS:g} s; simplify it")
        except Exception as error:  # One odd output must not end the grading of the others.
            return Verdict("error", str(error) or type(error).__name__)

    def _grade(self, case: Case, output: str, extract: Extract | None) -> Verdict:
        if self.when and not self.applies_to(case):
            wanted = " and ".join(f"{column} is {text_of(value)}" for column, value in self.when.items())
            return Verdict("not_applicable", f"only for cases where {wanted}")
        expected = self.expected_value(case)
        if expected is not None:
            expected = self.read(expected)
        elif self.uses_expected:
            lacking = quote(self.expected) if self.expected else "expected answer"
            return Verdict("not_applicable", f"the case has no {lacking}")
        if extract is None:
            return self.compare(output.strip(), expected, case)
        answer = extract.find(output)
        if answer is None:
            return Verdict("format", f"the output has no {extract.sought}")
        return self.compare(answer, expected, case)

    def read(self, expected: Any) -> Any:
        """An expected cell as `compare` takes it. Raises ValueError if the check cannot use it."""
        return expected

    def compare(self, answer: str, expected: Any, case: Case) -> Verdict:
        raise NotImplementedError

    def canonical(self, text: str) -> str:
        """One spelling for all the answers that the check takes to be the same."""
        return plain(text)


def _spellings(value: Any) -> set[str]:
    return {plain(text_of(item), ignore_case=True) for item in listed(value)}
