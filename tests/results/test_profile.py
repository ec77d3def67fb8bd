import statistics

import pytest

from prepline.preview.profile import profile
from prepline.preview.sketch import Bar, sketch


def formula(expression):
    return f"""
        data: {{type: source, path: data.csv}},
        it: {{type: formula, input: data, columns: {{x: "{expression}"}}}}
    """


def counting(rows):
    return "n\n" + "".join(f"{n}\n" for n in range(rows))


def test_figures_of_money_are_exact(result_of):
    found = profile(result_of("id,x\n1,0.01\n2,0.02\n3,\n4,0.02\n5,0.01\n"), ["x"])
    (x,) = found.columns
    assert (x.count, x.nulls, x.distinct) == (5, 1, 2)
    assert (x.min, x.median, x.max, x.sum) == ("0.01", "0.015", "0.02", "0.06")
    assert x.top_values == x.histogram == [Bar("0.01", 2), Bar("0.02", 2)]
    assert found.basis.statement == "all 5 rows"


def test_figures_agree_with_python_beyond_the_first_page(result_of):
    values = [n * n % 977 for n in range(2002)]
    (x,) = profile(result_of(counting(2002), formula("n * n % 977")), ["x"]).columns
    quartiles = statistics.quantiles(values, method="inclusive")
    assert [float(q) for q in (x.lower_quartile, x.median, x.upper_quartile)] == quartiles
    assert float(x.mean) == pytest.approx(statistics.mean(values))
    assert float(x.deviation) == pytest.approx(statistics.stdev(values))
    assert (x.distinct, int(x.sum)) == (len(set(values)), sum(values))
    assert x.histogram[0] == Bar("0 to under 100", sum(value < 100 for value in values))


@pytest.mark.parametrize("rows", [range(2, 5), range(1500, 1503)])
def test_a_profile_of_cells(result_of, rows):
    found = profile(result_of(counting(2000)), ["n"], rows)
    assert found.columns[0].sum == str(sum(rows))
    assert found.basis.statement == "3 selected rows of 2,000"


def test_a_profile_of_an_estimate_says_so(result_of):
    nodes = """
        data: {type: source, path: data.csv},
        it: {type: aggregate, input: data, measures: [{name: rows, function: count}]}
    """
    basis = profile(result_of(counting(50), nodes, scan=10)).basis
    assert (basis.fidelity, basis.statement) == ("partial", "1 row computed from part of the input")


@pytest.mark.parametrize("limit", [2, 1000], ids=["from the flow", "from the answer"])
@pytest.mark.parametrize(
    ("expression", "figures"),
    [
        ("9223372036854775800 + n", {"median": "9223372036854775801.5", "distinct": 4}),
        ("CASE n WHEN 0 THEN 'nan'::DOUBLE WHEN 1 THEN 'inf'::DOUBLE ELSE n END", {"max": "3.0"}),
        ("(n - 1.5) * 1e308", {"deviation": None, "distinct": 4}),
        ("n * 1e-300", {"min": "0.0"}),
        ("7", {"median": "7", "histogram": [Bar("7", 4)]}),
        ("NULL", {"nulls": 4, "min": None, "top_values": []}),
        ("NULL::DATE", {"nulls": 4, "histogram": []}),
        ("DATE '2025-03-01' + n::INT", {"median": "2025-03-02", "sum": None}),
        ("CASE n WHEN 0 THEN DATE 'infinity' ELSE DATE '9999-12-31' END", {"not_finite": 1}),
        ("TIMESTAMPTZ '2025-03-01 10:00:00+02' + to_hours(n)", {"min": "2025-03-01 08:00:00+00"}),
        ("TIME '09:00:00'", {"max": "09:00:00"}),
        ("n > 0", {"top_values": [Bar("true", 3), Bar("false", 1)]}),
        ("[n % 2]", {"top_values": [Bar("[0]", 2), Bar("[1]", 2)]}),
        ("'it''s' || chr(n::INT)", {"distinct": 4}),
    ],
)
def test_every_kind_of_value_has_a_profile(result_of, expression, figures, limit):
    result = result_of(counting(4), formula(expression), limit=limit)
    (x,) = profile(result, ["x"]).columns
    assert {name: getattr(x, name) for name in figures} == figures
    (drawn,) = sketch(result, ["x"]).columns
    if drawn.is_histogram:
        assert sum(bar.count for bar in drawn.bars) == 4 - x.nulls - x.not_finite


def test_a_value_on_the_edge_of_a_bin_is_in_the_bin_that_it_starts(result_of):
    (x,) = sketch(result_of(counting(15), formula("n / 10")), ["x"]).columns
    assert [bar.count for bar in x.bars] == [1] * 15
    assert x.bars[3].label == "0.3 to under 0.4"


def test_a_result_with_no_rows_has_an_empty_profile(result_of):
    nodes = "data: {type: source, path: data.csv}, it: {type: filter, input: data, where: n < 0}"
    result = result_of(counting(3), nodes)
    assert profile(result).columns[0].count == 0
    assert sketch(result).columns[0].bars == []


def test_several_columns_of_a_file_are_sketched_together(result_of):
    found = sketch(result_of("a,b,c\n1,x,\n2,x,5\n3,y,5\n", limit=1)).columns
    assert [(column.nulls, column.bars[0]) for column in found] == [
        (0, Bar("1", 1)),
        (0, Bar("x", 2)),
        (1, Bar("5", 2)),
    ]
