"""What every kind of criterion has in common."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

from evalui.model import Name, Typed
from evalui.records import NOT_APPLICABLE, fingerprint, fold, text_of

Level = Literal["nominal", "ordinal", "interval"]
Widget = Literal["one", "many", "spans", "text"]


class Option(NamedTuple):
    value: Any
    label: str


class Criterion(Typed):
    """One question, put in the same words to people and to the judge. By default it is answered with one option."""

    name: Name
    question: str = ""
    by: Literal["both", "people", "judge"] = "both"
    optional: bool = False
    allow_na: bool = False
    comment_on_fail: bool = False
    sets_expected: bool = False

    widget: ClassVar[Widget] = "one"  # how the rating screen asks
    on_pairs: ClassVar[bool] = False
    level: ClassVar[Level | None] = "nominal"  # None where agreement is not measured

    def choices(self) -> list[Option]:
        return []

    @property
    def values(self) -> list[Any]:
        return [option.value for option in self.choices()]

    @property
    def wording(self) -> int:
        """Changes when what a rater reads changes."""
        return fingerprint(self.type, self.question, self.choices())

    @property
    def measured_as(self) -> str:
        """The `type` in a ratings file. Agreement knows only the built-in types, so a new one goes as the nearest."""
        if self.on_pairs:
            return "pairwise"
        if self.widget == "one":
            return "choice" if self.level == "nominal" else "scale"
        return {"many": "tags", "spans": "spans", "text": "rewrite"}[self.widget]

    @property
    def gates(self) -> bool:
        """Whether an output has to meet this criterion to pass."""
        return False

    def passes(self, value: Any) -> bool | None:
        """None where the answer says neither."""
        return None

    def accept(self, value: Any, output: str) -> Any:
        """A rater's answer on `output` as it is stored. Raises ValueError if the rubric does not allow it."""
        if (value is None and self.optional) or (value == NOT_APPLICABLE and self.allow_na):
            return value
        if value is None:
            raise ValueError(f'"{self.name}" needs an answer')
        return self.clean(value, output)

    def clean(self, value: Any, output: str) -> Any:
        """The part of `accept` that differs by type: it gets only real answers."""
        for option in self.values:
            if type(value) is type(option) and value == option:
                return option
        raise ValueError(f'"{self.name}" takes one of {", ".join(map(text_of, self.values))}, not {text_of(value)}')

    def parse(self, cell: Any, output: str = "") -> Any:
        """An answer as a file spells it: any letter case, and numbers as text."""
        if fold(text_of(cell)) == NOT_APPLICABLE:
            return NOT_APPLICABLE
        return self.clean(self.respelled(cell), output)

    def respelled(self, cell: Any) -> Any:
        """The option that a cell names, or else the cell as it is."""
        options = {fold(text_of(value)): value for value in self.values}
        return options.get(fold(text_of(cell)), cell)

    def settle(self, votes: Sequence[Any]) -> Any:
        """The label that the votes amount to, or None if they are split."""
        value, count = Counter(votes).most_common(1)[0]
        return value if count * 2 > len(votes) else None

    def judge_schema(self) -> dict[str, Any] | None:
        """The JSON Schema of the judge's answer, or None where only people can give one."""
        return {"type": "string", "enum": [text_of(value) for value in self.values]}

    @property
    def for_judge(self) -> bool:
        return self.by != "people" and self.judge_schema() is not None
