"""Variables: their definitions, and the values that one preview or run gives them."""

import glob
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import Field
from sqlglot import exp

from prepline.errors import MissingValue, PreplineError, each, unknown
from prepline.expressions import literals
from prepline.expressions.filter_variable import FilterValue, read_filter
from prepline.expressions.parse import parse_expression
from prepline.settings import Model, as_written

VariableType = Literal[
    "text", "number", "date", "datetime", "boolean", "filter", "expression", "file"
]
NAME = re.compile(r"[^\W\d]\w*")
IN_TEMPLATE = re.compile(r"\$\{([^}]*)\}")
# The clock is read like a variable, so that it enters fingerprints in the same way.
NOW, TODAY = "#now", "#today"

_READERS: dict[str, Callable[[str], literals.Scalar]] = {
    "number": literals.read_number,
    "date": literals.read_date,
    "datetime": literals.read_datetime,
    "boolean": literals.read_boolean,
}


class Variable(Model):
    type: VariableType = Field(description="What kind of value it holds.")
    default: str | list[str] | dict[str, Any] | None = Field(
        None, description="The value used when none is given."
    )
    label: str | None = Field(None, description="The name shown in the designer.")
    description: str | None = Field(None, description="A hint for whoever gives the value.")


@dataclass(frozen=True)
class Value:
    type: str
    # None stands in for a missing value while a flow is only being checked.
    value: literals.Scalar | FilterValue | None
    listed: tuple[str, ...] | None = None  # for text that was given as a list

    @property
    def items(self) -> list[str]:
        """Text as the list that `in` tests."""
        if self.listed is not None:
            return list(self.listed)
        return literals.split_list(str(self.value))


def read_value(type: str, given: Any) -> Value:
    if isinstance(given, float):
        given = Decimal(repr(given))
    written = as_written(given)
    if type == "filter" and isinstance(written, str | dict):
        return Value(type, read_filter(written))
    if type == "text" and isinstance(written, list) and all(isinstance(i, str) for i in written):
        return Value(type, ",".join(written), tuple(written))
    if not isinstance(written, str):
        raise PreplineError(f"{given!r} is not a {type} value.")
    if type == "expression":
        parse_expression(written)
    if type == "file" and not written.strip():
        raise PreplineError("the path is empty. Name a file.")
    return Value(type, _READERS[type](written) if type in _READERS else written)


class Values:
    """Reads each value when it is first needed, and notes which ones each step reads."""

    def __init__(
        self,
        definitions: Mapping[str, Variable | PreplineError],
        given: Mapping[str, Any] | None = None,
        *,
        time_zone: str = "UTC",
        now: datetime | None = None,
        may_be_missing: bool = False,
    ) -> None:
        self._definitions = definitions
        self._given = {name: value for name, value in (given or {}).items() if value is not None}
        self._may_be_missing = may_be_missing
        now = now or datetime.now(UTC)
        zone = UTC if time_zone == "UTC" else ZoneInfo(time_zone)
        self._values = {
            NOW: Value("datetime", now),
            TODAY: Value("date", now.astimezone(zone).date()),
        }
        self._readers: list[dict[str, Value]] = []

    def check_given(self) -> None:
        """Refuse unknown names and bad values."""
        each(self._given, self._check)

    def check_all(self) -> None:
        """Refuse unknown names, bad values and missing ones."""
        each(dict.fromkeys([*self._given, *self._definitions]), self._check)

    def _check(self, name: str, within: tuple[str, ...] = ()) -> None:
        value = self.get(name)
        if name in within:
            raise refers_to_itself([*within, name])
        if value.type == "expression" and isinstance(value.value, str):
            for used in parse_expression(value.value).find_all(exp.Placeholder):
                if used.name not in self._definitions:
                    cause = unknown("variable", used.name, self._definitions)
                    raise PreplineError(f'variable "{name}": {cause}')
                if used.name in self._given or self._default(used.name) is not None:
                    self._check(used.name, (*within, name))

    def get(self, name: str) -> Value:
        if name not in self._values:
            self._values[name] = self._read(name)
        for reader in self._readers:
            reader[name] = self._values[name]
        return self._values[name]

    def as_given(self, name: str) -> object:
        """The value as it was written, for passing on."""
        return None if self.get(name).value is None else self._given.get(name, self._default(name))

    def for_subflow(
        self, definitions: Mapping[str, Variable | PreplineError], given: Mapping[str, Any]
    ) -> "Values":
        inner = Values(definitions, given, may_be_missing=self._may_be_missing)
        inner._values |= {name: self._values[name] for name in (NOW, TODAY)}
        return inner

    def _default(self, name: str) -> object:
        return getattr(self._definitions[name], "default", None)

    def _read(self, name: str) -> Value:
        if name not in self._definitions:
            raise PreplineError(unknown("variable", name, self._definitions))
        definition = self._definitions[name]
        if isinstance(definition, PreplineError):
            raise PreplineError(str(definition))
        given = self._given.get(name, definition.default)
        if given is None:
            if self._may_be_missing:
                return Value(definition.type, None)
            raise self.missing(name)
        try:
            return read_value(definition.type, given)
        except PreplineError as error:
            raise PreplineError(f'variable "{name}": {error}') from None

    def missing(self, name: str) -> MissingValue:
        return MissingValue(
            f'variable "{name}" has no value. Give it one (--var {name}=VALUE), or a default.'
        )

    @contextmanager
    def recording(self) -> Iterator[dict[str, Value]]:
        """Collects the values that are read inside."""
        self._readers.append({})
        try:
            yield self._readers[-1]
        finally:
            self._readers.pop()

    def fill(self, template: str, *, as_path: bool = False, as_pattern: bool = False) -> str:
        """Replace each `${name}` in a path or table name."""

        def spelt(match: re.Match[str]) -> str:
            name, value = match[1], self.get(match[1])
            if value.value is None:
                raise self.missing(name)
            if value.type in ("filter", "expression"):
                raise PreplineError(f'the {value.type} variable "{name}" cannot be part of a name.')
            text = _in_a_name(value.value)
            if value.type == "file":
                return text
            if as_path and re.search(r"[/\\:\0]|\.\.", text):
                raise PreplineError(
                    f'variable "{name}": "{text}" cannot be part of a path, because it holds '
                    '"..", a slash or a colon. Only a variable of type file may name a folder.'
                )
            return glob.escape(text) if as_pattern else text

        return IN_TEMPLATE.sub(spelt, template)


def _in_a_name(value: object) -> str:
    match value:
        case datetime():
            return value.isoformat().replace(":", "-")  # Windows allows no colon in a file name
        case Decimal():
            return f"{value:f}"
        case date():
            return value.isoformat()
    return str(as_written(value))


def refers_to_itself(names: list[str]) -> PreplineError:
    path = " -> ".join(f"${name}" for name in names)
    return PreplineError(f'variable "{names[-1]}" refers to itself: {path}. Break the loop.')


def from_working_folder(
    definitions: Mapping[str, Variable | PreplineError], given: Mapping[str, Any] | None
) -> tuple[dict[str, Any], list[Path]]:
    """The values with their files made absolute, as a command line means them, and those files."""
    files = {
        name: Path(value).expanduser().absolute()
        for name, value in (given or {}).items()
        if getattr(definitions.get(name), "type", None) == "file"
        and isinstance(value, str | Path)
        and str(value).strip()
    }
    return {**(given or {}), **files}, list(files.values())
