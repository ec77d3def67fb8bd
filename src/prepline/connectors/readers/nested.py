"""JSON and JSON lines. Nested objects become dotted columns.

The engine reads a large file of regular records as it is, and of any other a flat copy.
"""

import copy
import threading
from functools import cached_property
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.connectors.readers import header, parts
from prepline.connectors.readers.files import File, literal
from prepline.connectors.readers.json_flat import Flat, list_type_of, origin_of
from prepline.connectors.readers.json_in_place import in_place
from prepline.connectors.readers.parts import Copy, Part, Scan, option
from prepline.connectors.readers.settings import ReadSettings
from prepline.connectors.readers.text import Text
from prepline.connectors.source import Site
from prepline.engines.duckdb import EngineError
from prepline.expressions.reading import case

OBJECT_SIZE = 1 << 24  # the engine's own limit, which a larger record raises
SMALLEST_IN_PLACE = 1 << 19  # a smaller file is copied in less time than it takes to check


class Nested(Part):
    habit = "json"

    def __init__(
        self, file: File, settings: ReadSettings, site: Site, budget: int, *, format: str
    ) -> None:
        self.file, self._site, self._budget = file, site, budget
        self._text = Text.of(file, settings.encoding)
        self._copying, self._holder = threading.Lock(), settings.records
        try:
            head = self._flatten(budget=budget, expected=settings.types)
        except UnicodeError:
            self._text = self._text.checked()
            head = self._flatten(budget=budget)
        self.detected = {"format": format}
        self._as_text = {name.lower() for name, kind in settings.types.items() if kind == "text"}
        self._describe(head, head)
        if not site.is_for_previews and not head.is_whole:  # a run reads it all anyway
            self.may_gain_columns = False
            if not self._in_place:
                self._learn_all()

    def _flatten(self, **limits: Any) -> Flat:
        return Flat(self._text, self._site, self._holder, **limits)

    @cached_property
    def _in_place(self) -> Scan | None:
        if self._known.is_whole or self._holder or self._text.size < SMALLEST_IN_PLACE:
            return None
        return self._checked_in_place()

    def _checked_in_place(self) -> Scan | None:
        text, path = self._text, self.file.path
        if text.encoding != "utf-8" or text.bom or text.is_gzip:
            self._plain = Copy(self._site)
            path = self._plain.path
            try:
                with self._plain.writing(self.file) as target:
                    target.writelines(text.blocks())
            except UnicodeError:
                return None
        is_array = next(text.blocks(), "").lstrip().startswith("[")
        return in_place(path, self._known.root, self._as_text, self._site.engine, is_array=is_array)

    def _describe(self, head: Flat, known: Flat) -> None:
        """`known` has at least the records of `head`, which has the sample."""
        self._head, self._known, self._keys = head, known, known.columns()
        self._flats: dict[int | None, Flat | None] = {None: known} if known.is_whole else {}
        names = [key.name for key in self._keys]
        self.names, renamed = header.name_columns(names, len(names), str(self.file))
        self.notices = [*self._text.notices, *known.notices, *renamed]
        values = ([row.get(key.column) for row in head.sample] for key in self._keys)
        self.sample = parts.tally(values, [None])
        self.origins = {index: origin_of(key) for index, key in enumerate(self._keys)}
        types = {index: list_type_of(key) for index, key in enumerate(self._keys)}
        self.list_types = {index: type for index, type in types.items() if type}
        self.may_gain_columns = not known.is_whole
        self.is_whole, self.sampled_rows = head.is_whole, head.rows
        scale = 1 if known.is_whole else max(self._text.size / known.characters, 1)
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

    def _flat(self, rows: int | None) -> Flat | None:
        """None if the text turns out to be in another encoding."""
        if rows is not None and rows <= self._known.rows:
            return self._known
        with self._copying:
            rows = None if None in self._flats else rows
            if rows not in self._flats:
                try:
                    self._flats[rows] = self._flatten(rows=rows)
                except UnicodeError:
                    self._flats[rows] = None
            return self._flats[rows]

    def scan(self, first: int | None) -> Scan:
        if first is None and self._in_place:
            return self._in_place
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
        if whole and whole.shape() == self._known.shape() and not self._in_place:
            return self
        other = copy.copy(self)
        other._copying, other.revision, other._in_place = threading.Lock(), "whole", None
        other._learn_all()
        return other

    def _learn_all(self) -> None:
        whole = self._flat(None)
        if whole is None:
            self._text = self._text.checked()
            self._head = self._flatten(budget=self._budget)
        self._describe(self._head, whole or self._flatten())
