import pytest
from operator_cases import column, one_node, says, then

SALES = """
    shop|day|amount|note|nothing
    a|3|0.10|∅|∅
    b|1|5.00|x|∅
    a|1|0.20|y|∅
    a|3|∅|∅|∅
    a|2|0.70|z|∅
    ∅|1|0.00|∅|∅
"""
BY_DAY = "group_by: [shop], sort: [{column: day}]"


def window(folder, frame, measure, table=SALES):
    measures = f"measures: [{{name: x, function: {measure}}}]"
    one_node(folder, ", ".join(filter(None, ["type: window, input: t", frame, measures])), t=table)


@pytest.mark.parametrize(
    ("frame", "measure", "expected"),
    [
        ("", "row_number", "1 2 3 4 5 6"),
        (BY_DAY, "row_number", "3 1 1 4 2 1"),
        (BY_DAY, "rank", "3 1 1 3 2 1"),
        ("sort: [{column: day, descending: true}]", "dense_rank", "1 3 3 1 2 3"),
        ("sort: [{column: amount, descending: true}]", "rank", "4 1 3 6 2 5"),
        ("sort: [{column: day}]", "percent_rank", "0.8 0.0 0.0 0.8 0.6 0.0"),
        ("sort: [{column: day}]", "tile, tiles: 3", "3 1 1 3 2 2"),
        (BY_DAY, "lag, column: amount", "0.70 ∅ ∅ 0.10 0.20 ∅"),
        ("", "lag, column: day, offset: 2, default: 0.5", "0.5 0.5 3.0 1.0 1.0 3.0"),
        ("", "lead, column: note, default: end", "x y ∅ z ∅ end"),
        (BY_DAY, "first, column: note", "y x y y y ∅"),
        (BY_DAY, "last, column: amount", "∅ 5.00 ∅ ∅ ∅ 0.00"),
        ("", "fill_down, column: note", "∅ x y y z z"),
        ("", "fill_up, column: note", "x x y z z ∅"),
        ("group_by: [shop]", "share, column: amount", "0.1 1.0 0.2 ∅ 0.7 ∅"),
        (BY_DAY, "sum, column: amount", "1.00 5.00 1.00 1.00 1.00 0.00"),
        (BY_DAY, "sum, column: amount, over: running", "1.00 5.00 0.20 1.00 0.90 0.00"),
        (BY_DAY, "count, over: running", "3 1 1 4 2 1"),
        ("", "sum, column: day, over: moving, before: 1", "3 4 2 4 5 3"),
        ("", "max, column: day, over: moving, after: 1", "3 1 3 3 2 1"),
        ("group_by: [shop]", "count_distinct, column: day", "3 1 3 3 3 1"),
        ("group_by: [shop]", "median, column: day", "2.5 1.0 2.5 2.5 2.5 1.0"),
        ("", "sum, column: nothing, over: running", "∅ ∅ ∅ ∅ ∅ ∅"),
        ("", "lag, column: nothing, default: 0", "0 ∅ ∅ ∅ ∅ ∅"),
        (
            "group_by: [nothing], sort: [{column: nothing}]",
            "fill_down, column: nothing",
            "∅ " * 5 + "∅",
        ),
    ],
)
def test_measures(folder, frame, measure, expected):
    window(folder, frame, measure)
    assert column(folder, "x") == expected


def test_a_column_is_replaced_in_place_and_the_others_still_see_the_input(folder):
    measures = "{name: a, function: fill_down, column: a}, {name: n, function: count, column: a}"
    one_node(folder, f"type: window, input: t, measures: [{measures}]", t="a|b\nx|1\n∅|2")
    assert folder.rows("it") == [["a", "b", "n"], ["x", "1", "1"], ["x", "2", "1"]]


def test_rows_that_were_the_same_come_out_in_the_order_of_their_numbers(folder):
    one_node(folder, "type: sql, query: SELECT i % 2 AS a FROM range(6000) t(i) WHERE i % 2 = 0")
    then(folder, "numbered", "type: window, input: it, measures: [{name: n, function: row_number}]")
    assert column(folder, "n", "numbered").split() == [str(n) for n in range(1, 1001)]


@pytest.mark.parametrize(
    ("frame", "measure", "fidelity"),
    [
        ("group_by: [shop]", "sum, column: day, over: running", "subset"),
        ("", "fill_down, column: note", "subset"),
        ("", "lead, column: note", "partial"),
        ("", "sum, column: day, over: moving, after: 1", "partial"),
        (BY_DAY, "row_number", "partial"),
    ],
)
def test_first_rows_are_real_only_where_no_later_row_counts(folder, frame, measure, fidelity):
    window(folder, frame, measure)
    assert folder.preview("it", scan=3).fidelity == fidelity


@pytest.mark.parametrize(
    ("frame", "measure", "words"),
    [
        ("", "rank", "rank needs `sort`"),
        ("", "lag", "measures.1...lag needs a column"),
        ("", "tile", "tile needs the setting `tiles`"),
        ("", "sum, column: day, offset: 2", "`offset` applies where function is lag or lead"),
        ("", "sum, column: day, over: moving", "`before` or `after`"),
        ("", "sum, column: note", 'measures.1...sum needs numbers, but "note" is text'),
        ("", "lag, column: day, default: soon", '"soon" is not a number'),
    ],
)
def test_refusals(folder, frame, measure, words):
    window(folder, frame, measure)
    says(folder.refusal("it"), words)


def test_numbers_with_a_stray_value_are_not_ordered_as_text(folder):
    window(folder, "sort: [{column: n}]", "rank", "n\n" + "\n".join([*map(str, range(30)), "n/a"]))
    says(folder.refusal("it"), "cannot be put in order...n/a")
