import pytest
from operator_cases import column, one_node, says, then

import prepline

ORDERS = """
    id|code|amount|day|nothing
    1|A1|5.50|2025-01-01|∅
    2|A1|-1.00|2025-06-01|∅
    3|∅|∅|∅|∅
    4|∅|100.00|2025-01-31|∅
    5|b|0.00|2024-12-31|∅
"""
NEGATIVE = "{rule: range, column: amount, min: 0}"


@pytest.mark.parametrize(
    ("rule", "failed", "reason"),
    [
        ("not_null, columns: [id, amount]", "3", "amount is null"),
        ("unique, columns: [code]", "1 2", "code is not unique"),
        ("unique, columns: [code, amount]", "", None),
        ("range, column: amount, min: 0, max: 99.999", "2 4", "amount is not from 0 to 99.999"),
        ("range, column: day, min: 2025-01-01", "5", "day is not at least 2025-01-01"),
        ("range, column: nothing, max: 5", "", None),
        ("allowed_values, column: code, values: [A1, B]", "5", "code is not one of A1, B"),
        ("pattern, column: code, pattern: '[a-z]', message: Bad code", "1 2", "Bad code"),
        ("expression, expression: amount > id", "2 5", "amount > id is false"),
        ("row_count, min: 6", "", None),
    ],
)
def test_every_row_leaves_by_one_port(folder, rule, failed, reason):
    one_node(folder, f"type: check, input: t, rules: [{{rule: {rule}}}]", t=ORDERS)
    assert column(folder, "id", "it.failed") == failed
    assert column(folder, "id").split() == [id for id in "12345" if id not in failed]
    assert {row[-1] for row in folder.rows("it.failed")[1:]} == {reason} - {None}


def test_a_row_has_all_its_reasons_and_a_preview_says_that_a_run_would_stop(folder):
    rules = f"{NEGATIVE}, {{rule: unique, columns: [code]}}"
    one_node(folder, f"type: check, input: t, rules: [{rules}]", t=ORDERS)
    assert folder.rows("it.failed")[2][-1] == "amount is not at least 0; code is not unique"
    says(str(folder.preview("it").notices), '1 of 5 rows checked, such as "-1.00"...will stop here')


@pytest.mark.parametrize("written", ["it", "it.failed", "t"])
@pytest.mark.parametrize(
    ("rule", "words"),
    [(NEGATIVE, "amount is not at least 0"), ("{rule: row_count, max: 4}", "row count is 5")],
)
def test_a_broken_rule_stops_the_run_before_any_write(folder, written, rule, words):
    one_node(folder, f"type: check, input: t, rules: [{rule}]", t=ORDERS)
    flow = then(folder, "out", f"type: output, input: {written}, path: out.csv")
    assert prepline.check(flow) == []
    with pytest.raises(prepline.PreplineError, match=f'node "it".*{words}'):
        prepline.run(flow)
    assert not (folder.path / "out.csv").exists()


def test_a_warning_lets_the_run_write_good_and_bad_rows_apart(folder):
    rules = f"{NEGATIVE}, {{rule: unique, columns: [id], on_failure: stop}}"
    one_node(folder, f"type: check, input: t, on_failure: warn, rules: [{rules}]", t=ORDERS)
    then(folder, "good", "type: output, input: it, path: good.csv")
    then(folder, "bad", "type: output, input: it.failed, path: bad.csv")
    result = folder.command("run", "flow.yaml")
    assert result.returncode == 0
    assert (result.stdout + result.stderr).count("amount is not at least 0") == 1
    assert [row[0] for row in folder.read_csv("good.csv")] == ["id", "1", "3", "4", "5"]
    assert [row[0] for row in folder.read_csv("bad.csv")] == ["id", "2"]


def test_the_first_rows_are_not_held_to_the_row_count(folder):
    one_node(folder, "type: check, input: t, rules: [{rule: row_count, min: 5}]", t=ORDERS)
    assert not folder.preview("it", scan=2).notices


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("range, column: amount", "rules.1...`min`, `max` or both"),
        ("range, column: day, min: soon", 'rules.1..."soon" is not a date'),
        ("unique", "needs the setting `columns`"),
        ("row_count, min: 1.5", "not a number of rows"),
        ("expression, expression: amount", "not true or false"),
        ("expression, expression: random() < 0.5", "random"),
    ],
)
def test_refusals(folder, rule, words):
    one_node(folder, f"type: check, input: t, rules: [{{rule: {rule}}}]", t=ORDERS)
    says(folder.refusal("it"), words)
