"""How a node's rows differ from those that a test expects. Values are compared as spelt."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from prepline.errors import plural
from prepline.testing.fixture import Expected, Row

# An expected row and an actual one are taken for the same row only if they stand this near.
MOST_ROWS_APART = 50
Numbered = tuple[int, Row]


@dataclass(frozen=True)
class RowMismatch:
    kind: Literal["changed", "missing", "extra", "moved"]
    number: int  # from 1, among the expected rows; for an extra row, among the actual ones
    expected: Row | None
    actual: Row | None


@dataclass(frozen=True)
class Mismatch:
    columns: tuple[str, ...]  # those that both sides have, which are the ones that `rows` show
    about_columns: tuple[str, ...]
    rows: tuple[RowMismatch, ...]

    def __bool__(self) -> bool:
        return bool(self.about_columns or self.rows)

    @property
    def summary(self) -> str:
        counts = Counter(row.kind for row in self.rows)
        said = [f"{plural(count, 'row')} {kind}" for kind, count in counts.items()]
        words = ["the rows are in another order"] if "moved" in counts else said
        return "; ".join([*self.about_columns, *words])


def difference(expected: Expected, actual: Expected) -> Mismatch:
    shared = [name for name in expected.columns if name in actual.columns]
    wanted, found = _only(shared, expected), _only(shared, actual)
    rows = list(_paired(_lacking(wanted, found), _lacking(found, wanted)))
    if not rows and expected.in_order:
        places = enumerate(zip(wanted, found, strict=True), 1)
        rows = [RowMismatch("moved", n, old, new) for n, (old, new) in places if old != new]
    return Mismatch(tuple(shared), tuple(_about_columns(expected, actual)), tuple(rows))


def _about_columns(expected: Expected, actual: Expected) -> Iterator[str]:
    for name, kind in expected.columns.items():
        if name not in actual.columns:
            yield f'the column "{name}" is missing'
        elif actual.columns[name] != kind:
            yield f'the column "{name}" is {actual.columns[name]}, not {kind}'
    yield from (f'the column "{n}" is new' for n in actual.columns if n not in expected.columns)
    if expected.columns.keys() == actual.columns.keys() and [*expected.columns] != [
        *actual.columns
    ]:
        yield f"the columns are in another order: {', '.join(actual.columns)}"


def _only(names: list[str], table: Expected) -> list[Row]:
    places = {name: place for place, name in enumerate(table.columns)}
    return [[row[places[name]] for name in names] for row in table.rows]


def _lacking(rows: list[Row], others: list[Row]) -> list[Numbered]:
    """The rows that the others lack. A row that is there twice must be matched twice."""
    unmatched, lacking = Counter(map(tuple, others)), []
    for number, row in enumerate(rows, 1):
        unmatched[tuple(row)] -= 1
        if unmatched[tuple(row)] < 0:
            lacking.append((number, row))
    return lacking


def _paired(missing: list[Numbered], extra: list[Numbered]) -> Iterator[RowMismatch]:
    """A missing row and an extra one are one changed row, where they have most in common."""
    for number, row in missing:
        likeness = [_likeness(row, other) for _, other in extra[:MOST_ROWS_APART]]
        is_the_only_one = len(missing) == len(extra) == 1 == len(row)
        if is_the_only_one or (likeness and 2 * max(likeness) >= len(row)):
            _, other = extra.pop(likeness.index(max(likeness)))
            yield RowMismatch("changed", number, row, other)
        else:
            yield RowMismatch("missing", number, row, None)
    yield from (RowMismatch("extra", number, None, row) for number, row in extra)


def _likeness(row: Row, other: Row) -> int:
    """The first column counts for more, since it is so often the key."""
    same = [a == b for a, b in zip(row, other, strict=True)]
    return sum(same) + (len(same) // 4 + 1 if same[:1] == [True] else 0)
