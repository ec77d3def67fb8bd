"""Records with hundreds of keys, whose columns are checked many at a time."""

import json

import pytest


@pytest.mark.parametrize("items", [["a"], []])
def test_lists_among_many_texts_with_a_late_value(read, small_samples, items):
    texts = {f"t{n}": "x" for n in range(100)} | {f"none{n}": None for n in range(13)}
    records = [{"n": 1, "items": items, **texts} for _ in range(12)]
    table = read(json.dumps([*records, records[0] | {"n": 1.5}]), "wide.json")
    assert (table.count, table.kinds[:3]) == (13, ["decimal", "list", "text"])
    assert table.body[-1][0] == "1.5"
