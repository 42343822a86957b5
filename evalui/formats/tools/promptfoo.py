"""promptfoo results. Its verdicts are not taken over: the assertions become `__expected` cells, and run again."""

import re
from collections import Counter
from decimal import Decimal
from typing import Any, NamedTuple

from msgspec import Struct, field

from evalui.formats.json_array import parse
from evalui.formats.tools.bundle import CORRECT, Bundle, Export, is_finite, safe_name, set_aside, shaped
from evalui.formats.tools.messages import is_conversation
from evalui.records import EXPECTED_COLUMNS, fold, text_of

MARK = "results"

STOP_REASONS = {"length": "max_tokens", "stop": "end_turn"}
RUN = r"(?:not-)?(?:equals|starts-with|regex|i?contains(?:-any|-all)?|is-json|contains-json)"
# Types that a test sheet can name. Any other would be read as a text to equal, so it is marked as code.
NAMED = r"(?:not-)?(?:javascript|python|llm-rubric|similar|factuality|model-graded-[a-z-]+|cost|latency)"


class Assertion(Struct):
    type: str = ""
    value: Any = None
    weight: Decimal = Decimal(1)
    transform: Any = None


class Test(Struct, rename={"assertions": "assert"}):
    assertions: list[Assertion] | None = None
    description: str | None = None
    threshold: Decimal | None = None
    metadata: dict[str, Any] | None = None


class Labelled(Struct):
    id: str | None = None
    label: str | None = None
    raw: str | None = None


class Tokens(Struct):
    prompt: int | None = None
    completion: int | None = None


class Response(Struct, rename="camel"):
    output: Any = None
    error: Any = None
    cached: bool | None = None
    finish_reason: str | None = None
    token_usage: Tokens | None = None


class Result(Struct, rename="camel"):
    provider: Labelled
    prompt: Labelled
    vars: dict[str, Any] = field(default_factory=dict)
    prompt_idx: int = 0
    test_idx: int = 0
    test_case: Test = field(default_factory=Test)
    response: Response | None = None
    error: Any = None
    latency_ms: Decimal | None = None
    cost: Decimal | None = None


class Column(NamedTuple):
    """A column of promptfoo's table, which becomes a system."""

    place: int
    provider: str
    prompt: str


def recognises(first: dict[str, Any]) -> bool:
    match first:
        case {"results": {"results": list(), "stats": dict()} | {"results": list(), "version": int()}}:
            return True
    return False


def read(export: Export) -> Bundle:
    document = next(export.rows).cells
    bundle = Bundle("promptfoo", spec={"rubric": [CORRECT]})
    match document:
        case {"config": {"description": str(description)}}:  # the rest of `config` can hold keys, and is left behind
            bundle.name = description
    export.source.unit = "result"
    results = list(shaped(export.source, export.source.rows_of(document["results"]["results"]), Result))
    results.sort(key=lambda found: (found[1].test_idx, found[1].prompt_idx))
    systems = _system_names([result for _, result in results])
    one_prompt = len({result.prompt.label for _, result in results}) == 1
    cases: dict[str, str] = {}  # ids, by all that makes a test
    for number, result in results:
        checks = _checks(result.test_case, result.vars)
        test = text_of([result.vars, checks])
        if test not in cases:
            cases[test] = bundle.derived_id(result.vars)
            given = _rendered(result) if one_prompt or not result.vars else _variables(result.vars)
            bundle.add_case(number, cases[test], given, _other_cells(result) | checks)
            bundle.tally["Tests with no assertions, which promptfoo passes and evalui leaves ungraded"] += not checks
            for assertion in result.test_case.assertions or []:
                bundle.tally[f'Assertions of type "{assertion.type}" that are never run'] += not _runs(assertion)
        bundle.add_output(number, cases[test], systems[_column(result)], **_outcome(result))
    if not one_prompt:
        bundle.notes += [f'"{name}" had the prompt "{column.prompt[:200]}".' for column, name in systems.items()]
    return bundle


def _column(result: Result) -> Column:
    return Column(result.prompt_idx, result.provider.label or result.provider.id or "", result.prompt.label or "")


