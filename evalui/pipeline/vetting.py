"""Finding what is wrong with a case before anything is stored or paid for."""

from evalui.checks.assertions import Assertions, is_assertion_column
from evalui.checks.labels import Labels
from evalui.checks.text import quote, quote_all
from evalui.errors import EvaluiError
from evalui.llm.prompts import Prompt
from evalui.records import EXPECTED_COLUMNS, Case, fold, listed, text_of
from evalui.spec import Eval


class Vetter:
    def __init__(self, spec: Eval) -> None:
        self.spec = spec
        self.prompts = [Prompt(system) for system in spec.systems if not system.outputs]
        self.withheld = {*EXPECTED_COLUMNS, *(fold(check.expected) for check in spec.checks if check.expected)}
        self.columns: dict[str, None] = {}
        self.unsupported: set[str] = set()
        self._shapes: dict[tuple[str, ...], bool] = {}
        self._assertions = Assertions()
        self._compares = next((check for check in spec.checks if check.uses_expected and not check.expected), None)
        self._canonical = self._compares.canonical if self._compares else str.strip
        self._labels = set(map(self._canonical, spec.labels))

    def problem_with(self, case: Case) -> str | None:
        shape = tuple(case.fields)
        if (asserts := self._shapes.get(shape)) is None:
            asserts = self._shapes[shape] = any(map(is_assertion_column, shape))
            self.columns |= dict.fromkeys(shape)
            self.withheld |= {fold(column) for column in shape if is_assertion_column(column)}
        if asserts:
            self.unsupported.update(self._assertions.unsupported(case))
        for check in (*self.spec.checks, self._assertions) if asserts else self.spec.checks:
            if problem := check.problem_with(case):
                return problem
        for prompt in self.prompts:
            if problem := prompt.problem_with(case, self.withheld):
                return f'for the system "{prompt.system.name}", {problem}'
        return self._outside_labels(case) if self._labels else None

    def _outside_labels(self, case: Case) -> str | None:
        if (expected := case.expected) is None:
            return None
        given = listed(expected)
        if isinstance(self._compares, Labels):
            given = self._compares.labels_in(expected)
        for label in map(text_of, given):
            if self._canonical(label) not in self._labels:
                return f"the expected answer {quote(label)} is not among the labels ({quote_all(self.spec.labels)})"
        return None

    def require_named_columns(self) -> None:
        """A misspelt column would otherwise pass for one that is blank in every case."""
        spec, file, present = self.spec, self.spec.cases, set(map(fold, self.columns))
        named = [*spec.review.show, spec.review.expertise, spec.holdout and spec.holdout.column]
        for column in [*named, *(column for check in spec.checks for column in check.columns)]:
            if column and fold(column) not in present:
                columns = ", ".join(self.columns)
                raise EvaluiError(f'The eval names the column "{column}", which {file} lacks. It has: {columns}.')
        for role, column in spec.columns:
            if column and role in ("input", "expected") and role not in present:
                raise EvaluiError(f'[columns] gives "{column}" as the {role}, but {file} has no such column.')
