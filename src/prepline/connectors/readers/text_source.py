"""A source whose values are stored as text, so that their types are Prepline's to decide.

Types come from a sample. Every query checks the values that it uses, and fails on one that does
not fit; `settle` then finds such values, and the next opening has the wider types.
"""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, POSITION, Column, family, kind_of
from prepline.connectors.readers import stacking
from prepline.connectors.readers.files import short_names
from prepline.connectors.readers.parts import Part, Scan, failure
from prepline.connectors.readers.settings import ReadSettings
from prepline.connectors.readers.typed import check_declared
from prepline.connectors.readers.verdicts import Key, Learnt, Verdicts
from prepline.connectors.source import Site, Source
from prepline.engines.duckdb import EngineError
from prepline.errors import Notice, PreplineError, raise_all
from prepline.expressions import spellings
from prepline.expressions.declared import Ambiguous, ask, where
from prepline.expressions.reading import case

EXAMPLES_TAKEN = 10
MOST_NOTICES = 40
Run = tuple[Scan, list[int]]  # parts that the engine reads as one, by their numbers


class Newest:
    """The latest state of one source. Each state is a source of its own, which never changes."""

    source: "TextSource"


def open_text(
    parts: Sequence[Part],
    shown: str,
    settings: ReadSettings,
    site: Site,
    notices: tuple[Notice, ...],
) -> Newest:
    newest = Newest()
    newest.source = first = TextSource(
        parts, shown, settings, site, newest, Learnt(notices=notices), frozenset()
    )
    if all(part.is_whole for part in parts):
        readings = first.verdicts.readings.items()
        is_sure = dict.fromkeys(first.unchecked, True)
        for (_, name), reading in readings:
            is_sure[name] &= reading.is_plain or reading.is_text or reading.type == EMPTY
        first.settle([name for name in is_sure if not is_sure[name]], trusting=is_sure)
    else:
        newest.source = first.with_types_of_first_rows()
    return newest