def _system_names(results: list[Result]) -> dict[Column, str]:
    columns = sorted(set(map(_column, results)))
    prompts = list(dict.fromkeys(column.prompt for column in columns))
    names = {}
    uses: Counter[str] = Counter()
    for column in columns:
        name = safe_name(column.provider)
        if len(prompts) > 1:
            name += f", prompt {prompts.index(column.prompt) + 1}"
        uses[name] += 1
        names[column] = name if uses[name] == 1 else f"{name} ({uses[name]})"
    return names


def _other_cells(result: Result) -> dict[str, Any]:
    test = result.test_case
    metadata = set_aside(test.metadata or {}, "metadata")
    return {"description": test.description} | metadata | set_aside(result.vars, "var", keep=EXPECTED_COLUMNS)


def _rendered(result: Result) -> Any:
    raw = result.prompt.raw or ""
    try:
        turns = parse(raw)
    except ValueError:
        return raw
    return turns if is_conversation(turns) else raw


def _variables(variables: dict[str, Any]) -> str:
    given = {name: text_of(value) for name, value in variables.items() if fold(name) not in EXPECTED_COLUMNS}
    return "\n\n".join(text if len(given) == 1 else f"{name}: {text}" for name, text in given.items())


def _checks(test: Test, variables: dict[str, Any]) -> dict[str, Any]:
    counted = [assertion for assertion in test.assertions or [] if assertion.weight]
    cells: dict[str, Any] = {f"__expected{place}": _cell(one, variables) for place, one in enumerate(counted, 1)}
    if cells and test.threshold and is_finite(test.threshold) and 0 < test.threshold <= 1:
        if len({str(assertion.weight) for assertion in counted}) > 1:  # a test sheet has no weights to add up
            return {column: f"eval:weighted {cell}" for column, cell in cells.items()}
        cells["__threshold"] = test.threshold
    return cells


def _runs(assertion: Assertion) -> bool:
    compares_objects = assertion.type.endswith("equals") and isinstance(assertion.value, dict | list)
    return bool(re.fullmatch(RUN, assertion.type)) and not assertion.transform and not compares_objects


def _cell(assertion: Assertion, variables: dict[str, Any]) -> str:
    """The assertion as a test sheet would hold it."""
    kind, value = assertion.type, assertion.value
    if not _runs(assertion):
        cell = f"{kind}:{text_of(value)}"
        return cell if re.fullmatch(NAMED, kind) else f"eval:{cell}"
    if value is None and kind.endswith("-json"):
        return kind
    if not isinstance(value, list):
        return f"{kind}:{_filled(value, variables)}"
    items = [_filled(item, variables) for item in value]
    if any("," in item for item in items):  # in a cell, commas part the items
        return _as_regex(kind, items)
    return f"{kind}:{','.join(items)}"


def _filled(template: Any, variables: dict[str, Any]) -> str:
    return re.sub(r"\{\{\s*(\w+)\s*\}\}", lambda found: text_of(variables.get(found[1], found[0])), text_of(template))


def _as_regex(kind: str, items: list[str]) -> str:
    """`contains-any`, `contains-all` or one of their variants, as a `regex` assertion."""
    escaped = [re.escape(item.strip()) for item in items]
    all_of = r"\A" + "".join(f"(?=.*{item})" for item in escaped)
    pattern = all_of if kind.endswith("-all") else "|".join(escaped)
    flags = "(?si)" if "icontains" in kind else "(?s)"
    negation = "not-" if kind.startswith("not-") else ""
    return f"{negation}regex:{flags}{pattern}"


def _outcome(result: Result) -> dict[str, Any]:
    response = result.response or Response()
    # A row's `error` also holds the reason why an assertion failed.
    if response.error or response.output is None:
        return {"output": "", "error": text_of(response.error or result.error) or "the call gave no output"}
    tokens = response.token_usage or Tokens()
    timed = result.latency_ms is not None and is_finite(result.latency_ms) and not response.cached
    return {
        "output": text_of(response.output),
        "model": result.provider.id,
        "stop_reason": STOP_REASONS.get(response.finish_reason or "", response.finish_reason),
        "input_tokens": tokens.prompt,
        "output_tokens": tokens.completion,
        "seconds": (result.latency_ms or 0) / Decimal(1000) if timed else None,
        "cost": result.cost,
    }
