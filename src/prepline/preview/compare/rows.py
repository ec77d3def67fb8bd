"""The rows that two sides do not share.

Equal rows cancel out first, as many times as both sides have them. Of what is left, an old and a
new row are one changed row if they alone have their key.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.columns import Column
from prepline.connectors.rows import over
from prepline.engines.duckdb import DuckDB, Table
from prepline.errors import PreplineError, each, plural, unknown
from prepline.operators.snippets import as_text, snippet
from prepline.preview.compare.answer import Comparison, RowChange
from prepline.preview.compare.columns import Pair

GAIN = "gain"  # how many more of a row the new side has
# Calls the action with the SQL that gives these values for each of its rows.
Side = Callable[[list[exp.Expr], Callable[[str], Table]], Table]


def checked_keys(old: Sequence[Column], new: Sequence[Column], keys: Sequence[str]) -> list[str]:
    olds, news = ([column.name for column in side] for side in (old, new))

    def check(key: str) -> str:
        if key not in olds and key not in news:
            raise PreplineError(unknown("column", key, news), setting="key")
        if key not in olds or key not in news:
            side = "old" if key in olds else "new"
            raise PreplineError(
                f'only the {side} side has "{key}". Choose a key that both have.', setting="key"
            )
        return key

    return each(dict.fromkeys(keys), check)


def differences(
    engine: DuckDB,
    rows: Table,
    pairs: list[Pair],
    new_count: int,
    keys: list[str],
    limit: int,
) -> Comparison:
    """From the `uneven` rows of the pairs' values."""
    left = _Left(engine, pairs, keys, rows)
    added, removed, changed, repeated, blank = left.counts()
    notices = [f'"{pair.name}" is compared as text.' for pair in pairs if _is_as_text(pair)]
    if not pairs:
        notices.append("The two sides have no column in common, so no rows are the same.")
    if repeated:
        notices.append(
            f"The key repeats in {plural(repeated, 'differing row')}. It cannot tell which old "
            "row became which new one, so they count as removed and added. Add a key column."
        )
    if blank:
        notices.append(f"{plural(blank, 'changed row')} had a null key, taken as equal to null.")
    floats = [number for number, pair in enumerate(pairs) if pair.type in ("DOUBLE", "FLOAT")]
    if changed and floats and (slight := left.changed_only_slightly(floats)):
        notices.append(
            f"In {plural(slight, 'changed row')}, only the last digits of floats differ. "
            "Adding the same floats in another order is enough for that."
        )
    return Comparison(
        added,
        removed,
        changed,
        new_count - added - changed,
        tuple(pair.new for pair in pairs),
        keys=tuple(keys),
        rows=(
            *(left.first_changed(limit) if changed else ()),
            *(left.first_unpaired(1, limit) if added else ()),
            *(left.first_unpaired(-1, limit) if removed else ()),
        ),
        changed_cells=left.changed_cells() if changed else {},
        notices=tuple(notices),
    )


def _is_as_text(pair: Pair) -> bool:
    return not pair.type and not {pair.old.kind, pair.new.kind} <= {"integer", "decimal", "float"}


def value_name(number: int) -> str:
    return f"value_{number}"


def _value(number: int, side: str | None = None) -> exp.Column:
    return trees.column(value_name(number), side)


def uneven(
    engine: DuckDB, old: Side, new: Side, olds: list[exp.Expr], news: list[exp.Expr]
) -> Table:
    """The combinations of these values that one side has more often, each as its `value_name`."""

    def counted(values: list[exp.Expr], gain: int) -> list[exp.Expr]:
        named = (trees.named(value, value_name(number)) for number, value in enumerate(values))
        return [*named, trees.named(trees.number(gain), GAIN)]

    sides = (trees.select([exp.Star()], trees.table(name)) for name in ("old", "new"))
    query = cancelled(exp.union(*sides, distinct=False), len(news))
    return new(
        counted(news, 1),
        lambda new_sql: old(
            counted(olds, -1), lambda old_sql: engine.store(over(query, old=old_sql, new=new_sql))
        ),
    )


def cancelled(rows: exp.Query, width: int) -> exp.Select:
    """Adds up the gains of equal rows. Rows with no values are never equal."""
    columns = [_value(number) for number in range(width)]
    own = trees.column(GAIN, "each")
    gain = snippet("CAST(sum($own) AS BIGINT)", own=own)
    query = trees.select([*columns, trees.named(gain, GAIN)], rows.subquery(trees.name("each")))
    return query.group_by(*columns or [own]).having(gain.neq(0))


