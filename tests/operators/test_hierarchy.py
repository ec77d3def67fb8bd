import pytest
from operator_cases import column, one_node, says, then
from support import cells

STAFF = """
    id|boss|name|pay
    10|20|Cy|1.10
    30|∅|Ada|4.00
    20|30|Bo|2.00
    11|20|∅|∅
    40|∅|Di|8.00
"""
TREE = "type: hierarchy, input: t, id: id, parent: boss"


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("level", "3 1 2 3 1"),
        ("root, column: name", "Ada Ada Ada Ada Di"),
        ("is_leaf", "true false false true true"),
        ("path, column: name, separator: /", "Ada/Bo/Cy Ada Ada/Bo Ada/Bo/ Di"),
        (
            r"path, separator: '\', root_last: true, leading_separator: true, include_self: false",
            r"\20\30 ∅ \30 \20\30 ∅",
        ),
        ("sum, column: pay", "1.10 7.10 3.10 ∅ 8.00"),
        ("count", "1 4 3 1 1"),
        ("count, include_self: false", "0 3 2 0 0"),
        ("max, column: id, include_self: false", "∅ 20 11 ∅ ∅"),
    ],
)
def test_measures(folder, measure, expected):
    one_node(folder, f"{TREE}, measures: [{{name: x, function: {measure}}}]", t=STAFF)
    assert column(folder, "x") == expected


def test_a_row_whose_parent_is_missing_is_a_root_with_a_notice(folder):
    one_node(folder, TREE, t="id|boss\nb|a\nc|b")
    assert folder.rows("it") == cells("id|boss|level|root|path\nb|a|1|b|b\nc|b|2|b|b > c")
    says(str(folder.preview("it").notices), 'missing for 1 row..."b" names "a"')


def test_a_parent_column_with_no_values(folder):
    one_node(folder, TREE, t="id|boss\n1|∅\n2|∅")
    assert column(folder, "level") == "1 1"


@pytest.mark.parametrize(
    ("table", "settings", "words"),
    [
        ("id|boss\n1|2\n2|3\n3|4\n4|2\n5|∅", "", 'cycle: "2" → "3" → "4" → "2"'),
        ("id|boss\n1|∅\n2|2", "", '"2" is its own parent...cycle'),
        ("id|boss\n1|∅\n2|1\n2|2", "", '2 rows have id = "2"'),
        ("id|boss\n1|∅\n∅|1", "", '"id" is null in 1 row'),
        ("id|boss\n1|9", ", missing_parent: fail", '"1" names "9"'),
        ("id|boss\n1|x", "", '"id" (integer) with "boss" (text)'),
        ("id|boss|Level\n1|∅|x", "", '"level" already'),
    ],
)
def test_refusals(folder, table, settings, words):
    one_node(folder, TREE + settings, t=table)
    says(folder.refusal("it"), words)


@pytest.mark.parametrize("depth", [1000, 1001])
def test_the_deepest_hierarchy(folder, depth):
    one_node(folder, f"type: generate, name: id, start: 1, end: {depth}")
    then(folder, "t", "type: formula, input: it, columns: {boss: 'nullif(id - 1, 0)'}")
    then(folder, "tree", f"{TREE}, measures: [{{name: level, function: level}}]")
    if depth > 1000:
        says(folder.refusal("tree"), '"1001" is more than 1,000 levels deep')
    else:
        assert folder.rows("tree")[-1] == ["1000", "999", "1000"]
