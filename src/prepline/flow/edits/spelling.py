"""Renames inside expressions and queries, leaving every other character as it was typed."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import pairwise
from typing import Any

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import SqlglotError

from prepline.errors import PreplineError
from prepline.expressions.parse import parse_statement

Replacement = tuple[int, int, str]
_CRITERION_COLUMN = re.compile(r'("sourceFieldName"\s*:\s*)"((?:[^"\\]|\\.)*)"')


def identifier(name: str) -> str:
    """The name as SQL spells it, in quotes only if it needs them."""
    is_keyword = name.upper() in DuckDB.Tokenizer.KEYWORDS
    return exp.to_identifier(name, quoted=is_keyword or None).sql("duckdb")


def with_columns_renamed(text: str, renames: Mapping[str, str]) -> str:
    """`renames` has its old names in lower case."""

    def find(tree: exp.Expr) -> Iterable[Replacement]:
        for column in tree.find_all(exp.Column):
            parts = column.parts
            dotted = ".".join(part.name for part in parts).lower()
            if dotted in renames:
                yield _over(parts, renames[dotted])
            elif column.name.lower() in renames:
                yield _over(parts[-1:], renames[column.name.lower()])

    return _replaced(text, find)


def with_criteria_renamed(value: Any, renames: Mapping[str, str]) -> Any:
    """The value of a filter variable, as JSON text or as a mapping."""
    as_json = partial(json.dumps, ensure_ascii=False)
    if not isinstance(value, str):
        return json.loads(with_criteria_renamed(as_json(value), renames))
    spelt = {as_json(old)[1:-1]: as_json(new) for old, new in renames.items()}
    return _CRITERION_COLUMN.sub(
        lambda found: found[1] + spelt.get(found[2].lower(), f'"{found[2]}"'), value
    )


def with_table_renamed(text: str, old: str, new: str) -> str:
    def find(tree: exp.Expr) -> Iterable[Replacement]:
        aliases = {alias.name.lower() for alias in tree.find_all(exp.TableAlias)}
        for table in tree.find_all(exp.Table):
            if ".".join(part.name for part in table.parts).lower() == old.lower():
                yield _over(table.parts, new)
        for column in tree.find_all(exp.Column):
            if column.table.lower() == old.lower() and old.lower() not in aliases:
                yield _over([column.args["table"]], new)

    return _replaced(text, find)


def with_variable_renamed(text: str, old: str, new: str) -> str:
    try:
        tokens = sqlglot.tokenize(text, dialect="duckdb")
    except SqlglotError:
        return text
    return _spliced(
        text,
        (
            (name.start, name.end + 1, new)
            for mark, name in pairwise(tokens)
            if mark.token_type is TokenType.PARAMETER and name.text == old
        ),
    )


def _over(parts: list[exp.Expr] | list[exp.Identifier], name: str) -> Replacement:
    return parts[0].meta.get("start", -1), parts[-1].meta.get("end", -1) + 1, identifier(name)


def _replaced(text: str, find: Callable[[exp.Expr], Iterable[Replacement]]) -> str:
    try:
        tree = parse_statement(text)
    except PreplineError:
        return text  # half-typed text is left for its author
    return _spliced(text, (found for found in find(tree) if found[0] >= 0))


def _spliced(text: str, replacements: Iterable[Replacement]) -> str:
    for start, end, new in sorted(set(replacements), reverse=True):
        text = text[:start] + new + text[end:]
    return text
