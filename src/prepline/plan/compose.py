"""Joins steps into one statement, with each step as a named part of a WITH clause."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from prepline import trees
from prepline.engines.duckdb import Table
from prepline.plan.step import Step, upstream
from prepline.plan.usage import ALL, columns_read

# DuckDB's planning time grows much faster than the depth of a query that it can see through.
DEEPEST_INLINED = 12


@dataclass(frozen=True)
class Statement:
    query: exp.Query
    # The steps that it reads, inputs first, with the columns (in lower case) needed from each.
    needs: dict[Step, frozenset[str]]
    # Those that are read from a table. Holding it here keeps it from being dropped.
    tables: dict[Step, Table]

    def used(self, step: Step) -> list[str]:
        """The names of a step's columns that can reach the result."""
        columns = (*step.relation.columns, *step.relation.hidden)
        return [column.name for column in columns if column.name.lower() in self.needs[step]]

    @property
    def unchecked(self) -> dict[Step, frozenset[str]]:
        """For each source that it reads: the columns whose guessed types it relies on."""
        return {
            step: columns
            for step in self.needs
            if step.source and step not in self.tables
            if (columns := step.source.unchecked.intersection(self.used(step)))
        }

    @property
    def sql(self) -> str:
        computed = [step for step in self.needs if step.compiled and step not in self.tables]
        reads = Counter(name for step in computed if step.compiled for name in step.compiled.tables)
        reads.update(table.name for table in self.query.find_all(exp.Table))
        depths: dict[Step, int] = {}
        parts = []
        for step in self.needs:
            is_computed = step.compiled and step not in self.tables
            depth = (
                1 + max((depths[other] for other in step.inputs), default=0) if is_computed else 0
            )
            is_cheap_to_repeat = step in self.tables or (step.source and not step.source.is_text)
            is_kept = depth >= DEEPEST_INLINED or (reads[step.name] > 1 and not is_cheap_to_repeat)
            depths[step] = 0 if is_kept else depth
            if is_computed and step.compiled:
                parts += [_part(name, f"FROM {t.sql}") for name, t in step.compiled.kept.items()]
            parts.append(_part(step.name, self._body(step), is_kept))
        query = trees.to_sql(self.query)
        if self.query.args.get("with_"):
            query = f"FROM ({query})"
        return f"WITH {', '.join(parts)} {query}" if parts else query

    def _body(self, step: Step) -> str:
        if step in self.tables:
            return f"FROM {self.tables[step].sql}"
        if step.source:
            return trees.to_sql(step.source.query(self.used(step)))
        assert step.compiled
        return step.compiled.sql


def _part(name: str, body: str, is_kept: bool = False) -> str:
    quoted = name.replace('"', '""')
    return f'"{quoted}" AS {"" if is_kept else "NOT "}MATERIALIZED ({body})'


def compose(query: exp.Query, steps: Sequence[Step], stored: Mapping[str, Table]) -> Statement:
    """`query` reads `steps` by their names."""
    tables = {
        step: table
        for step in upstream(steps)
        if (table := step.table or stored.get(step.fingerprint))
    }
    order = upstream(steps, stop_at=tables)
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
    return Statement(query, {step: needs[step] for step in order}, tables)
