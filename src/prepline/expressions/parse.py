"""Text to sqlglot trees, refusing whatever is not one scalar expression."""

import re
from functools import lru_cache

from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.parsers.duckdb import DuckDBParser

from prepline import trees
from prepline.errors import PreplineError
from prepline.expressions.mistakes import SPACED_NAMES, about_syntax

_NOT_SCALAR: dict[type[exp.Expr], str] = {
    exp.Query: "a subquery. Use a join or a sql node",
    exp.Window: "a window function. Use a window node",
    exp.AggFunc: "an aggregate. Use an aggregate node",
    exp.Unnest: "unnest. Use a split node",
    exp.Explode: "unnest. Use a split node",
    exp.Star: "a *. Name each column",
    exp.Columns: "COLUMNS(). Name each column",
    exp.PositionalColumn: "a column number. Name the column",
    exp.Alias: f"AS, or two names in a row. {SPACED_NAMES}",
}
# These bind SQL given as text, which can read any file, or read, change or stall the engine itself.
_NOT_ABOUT_ROWS = {"json_serialize_plan", "pg_get_viewdef", "pg_get_constraintdef", "write_log"}
_NOT_ABOUT_ROWS |= {"current_setting", "current_query", "getvariable", "setseed"}
_NOT_ABOUT_ROWS |= {"sleep_ms", "pg_sleep"}
# sqlglot would write these back with another meaning, so it is not told what they are.
_MISWRITTEN = {"JARO_WINKLER_SIMILARITY", "DECODE", "REDUCE", "APPROX_TOP_K", "LOG2", "LOG10"}
_MISWRITTEN |= {"LIST_HAS_ANY", "ARRAY_HAS_ALL"}


def _date_add(arguments: list[exp.Expr]) -> exp.Expr:
    """As in DuckDB, where it is `+`. sqlglot would take anything but an interval for days."""
    if len(arguments) != 2:
        return trees.call("date_add", *arguments)
    date, length = map(trees.grouped, arguments)
    return exp.Paren(this=exp.Add(this=date, expression=length))


class _Parser(DuckDBParser):
    FUNCTIONS = {
        name: build for name, build in DuckDBParser.FUNCTIONS.items() if name not in _MISWRITTEN
    } | {"DATE_ADD": _date_add}


def parse_statement(text: str) -> exp.Expr:
    """Exactly one statement or expression. The caller may change the tree."""
    return _parse(text).copy()


@lru_cache(maxsize=4096)
def _parse(text: str) -> exp.Expr:
    try:
        parsed = _Parser(dialect=trees.DIALECT).parse(trees.DIALECT.tokenize(text), text)
    except ParseError as error:
        raise _syntax_error(text, error) from None
    except SqlglotError:
        raise PreplineError(
            f"cannot read {_quoted(text)}: a quote or comment is not closed."
        ) from None
    except RecursionError:
        raise PreplineError("this is nested too deeply. Split it into several steps.") from None
    statements = [tree for tree in parsed if tree and not isinstance(tree, exp.Semicolon)]
    if len(statements) != 1:
        raise PreplineError(
            f"{_quoted(text)} holds several statements. Give one."
            if statements
            else "this is empty."
        )
    for call in statements[0].find_all(exp.Anonymous):
        if call.name.lower() in _NOT_ABOUT_ROWS:
            raise PreplineError(
                f"{call.name}() reaches into the engine, so a flow cannot use it. "
                "For a value from outside the flow, use a variable.",
                span=span_of(call),
            )
    return statements[0]


def parse_expression(text: str) -> exp.Expr:
    """The caller may change the tree."""
    return _scalar(text).copy()


@lru_cache(maxsize=4096)
def _scalar(text: str) -> exp.Expr:
    tree = _parse(text)
    for node in tree.walk():
        for kind, what in _NOT_SCALAR.items():
            if isinstance(node, kind):
                message = f"{_quoted(text)} must be one value for each row, but it holds {what}."
                raise PreplineError(message, span=span_of(node))
    if isinstance(tree, exp.DDL | exp.DML | exp.Command | exp.Drop | exp.Set | exp.Tuple):
        raise PreplineError(f"{_quoted(text)} is not an expression. Give one value for each row.")
    return tree


def span_of(node: exp.Expr) -> tuple[int, int] | None:
    """Where a name or value stands in the text that it was parsed from."""
    placed = [part.meta for part in node.walk() if "start" in part.meta]
    if not placed:
        return None
    return min(meta["start"] for meta in placed), max(meta["end"] for meta in placed) + 1


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    return f"`{line if len(line) <= 120 else line[:117] + '...'}`"


def _syntax_error(text: str, error: ParseError) -> PreplineError:
    details = error.errors[0] if error.errors else {}
    near, cause = details.get("highlight") or "", details.get("description") or "it is not valid"
    if cause.startswith("Required keyword"):
        cause = "something is missing"
    cause = re.split(r" but got |\. ", cause)[0].replace("Invalid expression / ", "")
    lines_before = text.splitlines(keepends=True)[: (details.get("line") or 1) - 1]
    end = sum(map(len, lines_before)) + (details.get("col") or 0)
    advice = "" if re.search(r"(?i)\bselect\b", text) else about_syntax(text)
    return PreplineError(
        f'cannot read {_quoted(text)}: {cause[:1].lower()}{cause[1:]} near "{near}".{advice}',
        span=(max(end - len(near), 0), end) if near else None,
    )
