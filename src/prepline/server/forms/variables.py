"""What the Variables tab shows and needs: uses, problems, names, and a filter's two spellings."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sqlglot import exp

from prepline.errors import MissingValue, PreplineError
from prepline.expressions.filter_variable import OPERATORS, read_filter
from prepline.expressions.logic import parse_logic
from prepline.expressions.parse import parse_expression, parse_statement
from prepline.expressions.variables import Variable, read_value
from prepline.flow.document import Flow
from prepline.flow.edits.names import check_variable_name
from prepline.plan.check import variables_in
from prepline.plan.planner import values_of
from prepline.server.forms.layout import Setting
from prepline.server.forms.vocabulary import vocabulary
from prepline.server.messages import Message, Problem, TriedValues
from prepline.settings import Reference


class Use(Message):
    node: str | None = None
    variable: str | None = None  # an expression variable whose default uses it
    setting: str | None = None  # as its form labels it
    reads: str | None = None  # the port whose columns it meets there


class VariableReport(Message):
    uses: list[Use]
    default_problem: Problem | None
    tried_problem: Problem | None


class UnsavedVariable(Message):
    label: str
    name: str | None  # None while it follows the label
    taken: list[str]
    type: str
    default: str | None


class CheckedVariable(Message):
    name: str
    problems: list[Problem]


class Criterion(Message):
    """One condition of a filter variable, which may be unfinished."""

    column: str | None = None
    operator: str | None = None
    value: str | list[str] | None = None


class Criteria(Message):
    conditions: list[Criterion]
    logic: str | None = None


def report_on(flow: Flow, tried: TriedValues) -> dict[str, VariableReport]:
    uses: dict[str, list[Use]] = {}
    for name, use in _uses(flow):
        if use not in uses.setdefault(name, []):
            uses[name].append(use)
    return {
        name: VariableReport(
            uses=uses.get(name, []),
            default_problem=_problem(flow, name, getattr(definition, "default", None), {}),
            tried_problem=_problem(flow, name, tried[name], tried) if name in tried else None,
        )
        for name, definition in flow.variables.items()
    }


def _uses(flow: Flow) -> Iterator[tuple[str, Use]]:
    for name, node in flow.nodes.items():
        for found in node.references:
            for used in _named_in(found):
                form = vocabulary().forms[node.settings["type"]]
                wires = [wire.text for wire in node.inputs]
                reads = wires[0] if wires else name
                yield used, Use(node=name, setting=_label(form, found), reads=reads)
    for name, variable in flow.variables.items():
        if isinstance(variable, Variable) and variable.type == "expression":
            with suppress(PreplineError):
                for part in parse_expression(str(variable.default)).find_all(exp.Placeholder):
                    yield part.name, Use(variable=name)


def _named_in(found: Reference) -> list[str]:
    try:
        if found.refers.kind == "code" and found.refers.of == "sql":
            return [used.name for used in parse_statement(found.text).find_all(exp.Placeholder)]
        return list(variables_in(found))
    except PreplineError:  # it is half typed, and still uses what it names
        return re.findall(r"\$(\w+)", found.text)


def _label(form: Setting, found: Reference) -> str:
    field = next(field for field in form.fields if field.key == found.location[0])
    return str(found.location[1]) if field.widget == "map" else field.label


def _problem(flow: Flow, name: str, value: object, tried: TriedValues) -> Problem | None:
    definition = flow.variables[name]
    try:
        if isinstance(definition, PreplineError):
            raise definition
        if value is not None:
            read_value(definition.type, value)
        if value is not None and definition.type == "expression":
            others = {key: given for key, given in tried.items() if key in flow.variables}
            values_of(flow, {name: value} | others).check_given()
    except MissingValue:
        return None
    except PreplineError as error:
        own = [p for p in error.problems if f'variable "{name}"' in p.message]
        if own or not error.message.startswith('variable "'):
            return Problem.of((own or [error])[0])
    return None


def check_unsaved(variable: UnsavedVariable) -> CheckedVariable:
    name = api_name(variable.label, variable.taken) if variable.name is None else variable.name
    problems = []
    try:
        if name in variable.taken:
            raise PreplineError(f'there is a variable "{name}" already. Choose another name.')
        if name or variable.label.strip():
            check_variable_name(name)
    except PreplineError as error:
        problems.append(Problem(message=error.message, setting="name"))
    try:
        if variable.default is not None:
            read_value(variable.type, variable.default)
    except PreplineError as error:
        problems.append(Problem(message=error.message, setting="default", span=error.span))
    return CheckedVariable(name=name, problems=problems)


def api_name(label: str, taken: list[str]) -> str:
    """The label "Test Variable" as `Test_Variable`."""
    stem = re.sub(r"\W+", "_", label).strip("_")
    if not stem:
        return ""
    stem = f"V_{stem}" if stem[0].isdigit() else stem
    names = (stem if count == 1 else f"{stem}_{count}" for count in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def criteria_of(text: str) -> Criteria:
    """Numbered from 1 in their order, whatever their sequences were."""
    value = read_filter(text)
    ordered = sorted(value.criteria, key=lambda criterion: criterion.sequence)
    places = {criterion.sequence: place for place, criterion in enumerate(ordered, 1)}
    return Criteria(
        conditions=[
            Criterion(column=c.column, operator=OPERATORS[c.operator], value=c.value)
            for c in ordered
        ],
        logic=value.logic and re.sub(r"\d+", lambda found: str(places[int(found[0])]), value.logic),
    )


def filter_text(criteria: Criteria) -> str:
    """The JSON of a filter variable. Raises while a condition is unfinished."""
    names = {ours: theirs for theirs, ours in OPERATORS.items()}
    written: list[dict[str, Any]] = []
    for place, condition in enumerate(criteria.conditions, 1):
        value = condition.value
        if isinstance(value, list):
            if item := next((item for item in value if "," in item), None):
                raise PreplineError(f'"{item}" holds a comma, which a filter\'s list cannot.')
            value = ",".join(value)
        operator = names.get(condition.operator or "")
        if not condition.column or (value is None and operator not in ("IsNull", "IsNotNull")):
            raise MissingValue(f"finish condition {place} to apply this filter.")
        entry = {"sequence": place, "sourceFieldName": condition.column, "operator": operator}
        written.append(entry if value is None else entry | {"value": value})
    logic = criteria.logic or " AND ".join(str(entry["sequence"]) for entry in written)
    text = json.dumps({"filterCondition": logic, "criteria": written}, ensure_ascii=False)
    read_filter(text)
    return text


def logic_without(logic: str, removed: int) -> str | None:
    """The logic once a condition has gone and the later ones have moved up."""
    try:
        numbers = [int(number) for number in re.findall(r"\d{1,9}", logic)]
        tree = parse_logic(logic, numbers)
    except PreplineError:
        return logic

    def kept(node: exp.Expr) -> exp.Expr | None:
        if isinstance(node, exp.Literal):
            number = int(node.name)
            return None if number == removed else exp.Literal.number(number - (number > removed))
        sides = [side for part in node.iter_expressions() if (side := kept(part))]
        if len(sides) == 2:
            return type(node)(this=sides[0], expression=sides[1])
        if sides and (
            isinstance(node, exp.Not)
            or (isinstance(node, exp.Paren) and sides[0].args.get("expression"))
        ):
            return type(node)(this=sides[0])
        return sides[0] if sides else None

    rest = kept(tree)
    return rest.unnest().sql() if rest else None
