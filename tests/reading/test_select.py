import pytest
from support import cells

ORDERS = "id,item,sales_2024,sales_2025,day\n2,nut,1.5,2,2025-03-01\n1,bolt,3.0,4,2025-03-02\n"


def select(**settings):
    return {"pick": {"type": "select", "input": "src", **settings}}


def converting(value, kind, **settings):
    """Nodes that make a column with this expression, and convert it."""
    made = {"type": "formula", "input": "src", "columns": {"v": value}}
    return {"made": made} | select(input="made", columns=["v"], types={"v": kind}, **settings)


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        ({}, "id|item|sales_2024|sales_2025|day"),
        ({"columns": ["item", "id"]}, "item|id"),
        ({"drop": ["item", "day"]}, "id|sales_2024|sales_2025"),
        ({"columns": ["id", "item"], "rename": {"id": "item", "item": "id"}}, "item|id"),
        (
            {"columns": ["day"], "keep_matching": {"names": ["SALES_*"]}},
            "day|sales_2024|sales_2025",
        ),
        ({"keep_matching": {"types": ["integer"], "names": ["s*"]}}, "sales_2025"),
        ({"drop_matching": {"types": ["integer", "decimal"]}}, "item|day"),
    ],
)
def test_choosing_columns(read, settings, names):
    assert read(ORDERS, then=select(**settings)).names == names.split("|")


def test_types_come_before_names_and_order_is_kept(read):
    nodes = select(columns=["id"], types={"id": "text"}, rename={"id": "Order id"})
    table = read(ORDERS, then=nodes)
    assert (table.rows, table.kinds) == (cells("Order id\n2\n1"), ["text"])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"columns": ["itme"]}, ["columns", 'Did you mean "item"']),
        ({"columns": ["id"], "drop": ["item"]}, ["not both"]),
        ({"columns": ["id", "id"]}, ["twice"]),
        ({"columns": ["id"], "rename": {"item": "x"}}, ['"item" is not kept']),
        ({"rename": {"id": "item"}}, ["item", "same name"]),
        ({"keep_matching": {"names": ["z*"]}}, ["no column is left"]),
    ],
)
def test_bad_choices_are_refused(read, settings, words):
    refusal = read.refusal(ORDERS, then=select(**settings))
    assert all(word in refusal for word in ["pick", *words])


@pytest.mark.parametrize(
    ("value", "kind", "settings", "expected"),
    [
        ("' 007 '", "integer", {}, "7"),
        ("''", "integer", {}, None),
        ("NULL", "date", {}, None),
        ("'1.234,50'", "decimal", {}, "1234.50"),
        ("'1,234'", "decimal", {"decimal": ","}, "1.234"),
        ("repeat('9', 30)", "integer", {}, "9" * 30),
        ("'03/04/2025'", "date", {"date_format": "%m/%d/%Y"}, "2025-03-04"),
        ("20250301", "date", {"date_format": "%Y%m%d"}, "2025-03-01"),
        ("'1 May 2025 2:00 PM'", "timestamp", {}, "2025-05-01 14:00:00"),
        ("2.00", "integer", {}, "2"),
        ("1.234", "float", {"decimal": ","}, "1.234"),
        ("0.1::DOUBLE", "decimal", {}, "0.1"),
        ("1e-7", "decimal", {}, "0.0000001"),
        ("1e20", "integer", {}, "1" + "0" * 20),
        ("5", "decimal", {}, "5"),
        ("1.50", "text", {}, "1.50"),
        ("true", "integer", {}, "1"),
        ("TIMESTAMP '2025-03-01 00:00:00'", "date", {}, "2025-03-01"),
        ("DATE '2025-03-01'", "timestamp", {}, "2025-03-01 00:00:00"),
        ("'[a, b]'", "list", {}, "[a, b]"),
    ],
)
def test_conversions(read, value, kind, settings, expected):
    table = read("n\n1\n", then=converting(value, kind, **settings))
    assert (table.kinds, table.body) == ([kind], [[expected]])


@pytest.mark.parametrize(
    ("value", "kind", "shown"),
    [
        ("'n/k'", "decimal", "n/k"),
        ("'2.5'", "integer", "2.5"),
        ("2.5", "integer", "2.5"),
        ("2.5::DOUBLE", "integer", "2.5"),
        ("9007199254740993", "float", "9007199254740993"),
        ("'inf'::DOUBLE", "decimal", "inf"),
        ("2", "boolean", "2"),
        ("'2025-02-30'", "date", "2025-02-30"),
        ("TIMESTAMP '2025-03-01 09:30:00'", "date", "09:30:00"),
        ("TIMESTAMP '2025-03-01 09:30:00'", "time", "2025-03-01"),
        ("DATE '2025-03-01'", "integer", "2025-03-01"),
    ],
)
def test_a_value_that_would_change_fails_or_becomes_null(read, value, kind, shown):
    refusal = read.refusal("n\n1\n", then=converting(value, kind))
    assert all(word in refusal for word in ["pick", '"v"', shown, "on_error"])
    assert read(then=converting(value, kind, on_error="blank")).body == [[None]]


@pytest.mark.parametrize(
    ("value", "kind", "setting"),
    [("'03/04/2025'", "date", "date_format"), ("'1,234'", "decimal", "decimal")],
)
def test_an_ambiguous_value_is_never_guessed_or_blanked(read, value, kind, setting):
    assert setting in read.refusal("n\n1\n", then=converting(value, kind, on_error="blank"))


def test_a_later_filter_does_not_hide_a_failure(read):
    later = {"later": {"type": "filter", "input": "pick", "where": "id = 1"}}
    nodes = select(types={"qty": "integer"}) | later
    assert "n/k" in read.refusal("id,qty\n1,5\n2,n/k\n", then=nodes)


def test_saying_text_lets_a_doubted_column_be_ordered(read):
    by_qty = {"sorted": {"type": "sort", "input": "pick", "by": [{"column": "qty"}]}}
    table = read("qty\n8\nn/k\n100\n", then=select(types={"qty": "text"}) | by_qty)
    assert table.body == [["100"], ["8"], ["n/k"]]
