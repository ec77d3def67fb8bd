"""A source whose values are stored as text, so that their types are Prepline's to decide.

Types come from a sample. Every query checks the values that it uses, and fails on one that does
not fit; `settle` then finds such values, and the next opening has the wider types.
"""

import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION, Column, family, kind_of
from prepline.connectors.readers import stacking
from prepline.connectors.readers.cells import Run, cells_of, runs_of
from prepline.connectors.readers.files import short_names
from prepline.connectors.readers.parts import Part, each_of, failure
from prepline.connectors.readers.settings import ReadSettings
from prepline.connectors.readers.settling import Knowledge
from prepline.connectors.source import Source
from prepline.errors import Notice, plural
from prepline.expressions.reading import Reading, case
from prepline.expressions.spellings import DAY_FIRST_FORMATS, MONTH_FIRST_FORMATS

MOST_NOTICES = 12  # of each kind
MOST_CHECKED_APART = 12


class Newest:
    """The latest state of one source. Each state is a source of its own, which never changes."""

    def __init__(self, known: Knowledge) -> None:
        self.source = TextSource(known, self)


class TextSource(Source):
    is_text = True

    def __init__(self, known: Knowledge, newest: Newest) -> None:
        self._known, self._newest = known, newest
        self.parts, self.verdicts, self.shown = known.parts, known.verdicts, known.shown
        settings = self.verdicts.settings
        labels: dict[str, Sequence[str | None]] = {
            "file_column": short_names([part.file for part in self.parts]),
            "sheet_column": [part.sheet for part in self.parts],
        }
        added = stacking.label_columns(settings, self.verdicts.names, self.shown)
        self._labels = {name: labels[setting] for setting, name in added.items()}
        self.columns = (*self.verdicts.columns, *(Column(name, "VARCHAR") for name in self._labels))
        self.unchecked, self.part_count = known.unchecked, len(self.parts)
        self.size = sum(file.size for file in {part.file for part in self.parts})
        self.estimated_rows = sum(part.estimated_rows for part in self.parts)
        self.may_gain_columns = any(part.may_gain_columns for part in self.parts)
        state = (
            [(part.file, part.sheet, part.revision, part.names) for part in self.parts],
            [getattr(settings, name) for name in ReadSettings.model_fields],
            self.columns,
            self.verdicts.readings,
        )
        self.identity = hashlib.blake2b(ascii(state).encode(), digest_size=16).hexdigest()
        self.notices = self._notices()

    def _notices(self) -> tuple[Notice, ...]:
        about_files = _said_once(self.parts)
        about_files += [
            Notice(f'"{own}" in {part.file} is read as the column "{name}".')
            for part in self.parts
            for own in part.names
            if (name := self.verdicts.names[own.lower()]) != own
        ]
        kinds = (self.verdicts.learnt.notices, about_files, self.verdicts.notices)
        return tuple(notice for notices in kinds for notice in _first_few(notices))

    @cached_property
    def detected(self) -> dict[str, Any]:
        """The settings that read the same files in the same way, with nothing left to a guess."""
        first, *others = (part.detected for part in self.parts)
        found = {k: value for k, value in first.items() if all(o.get(k) == value for o in others)}
        readings = [reading for reading in self.verdicts.readings.values() if not reading.is_text]
        marks = {
            reading.spelling.decimal
            for reading in readings
            if family(reading.type) == "number"
            if kind_of(reading.type) != "integer" or reading.spelling.thousands in (".", ",")
        }
        either_order = (*DAY_FIRST_FORMATS, *MONTH_FIRST_FORMATS)
        formats = {f for reading in readings for f in reading.formats if f in either_order}
        doubted = {found.setting for found in self.verdicts.guesses.values() if found.doubt}
        for name, seen in (("decimal", marks), ("date_format", formats)):
            is_clear = len(seen) == 1 and name not in doubted
            if value := getattr(self.verdicts.settings, name) or (is_clear and min(seen)):
                found[name] = value
        sure = (c for c in self.verdicts.columns if not c.is_empty and not c.doubt)
        return found | {"types": {column.name: column.kind for column in sure}}

    def query(self, used: Collection[str], first: int | None = None) -> exp.Query:
        wanted = set(used)
        checks = self.verdicts.with_witnesses(wanted & self.unchecked) & self.unchecked
        runs = runs_of(self.parts, first)
        if first is not None and len(runs) > 1:
            wanted.add(POSITION)
        return stacking.stacked([self._arm(run, wanted, checks, first) for run in runs], first)

    def _arm(self, run: Run, used: set[str], checks: set[str], first: int | None) -> exp.Select:
        scan, places = run
        part = self.parts[places[0]]
        cells = cells_of(part, self.verdicts.names, used | checks)
        values = []
        for column in self.columns:
            if column.name in self._labels:
                value = stacking.by_file([self._labels[column.name][place] for place in places])
            elif column.name in cells:
                value = self._value(part, column, cells[column.name])
            else:
                value = trees.null(column.type)
            values.append(trees.named(value, column.name))
        within = trees.row_number() if POSITION in used else trees.number(0)
        rows = scan.rows(first, with_file=bool(self._labels) and len(places) > 1)
        query = trees.select([*values, stacking.position(places[0], within)], rows)
        alike: dict[Reading, list[exp.Expr]] = {}
        for name, cell in cells.items():
            reading = self.verdicts.readings[part.habit, name]
            if name in checks and not reading.fits_anything:
                alike.setdefault(reading, []).append(cell)
        failures = [
            (trees.negated(test), failure("a value does not fit its column's type"))
            for reading, texts in alike.items()
            for test in _tests(reading, texts)
        ]
        # In WHERE: in SELECT, a later filter would keep bad values from being seen.
        last = scan.check.copy() if scan.check else None
        test = case(*failures, otherwise=last or exp.true()) if failures else last
        return query.where(test, copy=False) if test else query

    def _value(self, part: Part, column: Column, cell: exp.Expr) -> exp.Expr:
        reading = self.verdicts.readings[part.habit, column.name]
        value = reading.value(cell)
        if any(part.names[index].lower() == column.name.lower() for index in part.list_types):
            return trees.cast(value, column.type)
        if column.kind == "list" and reading.is_text:  # other files have lists here
            value = case(
                (trees.negated(trees.is_null(cell.copy())), exp.Array(expressions=[value]))
            )
        return value if reading.type == column.type else trees.cast(value, column.type)

    def settle(self, columns: Collection[str]) -> bool:
        known = self._newest.source._known
        known = known.widened_by_first_rows(columns) or known.settled(columns)
        self._newest.source = source = TextSource(known, self._newest)
        return source.identity != self.identity


