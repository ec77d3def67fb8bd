"""What the server works out for the forms."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from typing import Annotated, Literal

import pytest
from pydantic import Field

from prepline import PreplineError, Previewer
from prepline.expressions.conditions import TESTS
from prepline.expressions.variables import read_value
from prepline.operators.registry import all_operators
from prepline.project import Project
from prepline.server.forms import hints, routes, variables
from prepline.server.forms.layout import form_of
from prepline.server.forms.offers import data_files, offers_for
from prepline.server.forms.vocabulary import vocabulary
from prepline.settings import ColumnName, Expression, Model, NewColumnName, Refers, fields_of


class Trim(Model):
    """Remove spaces."""

    do: Literal["trim"]


class PadLeft(Model):
    do: Literal["pad"]
    width: int


class Branch(Model):
    below: "list[Branch]" = Field([])


class Everything(Model):
    column: ColumnName
    mode: Literal["by_row", "avg"] = "by_row"
    steps: list[Annotated[Trim | PadLeft, Field(discriminator="do")]] = Field([])
    made: dict[NewColumnName, Expression] = Field({})
    code: Annotated[str, Refers("code", "python")] = ""
    size: Literal["auto"] | int = "auto"
    names: str | list[str] | None = None
    seed: int = Field(1, title="Random seed", json_schema_extra={"x-when": {"mode": ["avg"]}})
    is_strict: bool = True
    tree: Branch | None = None


def test_a_model_with_no_marks_gets_a_whole_form():
    fields = {field.key: field for field in form_of(Everything).fields}
    assert [(f.label, f.widget, f.is_folded) for f in fields.values()] == [
        ("Column", "column", False),
        ("Mode", "choice", False),
        ("Steps", "list", False),
        ("Made", "map", False),
        ("Code", "code", False),
        ("Size", "suggested", True),
        ("Names", "several", False),
        ("Random seed", "number", False),
        ("Is strict", "switch", True),
        ("Tree", "group", True),
    ]
    assert [choice.label for choice in fields["mode"].choices] == ["By row", "Average"]
    step = fields["steps"].item
    assert (step.tag, fields["steps"].noun) == ("do", "step")
    assert [(v.label, v.help, v.start) for v in step.variants] == [
        ("Trim", "Remove spaces.", {"do": "trim"}),
        ("Pad left", None, {"do": "pad"}),
    ]
    assert (fields["made"].name.widget, fields["made"].item.widget) == ("new_column", "expression")
    assert (fields["code"].of, fields["is_strict"].default) == ("python", "true")


@pytest.mark.parametrize("name", all_operators())
def test_every_setting_of_an_operator_is_in_its_form(name):
    keys = [field.key for field in vocabulary().forms[name].fields]
    assert sorted(keys) == sorted(fields_of(all_operators()[name]))


def test_every_hint_is_for_a_setting_and_a_choice_that_exist():
    properties = {}
    for kind in all_operators().values():
        schema = kind.model_json_schema()
        for model in (schema, *schema.get("$defs", {}).values()):
            properties.setdefault(model["title"], {}).update(model.get("properties", {}))
    properties["SourceSample"] = properties["Sample"]
    for model, own in hints.BY_MODEL.items():
        for key, marks in own.fields.items():
            described = json.dumps(properties[model][key])
            assert all(f'"{choice}"' in described for choice in marks.get("x-labels", ())), key


@pytest.mark.parametrize(
    ("kind", "offered", "left_out"),
    [
        ("text", set(TESTS), set()),
        ("decimal", {"greater_than", "in"}, {"contains"}),
        ("timestamp", {"less_or_equal", "in"}, {"starts_with"}),
        ("boolean", {"equals", "is_null"}, {"greater_than"}),
        ("list", {"contains", "is_null"}, {"equals"}),
    ],
)
def test_operators_suit_the_column(kind, offered, left_out):
    tests = {test.value for test in vocabulary().tests_by_kind[kind]}
    assert offered <= tests
    assert not left_out & tests


@pytest.mark.parametrize(
    ("label", "taken", "name"),
    [
        ("Test Variable", [], "Test_Variable"),
        ("  Rate (%) – EU ", [], "Rate_EU"),  # noqa: RUF001
        ("2025 target", [], "V_2025_target"),
        ("Größe", [], "Größe"),
        ("Rate", ["Rate", "Rate_2"], "Rate_3"),
        ("%", [], ""),
    ],
)
def test_api_names(label, taken, name):
    assert variables.api_name(label, taken) == name


@pytest.mark.parametrize(
    ("logic", "removed", "rest"),
    [
        ("1 AND (2 OR 3)", 1, "1 OR 2"),
        ("1 AND (2 OR 3)", 2, "1 AND 2"),
        ("1 AND (2 OR 3 OR 4)", 3, "1 AND (2 OR 3)"),
        ("NOT (1 OR 2) AND 3", 3, "NOT (1 OR 2)"),
        ("NOT 1 OR 2", 1, "1"),
        ("1 AND ((2 OR 3)) AND 4", 4, "1 AND (2 OR 3)"),
        ("1", 1, None),
        ("1 AND (", 1, "1 AND ("),
    ],
)
def test_logic_follows_a_removed_condition(logic, removed, rest):
    assert variables.logic_without(logic, removed) == rest


def test_a_filter_variable_goes_to_conditions_and_back():
    criteria = [
        {"sequence": "7", "sourceFieldName": "b", "operator": "IsNull"},
        {"sequence": 3, "sourceFieldName": "a", "operator": "GreaterThanOrEqual", "value": 1.5},
    ]
    shown = variables.criteria_of(json.dumps({"filterCondition": "7 OR 3", "criteria": criteria}))
    assert shown.logic == "2 OR 1"
    written = read_value("filter", variables.filter_text(shown)).value
    assert [(c.sequence, c.column, c.operator, c.value) for c in written.criteria] == [
        (1, "a", "GreaterThanOrEquals", "1.5"),
        (2, "b", "IsNull", None),
    ]


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ({"column": "a", "operator": "equals"}, "finish condition 1"),
        ({"column": "a", "operator": "in", "value": ["x, y"]}, "holds a comma"),
    ],
)
def test_a_filter_that_cannot_be_written_is_refused(condition, said):
    with pytest.raises(PreplineError, match=said):
        variables.filter_text(variables.Criteria(conditions=[condition]))


def test_each_variable_reports_its_uses_and_problems(folder):
    flow = folder.flow("""
        variables:
          low: {type: number, default: "1,5"}
          day: {type: date}
          twice: {type: expression, default: $low * 2}
          loop: {type: expression, default: $loop}
        nodes:
          a: {type: source, path: "${day}.csv"}
          b: {type: formula, input: a, columns: {x: $low + $low, y: $twice +}}
          c: {type: sql, inputs: [b], query: "SELECT '$day' FROM b WHERE x > $low"}
    """)
    report = variables.report_on(flow, {"day": "03/04/2025"})
    uses = {n: [(u.node or u.variable, u.setting) for u in r.uses] for n, r in report.items()}
    assert uses == {
        "low": [("b", "x"), ("c", "Query"), ("twice", None)],
        "day": [("a", "File")],
        "twice": [("b", "y")],
        "loop": [("loop", None)],
    }
    assert "not a number" in report["low"].default_problem.message
    assert "ambiguous" in report["day"].tried_problem.message
    assert "refers to itself" in report["loop"].default_problem.message
    assert report["day"].default_problem is None


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a\tb\r\n007\t\r\n", [["a", "b"], ["007", None]]),
        ('"two\nlines"\tb\nshort', [["two\nlines", "b"], ["short", None]]),
        ('"Big" Jim\t5" nail', [['"Big" Jim', '5" nail']]),
    ],
)
def test_pasted_cells(text, rows):
    assert routes.read_pasted(routes.Text(text=text)) == rows


def offers(folder, settings):
    flow = folder.flow(f"nodes: {{a: {settings}}}")
    project = Project.at(folder.path)
    with Previewer(project) as previewer:
        return offers_for(flow, "a", {}, project, previewer)


def test_only_data_files_in_reach_are_offered(folder):
    for name in ("b.csv", "in/a.xlsx", ".hidden/c.csv", ".d.csv", "prepline.toml", "notes.md"):
        folder.write(name, "")
    project = Project.at(folder.path)
    assert data_files(project, project.root) == ["b.csv", "in/a.xlsx"]
    assert data_files(project, project.root / "in") == ["a.xlsx", "../b.csv"]


def test_what_was_detected_is_offered_even_when_a_declared_type_is_wrong(folder):
    folder.write("a.csv", "Sales\nname;price\nTea;2,75\nJam;1,5\n")
    found = offers(folder, "{type: source, path: a.csv, types: {gone: date}}")
    words = {item.key: item.words for item in found.detected}
    assert (words["delimiter"], words["header_row"]) == ("Semicolon", "Row 2")
    assert [(c.name, c.kind) for c in found.columns] == [("name", "text"), ("price", "decimal")]
    assert {"table", "sheet", "connection"} <= set(found.unused)


@pytest.mark.parametrize("type", ["source", "output"])
def test_a_databases_tables_are_offered(folder, type):
    with closing(sqlite3.connect(folder.path / "shop.db")) as database:
        database.executescript("CREATE TABLE items (a); CREATE TABLE orders (a)")
    found = offers(folder, f"{{type: {type}, path: shop.db}}")
    assert [choice.value for choice in found.choices["table"]] == ["items", "orders"]
    assert "table" not in found.unused
    assert "delimiter" in found.unused


def test_the_palette_and_forms_need_no_extra():
    code = (
        "import sys; from prepline.server.forms.vocabulary import vocabulary; vocabulary();"
        "print(*{'pandas', 'statsmodels', 'pyspark', 'deltalake'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_a_source_is_offered_the_files_of_one_kind_in_a_folder_together(folder):
    for name in ("a.csv", "b.csv", "m/1.csv", "m/2.csv", "m/n.json", "m/x.db", "m/y.db"):
        folder.write(name, "")

    def patterns(type):
        paths = [choice.value for choice in offers(folder, f"{{type: {type}}}").choices["path"]]
        return [path for path in paths if "*" in path]

    assert (patterns("source"), patterns("output")) == (["m/*.csv"], [])
