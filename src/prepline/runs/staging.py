"""Computes the rows of a run's outputs, and hands them to their targets."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from prepline.columns import Column
from prepline.connectors.fitting import fit, fitted
from prepline.connectors.rows import keep
from prepline.connectors.target import Field, Write
from prepline.errors import about
from prepline.plan.planner import Plan
from prepline.runs.commit import Commit
from prepline.runs.engines import RunEngine
from prepline.runs.outputs import Destination
from prepline.runs.result import OutputResult


class Stager:
    def __init__(
        self,
        plan: Plan,
        engine: RunEngine,
        destinations: Sequence[Destination],
        begin: Callable[[str, str], None],
    ) -> None:
        self._rows = partial(engine.rows, plan)
        self._plan, self._engine = plan, plan.workspace.engine
        self._destinations = destinations
        self._begin = begin
        self._fields: dict[tuple[str, str], Sequence[Field] | None] = {}
        self._sizes: dict[str, int] = {}
        self._families = None
        if any(one.output.parent for one in destinations):
            from prepline.runs.families import Families

            self._families = Families(plan, engine, destinations)

    def stage(self, commit: Commit) -> list[OutputResult]:
        """No database is touched until every source has been read."""
        results: dict[str, OutputResult] = {}
        waiting: dict[Destination, Write] = {}
        for one in self._destinations:
            self._begin(f"Computing {one.node}", one.node)
            with about(node=one.node):
                write = self._prepared(one)
                stores = {other.target.store for other in waiting}
                if one.target.stages_aside and not (
                    one.output.parent or one.target.store in stores
                ):
                    results[one.node] = self._staged(one, write, commit)
                else:
                    waiting[one] = self._computed(one, write)
        for one, write in waiting.items():
            self._begin(f"Writing {one.target.name}", one.node)
            with about(node=one.node):
                if self._families and one.output.parent:
                    write = self._fitted(self._families.with_parent_keys(one, write))
                results[one.node] = self._staged(one, write, commit)
        return [results[one.node] for one in self._destinations]

    def _prepared(self, one: Destination) -> Write:
        step = self._plan.step(one.node)
        columns = tuple(Column(column.name, column.type) for column in step.relation.columns)
        rows = self._rows(step, step.relation.visible(ordered=False).selects)
        write = one.output.write(one.target, columns, rows)
        key = (one.target.store, one.target.name)
        if not one.target.fits_rows and key not in self._fields:
            self._fields[key] = one.target.fields(write.mode)
            if not one.output.parent:
                fit(write, self._fields[key])  # a wrong column is refused before any long query
        if self._families and self._families.includes(one):
            family_rows, self._sizes[one.node] = self._families.rows_of(one)
            write = replace(write, rows=family_rows)
        elif write.keys or not one.target.stages_aside:
            kept = keep(rows, self._engine)
            write, self._sizes[one.node] = replace(write, rows=kept), kept.table.rows
        return write if one.output.parent else self._fitted(write)

    def _computed(self, one: Destination, write: Write) -> Write:
        is_kept = one.node in self._sizes
        return write if is_kept else replace(write, rows=keep(write.rows, self._engine))

    def _fitted(self, write: Write) -> Write:
        if write.target.fits_rows:
            return write
        key = (write.target.store, write.target.name)
        write = fitted(write, self._fields[key], self._engine)
        if self._fields[key] is None:  # the next write to this table finds it made
            made = {write.generated_key or ""} - {"", *(column.name for column in write.columns)}
            fields = [Field(column.name, column.type) for column in write.columns]
            self._fields[key] = [*fields, *(Field(name, None) for name in made)]
        return write

    def _staged(self, one: Destination, write: Write, commit: Commit) -> OutputResult:
        staged = commit.stage(write)
        counts = staged.counts
        if self._families:
            counts = self._families.note(one, staged)
        rows = self._sizes.get(one.node, counts.inserted)
        return OutputResult(one.node, one.target.name, write.mode, rows, counts)
