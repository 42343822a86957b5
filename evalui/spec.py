"""The eval file."""

import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BeforeValidator, Field, ValidationError, model_validator

from evalui.checks import AnyCheck, Extract
from evalui.criteria import AnyCriterion, Criterion
from evalui.errors import FileError
from evalui.model import Model, Name
from evalui.records import Case, fingerprint, fold, text_of

Share = Annotated[float, Field(ge=0, le=1)]
Effort = Literal["low", "medium", "high", "xhigh", "max"]
Text = Annotated[str, BeforeValidator(lambda value: text_of(value) if isinstance(value, int) else str(value))]


class Columns(Model):
    """Columns whose names do not give their role away."""

    id: str | None = None
    input: str | None = None
    expected: str | None = None
    output: str | None = None


class System(Model):
    """A prompt with a model, or a file of `outputs`, in which case the rest only records how they were made."""

    name: Name
    model: str | None = None
    system: str | None = None
    prompt: str | None = None
    max_tokens: int = Field(default=1024, ge=1)
    effort: Effort | None = None
    thinking: Literal["adaptive", "disabled"] | Annotated[int, Field(ge=1024)] | None = None
    stop_sequences: list[str] = []
    repeats: int = Field(default=1, ge=1, le=100)
    outputs: str | None = None
    column: str | None = None
    partial: bool = False
    date: Text | None = None
    extract: Extract | None = None

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.outputs and not self.model:
            raise ValueError("a system needs a `model` to call or a file of `outputs`")
        if "@" in self.name or self.name == "tie":
            raise ValueError('the name of a system cannot hold "@", which marks versions, or be "tie"')
        return self

    @property
    def request_version(self) -> int:
        """Changes when the model would be sent something else."""
        sent = (self.model, self.system, self.prompt, self.max_tokens, self.effort, self.thinking, self.stop_sequences)
        return fingerprint(*sent)


class Example(Model):
    """An output whose right answers are known: to teach raters and test their attention, or to show the judge."""

    case: str | None = None
    input: str = ""
    expected: str | None = None
    output: str
    other_output: str | None = None
    answers: dict[str, Any] = Field(min_length=1)
    why: str = ""


class Judge(Model):
    model: Name
    instructions: str = ""
    max_tokens: int = Field(default=4096, ge=1)
    effort: Effort | None = None
    examples: list[Example] = []


class Review(Model):
    raters: int | None = Field(default=None, ge=1, le=50)
    overlap: Share | None = None
    audit: Share = 0.05
    tie_break: bool = False
    budget: int | None = Field(default=None, ge=0)
    show: list[str] = []
    expertise: str | None = None
    guidelines: str = ""
    auto_advance: bool = False
    qualify: int = Field(default=0, ge=0)
    attention: Share = 0.05


class Holdout(Model):
    """Cases that only a final run touches: those whose `column` holds `value`, or a `share` chosen by id."""

    column: str | None = None
    value: Text = "test"
    share: Share | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.column is None) == (self.share is None):
            raise ValueError("give either `column` or `share`")
        return self

    def holds(self, case: Case) -> bool:
        if self.column is not None:
            return fold(text_of(case.get(self.column))) == fold(self.value)
        return in_share(case.key, self.share or 0, "holdout")


def in_share(key: str, share: float, salt: str) -> bool:
    """A split by case that stays the same as cases come and go."""
    return fingerprint(salt, key) < share * 2**63


class Question(Model):
    question: Name
    options: list[Name] = Field(min_length=2, max_length=50)


class Panel(Model):
    """A panel's settings. They are no part of the eval file, since a panel is an event and not a recipe."""

    criteria: list[str] = []  # none means all that people can answer
    items: int = Field(default=10, ge=1, le=10_000)  # for each panellist
    ratings: int | None = Field(default=None, ge=1)  # wanted for each item
    participants: int = Field(default=1000, ge=1, le=100_000)
    closes: float | None = None  # seconds since the epoch
    welcome: str = ""
    intake: list[Question] = Field(default=[], max_length=20)


