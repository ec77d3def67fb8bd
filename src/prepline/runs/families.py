"""Composite writes: the keys that parents get in their target are passed to their children."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa
from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION, Column
from prepline.connectors.rows import CURRENT, GIVEN, Kept, Projected, given, keep, numbering, over
from prepline.connectors.target import Counts, Rows, Staged, Write
from prepline.engines.duckdb import Table
from prepline.errors import PreplineError
from prepline.operators import parentage
from prepline.operators.parentage import KEY
from prepline.plan.planner import Plan
from prepline.runs.engines import RunEngine
from prepline.runs.outputs import Destination


class Families:
    def __init__(self, plan: Plan, engine: RunEngine, destinations: Sequence[Destination]) -> None:
        self._rows = partial(engine.rows, plan)
        self._plan, self._engine = plan, plan.workspace.engine
        self._members = {one.node: one for one in destinations}
        self._links = {one.node: link for one in destinations if (link := one.output.parent)}
        self._parents = {link.output for link in self._links.values()}
        # By node: the written columns, those that match, and `POSITION`; once staged, `KEY` too.
        self._tables: dict[str, Table] = {}
        self._all_rows: dict[str, Table] = {}

    def includes(self, one: Destination) -> bool:
        return one.node in self._links or one.node in self._parents

    def rows_of(self, one: Destination) -> tuple[Rows, int]:
        """Computes them. A child's parent is computed already, and is checked against it."""
        step = self._plan.step(one.output.input)
        link = one.output.parent
        matching = [*(link.match if link else ())]
        for child, other in self._links.items():
            if other.output == one.node:
                children = self._plan.step(self._members[child].output.input).relation
                matching += (name for _, name in parentage.pairs(other, children, step.relation))
        carried = [trees.named(trees.column(n), parentage.kept(n)) for n in dict.fromkeys(matching)]
        values = [*one.output.values(step.relation), *carried]
        rows = keep(self._rows(step, values), self._engine)
        self._tables[one.node] = self._all_rows[one.node] = rows.table
        if link:
            parts = {GIVEN: rows.table, CURRENT: self._tables[link.output]}
            for check in parentage.checks(link, _pairs(link), *map(trees.table, parts)):
                if found := self._engine.rows(over(check.query.limit(1), **parts)):
                    raise PreplineError(check.explain(found[0]), setting=check.setting)
        names = one.output.mapping(step.relation)
        return Projected(rows, [*map(trees.column, names)]), rows.table.rows

    def with_parent_keys(self, one: Destination, write: Write) -> Write:
        """A child whose parent was skipped has no key to take, and is skipped too."""
        link = self._links[one.node]
        parts = {GIVEN: self._tables[one.node], CURRENT: self._tables[link.output]}
        joined = parentage.joined(_pairs(link), trees.table(GIVEN), trees.table(CURRENT), [KEY])
        order = trees.ordered(trees.column(POSITION))
        columns = [
            exp.Star(except_=[trees.column(POSITION), trees.column(KEY)]),
            trees.named(trees.column(KEY), link.into),
        ]
        query = trees.select([*columns, numbering([order])], joined)
        query = query.where(trees.negated(trees.is_null(trees.column(KEY)))).order_by(order)
        table = self._tables[one.node] = self._engine.store(over(query, **parts))
        (key,) = self._engine.bind(over(given(trees.column(link.into)), **{GIVEN: table}))
        written = (*write.columns, Column(link.into, key.type))
        rows = Projected(Kept(table), [trees.column(column.name) for column in written])
        return replace(write, columns=written, rows=rows)

    def note(self, one: Destination, staged: Staged) -> Counts:
        """Keeps a parent's keys, and counts the children that were left out."""
        if not self.includes(one):
            return staged.counts
        rows, all_rows = self._tables[one.node], self._all_rows[one.node]
        if one.node in self._parents:
            keys = pa.table({KEY: pa.array(staged.keys), POSITION: pa.arange(0, rows.rows)})
            kept_keys = self._engine.store("FROM keys", keys=keys)
            query = parentage.joined(
                [(POSITION, POSITION)], trees.table(GIVEN), trees.table(CURRENT), [KEY]
            )
            parts = {GIVEN: rows, CURRENT: kept_keys}
            self._tables[one.node] = self._engine.store(over(query, **parts))
        return replace(staged.counts, skipped=staged.counts.skipped + all_rows.rows - rows.rows)


def _pairs(link: parentage.Parent) -> parentage.Pairs:
    return [(parentage.kept(own), parentage.kept(other)) for own, other in link.match.items()]
