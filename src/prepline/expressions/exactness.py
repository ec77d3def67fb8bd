"""Rewrites the places where DuckDB would round, overflow or convert a value without a word."""

from collections.abc import Callable
from functools import partial

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, MOST_DIGITS, Column, common_type, digits, family, kind_of
from prepline.engines.duckdb import EngineError
from prepline.errors import PreplineError, TypeClash
from prepline.expressions.binding import VARIABLE, is_volatile
from prepline.expressions.floats import as_a_float, equal_as_integers, may_round
from prepline.expressions.literals import literal, read_as
from prepline.expressions.scope import Scope, clash, require_orderable

_EQUALITY = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ)
_ORDERING = (exp.GT, exp.GTE, exp.LT, exp.LTE)
_NO_OPERATIONS = {exp.Column, exp.Identifier, exp.Literal, exp.Paren, exp.DataType}
_COMPARED_FAMILIES = {"text", "number", "date", "time", "boolean"}
_MOST_DIGITS_IN_64_BITS = 18
_TYPES_FOR_AN_EMPTY_COLUMN = ("DATE", "BIGINT", "VARCHAR", "VARCHAR[]")


def make_exact(tree: exp.Expr, scope: Scope) -> exp.Expr:
    root = exp.Paren(this=tree)
    # Inside a lambda there are names whose types only the engine knows.
    nodes = root.dfs(prune=lambda node: isinstance(node, exp.Lambda | exp.Comprehension))
    for node in reversed(list(nodes)):
        if type(node) not in _NO_OPERATIONS:
            make_node_exact(node, scope)
    exact: exp.Expr = root.this.pop()
    return exact


def make_node_exact(node: exp.Expr, scope: Scope) -> None:
    """Rewrite one operation in place. Its operands are exact already."""
    if isinstance(node, _EQUALITY):
        _compare(node.this, [node.expression], scope)
        _compare_long_integers(node, scope)
    elif isinstance(node, _ORDERING):
        _compare(node.this, [node.expression], scope, orders=True)
    elif isinstance(node, exp.Between):
        _compare(node.this, [node.args["low"], node.args["high"]], scope, orders=True)
    elif isinstance(node, exp.In | exp.Nullif):
        _compare(
            node.this, node.expressions or [*filter(None, [node.args.get("expression")])], scope
        )
    elif isinstance(node, exp.Add | exp.Sub | exp.Mul):
        _widen(node, scope)
    elif isinstance(node, exp.Div | exp.IntDiv | exp.Mod):
        if isinstance(node, exp.Mod):
            _share_places([node.this, node.expression], scope)
        _leave_short_floats([node.this, node.expression], scope)
        if not node.expression.is_number or node.expression.to_py() == 0:
            _wrap(node.expression, lambda by: exp.Nullif(this=by, expression=trees.number(0)))
    elif isinstance(node, exp.Case):
        if node.this:
            _compare(node.this, [branch.this for branch in node.args["ifs"]], scope)
        results = [branch.args["true"] for branch in node.args["ifs"]]
        _unite([*results, node.args.get("default")], scope)
    elif isinstance(node, exp.If):
        if not isinstance(node.parent, exp.Case) or node.arg_key != "ifs":
            _unite([node.args["true"], node.args.get("false")], scope)
    elif isinstance(node, exp.Coalesce | exp.Greatest | exp.Least):
        if not isinstance(node, exp.Coalesce):
            _require_orderable([node.this, *node.expressions], scope)
        _unite([node.this, *node.expressions], scope)
    elif isinstance(node, exp.Array):
        if len(node.expressions) > 1:  # a comprehension is one
            _unite(node.expressions, scope)
    elif _rounds_an_integer(node, scope):
        node.replace(trees.grouped(node.this))  # DuckDB would pass it through a float
    elif isinstance(node, exp.Func) and not isinstance(node, exp.Connector):
        _type_empty_arguments(node, scope)


def _rounds_an_integer(node: exp.Expr, scope: Scope) -> bool:
    is_to_whole = isinstance(node, exp.Floor | exp.Ceil) and not node.args.get("decimals")
    return is_to_whole and kind_of(scope.type_of(node.this)) == "integer"


def _wrap(node: exp.Expr, wrapper: Callable[[exp.Expr], exp.Expr]) -> None:
    slot = exp.Null()
    node.replace(slot)
    slot.replace(wrapper(node))


def _cast(node: exp.Expr, type: str) -> None:
    _wrap(node, lambda value: trees.cast(value, type))


def _side(node: exp.Expr, type: str, scope: Scope) -> Column:
    """An operand as a message names it."""
    if column := scope.column_of(node):
        return Column(f'"{column.name}"', type, column.doubt)
    variable = node.meta.get(VARIABLE, "")
    is_named = variable and not variable.startswith("#")
    return Column(f"${variable}" if is_named else trees.to_sql(node), type)


def _require_orderable(operands: list[exp.Expr], scope: Scope) -> None:
    for column in filter(None, map(scope.column_of, operands)):
        require_orderable(column)


def _compare(
    subject: exp.Expr, others: list[exp.Expr], scope: Scope, *, orders: bool = False
) -> None:
    if orders:
        _require_orderable([subject, *others], scope)
    if subject.unnest().is_string and len(others) == 1:
        subject, others = others[0], [subject]
    type = scope.type_of(subject)
    if type == EMPTY or family(type) not in _COMPARED_FAMILIES:
        return
    for other in others:
        if other.unnest().is_string:
            _convert(other.unnest(), _side(subject, type, scope))
        elif not (other.is_number and family(type) == "number"):
            other_type = scope.type_of(other)
            families = {family(type), family(other_type)}
            if other_type != EMPTY and "text" in families and families & {"number", "date", "time"}:
                sides = _side(subject, type, scope), _side(other, other_type, scope)
                raise clash("compare", *sides)


