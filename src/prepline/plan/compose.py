"""Joins steps into one statement, with each step as a named part of a WITH clause."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from prepline import trees
from prepline.engines.duckdb import Table
from prepline.errors import about
from prepline.plan.outline import Outline
from prepline.plan.step import Step, upstream
from prepline.plan.usage import ALL, columns_read

# DuckDB's planning time grows much faster than the depth of a query that it can see through.
DEEPEST_INLINED = 12
DEEPEST_REPEATED = 3
# Equality is not among them: it tends to leave few rows, which are cheaper to keep than to find.
_LIGHT = {exp.From, exp.Table, exp.Where, exp.Star, exp.Column, exp.Identifier, exp.Literal}
_LIGHT |= {exp.Paren, exp.And, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.NEQ, exp.Cast, exp.DataType}
_FILTER_CLAUSES = {"expressions", "from_", "where"}


@dataclass(frozen=True)
class Statement:
    query: exp.Query
    # The steps that it reads, inputs first, with the columns (in lower case) needed from each.
    needs: dict[Step, frozenset[str]]
    # Those that are read from a table. Holding it here keeps it from being dropped.
    tables: dict[Step, Table]
    ends: Sequence[Step]  # those that the query itself reads
    unsorted: Step | None  # a limit whose rows come in order by themselves

    def used(self, step: Step) -> list[str]:
        """The names of a step's columns that can reach the result."""
        columns = (*step.relation.columns, *step.relation.hidden)
        return [column.name for column in columns if column.name.lower() in self.needs[step]]

    @property
    def unchecked(self) -> dict[Step, frozenset[str]]:
        """For each source that it reads: the columns whose guessed types it relies on."""
        return {
            step: step.source.unchecked.intersection(self.used(step))
            for step in self.needs
            if step.source and step.source.unchecked and step not in self.tables
        }

    @property
    def sql(self) -> str:
        depths: dict[Step, int] = {}
        cheap: set[Step] = set()  # to read again
        parts, is_one_stream = [], True
        for step in self.needs:
            is_computed = step.compiled and step not in self.tables
            depth = (
                1 + max((depths[other] for other in step.inputs), default=0) if is_computed else 0
            )
            is_stored = step in self.tables or (step.source and not step.source.is_text)
            is_shallow = depth <= DEEPEST_REPEATED and cheap.issuperset(step.inputs)
            if is_stored or (is_shallow and _keeps_most_rows_cheaply(step)):
                cheap.add(step)
            is_kept = depth >= DEEPEST_INLINED or (
                len(self._readers[step.name]) > 1 and step not in cheap
            )
            depths[step] = 0 if is_kept else depth
            if is_computed and step.compiled:
                parts += [_part(name, f"FROM {t.sql}") for name, t in step.compiled.kept.items()]
            is_unsorted = is_one_stream and step is self.unsorted and step not in self.tables
            body = trees.to_sql(_cut_unsorted(step)) if is_unsorted else self._body(step)
            parts.append(_part(step.name, body, is_kept))
            is_one_stream = is_one_stream and not is_kept and step not in self.tables
        query = self._outline.sql()
        if self.query.args.get("with_"):
            query = f"FROM ({query})"
        return f"WITH {', '.join(parts)} {query}" if parts else query

    def _body(self, step: Step) -> str:
        if step in self.tables:
            return f"FROM {self.tables[step].sql}"
        if step.source:
            with about(node=step.node):
                query = step.source.filtered(self.used(step), self.filters_on(step))
            return Outline(query).sql(self._listed[step])
        assert step.compiled
        return step.compiled.outline.sql(self._listed[step])

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self.query)

    @cached_property
    def _listed(self) -> dict[Step, set[str]]:
        """The columns that other parts name. The engine plans faster without the rest."""
        listed: dict[Step, set[str]] = {step: set() for step in self.needs}
        for step in self.ends:
            listed[step] |= self._outline.takes([ALL])
        for step in reversed(self.needs):
            if step.compiled and step not in self.tables:
                taken = step.compiled.outline.takes(listed[step])
                for other in step.inputs:
                    listed[other] |= taken
        return listed

    def filters_on(self, step: Step) -> list[exp.Expr]:
        """Conditions on the step's columns that all rows pass which reach the result."""
        conditions: list[exp.Expr] = []
        while len(readers := self._readers[step.name]) == 1:
            table, reader = readers[0]
            query = table.parent.parent if isinstance(table.parent, exp.From) else None
            is_as_it_is = not (table.alias or table.args.get("pivots"))
            if not isinstance(query, exp.Select) or query.args.get("joins") or not is_as_it_is:
                break
            if where := query.args.get("where"):
                condition = where.this.unnest()
                conditions += condition.flatten() if isinstance(condition, exp.And) else [condition]
            clauses = {key for key, value in query.args.items() if value}
            only_filters = query.expressions == [exp.Star()] and clauses <= _FILTER_CLAUSES
            if not reader or query.parent or not only_filters:
                break
            step = reader
        return conditions

    @cached_property
    def _readers(self) -> dict[str, list[tuple[exp.Table, Step | None]]]:
        """For each name: where it is read, and by which step, if not by the query itself."""
        readers: dict[str, list[tuple[exp.Table, Step | None]]] = defaultdict(list)
        for node in self._outline.nodes:
            if isinstance(node, exp.Table):
                readers[node.name].append((node, None))
        for step in self.needs:
            for table in step.compiled.tables if step.compiled and step not in self.tables else ():
                readers[table.name].append((table, step))
        return readers


def _keeps_most_rows_cheaply(step: Step) -> bool:
    """Such a step is quicker done again for each reader, whose own filters then reach the file."""
    return step.compiled is not None and {*map(type, step.compiled.outline.nodes)} <= _LIGHT


def _cut_unsorted(step: Step) -> exp.Query:
    assert step.compiled
    rows = step.compiled.query.args["limit"].expression.copy()
    return step.inputs[0].relation.all().limit(rows, copy=False)


def _part(name: str, body: str, is_kept: bool = False) -> str:
    return f"{trees.quoted(name)} AS {'' if is_kept else 'NOT '}MATERIALIZED ({body})"


def compose(
    query: exp.Query,
    steps: Sequence[Step],
    stored: Mapping[str, Table],
    unsorted: Step | None = None,
) -> Statement:
    """`query` reads `steps` by their names."""
    tables = {
        step: table
        for step in upstream(steps)
        if (table := step.table or stored.get(step.fingerprint))
    }
    order = upstream(steps, stop_at=tables)
    for table in filter(None, map(tables.get, order)):
        table.used_at = time.monotonic()
    wanted: dict[Step, set[str]] = {step: set() for step in order}
    for step in steps:
        wanted[step] |= columns_read(query, [ALL])
    needs = {}
    for step in reversed(order):
        columns = step.every_column
        needs[step] = columns if ALL in wanted[step] else columns.intersection(wanted[step])
        if step.compiled and step not in tables:
            for other in step.inputs:
                wanted[other] |= step.compiled.reads(needs[step])
    return Statement(query, {step: needs[step] for step in order}, tables, steps, unsorted)
