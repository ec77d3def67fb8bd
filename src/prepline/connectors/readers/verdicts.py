"""The types of a source's columns, from all that has been seen of their values."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from prepline.columns import EMPTY, Column, common_type, digits, family, kind_of
from prepline.connectors.readers.guess import TEXT, Guess, Hints, Origin, guess, stray
from prepline.connectors.readers.parts import Part
from prepline.connectors.readers.settings import ReadSettings
from prepline.errors import Notice
from prepline.expressions.declared import Declared
from prepline.expressions.reading import Reading
from prepline.expressions.spellings import SPACES

# A habit and a column's name. Files of one habit settle each other's doubts.
Key = tuple[str, str]


def united_names(names: Iterable[Iterable[str]]) -> dict[str, str]:
    """Each name in lower case, with the spelling that came first."""
    united: dict[str, str] = {}
    for name in (name for listed in names for name in listed):
        united.setdefault(name.lower(), name)
    return united


def widest(types: Iterable[str]) -> str | None:
    """The type that holds every value of these types, and gives each the same meaning."""
    distinct = set(types) - {EMPTY}
    common = common_type(distinct)
    if len(distinct) <= 1 or common is None:
        return common
    if family(common) == "number":
        sizes, held = [digits(type) for type in distinct], digits(common)
        fits = held and all(size and size[0] <= held[0] for size in sizes)
        return common if fits or distinct == {"FLOAT", "DOUBLE"} else None
    zoned = {"TZ" in type or "ZONE" in type for type in distinct}
    if len(zoned) > 1:
        return None
    return "TIMESTAMPTZ_NS" if "TIMESTAMPTZ_NS" in distinct else common


@dataclass(frozen=True)
class Learnt:
    """What passes over all the rows have added to the samples."""

    values: Mapping[Key, Counter[str]] = field(default_factory=dict)
    refused: Mapping[Key, str] = field(default_factory=dict)  # looks right, but does not convert
    declared: Mapping[Key, Reading] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()


class Verdicts:
    def __init__(self, parts: Sequence[Part], settings: ReadSettings, learnt: Learnt) -> None:
        self.settings, self.learnt = settings, learnt
        self.names = united_names(part.names for part in parts)
        self._counts: dict[Key, Counter[str]] = {}
        self._origins: dict[Key, Origin] = {}
        self._lists: dict[str, set[str]] = {}
        for part in parts:
            for index, name in enumerate(self.names[own.lower()] for own in part.names):
                key, sample = (part.habit, name), part.sample[index]
                if part.null_values:
                    kept = (
                        value for value in sample if value.strip(SPACES) not in part.null_values
                    )
                    sample = Counter({value: sample[value] for value in kept})
                if index in part.list_types:
                    self._lists.setdefault(name, set()).add(part.list_types[index])
                if key in self._counts:
                    self._counts[key].update(sample)
                else:
                    self._counts[key] = sample.copy()
                origin = part.origins.get(index, Origin.TYPED_IN)
                self._origins[key] = max(origin, self._origins.get(key, origin))
        for key, values in learnt.values.items():
            self._counts.get(key, Counter()).update(values)
        self.guesses = {key: self._guess(key, frozenset()) for key in self._counts}
        self._shown: dict[str, frozenset[str]] = {}
        for (habit, _), found in self.guesses.items():
            marks = {found.mark_shown} if found.mark_shown else set()
            self._shown[habit] = self._shown.get(habit, frozenset()) | marks
        for key, found in self.guesses.items():
            if found.leans and self._shown[key[0]]:
                self.guesses[key] = self._guess(key, self._shown[key[0]])
        self.keys: dict[str, list[Key]] = {name: [] for name in self.names.values()}
        for key in self._counts:
            self.keys[key[1]].append(key)
        self.readings: dict[Key, Reading] = {}
        self.notices: list[Notice] = []
        self.columns = tuple(map(self._column, self.keys))

    def _hints(self, key: Key, marks_shown: frozenset[str]) -> Hints:
        decimal, date_format = self.settings.decimal, self.settings.date_format
        return Hints(decimal, date_format, self._origins[key], key[0], marks_shown)

    def _guess(self, key: Key, marks_shown: frozenset[str]) -> Guess:
        found = guess(key[1], self._counts[key], self._hints(key, marks_shown))
        if key not in self.learnt.refused:
            return found
        if found.reading.is_text:
            return replace(found, reading=TEXT)
        return stray(key[1], self.learnt.refused[key], family(found.reading.type))

    def declared(self, key: Key) -> Declared:
        """How to read a column whose type is given."""
        found, shown = self.guesses[key], self._shown[key[0]]
        mark = self._hints(key, shown).known_mark
        if mark is None and found.leans and family(found.reading.type) == "number":
            mark = found.reading.spelling.decimal
        is_unsure = found.setting == "decimal" or key[0] == ";"
        return Declared(self.settings.types[key[1]], mark, self.settings.date_format, is_unsure)

    @cached_property
    def undecided(self) -> list[Key]:
        """Columns whose given type needs a closer look at their values."""
        declared = (key for name in self.settings.types for key in self.keys.get(name, ()))
        return [key for key in declared if self._as_declared(key) is None]

    def _as_declared(self, key: Key) -> Reading | None:
        kind, guessed = self.settings.types[key[1]], self.guesses[key].reading
        if kind == "text" or key[1] in self._lists:
            return TEXT
        # A guess of the right kind is quicker to check, and holds until a value does not fit it.
        return self.learnt.declared.get(key) or (guessed if kind_of(guessed.type) == kind else None)

    def _column(self, name: str) -> Column:
        keys = self.keys[name]
        if name in self._lists:
            self.readings |= dict.fromkeys(keys, TEXT)
            is_alone = len(keys) == 1 and not self._counts[keys[0]]
            item = (is_alone and widest(t[:-2] for t in self._lists[name])) or "VARCHAR"
            return Column(
                name, "VARCHAR" if self.settings.types.get(name) == "text" else f"{item}[]"
            )
        if name in self.settings.types:
            # Until it is decided, no value fits.
            own = {key: self._as_declared(key) or self._pending(key) for key in keys}
            self.readings |= own
            types = [reading.type for reading in own.values()]
            return Column(name, widest(types) or common_type(types) or "VARCHAR")
        found = [self.guesses[key] for key in keys]
        self.readings |= {key: self.guesses[key].reading for key in keys}
        type = widest(one.reading.type for one in found)
        if type is None:
            self.readings |= dict.fromkeys(keys, TEXT)
            if not any(one.reading.is_text for one in found):
                kinds = " and ".join(sorted({kind_of(one.reading.type) for one in found}))
                doubt = f'"{name}" is text, because its files disagree ({kinds}). Set types.'
                found = [Guess(TEXT, doubt)]
        said = next((one for one in found if one.doubt or one.remark), None)
        if said:
            words = said.doubt or said.remark or ""
            self.notices.append(
                Notice(words, said.setting, remedies=said.remedies, columns=(name,))
            )
        return Column(name, type or "VARCHAR", said.doubt if said else None)

    def _pending(self, key: Key) -> Reading:
        return Reading(self.declared(key).reading({}).type, is_pending=True)

    def with_witnesses(self, names: Iterable[str]) -> set[str]:
        """These columns, and any whose later values could settle their decimal mark."""
        wanted = set(names)
        if any(self.guesses[key].leans for name in wanted for key in self.keys.get(name, ())):
            open_to_numbers = (
                key
                for key, found in self.guesses.items()
                if found.leans
                or found.reading.type == EMPTY
                or family(found.reading.type) == "number"
            )
            wanted |= {name for _, name in open_to_numbers if name not in self.settings.types}
        return wanted
