"""A query as SQL, without the columns that it merely passes on and that nobody asks for.

Most columns of most steps are only passed on. Here they cost a few string operations each, and
neither sqlglot nor the engine sees those that are not wanted.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from prepline import trees
from prepline.plan.usage import ALL

_CLAUSES = ("from_", "joins", "where", "group", "having", "qualify", "order", "limit", "offset")
_BY_PLACE = (exp.Columns, exp.PositionalColumn, exp.Pivot, exp.SetOperation, exp.Lateral)


@dataclass(slots=True)
class Passed:
    """An output that is an input's column or a null. Leaving it out changes no other."""

    name: str
    table: str
    column: str  # empty for a null
    tree: exp.Expr

    def sql(self) -> str:
        if not self.column:
            return trees.to_sql(self.tree)
        table = f"{trees.quoted(self.table)}." if self.table else ""
        alias = f" AS {trees.quoted(self.name)}" if self.name != self.column else ""
        return f"{table}{trees.quoted(self.column)}{alias}"


class Outline:
    def __init__(self, query: exp.Query, *, is_opaque: bool = False) -> None:
        self.query, self.is_opaque = query, is_opaque
        is_select = isinstance(query, exp.Select) and not is_opaque
        self.outputs = [_passed(part) or part for part in query.expressions] if is_select else []
        self._computed = [part for part in self.outputs if not isinstance(part, Passed)]
        self._clauses = {key: v for key, v in query.args.items() if v and key != "expressions"}
        # Everything but the passed columns.
        self.nodes = trees.nodes(
            *((self._computed, *self._clauses.values()) if is_select else [query])
        )
        self.names = {node.name.lower() for node in self.nodes if type(node) is exp.Identifier}
        self.has_star = any(part.is_star for part in self._computed)
        self.goes_by_name = is_select and self._goes_by_name()

    @cached_property
    def new_names(self) -> set[str]:
        """Of the columns that it passes on under another name, in lower case."""
        return {
            p.name.lower() for p in self.outputs if isinstance(p, Passed) and p.name != p.column
        }

    def _goes_by_name(self) -> bool:
        """Whether it gives the same rows from inputs that lack columns which it does not name."""
        tables = {
            node.alias_or_name.lower()
            for node in self.nodes
            if isinstance(node, exp.Table | exp.Subquery)
        }
        return not any(_goes_by_place(node, tables) for node in (self.query, *self.nodes)) and all(
            part.table or part.column.lower() not in tables
            for part in self.outputs
            if isinstance(part, Passed) and part.column
        )

    def kept(self, wanted: Collection[str]) -> list[Passed | exp.Expr]:
        """The outputs that give the `wanted` columns, which are in lower case."""
        if ALL in wanted or not self.goes_by_name:
            return self.outputs
        return [
            part
            for part in self.outputs
            if not isinstance(part, Passed)
            or (name := part.name.lower()) in wanted
            or name in self.names
        ] or self.outputs[:1]

    def takes(self, wanted: Collection[str]) -> set[str]:
        """The input columns, in lower case, that `sql(wanted)` cannot do without."""
        if not self.goes_by_name:
            return {ALL}
        passed = {part.column.lower() for part in self.kept(wanted) if isinstance(part, Passed)}
        return self.names.union(passed, wanted if self.has_star else ())

    def sql(self, wanted: Collection[str] = (ALL,)) -> str:
        if not self.goes_by_name:
            return self._whole
        written = self._written
        listed = (p.sql() if isinstance(p, Passed) else written[id(p)] for p in self.kept(wanted))
        return f"SELECT {', '.join(listed)} {self._ending}"

    @cached_property
    def _whole(self) -> str:
        return trees.to_sql(self.query)

    @cached_property
    def _written(self) -> dict[int, str]:
        """The computed outputs, by their `id`."""
        return {id(part): trees.to_sql(part) for part in self._computed}

    @cached_property
    def _ending(self) -> str:
        clauses = (self._clauses.get(key, []) for key in _CLAUSES)
        parts = (part for some in clauses for part in (some if type(some) is list else [some]))
        return " ".join(map(trees.to_sql, parts))


def _passed(output: exp.Expr) -> Passed | None:
    value, alias = output, None
    if type(output) is exp.Alias:
        value, alias = output.args["this"], output.args["alias"]
    if type(value) is exp.Column:
        name, table = value.args["this"], value.args.get("table")
        if type(name) is exp.Identifier and name.args.get("quoted") and not value.args.get("db"):
            column = name.args["this"]
            return Passed(
                alias.name if alias else column, table.name if table else "", column, output
            )
    elif alias and type(value.this if type(value) is exp.Cast else value) is exp.Null:
        return Passed(alias.name, "", "", output)
    return None


def _goes_by_place(node: exp.Expr, tables: set[str]) -> bool:
    kind = type(node)
    if kind is exp.Identifier:
        return False
    if kind is exp.Column:  # a table's name stands for its whole row
        return not node.args.get("table") and node.name.lower() in tables
    if kind is exp.Select:
        is_inner_value = node.parent and not isinstance(node.parent.parent, exp.From | exp.Join)
        return bool(is_inner_value) or any(
            value and key != "expressions" and key not in _CLAUSES
            for key, value in node.args.items()
        )
    if kind is exp.Star:
        output = node.parent if isinstance(node.parent, exp.Column) else node
        is_listed = isinstance(output.parent, exp.Select | exp.Count)
        return not is_listed or bool(node.args.get("rename") or node.args.get("ilike"))
    if kind is exp.Group:
        return bool(node.args.get("all")) or any(key.is_int for key in node.expressions)
    if kind is exp.Ordered:
        return node.this.is_int or isinstance(node.this, exp.Var) or node.this.name.upper() == "ALL"
    if kind is exp.Join:
        return node.text("method").upper() not in ("", "ASOF")
    if kind is exp.TableAlias:
        return bool(node.args.get("columns")) and isinstance(node.parent, exp.Subquery | exp.Table)
    return isinstance(node, _BY_PLACE)
