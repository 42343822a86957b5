"""Chat messages, as OpenAI, Anthropic and Inspect AI write them."""

from typing import Any, TypeGuard

from evalui.records import listed, text_of

HIDDEN_PARTS = ("thinking", "redacted_thinking", "reasoning")


def is_conversation(value: Any) -> TypeGuard[list[dict[str, Any]]]:
    return bool(value) and isinstance(value, list) and all(isinstance(turn, dict) and "role" in turn for turn in value)


def answer_in(message: dict[str, Any]) -> str:
    """All that a turn says, without the model's thinking. Tool calls follow as JSON, since they are the answer too."""
    texts, others = [], []
    for part in listed(message.get("content")):
        match part:
            case {"type": kind} if kind in HIDDEN_PARTS:
                pass
            case {"text": str(text)} | {"refusal": str(text)}:
                texts.append(text)
            case dict():
                others.append(part)
            case _:
                texts.append(text_of(part))
    calls = message.get("tool_calls") or message.get("function_call")
    blocks = ["".join(texts), message.get("refusal"), *others, *listed(calls)]
    return "\n\n".join(text_of(block) for block in blocks if block)


def as_input(turns: list[dict[str, Any]]) -> Any:
    """A lone message from the user is just its text."""
    match turns:
        case [{"role": "user", "content": str(text)}]:
            return text
    return turns or ""
