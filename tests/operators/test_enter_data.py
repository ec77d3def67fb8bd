import pytest
from operator_cases import one_node, says, then
from support import cells

import prepline


@pytest.mark.parametrize(
    ("settings", "expected", "kinds"),
    [
        (
            "columns: [code, price, day, note], "
            "rows: [[007, 1.50, 2025-03-01, 'a, \"b\"'], [NO, 2, null], [12, null, '', NA]]",
            'code|price|day|note\n007|1.50|2025-03-01|a, "b"\nNO|2.00|∅|∅\n12|∅|∅|NA',
            "text decimal date text",
        ),
        (
            'text: "city\\tpeople\\nCork, IE\\t224004\\n"',
            "city|people\nCork, IE|224004",
            "text integer",
        ),
        ('text: "a,b\\n1,2", types: {a: text}', "a|b\n1|2", "text integer"),
        (
            "columns: [day], rows: [[03/04/2025]], date_format: '%d/%m/%Y'",
            "day\n2025-04-03",
            "date",
        ),
        ("columns: [a, b], types: {a: date, b: decimal}", "a|b", "date decimal"),
    ],
)
def test_values_are_read_as_in_a_file(folder, settings, expected, kinds):
    one_node(folder, f"type: enter_data, {settings}")
    assert folder.rows("it") == cells(expected)
    assert [column.kind for column in folder.preview("it").columns] == kinds.split()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("columns: [a], rows: [[1, 2]]", "row 1 has 2 values, for 1 column"),
        ("columns: [a, A]", '"A" already'),
        ("columns: [a], rows: [[2.5]], types: {a: integer}", "2.5"),
        ("rows: [[1]]", "either `columns`"),
    ],
)
def test_refusals(folder, settings, words):
    one_node(folder, f"type: enter_data, {settings}")
    says(folder.refusal("it"), words)


def test_a_stand_in_checks_and_previews_but_does_not_run(folder):
    one_node(folder, "type: enter_data, columns: [n], types: {n: integer}, stands_in_for: Account")
    flow = then(folder, "out", "type: output, input: it, path: out.csv")
    assert prepline.check(flow) == []
    says(str(folder.preview("out").notices), "only a stand-in for Account")
    with pytest.raises(prepline.PreplineError, match="only a stand-in for Account"):
        prepline.run(flow)
    assert not (folder.path / "out.csv").exists()
