"""Finding the answer within an output."""

import json
import re
from collections.abc import Iterator
from typing import Any, Self
from unicodedata import normalize

from pydantic import Field, model_validator

from evalui.checks import patterns
from evalui.checks.text import quote
from evalui.model import Model, Name
from evalui.records import from_json, to_json

FALSE_STARTS = 1000  # brackets that open no JSON, after which the search ends
_JSON_START = re.compile(r'\{\s*["}]|\[\s*[-\d"\[\]{tfn]')
_scanner = json.JSONDecoder()


class Extract(Model):
    """Where several parts of an output fit, the last is taken: a model's answer follows its reasoning."""

    tag: Name | None = None
    regex: patterns.Pattern | None = None
    json_path: Name | None = Field(default=None, alias="json")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(bool(way) for way in (self.tag, self.regex, self.json_path)) != 1:
            raise ValueError("give one of `tag`, `regex` and `json`")
        if self.tag and not re.fullmatch(r"<?[^<>/]+>?", self.tag):
            raise ValueError('`tag` is the name of a tag, such as "answer"')
        return self

    @property
    def sought(self) -> str:
        if self.tag:
            name = self.tag.strip("<>")
            return f"<{name}>…</{name}>"
        return f"match for {quote(self.regex)}" if self.regex else f"JSON with {quote(self.json_path or '')}"

    def find(self, text: str) -> str | None:
        """The answer, or None if there is none. Raises TimeoutError if a regex runs out of time."""
        if self.tag:
            found = _in_tag(self.tag.strip("<>"), text)
        elif self.regex:
            found = _matched(self.regex, text)
        else:
            found = _in_json(self.json_path or "", text)
        return None if found is None else found.strip()


def _in_tag(tag: str, text: str) -> str | None:
    found = opened_at = None
    for mark in re.finditer(rf"<(?P<closing>/?){re.escape(tag)}(?:\s[^<>]*)?>", text, re.IGNORECASE):
        if not mark["closing"]:
            opened_at = mark.end()
        elif opened_at is not None:
            found = text[opened_at : mark.start()]
            opened_at = None
    return found


def _matched(pattern: str, text: str) -> str | None:
    found = None
    for match in patterns.compiled(pattern).finditer(normalize("NFC", text), timeout=patterns.SECONDS):
        if match[0]:
            found = next((group for group in match.groups() if group is not None), match[0])
    return found


def _in_json(path: str, text: str) -> str | None:
    found = None
    for document in json_within(text):
        try:
            value = at_path(document, path)
        except LookupError:
            continue
        found = value if isinstance(value, str) else to_json(value)
    return found


def json_within(text: str) -> Iterator[Any]:
    """The outermost JSON objects and arrays of a text, whether bare, in a code fence or amid prose."""
    position = false_starts = 0
    while false_starts < FALSE_STARTS and (start := _JSON_START.search(text, position)):
        position = start.start() + 1
        try:
            position = _scanner.raw_decode(text, start.start())[1]
            yield from_json(text[start.start() : position])
        except RecursionError:
            return
        except ValueError as error:
            # Going on from the fault keeps a part of a cut-off document from passing for a whole one.
            position = max(position, getattr(error, "pos", 0))
            false_starts += 1


def at_path(value: Any, path: str) -> Any:
    """The value at a path such as `items[0].name` or `items.0.name`. Raises LookupError if there is none."""
    below_root = re.sub(r"^\$(?=[.\[]|$)", "", path)  # "$" is the whole value
    for step in re.findall(r"[^.\[\]]+", below_root):
        if isinstance(value, dict):
            value = value[step]
        elif isinstance(value, list) and re.fullmatch(r"-?\d+", step):
            value = value[int(step)]
        else:
            raise LookupError(step)
    return value
