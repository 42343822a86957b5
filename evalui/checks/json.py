"""The answer is JSON: with certain fields, fitting a schema, or equal to the expected value."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

import msgspec
from pydantic import Field, field_validator

from evalui.checks import patterns
from evalui.checks.base import Check, Verdict
from evalui.checks.extract import at_path
from evalui.checks.text import plain, quote, quote_all
from evalui.model import Name
from evalui.records import Case, from_json, text_of, to_json

MESSAGE_CHARACTERS = 300


class Json(Check):
    type: Literal["json"] = "json"
    fields: list[Name] = []
    # As text, a schema can be pasted from elsewhere and can hold null, which TOML lacks.
    json_schema: dict[str, Any] | str | None = Field(default=None, alias="schema")

    @field_validator("json_schema")
    @classmethod
    def _is_a_schema(cls, schema: dict[str, Any] | str | None) -> dict[str, Any] | str | None:
        if schema:
            validator_of(text_of(schema))
        return schema

    @property
    def uses_expected(self) -> bool:
        return bool(self.expected)

    def read(self, expected: Any) -> str:
        try:
            from_json(text_of(expected))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"the expected value is not valid JSON: {error}") from None
        return text_of(expected)

    def compare(self, answer: str, expected: str | None, case: Case) -> Verdict:
        try:
            value = from_json(answer)
        except ValueError as error:
            cause = "it is in a code fence" if answer.startswith("```") else error
            return Verdict("fail", f"not valid JSON: {cause}", answer)
        if missing := [path for path in self.fields if not _has(value, path)]:
            return Verdict("fail", f"missing {quote_all(missing)}", answer)
        if self.json_schema and (fault := schema_fault(text_of(self.json_schema), answer)):
            return Verdict("fail", fault, answer)
        if expected is not None and not _same(value, from_json(expected)):
            return Verdict("fail", f"expected {quote(expected)}, got {quote(to_json(value))}", answer)
        return Verdict("pass", "valid JSON" if expected is None else "equals the expected JSON", answer)


def _has(value: Any, path: str) -> bool:
    try:
        at_path(value, path)
    except LookupError:
        return False
    return True


def _same(a: Any, b: Any) -> bool:
    """Equality as JSON has it: 1 is 1.0, but not true."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, str) and isinstance(b, str):
        return plain(a) == plain(b)
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)


def schema_fault(schema: str, document: str) -> str | None:
    """The main way in which a JSON document fails to fit a schema."""
    from jsonschema.exceptions import best_match

    # jsonschema reckons in floats, so the document is not read with Decimals here.
    fault = best_match(validator_of(schema).iter_errors(msgspec.json.decode(document)))
    return None if fault is None else f"does not fit the schema at {fault.json_path}: {_shortened(fault.message)}"


def _shortened(message: str) -> str:
    """A message starts with the value, which can be long, and ends with what is wrong with it."""
    half = MESSAGE_CHARACTERS // 2
    return message if len(message) <= MESSAGE_CHARACTERS else f"{message[:half]}…{message[-half:]}"


@lru_cache(maxsize=64)
def validator_of(schema_text: str) -> Any:
    import jsonschema
    import referencing

    def timed_pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[Exception]:
        if isinstance(value, str) and not patterns.search(pattern, value):
            yield jsonschema.ValidationError(f"{quote(value)} does not match {quote(pattern)}")

    try:
        schema = msgspec.json.decode(schema_text, type=dict[str, Any])
        draft = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
        draft.check_schema(schema)
    except (ValueError, AttributeError, TypeError, RecursionError, jsonschema.SchemaError) as error:
        raise ValueError(f"not a valid JSON Schema: {getattr(error, 'message', error)}") from None
    schema.pop("$schema", None)  # or a reference to the root would go back to the untimed validator
    timed = jsonschema.validators.extend(draft, {"pattern": timed_pattern})  # type: ignore[no-untyped-call]
    return timed(schema, registry=referencing.Registry())  # an empty registry fetches no remote $ref
