import json
from datetime import date
from decimal import Decimal

import pytest

import prepline

ROWS = "id,city,total,day\n1,Cork,50,2025-03-01\n2,New York,150,2025-03-20\n3,O'Hare,9,\n"


def prepare(folder, type, settings):
    flow = f"""
    variables:
      x: {{type: {type}}}
      rate: {{type: number, default: 3}}
    nodes:
      src: {{type: source, path: rows.csv}}
      it: {{input: src, {settings}}}
    """
    return folder.flow(flow, rows=ROWS)


def ids(folder, value):
    return "".join(row[0] for row in folder.rows("it", x=value)[1:])


@pytest.mark.parametrize(
    ("type", "given", "spelt"),
    [
        ("number", "1,250.50", "1250.50"),
        ("number", "-$500,000", "-500000"),
        ("number", "12345678901234567890.123456789012", "12345678901234567890.123456789012"),
        ("number", Decimal("0.10"), "0.10"),
        ("number", 0.1, "0.1"),
        ("date", date(2025, 3, 1), "2025-03-01"),
        ("datetime", "2025-03-01T09:30:00.25", "2025-03-01 09:30:00.25"),
        ("datetime", "2025-03-01T09:30:00+02:00", "2025-03-01 07:30:00+00"),
        ("boolean", "TRUE", "true"),
        ("text", "00420", "00420"),
        ("text", "'); DROP TABLE src; -- $rate \\", "'); DROP TABLE src; -- $rate \\"),
        ("expression", "total - $rate", "47"),
    ],
)
def test_values_arrive_whole(folder, type, given, spelt):
    prepare(folder, type, "type: formula, columns: {value: $x}")
    assert folder.rows("it", x=given)[1][-1] == spelt


@pytest.mark.parametrize(
    ("type", "given", "words"),
    [
        ("number", "1,5", "1,5"),
        ("number", "NaN", "not a number"),
        ("date", "03/04/2025", "ambiguous"),
        ("date", "2025-02-30", "not a date"),
        ("boolean", "yes", "true or false"),
        ("expression", "(SELECT 1)", "subquery"),
        ("expression", "$x + 1", "itself"),
        ("expression", "$rat", 'Did you mean "rate"?'),
        ("filter", "{", "not JSON"),
        ("text", None, "no value"),
    ],
)
def test_a_bad_value_stops_a_run_before_it_reads(folder, type, given, words):
    flow = prepare(folder, type, "type: output, path: out.csv")
    (folder.path / "rows.csv").unlink()
    with pytest.raises(prepline.PreplineError, match='variable "x"') as caught:
        prepline.run(flow, variables={"x": given})
    assert words in str(caught.value)


def test_a_preview_needs_only_its_own_variables_and_check_needs_none(folder):
    flow = prepare(folder, "date", "type: filter, where: day > $x")
    assert folder.preview("src").row_count == 3
    assert "no value" in folder.refusal("it")
    assert 'Did you mean "rate"?' in folder.refusal("src", rte=1)
    assert prepline.check(flow) == []


@pytest.mark.parametrize(
    ("settings", "value", "expected"),
    [
        ("where: city IN ($x)", "New York , O'Hare", "23"),
        ("where: city NOT IN ($x)", "", "123"),
        ("where: total IN ($x)", "9,150,49.5", "23"),
        ("where: city = $x", "x' OR '1'='1", ""),
        ("conditions: [{column: city, operator: not_in, variable: x}]", ["Cork", "a,b"], "23"),
        ("conditions: [{column: day, operator: less_than, variable: x}]", "2025-03-02", "1"),
    ],
)
def test_text_as_a_value_and_as_a_list(folder, settings, value, expected):
    prepare(folder, "text", f"type: filter, {settings}")
    assert ids(folder, value) == expected


def rule(logic, *criteria):
    keys = ("sourceFieldName", "operator", "value")
    listed = [
        {"sequence": number, **dict(zip(keys, parts, strict=False))}
        for number, parts in enumerate(criteria, 1)
    ]
    return json.dumps({"filterCondition": logic, "criteria": listed[::-1]})


def test_a_filter_variable(folder):
    prepare(folder, "filter", "type: filter, variable: x")
    cork, large = ("city", "Equals", "Cork"), ("total", "GreaterThanOrEqual", 150)
    assert ids(folder, rule("1 or 2", cork, large)) == "12"
    assert ids(folder, rule("NOT 1", ("day", "Equals", "2025-03-01"))) == "23"
    assert ids(folder, rule("1 AND (2 OR 1)", ("day", "IsNull"), large)) == "3"
    assert "In does not apply" in folder.refusal("it", x=rule("1", ("day", "In", "2025-03-01")))
    assert "leaves out condition 2" in folder.refusal("it", x=rule("1", cork, large))
    assert 'Did you mean "city"?' in folder.refusal("it", x=rule("1", ("cty", "IsNull")))


def test_only_a_file_variable_can_name_a_folder(folder):
    flow = """
    variables: {name: {type: text}}
    nodes:
      src: {type: source, path: "${name}.csv"}
    """
    folder.flow(flow, rows=ROWS)
    assert folder.preview("src", name="rows").row_count == 3
    assert "type file" in folder.refusal("src", name="../rows")
    assert "*.csv" in folder.refusal("src", name="*")


def test_a_file_given_by_the_user_may_be_anywhere_but_a_default_may_not(folder):
    folder.write("elsewhere/march.csv", ROWS)
    folder.write(
        "project/flow.yaml",
        "prepline: 1\nvariables: {data: {type: file, default: ../elsewhere/march.csv}}\n"
        "nodes: {src: {type: source, path: '${data}'}}\n",
    )
    preview = ("preview", "project/flow.yaml", "src")
    assert "Cork" in folder.command(*preview, "--var", "data=elsewhere/march.csv").stdout
    assert "allowed_paths" in folder.command(*preview).stderr
    folder.write("project/prepline.toml", 'allowed_paths = ["../elsewhere"]')
    assert "Cork" in folder.command(*preview).stdout
