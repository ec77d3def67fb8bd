"""How complete the rows on a wire are, and what each kind of operator gives for what it gets.

An operator names its rule, and the preview works from that alone: both to state fidelity, and to
choose which rows to read. A rule may understate, never overstate.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum


class Level(IntEnum):
    PARTIAL = 0  # rows or totals may differ from the run's
    SUBSET = 1  # real rows
    PREFIX = 2  # the first real rows, in order
    EXACT = 3


@dataclass(frozen=True)
class Keyed:
    """A column's values all lie in a named set of keys, or are null."""

    column: str
    keys: str
    # Then no value is null, and every real row with one of these keys is present.
    is_whole: bool = False


@dataclass(frozen=True)
class Completeness:
    level: Level
    keyed: frozenset[Keyed] = frozenset()
    is_order_provisional: bool = False

    def at(self, level: Level) -> "Completeness":
        """At this level, with no claim to whole groups."""
        loose = frozenset(replace(mark, is_whole=False) for mark in self.keyed)
        return Completeness(level, loose, self.is_order_provisional)

    def whole_on(self, columns: Sequence[str]) -> frozenset[Keyed]:
        marks = self.keyed if self.level >= Level.SUBSET else ()
        return frozenset(mark for mark in marks if mark.is_whole and mark.column in columns)


EXACT = Completeness(Level.EXACT)
PARTIAL = Completeness(Level.PARTIAL)
# For each input: the output columns that carry each of its columns unchanged.
Carried = Sequence[Mapping[str, Sequence[str]]]


def _carry(given: Completeness, names: Mapping[str, Sequence[str]]) -> Completeness:
    marks = (replace(m, column=name) for m in given.keyed for name in names.get(m.column, ()))
    return replace(given, keyed=frozenset(marks))


@dataclass(frozen=True)
class Everything:
    """Any output row may depend on any input row."""

    def gives(self, inputs: Sequence[Completeness], carried: Carried) -> Completeness:
        return EXACT if all(given.level is Level.EXACT for given in inputs) else PARTIAL


@dataclass(frozen=True)
class EachRow(Everything):
    """Each output row comes from one input row, whatever the others are."""

    reorders: bool = False

    def gives(self, inputs: Sequence[Completeness], carried: Carried) -> Completeness:
        given = _carry(inputs[0], carried[0])
        if self.reorders and given.level is not Level.EXACT:
            return Completeness(min(given.level, Level.SUBSET), given.keyed, True)
        return given


@dataclass(frozen=True)
class FirstRows(Everything):
    """Which rows leave depends on those before them."""

    def gives(self, inputs: Sequence[Completeness], carried: Carried) -> Completeness:
        given = _carry(inputs[0], carried[0])
        return given.at(given.level if given.level >= Level.PREFIX else Level.PARTIAL)


@dataclass(frozen=True)
class EachGroup(Everything):
    """Each output row comes from the input rows that share one value of the keys."""

    keys: tuple[str, ...]
    # A row's result depends only on the rows of its group before it, and rows keep their order.
    looks_back_only: bool = False

    def gives(self, inputs: Sequence[Completeness], carried: Carried) -> Completeness:
        given = inputs[0]
        whole = given.whole_on(self.keys)
        level: Level
        if given.level is Level.EXACT or (self.looks_back_only and given.level is Level.PREFIX):
            level = given.level
        else:
            level = Level.SUBSET if whole else Level.PARTIAL
        result = given.at(level)
        return _carry(replace(result, keyed=result.keyed | whole), carried[0])


@dataclass(frozen=True)
class Matching(Everything):
    """Each output row comes from one row of the driving input and its matches in the other."""

    keys: tuple[tuple[str, str], ...]  # pairs that must be equal; empty where no such pair is known
    drivers: tuple[int, ...]  # the inputs that can drive: both, for an inner join
    # Rows found without all the matches are still real, as in an inner or semi join.
    keeps_matches_only: bool = False
    # For an outer join that honours `wants_matches_only`: what it needs of the other input.
    matches_are_real_from: Level | None = None

    def gives(self, inputs: Sequence[Completeness], carried: Carried) -> Completeness:
        results = (self._driven_by(driver, inputs, carried) for driver in self.drivers)
        return max(results, key=lambda r: (r.level, sum(m.is_whole for m in r.keyed), len(r.keyed)))

    def covers(self, driver: int, inputs: Sequence[Completeness]) -> bool:
        """Whether the other input holds every match of the driving rows."""
        driving, other = inputs[driver], inputs[1 - driver]
        return other.level is Level.EXACT or any(
            mark.column == pair[driver] and mark.keys == whole.keys
            for pair in self.keys
            for whole in other.whole_on([pair[1 - driver]])
            for mark in driving.keyed
        )

    def _driven_by(
        self, driver: int, inputs: Sequence[Completeness], carried: Carried
    ) -> Completeness:
        driving, other = inputs[driver], inputs[1 - driver]
        if not self.covers(driver, inputs):
            real = self.keeps_matches_only and other.level >= Level.SUBSET
            driving = driving.at(min(driving.level, Level.SUBSET) if real else Level.PARTIAL)
        level = driving.level if other.level is Level.EXACT else min(driving.level, Level.PREFIX)
        if driver == 1 and level is Level.PREFIX and len(self.drivers) > 1:
            level = Level.SUBSET  # the output is in the order of the left input
        keyed = _carry(driving, carried[driver]).keyed
        return Completeness(level, keyed | _carry(other.at(level), carried[1 - driver]).keyed)


@dataclass(frozen=True)
class Stacked(Everything):
    """The rows of all inputs, one below the other."""

    def gives(self, inputs: Sequence[Completeness], carried: Carried) -> Completeness:
        lowest = min(given.level for given in inputs)
        if lowest is Level.EXACT:
            return EXACT
        provisional = any(given.is_order_provisional for given in inputs)
        return Completeness(min(lowest, Level.SUBSET), is_order_provisional=provisional)


Rule = Everything
