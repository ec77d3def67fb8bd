import json

import pytest
from support import cells

ROWS = "shop,kind,qty,price\na,x,1,1.50\na,y,3,2.50\nb,x,5,4.00\nb,x,9,\n"


def prepare(folder, settings):
    text = f"""
    nodes:
      src: {{type: source, path: rows.csv}}
      it: {{type: chart, input: src, {settings}}}
    """
    folder.flow(text, rows=ROWS)


@pytest.mark.parametrize(
    ("settings", "table"),
    [
        ("x: shop", "shop|rows\na|2\nb|2"),
        ("kind: pie, x: shop, y: price", "shop|sum of price\na|4.00\nb|4.00"),
        ("kind: line, x: shop, y: qty, function: max", "shop|max of qty\na|3\nb|9"),
        ("kind: area, x: shop, series: kind", "shop|kind|rows\na|x|1\na|y|1\nb|x|2"),
        ("kind: heat_map, x: shop, series: kind", "shop|kind|rows\na|x|1\na|y|1\nb|x|2"),
        ("kind: counter, y: qty", "sum of qty\n18"),
        ("kind: histogram, x: qty, bins: 2", "qty|qty up to|rows\n1.0|5.0|2\n5.0|9.0|2"),
        ("kind: scatter, x: qty, y: price", "qty|price|rows\n1.0|1.5|1\n3.0|2.5|1\n5.0|4.0|1"),
        (
            "kind: box, x: shop, y: qty",
            "shop|min of qty|q1 of qty|median of qty|q3 of qty|max of qty\n"
            "a|1.0|1.5|2.0|2.5|3.0\nb|5.0|6.0|7.0|8.0|9.0",
        ),
    ],
)
def test_the_engine_sums_up_what_is_drawn(folder, settings, table):
    prepare(folder, settings)
    assert folder.rows("it") == cells(table)
    drawn = json.loads(folder.preview("it", limit=1).display.content)["data"]["values"]
    assert len(drawn) == len(cells(table)) - 1


@pytest.mark.parametrize(
    ("settings", "words"),
    [("kind: scatter, x: qty", "y: a scatter needs"), ("kind: histogram, x: shop", "numbers")],
)
def test_refusals(folder, settings, words):
    prepare(folder, settings)
    assert words in folder.refusal("it")
