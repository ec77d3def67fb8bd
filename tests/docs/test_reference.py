import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from benchmarks.harness import FLOWS as BENCHMARK_FLOWS
from prepline.examples import FLOWS
from prepline.expressions.variables import Variable
from prepline.flow.document import Flow, Header
from prepline.flow.node import read_node
from prepline.flow.schema import flow_schema
from prepline.flow.yaml_file import read_yaml
from prepline.operators.base import Operator
from prepline.operators.registry import all_operators
from tools.reference import example_node, generated, settings_of

as_an_editor_reads = YAML(typ="safe").load


@pytest.fixture(scope="module")
def faults():
    schema = flow_schema()
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    return lambda data: [error.message for error in validator.iter_errors(with_dates_as_text(data))]


def with_dates_as_text(data):
    """YAML 1.2 has no dates, but ruamel reads them all the same."""
    if isinstance(data, dict):
        return {str(key): with_dates_as_text(value) for key, value in data.items()}
    if isinstance(data, list):
        return list(map(with_dates_as_text, data))
    return data.isoformat() if hasattr(data, "isoformat") else data


def test_generated_pages_are_current():
    stale = [path.name for path, text in generated().items() if path.read_text("utf-8") != text]
    assert not stale, "Run: make docs"


@pytest.mark.parametrize("model", [Header, Variable, Operator, *all_operators().values()])
def test_every_setting_has_a_description(model):
    assert [setting.name for setting in settings_of(model) if not setting.description] == []


@pytest.mark.parametrize("name", all_operators())
def test_an_operator_has_a_docstring_and_a_valid_example(name, faults):
    operator = all_operators()[name]
    text = example_node(name, operator)
    assert operator.__doc__
    assert read_node("example", read_yaml(text)).problems == ()
    assert faults({"prepline": 1, "nodes": {"example": as_an_editor_reads(text)}}) == []


@pytest.mark.parametrize(
    "path", [*FLOWS.glob("*.yaml"), *BENCHMARK_FLOWS.glob("*.yaml")], ids=lambda path: path.name
)
def test_the_schema_accepts_the_projects_flows(path, faults):
    assert faults(as_an_editor_reads(path.read_text("utf-8"))) == []


def filtering(condition):
    return f"nodes: {{a: {{type: filter, input: b, conditions: [{{column: 2024, {condition}}}]}}}}"


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        (filtering("operator: equals, value: 1000"), True),
        (filtering("operator: in, value: [1.5, true, NO]"), True),
        (filtering("operator: equal, value: 1"), False),
        (filtering("operator: equals, valeu: 1"), False),
        ("variables: {a: {type: boolean, default: false}, b: {type: date}}", True),
        ("variables: {a: {type: money}}", False),
        ("nodes:", True),
        ("nodes: {a: {type: limit, input: b, rows: 5, scan: 100, checkpoint: on}}", True),
        ("nodes: {a: {type: limit, input: b, rows: many}}", False),
        ("nodes: {a: {type: limit, input: b}}", False),
        ("nodes: {a: {type: limits}}", False),
        ("nodes: {a: {path: a.csv}}", False),
        ("preview: {scan: 1000}", True),
        ("preview: {scan: some}", False),
        ("nmae: Typo", False),
    ],
)
def test_the_schema_agrees_with_the_loader(text, is_valid, faults):
    text = f"prepline: 1\n{text}"
    flow = Flow.from_text(text, "flow.yaml")
    problems = [
        *flow.header_problems,
        *(variable for variable in flow.variables.values() if isinstance(variable, Exception)),
        *(problem for node in flow.nodes.values() for problem in node.problems),
    ]
    assert (not faults(as_an_editor_reads(text)), not problems) == (is_valid, is_valid)
