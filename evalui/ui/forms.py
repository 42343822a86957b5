"""A form for any part of an eval file, drawn from its model's JSON Schema. A new kind of part needs no code here."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import Any, TypeVar

import streamlit as st
from pydantic import ValidationError

from evalui.errors import EvaluiError
from evalui.llm.prices import MODELS
from evalui.model import Model
from evalui.records import fingerprint, listed, text_of
from evalui.ui import captions, kit

Part = TypeVar("Part", bound=Model)
SHORT = 210  # pixels


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    help: str | None
    key: str
    shapes: list[dict[str, Any]]  # what it can hold, other than nothing
    default: Any
    required: bool
    columns: Sequence[str]  # of the cases, for a field that names some

    @property
    def shape(self) -> dict[str, Any]:
        return self.shapes[0]

    @property
    def placeholder(self) -> str:
        return captions.UNSET.get(self.name, "Not set")


Widget = Callable[[Field, Any], Any]  # draws a field with its value, and gives the value as edited


def form(
    model: type[Model],
    given: Mapping[str, Any],
    key: str,
    *,
    main: Sequence[str],
    rare: Sequence[str] | None = None,
    hidden: Collection[str] = (),
    columns: Sequence[str] = (),
) -> dict[str, Any]:
    """`given` as edited, in the eval file's shape. The `rare` fields, by default all the others, are folded away."""
    key = f"{key} {fingerprint(given)}"  # so that what was stored since shows at once
    fields = _fields(model, _schema(model), key, columns)
    if rare is None:
        rare = [name for name in fields if name not in (*main, "type")]
    values = _rows([fields[name] for name in main if name not in hidden], given)
    if folded := [fields[name] for name in rare if name not in hidden]:
        in_use = ", ".join(field.label.lower() for field in folded if field.name in given)
        with st.expander(f"More settings ({in_use})" if in_use else "More settings", type="compact"):
            values |= _rows(folded, given)
    return _set_only({**given, **values})


def own_fields(model: type[Model], base: type[Model]) -> list[str]:
    """What one kind of check or criterion adds to those that all have."""
    return [field.alias or name for name, field in model.model_fields.items() if name not in base.model_fields]


def valid(model: type[Part], draft: Mapping[str, Any]) -> Part:
    """Raises EvaluiError, naming each field as the form does."""
    try:
        return model.model_validate(dict(draft))
    except ValidationError as error:
        problems = {}  # one for each field, though it may fit none of several shapes
        for found in error.errors():
            cause = "this is needed" if found["type"] == "missing" else found["msg"].removeprefix("Value error, ")
            label = captions.of(model, str(found["loc"][0]))[0] if found["loc"] else ""
            problems[label] = f"{label}: {cause}" if label else cause
        raise EvaluiError("\n".join(problems.values())) from None


@cache
def _schema(model: type[Model]) -> dict[str, Any]:
    return model.model_json_schema()


def _fields(model: type[Model], schema: dict[str, Any], key: str, columns: Sequence[str]) -> dict[str, Field]:
    fields = {}
    for name, about in schema["properties"].items():
        label, tip = captions.of(model, name)
        shapes = [shape for shape in about.get("anyOf", [about]) if shape.get("type") != "null"]
        if reference := shapes[0].get("$ref"):  # a part within the part, with fields of its own
            inner = _schema(model)["$defs"][reference.rpartition("/")[2]]
            shapes = [{"type": "part", "model": model, "schema": inner}]
        required = name in schema.get("required", ())
        fields[name] = Field(name, label, tip or None, f"{key} {name}", shapes, about.get("default"), required, columns)
    return fields


