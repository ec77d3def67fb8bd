"""The walk from the roots of a hierarchy to every row, and what can be wrong with its links."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.errors import plural
from prepline.expressions.reading import equal
from prepline.operators.base import Guard
from prepline.operators.relation import Relation
from prepline.operators.snippets import aliased, as_text, join, snippet

MOST_LEVELS = 1_000
MOST_OF_A_CYCLE_SHOWN = 20
CHILD, ABOVE, TREE = "child", "above", "#tree"
ID, PARENT, LEVEL = "#id", "#parent", "#level"
_COPIES = "#copies"  # how many rows have the id


@dataclass(frozen=True)
class Inherited:
    """A value that is passed down. Its trees read a row as CHILD, and its parent as ABOVE."""

    at_a_root: exp.Expr
    below: exp.Expr


@dataclass(frozen=True)
class Ancestry:
    rows: Relation
    id: str
    parent: str
    type: str  # that holds both ids and parents

    def key(self, name: str, table: str | None = None) -> exp.Expr:
        value = trees.column(name, table)
        return value if self.rows.column(name).type == self.type else trees.cast(value, self.type)

    def walk(self, own: Mapping[str, exp.Expr], inherited: Mapping[str, Inherited]) -> exp.Select:
        """Each ID that a root leads to, with its LEVEL, its `own` values and the inherited ones."""
        # With one row for each id, the walk ends even where no guard has seen the rows.
        values = {PARENT: self.key(self.parent), **own}
        links = self.rows.select(
            trees.named(self.key(self.id), ID),
            trees.named(trees.count_rows(), _COPIES),
            *(trees.named(exp.AnyValue(this=value), name) for name, value in values.items()),
        ).group_by(self.key(self.id), copy=False)
        kept = [trees.column(name, CHILD) for name in (ID, _COPIES, *own)]
        level = Inherited(trees.number(1), snippet("$n + 1", n=trees.column(LEVEL, ABOVE)))
        passed = {LEVEL: level, **inherited}
        is_child = equal(trees.column(PARENT, CHILD), trees.column(ID, ABOVE))
        roots = trees.select(
            [*kept, *aliased({name: value.at_a_root for name, value in passed.items()})],
            trees.table("#links", CHILD),
        )
        below = trees.select(
            [*kept, *aliased({name: value.below for name, value in passed.items()})],
            trees.table("#links", CHILD),
        )
        join(roots, trees.table("#links", ABOVE), is_child, kind="ANTI")
        join(below, trees.table(TREE, ABOVE), is_child.copy())
        below.where(
            snippet("$n < $most", n=trees.column(LEVEL, ABOVE), most=MOST_LEVELS), copy=False
        )
        parts = {"#links": links, TREE: exp.Union(this=roots, expression=below, distinct=False)}
        query = trees.select(map(trees.column, [ID, _COPIES, *own, *passed]), trees.table(TREE))
        ctes = [exp.CTE(this=q, alias=exp.TableAlias(this=trees.name(n))) for n, q in parts.items()]
        query.set("with_", exp.With(expressions=ctes, recursive=True))
        return query

    def guards(self, walked: exp.Expr) -> Iterator[Guard]:
        """`walked` is the result of `walk`, as ABOVE. The node's query is a left join to it."""
        # One sign serves both guards: a row without an id is not walked to either.
        sign = snippet("$copies IS DISTINCT FROM 1", copies=trees.column(_COPIES, ABOVE))
        yield Guard(self._bad_ids, self._explain_id, "id", sign=sign)
        yield Guard(lambda: self._lost(walked), _explain_lost, "parent", sign=sign)

    def _bad_ids(self) -> exp.Select:
        id = trees.column(self.id)
        query = self.rows.select(as_text(id), trees.count_rows()).group_by(id, copy=False)
        return query.having(snippet("count(*) > 1 OR $id IS NULL", id=id), copy=False)

    def _lost(self, walked: exp.Expr) -> exp.Select:
        spelt = [as_text(self.key(name, CHILD)) for name in (self.id, self.parent)]
        lost = trees.select((exp.ArrayAgg(this=text) for text in spelt), self.rows.table(CHILD))
        join(lost, walked, equal(self.key(self.id, CHILD), trees.column(ID, ABOVE)), kind="ANTI")
        return lost.having(snippet("count(*) > 0"), copy=False)

    def orphans(self, *, are_roots: bool) -> Guard:
        id, parent = trees.column(self.id, CHILD), trees.column(self.parent, CHILD)
        examples = [
            exp.Min(this=as_text(parent)),
            exp.ArgMin(this=as_text(id), expression=as_text(parent)),
        ]
        is_found = equal(self.key(self.parent, CHILD), self.key(self.id, ABOVE))
        orphans = trees.select([trees.count_rows(), *examples], self.rows.table(CHILD))
        join(orphans, self.rows.table(ABOVE), is_found, kind="ANTI")
        orphans.where(snippet("$parent IS NOT NULL", parent=parent), copy=False)
        orphans.having(snippet("count(*) > 0"), copy=False)
        way_out = (
            "Such rows are taken as roots."
            if are_roots
            else "Add the parent, or set `missing_parent: root`."
        )
        return Guard(
            orphans,
            lambda row: (
                f'the parent is missing for {plural(row[0], "row")}: for one, "{row[2]}" names '
                f'"{row[1]}", and no row has that id. {way_out}'
            ),
            "parent",
            stops=not are_roots,
            needs_all_rows=True,
        )

    def _explain_id(self, row: Sequence[Any]) -> str:
        id, count = row
        if id is None:
            return f'"{self.id}" is null in {plural(count, "row")}. Filter out rows with no id.'
        return f'{count:,} rows have {self.id} = "{id}". Keep one of each, with a unique node.'


def _explain_lost(row: Sequence[Any]) -> str:
    """No root leads to these rows, so going up from any of them meets a cycle or the limit."""
    parents = dict(zip(*row, strict=True))
    at, seen = min(parents), dict[str, int]()
    while at in parents and at not in seen:
        seen[at] = len(seen)
        at = parents[at]
    path = list(seen)
    if at not in seen:
        return (
            f'"{path[-1]}" is more than {MOST_LEVELS:,} levels deep, which is the limit. '
            "For a long chain of rows, use a window node."
        )
    cycle = path[seen[at] :]
    if len(cycle) == 1:
        return f'"{at}" is its own parent, which makes a cycle. Make the parent of a root null.'
    steps = [f'"{id}"' for id in cycle[:MOST_OF_A_CYCLE_SHOWN]]
    if len(cycle) > len(steps):
        steps.append(f"{len(cycle) - len(steps):,} more")
    return f'the parents go round in a cycle: {" → ".join(steps)} → "{at}". Correct one of them.'
