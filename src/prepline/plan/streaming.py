"""Whether a step's rows come in their order by themselves, so that no sort is needed."""

import json
from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.engines.duckdb import DuckDB, EngineError
from prepline.operators.completeness import Stacked
from prepline.plan.compose import Statement
from prepline.plan.step import Step, upstream

# Below both, sorting costs less than asking the engine whether it is needed.
LEAST_BYTES_WORTH_ASKING = 1_000_000
LEAST_COLUMNS_WORTH_ASKING = 300
_KEEPS_ORDER = {
    "PROJECTION",
    "FILTER",
    "READ_CSV",
    "READ_JSON",
    "READ_PARQUET",
    "PARQUET_SCAN",
    "STREAMING_WINDOW",
    "LIMIT",
    "STREAMING_LIMIT",
    "UNNEST",
    "UNION",
}


def may_stream(step: Step) -> bool:
    """Whether it is worth asking the engine."""
    steps = upstream([step])
    size = sum(other.source.size for other in steps if other.source)
    is_wide = len(step.relation.columns) >= LEAST_COLUMNS_WORTH_ASKING
    return (is_wide or size >= LEAST_BYTES_WORTH_ASKING) and all(
        map(_streams_in_order, _read_for(step))
    )


def probe(step: Step) -> exp.Select:
    """A query whose plan has every operation of the step's, but few of its columns."""
    outlines = [other.compiled.outline for other in _read_for(step) if other.compiled]
    # What is fetched for all the columns also serves the query that follows.
    if _fetches(step) or not all(outline.goes_by_name for outline in outlines):
        return step.relation.visible(ordered=False)
    named = set[str]().union(*(outline.names | outline.new_names for outline in outlines))
    names = [name for name in step.relation.names if name.lower() in named]
    return step.relation.select(*map(trees.column, names or step.relation.names[:1]))


def keeps_order(step: Step, statement: Statement, engine: DuckDB) -> bool:
    # Rows that were fetched or computed outside the engine are stored in order. Others need not be.
    is_unsure = any(
        other in statement.tables or (other.source and not other.source.is_fetched)
        for other in _read_for(step)
    )
    scans = set() if is_unsure else {"SEQ_SCAN"}
    try:
        ((_, plan),) = engine.rows(f"EXPLAIN (FORMAT json) {statement.sql}")
    except EngineError:
        return False  # running it names the node at fault
    # Anything else may reorder rows: even `IN` with five values becomes a join.
    return set(_operators(json.loads(plan))) <= _KEEPS_ORDER | scans


def takes_the_first_rows(step: Step) -> bool:
    """Whether its query only cuts its input, in that input's own order."""
    if not step.compiled or len(step.inputs) != 1 or not step.compiled.query.args.get("limit"):
        return False
    if _fetches(step):  # asking would fetch columns that may not be needed
        return False
    query, rows = step.compiled.query, step.inputs[0].relation
    return query == rows.sorted(rows.all()).limit(query.args["limit"].expression.copy())


def _fetches(step: Step) -> bool:
    return any(other.source and other.source.is_fetched for other in _read_for(step))


def _read_for(step: Step) -> list[Step]:
    return upstream([step], stop_at=set(filter(_is_computed_outside, upstream([step]))))


def _is_computed_outside(step: Step) -> bool:
    compiled = step.compiled
    return compiled is not None and any(
        compiled.query == trees.select([exp.Star()], trees.table(name)) for name in compiled.kept
    )


def _streams_in_order(step: Step) -> bool:
    """Whether rows that stream through the step come out in its order."""
    if _is_computed_outside(step):
        return True
    if not step.compiled:
        return step.source is not None
    query, order = step.compiled.query, step.relation.order
    if isinstance(query, exp.Union) and isinstance(step.rule, Stacked):
        return True
    if len(step.inputs) != 1:
        return False
    before = step.inputs[0].relation.order.keys
    aliases = (node for node in trees.nodes(query) if isinstance(node, exp.Alias))
    made = {alias.alias: alias.this for alias in aliases if alias.alias in order.columns}
    added = order.columns[len(before) :]
    # The only new keys are those that number the copies of a row as they are made.
    numbers_copies = all(isinstance(made.get(name), exp.Explode) for name in {*made, *added})
    return order.keys[: len(before)] == before and numbers_copies


def _operators(plan: list[dict[str, Any]]) -> Iterator[str]:
    for operator in plan:
        yield operator["name"].strip()
        yield from _operators(operator["children"])
