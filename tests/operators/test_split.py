import pytest
from operator_cases import one_node, says, then
from support import cells

TAGS = "id|tags|nothing\n1|a, b ,c|∅\n2|∅|∅\n3|d|∅\n4|e,,f|∅"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("column: tags", "id|tags 1|tags 2|nothing\n1|a|b ,c|∅\n2|∅|∅|∅\n3|d|∅|∅\n4|e|,f|∅"),
        (
            "column: tags, into: [x, y, tags], trim: false",
            "id|x|y|tags|nothing\n1|a| b |c|∅\n2|∅|∅|∅|∅\n3|d|∅|∅|∅\n4|e|∅|f|∅",
        ),
        (
            "column: tags, separator: '[, ]+', is_pattern: true, into: [x], keep_original: true",
            "id|tags|x|nothing\n1|a, b ,c|a|∅\n2|∅|∅|∅\n3|d|d|∅\n4|e,,f|e|∅",
        ),
        (
            "column: tags, to: rows, position: n",
            "id|tags|n|nothing\n1|a|1|∅\n1|b|2|∅\n1|c|3|∅\n2|∅|∅|∅\n3|d|1|∅\n4|e|1|∅\n4|∅|2|∅\n4|f|3|∅",
        ),
        (
            "column: tags, to: rows, drop_empty: true",
            "id|tags|nothing\n1|a|∅\n1|b|∅\n1|c|∅\n3|d|∅\n4|e|∅\n4|f|∅",
        ),
        ("column: nothing, to: rows", TAGS),
    ],
)
def test_text(folder, settings, expected):
    one_node(folder, f"type: split, input: t, {settings}", t=TAGS)
    assert folder.rows("it") == cells(expected)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [("to: rows", "n|items\n2|0\n2|1\n0|∅"), ("into: [x, y, z]", "n|x|y|z\n2|0|1|∅\n0|∅|∅|∅")],
)
def test_lists(folder, settings, expected):
    one_node(folder, "type: formula, input: t, columns: {items: range(n)}", t="n\n2\n0")
    then(folder, "parts", f"type: split, input: it, column: items, {settings}")
    assert folder.rows("parts") == cells(expected)
    assert folder.preview("parts").columns[1].kind == "integer"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("column: tags, separator: ',+', is_pattern: true", '"a, b ,c"...3 parts...room for 2'),
        ("column: tags, separator: '(', is_pattern: true", "separator...not a regular expression"),
        ("column: id", '"id" holds integer values'),
        ("column: tags, into: [ID]", '"ID" already'),
        ("column: tags, to: rows, into: [x]", "`into` applies where to is columns"),
    ],
)
def test_refusals(folder, settings, words):
    one_node(folder, f"type: split, input: t, {settings}", t=TAGS)
    says(folder.refusal("it"), words)
