"""A definition's input variables, as a flow's."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from prepline.errors import PreplineError
from prepline.expressions.variables import NAME, read_value
from prepline.importers.dpe.definition import Record
from prepline.importers.dpe.fields import DATA_TYPES, UNKNOWN, Type
from prepline.importers.dpe.values import Value

_TYPES = {
    "text": "text",
    "numeric": "number",
    "number": "number",
    "date": "date",
    "datetime": "datetime",
    "boolean": "boolean",
    "filter": "filter",
    "expression": "expression",
    "fileidentifier": "file",
}


@dataclass
class Parameter:
    record: Record
    translated: Value | None = None  # the default of an Expression variable
    file: str | None = None  # the default of a FileIdentifier variable, once its file is found

    @property
    def name(self) -> str:
        name = self.record.needed("name")
        if not NAME.fullmatch(name):
            raise PreplineError(f'the variable name "{name}" may hold only letters, digits and _.')
        return name

    @property
    def type(self) -> str:
        return _TYPES.get(self.record.text("dataType").lower(), "text")

    @property
    def value_type(self) -> Type:
        return {name.lower(): type for name, type in DATA_TYPES.items()}.get(self.type, UNKNOWN)

    @property
    def given(self) -> str:
        return self.record.verbatim("defaultValue")

    @property
    def formula(self) -> str:
        return self.given.strip() if self.type == "expression" else ""

    @property
    def default(self) -> str | None:
        if self.type == "expression":
            return self.translated.text if self.translated else None
        if self.type == "file":
            return self.file
        if self.type == "date":
            return _iso_date(self.given.strip()) or None
        return (self.given if self.type == "text" else self.given.strip()) or None

    def settings(self) -> dict[str, Any]:
        label, description = self.record.text("label"), self.record.text("description")
        settings = {
            "type": self.type,
            "default": self.default,
            "label": label if label != self.name else None,
            "description": "\n".join(filter(None, [description, *self.remarks()])),
        }
        return {key: value for key, value in settings.items() if value}

    def remarks(self) -> Iterator[str]:
        declared = self.record.text("dataType")
        if declared.lower() not in _TYPES:
            yield f'Its type "{declared}" is taken as text.'
        if self.type == "expression":
            yield "A value for it is a Prepline expression, such as Amount * $Rate."
        if self.given.strip() and self.default is None:
            yield f"Its default in Salesforce is left out: {self.given.strip()}"
        elif self.type == "date" and self.default != (self.given.strip() or None):
            yield f"Its default {self.given.strip()} is taken as {self.default}."
        elif self.default:
            try:
                read_value(self.type, self.default)
            except PreplineError as error:
                yield f"Its default needs mending: {error.message}"


def _iso_date(text: str) -> str:
    """Salesforce's own samples also spell a date as 26-09-2023, and as its midnight."""
    with suppress(ValueError):
        day_first = datetime.strptime(text, "%d-%m-%Y").date()
        if day_first.day > 12:  # otherwise either could be the month
            return day_first.isoformat()
    return re.sub(r"[T ]00:00:00(\.0+)?(Z|\+00:?00)?$", "", text)
