"""JSON and JSON lines. Nested objects become dotted columns.

The engine would pass numbers through floats, so it reads a flat copy in which they are text.
"""

import copy
import json
import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, family
from prepline.connectors.readers import header, parts
from prepline.connectors.readers.files import File, literal
from prepline.connectors.readers.guess import Hints, Origin, guess
from prepline.connectors.readers.json_records import Number, Records, as_text
from prepline.connectors.readers.parts import Copy, Part, Scan, field_name, option
from prepline.connectors.readers.settings import ReadSettings
from prepline.connectors.readers.text import Text
from prepline.connectors.source import Site
from prepline.engines.duckdb import EngineError
from prepline.errors import PreplineError
from prepline.expressions.reading import case

_ENCODE = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
OBJECT_SIZE = 1 << 24  # the engine's own limit, which a larger record raises


@dataclass
class _Key:
    """One key, at one depth."""

    name: str
    index: int = -1
    column: str = ""
    children: dict[str, "_Key"] = field(default_factory=dict)
    repeat: "_Key | None" = None  # the same key again, in one object
    last_row: int = -1
    types: set[type] = field(default_factory=set)
    item_types: set[type] = field(default_factory=set)
    items: dict[object, str] = field(default_factory=dict)  # a number of each shape in its lists
    outgrows_floats: bool = False


class _Flat:
    """A copy of the first records, with what was learnt from them."""

    def __init__(
        self,
        text: Text,
        site: Site,
        *,
        budget: int | None = None,
        rows: int | None = None,
        expected: Iterable[str] = (),
    ) -> None:
        self.copy, self.keys, self.rows, self.longest = Copy(site), list[_Key](), 0, 0
        self.sample: list[dict[str, Any]] = []
        self.is_whole, self._root, self._file = False, _Key(""), text.file
        records = Records(text)
        try:
            with self.copy.path.open("w", encoding="utf-8") as target:
                for record in records:
                    row: dict[str, Any] = {}
                    self._add(
                        record if type(record) is tuple else (("value", record),), self._root, row
                    )
                    self.longest = max(self.longest, target.write(_ENCODE(row) + "\n"))
                    self.rows += 1
                    if budget:
                        self.sample.append(row)
                    if self.rows == rows or (budget and records.characters_read > budget):
                        break
                else:
                    self.is_whole = True
        except UnicodeEncodeError as error:
            half = ascii(error.object[error.start])
            raise PreplineError(
                f"{text.file} has {half}, which is half a character. Mend it."
            ) from None
        except RecursionError:
            raise PreplineError(f"{text.file} is nested too deeply to read as a table.") from None
        except OSError as error:
            raise PreplineError(
                f"cannot make a working copy of {text.file}: {error.strerror}."
            ) from None
        if not self.rows:  # records carry the names, so without any only the flow knows them
            self._add(tuple((name, None) for name in expected), self._root, {})
        self.notices, self.characters = records.notices, records.characters_read

    def _add(self, pairs: tuple[tuple[str, Any], ...], parent: _Key, row: dict[str, Any]) -> None:
        for name, value in pairs:
            key = parent.children.get(name)
            if key is None:
                dotted = name if parent is self._root else f"{parent.name}.{name}"
                key = parent.children[name] = self._new(dotted)
            while key.last_row == self.rows:
                key.repeat = key.repeat or self._new(key.name)
                key = key.repeat
            key.last_row, kind = self.rows, type(value)
            if kind is tuple:
                self._add(value, key, row)
            elif value is not None:
                key.types.add(kind)
                if kind is list:
                    row[f"l{key.index}"] = [self._item(key, item) for item in value]
                else:
                    row[key.column] = as_text(value) if kind is bool else value

    def _new(self, name: str) -> _Key:
        self.keys.append(_Key(name, len(self.keys), field_name(len(self.keys))))
        parts.check_width(len(self.keys), self._file)
        return self.keys[-1]

    @staticmethod
    def _item(key: _Key, item: Any) -> str | None:
        if item is None:
            return None
        key.item_types.add(type(item))
        if type(item) is Number:
            shape = (len(item), item.find("."), "e" in item.lower(), item[0] == "-")
            key.items[shape] = max(item, key.items.get(shape, ""))
            if (len(item) > 15 or shape[2]) and not _is_a_float(item):
                key.outgrows_floats = True
        return item if isinstance(item, str) else as_text(item)

    def columns(self) -> list[_Key]:
        """In the file's order, with an object's keys together. An object is no column itself."""
        found: list[_Key] = []

        def visit(key: _Key | None) -> None:
            while key:
                found.extend([key] if key.types or not key.children else [])
                for child in key.children.values():
                    visit(child)
                key = key.repeat

        for top in self._root.children.values():
            visit(top)
        return found

    def shape(self) -> list[object]:
        return [(key.name, key.index, _origin(key), _list_type(key)) for key in self.columns()]


