"""What an expression can see: columns, variable values, and the engine that knows its type."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, NUMBERS, Column
from prepline.engines.duckdb import DuckDB, EngineError
from prepline.errors import MissingColumn, TypeClash, unknown
from prepline.expressions.variables import Values

_CONNECTORS = {exp.And, exp.Or, exp.Not, exp.Paren}
_COMPARISONS = {exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE}


@dataclass(frozen=True)
class Typed:
    """An expression that is ready for the engine, with its type."""

    tree: exp.Expr
    type: str


class Scope:
    def __init__(self, columns: Iterable[Column], values: Values, engine: DuckDB) -> None:
        self.values = values
        self._engine = engine
        self._columns = {column.name.lower(): column for column in columns}

    def add(self, column: Column) -> None:
        self._columns[column.name.lower()] = column

    @property
    def columns(self) -> list[Column]:
        return list(self._columns.values())

    def find(self, name: str) -> Column | None:
        """As in SQL, letter case does not matter."""
        return self._columns.get(name.lower())

    def column(self, name: str, span: tuple[int, int] | None = None) -> Column:
        if column := self.find(name):
            return column
        raise MissingColumn(
            unknown("column", name, (column.name for column in self._columns.values())), span=span
        )

    def column_of(self, tree: exp.Expr) -> Column | None:
        """The column, where the expression is nothing more than one."""
        bare = tree.unnest()
        return self.find(bare.name) if isinstance(bare, exp.Column) else None

    def type_of(self, tree: exp.Expr) -> str:
        """Asks the engine. An aggregate fails here."""
        if column := self.column_of(tree):
            return column.type
        if tree.is_string:
            return "VARCHAR"
        if type(tree) is exp.Literal and tree.name.isdigit() and len(tree.name) < 10:
            return "INTEGER"
        if self._is_a_plain_test(tree):
            return "BOOLEAN"
        names = {node.name.lower() for node in trees.nodes(tree) if type(node) is exp.Column}
        used = [self._columns[name] for name in sorted(names & self._columns.keys())]
        # Beside a plain column, an aggregate that sqlglot does not know fails to bind.
        row = trees.null_row([*used, Column("#", EMPTY)])
        return self._engine.type_of(f'SELECT {trees.to_sql(tree)}, "#" FROM ({row}) AS "rows"')

    def _is_a_plain_test(self, tree: exp.Expr) -> bool:
        """Whether it only compares columns with numbers or text of their kind, as most edits do."""
        for test in tree.walk(prune=lambda node: type(node) not in _CONNECTORS):
            if type(test) in _CONNECTORS:
                continue
            column = self.column_of(test.this) if type(test) in _COMPARISONS else None
            value = test.args.get("expression")
            if not column or type(value) is not exp.Literal:
                return False
            if not (column.type == "VARCHAR" if value.is_string else column.kind in NUMBERS):
                return False
        return True

    def require_valid(self, tree: exp.Expr) -> None:
        try:
            self.type_of(tree)
        except EngineError as error:
            raise TypeClash(error.message) from None


def require_orderable(column: Column) -> None:
    """Numbers or dates that are text only by accident would be put in alphabetical order."""
    if column.doubt:
        raise TypeClash(f'"{column.name}" cannot be put in order. {column.doubt}')


def clash(action: str, left: Column, right: Column) -> TypeClash:
    """Two sides whose types do not go together. Each is named as the user knows it."""
    doubts = "".join(f" {side.doubt}" for side in (left, right) if side.doubt)
    return TypeClash(
        f"cannot {action} {left.name} ({left.kind}) with {right.name} ({right.kind}).{doubts} "
        "Give both one type first, with `types` in the source or in a select node."
    )
