"""Cases without outputs: Inspect AI datasets (`input`, `target`) and OpenAI Evals samples (`input`, `ideal`)."""

from string import ascii_uppercase
from typing import Any

from evalui.formats.tools.bundle import CORRECT, Bundle, Export, set_aside, take
from evalui.formats.tools.messages import is_conversation
from evalui.records import OUTPUT_COLUMNS, column_among, text_of

MARK = "target|ideal"

# These tools accept more than an exact match, or let a model compare, so a mismatch alone proves nothing.
MATCHES_OR_REVIEW = {"type": "exact", "any": True, "on_fail": "review"}


def recognises(first: dict[str, Any]) -> bool:
    return "input" in first and ("target" in first or "ideal" in first) and not column_among(first, OUTPUT_COLUMNS)


def read(export: Export) -> Bundle:
    bundle = Bundle("Inspect AI dataset", spec={"checks": [MATCHES_OR_REVIEW], "rubric": [CORRECT]})
    bundle.notes.append("An output that equals an expected answer will pass, and the others will go to people.")
    for number, cells in export.rows:
        if "ideal" in cells:
            bundle.tool = "OpenAI Evals"
        given = with_choices(take(cells, ["input"]), cells.get("choices"))
        if not given:
            export.source.report(number, 'has no "input"')
            continue
        case, expected = bundle.id_of(cells, given), take(cells, ["target", "ideal"])
        metadata = cells.pop("metadata") if isinstance(cells.get("metadata"), dict) else {}
        others = set_aside(metadata, "metadata") | set_aside(cells, "original")
        bundle.add_case(number, case, given, {"expected": expected} | others)
    return bundle


def with_choices(given: Any, choices: Any) -> Any:
    """The target of a multiple-choice question is a letter, which means nothing without the lettered options."""
    if not choices or not isinstance(choices, list):
        return given
    options = "\n".join(f"{letter}) {text_of(text)}" for letter, text in zip(ascii_uppercase, choices, strict=False))
    if is_conversation(given):
        return [*given, {"role": "user", "content": options}]
    return f"{text_of(given)}\n\n{options}"
