"""An expression passes through sqlglot, and must still mean what DuckDB says that it does."""

import duckdb
import pytest

from prepline import trees
from prepline.errors import PreplineError
from prepline.expressions.parse import parse_statement

EXAMPLES = """
    SELECT DISTINCT rtrim(unnest(examples), ';') FROM duckdb_functions()
    WHERE function_type IN ('scalar', 'macro') AND stability IS DISTINCT FROM 'VOLATILE'
        AND stability IS DISTINCT FROM 'CONSISTENT_WITHIN_QUERY' AND function_name <> 'age'
"""


@pytest.fixture(scope="module")
def engine():
    with duckdb.connect() as connection:
        yield connection


def value(engine, expression):
    return engine.execute(f"SELECT x::TEXT, typeof(x) FROM (SELECT {expression} AS x)").fetchall()


def test_each_of_the_engines_own_examples_gives_the_same_or_is_refused(engine):
    compared = 0
    for (example,) in engine.execute(EXAMPLES).fetchall():
        try:
            expected, tree = value(engine, example), parse_statement(example)
        except (duckdb.Error, PreplineError):
            continue
        assert value(engine, trees.to_sql(tree)) == expected, example
        compared += 1
    assert compared > 300


@pytest.mark.parametrize(
    "expression",
    [
        "jaro_winkler_similarity('Martha', 'MARTHA', 0.2)",
        "date_add(DATE '2024-01-31', 3)",
        "date_add(DATE '2024-01-31', to_months(1))",
        "DATE '2024-03-01' - date_add(DATE '2024-01-31', 2 - 1)",
        "list_has_any([1], [2] || [1])",
        "reduce([1, 2, 3], lambda x, y: x + y, 10)",
        "approx_top_k(1, 2)",
        "log2(536870912)",
    ],
)
def test_calls_that_sqlglot_would_change(engine, expression):
    assert value(engine, trees.to_sql(parse_statement(expression))) == value(engine, expression)