def _said_once(parts: Sequence[Part]) -> list[Notice]:
    """One notice for what holds in many files, apart from its counts and places."""
    alike: dict[str, list[tuple[str, Notice]]] = {}
    for part in parts:
        for notice in part.notices:
            gist = re.sub(r"\d[\d,]*|(?<=row)s\b", "", notice.message.replace(str(part.file), ""))
            alike.setdefault(gist, []).append((str(part.file), notice))
    said = []
    for found in alike.values():
        (_, first), *others = found
        if len(others) < 2:
            said += [notice for _, notice in found]
            continue
        files = ", ".join(file for file, _ in others[:3])
        more = f" and {plural(len(others) - 3, 'more file')}" if len(others) > 3 else ""
        said.append(replace(first, message=f"{first.message} Likewise in {files}{more}."))
    return said


def _first_few(notices: Sequence[Notice]) -> list[Notice]:
    if (more := len(notices) - MOST_NOTICES) <= 1:
        return list(notices)
    about = [notice.columns for notice in notices[MOST_NOTICES:]]
    columns = tuple(chain.from_iterable(about)) if all(about) else ()
    others = Notice(f"there are {more:,} more notices like these.", columns=columns)
    return [*notices[:MOST_NOTICES], others]


def _tests(reading: Reading, texts: list[exp.Expr]) -> list[exp.Expr]:
    """A test for each column runs quickest, but hundreds of them take seconds to plan."""
    if len(texts) <= MOST_CHECKED_APART:
        return [reading.fits(text) for text in texts]
    tests = each_of((text.copy() for text in texts), "text", reading.fits(trees.column("text")))
    return [trees.call("list_bool_and", tests)]
