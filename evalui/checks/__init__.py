"""Code graders. A new type is a file here and a line in `CHECK_TYPES`."""

from typing import Annotated

from evalui.checks.base import Check, Verdict
from evalui.checks.extract import Extract
from evalui.model import load_types, one_of

__all__ = ["CHECK_TYPES", "AnyCheck", "Check", "Extract", "Verdict"]

CHECK_TYPES: dict[str, type[Check]] = load_types(
    __name__,
    [
        "exact.Exact",
        "labels.Labels",
        "keywords.Keywords",
        "regex.Regex",
        "number.Number",
        "json.Json",
        "length.Length",
        "python.Python",
    ],
)
AnyCheck = Annotated[Check, one_of(CHECK_TYPES)]
