"""A criterion's values: their level and order, and which of them each cell holds."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evalui.errors import FileError
from evalui.records import NOT_APPLICABLE, fold, from_json, text_of
from evalui.stats.draws import Flags, Floats, Ints
from evalui.stats.selection import by_person
from evalui.stats.sheet import TYPES, Sheet

Level = Literal["nominal", "ordinal", "interval"]
Value = str | int | float

MOST_VALUES = 2000
MOST_TAGS = 200
WIDEST_FILLED = 10  # whole numbers this close together are one scale, the unused ones between them included
MISSING, UNKNOWN = -1, -2
NUMBER = re.compile(r"[+-]?((0|[1-9][0-9]{0,14})([.,][0-9]+)?|[.,][0-9]+)(e-[0-9]{1,2})?")


@dataclass(frozen=True)
class Scale:
    level: Level
    values: list[Value]
    offered: Flags  # what people could choose: the declared values, or else the ones that they used

    @property
    def positions(self) -> Floats:
        """Where each value lies: rising numbers at themselves, and all else one step apart."""
        numbers = np.array([np.nan if isinstance(value, str) else value for value in self.values], float)
        rising = not np.isnan(numbers).any() and (np.diff(numbers) > 0).all()
        return numbers if rising else np.arange(len(numbers), dtype=float)

    @property
    def merit(self) -> Floats | None:
        """How favourable each value is, where that is known."""
        if self.level != "nominal":
            return self.positions
        words = [fold(str(value)) for value in self.values]
        return np.array([word == "pass" for word in words], float) if set(words) == {"pass", "fail"} else None


def _declared(level: Level, values: Sequence[Value]) -> Scale:
    return Scale(level, list(values), np.ones(len(values), bool))


def number_or_word(text: str) -> Value:
    """What makes two spellings the same value: `4,0` is `4`, and `Pass` is `pass`."""
    if not NUMBER.fullmatch(text):
        return fold(text)
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() else number


def _is_missing(text: str) -> bool:
    return fold(text).replace(" ", "_") == NOT_APPLICABLE


def _not_a_value(text: str) -> int:
    return MISSING if _is_missing(text) else UNKNOWN


def read_values(
    name: str, sheet: Sheet, level: Level | None, order: Sequence[str], notes: list[str]
) -> Iterator[tuple[str, Scale, Ints]]:
    """Each thing to measure in one criterion's rows: its name, its scale, and each row's index into the values."""
    kind = _type(name, sheet)
    if kind in ("spans", "rewrite"):
        notes.append(f'Agreement is not measured on "{name}", whose type is {kind}.')
    elif kind == "pairwise":
        yield name, _declared("nominal", ["first", "second", "tie"]), _sides(sheet)
    elif kind == "tags":
        yield from _tags(name, sheet)
    else:
        options = _options(sheet) or (["pass", "fail"] if kind == "pass_fail" else [])
        if kind == "pass_fail":
            level = "nominal"
        elif _order_applies(order, options, sheet["value"].used()):
            options, level = list(order), level or "ordinal"
        elif kind:
            level = level or ("ordinal" if kind == "scale" else "nominal")
        scale = _scale(name, sheet, level, options, notes)
        yield name, scale, _indices(name, sheet, scale.values)


def _type(name: str, sheet: Sheet) -> str | None:
    """The criterion's type, where the table tells it."""
    numbers = sheet.choice("type", {word: number for number, word in enumerate(TYPES, 1)}, blank=0)
    types = [TYPES[index] for index in np.flatnonzero(np.bincount(numbers)[1:])]
    if len(types) > 1:
        raise FileError(sheet.source, [f'"{name}" has several types: {", ".join(types)}'])
    if types:
        return types[0]
    return "pairwise" if sheet["other_system"].used() else None


def _order_applies(order: Sequence[str], options: Sequence[str], texts: Sequence[str]) -> bool:
    """One order is given for the whole table, and is meant for the criteria whose values it names."""
    ordered = set(map(number_or_word, order))
    if options:
        return ordered == set(map(number_or_word, options))
    return not ordered.isdisjoint(map(number_or_word, texts))


def _lists(sheet: Sheet, name: str) -> dict[str, list[str]]:
    """The JSON list that each text of a column spells."""
    column, lists = sheet[name], {}
    for text in column.used():
        try:
            parsed = from_json(text)
        except (ValueError, RecursionError):
            continue
        if isinstance(parsed, list):
            lists[text] = [text_of(entry).strip() for entry in parsed]
    wrong = column.where(lambda text: bool(text) and text not in lists and not _is_missing(text))
    sheet.refuse(wrong, lambda row: f'{name} is {column[row]}, and must be a JSON list such as ["a", "b"]')
    return lists


def _options(sheet: Sheet) -> list[str]:
    longest = max(_lists(sheet, "options").values(), key=len, default=[])
    return list(dict.fromkeys(longest))


