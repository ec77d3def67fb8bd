"""Puts variable values and the fixed clock into a parsed tree, as literals."""

from collections.abc import Callable

from sqlglot import exp

from prepline import trees
from prepline.columns import ZONED
from prepline.errors import PreplineError
from prepline.expressions.filter_variable import FilterValue
from prepline.expressions.literals import literal
from prepline.expressions.parse import parse_expression
from prepline.expressions.variables import NOW, TODAY, Values, refers_to_itself

MOST_PARTS = 20_000
VARIABLE = "variable"  # the key, in a literal's `meta`, of the variable that it came from

_NULL_TYPES = {"number": "INTEGER", "date": "DATE", "datetime": "TIMESTAMP", "boolean": "BOOLEAN"}
_CLOCK_FUNCTIONS = {
    "now": ZONED,
    "get_current_timestamp": ZONED,
    "transaction_timestamp": ZONED,
    "current_localtimestamp": "TIMESTAMP",
    "current_localtime": "TIME",
    "get_current_time": "TIME",
}
_CLOCK_KEYWORDS: dict[type[exp.Expr], str] = {
    exp.CurrentTimestamp: ZONED,
    exp.Localtimestamp: "TIMESTAMP",
    exp.CurrentTime: "TIME",
    exp.Localtime: "TIME",
}
_RANDOM = {exp.Rand, exp.Uuid, exp.TableSample}
_RANDOM_FUNCTIONS = ("uuidv4", "uuidv7", "gen_random_uuid", "random", "uuid")


def bind(
    tree: exp.Expr,
    values: Values,
    as_condition: Callable[[str], exp.Expr] | None = None,
    within: tuple[str, ...] = (),
) -> exp.Expr:
    """The tree without `$name`, `now()` and `today()`. `as_condition` builds a filter variable."""
    root = exp.Paren(this=tree)
    size = 0
    for node in trees.nodes(root):
        if isinstance(node, exp.Placeholder):
            size += _bind_variable(node, values, as_condition, within)
        elif isinstance(node, exp.Parameter):
            raise PreplineError(f"write a variable as $name here, not as {trees.to_sql(node)}.")
        elif isinstance(node, exp.CurrentDate):
            node.replace(variable_literal(TODAY, values))
        elif type := _clock_type(node):
            now = variable_literal(NOW, values)
            node.replace(now if type == ZONED else trees.cast(trees.cast(now, "TIMESTAMP"), type))
        if size > MOST_PARTS:
            raise PreplineError(f"with its variables, this has more than {MOST_PARTS:,} parts.")
    bound: exp.Expr = root.this.pop()
    return bound


def _clock_type(node: exp.Expr) -> str | None:
    if isinstance(node, exp.Anonymous) and not node.expressions:
        return _CLOCK_FUNCTIONS.get(node.name.lower())
    return _CLOCK_KEYWORDS.get(type(node))


def _bind_variable(
    node: exp.Placeholder,
    values: Values,
    as_condition: Callable[[str], exp.Expr] | None,
    within: tuple[str, ...],
) -> int:
    """Replace the placeholder, and give the size of what replaced it."""
    name, test = node.name, node.parent
    value = values.get(name)
    replacement: exp.Expr
    if value.value is None:
        replacement = variable_literal(name, values)
    elif value.type == "expression":
        if name in within:
            raise refers_to_itself([*within, name])
        inner = parse_expression(str(value.value))
        for part in inner.walk():  # its positions are not positions in the outer text
            part.meta.clear()
        replacement = exp.Paren(this=bind(inner, values, as_condition, (*within, name)))
    elif isinstance(value.value, FilterValue):
        if as_condition is None:
            raise PreplineError(f'the filter variable "{name}" needs a filter node.')
        replacement = exp.Paren(this=as_condition(name))
    elif value.type == "text" and isinstance(test, exp.In) and node.arg_key != "this":
        others = [item for item in test.expressions if item is not node]
        items = [_from_variable(trees.text(item), name) for item in value.items]
        test.set("field", None)
        test.set("expressions", others + items)
        if not test.expressions:
            test.replace(exp.false())
        return 1
    else:
        replacement = variable_literal(name, values)
    node.replace(replacement)
    return sum(1 for _ in replacement.walk())


def variable_literal(name: str, values: Values) -> exp.Expr:
    value = values.get(name)
    if value.value is None:
        type = _NULL_TYPES.get(value.type)
        return _from_variable(trees.null(type) if type else exp.Null(), name)
    if isinstance(value.value, FilterValue):
        raise PreplineError(f'the filter variable "{name}" is not a single value.')
    return _from_variable(literal(value.value), name)


def _from_variable(tree: exp.Expr, name: str) -> exp.Expr:
    tree.meta[VARIABLE] = name
    return tree


def is_volatile(tree: exp.Expr) -> bool:
    """Whether two evaluations of the same rows can differ."""
    return any(map(is_random, trees.nodes(tree)))


def is_random(node: exp.Expr) -> bool:
    kind = type(node)
    return kind in _RANDOM or (kind is exp.Anonymous and node.name.lower() in _RANDOM_FUNCTIONS)
