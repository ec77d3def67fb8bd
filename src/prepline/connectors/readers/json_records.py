"""The records of a JSON or JSON lines file, one at a time, with every digit of their numbers."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from prepline.connectors.readers.text import Text
from prepline.errors import Notice, PreplineError, Remedy, unknown

# Where programs put the records of an answer that also has a count, a link or the like.
USUAL_HOLDERS = ("data", "records", "results", "rows", "value")
_GAP = re.compile(r"[ \t\r\n]*")


class Number(str):
    """A number as it was written."""

    __slots__ = ()


# An object is a tuple of pairs, which keeps a key that is repeated.
_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple,
    parse_float=Number,
    parse_int=Number,
    parse_constant=Number,
    strict=False,
)


def as_text(value: Any) -> str:
    """The value as JSON again."""
    if type(value) is tuple:
        return "{" + ",".join(f"{as_text(key)}:{as_text(item)}" for key, item in value) + "}"
    if type(value) is list:
        return "[" + ",".join(map(as_text, value)) + "]"
    return str(value) if type(value) is Number else json.dumps(value, ensure_ascii=False)


def _lists_in(value: Any, prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, item in value if type(value) is tuple else ():
        if type(item) is list:
            yield prefix + key, item
        yield from _lists_in(item, f"{prefix}{key}.")


class Records:
    """An array of records, records one after another, or an object that holds such an array."""

    def __init__(self, text: Text, holder: str | None = None) -> None:
        self._text, self._holder = text, holder
        self._blocks = text.blocks()
        self._buffer, self._at = "", 0
        self._dropped = self._lines_dropped = 0
        self.notices: list[Notice] = []

    @property
    def characters_read(self) -> int:
        return self._dropped + self._at

    def __iter__(self) -> Iterator[Any]:
        is_first = True
        while start := self._next_character():
            values = self._items() if start == "[" else [self._value()]
            if self._holder:
                yield from chain.from_iterable(map(self._named, values))
            elif start != "[" and is_first and not self._next_character():
                yield from self._held(*values)
            else:
                yield from values
            is_first = False

    def _items(self) -> Iterator[Any]:
        self._at += 1
        while self._next_character() != "]":
            yield self._value()
            after = self._next_character()
            if after not in (",", "]"):
                raise self._refusal("a comma or ] is missing", self._at)
            self._at += after == ","
        self._at += 1

    def _named(self, value: Any) -> list[Any]:
        lists = dict(_lists_in(value))
        if self._holder not in lists:
            cause = unknown("list", self._holder or "", lists)
            raise PreplineError(f"{self._text.file} has {cause}", setting="records")
        return lists[self._holder]

    def _held(self, value: Any) -> list[Any]:
        pairs = value if type(value) is tuple else ()
        holders = [
            (key, items)
            for key, items in pairs
            if type(items) is list and all(type(item) is tuple for item in items)
            if len(pairs) == 1 or key.lower() in USUAL_HOLDERS
        ]
        if len(holders) != 1:
            found = [key for key, items in _lists_in(value) if items and type(items[0]) is tuple]
            if found:
                choices = " or ".join(f"records: {key}" for key in found[:3])
                message = f"{self._text.file} is one row. For a row for each item of a list, set "
                remedies = tuple(Remedy(f'Read "{key}"', {"records": key}) for key in found[:3])
                self.notices.append(Notice(f"{message}{choices}.", "records", remedies=remedies))
            return [value]
        ((key, items),) = holders
        others = ", ".join(f'"{other}"' for other, _ in pairs if other != key)
        message = f'read the records under "{key}" in {self._text.file}'
        self.notices.append(Notice(message + (f", and skipped {others}." if others else ".")))
        return list(items)

    def _next_character(self) -> str:
        while True:
            self._at = _GAP.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                is_near_end = error.pos > len(self._buffer) - 20 or "Unterminated" in error.msg
                if not is_near_end or not self._read_more():
                    raise self._refusal(error.msg.removesuffix(" at").lower(), error.pos) from None
                continue
            # A number that ends with the buffer may go on.
            if type(value) is not Number or end < len(self._buffer) - 2 or not self._read_more():
                self._at = end
                return value

    def _read_more(self) -> bool:
        """At least doubles what is left, so that one large value is not parsed again and again."""
        blocks, size = [], 0
        while size <= len(self._buffer) - self._at and (block := next(self._blocks, "")):
            blocks.append(block)
            size += len(block)
        if blocks:
            self._dropped += self._at
            self._lines_dropped += self._buffer.count("\n", 0, self._at)
            self._buffer, self._at = "".join([self._buffer[self._at :], *blocks]), 0
        return bool(blocks)

    def _refusal(self, problem: str, at: int) -> PreplineError:
        line = self._lines_dropped + self._buffer.count("\n", 0, at) + 1
        near = self._buffer[at : at + 30].partition("\n")[0]
        where = f"at {near!r}" if near else "at its end"
        return PreplineError(
            f"line {line:,} of {self._text.file} is not JSON: {problem}, {where}. Mend the file, "
            "or set format."
        )
