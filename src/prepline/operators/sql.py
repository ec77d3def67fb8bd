from collections.abc import Iterator
from typing import Annotated

from pydantic import Field
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import traverse_scope

from prepline import trees
from prepline.columns import HIDDEN, POSITION, Column
from prepline.errors import Notice, PreplineError, TypeClash, about, unknown
from prepline.expressions.binding import bind
from prepline.expressions.parse import parse_statement
from prepline.operators.base import Built, Context, Operator
from prepline.operators.relation import BY_POSITION, Order, OrderKey, Relation, order_name
from prepline.settings import NodeRef, Refers

_ROW_MAKERS = ("range", "generate_series", "unnest", "json_each", "json_tree")
_DEPENDS_ON_ORDER = (
    exp.Window,
    exp.First,
    exp.Last,
    exp.GroupConcat,
    exp.ArrayAgg,
    exp.List,
    exp.Distinct,
)
_NOT_ROW_BY_ROW = (exp.AggFunc, exp.Subquery, exp.Explode, exp.Unnest, exp.Columns, exp.Pivot)
_ROW_BY_ROW_CLAUSES = {"expressions", "from_", "where", "qualify", "order", "limit", "offset"}
_NOT_READING = (exp.DML, exp.DDL, exp.Command, exp.Into, exp.Describe, exp.Summarize, exp.Show)


class Sql(Operator):
    """One SELECT in DuckDB's SQL, over inputs that it names by their node names."""

    category = "Code"
    icon = "sql"
    example = (
        "inputs: [orders]\nquery: SELECT region, max(amount) AS largest FROM orders GROUP BY ALL"
    )
    is_opaque = True

    inputs: list[NodeRef] = Field([], description="The nodes that the query may read.")
    query: Annotated[str, Refers("code", "sql")] = Field(
        description="One SELECT. It reads its inputs and nothing else; `$name` is a variable."
    )

    def summary(self) -> str:
        return " ".join(self.query.split())

    def build(self, node: Context, port: str) -> Built:
        with about(setting="query"):
            query = bind(parse_statement(self.query), node.values).unnest()
            if isinstance(query, exp.Pivot | exp.Values):
                query = trees.select([exp.Star()], exp.Subquery(this=query))
            if not isinstance(query, exp.Query) or query.find(*_NOT_READING):
                raise PreplineError("this must be one SELECT, which only reads its inputs.")
            _refuse_open_pivots(query)
            read = {id(table): self._input(table, node) for table in _outside_tables(query)}
            if len(read) == 1 and _is_row_by_row(query, *read.values()):
                assert isinstance(query, exp.Select)
                try:
                    return _in_the_order_of(query.copy(), next(iter(read.values())), node)
                except TypeClash:  # an aggregate that sqlglot does not know, or a plain mistake
                    pass
            is_sensitive = bool(query.find(*_DEPENDS_ON_ORDER))
            for table in [table for table in query.find_all(exp.Table) if id(table) in read]:
                _read_from(table, read[id(table)].visible(ordered=is_sensitive))
            return _in_its_own_order(query, node)

    def _input(self, table: exp.Table, node: Context) -> Relation:
        name = ".".join(part.name for part in table.parts)
        by_node = {reference.partition(".")[0].lower(): reference for reference in self.inputs}
        known = by_node | {reference.lower(): reference for reference in self.inputs}
        if name.lower() not in known:
            raise PreplineError(
                f"{unknown('input', name, self.inputs)} A query reads only the nodes in `inputs`."
            )
        return node.input(known[name.lower()])


def _refuse_open_pivots(query: exp.Query) -> None:
    """A query's columns are fixed before it reads a row, so these would be left out."""
    for pivot in query.find_all(exp.Pivot):
        columns = pivot.args.get("fields") or pivot.expressions
        is_listed = all(isinstance(on, exp.In) and on.expressions for on in columns)
        if not (pivot.args.get("unpivot") or is_listed):
            raise PreplineError(
                "a PIVOT here must list its values, as in ON year IN (2025, 2026). "
                "To take them from the rows, use a pivot node."
            )


def _outside_tables(query: exp.Query) -> Iterator[exp.Table]:
    """The tables that are not the query's own. Refuses functions that could read files."""
    for source in query.find_all(exp.Table, exp.Lateral, exp.From, exp.Join):
        function = source.this
        if isinstance(function, exp.Func | exp.Dot) and not isinstance(function, exp.Unnest):
            name = trees.to_sql(function).partition("(")[0].lower()
            if name not in _ROW_MAKERS:
                raise PreplineError(
                    f"a query reads only its inputs, so it cannot use {name}(). Add a source node."
                )
    try:
        own = {
            id(table)
            for scope in traverse_scope(query)
            for table in scope.tables
            if not table.db and table.name.lower() in map(str.lower, scope.cte_sources)
        }
    except SqlglotError as error:
        raise PreplineError(f"cannot read this query: {error}") from None
    for table in query.find_all(exp.Table):
        if id(table) not in own and not isinstance(table.this, exp.Func | exp.Table):
            yield table