def _set_only(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _rows(fields: Iterable[Field], given: Mapping[str, Any]) -> dict[str, Any]:
    """Neighbouring ticks share a row, and so do short boxes. None stands for a field that is left at its default."""
    rows: dict[Widget, str] = {_tick: "ticks", _choice: "short", _text: "short", _number: "short"}
    values = {}
    for row, neighbours in groupby(fields, lambda field: rows.get(_widget(field))):
        with st.container(horizontal=row is not None):
            for field in neighbours:
                value = _widget(field)(field, given.get(field.name, field.default))
                values[field.name] = None if value in (field.default, "", [], {}) else value
    return values


def _widget(field: Field) -> Widget:
    if field.name in captions.LONG:
        return _long
    if isinstance(field.default, bool):
        return _tick
    kind = field.shape["type"]
    if "enum" in field.shape or kind == "boolean" or field.name in ("model", *captions.COLUMNS):
        return _columns if kind == "array" else _choice
    by_kind: dict[str, Widget] = {"part": _part, "array": _lines, "object": _conditions, "string": _text}
    return by_kind.get(kind, _number)


def _tick(field: Field, value: Any) -> Any:
    return st.checkbox(field.label, value, key=field.key, help=field.help)


def _text(field: Field, value: Any) -> Any:
    return st.text_input(field.label, text_of(value), key=field.key, help=field.help, width=SHORT)


def _long(field: Field, value: Any) -> Any:
    shown = text_of(value)
    if field.name == "pattern" and "\n" not in shown:  # where a stray line break would change what it matches
        return st.text_input(field.label, shown, key=field.key, help=field.help)
    typed = st.text_area(field.label, shown, key=field.key, help=field.help, height="content")
    return value if typed == shown else typed


def _number(field: Field, value: Any) -> Any:
    """A share is shown as a percentage."""
    shape = field.shape
    whole = shape["type"] == "integer"
    is_share = not whole and shape.get("maximum") == 1

    def shown(figure: float | None) -> Any:
        if figure is None:
            return None
        return int(figure) if whole else figure * (100.0 if is_share else 1.0)

    typed = st.number_input(
        f"{field.label}, %" if is_share else field.label,
        min_value=shown(shape.get("minimum", shape.get("exclusiveMinimum"))),
        max_value=shown(shape.get("maximum")),
        value=_clearable(field, shown(value)),
        step=1 if whole else 1.0,
        format=None if whole else "%g",
        key=field.key,
        help=field.help,
        placeholder=field.placeholder,
        width=SHORT,
    )
    if typed == shown(value):
        return value
    return typed / 100 if is_share and typed is not None else typed


def _clearable(field: Field, value: Any) -> Any:
    """Streamlit lets a widget be emptied only if it starts empty, so an optional value goes in by its key."""
    if field.default is not None or field.required:
        return value
    st.session_state.setdefault(field.key, value)
    return None


def _choice(field: Field, value: Any) -> Any:
    fixed = [True, False] if field.shape["type"] == "boolean" else field.shape.get("enum")
    options = list(fixed or (MODELS if field.name == "model" else field.columns))
    if value is not None and value not in options:
        options.append(value)
    start = _clearable(field, value)
    return st.selectbox(
        field.label,
        options,
        index=None if start is None else options.index(start),
        format_func=lambda option: captions.OPTIONS.get(option, str(option)) if fixed else option,
        key=field.key,
        help=field.help,
        placeholder=field.placeholder,
        accept_new_options=field.name == "model" or len(field.shapes) > 1,
        width=SHORT,
    )


def _columns(field: Field, value: Any) -> Any:
    options = list(dict.fromkeys([*field.columns, *value]))
    return st.multiselect(
        field.label, options, list(value), key=field.key, help=field.help, placeholder="None", wrap=True
    )


def _lines(field: Field, value: Any) -> Any:
    shown = "\n".join(text_of(entry).replace("\n", r"\n") for entry in value or ())
    typed = st.text_area(f"{field.label}, one a line", shown, key=field.key, help=field.help, height="content")
    lines = [line for line in typed.splitlines() if line.strip()]
    if field.name == "stop_sequences":
        lines = [line.replace(r"\n", "\n") for line in lines]
    return value if typed == shown else lines


def _conditions(field: Field, value: Any) -> Any:
    """For each column that is chosen, the values that it may hold."""
    conditions = {}
    for column in _columns(field, value):
        before = value.get(column, [])
        box = replace(field, label=f"Values of {kit.plain(column)}", help=None, key=f"{field.key} {column}")
        if typed := _lines(box, listed(before)):
            conditions[column] = before if typed == listed(before) else typed
        else:
            st.caption("Without a value, the column is not looked at.")
    return conditions


def _part(field: Field, value: Any) -> Any:
    st.caption(field.label, help=field.help)
    inner = _fields(field.shape["model"], field.shape["schema"], field.key, field.columns)
    return _set_only(_rows(inner.values(), value or {}))
