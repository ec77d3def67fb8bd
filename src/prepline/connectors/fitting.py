"""Matches an output's columns to its target's, and refuses what the target would cut or round."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, Column, family
from prepline.connectors.rows import GIVEN, Projected, given, keep, over
from prepline.connectors.target import Field, Rows, Write
from prepline.engines.duckdb import DuckDB, Table
from prepline.errors import PreplineError, each, unknown

LONGEST_VALUE_SHOWN = 60


@dataclass(frozen=True)
class Check:
    """A query over `GIVEN` that must find no rows."""

    query: exp.Select
    explain: Callable[[Sequence[Any]], str]
    setting: str | None = None


@dataclass(frozen=True)
class Fit:
    """How the given columns become the target's."""

    columns: tuple[Column, ...]
    values: list[exp.Expr]  # one for each of `columns`
    keys: tuple[str, ...]
    generated_key: str | None
    checks: list[Check]


def fit(write: Write, fields: Sequence[Field] | None) -> Fit:
    """`write` has the output's own columns. Its rows are not read."""
    target = write.target.name
    if fields is None:
        if write.mode in ("update", "delete"):
            raise PreplineError(
                f'there is no "{target}" to {write.mode.replace("delete", "delete from")}. '
                "Check its name, or use the mode upsert or append, which create it.",
                setting="mode",
            )
        fields = [Field(column.name, None) for column in write.columns]
        if write.generated_key and write.generated_key not in [field.name for field in fields]:
            fields.append(Field(write.generated_key, None))
    known = fields
    exact = {field.name: field for field in reversed(known)}
    found = each(
        write.columns, lambda c: exact.get(c.name) or _field(c.name, known, target, "columns")
    )
    pairs = list(zip(write.columns, found, strict=True))
    types = [_type(column, field, write) for column, field in pairs]
    values = {
        column.name: _converted(column, type)
        for (column, _), type in zip(pairs, types, strict=True)
    }
    names = {column.name: field.name for column, field in pairs}
    checks = [check for pair in pairs for check in _value_checks(*pair, target)]
    if write.mode in ("update", "upsert"):
        checks.append(_one_row_for_each_key({key: values[key] for key in write.keys}))
    made = write.generated_key
    return Fit(
        tuple(Column(field.name, type) for field, type in zip(found, types, strict=True)),
        [trees.named(v.copy() if n in write.keys else v, names[n]) for n, v in values.items()],
        tuple(names[key] for key in write.keys),
        made and _field(made, known, target, "generated_key").name,
        checks,
    )


def fitted(write: Write, fields: Sequence[Field] | None, engine: DuckDB) -> Write:
    """The write as its target takes it, once all its rows are checked."""
    how = fit(write, fields)
    rows = checked(write.rows, how.checks, engine)
    return replace(
        write,
        columns=how.columns,
        rows=rows if how.columns == write.columns else Projected(rows, how.values),
        keys=how.keys,
        generated_key=how.generated_key,
    )


def checked(rows: Rows, checks: Sequence[Check], engine: DuckDB) -> Rows:
    """The same rows. They are computed now only if there is something to check."""
    if not checks:
        return rows
    kept = keep(rows, engine)
    enforce(checks, kept.table, engine)
    return kept


def enforce(checks: Sequence[Check], rows: Table, engine: DuckDB) -> None:
    for check in checks:
        if found := engine.rows(over(check.query.limit(1), **{GIVEN: rows})):
            raise PreplineError(check.explain(found[0]), setting=check.setting)


def quoted(value: object) -> str:
    text = str(value)
    return f'"{text[:LONGEST_VALUE_SHOWN]}…"' if len(text) > LONGEST_VALUE_SHOWN else f'"{text}"'


def as_text(value: exp.Expr) -> exp.Expr:
    return trees.cast(value.copy(), "VARCHAR")


def _field(name: str, fields: Sequence[Field], target: str, setting: str) -> Field:
    alike = [field for field in fields if field.name.casefold() == name.casefold()]
    exact = [field for field in alike if field.name == name]
    if exact or len(alike) == 1:
        return (exact or alike)[0]
    cause = unknown("column", name, (field.name for field in fields))
    raise PreplineError(
        f'"{target}" has {cause} Use `columns` to rename it or leave it out.', setting=setting
    )


def _type(column: Column, field: Field, write: Write) -> str:
    if field.type:
        return field.type
    # Only a file can hold a column that has no type.
    return "VARCHAR" if column.is_empty and not write.target.fits_rows else column.type


def _converted(column: Column, type: str) -> exp.Expr:
    value = trees.column(column.name)
    return value if type == column.type else trees.try_cast(value, type)


def _value_checks(column: Column, field: Field, target: str) -> Iterator[Check]:
    if column.type == EMPTY:
        return
    value = trees.column(column.name)
    stored = _converted(column, field.type or column.type)

    def check(misfit: exp.Expr, harm: str, way_out: str) -> Check:
        def explain(row: Sequence[Any]) -> str:
            return (
                f'column "{field.name}" of "{target}" is {field.declared or field.type}, which '
                f"{harm} {quoted(row[0])}. {way_out} first, or change the target's column."
            )

        return Check(given(as_text(value)).where(misfit.copy()), explain)

    if field.type not in (None, column.type, "VARCHAR"):
        assert field.type
        is_same_family = family(field.type) == family(column.type) != "text"
        words = ("would round or cannot hold", "Round the value with a formula")
        if not is_same_family:
            words = (f"cannot hold, unchanged, the {column.kind}", "Convert it with a select node")
        yield check(_is_altered(column, field.type), *words)
    if field.most_characters is not None:
        length = trees.call("length", as_text(stored))
        too_long = exp.GT(this=length, expression=trees.number(field.most_characters))
        yield check(too_long, "would cut", "Shorten it with a formula")
    if field.second_places is not None:
        finer = trees.text(rf":\d\d\.\d{{{field.second_places}}}0*[1-9]")
        is_finer = trees.call("regexp_matches", as_text(stored), finer)
        yield check(is_finer, "would round", "Round it with a formula")


def _is_altered(column: Column, type: str) -> exp.Expr:
    """Whether a value is something else after it has been there and back."""
    value: exp.Expr = trees.column(column.name)
    there = trees.try_cast(value.copy(), type)
    if type == "FLOAT":  # its 0.1 is as much 0.1 as a double's is
        there = as_text(there)
    back = trees.try_cast(there, column.type)
    if type == "UUID" and column.kind == "text":
        value = trees.call("lower", value)
    return exp.NullSafeNEQ(this=back, expression=value)


def _one_row_for_each_key(keys: dict[str, exp.Expr]) -> Check:
    def explain(row: Sequence[Any]) -> str:
        *values, count = row
        key = ", ".join(f"{n} = {quoted(v)}" for n, v in zip(keys, values, strict=True))
        return (
            f"{count:,} rows have the key {key}, and only one can be written. "
            "Keep one row for each key with a unique node, or add a key column."
        )

    query = (
        given(*map(as_text, keys.values()), trees.count_rows())
        .where(trees.all_of(trees.negated(trees.is_null(key.copy())) for key in keys.values()))
        .group_by(*(key.copy() for key in keys.values()))
        .having(exp.GT(this=trees.count_rows(), expression=trees.number(1)))
    )
    return Check(query.order_by(*(key.copy() for key in keys.values())), explain, "keys")
