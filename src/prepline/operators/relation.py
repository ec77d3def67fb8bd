"""Rows as an operator sees them: named columns, and hidden ones that carry their order.

No step sorts its rows. It says which hidden columns would, and only a step that needs "first",
a preview or an output does the sorting. The engine drops hidden columns that nothing uses.
"""

from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from prepline import trees
from prepline.columns import HIDDEN, POSITION, Column
from prepline.errors import MissingColumn, unknown


@dataclass(frozen=True)
class OrderKey:
    column: str
    descending: bool = False
    is_rank: bool = False  # it numbers the rows at hand, so a preview's differ from a run's
    numbers_copies: bool = False  # of one row, as a split makes them


@dataclass(frozen=True)
class Order:
    """Rows that tie on all the keys are the same in every column."""

    keys: tuple[OrderKey, ...] = ()
    # Users expect this order: a file's, or a sort's. Otherwise it only decides what "first" is.
    is_promised: bool = True

    @property
    def columns(self) -> list[str]:
        return [key.column for key in self.keys]

    def terms(self, table: str | None = None) -> list[exp.Ordered]:
        return [trees.ordered(trees.column(key.column, table), key.descending) for key in self.keys]

    def fresh_names(self, count: int) -> list[str]:
        """Names for more hidden columns."""
        return [order_name(len(self.keys) + offset) for offset in range(count)]


# Each join, union and split adds keys to an order, and planning slows with their square. Past this
# many, the rows are ranked instead.
MOST_KEYS_CARRIED = 24
BY_POSITION = Order((OrderKey(POSITION),))


def order_name(number: int) -> str:
    """The hidden column of an order's key. An order of n keys uses only numbers below n."""
    return f"{HIDDEN}order_{number}"


def ranked(terms: list[exp.Ordered], *, is_promised: bool) -> tuple[list[exp.Expr], Order]:
    """One hidden column that orders rows as all these terms do, and that order."""
    rank = trees.named(trees.row_number(terms), order_name(0))
    return [rank], Order((OrderKey(order_name(0), is_rank=True),), is_promised)


@dataclass(frozen=True)
class Relation:
    name: str  # what queries call it: the node's name, or `node.port`
    columns: tuple[Column, ...]
    order: Order
    hidden: tuple[Column, ...] = field(default=())  # the columns of `order`

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.name, self.columns, self.order))

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def every_column(self) -> tuple[Column, ...]:
        return (*self.columns, *self.hidden)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def column(self, name: str, setting: str | None = None) -> Column:
        if name not in self._by_name:
            raise MissingColumn(unknown("column", name, self.names), setting=setting)
        return self._by_name[name]

    def table(self, alias: str | None = None) -> exp.Table:
        return trees.table(self.name, alias)

    def select(self, *columns: exp.Expr) -> exp.Select:
        """Exactly these columns."""
        return trees.select(columns, self.table())

    def all(self, *more: exp.Expr) -> exp.Select:
        """Every column, hidden ones too, and then these."""
        return self.select(exp.Star(), *more)

    def keeping_order(self, *columns: exp.Expr) -> exp.Select:
        """These columns, and the hidden ones."""
        return self.select(*columns, *map(trees.column, self.order.columns))

    def visible(self, *, ordered: bool = True) -> exp.Select:
        """The rows as a user gets them."""
        query = self.select(*map(trees.column, self.names))
        return self.sorted(query) if ordered else query

    def sorted(self, query: exp.Select) -> exp.Select:
        return query.order_by(*self.order.terms(), copy=False) if self.order.keys else query
