from typing import Literal, Self, get_args

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, Column, common_type
from prepline.errors import about
from prepline.expressions.declared import where
from prepline.expressions.reading import equal
from prepline.expressions.scope import clash
from prepline.operators.ancestry import ABOVE, CHILD, ID, LEVEL, Ancestry, Inherited
from prepline.operators.base import Built, Context, Operator
from prepline.operators.choices import WithChoices, only_for
from prepline.operators.measures import Statistic, measured
from prepline.operators.relation import Order
from prepline.operators.snippets import (
    aliased,
    as_text,
    doubts_of,
    join,
    listed,
    require_new,
    snippet,
    working,
)
from prepline.settings import ColumnName, NewColumnName, NodeRef

_ROLL_UPS = get_args(Statistic)
_WALK = "#walk"  # a private port: each id, with what it inherits
_TOTALS, _PARENTS = "totals", "parents"
_LINE, _OWNER = "#line", working("owner").name


class HierarchyMeasure(WithChoices):
    name: NewColumnName = Field(description="The new column.")
    function: Literal["level", "path", "root", "is_leaf", Statistic] = Field(
        description="A root's level is 1. count, sum and the rest roll up a row and all below it."
    )
    column: ColumnName | None = only_for(
        "function",
        ["path", "root", *_ROLL_UPS],
        "What to show or roll up. Without one, path and root show ids, and count counts rows.",
    )
    include_self: bool = only_for(
        "function", ["path", *_ROLL_UPS], "Whether the row itself is part of it.", True
    )
    separator: str = only_for("function", ["path"], "What stands between the parts.", " > ")
    leading_separator: bool = only_for("function", ["path"], "Begin with a separator too.", False)
    root_last: bool = only_for("function", ["path"], "Go from the row up to its root.", False)

    @model_validator(mode="after")
    def _has_a_column(self) -> Self:
        if self.column is None and self.function in _ROLL_UPS and self.function != "count":
            raise ValueError(f"{self.function} needs a column.")
        return self

    def extended(self, path: exp.Expr, part: exp.Expr) -> exp.Expr:
        first, second = (part, path) if self.root_last else (path, part)
        return snippet("concat_ws($between, $a, $b)", between=self.separator, a=first, b=second)


