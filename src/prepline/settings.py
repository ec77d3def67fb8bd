"""The base of every settings model, and the field types that say what a setting refers to.

Checks, renames and the designer's forms all work from these types, so an operator that uses them
needs no code for any of the three.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from prepline.errors import PreplineError, Problems, unknown

Location = tuple[str | int, ...]
Parsed = TypeVar("Parsed", bound=BaseModel)


class Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=False,
    )


@dataclass(frozen=True)
class Refers:
    """Marks what a text setting holds. In the JSON Schema it is `x-kind` and `x-input`."""

    kind: Literal["node", "column", "new_column", "expression", "variable", "template", "code"]
    # For a column or expression: the setting that names the node whose columns it uses, or
    # None for the node's own columns. For code: its language.
    of: str | None = "input"

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return handler(schema) | {"x-kind": self.kind, "x-input": self.of}


NodeRef = Annotated[str, Refers("node", None)]
ColumnName = Annotated[str, Refers("column")]
OwnColumnName = Annotated[str, Refers("column", None)]
NewColumnName = Annotated[str, Field(min_length=1), Refers("new_column", None)]
Expression = Annotated[str, Refers("expression")]
VariableName = Annotated[str, Refers("variable", None)]
Template = Annotated[str, Field(min_length=1), Refers("template", None)]


@dataclass(frozen=True)
class Reference:
    location: Location
    refers: Refers
    text: str
    is_key: bool = False  # the text is a mapping's key, and the last part of `location`

    @property
    def setting(self) -> str:
        return setting_name(self.location)


def setting_name(location: Location) -> str:
    """`conditions.2.column`: items count from 1, as in a filter's logic."""
    return ".".join(str(part + 1) if isinstance(part, int) else part for part in location)


@cache
def fields_of(model: type[BaseModel]) -> dict[str, Any]:
    """Each key of the model as a file spells it, with its annotation."""
    hints = get_type_hints(model, include_extras=True)
    return {field.alias or name: hints[name] for name, field in model.model_fields.items()}


def _parts(annotation: Any, data: object, at: Location) -> Iterator[tuple[Any, object, Location]]:
    """Every value in `data` with its annotation. Data of the wrong shape is passed over."""
    yield annotation, data, at
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        yield from _parts(arguments[0], data, at)
    elif origin in (Union, UnionType):
        for choice in arguments:
            yield from _parts(choice, data, at)
    elif origin is list and isinstance(data, list):
        for index, item in enumerate(data):
            yield from _parts(arguments[0], item, (*at, index))
    elif origin is dict and isinstance(data, Mapping):
        for key, item in data.items():
            yield from _parts(arguments[0], _Key(key), (*at, key))
            yield from _parts(arguments[1], item, (*at, key))
    elif _is_model(annotation) and isinstance(data, Mapping):
        for key, field in fields_of(annotation).items():
            if key in data:
                yield from _parts(field, data[key], (*at, key))


class _Key(str):
    pass


def _is_model(annotation: Any) -> bool:
    is_class = isinstance(annotation, type) and get_origin(annotation) is None
    return is_class and issubclass(annotation, BaseModel)


def references(model: type[BaseModel], data: object) -> list[Reference]:
    """What these settings refer to. They need not be valid, so broken nodes can be edited too."""
    return [
        Reference(location, mark, str(value), isinstance(value, _Key))
        for annotation, value, location in _parts(model, data, ())
        if isinstance(value, str)
        for mark in getattr(annotation, "__metadata__", ())
        if isinstance(mark, Refers)
    ]


def without_defaults(model: type[BaseModel], data: Any) -> Any:
    """Take the settings that say no more than their default out of `data`, in place."""
    for annotation, value, _ in list(_parts(model, data, ())):
        if _is_model(annotation) and isinstance(value, dict):
            for name, field in annotation.model_fields.items():
                key = field.alias or name
                if key in value and not field.is_required():
                    default = field.get_default(call_default_factory=True)
                    if as_written(value[key]) == as_written(default):
                        del value[key]
    return data


def as_written(value: Any) -> Any:
    """Settings as a flow file holds them: every scalar but null is text."""
    if isinstance(value, Mapping):
        return {as_written(key): as_written(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_written(item) for item in value]
    if isinstance(value, bool):
        return "true" if value else "false"
    return None if value is None else str(value)


def validate(model: type[Parsed], data: object, within: Location = ()) -> Parsed:
    """Build the model, or raise every problem with its setting."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        parts = list(_parts(model, data, ()))
        found: dict[str, PreplineError] = {}
        for details in error.errors():
            location = _real_location(details, data)
            setting = setting_name((*within, *location))
            words = _wording(details, location, parts)
            if details["input"] is None and details["type"] in ("extra_forbidden", "string_type"):
                words += " Inside { }, a comma ends a value, so text that holds one needs quotes."
            problem = PreplineError(words, setting=setting or None)
            found.setdefault(setting, problem)  # a union reports once for each of its choices
        raise Problems(found.values()) from None


def _real_location(details: ErrorDetails, data: Any) -> Location:
    """Without the names that pydantic adds for the choices of a union."""
    location: list[str | int] = []
    for part in details["loc"]:
        if (isinstance(data, Mapping) and part in data) or (
            isinstance(data, list) and isinstance(part, int)
        ):
            location.append(part)
            data = data[part]  # type: ignore[index]
    return (*location, details["loc"][-1]) if details["type"] == "missing" else tuple(location)


def _wording(
    details: ErrorDetails, location: Location, parts: list[tuple[Any, object, Location]]
) -> str:
    given = details["input"]
    match details["type"]:
        case "missing":
            return "this setting is needed."
        case "extra_forbidden":
            owners = [a for a, _, at in parts if at == location[:-1] and _is_model(a)]
            return unknown("setting", str(location[-1]), fields_of(owners[0]) if owners else [])
        case "literal_error" if isinstance(given, str):
            literals = [a for a, _, at in parts if at == location and get_origin(a) is Literal]
            return unknown("choice", given, [str(c) for a in literals for c in get_args(a)])
        case "value_error":
            return str(details["ctx"]["error"])
        case "model_type" | "dict_type":
            models = [a for a, _, at in parts if at == location and _is_model(a)]
            fields = models[0].model_fields.items() if models else ()
            needed = [f"{one.alias or key}: ..." for key, one in fields if one.is_required()]
            example = ", ".join(needed) or "name: value"
            return f"this should be a mapping, such as {{{example}}}, not {given!r}."
        case "list_type":
            return f"this should be a list, such as [a, b], not {given!r}."
        case "too_short" | "string_too_short":
            return "this cannot be empty."
    wanted = details["msg"].replace("Input should", "this should").split(", unable to")[0]
    shown = "empty" if given is None else repr(given)
    return f"{wanted.replace('a valid string', 'text')}, not {shown}."
