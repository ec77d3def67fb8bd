import pytest
from operator_cases import column, one_node, says, then
from support import cells

from prepline.operators import pivot

SALES = """
    shop|year|kind|amount|nothing
    b|2025|tea|1.50|∅
    a|2024|tea|2.00|∅
    a|2025|cake|0.25|∅
    a|2025|∅|4.00|∅
"""
PIVOT = "type: pivot, input: t, group_by: [shop], "


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (
            "names_from: kind, values_from: amount",
            "shop|cake|tea|(null)\na|0.25|2.00|4.00\nb|∅|1.50|∅",
        ),
        (
            "names_from: year, values_from: amount, function: sum, prefix: y, fill: 0",
            "shop|y2024|y2025\na|2.00|4.25\nb|0.00|1.50",
        ),
        (
            "names_from: year, function: count, names: [2026, 2025, 2024]",
            "shop|2026|2025|2024\na|0|2|1\nb|0|1|0",
        ),
        (
            "names_from: kind, values_from: amount, names: [tea, (null)], other_names: ignore",
            "shop|tea|(null)\na|2.00|4.00\nb|1.50|∅",
        ),
        (
            "names_from: year, values_from: amount, function: last",
            "shop|2024|2025\na|2.00|4.00\nb|∅|1.50",
        ),
        ("names_from: year, values_from: kind", "shop|2024|2025\na|tea|cake\nb|∅|tea"),
        (
            "names_from: year, values_from: amount, function: concat",
            "shop|2024|2025\na|2.00|0.25, 4.00\nb|∅|1.50",
        ),
        ("names_from: nothing, values_from: nothing, function: sum", "shop|(null)\na|∅\nb|∅"),
        (
            "names_from: nothing, function: count, names: [x], other_names: ignore",
            "shop|x\na|0\nb|0",
        ),
    ],
)
@pytest.mark.parametrize("most_filtered", [20, 0], ids=["narrow", "wide"])
def test_pivot(folder, monkeypatch, most_filtered, settings, expected):
    monkeypatch.setattr(pivot, "MOST_FILTERED", most_filtered)
    one_node(folder, PIVOT + settings, t=SALES)
    assert folder.rows("it") == cells(expected)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (
            "names_from: year, values_from: amount",
            'shop = "a", year = "2025" has 2 values...Choose a function',
        ),
        ("names_from: kind, function: count, names: [tea, (null)]", '"cake"...other_names: ignore'),
        ("names_from: kind, function: count, names: [tea, cake]", '"(null)"...other_names: ignore'),
        ("names_from: year, function: count, names: [soon]", 'names..."soon" is not a number'),
        ("names_from: kind, function: count, names: [tea, Tea]", '"tea" and "Tea"'),
        ("names_from: kind, function: count, names: [shop]", "`prefix`"),
        ("names_from: kind", "needs `values_from`"),
    ],
)
def test_pivot_refusals(folder, settings, words):
    one_node(folder, PIVOT + settings, t=SALES)
    says(folder.refusal("it"), words)


@pytest.mark.parametrize("most_filtered", [20, 0], ids=["narrow", "wide"])
def test_a_null_among_numbers_has_its_column(folder, monkeypatch, most_filtered):
    monkeypatch.setattr(pivot, "MOST_FILTERED", most_filtered)
    settings = "type: pivot, input: t, names_from: a, values_from: b, names: "
    one_node(folder, f"{settings}[(null), 2, 2.4]", t="a|b\n2|x\n∅|y")
    assert folder.rows("it") == cells("(null)|2|2.4\ny|x|∅")
    one_node(folder, f"{settings}[(null), 2.4]", t="a|b\n2|x\n∅|y")
    says(folder.refusal("it"), '"2", which is not among the names')


def test_names_are_data_and_not_sql(folder):
    one_node(folder, "type: pivot, input: t, names_from: a, function: count", t="a\nx\"'); --\n$b")
    assert folder.rows("it") == [["$b", "x\"'); --"], ["1", "1"]]


@pytest.mark.parametrize("width", [1000, 1001])
def test_the_widest_pivot(folder, width):
    one_node(folder, f"type: generate, start: 1, end: {width}")
    then(folder, "wide", "type: pivot, input: it, names_from: value, function: count")
    if width > 1000:
        says(folder.refusal("wide"), "more than 1,000 different values")
    else:
        assert folder.rows("wide")[1] == ["1"] * width


WIDE = "team|jan|feb|mar|note\nx|1|2.50|∅|late\ny|∅|4.00|∅|∅"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (
            "keep: [team, note], names_to: month, values_to: n, drop_nulls: true",
            "team|note|month|n\nx|late|jan|1.00\nx|late|feb|2.50\ny|∅|feb|4.00",
        ),
        (
            "columns: [note, jan, mar, feb], as_text: true",
            "team|name|value\nx|note|late\nx|jan|1\nx|mar|∅\nx|feb|2.50\n"
            "y|note|∅\ny|jan|∅\ny|mar|∅\ny|feb|4.00",
        ),
        ("keep: [team, jan, feb, note], drop_nulls: true", "team|jan|feb|note|name|value"),
    ],
)
def test_unpivot(folder, settings, expected):
    one_node(folder, f"type: unpivot, input: t, {settings}", t=WIDE)
    assert folder.rows("it") == cells(expected)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("keep: [team]", '"jan" (integer) and "note" (text)...as_text'),
        ("columns: [jan], names_to: Team", 'names_to..."Team" already'),
        ("keep: [team, jan, feb, mar, note]", "no column is left"),
        ("names_to: month", "either `columns`"),
    ],
)
def test_unpivot_refusals(folder, settings, words):
    one_node(folder, f"type: unpivot, input: t, {settings}", t=WIDE)
    says(folder.refusal("it"), words)


def test_unpivot_does_not_round_an_integer_to_fit_a_float(folder):
    one_node(folder, "type: formula, input: t, columns: {half: 1 / 2}", t="id\n9007199254740993")
    then(folder, "long", "type: unpivot, input: it, keep: []")
    says(folder.refusal("long"), "a float would round 9007199254740993")


def test_unpivot_keeps_the_order_of_a_sort(folder):
    one_node(folder, "type: sort, input: t, by: [{column: team, descending: true}]", t=WIDE)
    then(folder, "long", "type: unpivot, input: it, columns: [feb, jan]")
    assert column(folder, "value", "long") == "4.00 ∅ 2.50 1.00"
