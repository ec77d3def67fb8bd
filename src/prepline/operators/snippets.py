"""Pieces of SQL that several operators build."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, LiteralString

from sqlglot import exp

from prepline import trees
from prepline.columns import DIGITS_OF_A_FLOAT, HIDDEN, Column, common_type, digits, family, kind_of
from prepline.engines.duckdb import EngineError
from prepline.errors import PreplineError, TypeClash
from prepline.expressions import spellings
from prepline.expressions.binding import is_volatile
from prepline.expressions.literals import literal, read_as
from prepline.expressions.parse import parse_statement
from prepline.expressions.prepare import prepare_condition
from prepline.expressions.reading import case
from prepline.expressions.scope import Scope
from prepline.operators.base import Context
from prepline.operators.relation import Relation

MOST_LISTED = 5
# Tabs, line breaks and the spaces that DuckDB's own `trim` knows, such as the no-break space.
SPACES = f"\t\r\n{spellings.SPACES}"
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_CODE = re.compile(r"\s*[-+]?0[0-9]")
_template = cache(parse_statement)


def snippet(template: LiteralString, **parts: exp.Expr | str | int) -> exp.Expr:
    """The tree of a fixed piece of SQL, with a tree or a literal in place of each `$name`."""

    def filled(node: Any) -> Any:
        if type(node) is list:
            return list(map(filled, node))
        if not isinstance(node, exp.Expr):
            return node
        if type(node) is not exp.Placeholder:
            return type(node)(**{key: filled(value) for key, value in node.args.items()})
        part = parts[node.name]
        if not isinstance(part, exp.Expr):
            return trees.text(part) if isinstance(part, str) else trees.number(part)
        is_operand = isinstance(node.parent, exp.Binary | exp.Unary | exp.Predicate)
        return trees.grouped(part.copy()) if is_operand else part.copy()

    tree: exp.Expr = filled(_template(template))
    return tree


def working(name: str) -> exp.Column:
    """A column that an operator computes for itself, and leaves out of its result."""
    return trees.column(f"{HIDDEN}{name}")


def as_text(value: exp.Expr) -> exp.Expr:
    return trees.cast(value.copy(), "VARCHAR")


def has_breaks(text: exp.Expr) -> exp.Expr:
    """Whether it holds a tab or a line break."""
    first, second, third = (trees.call("contains", text.copy(), trees.text(m)) for m in "\t\r\n")
    return exp.Or(this=exp.Or(this=first, expression=second), expression=third)


def trimmed(value: exp.Expr, may_have_breaks: exp.Expr | None = None) -> exp.Expr:
    """Trimming listed characters is three times slower, so it is done only where it matters."""
    thorough = trees.call("trim", value.copy(), trees.text(SPACES))
    return case(
        (may_have_breaks or has_breaks(value), thorough), otherwise=trees.call("trim", value)
    )


def join(query: exp.Select, other: exp.Expr, on: exp.Expr, **how: str) -> exp.Select:
    """Changes the query. `how` has its `side` or `kind`, such as LEFT or ANTI."""
    query.append("joins", exp.Join(this=other, on=on, **how))
    return query


def unchanged(rows: Relation) -> dict[str, exp.Expr]:
    return {name: trees.column(name) for name in rows.names}


def typed(rows: Relation, names: Iterable[str], types: Mapping[str, str | None]) -> list[Column]:
    """For `Built.columns`. `types` has those that are computed, and None asks the engine."""
    made = {name: Column(name, type) for name, type in types.items() if type}
    if len(made) < len(types):
        return []
    return [*(made.get(name) or rows.column(name) for name in names), *rows.hidden]


def aliased(columns: Mapping[str, exp.Expr]) -> list[exp.Expr]:
    return [trees.named(value, name) for name, value in columns.items()]


def doubts_of(rows: Relation, copies: Mapping[str, str | None]) -> dict[str, str]:
    """For new columns whose values are picked from an input column: that column's doubt."""
    return {new: doubt for new, old in copies.items() if old and (doubt := rows.column(old).doubt)}


def require_new(names: Iterable[str], beside: Iterable[str], setting: str) -> None:
    taken = {name.lower() for name in beside}
    for name in names:
        if name.lower() in taken:
            raise PreplineError(
                f'there is a column "{name}" already. Choose another name.', setting=setting
            )
        if name.lower().startswith(HIDDEN):
            raise PreplineError(f'the name "{name}" is reserved. Choose another.', setting=setting)
        taken.add(name.lower())


