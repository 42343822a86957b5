"""The base of everything that an eval file can say."""

from collections.abc import Iterable
from importlib import import_module
from typing import Annotated, Any, Union

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema, StringConstraints, model_validator

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in known:
                    raise ValueError(f'unknown key "{key}". {_hint(str(key), known)}')
        return given


class Typed(Model):
    """A check or a criterion. Each subclass narrows `type` to one word, which is also its default."""

    type: str


def _hint(key: str, known: list[str]) -> str:
    from difflib import get_close_matches

    nearest = get_close_matches(key.lower(), known, n=1)
    return f'Did you mean "{nearest[0]}"?' if nearest else f"The keys are {', '.join(known)}."


def load_types(package: str, paths: Iterable[str]) -> dict[str, Any]:
    """The classes at paths such as "exact.Exact", by the `type` that names each in an eval file."""
    types = {}
    for path in paths:
        module, name = path.split(".")
        model = getattr(import_module(f"{package}.{module}"), name)
        types[model.model_fields["type"].default] = model
    return types


def one_of(types: dict[str, Any]) -> GetPydanticSchema:
    """An annotation by which a table is read as the class that its `type` names."""
    union: Any = Annotated[Union[*types.values()], Field(discriminator="type")]
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(union))
