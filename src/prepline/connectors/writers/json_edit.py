"""Changes objects of a JSON or JSON lines file. Everything else in it keeps its bytes."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.columns import Column, family
from prepline.connectors.fitting import as_text, quoted
from prepline.connectors.read import open_checked
from prepline.connectors.rows import Projected, batches
from prepline.connectors.writers.base import (
    Existing,
    Writer,
    cannot_keep,
    creating,
    reading,
)
from prepline.connectors.writers.edits import Edits
from prepline.connectors.writers.json import json_value
from prepline.connectors.writers.manner import ROWS_SAMPLED, spelt_like

KeyPath = tuple[str, ...]
_SPACE = " \t\r\n\ufeff"
_GAP = re.compile(rf"[{_SPACE},:]*")
_OTHER_DATE = re.compile(r"(?!\d{4}-\d\d-\d\d)\d+[./ -]\w+[./ -]\d")
# Numbers are only passed over, so they need not be converted.
_decode = json.JSONDecoder(parse_float=len, parse_int=len, strict=False).raw_decode


def open_json(path: Path, name: str, writer: Writer) -> Existing | None:
    try:
        with reading(path, name) as file:
            text = file.read().decode()
    except UnicodeDecodeError:
        raise cannot_keep(name, "it is not UTF-8 text") from None
    is_empty = re.fullmatch(rf"[{_SPACE}]*(\[\s*\]\s*)?", text)
    return None if is_empty else _ExistingJson(path, name, writer, text)


class _ExistingJson(Existing):
    def __init__(self, path: Path, name: str, writer: Writer, text: str) -> None:
        self._name, self._writer, self._text = name, writer, text
        self.source = open_checked({name: path}, writer.for_reading, writer.site)
        start = _after_gap(text, 0)
        self._is_array = text[start] == "["
        self._first = _after_gap(text, start + 1) if self._is_array else start

    def edit(self, new: Path, edits: Edits) -> None:
        text = self._text
        names = {column.name for column in self.source.columns}
        spans_lines = "\n" in text[slice(*next(self._objects())[1:])]
        if not self._is_array and (spans_lines or not names & set(self._samples)):
            raise cannot_keep(self._name, "it is neither an array of objects nor one on each line")
        line_end = "\r\n" if "\r\n" in text[:100_000] else "\n"
        indent = re.split(r"[\[\ufeff]", text[: self._first])[-1]
        between = f",{indent}" if self._is_array else line_end
        end = len(text[: text.rindex("]") if self._is_array else None].rstrip(_SPACE))
        with creating(new, self._writer.is_gzip) as out:
            is_edited = edits.counts.updated or edits.counts.deleted
            body = "".join(self._edited(edits)) if is_edited else text[self._first : end]
            out.write((text[: self._first] + body).encode())
            if edits.counts.inserted:

                def append(sql: str) -> None:
                    for batch in batches(edits.engine, sql):
                        out.write((between + between.join(batch[0].to_pylist())).encode())

                Projected(edits.inserted, [as_text(self._object(edits.columns))]).run(append)
            out.write(text[end:].encode() if body or self._is_array else b"")

    def _objects(self) -> Iterator[tuple[dict[str, Any], int, int]]:
        text, start = self._text, self._first
        while start < len(text) and text[start] != "]":
            try:
                value, end = _decode(text, start)
            except (ValueError, RecursionError) as error:
                raise cannot_keep(self._name, f"it is not strict JSON ({error})") from None
            if not isinstance(value, dict):
                raise cannot_keep(self._name, "not all its rows are objects")
            yield value, start, end
            start = _after_gap(text, end)

    def _edited(self, edits: Edits) -> Iterator[str]:
        """The objects that stay, with what stood between them."""
        rows, last_end, is_first = 0, 0, True
        with closing(edits.changed(lambda column: as_text(self._value(column)))) as changed:
            due, cells = next(changed, (-1, None))
            for _, start, end in self._objects():
                own = self._text[start:end]
                if rows == due:
                    for name, value in (cells or {}).items():
                        own = _with_value(own, self._path(name), value or "null")
                    own = "" if cells is None else own
                    due, cells = next(changed, (-1, None))
                if own:
                    yield own if is_first else self._text[last_end:start] + own
                    is_first = False
                rows, last_end = rows + 1, end
        if rows != edits.rows_before:
            raise cannot_keep(self._name, "its objects are not one to a row")

    @cached_property
    def _samples(self) -> dict[str, tuple[KeyPath, Any]]:
        """For each column: where its values stand in an object, and one of them."""
        found: dict[str, tuple[KeyPath, Any]] = {}
        for row, _, _ in islice(self._objects(), ROWS_SAMPLED):
            for path, value in _leaves(row, ()):
                if value is not None or ".".join(path) not in found:
                    found[".".join(path)] = path, value
        return found

    def _path(self, name: str) -> KeyPath:
        if name in self._samples:
            return self._samples[name][0]
        is_flat = f"{json.dumps(name, ensure_ascii=False)}" in self._text
        return (name,) if is_flat else tuple(name.split("."))

    def _value(self, column: Column) -> exp.Expr:
        _, sample = self._samples.get(column.name, ((), None))
        is_text = isinstance(sample, str) and column.kind != "list"
        if is_text and family(column.type) == "date" and _OTHER_DATE.match(sample):
            raise cannot_keep(self._name, f"it spells dates like {quoted(sample)}, not as ISO does")
        return trees.call("to_json", spelt_like(sample, column) if is_text else json_value(column))

    def _object(self, columns: tuple[Column, ...]) -> exp.Expr:
        written = {column.name: column for column in columns}
        in_order = [written[c.name] for c in self.source.columns if c.name in written]
        return _nested([(self._path(column.name), self._value(column)) for column in in_order])


def _after_gap(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    assert gap
    return gap.end()


def _leaves(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    else:
        yield path, value


def _nested(values: list[tuple[KeyPath, exp.Expr]]) -> exp.Expr:
    if not values[0][0]:
        return values[0][1]
    members: dict[str, list[tuple[KeyPath, exp.Expr]]] = {}
    for path, value in values:
        members.setdefault(path[0], []).append((path[1:], value))
    pairs = ((trees.text(key), _nested(inner)) for key, inner in members.items())
    return trees.call("json_object", *(part for pair in pairs for part in pair))


def _with_value(text: str, path: KeyPath, value: str) -> str:
    """The text of an object, with the JSON `value` at `path`."""
    if not path:
        return value
    text = text if text.startswith("{") else "{}"
    at, last_end = _after_gap(text, 1), 1
    while text[at] != "}":
        key, after_key = _decode(text, at)
        start = _after_gap(text, after_key)
        _, last_end = _decode(text, start)
        if key == path[0]:
            return (
                text[:start] + _with_value(text[start:last_end], path[1:], value) + text[last_end:]
            )
        at = _after_gap(text, last_end)
    member = f"{json.dumps(path[0], ensure_ascii=False)}: {_with_value('', path[1:], value)}"
    return text[:last_end] + (", " if last_end > 1 else "") + member + text[last_end:]