def text_of(column: Column, action: str) -> exp.Expr:
    """The column, for an action that only text can undergo."""
    if column.kind != "text":
        raise TypeClash(
            f'{action} works on text, but "{column.name}" holds {column.kind} values. '
            "Make it text first, with `types` in the source or in a select node."
        )
    value = trees.column(column.name)
    return value if column.type == "VARCHAR" else as_text(value)


def value_for(node: Context, column: Column, text: str) -> tuple[exp.Expr, str]:
    """A typed value that goes into this column, and a type that holds both without rounding."""
    if family(column.type) == "number" and _CODE.match(text):
        raise TypeClash(
            f'"{column.name}" holds {column.kind} values, and "{text}" would lose its leading '
            "zero. Leave that out, or make the column text first, with `types` in a select node."
        )
    return value_beside(node, column, text)


def value_beside(node: Context, column: Column, text: str) -> tuple[exp.Expr, str]:
    """Like `value_for`, for a value that is only compared: `01` finds 1."""
    if family(column.type) not in ("text", "number", "date", "time", "boolean"):
        raise TypeClash(f'"{text}" cannot go in the {column.kind} column "{column.name}".')
    is_number = column.is_empty and _PLAIN_NUMBER.fullmatch(text)
    try:
        value = literal(read_as(text, "BIGINT" if is_number else column.type))
    except PreplineError as error:
        raise TypeClash(f'"{column.name}" holds {column.kind} values: {error.message}') from None
    type = column.type
    if column.kind != "float":
        type = common_type([type, _narrowest_type(node, value)]) or type
    if column.is_empty and kind_of(type) == "integer":
        type = common_type([type, "BIGINT"]) or type
    return value if value.is_string else trees.cast(value, type), type


def _narrowest_type(node: Context, value: exp.Expr) -> str:
    """So that a 0 does not make a decimal column ten digits wider."""
    is_small = value.is_int and abs(int(value.name)) < 100
    return "TINYINT" if is_small else node.scope(()).type_of(value)


def changes_as_a_float(column: Column) -> exp.Expr | None:
    """True where an integer or decimal has more digits than a float holds. None if none can."""
    size, value = digits(column.type), trees.column(column.name)
    if not size or sum(size) <= DIGITS_OF_A_FLOAT:
        return None
    back = trees.try_cast(as_text(trees.cast(value.copy(), "DOUBLE")), column.type)
    return exp.NullSafeNEQ(this=back, expression=value)


def steady_condition(text: str, scope: Scope) -> exp.Expr:
    """A user's condition that each port of a node can test for itself, with the same result."""
    condition = prepare_condition(text, scope)
    if is_volatile(condition):
        raise PreplineError(
            "a random condition would differ from one port to the next. "
            "Draw the random value in a formula node before this one."
        )
    return condition


def require_pattern(node: Context, pattern: str, replacement: str = "") -> None:
    """Refuse a bad regular expression, or a replacement that names a group which it lacks."""
    engine = node.site.engine
    try:
        probe = snippet("regexp_matches('', $pattern)", pattern=pattern)
        engine.rows(trees.to_sql(trees.select([probe])))
    except EngineError as error:
        raise PreplineError(
            f'"{pattern}" is not a regular expression that can be used: {error.message}. '
            "To match a sign such as ( or *, put \\ before it."
        ) from None
    if "\\" not in replacement:
        return
    # Given such a replacement, DuckDB fails or leaves the text as it was.
    probe = snippet("regexp_replace('', $any, $new)", any=f"|{pattern}", new=f"x{replacement}")
    try:
        is_sound = bool(engine.rows(trees.to_sql(trees.select([probe])))[0][0])
    except EngineError:
        is_sound = False
    if not is_sound:
        raise PreplineError(
            f'{replacement} names no group of "{pattern}". Put each group in round brackets, '
            "and write a backslash as \\\\."
        )


def listed(names: Iterable[object]) -> str:
    """`a, b, c and 4 more`."""
    items = list(map(str, names))
    more = len(items) - MOST_LISTED
    return ", ".join(items[:MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def values_in(node: Context, row: Relation, names: Iterable[str]) -> list[str]:
    """The only row's values of these columns. Text is in quotes, so that spaces show."""
    columns = list(map(row.column, names))
    (values,) = node.rows(
        row.select(trees.number(1), *(as_text(trees.column(c.name)) for c in columns))
    )
    return [
        "null" if value is None else f'"{value}"' if column.kind == "text" else value
        for column, value in zip(columns, values[1:], strict=True)
    ]


def shown(value: object) -> str:
    """A value as a message names it."""
    return "null" if value is None else f'"{value}"'