class Hierarchy(Operator):
    """Follow parent ids, to add each row's level, root and path, and totals of the rows below it.

    Every row needs an id of its own. A cycle is an error that names its rows, and so is a depth of
    more than 1,000 levels.
    """

    category = "Columns"
    icon = "hierarchy"
    example = (
        "input: staff\nid: id\nparent: manager\nmeasures:\n"
        "  - {name: chain, function: path, column: name}\n"
        "  - {name: payroll, function: sum, column: salary}"
    )

    input: NodeRef = Field(description="The rows of the hierarchy.")
    id: ColumnName = Field(description="The column that identifies each row.")
    parent: ColumnName = Field(description="The column with the parent's id, null for a root.")
    measures: list[HierarchyMeasure] = Field(
        [], description="The columns to add. By default: level, root and path."
    )
    missing_parent: Literal["root", "fail"] = Field(
        "root", description="A row whose parent is not there is a root, with a notice, or an error."
    )

    def summary(self) -> str:
        return (
            f"{listed(measure.name for measure in self._measures)} from {self.parent} → {self.id}"
        )

    @property
    def _measures(self) -> list[HierarchyMeasure]:
        usual = ({"name": name, "function": name} for name in ("level", "root", "path"))
        return self.measures or list(map(HierarchyMeasure.model_validate, usual))

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        sides = rows.column(self.id), rows.column(self.parent)
        if (type := common_type(side.type for side in sides)) is None:
            with about(setting="parent"):
                raise clash("match", *(Column(f'"{s.name}"', s.type, s.doubt) for s in sides))
        ancestry = Ancestry(rows, self.id, self.parent, "VARCHAR" if type == EMPTY else type)
        if port == _WALK:
            orphans = ancestry.orphans(are_roots=self.missing_parent == "root")
            return Built(self._walk(ancestry), Order(is_promised=False), (orphans,), is_kept=True)
        require_new((measure.name for measure in self._measures), rows.names, "measures")
        walked = node.port_of(node.name, _WALK).table(ABOVE)
        id = ancestry.key(self.id, CHILD)
        values = {m.name: _value(m, number) for number, m in enumerate(self._measures)}
        kept = [trees.column(name, CHILD) for name in (*rows.names, *rows.order.columns)]
        query = _placed([*kept, *aliased(values)], ancestry, walked)
        if totals := self._totals(ancestry, walked):
            _add(query, totals, _TOTALS, id)
        if any(measure.function == "is_leaf" for measure in self._measures):
            parents = rows.select(trees.named(ancestry.key(self.parent), _OWNER))
            _add(query, parents.distinct(copy=False), _PARENTS, id)
        guards = ancestry.guards(walked)
        roots = {m.name: m.column or self.id for m in self._measures if m.function == "root"}
        return Built(query, rows.order, tuple(guards), doubts=doubts_of(rows, roots))

    def _walk(self, ancestry: Ancestry) -> exp.Select:
        own: dict[str, exp.Expr] = {}
        inherited: dict[str, Inherited] = {}
        for number, measure in enumerate(self._measures):
            mine, passed = _names(number)
            shown = trees.column(measure.column or self.id)
            if measure.function == "root":
                own[mine] = shown
                inherited[passed] = Inherited(
                    trees.column(mine, CHILD), trees.column(passed, ABOVE)
                )
            elif measure.function == "path":
                own[mine] = snippet("coalesce($text, '')", text=as_text(shown))
                above = measure.extended(trees.column(passed, ABOVE), trees.column(mine, ABOVE))
                inherited[passed] = Inherited(trees.null("VARCHAR"), above)
            elif measure.function in _ROLL_UPS:
                id = trees.column(ID, CHILD)
                line = snippet("list_append($line, $id)", line=trees.column(_LINE, ABOVE), id=id)
                inherited[_LINE] = Inherited(exp.Array(expressions=[id]), line)
        return ancestry.walk(own, inherited)

    def _totals(self, ancestry: Ancestry, walked: exp.Expr) -> exp.Select | None:
        """Each row counts towards every id in its line, from its root to itself."""
        totals, read = {}, [self.id]
        for number, measure in enumerate(self._measures):
            if measure.function in _ROLL_UPS:
                column = ancestry.rows.column(measure.column) if measure.column else None
                with about(setting=f"measures.{number + 1}"):
                    total = measured(measure.function, column)
                is_below = ancestry.key(self.id).neq(trees.column(_OWNER))
                totals[_names(number)[0]] = (
                    total if measure.include_self else where(total, is_below)
                )
                read.append(measure.column or self.id)
        if not totals:
            return None
        owners = trees.named(exp.Explode(this=trees.column(_LINE, ABOVE)), _OWNER)
        given = (trees.column(name, CHILD) for name in dict.fromkeys(read))
        shares = _placed([owners, *given], ancestry, walked)
        owner = trees.column(_OWNER)
        return trees.select([owner, *aliased(totals)], shares).group_by(owner, copy=False)


def _names(number: int) -> tuple[str, str]:
    """Of a measure's working columns: the row's own value, and the one that it inherits."""
    return f"#own_{number}", f"#inherited_{number}"


def _value(measure: HierarchyMeasure, number: int) -> exp.Expr:
    mine, passed = _names(number)
    match measure.function:
        case "level":
            return trees.column(LEVEL, ABOVE)
        case "root":
            return trees.column(passed, ABOVE)
        case "is_leaf":
            return trees.is_null(trees.column(_OWNER, _PARENTS))
        case "path":
            path: exp.Expr = trees.column(passed, ABOVE)
            if measure.include_self:
                path = measure.extended(path, trees.column(mine, ABOVE))
            if measure.leading_separator:
                path = snippet("$start || $path", start=measure.separator, path=path)
            return path
    return trees.column(mine, _TOTALS)


def _placed(columns: list[exp.Expr], ancestry: Ancestry, walked: exp.Expr) -> exp.Select:
    is_own = equal(ancestry.key(ancestry.id, CHILD), trees.column(ID, ABOVE))
    query = trees.select(columns, ancestry.rows.table(CHILD))
    return join(query, walked.copy(), is_own, side="LEFT")


def _add(query: exp.Select, other: exp.Select, alias: str, id: exp.Expr) -> None:
    is_owner = equal(id.copy(), trees.column(_OWNER, alias))
    join(query, other.subquery(trees.name(alias), copy=False), is_owner, side="LEFT")


OPERATOR = Hierarchy
