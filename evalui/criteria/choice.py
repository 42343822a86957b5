from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from evalui.criteria.base import Criterion, Option
from evalui.model import Name
from evalui.records import NOT_APPLICABLE, fold


def _distinct(options: list[str]) -> list[str]:
    folded = {fold(option) for option in options}
    if len(folded) < len(options) or NOT_APPLICABLE in folded:
        raise ValueError(f'options must differ from each other and from "{NOT_APPLICABLE}"')
    return options


class WithOptions(Criterion):
    options: Annotated[list[Name], Field(min_length=1, max_length=200), AfterValidator(_distinct)]

    def choices(self) -> list[Option]:
        return [Option(option, option) for option in self.options]


class Choice(WithOptions):
    """One of the options."""

    type: Literal["choice"] = "choice"
