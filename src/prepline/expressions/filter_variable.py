"""The JSON form of a filter variable, which is that of Salesforce Data Processing Engine."""

import json
from dataclasses import dataclass
from typing import Any

from prepline.errors import PreplineError, each, unknown
from prepline.expressions.logic import parse_logic

# Each operator of the JSON form, with the condition operator that it means.
OPERATORS = {
    "Equals": "equals",
    "NotEquals": "not_equals",
    "GreaterThan": "greater_than",
    "GreaterThanOrEquals": "greater_or_equal",
    "LessThan": "less_than",
    "LessThanOrEquals": "less_or_equal",
    "IsNull": "is_null",
    "IsNotNull": "is_not_null",
    "In": "in",
    "NotIn": "not_in",
    "StartsWith": "starts_with",
    "EndsWith": "ends_with",
    "Contains": "contains",
    "DoesNotContain": "not_contains",
}
_OTHER_SPELLINGS = {
    "GreaterThanOrEqual": "GreaterThanOrEquals",
    "LessThanOrEqual": "LessThanOrEquals",
    "Not Equals": "NotEquals",
}
_NULL_TESTS = ("IsNull", "IsNotNull")
_EQUALITY = ("Equals", "NotEquals", *_NULL_TESTS)
_ORDERED = (*_EQUALITY, "GreaterThan", "GreaterThanOrEquals", "LessThan", "LessThanOrEquals")
_BY_FAMILY = {
    "text": tuple(OPERATORS),
    "number": (*_ORDERED, "In", "NotIn"),
    "date": _ORDERED,
    "time": _ORDERED,
    "list": (*_NULL_TESTS, "Contains", "DoesNotContain"),
}
_KEYS = ("sequence", "sourceFieldName", "operator", "value")
_EXAMPLE = (
    '{"filterCondition": "1", "criteria": [{"sequence": 1, "sourceFieldName": "Region", '
    '"operator": "Equals", "value": "North"}]}'
)


@dataclass(frozen=True)
class Criterion:
    sequence: int
    column: str
    operator: str
    value: str | None


@dataclass(frozen=True)
class FilterValue:
    criteria: tuple[Criterion, ...]
    logic: str | None


def operators_for(family: str) -> tuple[str, ...]:
    return _BY_FAMILY.get(family, _EQUALITY)


def read_filter(value: str | dict[str, Any]) -> FilterValue:
    try:
        # Numbers stay text, so that they keep their digits.
        data = (
            json.loads(value, parse_int=str, parse_float=str) if isinstance(value, str) else value
        )
    except (ValueError, RecursionError) as error:
        raise PreplineError(f'"{value}" is not JSON ({error}). Write it like {_EXAMPLE}') from None
    if not isinstance(data, dict) or not isinstance(data.get("criteria"), list):
        raise PreplineError(f'"{value}" has no list of criteria. Write it like {_EXAMPLE}')
    _refuse_other_keys(data, ("filterCondition", "criteria"))
    criteria = tuple(each(enumerate(data["criteria"], 1), _read_criterion))
    numbers = [criterion.sequence for criterion in criteria]
    if repeated := [number for number in numbers if numbers.count(number) > 1]:
        raise PreplineError(f"two criteria have the sequence {repeated[0]}. Give each its own.")
    logic = str(data.get("filterCondition") or "").strip() or None
    if logic:
        parse_logic(logic, numbers)
    return FilterValue(criteria, logic)


def _read_criterion(numbered: tuple[int, object]) -> Criterion:
    place, data = numbered
    if not isinstance(data, dict) or not isinstance(data.get("sourceFieldName"), str):
        raise PreplineError(f"criterion {place} has no sourceFieldName. Write it like {_EXAMPLE}")
    _refuse_other_keys(data, _KEYS)
    sequence = str(data.get("sequence", place)).strip()
    if not (sequence.isascii() and sequence.isdigit() and len(sequence) < 10):
        raise PreplineError(f'criterion {place}: the sequence "{sequence}" is not a whole number.')
    spelt = str(data.get("operator"))
    operator = _OTHER_SPELLINGS.get(spelt, spelt)
    if operator not in OPERATORS:
        raise PreplineError(f"criterion {sequence}: {unknown('operator', spelt, OPERATORS)}")
    value = None if operator in _NULL_TESTS else data.get("value")
    if isinstance(value, bool):
        value = "true" if value else "false"
    if not isinstance(value, str) and operator not in _NULL_TESTS:
        raise PreplineError(
            f"criterion {sequence}: {operator} needs one text or number as its value."
        )
    return Criterion(int(sequence), data["sourceFieldName"], operator, value)


def _refuse_other_keys(data: dict[str, Any], keys: tuple[str, ...]) -> None:
    for key in data:
        if key not in keys and data[key] is not None:
            raise PreplineError(unknown("key", key, keys))
