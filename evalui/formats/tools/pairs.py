"""Tables with two answers a row: `output_a` and `output_b`, or `chosen` and `rejected`."""

import re
from collections.abc import Collection
from typing import Any

from evalui.formats.tools.bundle import BETTER, Bundle, Export, safe_name, set_aside, take
from evalui.formats.tools.messages import answer_in, as_input, is_conversation
from evalui.records import EXPECTED_COLUMNS, INPUT_COLUMNS, column_among, fold, is_blank, text_of

FIRST_ANSWER = "(?:output|response|answer|completion)[_ ]?[a1]"
PREFERRED = {"chosen": "rejected", "preferred_output": "non_preferred_output"}
MARK = "|".join([FIRST_ANSWER, *PREFERRED])

# In a table of pairs, `label` is the winner, which raters must not see as the expected answer.
KEPT = tuple(name for name in INPUT_COLUMNS + EXPECTED_COLUMNS if name != "label")
LAST_TURN = "\n\nAssistant:"


def answer_columns(columns: Collection[str]) -> tuple[str, str] | None:
    for first in columns:
        if (partner := _partner_of(fold(first))) and (second := column_among(columns, [partner])):
            return first, second
    return None


def _partner_of(name: str) -> str | None:
    if re.fullmatch(FIRST_ANSWER, name):
        return name[:-1] + ("b" if name.endswith("a") else "2")
    return PREFERRED.get(name)


def take_systems(cells: dict[str, Any], columns: tuple[str, str]) -> list[str]:
    """The two systems' names: from columns such as `system_a` or `model_1`, or else those of the answers' columns."""
    if fold(columns[0]) in PREFERRED:
        return ["chosen", "rejected"]
    first, second = (_take_system(cells, column) for column in columns)
    return [first, f"{second} (second)" if second == first else second]


def _take_system(cells: dict[str, Any], answer_column: str) -> str:
    side = fold(answer_column)[-1]
    name = take(cells, [f"{stem}{gap}{side}" for stem in ("system", "model") for gap in ("_", " ", "")])
    return safe_name(answer_column if is_blank(name) else name)


def recognises(first: dict[str, Any]) -> bool:
    return answer_columns(first) is not None


def read(export: Export) -> Bundle:
    bundle = Bundle("table of pairs", spec={"rubric": [BETTER]})
    for number, cells in export.rows:
        columns = answer_columns(cells)
        if not columns or any(cells[column] is None for column in columns):
            export.source.report(number, "does not have two answers")
            continue
        systems = take_systems(cells, columns)
        repeated, answers = _split(cells.pop(columns[0]), cells.pop(columns[1]))
        given = _take_input(cells, repeated)
        if is_blank(given) and not column_among(cells, INPUT_COLUMNS):
            export.source.report(number, f"has no input. Name its column one of {', '.join(INPUT_COLUMNS)}")
            continue
        case = bundle.id_of(cells, [given, answers])
        if "instruction" in cells:
            bundle.spec["review"] = {"show": ["instruction"]}
        given = as_input(given) if is_conversation(given) else given
        bundle.add_case(number, case, given, set_aside(cells, "original", KEPT))
        for system, answer in zip(systems, answers, strict=True):
            bundle.add_output(number, case, system, answer)
    if "chosen" in bundle.outputs:
        bundle.notes.append('The answers are the systems "chosen" and "rejected". Ratings show how often each wins.')
    return bundle


def _take_input(cells: dict[str, Any], repeated: Any) -> Any:
    """`repeated` is the prompt that the answers began with, if any."""
    given = take(cells, INPUT_COLUMNS)
    if is_blank(given):
        given = take(cells, ["instruction"])
    if isinstance(given, dict) and is_conversation(given.get("messages")):
        given = given["messages"]
    if is_conversation(given) and is_conversation(repeated) and given != repeated:
        return given + repeated
    return repeated or given


def _split(first: Any, second: Any) -> tuple[Any, list[str]]:
    """The prompt that both answers repeat, if they do, and the answers without it."""
    if is_conversation(first) and is_conversation(second):
        size = 0
        while size < min(len(first), len(second)) - 1 and first[size] == second[size]:  # the last turn is an answer
            size += 1
        return first[:size], ["\n\n".join(map(answer_in, turns[size:])) for turns in (first, second)]
    first, second = text_of(first), text_of(second)
    earlier, mark, answer = first.rpartition(LAST_TURN)
    prompt = earlier + mark
    if prompt and second.startswith(prompt):
        return prompt, [answer, second.removeprefix(prompt)]
    return None, [first, second]
