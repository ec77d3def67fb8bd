"""A test's file: source rows, variable values and a clock, with the rows that they must give."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from prepline.errors import PreplineError, plural
from prepline.flow.yaml_file import read_yaml, write_yaml
from prepline.settings import Model, as_written, validate

FORMAT_VERSION = 1
VERSION_KEY = "prepline_test"
MOST_SOURCE_ROWS = 500
MOST_EXPECTED_ROWS = 2_000
MOST_BYTES = 1_000_000

Row = list[str | None]
_PLAIN = re.compile(r"(?!(?i:null)$)-?\w(?:[\w .+@/()-]|:(?=\w))*(?<! )")
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_EXPECTED_PART = re.compile(r"^expected:.*\n(?:[ \t].*\n|[ \t]*\n(?=\s*^[ \t]))*", re.MULTILINE)


class TooLarge(PreplineError):
    """A test would hold more than its limits allow."""


class Rows(Model):
    columns: dict[str, str] = Field(min_length=1)
    rows: list[Row] = Field([])

    @model_validator(mode="after")
    def _has_whole_rows(self) -> Self:
        for number, row in enumerate(self.rows, 1):
            if len(row) != len(self.columns):
                raise ValueError(
                    f"row {number} has {plural(len(row), 'value')}, for "
                    f"{plural(len(self.columns), 'column')}. Write null for a missing value, and "
                    "put quotes around text that holds a comma."
                )
        return self


class SourceRows(Rows):
    """Its columns have the engine's exact types."""

    # Where each row stood in its source. A random sample draws by that.
    positions: list[int] | None = None

    @model_validator(mode="after")
    def _has_a_position_for_each(self) -> Self:
        if self.positions is not None and len(set(self.positions)) != len(self.rows):
            raise ValueError("give each row a position of its own, or remove `positions`.")
        return self


class Expected(Rows):
    """Its columns have the types that users see."""

    in_order: bool = True


class Fixture(Model):
    prepline_test: Literal["1"] = "1"
    description: str | None = None
    node: str
    now: AwareDatetime
    variables: dict[str, str | list[str] | dict[str, Any]] = Field({})
    sources: dict[str, SourceRows] = Field({})
    expected: Expected

    @classmethod
    def from_text(cls, text: str) -> Self:
        data = read_yaml(text)
        version = data.get(VERSION_KEY) if isinstance(data, dict) else None
        if version is None:
            raise PreplineError(f'a test starts with "{VERSION_KEY}: {FORMAT_VERSION}".')
        if version != str(FORMAT_VERSION):
            raise PreplineError(
                f'this test has the format "{VERSION_KEY}: {version}", but this Prepline reads '
                f"format {FORMAT_VERSION}. Upgrade Prepline."
            )
        return validate(cls, data)

    @property
    def source_rows(self) -> int:
        return sum(len(source.rows) for source in self.sources.values())

    def to_text(self) -> str:
        top = {VERSION_KEY: self.prepline_test, "description": self.description, "node": self.node}
        top |= {"now": self.now.isoformat()}
        said = {key: value for key, value in (top | {"variables": self.variables}).items() if value}
        lines = ["sources:"] if self.sources else []
        for name, source in self.sources.items():
            lines += [f"  {scalar(name)}:", *(f"    {line}" for line in _lines(source))]
        body = "".join(f"{line}\n" for line in lines)
        return write_yaml(as_written(said)) + body + _expected_part(self.expected)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise PreplineError(f"a test holds at most {MOST_BYTES // 1_000_000} MB.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise PreplineError(f"cannot read the test: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise PreplineError("this is not UTF-8 text. Save the test as UTF-8.") from None


def require_small(text: str) -> str:
    if len(text.encode()) > MOST_BYTES:
        raise TooLarge(f"these rows take more than {MOST_BYTES // 1_000_000} MB, a test's limit.")
    return text


def with_expected(text: str, fixture: Fixture, expected: Expected) -> str:
    """The test's text with other expected rows. The rest stays as it is, comments too."""
    updated, part = fixture.model_copy(update={"expected": expected}), _expected_part(expected)
    spliced = _EXPECTED_PART.sub(lambda _: part, text.rstrip("\n") + "\n", count=1)
    try:
        return spliced if Fixture.from_text(spliced) == updated else updated.to_text()
    except PreplineError:  # it was laid out by hand in some other way
        return updated.to_text()


def _expected_part(expected: Expected) -> str:
    return "expected:\n" + "".join(f"  {line}\n" for line in _lines(expected))


def _lines(table: Rows) -> Iterator[str]:
    """Each row on a line of its own however long, so that a change shows in version control."""
    columns = (f"{scalar(name)}: {scalar(type)}" for name, type in table.columns.items())
    yield f"columns: {{{', '.join(columns)}}}"
    if isinstance(table, Expected) and not table.in_order:
        yield "in_order: false"
    if isinstance(table, SourceRows) and table.positions is not None:
        yield f"positions: {table.positions}"
    yield "rows:" if table.rows else "rows: []"
    yield from (f"  - [{', '.join(map(scalar, row))}]" for row in table.rows)


def scalar(text: str | None) -> str:
    if text is None:
        return "null"
    if _PLAIN.fullmatch(text):
        return text
    return '"' + "".join(map(_escaped, text)) + '"'


def _escaped(character: str) -> str:
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
