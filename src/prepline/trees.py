"""Small builders for sqlglot trees. Names and values enter SQL only through trees."""

from collections.abc import Iterable
from functools import cache

from sqlglot import ErrorLevel, exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.generators.duckdb import DuckDBGenerator

from prepline.columns import EMPTY, POSITION, Column
from prepline.errors import PreplineError

DIALECT = DuckDB()
# sqlglot changes some nodes as it writes them. A tree of only these needs no copy first.
WRITTEN_AS_THEY_ARE = frozenset[type[exp.Expr]]().union(
    {exp.Identifier, exp.Column, exp.Star, exp.Alias, exp.Table, exp.TableAlias, exp.Var},
    {exp.Select, exp.Subquery, exp.From, exp.Where, exp.Having, exp.Qualify, exp.Group},
    {exp.Order, exp.Ordered, exp.Limit, exp.Window, exp.WindowSpec, exp.RowNumber},
    {exp.Literal, exp.Null, exp.Boolean, exp.Cast, exp.DataType, exp.DataTypeParam},
    {exp.Paren, exp.And, exp.Or, exp.Not, exp.Is, exp.Case, exp.If, exp.Coalesce, exp.Anonymous},
    {exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Add, exp.Sub, exp.Mul, exp.Mod},
    {exp.Neg, exp.Count, exp.Sum, exp.Min, exp.Max},
)


class _Writer(DuckDBGenerator):
    """Finds a group's first or last row of a file in half the time of `first(x ORDER BY place)`."""

    def first_sql(self, call: exp.First) -> str:
        return self._at_an_end(call, "arg_min_null")

    def last_sql(self, call: exp.Last) -> str:
        return self._at_an_end(call, "arg_max_null")

    def _at_an_end(self, call: exp.First | exp.Last, function: str) -> str:
        order = call.this
        if isinstance(order, exp.Order) and order.expressions == [ordered(column(POSITION))]:
            return self.func(function, order.this, column(POSITION))
        return self.function_fallback_sql(call)


def name(text: str) -> exp.Identifier:
    return exp.Identifier(this=text, quoted=True)


def column(column_name: str, table_name: str | None = None) -> exp.Column:
    return exp.Column(this=name(column_name), table=name(table_name) if table_name else None)


def table(table_name: str, alias: str | None = None) -> exp.Table:
    return exp.Table(
        this=name(table_name), alias=exp.TableAlias(this=name(alias)) if alias else None
    )


def named(value: exp.Expr, alias: str) -> exp.Expr:
    if isinstance(value, exp.Column) and value.name == alias:
        return value
    return exp.Alias(this=value, alias=name(alias))


def text(value: str) -> exp.Literal:
    if "\0" in value:
        raise PreplineError(f"the text {value!r} holds a NUL character. Remove it.")
    return exp.Literal.string(value)


def number(value: int) -> exp.Expr:
    return exp.Literal.number(value)


def call(function: str, *arguments: exp.Expr) -> exp.Expr:
    """A DuckDB function, written exactly as named."""
    return exp.Anonymous(this=function, expressions=list(arguments))


@cache
def _data_type(type: str) -> exp.DataType:
    if EMPTY in type:  # sqlglot has no spelling for DuckDB's type of an empty column
        return exp.DataType(this=exp.DType.USERDEFINED, kind=type)
    return exp.DataType.build(type, dialect="duckdb", udt=True)


def _fresh_type(type: str) -> exp.DataType:
    known = _data_type(type)
    return known.copy() if known.expressions else exp.DataType(**known.args)


def cast(value: exp.Expr, type: str) -> exp.Expr:
    return exp.Cast(this=value, to=_fresh_type(type))


def try_cast(value: exp.Expr, type: str) -> exp.Expr:
    return exp.TryCast(this=value, to=_fresh_type(type))


def null(type: str) -> exp.Expr:
    return exp.Null() if type == EMPTY else cast(exp.Null(), type)


