"""Checks guessed types on every row, and widens those that a later value does not fit."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, Column, digits
from prepline.connectors.readers.cells import survey
from prepline.connectors.readers.parts import Part, each_of
from prepline.connectors.readers.typed import check_declared
from prepline.connectors.readers.verdicts import Key, Learnt, Verdicts
from prepline.engines.duckdb import DuckDB, EngineError
from prepline.errors import Notice, PreplineError, plural, raise_all
from prepline.expressions.declared import Ambiguous, Answers, ask, where
from prepline.expressions.reading import Reading

EXAMPLES_TAKEN = 10
FIRST_ROWS = 150_000
MOST_ASKED_APART = 100  # columns; a question for each of many takes seconds to plan
_NOT_ABOUT_THE_DATA = ("IO", "OutOfMemory", "Permission", "Fatal", "Internal", "Binder", "Parser")
Misfits = dict[Key, list[str]]


@dataclass(frozen=True)
class Knowledge:
    """All that is known about a source's files at one time."""

    engine: DuckDB
    shown: str
    parts: Sequence[Part]
    verdicts: Verdicts
    checked: frozenset[str] = frozenset()
    is_watched: bool = True  # someone may have seen the types, so a change needs a word

    @property
    def unchecked(self) -> frozenset[str]:
        return frozenset(self.verdicts.keys) - self.checked

    def at_first_sight(self) -> "Knowledge":
        """As much as can be known without reading more than the samples did."""
        verdicts = self.verdicts
        if all(part.is_whole for part in self.parts):
            # Of any other reading, only the engine can say whether a value converts.
            unsure = {
                name
                for (_, name), reading in verdicts.readings.items()
                if not (reading.is_plain or reading.is_text or reading.type == EMPTY)
            }
            known = replace(self, checked=self.unchecked - unsure)
            return known.settled(unsure) if unsure else known._with_declared_columns()
        if verdicts.settings.types.keys() - verdicts.keys.keys():
            return self.settled(())._with_first_places()  # a later row may have the column
        return self._with_first_places()

    def _with_first_places(self) -> "Knowledge":
        if not self.verdicts.undecided:
            return self
        rows = sum(part.sampled_rows for part in self.parts)
        try:
            return self._knowing(self._declared(self.verdicts.undecided, rows))
        except EngineError:
            return self.settled(self.verdicts.settings.types)

    def _with_declared_columns(self) -> "Knowledge":
        settings = self.verdicts.settings
        labels = filter(None, (settings.file_column, settings.sheet_column))
        check_declared(settings, [*self.verdicts.keys, *labels], f'"{self.shown}"')
        return self

    def settled(self, columns: Collection[str]) -> "Knowledge":
        """With these columns checked, and the layout of every row."""
        known = self
        while True:
            names = known.verdicts.with_witnesses(columns) & known.unchecked
            try:
                misfits = known._misfits(names)
                if not misfits:
                    return replace(known, checked=known.checked | names)._with_declared_columns()
                known = known._widened(misfits)
            except EngineError as error:
                known = known._mended(error)

    def widened_by_first_rows(self, columns: Collection[str]) -> "Knowledge | None":
        """Where those rows show a type to be wrong, a preview need not wait for all the others."""
        if sum(part.estimated_rows for part in self.parts) < 2 * FIRST_ROWS:
            return None
        names = self.verdicts.with_witnesses(columns) & self.unchecked
        try:
            misfits = self._misfits(names, FIRST_ROWS)
        except EngineError:
            return None
        return self._widened(misfits) if misfits else None

    def _ask(
        self,
        keys: Iterable[Key],
        questions: Callable[[Key], dict[str, exp.Expr]],
        first: int | None = None,
    ) -> dict[Key, Answers]:
        wanted, answers = list(keys), dict[Key, Answers]()
        for habit in dict.fromkeys(part.habit for part in self.parts):
            asked = {key: questions(key) for key in wanted if key[0] == habit}
            parts = [part for part in self.parts if part.habit == habit]
            run = partial(survey, self.engine, parts, [name for _, name in asked], first)
            if not asked and first is None:
                run([trees.count_rows()])  # fails if a row is laid out in another way
            answers |= ask(asked, run)
        return answers

    def _misfits(self, names: Collection[str], first: int | None = None) -> Misfits:
        """Some of the values of each column that do not fit its type."""

        def questions(key: Key) -> dict[str, exp.Expr]:
            text, reading = trees.column(key[1]), self.verdicts.readings[key]
            if reading.fits_anything:  # reading it still checks its encoding
                return {"count": trees.call("count", text)}
            # The longest tell most about the type that is needed.
            length, count = trees.call("strlen", text.copy()), trees.number(EXAMPLES_TAKEN)
            longest = trees.call("arg_max", text.copy(), length, count)
            return {"values": where(longest, trees.negated(reading.fits(text)))}

        keys = [key for key in self.verdicts.readings if key[1] in names]
        if len(keys) > MOST_ASKED_APART and not (keys := self._suspects(keys, first)):
            return {}
        answers = self._ask(keys, questions, first)
        return {key: values for key in answers if (values := answers[key].get("values"))}

    def _suspects(self, keys: list[Key], first: int | None) -> list[Key]:
        """Some columns with a misfit, if any has one. One test serves all that are read alike."""
        readings, text = self.verdicts.readings, trees.column("text")
        groups: dict[tuple[str, Reading], list[Key]] = {}
        for key in keys:
            groups.setdefault((key[0], readings[key]), []).append(key)
        led_by = {group[0]: group for group in groups.values()}

        def questions(key: Key) -> dict[str, exp.Expr]:
            if key not in led_by:
                return {}
            # A JSON list is read like any text, but cannot stand in one list with it.
            texts = (trees.cast(trees.column(name), "VARCHAR") for _, name in led_by[key])
            tests = each_of(texts, "text", readings[key].fits(text))
            return {"fits": trees.call("min", tests, trees.number(EXAMPLES_TAKEN))}

        answers = self._ask(keys, questions, first)
        return [
            key
            for leader, group in led_by.items()
            for key, *fits in zip(group, *answers[leader]["fits"] or (), strict=True)
            if not all(fits)
        ]

    def _knowing(self, learnt: Learnt) -> "Knowledge":
        old, new = self.verdicts, Verdicts(self.parts, self.verdicts.settings, learnt)
        changed = {key[1] for key, reading in new.readings.items() if reading != old.readings[key]}
        return replace(self, verdicts=new, checked=self.checked - changed)

    def _widened(self, misfits: Misfits) -> "Knowledge":
        old = self.verdicts
        guessed = {key: misfits[key] for key in misfits if key[1] not in old.settings.types}
        given = [key for key in misfits if key not in guessed]
        learnt = self._declared(given, None) if given else old.learnt
        raise_all(
            [
                self._refusal(key, old.declared(key).refusal(misfits[key][0]), f"types.{key[1]}")
                for key in given
                if learnt.declared[key] == old.readings[key]
            ]
        )
        seen = {key: learnt.values.get(key, Counter()) + Counter(guessed[key]) for key in guessed}
        learnt = replace(learnt, values={**learnt.values, **seen})
        new = self._knowing(learnt).verdicts
        if stuck := {k: guessed[k][0] for k in guessed if new.readings[k] == old.readings[k]}:
            learnt = replace(learnt, refused={**learnt.refused, **stuck})
            new = self._knowing(learnt).verdicts
        if self.is_watched and not all(part.is_whole for part in self.parts):
            said = (*learnt.notices, *_changes(old, new, guessed))
            last = {notice.message.partition('" is now ')[0]: notice for notice in said}
            learnt = replace(learnt, notices=tuple(last.values()))  # one for each column
        return self._knowing(learnt)

    def _declared(self, keys: list[Key], first: int | None) -> Learnt:
        """With readings for these declared columns, from their first rows or from all."""
        wanted, readings = {key: self.verdicts.declared(key) for key in keys}, {}
        answers = self._ask(keys, lambda key: wanted[key].questions(trees.column(key[1])), first)
        for key, declared in wanted.items():
            try:
                readings[key] = declared.reading(answers[key])
            except Ambiguous as error:
                if first is None:
                    raise self._refusal(key, error.message, error.setting) from None
        learnt = self.verdicts.learnt
        return replace(learnt, declared={**learnt.declared, **readings})

    def _refusal(self, key: Key, problem: str, setting: str | None) -> PreplineError:
        message = f'in the column "{key[1]}" of "{self.shown}", {problem}'
        return PreplineError(message, setting=setting)

    def _mended(self, error: EngineError) -> "Knowledge":
        if error.category in _NOT_ABOUT_THE_DATA:
            raise error
        named = [part for part in self.parts if str(part.file.path) in error.details]
        parts = [part.mended(error) if not named or part in named else part for part in self.parts]
        if parts == list(self.parts):
            raise PreplineError(f'cannot read "{self.shown}": {error.message}')
        verdicts = Verdicts(parts, self.verdicts.settings, self.verdicts.learnt)
        return replace(self, parts=parts, verdicts=verdicts, checked=frozenset())


def _changes(old: Verdicts, new: Verdicts, misfits: Misfits) -> list[Notice]:
    before, after = ({c.name: c for c in verdicts.columns} for verdicts in (old, new))
    notices = []
    for (_, name), values in misfits.items():
        if before[name].type != after[name].type:
            telling = next((v for v in values if f'"{v}"' in (after[name].doubt or "")), values[0])
            cause = f'because of the later value "{telling[:80]}"'
            message = f'"{name}" is now {_described(after[name])}, {cause}.'
            notices.append(Notice(message, "types", columns=(name,)))
    return notices


def _described(column: Column) -> str:
    size = digits(column.type)
    return f"decimal with {plural(size[1], 'place')}" if size and size[1] else column.kind
