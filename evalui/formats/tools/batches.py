"""Message Batches results, joined to their requests, since the results do not hold the prompts."""

from typing import Any, Literal

from msgspec import Struct

from evalui.formats.reading import good_rows
from evalui.formats.source import opened
from evalui.formats.tools.bundle import CORRECT, Bundle, Export, safe_name, shaped
from evalui.formats.tools.messages import answer_in, as_input

MARK = "custom_id"


class Params(Struct):
    messages: list[dict[str, Any]]
    model: str = ""
    system: Any = None


class Request(Struct):
    custom_id: str
    params: Params


class Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None


class Message(Struct):
    content: Any
    model: str | None = None
    stop_reason: str | None = None
    usage: Usage | None = None


class Result(Struct):
    type: Literal["succeeded", "errored", "canceled", "expired"]
    message: Message | None = None
    error: Any = None


class Line(Struct):
    custom_id: str
    result: Result


def recognises(first: dict[str, Any]) -> bool:
    return "custom_id" in first and any(isinstance(first.get(key), dict) for key in ("result", "params"))


def read(export: Export) -> Bundle:
    if export.requests is None:
        raise ValueError("a Message Batch takes two files: its results, and the requests, which hold the prompts")
    bundle = Bundle("Message Batches", spec={"rubric": [CORRECT]})
    unanswered: set[str] = set()
    models: set[str] = set()
    with opened(export.requests, export.requests_name) as source:
        for number, request in shaped(source, good_rows(source), Request):
            if request.custom_id in unanswered:
                source.report(number, f'the custom_id "{request.custom_id}" is used twice')
            params = request.params
            unanswered.add(request.custom_id)
            models.add(params.model)
            system_turn = [{"role": "system", "content": params.system}] if params.system else []
            bundle.add_case(number, request.custom_id, as_input(system_turn + params.messages), {})
    system = safe_name(models.pop()) if len(models) == 1 else "batch"
    for number, line in shaped(export.source, export.rows, Line):
        if line.custom_id in unanswered:
            unanswered.remove(line.custom_id)
            bundle.add_output(number, line.custom_id, system, **_outcome(line.result))
        else:
            export.source.report(number, f'"{line.custom_id}" is not among the requests, or has two results')
    bundle.tally["Requests with no result, whose output is missing"] = len(unanswered)
    return bundle


def _outcome(result: Result) -> dict[str, Any]:
    if not (message := result.message):
        match result.error:
            case {"error": {"message": str(cause)}}:
                return {"output": "", "error": cause or result.type}
        return {"output": "", "error": f"the request ended as {result.type}"}
    outcome: dict[str, Any] = {"stop_reason": message.stop_reason, "model": message.model}
    if usage := message.usage:
        cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
        outcome |= {"input_tokens": usage.input_tokens + cached, "output_tokens": usage.output_tokens}
    return outcome | {"output": answer_in({"content": message.content})}
