"""Filter nodes, static and dynamic."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from prepline.errors import PreplineError
from prepline.expressions.filter_variable import OPERATORS, read_filter
from prepline.expressions.literals import split_list
from prepline.expressions.logic import parse_logic
from prepline.importers.dpe import values
from prepline.importers.dpe.definition import Record
from prepline.importers.dpe.draft import Settings, Step
from prepline.importers.dpe.fields import BOOLEAN, LIST, TEXT, Field, Table
from prepline.importers.dpe.formulas import Translator
from prepline.importers.dpe.functions import comparable

_OPERATORS = OPERATORS | {
    "GreaterThanOrEqual": "greater_or_equal",
    "LessThanOrEqual": "less_or_equal",
    "Not Equals": "not_equals",
}
_ON_TEXT = ("contains", "not_contains", "starts_with", "ends_with")
_ON_NO_VALUE = {"equals": "is_null", "not_equals": "is_not_null"}
_ON_A_LIST = {
    f"{start}{operator}": f"{start}contains"
    for start in ("", "not_")
    for operator in ("equals", "contains", "in")
}
_KEEPS_NULLS = "NotEquals, NotIn and DoesNotContain keep rows whose field is null."
_PADDING = " *(,|^|$) *"
_NUMBER = re.compile(r"\d+")


@dataclass
class _Working:
    """Columns for criteria that a condition cannot test on the field itself."""

    names: Table
    formulas: dict[str, str] = field(default_factory=dict)

    def column(self, found: Field, value: values.Value) -> Field:
        spare = self.names.spare(f"{found.column}_tested", value.type)
        self.formulas[spare.column] = value.text
        return spare


def filter_rows(step: Step) -> Table:
    record, rows = step.record, step.input()
    criteria = record.records("criteria")
    if record.flag("isDynamicFilter") or (record.text("filterParameterName") and not criteria):
        return _dynamic(step, rows)
    numbered = {item.number("sequence") or n: item for n, item in enumerate(criteria, 1)}
    if not criteria or len(numbered) < len(criteria):
        raise PreplineError("the filter needs criteria, each with a sequence of its own.")
    logic = " ".join(record.text("filterCondition").upper().split())
    used = sorted({int(n[:10]) for n in _NUMBER.findall(logic)} & {*numbered} or numbered)
    if logic:
        parse_logic(logic, used)
    for number in numbered.keys() - used:
        name = numbered[number].text("sourceFieldName")
        step.assume(f"Criterion {number}, on {name}, is left out: filterCondition does not use it.")
    if "OR" in logic and "AND" in logic:
        step.assume("Where there are no brackets, AND binds tighter than OR.")
    conditions: list[Settings] = []
    working = _Working(rows.copy())
    places = {}  # a flow numbers its conditions by their places
    for number in used:
        tests = _for_each_value(_condition(step, rows, working, numbered[number]))
        joiner = " AND " if tests[0]["operator"].startswith("not_") else " OR "
        own = joiner.join(str(len(conditions) + n) for n in range(1, len(tests) + 1))
        places[number] = f"({own})" if len(tests) > 1 else own
        conditions += tests
    logic = _NUMBER.sub(lambda n: places[int(n[0])], logic or " AND ".join(map(str, used)))
    is_all = "OR" not in logic and "NOT" not in logic
    if working.formulas:
        step.then(rows, "values", "formula", columns=working.formulas)
    step.then(rows, "rows", "filter", conditions=conditions, logic=None if is_all else logic)
    if working.formulas:
        step.then(rows, "fields", "select", drop=list(working.formulas))
    return rows


def _for_each_value(condition: Settings) -> list[Settings]:
    if not isinstance(listed := condition.get("value"), list):
        return [condition]
    return [condition | {"value": value} for value in listed]


def _dynamic(step: Step, rows: Table) -> Table:
    variable = step.draft.variable(step.record.needed("filterParameterName"))
    step.assume(_KEEPS_NULLS)
    for name, own in rows.fields.items():
        if own.column != name:
            step.warn(f"In a value of {variable.name}, call the field {name} {own.column}.")
    with suppress(PreplineError):  # the variable reports a bad default itself
        for criterion in read_filter(variable.given).criteria:
            if found := rows.find(criterion.column):
                _expect(step, found, OPERATORS[criterion.operator], criterion.value or "")
    return step.then(rows, "rows", "filter", variable=variable.name)


def _condition(step: Step, rows: Table, working: _Working, item: Record) -> Settings:
    found = rows.get(item.needed("sourceFieldName"))
    operator, value = item.choice("operator", _OPERATORS), item.verbatim("value")
    operand: Settings = {"value": value}
    if operator in _ON_NO_VALUE.values():
        step.assume("An empty cell is null; a formula's empty text is not.")
        return {"column": found.column, "operator": operator}
    given = None
    if name := item.text("inputVariable"):
        given = Translator(step, rows).variable(name)
        operand, value = {"variable": name}, step.draft.variable(name).given
        value = value if given.kind == "text" else ""
    elif not value and operator in _ON_NO_VALUE:
        step.assume("A comparison with no value tests for null.")
        return {"column": found.column, "operator": _ON_NO_VALUE[operator]}
    _expect(step, found, operator, value)
    own = values.of_field(found)
    if found.type == LIST and operator in _ON_A_LIST:
        step.assume("A multi-value field matches if one of its values is the whole text.")
        if operator in ("in", "not_in") and given:
            found, operand = working.column(found, _has_any(own, given)), {"value": "true"}
            operator = operator.replace("in", "equals")
        else:
            is_listed = operator in ("in", "not_in")
            operand = {"value": split_list(value) or value} if is_listed else operand
            operator = _ON_A_LIST[operator]
    elif operator in _ON_TEXT and found.type.kind not in ("text", None):
        step.assume(f"{item.text('operator')} looks at {found.column} as TEXT would spell it.")
        found = working.column(found, values.as_text(own))
    elif given and own.kind == "text" and given.kind not in ("text", "boolean", None):
        step.assume(f"{found.column} is text, and is compared as the type of ${name}.")
        found = working.column(found, comparable(own, given))
    if found.type.kind in ("text", "list", None):
        step.assume("Filters on text are case-sensitive.")
    if operator.startswith("not_"):
        step.assume(_KEEPS_NULLS)
    if operator in ("in", "not_in"):
        step.assume("A list is split at every comma, and its items are trimmed.")
    return {"column": found.column, "operator": operator, **operand}


def _has_any(items: values.Value, listed: values.Value) -> values.Value:
    tidy = values.call(
        "regexp_replace", TEXT, values.as_text(listed), *map(values.text, (_PADDING, "\\1", "g"))
    )
    wanted = values.call("string_split", LIST, tidy, values.text(","))
    return values.call("list_has_any", BOOLEAN, items, wanted)


def _expect(step: Step, found: Field, operator: str, value: str) -> None:
    if operator in _ON_TEXT:
        step.expect_text(found)
    for item in split_list(value) if operator in ("in", "not_in") else [value]:
        step.expect_value(found, item)