def _scale(name: str, sheet: Sheet, level: Level | None, options: Sequence[str], notes: list[str]) -> Scale:
    column = sheet["value"]
    texts = options or [text for text in column.used() if not _is_missing(text)]
    if len(texts) > MOST_VALUES:
        problem = f'"{name}" has {len(texts):,} different values, and the most is {MOST_VALUES:,}. Round or group them.'
        raise FileError(sheet.source, [problem])
    spelling = {number_or_word(text): text for text in sorted(texts)}
    words = sorted(key for key in spelling if isinstance(key, str))
    numbers = sorted(key for key in spelling if not isinstance(key, str))
    whole = all(isinstance(number, int) for number in numbers)
    if level is None:
        if words:
            level, held = "nominal", "words"
        elif whole:
            level, held = "ordinal", "whole numbers"
        else:
            level, held = "interval", "numbers with fractions"
        if words and numbers:
            row = sheet.numbers[column.where(lambda text: fold(text) == words[0]).argmax()]
            held = f'both numbers and words ("{spelling[words[0]]}" in row {row}; a missing value is {NOT_APPLICABLE})'
        notes.append(f'"{name}" holds {held}, so its level was taken as {level}.')
    if options:
        plain = not words and len(numbers) == len(options)
        return _declared(level, [number_or_word(text) if plain else text for text in options])
    if level != "nominal" and words and len(spelling) > 2:
        advice = f"Give the order of the values, lowest first, or write {NOT_APPLICABLE} for a missing one."
        row = sheet.numbers[column.where(lambda text: fold(text) in words).argmax()]
        listed = ", ".join(spelling[word] for word in words[:10])
        raise FileError(sheet.source, [f'row {row}: "{name}" is {level}, but holds words ({listed}). {advice}'])
    chosen = set(map(number_or_word, sheet.take(by_person(sheet))["value"].used())) & set(spelling)
    steps = [number for number in chosen if isinstance(number, int)]
    if level != "nominal" and whole and steps and max(steps) - min(steps) <= WIDEST_FILLED:
        chosen |= set(range(min(steps), max(steps)))
        numbers = sorted({*numbers, *range(min(steps), max(steps))})
    values: list[Value] = [*numbers, *(spelling[word] for word in words)]
    # Two words need no order, but neither is then known to be the higher.
    return Scale("nominal" if words else level, values, np.array([key in chosen for key in [*numbers, *words]], bool))


def _indices(name: str, sheet: Sheet, values: Sequence[Value]) -> Ints:
    exact = {str(value): index for index, value in enumerate(values)}
    loose = {number_or_word(text): index for text, index in exact.items()}

    def index_of(text: str) -> int:
        if text in exact:
            return exact[text]
        return loose.get(number_or_word(text), _not_a_value(text))

    column = sheet["value"]
    found = column.numbered(index_of)
    allowed = ", ".join(exact)
    sheet.refuse(found == UNKNOWN, lambda row: f'"{name}" takes one of {allowed}, not "{column[row]}"')
    return found


def _sides(sheet: Sheet) -> Ints:
    """On winners' names, even coin flips agree. So `first` is the system whose name sorts first."""
    value, system, other = sheet["value"], sheet["system"], sheet["other_system"]
    rank = {name: index for index, name in enumerate(sorted({*system.used(), *other.used()}))}
    winner, one, two = (column.numbered(lambda text: rank.get(text, -1)) for column in (value, system, other))
    sheet.refuse((one < 0) | (two < 0), lambda row: "a pairwise rating needs a system and an other_system")
    rest = value.numbered(lambda text: 2 if fold(text) == "tie" else _not_a_value(text))
    sides = np.select([winner == np.minimum(one, two), winner == np.maximum(one, two)], [0, 1], rest)
    sheet.refuse(sides == UNKNOWN, lambda row: f'"{value[row]}" is not {system[row]}, {other[row]} or tie')
    return sides


def _tags(name: str, sheet: Sheet) -> Iterator[tuple[str, Scale, Ints]]:
    column, lists = sheet["value"], _lists(sheet, "value")
    tags = _options(sheet) or sorted({tag for chosen in lists.values() for tag in chosen})
    if len(tags) > MOST_TAGS:
        raise FileError(sheet.source, [f'"{name}" has {len(tags):,} different tags, and the most is {MOST_TAGS}'])
    known = set(tags)
    stray = column.where(lambda text: not known.issuperset(lists.get(text, [])))
    sheet.refuse(stray, lambda row: f'"{name}" takes tags from {", ".join(tags)}, not {column[row]}')
    for tag in tags:
        marked = {text: int(tag in chosen) for text, chosen in lists.items()}
        indices = np.array([marked.get(text, MISSING) for text in column.texts.tolist()], np.int64)
        yield f"{name}: {tag}", _declared("nominal", ["no", "yes"]), indices[column.codes]
