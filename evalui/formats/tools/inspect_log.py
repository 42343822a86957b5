"""Inspect AI logs, as .json or .eval."""

import re
from decimal import Decimal
from typing import Any

from msgspec import Struct, field

from evalui.formats.archive import unzipped
from evalui.formats.json_array import parse
from evalui.formats.source import Source
from evalui.formats.tools.bundle import CORRECT, Bundle, Export, ImportedRating, safe_name, set_aside, shaped
from evalui.formats.tools.dataset import MATCHES_OR_REVIEW, with_choices
from evalui.formats.tools.messages import answer_in, as_input, is_conversation
from evalui.records import listed, text_of

MARK = "eval"

ATTACHMENT_DEPTH = 8
USED = ("id", "epoch", "input", "target", "choices", "metadata", "output", "scores", "error")
VERDICTS = {"C": "pass", "I": "fail", "N": "fail", "true": "pass", "false": "fail"}
STOP_REASONS = {"stop": "end_turn", "tool_calls": "tool_use", "model_length": "max_tokens", "content_filter": "refusal"}
CHECKS = {
    "match": MATCHES_OR_REVIEW | {"ignore_case": True},
    "exact": MATCHES_OR_REVIEW | {"ignore_case": True},
    "choice": MATCHES_OR_REVIEW | {"ignore_case": True, "extract": {"regex": r"(?i)ANSWER\s*:\s*([A-Z, ]+)"}},
}


class Choice(Struct):
    message: dict[str, Any]
    stop_reason: str | None = None


class Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    input_tokens_cache_write: int | None = None
    input_tokens_cache_read: int | None = None
    total_cost: Decimal | None = None


class Output(Struct):
    model: str | None = None
    choices: list[Choice] = []
    usage: Usage | None = None
    time: Decimal | None = None
    error: str | None = None


class Score(Struct):
    value: Any = None
    explanation: str | None = None


class Failure(Struct):
    message: str


class Sample(Struct):
    id: int | str
    input: Any
    epoch: int = 1
    target: str | list[str] = ""
    choices: list[str] | None = None
    metadata: dict[str, Any] | None = None
    output: Output = field(default_factory=Output)
    scores: dict[str, Score] | None = None
    error: Failure | None = None


def recognises(first: dict[str, Any]) -> bool:
    return isinstance(first.get("eval"), dict) and "task" in first["eval"]


def unpack(source: Source) -> dict[str, Any]:
    """An .eval archive in the shape of a .json log."""
    with unzipped(source, "an Inspect AI log") as archive:
        names = dict.fromkeys(archive.namelist())  # a sample that was run again is there twice, and the last counts
        header = parse(archive.read("header.json" if "header.json" in names else "_journal/start.json").decode())
        if not isinstance(header, dict) or not recognises(header):
            raise KeyError("eval")
        members = (name for name in names if name.startswith("samples/") and name.endswith(".json"))
        return header | {"samples": [_trimmed(parse(archive.read(name).decode())) for name in members]}


def _trimmed(sample: Any) -> Any:
    """A sample without its transcript, which is most of a log, and with its attachments in their places."""
    if not isinstance(sample, dict):
        return sample
    match sample:
        case {"attachments": dict(attached)} | {"transcript": {"content": dict(attached)}}:
            attachments = attached
        case _:
            attachments = {}
    return {key: _attached(sample[key], attachments) for key in USED if key in sample}


def _attached(value: Any, attachments: dict[str, Any], depth: int = 0) -> Any:
    if isinstance(value, str) and (found := re.fullmatch(r"(?:attachment|tc)://(\w+)", value)):
        return attachments.get(found[1], value)
    if isinstance(value, list) and depth < ATTACHMENT_DEPTH:
        return [_attached(part, attachments, depth + 1) for part in value]
    if isinstance(value, dict) and depth < ATTACHMENT_DEPTH:
        return {key: _attached(part, attachments, depth + 1) for key, part in value.items()}
    return value


def read(export: Export) -> Bundle:
    log = next(export.rows).cells
    bundle = Bundle("Inspect AI log", safe_name(log["eval"]["task"]), spec={"rubric": [CORRECT]})
    system = safe_name(log["eval"].get("model"))
    if log.get("status") != "success":
        bundle.notes.append("The run did not finish, so samples may be missing.")
    export.source.unit = "sample"
    rows = export.source.rows_of(map(_trimmed, listed(log.get("samples") or [])))
    samples = list(shaped(export.source, rows, Sample))
    samples.sort(key=lambda found: (found[1].epoch, text_of(found[1].id).zfill(20)))  # 2 comes before 10
    scorers = dict.fromkeys(scorer for _, sample in samples for scorer in sample.scores or {})
    bundle.spec["checks"] = [CHECKS[scorer] for scorer in scorers if scorer in CHECKS][:1]
    seen = set()
    for number, sample in samples:
        case = str(sample.id)
        bundle.add_output(number, case, system, **_outcome(sample))
        if case in seen:
            bundle.tally["Scores of later epochs, which were left out"] += len(sample.scores or {})
            continue
        seen.add(case)
        others = {"expected": sample.target or None} | set_aside(sample.metadata or {}, "metadata")
        if "includes" in scorers and sample.target:
            others["__expected1"] = _includes_any(listed(sample.target))
        bundle.add_case(number, case, with_choices(_input(sample.input), sample.choices), others)
        if sample.output.choices and not (sample.error or sample.output.error):
            _add_scores(bundle, case, system, sample.scores or {})
    return bundle


def _includes_any(targets: list[str]) -> str:
    """The `includes` scorer as an assertion."""
    if len(targets) == 1:
        return f"icontains:{targets[0]}"
    return "regex:(?i)" + "|".join(re.escape(target.strip()) for target in targets)


def _input(given: Any) -> Any:
    if not is_conversation(given):
        return given
    # A message's own id changes with every run, and would make the same case look edited.
    return as_input([{key: part for key, part in turn.items() if key not in ("id", "source")} for turn in given])


def _add_scores(bundle: Bundle, case: str, system: str, scores: dict[str, Score]) -> None:
    """Each scorer becomes a judge, so that its verdicts can be compared with people's."""
    for scorer, score in scores.items():
        if verdict := VERDICTS.get(text_of(score.value)):
            answers, why = {CORRECT["name"]: verdict}, score.explanation or ""
            bundle.ratings.append(ImportedRating(case, system, safe_name(scorer), answers, kind="judge", comment=why))
        else:
            bundle.tally[f'Scores by "{scorer}" that are neither correct nor incorrect, which were left out'] += 1


def _outcome(sample: Sample) -> dict[str, Any]:
    output = sample.output
    if sample.error or output.error or not output.choices:
        cause = sample.error.message if sample.error else output.error
        return {"output": "", "error": cause or "the sample has no output"}
    reason = output.choices[0].stop_reason
    outcome: dict[str, Any] = {"stop_reason": STOP_REASONS.get(reason or "", reason), "model": output.model}
    if usage := output.usage:
        sent = usage.input_tokens + (usage.input_tokens_cache_write or 0) + (usage.input_tokens_cache_read or 0)
        outcome |= {"input_tokens": sent, "output_tokens": usage.output_tokens, "cost": usage.total_cost}
    return outcome | {"output": answer_in(output.choices[0].message), "seconds": output.time}