def is_null(value: exp.Expr) -> exp.Expr:
    return exp.Is(this=grouped(value), expression=exp.Null())


def negated(condition: exp.Expr) -> exp.Expr:
    return exp.Not(this=grouped(condition))


def is_true(condition: exp.Expr) -> exp.Expr:
    """The condition, with null counted as false."""
    return exp.Coalesce(this=condition, expressions=[exp.false()])


def all_of(conditions: Iterable[exp.Expr]) -> exp.Expr:
    listed = list(conditions)
    return exp.and_(*listed, copy=False) if listed else exp.true()


def grouped(value: exp.Expr) -> exp.Expr:
    """In brackets, where it could otherwise bind to an operator beside it."""
    is_whole = isinstance(value, exp.Column | exp.Literal | exp.Paren | exp.Cast | exp.Anonymous)
    return value if is_whole else exp.Paren(this=value)


def limited(query: exp.Select, rows: int) -> exp.Select:
    """Changes the query. sqlglot's `limit` would copy it, and parse the number."""
    query.set("limit", exp.Limit(expression=number(rows)))
    return query


def count_rows() -> exp.Expr:
    return exp.Count(this=exp.Star())


def ordered(value: exp.Expr, descending: bool = False) -> exp.Ordered:
    return exp.Ordered(this=value, desc=descending or None, nulls_first=False)


def row_number(order: Iterable[exp.Ordered] = (), partition: Iterable[exp.Expr] = ()) -> exp.Window:
    keys = list(order)
    return exp.Window(
        this=exp.RowNumber(),
        partition_by=list(partition),
        order=exp.Order(expressions=keys) if keys else None,
    )


def select(columns: Iterable[exp.Expr], source: exp.Expr | None = None) -> exp.Select:
    """SELECT from a table, a table function or another query."""
    if isinstance(source, exp.Select | exp.SetOperation):
        source = exp.Subquery(this=source, alias=exp.TableAlias(this=name("rows")))
    elif isinstance(source, exp.Func):
        source = exp.Table(this=source)
    return exp.Select(expressions=list(columns), from_=source and exp.From(this=source))


def nodes(*parts: object) -> list[exp.Expr]:
    """All of these trees and lists of trees, several times quicker than sqlglot's `walk`."""
    found, waiting = [], list(parts)
    for part in waiting:
        if isinstance(part, exp.Expr):
            found.append(part)
            waiting += part.args.values()
        elif type(part) is list:
            waiting += part
    return found


def tables_as_values(parts: list[exp.Expr]) -> set[str]:
    """The tables, in lower case, that stand for their whole row, unless a column has that name."""
    tables = {p.alias_or_name.lower() for p in parts if isinstance(p, exp.Table | exp.Subquery)}
    return tables.intersection(
        part.name.lower()
        for part in parts
        if type(part) is exp.Identifier
        and part.arg_key not in ("table", "alias")
        and not isinstance(part.parent, exp.Table | exp.TableAlias)
    )


def quoted(text: str) -> str:
    """A name as SQL spells it."""
    return '"' + text.replace('"', '""') + '"'


def null_row(columns: Iterable[Column]) -> str:
    """The SQL of one row of nulls, which stands in for a table when only types are wanted."""
    return f"SELECT {', '.join(f'{_null_sql(c.type)} AS {quoted(c.name)}' for c in columns)}"


@cache
def _null_sql(type: str) -> str:
    return to_sql(null(type))


def to_sql(tree: exp.Expr, *, copy: bool = True) -> str:
    """Without `copy`, the tree may be changed."""
    copy = copy and not WRITTEN_AS_THEY_ARE.issuperset(map(type, nodes(tree)))
    writer = _Writer(dialect=DIALECT, unsupported_level=ErrorLevel.RAISE, comments=False)
    return writer.generate(tree, copy=copy)
