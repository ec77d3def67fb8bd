"""Habits from spreadsheets get the way to write the same thing here."""

import json

import pytest


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ('item = "Pen"', "in single quotes: 'Pen'"),
        ("=qty * 2", "Leave out the ="),
        ("round(qty, 2", "brackets do not pair up"),
        ("Order ID != 3", "name with spaces in double quotes"),
        ("[qty] * 2", "Square brackets make a list"),
        ("item & 'x'", "To join texts, write ||"),
        ("month(item)", "change its type first"),
        ("TEXT(qty, '0.00')", "printf()"),
        ("iferror(qty, 0)", "coalesce()"),
        ("uper(item)", 'Did you mean "upper"?'),
        ("item.name", "json_extract_string"),
        ("item['name']", "json_extract_string"),
    ],
)
def test_a_usual_slip_is_answered_with_the_way_out(folder, expression, advice):
    nodes = {
        "src": {"type": "source", "path": "src.csv"},
        "it": {"type": "formula", "input": "src", "columns": {"result": expression}},
    }
    folder.flow(f"nodes: {json.dumps(nodes)}", src="Order ID,item,qty\n1,Pen,2\n")
    message = folder.refusal("it")
    assert advice in message
    assert not any(word in message for word in ("VARCHAR", "INSTALL", "explicit type casts"))
