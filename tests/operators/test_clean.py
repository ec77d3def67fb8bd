import pytest
from operator_cases import one_node, says, then
from support import cells


def clean(folder, values, step, more=""):
    """One step on the column `a`, which has these values."""
    table = "n|a\n" + "\n".join(f"1|{value}" for value in values.split("|"))
    steps = f"steps: [{{columns: [a], action: {step}}}]"
    one_node(folder, f"type: clean, input: t, {steps}{more}", t=table)


@pytest.mark.parametrize(
    ("step", "values", "expected"),
    [
        ("trim", " a b\u00a0|\tc|∅", "a b|c|∅"),
        ("collapse_spaces", " a \t b\u00a0c ", "a b c"),
        ("upper", "café", "CAFÉ"),
        ("lower", "CAFÉ", "café"),
        ("title", "élan DON'T jean-luc|'x' 2nd|∅", "Élan Don't Jean-Luc|'X' 2nd|∅"),
        ("strip_accents", "Lefèvre", "Lefevre"),
        ("empty_to_null", "\u00a0|x ", "∅|x "),
        ("replace, find: ., replacement: '\\1'", "a.b.c", "a\\1b\\1c"),
        ("replace, find: '(\\d)x', replacement: '<\\1>', is_pattern: true", "1x2xy", "<1><2>y"),
        ("map, values: {Rood: Road, n/a: null}", "Rood|Rood!|n/a|∅", "Road|Rood!|∅|∅"),
        ("map, values: {1: Online}", "1|2", "Online|2"),
        ("map, values: {1: 0.5, 2.4: 9}", "1|2", "0.5|2.0"),
        ("fill_nulls, value: none", "x|∅", "x|none"),
        ("fill_nulls, value: 0.125", "1.50|∅", "1.500|0.125"),
        ("fill_nulls, value: 2025-01-01", "2025-03-01|∅", "2025-03-01|2025-01-01"),
        ("fill_nulls, value: 0", "∅|∅", "0|0"),
        ("upper", "∅|∅", "∅|∅"),
        ("extract, pattern: '(\\d+)ml', group: 1", "Soap 25ml|∅", "25|∅"),
        ("parse_date, date_format: '%d/%m/%Y'", "03/04/2025|∅", "2025-04-03|∅"),
        ("parse_integer", "1|2", "1|2"),
        ("parse_number, decimal: ','", "1.234,5|2", "1234.5|2.0"),
    ],
)
def test_actions(folder, step, values, expected):
    clean(folder, values, step)
    assert [row[1] for row in folder.rows("it")[1:]] == cells(expected)[0]


def test_steps_see_the_ones_before_and_default_to_the_text_columns(folder):
    steps = "{action: replace, find: kg}, {action: parse_number, columns: [a]}, {action: upper}"
    one_node(folder, f"type: clean, input: t, steps: [{steps}]", t="a|b|n\n1.25kg|x|1\n2kg|ykg|2")
    assert folder.rows("it") == cells("a|b|n\n1.25|X|1\n2.00|Y|2")


@pytest.mark.parametrize(
    ("step", "good"),
    [("parse_number", "2.5"), ("parse_date", "2025-03-01"), ("extract, pattern: '\\d'", "7")],
)
def test_a_value_that_does_not_parse_fails_unless_it_may_be_blanked(folder, step, good):
    clean(folder, f"{good}|soon", step)
    says(folder.refusal("it"), 'steps.1..."soon"..."a"...on_error: blank')
    clean(folder, f"{good}|soon", step, ", on_error: blank")
    assert [row[1] for row in folder.rows("it")[1:]] == [good, None]


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("snake_case", "order_id|existing_customer|http_status|größe|%"),
        ("title_case", "Order ID|Existing Customer|HTTP Status|Größe|%"),
        ("single_spaces", "OrderID|existing customer?|HTTPStatus|größe|%"),
    ],
)
def test_column_names(folder, style, expected):
    table = "OrderID|existing  customer?|HTTPStatus|größe|%\n1|2|3|4|5"
    one_node(folder, f"type: clean, input: t, column_names: {style}", t=table)
    assert folder.rows("it")[0] == expected.split("|")


def test_two_names_do_not_become_one(folder):
    one_node(folder, "type: clean, input: t, column_names: snake_case", t="a b|a-b\n1|2")
    says(folder.refusal("it"), '"a b" and "a-b" would both be named "a_b"')


def test_trimmed_numbers_with_a_stray_value_are_still_not_sorted_as_text(folder):
    clean(folder, "|".join([*map(str, range(30)), "n/a"]), "trim")
    then(folder, "sorted", "type: sort, input: it, by: [{column: a}]")
    says(folder.refusal("sorted"), "cannot be put in order")


@pytest.mark.parametrize(
    ("step", "values", "words"),
    [
        ("trim", "1|2", 'steps.1..."a" holds integer values'),
        ("fill_nulls, value: none", "1|∅", '"none" is not a number'),
        ("map, values: {one: 1}", "1|2", '"one" is not a number'),
        ("replace", "x", "needs the setting `find`"),
        ("replace, find: '[', is_pattern: true", "x", "not a regular expression"),
        ("replace, find: x, replacement: '\\1', is_pattern: true", "x", "names no group"),
        ("extract, pattern: x, group: 1", "x", "names no group"),
    ],
)
def test_refusals(folder, step, values, words):
    clean(folder, values, step)
    says(folder.refusal("it"), words)


def test_a_new_value_never_loses_its_leading_zero(folder):
    nodes = """
        nodes:
          rows: {type: enter_data, columns: [m, n], rows: [[1, 1], [10, 2], [null, 3]]}
          new: {type: clean, input: rows, steps: [{action: map, columns: [m], values: {01: 007}}]}
          filled: {type: clean, input: rows, steps: [{action: fill_nulls, columns: [m], value: 07}]}
    """
    folder.flow(nodes)
    assert [row[0] for row in folder.rows("new")[1:]] == ["007", "10", None]
    assert '"07" would lose its leading zero' in folder.refusal("filled")
