"""Says what a write does to each row: insert, update, delete, skip, or leave unchanged.

The queries read the output's rows as `GIVEN` and the target's as `CURRENT`, each with a `POSITION`.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.columns import DIGITS_OF_A_FLOAT, EMPTY, HIDDEN, POSITION, Column, common_type, digits
from prepline.connectors.rows import CURRENT, GIVEN, given
from prepline.connectors.source import Source
from prepline.connectors.target import Counts, Write

CHANGE = f"{HIDDEN}change"
CURRENT_POSITION = f"{HIDDEN}current_row"
INSERT, UPDATE, DELETE, SKIP, UNCHANGED = "insert", "update", "delete", "skip", "unchanged"
_COUNTED_AS = {
    INSERT: "inserted",
    UPDATE: "updated",
    DELETE: "deleted",
    SKIP: "skipped",
    UNCHANGED: "unchanged",
}


def old(name: str) -> str:
    """The column of `classified` that has the target's value."""
    return f"{HIDDEN}old_{name}"


def current_rows(source: Source, columns: Iterable[str]) -> exp.Select:
    used = [*columns, POSITION]
    return trees.select(map(trees.column, used), source.query(used))


def classified(write: Write, current: Sequence[Column]) -> exp.Select:
    """`CHANGE`, both positions, the given columns and the `old` value of each of `current`.

    There is one row for each row of the target that is matched or removed, and one for each given
    row that matches none. `current` includes all the keys.
    """
    olds = [trees.named(trees.column(c.name, CURRENT), old(c.name)) for c in current]
    olds.append(trees.named(trees.column(POSITION, CURRENT), CURRENT_POSITION))
    news = trees.column(POSITION, GIVEN), *(trees.column(c.name, GIVEN) for c in write.columns)
    is_new = trees.is_null(trees.column(POSITION, CURRENT))
    types = {column.name: column for column in current}
    change = exp.Case(default=trees.text(DELETE if write.mode != "update" else UPDATE))
    change.when(is_new, trees.text(SKIP if write.mode in ("update", "delete") else INSERT), False)
    if write.mode in ("update", "upsert"):
        change.set("default", trees.text(UPDATE))
        if write.only_changed:
            same = (is_same(c, types[c.name]) for c in write.columns)
            change.when(trees.all_of(same), trees.text(UNCHANGED), copy=False)
    keys = [column for column in write.columns if column.name in write.keys]
    on = trees.all_of(is_same(key, types[key.name], test=exp.EQ) for key in keys)
    side = "FULL" if write.mode == "overwrite" else "LEFT"
    query = given(trees.named(change, CHANGE), *news, *olds)
    query.append(
        "joins", exp.Join(this=trees.table(CURRENT), side=side, on=on if keys else exp.false())
    )
    if write.mode == "delete":  # several given rows may name the same row
        rank = trees.row_number(
            [trees.ordered(trees.column(POSITION, GIVEN))], [trees.column(POSITION, CURRENT)]
        )
        is_first = exp.EQ(this=rank, expression=trees.number(1))
        query.qualify(exp.or_(is_new.copy(), is_first), copy=False)
    return query


def is_same(
    new: Column,
    present: Column,
    tables: tuple[str | None, str | None] = (GIVEN, CURRENT),
    test: type[exp.Expr] = exp.NullSafeEQ,
) -> exp.Expr:
    """A file's column has no fixed type, so unlike types are compared as they are spelt."""
    shared = common_type([new.type, present.type]) or "VARCHAR"
    sides = [(trees.column(c.name, t), c) for c, t in zip((new, present), tables, strict=True)]
    left, right = (v if c.type in (shared, EMPTY) else trees.cast(v, shared) for v, c in sides)
    tests = [test(this=left, expression=right)]
    for (exact, column), (near, other) in (sides, sides[::-1]):
        if other.kind == "float" and sum(digits(column.type) or ()) > DIGITS_OF_A_FLOAT:
            # Several long numbers become the same float.
            own = near.copy() if column.kind == "integer" else trees.cast(near.copy(), "VARCHAR")
            tests.append(test(this=exact.copy(), expression=trees.try_cast(own, column.type)))
    return trees.all_of(tests)


def has_change(*changes: str) -> exp.Expr:
    tests = (exp.EQ(this=trees.column(CHANGE), expression=trees.text(one)) for one in changes)
    return exp.or_(*tests, copy=False)


def counts_of(rows_by_change: Iterable[Sequence[Any]]) -> Counts:
    return Counts(**{_COUNTED_AS[change]: rows for change, rows, *_ in rows_by_change})
