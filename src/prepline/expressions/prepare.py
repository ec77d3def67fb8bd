"""A user's expression, from its text to a checked tree for the engine."""

import re

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, kind_of
from prepline.engines.duckdb import EngineError
from prepline.errors import MissingColumn, PreplineError, TypeClash, each
from prepline.expressions.binding import bind, variable_literal
from prepline.expressions.conditions import filter_variable_condition
from prepline.expressions.exactness import make_exact
from prepline.expressions.mistakes import FROM_JSON, about_function, about_types
from prepline.expressions.parse import parse_expression, span_of
from prepline.expressions.scope import Scope, Typed
from prepline.expressions.variables import TODAY


def prepare(text: str, scope: Scope) -> Typed:
    tree = bind(
        parse_expression(text), scope.values, lambda name: filter_variable_condition(name, scope)
    )
    root = exp.Paren(this=tree)
    nodes = trees.nodes(root)
    each([node for node in nodes if type(node) is exp.Column], lambda node: _resolve(node, scope))
    for node in (node for node in nodes if type(node) is exp.Bracket):
        _refuse_a_key_of_text(node, scope)
    try:
        exact = make_exact(root.this.pop(), scope)
        return Typed(exact, scope.type_of(exact))
    except EngineError as error:
        raise _explained(text, error, parse_expression(text), scope) from None


def prepare_condition(text: str, scope: Scope) -> exp.Expr:
    typed = prepare(text, scope)
    if typed.type not in ("BOOLEAN", EMPTY):
        raise TypeClash(
            f"`{text}` gives {kind_of(typed.type)} values, not true or false. "
            "Compare it with something."
        )
    return typed.tree


def _resolve(node: exp.Column, scope: Scope) -> None:
    """Spell the column as its table does. A dotted name needs no quotes."""
    parts = [part.name for part in node.parts]
    name = ".".join(parts)
    if _is_bound_in_a_list_comprehension(node, parts[0]):
        return
    if not scope.find(name) and name.lower() == "today":
        node.replace(variable_literal(TODAY, scope.values))
    elif not scope.find(name) and (outer := scope.find(parts[0])):
        node.replace(exp.Dot.build([trees.column(outer.name), *map(trees.name, parts[1:])]))
    else:
        try:
            node.replace(trees.column(scope.column(name, span_of(node)).name))
        except MissingColumn as error:
            if node.this.args.get("quoted"):
                error.message += f" If it is text, put it in single quotes: '{name}'."
            raise


def _refuse_a_key_of_text(node: exp.Bracket, scope: Scope) -> None:
    """The engine would take the key for a position, and fail only once it meets a row."""
    column = scope.column_of(node.this)
    if column and column.kind == "text" and any(key.is_string for key in node.expressions):
        raise TypeClash(f'"{column.name}" is text, which has no keys.{FROM_JSON}')


def _is_bound_in_a_list_comprehension(node: exp.Expr, name: str) -> bool:
    outer = node.find_ancestor(exp.Comprehension)
    if outer is None:
        return False
    bound = [outer.expression, outer.args.get("position")]
    is_bound = any(part and part.name.lower() == name.lower() for part in bound)
    return is_bound or _is_bound_in_a_list_comprehension(outer, name)


def _explained(text: str, error: EngineError, tree: exp.Expr, scope: Scope) -> PreplineError:
    if "GROUP BY" in error.message:
        return PreplineError(
            f"`{text}` must be one value for each row, but it holds an aggregate. "
            "Use an aggregate node."
        )
    if error.category == "Catalog":
        calls = (
            call
            for call in tree.find_all(exp.Anonymous)
            if re.search(rf'(?i)name "?{re.escape(call.name)}\b', error.message)
        )
        call = next(calls, None)
        where = call.meta if call and "start" in call.meta else None
        return PreplineError(
            f"`{text}`: {about_function(call.name) if call else error.message}",
            span=(where and (where["start"], where["end"] + 1)) or None,
        )
    used = dict.fromkeys(
        filter(None, (scope.find(node.name) for node in tree.find_all(exp.Column)))
    )
    kinds = ", ".join(f'"{column.name}" is {column.kind}' for column in used)
    doubts = "".join(f" {column.doubt}" for column in used if column.doubt)
    cause, advice = about_types(error.message.rstrip("."), tree, list(used))
    return TypeClash(f"`{text}`: {cause}." + (f" Here {kinds}.{doubts}" if kinds else "") + advice)
