"""What an eval's checks, taken together, say of an output."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from evalui.checks import Check, Verdict
from evalui.checks.assertions import Assertions, is_assertion_column
from evalui.checks.python import Python
from evalui.records import Case, fingerprint, from_json, text_of, to_json
from evalui.spec import System
from evalui.store import Db, plans
from evalui.store.evals import Saved
from evalui.store.plans import Result

LONGEST_KEPT = 200  # of an expected or extracted answer, for tables by class


def checks_of(saved: Saved) -> list[Check]:
    return [*saved.spec.checks, *([Assertions()] if any(map(is_assertion_column, saved.columns)) else [])]


def expected_value(checks: Iterable[Check], case: Case) -> Any:
    """What the first check that compares would compare an output with."""
    for check in checks:
        if check.applies_to(case) and (value := check.expected_value(case)) is not None:
            return value
    return None


class Grader:
    """Python checks run only when `folder` is given, as the command line does. Otherwise their last verdicts stand."""

    def __init__(self, db: Db, saved: Saved, folder: Path | None) -> None:
        self.db, self.saved, self.runs_python = db, saved, folder is not None
        checks = [c.bind(folder) if folder and isinstance(c, Python) else c for c in checks_of(saved)]
        # A rubric of pairs or of expected answers says nothing of one output.
        has_rubric = any(not (c.on_pairs or c.sets_expected) for c in saved.spec.rubric)
        self.checks = [(check, check.title, check.is_deciding(has_rubric)) for check in checks]
        self._fresh: list[tuple[int, str]] = []

    def grade(self, result: Result, case: Case, output: str, system: System) -> None:
        """Fills in the result's status, each check's verdict, and what the first check with an answer compared."""
        failure, passed, in_doubt, verdicts = None, False, False, []
        for check, title, decides in self.checks:
            verdict = self._python(check, case, output, system) if check.type == "python" else None
            status, reason, answer = verdict or check.grade(case, output, system.extract)
            if status == "not_applicable":
                continue
            verdicts.append((title, status, reason))
            if status == "pass":
                passed |= decides
            elif status == "error" or check.on_fail == "review":
                in_doubt = True
            else:
                failure = failure or status
            if result.expected is None and (expected := check.expected_value(case)) is not None:
                result.expected, result.answer = text_of(expected)[:LONGEST_KEPT], answer and answer[:LONGEST_KEPT]
        result.status = failure or ("pass" if passed and not in_doubt else "rest")
        result.verdicts = to_json(verdicts) if verdicts else None

    def expected(self, case: Case) -> str | None:
        """What an output would be compared with, were there one."""
        value = expected_value((check for check, _, _ in self.checks), case)
        return None if value is None else text_of(value)[:LONGEST_KEPT]

    def _python(self, check: Check, case: Case, output: str, system: System) -> Verdict | None:
        digest = fingerprint(check.model_dump_json(), case.fields, output, repr(system.extract))
        if self.runs_python:
            verdict = check.grade(case, output, system.extract)
            self._fresh.append((digest, to_json(verdict)))
            return verdict
        kept = plans.python_verdict(self.db, self.saved.id, digest)
        return Verdict(*from_json(kept)) if kept else None

    def flush(self) -> None:
        if self._fresh:
            plans.keep_python_verdicts(self.db, self.saved.id, self._fresh)
            self._fresh.clear()
