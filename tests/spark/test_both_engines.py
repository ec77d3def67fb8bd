"""Every operator and function gives the same file on both engines, or is refused by name."""

import re

import pytest

import prepline
from prepline.expressions.catalogue import FUNCTIONS
from prepline.operators.registry import all_operators
from tools.reference import spark_page
from tools.spark_expressions import EDGES, EXPRESSIONS
from tools.spark_nodes import NODES
from tools.spark_support import formula_flow, node_flow

REFUSED_FUNCTIONS = {
    **dict.fromkeys(("strip_accents", "nfc_normalize"), "Spark has no Unicode normal forms"),
    **dict.fromkeys(("json_extract_string", "json_valid"), "Spark's JSON is more lenient"),
    **dict.fromkeys(("list_distinct", "list_intersect"), "the order of the items differs"),
    **dict.fromkeys(
        ("damerau_levenshtein", "jaro_winkler_similarity", "parse_filename", "url_decode"),
        "Spark has none that is the same",
    ),
    **dict.fromkeys(("gcd", "lcm", "try", "list_avg"), "Spark has no such function"),
}
REFUSED_NODES = {
    ("sample", "`random`"): "seeded random sample",
    ("sample", "`chance`"): "seeded random sample",
    ("clean", "`strip_accents`"): "strip_accents",
    ("sql", "`ROLLUP` and `CUBE`"): "ROLLUP",
    ("sql", "`USING SAMPLE`"): "USING SAMPLE",
}
SUPPORTED = [e for name, some in EXPRESSIONS.items() if name not in REFUSED_FUNCTIONS for e in some]
IN_A_QUERY = 60


def test_no_operator_or_function_is_left_untried():
    assert {function.name for function in FUNCTIONS} <= EXPRESSIONS.keys()
    assert all_operators().keys() - NODES.keys() == {"output", "fill_in"}


def test_the_support_table_is_current():
    ((path, text),) = spark_page().items()
    assert path.read_text(encoding="utf-8") == text, "Run: make docs"


@pytest.mark.parametrize("start", range(0, len(SUPPORTED), IN_A_QUERY))
def test_functions(both, rows, tmp_path, start):
    expressions = SUPPORTED[start : start + IN_A_QUERY]
    (_, *expected), (_, *got), _ = both(formula_flow(tmp_path, expressions), read=rows)
    differences = {}
    for wanted, found in zip(expected, got, strict=True):
        given = dict(zip(EDGES, wanted, strict=False))
        for text, one, other in zip([*EDGES, *expressions], wanted, found, strict=True):
            if one.replace("-nan", "nan") != other:  # its sign depends on the processor
                used = {name: v for name, v in given.items() if re.search(rf"\b{name}\b", text)}
                differences[text] = f"{text}: {one!r} on DuckDB, {other!r} on Spark, for {used}"
    assert not differences, "\n".join(differences.values())


@pytest.mark.parametrize("name", REFUSED_FUNCTIONS)
def test_functions_that_differ_are_refused(tmp_path, name):
    flow = formula_flow(tmp_path, EXPRESSIONS[name])
    prepline.run(flow, write=False)
    with pytest.raises(prepline.PreplineError, match=rf'"it", column "c0": Spark.*\b{name}\('):
        prepline.run(flow, engine="spark")


@pytest.mark.parametrize(("operator", "case"), [(o, case) for o in NODES for case in NODES[o]])
def test_operators(both, tmp_path, operator, case):
    flow = node_flow(tmp_path, operator, case)
    if words := REFUSED_NODES.get((operator, case)):
        prepline.run(flow, write=False)
        with pytest.raises(prepline.PreplineError, match=f'"it".*Spark cannot.*{words}'):
            prepline.run(flow, engine="spark")
        assert not (tmp_path / "out.csv").exists()
        return
    expected, got, result = both(flow)
    if case == "spread":  # floats are added up in another order
        expected, got = (re.sub(rb"(\.\d{10})\d+", rb"\1", text) for text in (expected, got))
    assert got.decode() == expected.decode()
    assert result.row_counts["out"] > 0
    assert not any("was read on this machine" in notice.message for notice in result.notices)