def _is_a_float(number: str) -> bool:
    try:
        return Decimal(repr(float(number))) == Decimal(number)
    except InvalidOperation:  # an absurd exponent
        return False


def _origin(key: _Key) -> Origin:
    return Origin.EXACT if key.types & {Number, bool} else Origin.QUOTED


def _list_type(key: _Key) -> str | None:
    if list not in key.types:
        return None
    if key.types == {list} and key.item_types == {bool}:
        return "BOOLEAN[]"
    if key.types == {list} and key.item_types == {Number}:
        type = guess("", Counter(key.items.values()), Hints(origin=Origin.EXACT)).reading.type
        is_rounded = type == "DOUBLE" and key.outgrows_floats
        if type != EMPTY and family(type) == "number" and not is_rounded:
            return f"{type}[]"
    return "VARCHAR[]"


class Nested(Part):
    habit = "json"

    def __init__(
        self, file: File, settings: ReadSettings, site: Site, budget: int, *, format: str
    ) -> None:
        self.file, self._site, self._budget = file, site, budget
        self._text = Text.of(file, settings.encoding)
        self._copying = threading.Lock()
        try:
            head = _Flat(self._text, site, budget=budget, expected=settings.types)
        except UnicodeError:
            self._text = self._text.checked()
            head = _Flat(self._text, site, budget=budget)
        self.detected = {"format": format}
        self._describe(head, head)
        if not site.is_for_previews and not head.is_whole:  # a run reads it all anyway
            self._learn_all()

    def _describe(self, head: _Flat, known: _Flat) -> None:
        """`known` has at least the records of `head`, which has the sample."""
        self._head, self._known, self._keys = head, known, known.columns()
        self._flats: dict[int | None, _Flat | None] = {None: known} if known.is_whole else {}
        names = [key.name for key in self._keys]
        self.names, renamed = header.name_columns(names, len(names), str(self.file))
        self.notices = [*self._text.notices, *known.notices, *renamed]
        values = ([row.get(key.column) for row in head.sample] for key in self._keys)
        self.sample = parts.tally(values, [None])
        self.origins = {index: _origin(key) for index, key in enumerate(self._keys)}
        types = {index: _list_type(key) for index, key in enumerate(self._keys)}
        self.list_types = {index: type for index, type in types.items() if type}
        self.may_gain_columns = not known.is_whole
        self.is_whole, self.sampled_rows = head.is_whole, head.rows
        scale = 1 if known.is_whole else max(self.file.size / known.characters, 1)
        self.estimated_rows = round(known.rows * scale)

    def cell(self, index: int) -> exp.Expr:
        key = self._keys[index]
        single = trees.column(key.column)
        if index not in self.list_types:
            return single
        listed = trees.cast(trees.column(f"l{key.index}"), self.list_types[index])
        if key.types == {list}:
            return listed
        return case(
            (trees.is_null(single), listed), otherwise=exp.Array(expressions=[single.copy()])
        )

    def _flat(self, rows: int | None) -> _Flat | None:
        """None if the text turns out to be in another encoding."""
        if rows is not None and rows <= self._known.rows:
            return self._known
        with self._copying:
            rows = None if None in self._flats else rows
            if rows not in self._flats:
                try:
                    self._flats[rows] = _Flat(self._text, self._site, rows=rows)
                except UnicodeError:
                    self._flats[rows] = None
            return self._flats[rows]

    def scan(self, first: int | None) -> Scan:
        flat, lists = self._flat(first), [self._keys[index].index for index in self.list_types]
        if flat is None or flat.shape() != self._known.shape():
            return parts.mismatch(len(self._known.keys), lists)
        types = [(key.column, "VARCHAR") for key in self._keys]
        options = (
            parts.columns_option(types + [(f"l{index}", "VARCHAR[]") for index in lists]),
            option("format", "newline_delimited"),
            option("records", "true"),
            option("hive_partitioning", False),
            option("maximum_object_size", max(OBJECT_SIZE, 4 * flat.longest)),
        )
        return Scan("read_json", (literal(flat.copy.path),), options)

    def mended(self, error: EngineError) -> Part:
        whole = self._flat(None)
        if whole and whole.shape() == self._known.shape():
            return self
        other = copy.copy(self)
        other._copying, other.revision = threading.Lock(), "whole"
        other._learn_all()
        return other

    def _learn_all(self) -> None:
        whole = self._flat(None)
        if whole is None:
            self._text = self._text.checked()
            self._head = _Flat(self._text, self._site, budget=self._budget)
        self._describe(self._head, whole or _Flat(self._text, self._site))
