"""A flat copy of JSON records, in which numbers are text and so keep every digit."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any

from prepline.columns import EMPTY, family
from prepline.connectors.readers import parts
from prepline.connectors.readers.guess import Hints, Origin, guess
from prepline.connectors.readers.json_records import Number, Records, as_text
from prepline.connectors.readers.parts import Copy, field_name
from prepline.connectors.readers.text import Text
from prepline.connectors.source import Site
from prepline.errors import PreplineError

_ENCODE = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


@dataclass
class Key:
    """One key, at one depth."""

    name: str
    index: int = -1
    column: str = ""
    children: dict[str, "Key"] = field(default_factory=dict)
    repeat: "Key | None" = None  # the same key again, in one object
    last_row: int = -1
    types: set[type] = field(default_factory=set)
    item_types: set[type] = field(default_factory=set)
    items: dict[object, str] = field(default_factory=dict)  # a number of each shape in its lists
    outgrows_floats: bool = False


class Flat:
    """A copy of the first records, with what was learnt from them."""

    def __init__(
        self,
        text: Text,
        site: Site,
        holder: str | None,
        *,
        budget: int | None = None,
        rows: int | None = None,
        expected: Iterable[str] = (),
    ) -> None:
        self.copy, self.keys, self.rows, self.longest = Copy(site), list[Key](), 0, 0
        self.sample: list[dict[str, Any]] = []
        self.is_whole, self.root, self._file = False, Key(""), text.file
        # A list inside an object is read in one go, so the copy measures how far the rows have got.
        records, written = Records(text, holder), 0
        try:
            with self.copy.writing(text.file) as target:
                for record in records:
                    row: dict[str, Any] = {}
                    self._add(
                        record if type(record) is tuple else (("value", record),), self.root, row
                    )
                    length = target.write(_ENCODE(row) + "\n")
                    self.longest, written = max(self.longest, length), written + length
                    self.rows += 1
                    if budget:
                        self.sample.append(row)
                    if self.rows == rows or (
                        budget and min(records.characters_read, written) > budget
                    ):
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
        if not self.rows:  # records carry the names, so without any only the flow knows them
            self._add(tuple((name, None) for name in expected), self.root, {})
        self.notices, self.characters = records.notices, records.characters_read

    def _add(self, pairs: tuple[tuple[str, Any], ...], parent: Key, row: dict[str, Any]) -> None:
        for name, value in pairs:
            key = parent.children.get(name)
            if key is None:
                dotted = name if parent is self.root else f"{parent.name}.{name}"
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

    def _new(self, name: str) -> Key:
        self.keys.append(Key(name, len(self.keys), field_name(len(self.keys))))
        parts.check_width(len(self.keys), self._file)
        return self.keys[-1]

    @staticmethod
    def _item(key: Key, item: Any) -> str | None:
        if item is None:
            return None
        key.item_types.add(type(item))
        if type(item) is Number:
            shape = (len(item), item.find("."), "e" in item.lower(), item[0] == "-")
            key.items[shape] = max(item, key.items.get(shape, ""))
            if (len(item) > 15 or shape[2]) and not _is_a_float(item):
                key.outgrows_floats = True
        return item if isinstance(item, str) else as_text(item)

    def columns(self) -> list[Key]:
        """In the file's order, with an object's keys together. An object is no column itself."""
        found: list[Key] = []

        def visit(key: Key | None) -> None:
            while key:
                found.extend([key] if key.types or not key.children else [])
                for child in key.children.values():
                    visit(child)
                key = key.repeat

        for top in self.root.children.values():
            visit(top)
        return found

    def shape(self) -> list[object]:
        return [(key.name, key.index, origin_of(key), list_type_of(key)) for key in self.columns()]


def _is_a_float(number: str) -> bool:
    try:
        return Decimal(repr(float(number))) == Decimal(number)
    except InvalidOperation:  # an absurd exponent
        return False


def origin_of(key: Key) -> Origin:
    return Origin.EXACT if key.types & {Number, bool} else Origin.QUOTED


def list_type_of(key: Key) -> str | None:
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