class TextSource(Source):
    is_text = True

    def __init__(
        self,
        parts: Sequence[Part],
        shown: str,
        settings: ReadSettings,
        site: Site,
        newest: Newest,
        learnt: Learnt,
        checked: frozenset[str],
        verdicts: Verdicts | None = None,
    ) -> None:
        self.parts, self.shown, self._checked = parts, shown, checked
        self._settings, self._site, self._newest = settings, site, newest
        self.verdicts = verdicts or Verdicts(parts, settings, learnt)
        added = stacking.label_columns(settings, self.verdicts.names, shown)
        files = short_names([part.file for part in parts])
        values = {"file_column": files, "sheet_column": [part.sheet for part in parts]}
        self._labels: dict[str, Sequence[str | None]] = {added[s]: values[s] for s in added}  # type: ignore[misc]
        self.columns = (*self.verdicts.columns, *(Column(name, "VARCHAR") for name in self._labels))
        self.unchecked = frozenset(self.verdicts.keys) - checked
        self.size = sum(file.size for file in {part.file for part in parts})
        self.estimated_rows = sum(part.estimated_rows for part in parts)
        state = (
            [(part.file, part.sheet, part.revision, part.names) for part in parts],
            [getattr(settings, name) for name in ReadSettings.model_fields],
            self.columns,
            self.verdicts.readings,
        )
        self.identity = hashlib.blake2b(ascii(state).encode(), digest_size=16).hexdigest()
        self.notices = self._notices(learnt)

    def _notices(self, learnt: Learnt) -> tuple[Notice, ...]:
        about_files = [notice for part in self.parts for notice in part.notices]
        if (more := len(about_files) - MOST_NOTICES) > 0:
            about_files[MOST_NOTICES:] = [Notice(f"there are {more:,} more notices like these.")]
        respelt = {
            Notice(f'"{own}" in {part.file} is read as the column "{name}".'): None
            for part in self.parts
            for own in part.names
            if (name := self.verdicts.names[own.lower()]) != own
        }
        return (*learnt.notices, *about_files, *list(respelt)[:5], *self.verdicts.notices)

    def _with(self, **changes: Any) -> "TextSource":
        state = {"parts": self.parts, "learnt": self.verdicts.learnt, "checked": self._checked}
        if changes.keys() == {"checked"}:
            state["verdicts"] = self.verdicts
        shared = {"shown": self.shown, "settings": self._settings, "site": self._site}
        return TextSource(**(state | shared | changes), newest=self._newest)

    @cached_property
    def detected(self) -> dict[str, Any]:
        """The settings that read the same files in the same way, with nothing left to a guess."""
        first, *others = (part.detected for part in self.parts)
        found = {
            key: value for key, value in first.items() if all(o.get(key) == value for o in others)
        }
        readings = [r for r in self.verdicts.readings.values() if not r.is_text]
        marks = {
            r.spelling.decimal
            for r in readings
            if family(r.type) == "number" and (kind_of(r.type) != "integer" or r.spelling.thousands)
        }
        either_order = (*spellings.DAY_FIRST_FORMATS, *spellings.MONTH_FIRST_FORMATS)
        formats = {format for r in readings for format in r.formats if format in either_order}
        for name, seen in (("decimal", marks), ("date_format", formats)):
            if value := getattr(self._settings, name) or (len(seen) == 1 and min(seen)):
                found[name] = value
        sure = (c for c in self.verdicts.columns if not c.is_empty and not c.doubt)
        return found | {"types": {column.name: column.kind for column in sure}}

    def query(self, used: Collection[str], first: int | None = None) -> exp.Query:
        wanted = set(used)
        checks = self.verdicts.with_witnesses(wanted & self.unchecked) & self.unchecked
        runs = self._runs(range(len(self.parts)), first)
        has_position = POSITION in wanted or (first is not None and len(runs) > 1)
        arms = [self._arm(run, wanted, checks, has_position, first) for run in runs]
        return stacking.stacked(arms, first)

    def _runs(self, numbers: Sequence[int], first: int | None) -> list[Run]:
        scans, rows = {}, 0
        for number in numbers:
            if first is None or rows < first or not scans:
                scans[number] = self.parts[number].scan(first)
                rows += self.parts[number].sampled_rows

        def likeness(number: int) -> object:
            part, scan = self.parts[number], scans[number]
            cells = [part.cell(index) for index in part.list_types]
            return (scan, part.habit, part.names, cells) if scan.function else number

        runs = []
        for _, alike in groupby(scans, likeness):
            run = list(alike)
            paths = tuple(path for number in run for path in scans[number].paths)
            runs.append((replace(scans[run[0]], paths=paths), run))
        return runs

    def _cells(self, number: int, names: Collection[str]) -> dict[str, exp.Expr]:
        part = self.parts[number]
        united = ((self.verdicts.names[own.lower()], index) for index, own in enumerate(part.names))
        return {name: part.cell(index) for name, index in united if name in names}

    def _arm(
        self, run: Run, used: set[str], checks: set[str], has_position: bool, first: int | None
    ) -> exp.Select:
        scan, numbers = run
        part, readings = self.parts[numbers[0]], self.verdicts.readings
        cells = self._cells(numbers[0], used | checks)
        lists = {part.names[index].lower() for index in part.list_types}
        values = []
        for column in self.columns:
            name, value = column.name, trees.null(column.type)
            if name in self._labels:
                value = stacking.by_file([self._labels[name][number] for number in numbers])
            elif name in cells and name in used:
                reading = readings[part.habit, name]
                value = reading.value(cells[name])
                if column.kind == "list" and reading.is_text and name.lower() not in lists:
                    is_given = trees.negated(trees.is_null(value.copy()))
                    value = case((is_given, exp.Array(expressions=[value])))
                if reading.type != column.type or name.lower() in lists:
                    value = trees.cast(value, column.type)
            values.append(trees.named(value, name))
        within = trees.row_number() if has_position else trees.number(0)
        rows = scan.rows(first, with_file=bool(self._labels) and len(numbers) > 1)
        query = trees.select([*values, stacking.position(numbers[0], within)], rows)
        # In WHERE, not in SELECT: there, a later filter would keep bad values from being seen.
        tests = [
            (name, reading.fits(cell))
            for name, cell in cells.items()
            if name in checks and not (reading := readings[part.habit, name]).fits_anything
        ]
        failures = [
            (trees.negated(fits), failure(f'a value of "{name}" does not fit its type'))
            for name, fits in tests
        ]
        last = scan.check.copy() if scan.check else None
        test = case(*failures, otherwise=last or exp.true()) if failures else last
        return query.where(test, copy=False) if test else query

    def settle(self, columns: Collection[str], trusting: Collection[str] = ()) -> bool:
        source = self._newest.source
        while True:
            names = source.verdicts.with_witnesses(columns) & source.unchecked
            try:
                misfits = {} if trusting and not names else source._misfits(names)
                if not misfits:
                    break
                source = source._widened(misfits)
            except EngineError as error:
                source = source._mended(error)
        check_declared(self._settings, (c.name for c in source.columns), f'"{self.shown}"')
        self._newest.source = source._with(checked=source._checked.union(names, trusting))
        return source.identity != self.identity

    def _survey(
        self,
        habit: str,
        names: Collection[str],
        aggregates: list[exp.Expr],
        first: int | None = None,
    ) -> Sequence[Any]:
        """Aggregates over the text of these columns, in the parts that have this habit."""
        numbers = [number for number, part in enumerate(self.parts) if part.habit == habit]
        arms = []
        for scan, run in self._runs(numbers, first):
            cells = self._cells(run[0], names)
            texts = [trees.named(cells.get(n, trees.null("VARCHAR")), n) for n in sorted(names)]
            arm = trees.select(texts or [trees.number(0)], scan.rows(first))
            arms.append(arm.where(scan.check.copy(), copy=False) if scan.check else arm)
        query = trees.select(aggregates, stacking.stacked(arms, None))
        return self._site.engine.rows(trees.to_sql(query))[0]

    def _misfits(self, names: set[str]) -> dict[Key, list[str]]:
        """Some of the values of each column that do not fit its type."""
        found = {}
        for habit in dict.fromkeys(part.habit for part in self.parts):
            own = [name for name in sorted(names) if (habit, name) in self.verdicts.readings]
            asked: dict[Key, dict[str, exp.Expr]] = {("", ""): {"rows": trees.count_rows()}}
            for name in own:
                text, reading = trees.column(name), self.verdicts.readings[habit, name]
                if reading.fits_anything:  # it must still be read, for its encoding
                    asked[habit, name] = {"read": trees.call("count", text)}
                    continue
                # The longest tell most about the type that is needed.
                length, count = trees.call("strlen", text.copy()), trees.number(EXAMPLES_TAKEN)
                longest = trees.call("arg_max", text.copy(), length, count)
                asked[habit, name] = {"values": where(longest, trees.negated(reading.fits(text)))}
            answers = ask(asked, lambda parts, h=habit, o=own: self._survey(h, o, parts))
            found |= {key: values for key in answers if (values := answers[key].get("values"))}
        return found

    def _widened(self, misfits: dict[Key, list[str]]) -> "TextSource":
        old, types = self.verdicts, self._settings.types
        given = [key for key in misfits if key[1] in types]
        learnt = self._as_declared(given, None)
        raise_all(
            [
                self._refusal(key, old.declared(key).refusal(misfits[key][0]), f"types.{key[1]}")
                for key in given
                if learnt.declared[key] == old.readings[key]
            ]
        )
        guessed = {key: values for key, values in misfits.items() if key not in given}
        seen = {key: learnt.values.get(key, Counter()) + Counter(guessed[key]) for key in guessed}
        learnt = replace(learnt, values={**learnt.values, **seen})
        new = Verdicts(self.parts, self._settings, learnt)
        stuck = {k: v[0] for k, v in guessed.items() if new.readings[k] == old.readings[k]}
        if stuck:
            learnt = replace(learnt, refused={**learnt.refused, **stuck})
            new = Verdicts(self.parts, self._settings, learnt)
        before, after = ({c.name: c for c in verdicts.columns} for verdicts in (old, new))
        notices = [
            Notice(
                f'"{name}" is now {_described(after[name])}, because of the later value "{values[0][:80]}".',
                "types",
            )
            for (_, name), values in guessed.items()
            if before[name].type != after[name].type and not all(p.is_whole for p in self.parts)
        ]
        learnt = replace(learnt, notices=(*learnt.notices, *notices))
        changed = {
            name for (habit, name), r in new.readings.items() if r != old.readings[habit, name]
        }
        return self._with(learnt=learnt, checked=self._checked - changed, verdicts=new)

    def _as_declared(self, keys: list[Key], first: int | None) -> Learnt:
        """With readings for these declared columns, from their first rows or from all."""
        learnt, readings = self.verdicts.learnt, {}
        for habit in {habit for habit, _ in keys}:
            wanted = {key: self.verdicts.declared(key) for key in keys if key[0] == habit}
            asked = {key: wanted[key].questions(trees.column(key[1])) for key in wanted}
            names = [name for _, name in wanted]
            answers = ask(asked, lambda parts, h=habit, n=names: self._survey(h, n, parts, first))
            for key, declared in wanted.items():
                try:
                    readings[key] = declared.reading(answers[key])
                except Ambiguous as error:
                    if first is None:
                        raise self._refusal(key, error.message, error.setting) from None
        return replace(learnt, declared={**learnt.declared, **readings})

    def with_types_of_first_rows(self) -> "TextSource":
        """So that a first preview need not read everything to learn a declared column's places."""
        if not self._settings.types.keys() <= {column.name for column in self.columns}:
            self.settle([])  # a later row may have the column
            return self._newest.source.with_types_of_first_rows()
        if not self.verdicts.undecided:
            return self
        rows = sum(part.sampled_rows for part in self.parts)
        return self._with(learnt=self._as_declared(self.verdicts.undecided, rows))

    def _refusal(self, key: Key, problem: str, setting: str | None) -> PreplineError:
        return PreplineError(
            f'in the column "{key[1]}" of "{self.shown}", {problem}', setting=setting
        )

    def _mended(self, error: EngineError) -> "TextSource":
        if error.category in ("IO", "OutOfMemory", "Permission", "Fatal", "Internal", "Binder"):
            raise error
        named = [part for part in self.parts if str(part.file.path) in error.details]
        parts = [part.mended(error) if not named or part in named else part for part in self.parts]
        if parts == list(self.parts):
            raise PreplineError(f'cannot read "{self.shown}": {error.message}')
        return self._with(parts=parts, checked=frozenset())


def _described(column: Column) -> str:
    return (
        f"a decimal with {column.type.rstrip(')').rpartition(',')[2]} places"
        if column.kind == "decimal"
        else column.kind
    )
