"""Chat-message JSONL: a conversation a line, whose last assistant turn is the output."""

from typing import Any

from evalui.formats.tools.bundle import CORRECT, Bundle, Export, set_aside, take
from evalui.formats.tools.messages import answer_in, as_input, is_conversation
from evalui.records import EXPECTED_COLUMNS, OUTPUT_COLUMNS, column_among

MARK = "messages"


def recognises(first: dict[str, Any]) -> bool:
    """Conversations that wait for an answer, or have it in another column, are a plain table of cases."""
    turns = first.get("messages")
    return is_conversation(turns) and turns[-1]["role"] == "assistant" and not column_among(first, OUTPUT_COLUMNS)


def read(export: Export) -> Bundle:
    bundle = Bundle("chat messages", spec={"rubric": [CORRECT]})
    for number, cells in export.rows:
        turns = take(cells, ["messages"])
        if not is_conversation(turns):
            export.source.report(number, '"messages" must be a list of turns, each with a "role"')
            continue
        last = max((place for place, turn in enumerate(turns) if turn["role"] == "assistant"), default=len(turns))
        case = bundle.id_of(cells, turns[:last])
        others = set_aside(cells, "original", EXPECTED_COLUMNS) | {"later_messages": turns[last + 1 :] or None}
        bundle.add_case(number, case, as_input(turns[:last]), others)
        if last < len(turns):
            bundle.add_output(number, case, "imported", answer_in(turns[last]))
        else:
            bundle.tally["Conversations with no assistant turn, whose output is missing"] += 1
    return bundle