def _compare_long_integers(node: exp.Expr, scope: Scope) -> None:
    left, right = node.this, node.expression
    if type(node) not in (exp.EQ, exp.NEQ) or any(type(v) is exp.Literal for v in (left, right)):
        return
    too = equal_as_integers(left, right, (scope.type_of(left), scope.type_of(right)))
    if too and not is_volatile(node):
        both = exp.Paren(this=exp.And(this=exp.EQ(this=left, expression=right), expression=too))
        node.replace(both if type(node) is exp.EQ else exp.Paren(this=exp.Not(this=both)))


def _convert(text: exp.Expr, beside: Column) -> None:
    """DuckDB would read '2.5' as 3 beside an integer."""
    try:
        text.replace(literal(read_as(text.name, beside.type)))
    except PreplineError as error:
        origin = f' (variable "{text.meta[VARIABLE]}")' if VARIABLE in text.meta else ""
        raise TypeClash(
            f"{beside.name} holds {beside.kind} values, but{origin} {error.message}"
        ) from None


def _unite(candidates: list[exp.Expr | None], scope: Scope) -> None:
    """Values that can each become the result must share a type that rounds none of them."""
    values = [value for value in candidates if value and not isinstance(value, exp.Null)]
    typed = [(value, scope.type_of(value)) for value in values if not value.is_string]
    typed = [(value, type) for value, type in typed if type != EMPTY]
    if not typed:
        return
    types = [type for _, type in typed]
    for text in (value for value in values if value.is_string):
        if family(types[0]) in _COMPARED_FAMILIES - {"text"}:
            _convert(text, _side(*typed[0], scope))
    numbers = [value for value, _ in typed]
    if not {"FLOAT", "DOUBLE"}.intersection(types):
        _share_places(numbers, scope)
        return
    _leave_short_floats(numbers, scope)
    for value, type in typed:
        if may_round(type, "DOUBLE"):
            _wrap(value, partial(as_a_float, shown=_side(value, type, scope).name))


def _share_places(values: list[exp.Expr], scope: Scope) -> None:
    """Where they cannot all keep their size, DuckDB drops places or turns to floats."""
    types = [scope.type_of(value) for value in values]
    sizes = [size for size in map(digits, types) if size]
    if sizes and max(whole for whole, _ in sizes) + max(p for _, p in sizes) > MOST_DIGITS:
        shared = common_type(types)
        for value, type in zip(values, types, strict=True):
            if shared and type != shared:
                _cast(value, shared)


def _leave_short_floats(values: list[exp.Expr], scope: Scope) -> None:
    """Beside a float of 32 bits, DuckDB would cut an integer or an amount to seven digits."""
    typed = [(v, scope.type_of(v)) for v in values if type(v) is not exp.Literal]
    if any(digits(type) for _, type in typed):
        for value in (value for value, type in typed if type == "FLOAT"):
            _cast(value, "DOUBLE")


def _widen(node: exp.Add | exp.Sub | exp.Mul, scope: Scope) -> None:
    left, right = node.this, node.expression
    if isinstance(left, exp.Interval) or isinstance(right, exp.Interval):
        _type_empty_arguments(node, scope)
        return
    for text, other in ((left, right), (right, left)):
        if text.is_string and family(type := scope.type_of(other)) == "number":
            _convert(text, _side(other, type, scope))
    left, right = node.this, node.expression
    types = scope.type_of(left), scope.type_of(right)
    left_size, right_size = map(digits, types)
    if EMPTY in types:
        node.replace(exp.Null())  # which, unlike DuckDB's result, still suits a number or a date
    elif "DATE" in types:
        for days, type in zip((left, right), types, strict=True):
            if kind_of(type) == "integer" and type != "INTEGER":
                _cast(days, "INTEGER")  # DuckDB adds no wider integer to a date
    elif not (left_size and right_size):
        _leave_short_floats([left, right], scope)
    elif not any(type.startswith("DECIMAL") for type in types):
        whole = max(left_size[0], right_size[0])
        if whole <= _MOST_DIGITS_IN_64_BITS:
            _cast(left, "BIGINT")
        elif "UBIGINT" in types:
            _cast(left, "HUGEINT")
    elif isinstance(node, exp.Mul):
        # DuckDB keeps the product of two 64-bit decimals in 64 bits, where it can overflow.
        lengths = sum(left_size), sum(right_size)
        if max(lengths) <= _MOST_DIGITS_IN_64_BITS < sum(lengths):
            _cast(left, f"DECIMAL({_MOST_DIGITS_IN_64_BITS + 1},{left_size[1]})")


def _type_empty_arguments(node: exp.Expr, scope: Scope) -> None:
    """A column with no values takes the first type that the function accepts."""
    columns = ((child, scope.column_of(child)) for child in node.iter_expressions())
    slots = [c for c, column in columns if (column and column.is_empty) or isinstance(c, exp.Null)]
    if not slots or _binds(node, scope):
        return
    for type in _TYPES_FOR_AN_EMPTY_COLUMN:
        slots = [slot.replace(trees.null(type)) for slot in slots]
        if _binds(node, scope):
            return


def _binds(node: exp.Expr, scope: Scope) -> bool:
    try:
        scope.type_of(node)
    except EngineError:
        return False
    return True
