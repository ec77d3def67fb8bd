"""Asks the engine for a query's columns, with one row of nulls in place of each input."""

from collections.abc import Collection, Sequence

from sqlglot import exp
from sqlglot.errors import SqlglotError

from prepline import trees
from prepline.columns import Column
from prepline.engines.duckdb import DuckDB, EngineError
from prepline.errors import PreplineError, TypeClash
from prepline.operators.relation import Relation
from prepline.plan.outline import Outline, Passed
from prepline.plan.usage import ALL

# Joins on keys, sorts and limits, whose columns the operators have checked.
_ALWAYS_BINDS = {exp.From, exp.Table, exp.TableAlias, exp.Identifier, exp.Star, exp.Column}
_ALWAYS_BINDS |= {exp.Join, exp.EQ, exp.And, exp.Order, exp.Ordered, exp.Limit, exp.Literal}


def columns_of(outline: Outline, inputs: Sequence[Relation], engine: DuckDB) -> list[Column]:
    """Columns that merely pass through keep their types, so the engine is asked about the rest."""
    starred = _starred(outline.query) if outline.has_star else None
    rows = next((rows for rows in inputs if rows.name == starred), None)
    if not outline.goes_by_name or (outline.has_star and not rows):
        return _bind(outline, [ALL], [ALL], inputs, engine)
    given = list(rows.every_column) if rows else []
    listed = outline.outputs[1:] if rows else outline.outputs
    known = _passed_on(outline, inputs)
    if len(known) < len(listed) or not {*map(type, outline.nodes)} <= _ALWAYS_BINDS:
        asked = {p.name.lower() for p in listed if isinstance(p, Passed) and id(p) not in known}
        taken = outline.takes(asked)
        bound = _bind(outline, asked, taken, inputs, engine)
        seen = _among(rows, taken) if rows else ()
        changed = {old.name: new for old, new in zip(seen, bound, strict=False)}
        parts = outline.kept(asked)[1:] if rows else outline.kept(asked)
        starred_end = len(bound) - len(parts)  # a query inside this one may have added some
        given = [changed.get(c.name, c) for c in given] + bound[len(seen) : starred_end]
        known.update(zip(map(id, parts), bound[starred_end:], strict=True))
    return [*given, *(known[id(part)] for part in listed)]


def _passed_on(outline: Outline, inputs: Sequence[Relation]) -> dict[int, Column]:
    """The outputs whose types are plain to see, by their `id`."""
    by_name = {rows.name: rows for rows in inputs}
    types: dict[tuple[str, str], str] = {}
    clauses = (outline.query.args.get("from_"), *(outline.query.args.get("joins") or ()))
    sources = [clause.this for clause in clauses if clause]
    for source in sources:
        if rows := by_name.get(_starred(source.unnest()) or ""):
            table = source.alias_or_name if len(sources) > 1 else ""
            types |= {(table, c.name): c.type for c in rows.every_column}
    # A query inside this one may have replaced a column.
    replaced = outline.names if any(type(node) is exp.Select for node in outline.nodes) else ()
    return {
        id(part): Column(part.name, types[part.table, part.column])
        for part in outline.outputs
        if isinstance(part, Passed)
        if (part.table, part.column) in types and part.column.lower() not in replaced
    }


def _starred(query: exp.Expr) -> str | None:
    """The table whose columns all come first and in their order, if only those of one do."""
    if isinstance(query, exp.Table):
        return query.name
    if not isinstance(query, exp.Select) or not query.args.get("from_"):
        return None
    first, *added = query.expressions
    source, star = query.args["from_"].this, first.this if isinstance(first, exp.Column) else first
    is_of_the_first = first.text("table") == source.alias_or_name
    if (
        isinstance(star, exp.Star)
        and (is_of_the_first or not query.args.get("joins"))
        and not star.args.get("except_")
        and not any(part.is_star for part in added)
    ):
        return _starred(source.unnest())
    return None


def _among(rows: Relation, names: Collection[str]) -> Sequence[Column]:
    given = rows.every_column
    return given if ALL in names else [c for c in given if c.name.lower() in names] or given[:1]


def _bind(
    outline: Outline,
    wanted: Collection[str],
    taken: Collection[str],
    inputs: Sequence[Relation],
    engine: DuckDB,
) -> list[Column]:
    try:
        sql = outline.sql(wanted)
    except SqlglotError as error:
        raise PreplineError(f"DuckDB does not support this: {error}") from None
    parts = [
        f"{trees.quoted(rows.name)} AS NOT MATERIALIZED ({trees.null_row(_among(rows, taken))})"
        for rows in inputs
    ]
    if parts:
        body = f"FROM ({sql})" if outline.query.args.get("with_") else sql
        sql = f"WITH {', '.join(parts)} {body}"
    try:
        return engine.bind(sql)
    except EngineError as error:
        raise TypeClash(error.message) from None
