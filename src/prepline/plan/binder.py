"""Asks the engine for a query's columns, with one row of nulls in place of each input."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from sqlglot import exp
from sqlglot.errors import SqlglotError

from prepline import trees
from prepline.columns import Column
from prepline.engines.duckdb import DuckDB, EngineError
from prepline.errors import PreplineError, TypeClash
from prepline.operators.relation import Relation


def columns_of(query: exp.Query, inputs: Sequence[Relation], engine: DuckDB) -> list[Column]:
    if len(inputs) != 1 or not _only_adds_or_replaces(query, inputs[0].name):
        return _bind(query, {rows.name: (*rows.columns, *rows.hidden) for rows in inputs}, engine)
    # Columns that merely pass through keep their types, and binding a thousand of them is slow.
    given = (*inputs[0].columns, *inputs[0].hidden)
    named = {name.name.lower() for name in query.find_all(exp.Identifier)}
    used = [column for column in given if column.name.lower() in named] or [given[0]]
    bound = _bind(query, {inputs[0].name: used}, engine)
    passed = {old.name: new for old, new in zip(used, bound, strict=False)}
    return [*(passed.get(column.name, column) for column in given), *bound[len(used) :]]


def _only_adds_or_replaces(query: exp.Expr, table: str) -> bool:
    if isinstance(query, exp.Table):
        return query.name == table and not query.args.get("pivots") and not query.alias
    if not isinstance(query, exp.Select) or not query.args.get("from_") or query.args.get("joins"):
        return False
    star, *added = query.expressions
    return (
        isinstance(star, exp.Star)
        and not any(value for key, value in star.args.items() if key != "replace")
        and not any(part.is_star or part.find(exp.Columns, exp.Query) for part in added)
        and not query.args.get("with_")
        and _only_adds_or_replaces(query.args["from_"].this.unnest(), table)
    )


def _bind(query: exp.Query, inputs: dict[str, Iterable[Column]], engine: DuckDB) -> list[Column]:
    try:
        sql = trees.to_sql(query)
    except SqlglotError as error:
        raise PreplineError(f"DuckDB does not support this: {error}") from None
    parts = [
        f"{_quoted(name)} AS NOT MATERIALIZED (SELECT {', '.join(map(_null_as, columns))})"
        for name, columns in inputs.items()
    ]
    if parts:
        sql = f"WITH {', '.join(parts)} " + (f"FROM ({sql})" if query.args.get("with_") else sql)
    try:
        return engine.bind(sql)
    except EngineError as error:
        raise TypeClash(error.message) from None


@lru_cache(maxsize=20_000)
def _null_as(column: Column) -> str:
    return trees.to_sql(trees.named(trees.null(column.type), column.name))


def _quoted(name: str) -> str:
    return trees.to_sql(trees.name(name))
