"""The questions that a rubric can ask. A new type is a file here and a line in `CRITERION_TYPES`."""

from typing import Annotated

from evalui.criteria.base import Criterion
from evalui.model import load_types, one_of

__all__ = ["CRITERION_TYPES", "AnyCriterion", "Criterion"]

CRITERION_TYPES: dict[str, type[Criterion]] = load_types(
    __name__,
    [
        "pass_fail.PassFail",
        "scale.Scale",
        "choice.Choice",
        "tags.Tags",
        "pairwise.Pairwise",
        "spans.Spans",
        "rewrite.Rewrite",
    ],
)
AnyCriterion = Annotated[Criterion, one_of(CRITERION_TYPES)]