def _is_row_by_row(query: exp.Query, rows: Relation) -> bool:
    clauses = {key for key, value in query.args.items() if value}
    is_plain = isinstance(query, exp.Select) and clauses <= _ROW_BY_ROW_CLAUSES
    parts = query.walk(prune=lambda part: isinstance(part, exp.Window))
    if not is_plain or any(isinstance(part, _NOT_ROW_BY_ROW) for part in parts):
        return False
    # A whole row would take in the hidden columns.
    return trees.tables_as_values(trees.nodes(query)) <= {name.lower() for name in rows.names}


def _read_from(table: exp.Table, rows: exp.Select) -> None:
    alias = table.args.get("alias") or exp.TableAlias(this=trees.name(table.name))
    extras = {key: table.args.get(key) for key in ("joins", "pivots", "sample")}
    table.replace(exp.Subquery(this=rows, alias=alias, **extras))


def _in_the_order_of(query: exp.Select, rows: Relation, node: Context) -> Built:
    """A query that works row by row keeps its input's order, and its own sort is stable."""
    table = query.args["from_"].this
    if query.find(exp.Window) or table.alias_column_names:
        _read_from(table, rows.sorted(rows.all()))
    else:
        table.set("alias", exp.TableAlias(this=trees.name(table.alias_or_name)))
        table.set("this", trees.name(rows.name))
        table.set("db", None)
    sort = query.args.get("order")
    if sort and _sorts_by_everything(sort):
        raise TypeClash("ORDER BY ALL would take in the hidden columns.")
    if sort or query.args.get("limit") or query.args.get("offset"):
        rows.sorted(query)
    if not any(part.is_star for part in query.expressions):
        query.select(*map(trees.column, rows.order.columns), copy=False)
    bound = node.bind(query)
    visible, notices = _visible(query, bound, node)
    if sort:
        return _numbered(query, visible, notices)
    hidden = [column.name for column in bound if column.name.startswith(HIDDEN)]
    if not notices and sorted(hidden) == sorted(rows.order.columns):
        return Built(query, rows.order, columns=bound)
    kept = trees.select(map(trees.column, [*visible, *rows.order.columns]), query)
    return Built(kept, rows.order, notices=notices)


def _in_its_own_order(query: exp.Query, node: Context) -> Built:
    visible, notices = _visible(query, node.bind(query), node)
    sort = query.args.get("order")
    if (sort or query.args.get("limit")) and not (sort and _sorts_by_everything(sort)):
        tie_breakers = (trees.ordered(trees.number(n + 1)) for n in range(len(visible)))
        query = query.order_by(*tie_breakers, copy=False)
    if sort:
        return _numbered(query, visible, notices)
    hidden = {order_name(number): name for number, name in enumerate(visible)}
    copies = (trees.named(trees.column(name), alias) for alias, name in hidden.items())
    order = Order(tuple(map(OrderKey, hidden)), is_promised=False)
    return Built(
        trees.select([*map(trees.column, visible), *copies], query), order, notices=notices
    )


def _sorts_by_everything(sort: exp.Order) -> bool:
    return trees.to_sql(sort.expressions[0].this).upper() == "ALL"


def _numbered(query: exp.Query, visible: list[str], notices: tuple[Notice, ...]) -> Built:
    columns = [*map(trees.column, visible), trees.named(trees.row_number(), POSITION)]
    return Built(trees.select(columns, query), BY_POSITION, notices=notices)


def _visible(
    query: exp.Query, bound: list[Column], node: Context
) -> tuple[list[str], tuple[Notice, ...]]:
    """The query's column names as the engine makes them distinct, and which it had to change."""
    distinct = given = [column.name for column in bound]
    if len({name.lower() for name in given}) < len(given):
        distinct = [column.name for column in node.bind(trees.select([exp.Star()], query.copy()))]
    notices = (
        Notice(f'the query gives "{old}" twice, so the second is named "{new}".', "query")
        for old, new in zip(given, distinct, strict=True)
        if old != new and not old.startswith(HIDDEN)
    )
    return [name for name in distinct if not name.startswith(HIDDEN)], tuple(notices)


OPERATOR = Sql
