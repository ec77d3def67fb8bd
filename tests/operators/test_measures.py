import pytest
from operator_cases import one_node, says, then

AMOUNTS = "shop|amount|nothing\na|0.02|∅\na|∅|∅\na|0.01|∅\na|0.02|∅\nb|∅|∅"


def aggregate(folder, measure):
    measures = f"measures: [{{name: x, function: {measure}}}]"
    one_node(folder, f"type: aggregate, input: t, group_by: [shop], {measures}", t=AMOUNTS)


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("percentile, column: amount, percent: 12.5", "0.01250"),
        ("percentile, column: amount, percent: 0", "0.01"),
        ("percentile, column: amount, percent: 100", "0.02"),
        ("percentile, column: nothing, percent: 90", None),
        ("list, column: amount", "[0.02, 0.01, 0.02]"),
        ("list_distinct, column: amount", "[0.01, 0.02]"),
        ("list, column: nothing", None),
    ],
)
def test_percentiles_and_lists(folder, measure, expected):
    aggregate(folder, measure)
    assert folder.rows("it")[1:] == [["a", expected], ["b", None]]


@pytest.mark.parametrize(
    ("measure", "words"),
    [
        ("percentile, column: amount", "needs the setting `percent`"),
        ("percentile, column: amount, percent: 101", "measures.1.percent...100"),
        ("percentile, column: shop, percent: 5", "percentile needs numbers"),
    ],
)
def test_refusals(folder, measure, words):
    aggregate(folder, measure)
    says(folder.refusal("it"), words)


@pytest.mark.parametrize(
    "settings",
    [
        "aggregate, measures: [{name: x, function: first, column: n}]",
        "window, measures: [{name: x, function: lag, column: n}]",
        "pivot, names_from: name, values_from: n, function: last",
        "unpivot, columns: [n], names_to: was, values_to: x",
    ],
)
def test_values_picked_from_numbers_with_a_stray_one_are_not_sorted_as_text(folder, settings):
    table = "name|n\n" + "\n".join(f"x|{n}" for n in [*range(30), "n/a"])
    one_node(folder, f"input: t, type: {settings}", t=table)
    then(folder, "sorted", "type: sort, input: it, by: [{column: x}]")
    says(folder.refusal("sorted"), "cannot be put in order...n/a")
