"""All that forms need and that no flow changes: layouts, condition operators and functions."""

from functools import cache
from typing import Literal, get_args

import duckdb

from prepline.columns import Kind
from prepline.expressions.catalogue import FUNCTIONS, Function
from prepline.expressions.conditions import TESTS
from prepline.expressions.filter_variable import OPERATORS, operators_for
from prepline.expressions.variables import VariableType
from prepline.operators.registry import all_operators
from prepline.server.forms.layout import Choice, Setting, form_of
from prepline.server.forms.wording import KINDS, VARIABLE_TYPES, words_for_test
from prepline.server.messages import Message

_FAMILIES = {"integer": "number", "decimal": "number", "float": "number", "timestamp": "date"}
_KEYWORDS = (
    *("AND", "OR", "NOT", "IN", "BETWEEN", "LIKE", "IS NULL", "IS NOT NULL"),
    *("CASE", "WHEN", "THEN", "ELSE", "END", "TRUE", "FALSE", "NULL"),
)


class TestChoice(Choice):
    takes: Literal["value", "list", "text", "nothing"]


class FunctionHelp(Message):
    name: str
    category: str
    signature: str
    description: str
    example: str


class Vocabulary(Message):
    forms: dict[str, Setting]  # by operator
    kinds: list[Choice]
    # By a column's kind, or "other": the operators of a condition, and of a filter variable.
    tests_by_kind: dict[str, list[TestChoice]]
    criteria_by_kind: dict[str, list[TestChoice]]
    variable_types: list[Choice]
    # The types of variable that a column of each kind, or a "template", can take.
    variables_by_kind: dict[str, list[str]]
    functions: list[FunctionHelp]
    keywords: list[str]
    reserved: list[str]  # a column with such a name needs quotes


@cache
def vocabulary() -> Vocabulary:
    families = {kind: _FAMILIES.get(kind, kind) for kind in (*get_args(Kind), "other")}
    criteria = {
        kind: [OPERATORS[name] for name in operators_for(family)]
        for kind, family in families.items()
    }
    return Vocabulary(
        forms={name: form_of(kind) for name, kind in all_operators().items()},
        kinds=[Choice(value=kind, label=KINDS[kind]) for kind in get_args(Kind)],
        tests_by_kind={
            kind: _tests([*names, *(("in", "not_in") if families[kind] == "date" else ())], kind)
            for kind, names in criteria.items()
        },
        criteria_by_kind={kind: _tests(names, kind) for kind, names in criteria.items()},
        variable_types=[Choice(value=t, label=VARIABLE_TYPES[t]) for t in get_args(VariableType)],
        variables_by_kind={kind: _variable_types(family) for kind, family in families.items()}
        | {"template": [t for t in get_args(VariableType) if t not in ("filter", "expression")]},
        functions=[_help(function) for function in FUNCTIONS],
        keywords=list(_KEYWORDS),
        reserved=_reserved_words(),
    )


def _tests(names: list[str], kind: str) -> list[TestChoice]:
    def rank(name: str) -> tuple[bool, bool, int]:
        is_unusual = kind == "text" and name.startswith(("greater", "less"))
        return is_unusual, TESTS[name].takes == "nothing", list(TESTS).index(name)

    return [
        TestChoice(value=name, label=words_for_test(name, kind), takes=TESTS[name].takes)
        for name in sorted(names, key=rank)
    ]


def _variable_types(family: str) -> list[str]:
    own = {"date": ["date", "datetime"], "number": ["number"], "boolean": ["boolean"]}
    return [*own.get(family, []), "text", "expression"]


def _help(function: Function) -> FunctionHelp:
    result = "null" if function.result is None else function.result
    return FunctionHelp(
        name=function.name,
        category=function.category,
        signature=function.signature,
        description=function.sentence.replace("`", ""),
        example=f"{function.example} → {result}",
    )


def _reserved_words() -> list[str]:
    """Those of the engine, and those of the parser that reads an expression first."""
    from sqlglot.dialects.duckdb import DuckDB

    with duckdb.connect() as connection:
        rows = connection.execute(
            "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'"
        ).fetchall()
    parsers = (word.lower() for word in DuckDB.Tokenizer.KEYWORDS if word.isidentifier())
    return sorted({*(row[0] for row in rows), *parsers})