class Price(Model):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class Eval(Model):
    name: Name
    cases: Name
    note: str = ""
    labels: list[Text] = []
    spend_cap: float | None = Field(default=None, gt=0)
    columns: Columns = Columns()
    systems: list[System] = []
    checks: list[AnyCheck] = []
    rubric: list[AnyCriterion] = []
    judge: Judge | None = None
    review: Review = Review()
    holdout: Holdout | None = None
    known: list[Example] = []
    prices: dict[str, Price] = {}

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        for kind, names in (("systems", [s.name for s in self.systems]), ("criteria", [c.name for c in self.rubric])):
            if twice := [name for name, count in Counter(names).items() if count > 1]:
                raise ValueError(f'two {kind} are named "{twice[0]}"')
        for criterion in self.rubric:
            if criterion.by == "judge" and not (self.judge and criterion.for_judge):
                lacking = "the eval has no [judge]" if criterion.for_judge else f"it cannot answer {criterion.type}"
                raise ValueError(f'"{criterion.name}" is for the judge alone, but {lacking}')
        if self.judge and not self.rubric:
            raise ValueError("a judge needs a [[rubric]] to answer")
        if sum(criterion.sets_expected for criterion in self.rubric) > 1:
            raise ValueError("only one criterion can have `sets_expected`")
        if self.review.qualify > len(self.known):
            raise ValueError(f"review.qualify is {self.review.qualify}, but [[known]] has {len(self.known)} items")
        for example in self.known + (self.judge.examples if self.judge else []):
            self.answers_of(example)
        return self

    def criterion(self, name: str) -> Criterion:
        for criterion in self.rubric:
            if criterion.name == name:
                return criterion
        raise ValueError(f'the rubric has no criterion named "{name}"')

    def answers_of(self, example: Example) -> dict[str, Any]:
        return {name: self.criterion(name).parse(value, example.output) for name, value in example.answers.items()}

    def to_dict(self) -> dict[str, Any]:
        """What was set, without the defaults: the shape of the eval file."""
        plain = self.model_dump(exclude_defaults=True)
        for key, parts in (("checks", self.checks), ("rubric", self.rubric)):
            if parts:
                plain[key] = [{"type": part.type} | dumped for part, dumped in zip(parts, plain[key], strict=True)]
        return plain

    def to_toml(self) -> str:
        return tomli_w.dumps(self.to_dict(), multiline_strings=True)

    def changed(self, **parts: Any) -> "Eval":
        """A copy with some top-level keys replaced, validated as a file is."""
        return parse(self.to_dict() | parts, "The eval")


def parse(given: dict[str, Any], source: str) -> Eval:
    try:
        return Eval.model_validate(given)
    except ValidationError as error:
        raise FileError(source, problems_of(error)) from None


_WORDINGS = {  # where pydantic's own speak of Python
    "missing": "is missing",
    "union_tag_not_found": "needs a `type`",
    "union_tag_invalid": "there is no type '{tag}'. The types are {expected_tags}",
    "model_type": "must be a table, as in {{ key = value }}",
    "list_type": 'must be a list, as in ["a", "b"], or sections with [[double brackets]]',
}


def problems_of(error: ValidationError) -> list[str]:
    problems = []
    for found in error.errors():
        place = " ".join(f"#{step + 1}" if isinstance(step, int) else step for step in found["loc"])
        wording = _WORDINGS.get(found["type"])
        cause = wording.format(**found.get("ctx", {})) if wording else found["msg"].removeprefix("Value error, ")
        problems.append(f"{place}: {cause}" if place else cause)
    return problems


def load(path: Path) -> Eval:
    try:
        return parse(tomllib.loads(path.read_text(encoding="utf-8-sig")), path.name)
    except OSError as error:
        raise FileError(str(path), [error.strerror or "cannot be read"]) from None
    except UnicodeDecodeError:
        raise FileError(path.name, ["save it as UTF-8, which TOML requires"]) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        has_backslash = re.search("Unescaped|hex value", str(error))
        hint = ". Write a path with / or in 'single quotes'" if has_backslash else ""
        raise FileError(path.name, [f"not valid TOML: {error}{hint}"]) from None