class _Left:
    """What is left once equal rows have cancelled out."""

    def __init__(self, engine: DuckDB, pairs: list[Pair], keys: list[str], rows: Table) -> None:
        self._engine, self._rows = engine, rows
        self._names = [pair.name for pair in pairs]
        self._all = range(len(pairs))
        self._keys = [self._names.index(key) for key in keys]
        # For each key, apart from the rows, which may be wide.
        key = [_value(number) for number in self._keys]
        lost, won = (snippet("sum(greatest($n * gain, 0))", n=n) for n in (-1, 1))
        totals = [*key, trees.named(lost, "lost"), trees.named(won, "won")]
        query = trees.select(totals, trees.table("uneven")).group_by(*key)
        self._totals = engine.store(over(query, uneven=rows))

    def _run(self, query: exp.Query) -> list[tuple[Any, ...]]:
        return self._engine.rows(over(query, uneven=self._rows, totals=self._totals))

    @property
    def _is_paired(self) -> exp.Expr:
        return snippet("lost = 1 AND won = 1") if self._keys else exp.false()

    def counts(self) -> tuple[int, ...]:
        """Added, removed and changed rows, those whose key repeats, and those paired by null."""
        is_paired = self._is_paired
        is_blank = exp.or_(exp.false(), *(trees.is_null(_value(n)) for n in self._keys))
        counts = [
            snippet("sum(CASE WHEN NOT $paired THEN won END)", paired=is_paired),
            snippet("sum(CASE WHEN NOT $paired THEN lost END)", paired=is_paired),
            snippet("count_if($paired)", paired=is_paired),
            snippet(
                "sum(CASE WHEN $keys > 0 AND least(lost, won) > 0 AND NOT $paired "
                "THEN lost + won END)",
                keys=len(self._keys),
                paired=is_paired,
            ),
            snippet("count_if($paired AND $blank)", paired=is_paired, blank=is_blank),
        ]
        (found,) = self._run(trees.select(counts, trees.table("totals")))
        return tuple(int(count or 0) for count in found)

    def _same_key(self, one: str, other: str) -> exp.Expr:
        return trees.all_of(
            exp.NullSafeEQ(this=_value(n, one), expression=_value(n, other)) for n in self._keys
        )

    def _of(self, sign: int, keys: exp.Select, kind: str) -> exp.Select:
        """The old (-1) or new (1) side's rows that have one of the keys, or with `ANTI` none."""
        join = exp.Join(this=keys.subquery("keys"), on=self._same_key("uneven", "keys"), kind=kind)
        rows = trees.select([exp.Star()], trees.table("uneven"))
        rows = rows.where(snippet("$sign * gain > 0", sign=sign), copy=False)
        rows.append("joins", join)
        return rows

    def _paired_keys(self) -> exp.Select:
        return trees.select([exp.Star()], trees.table("totals")).where(self._is_paired, copy=False)

    def _pairs(self, columns: Sequence[exp.Expr], keys: exp.Select) -> exp.Select:
        olds, news = self._of(-1, keys, "SEMI"), self._of(1, keys, "SEMI")
        query = trees.select(columns, olds.subquery("old"))
        return query.join(news.subquery("new"), on=self._same_key("old", "new"), copy=False)

    def changed_cells(self) -> dict[str, int]:
        counts = [trees.call("count_if", _differs(number)) for number in self._all]
        (found,) = self._run(self._pairs(counts, self._paired_keys()))
        return {name: count for name, count in zip(self._names, found, strict=True) if count}

    def changed_only_slightly(self, floats: list[int]) -> int:
        tests = [
            snippet(
                "NOT $differs OR abs($old - $new) <= 1e-11 * abs($old)",
                differs=_differs(number),
                old=_value(number, "old"),
                new=_value(number, "new"),
            )
            if number in floats
            else trees.negated(_differs(number))
            for number in self._all
        ]
        count = trees.call("count_if", trees.all_of(tests))
        return int(self._run(self._pairs([count], self._paired_keys()))[0][0] or 0)

    def first_changed(self, limit: int) -> Iterator[RowChange]:
        keys = self._paired_keys().order_by(*_terms(self._keys)).limit(limit)
        columns = [*self._texts("old"), *self._texts("new"), *map(_differs, self._all)]
        width = len(self._names)
        for row in self._run(self._pairs(columns, keys).order_by(*_terms(self._keys, "old"))):
            names = compress(self._names, row[2 * width :])
            yield RowChange("changed", row[:width], row[width : 2 * width], tuple(names))

    def first_unpaired(self, sign: int, limit: int) -> Iterator[RowChange]:
        order = _terms([*self._keys, *(n for n in self._all if n not in self._keys)])
        rows = self._of(sign, self._paired_keys(), "ANTI").order_by(*order, GAIN).limit(limit)
        for gain, *cells in self._run(trees.select([trees.column(GAIN), *self._texts()], rows)):
            if sign > 0:
                yield RowChange("added", None, tuple(cells), times=gain)
            else:
                yield RowChange("removed", tuple(cells), None, times=-gain)

    def _texts(self, side: str | None = None) -> list[exp.Expr]:
        return [as_text(_value(number, side)) for number in self._all]


def _terms(numbers: Sequence[int], side: str | None = None) -> list[exp.Ordered]:
    return [trees.ordered(_value(number, side)) for number in numbers]


def _differs(number: int) -> exp.Expr:
    return exp.NullSafeNEQ(this=_value(number, "old"), expression=_value(number, "new"))
