import pytest
from operator_cases import column, one_node, says, then

import prepline


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("start: 1, end: 3", "1 2 3"),
        ("start: 10, end: 1, step: -4", "10 6 2"),
        ("start: 0, end: 0.3, step: 0.1", "0.0 0.1 0.2 0.3"),
        ("start: 1, end: 7 / 2", "1.0 2.0 3.0"),
        ("start: 9007199254740993, end: 9007199254740994", "9007199254740993 9007199254740994"),
        ("start: 3, end: 1", ""),
        ("start: 2024-02-28, end: 2024-03-01", "2024-02-28 2024-02-29 2024-03-01"),
        ("start: 2025-01-31, end: 2025-04-29, unit: month", "2025-01-31 2025-02-28 2025-03-31"),
        ("start: 2025-03-15, end: 2025-01-20, unit: month, step: -1", "2025-03-15 2025-02-15"),
        (
            "start: 2025-01-01, end: 2025-01-29, unit: week, step: 2",
            "2025-01-01 2025-01-15 2025-01-29",
        ),
        ("start: 2024-02-29, end: 2025-12-31, unit: year", "2024-02-29 2025-02-28"),
        (
            "start: 2025-01-01, end: \"'2025-01-01 23:59'\", unit: hour, step: 12",
            "2025-01-01 00:00:00 2025-01-01 12:00:00",
        ),
    ],
)
def test_one_range(folder, settings, expected):
    one_node(folder, f"type: generate, {settings}")
    assert column(folder, "value") == expected


STAYS = """
    guest|came|left_on|never
    b|2025-01-01|2025-01-02|∅
    a|2025-01-05|∅|∅
    c|2025-01-09|2025-01-08|∅
"""


@pytest.mark.parametrize(
    ("settings", "guests", "days"),
    [
        ("end: left_on", "b b a c", "2025-01-01 2025-01-02 ∅ ∅"),
        ("end: left_on, drop_empty: true", "b b", "2025-01-01 2025-01-02"),
        ("end: never", "b a c", "∅ ∅ ∅"),
    ],
)
def test_a_range_for_each_row(folder, settings, guests, days):
    one_node(folder, f"type: generate, input: t, name: day, start: came, {settings}", t=STAYS)
    assert (column(folder, "guest"), column(folder, "day")) == (guests, days)


def test_bounds_can_be_variables(folder):
    flow = folder.flow("""
        variables: {last: {type: number}}
        nodes: {it: {type: generate, start: 1, end: $last}}
    """)
    assert prepline.check(flow) == []
    assert column(folder, "value", last="2") == "1 2"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("start: 1, end: 10000001", "from 1 to 10000001 has 10,000,001 values...10,000,000"),
        ("start: 0001-01-01, end: 9999-01-01, unit: second", "the limit is 10,000,000"),
        ("start: 1, end: 2, step: 0", "step...never reaches"),
        ("start: 1, end: 2025-01-01", "two numbers or two dates"),
        ("start: 03/04/2025, end: 2025-05-01", "start...ambiguous"),
        ("start: 2025-01-01, end: 2025-05-01, step: 0.5", "whole step"),
        ("start: 1, end: 2, unit: day", "no unit"),
    ],
)
def test_refusals(folder, settings, words):
    one_node(folder, f"type: generate, {settings}")
    says(folder.refusal("it"), words)


def test_many_ranges_are_refused_by_their_total(folder):
    one_node(folder, "type: generate, name: n, start: 1, end: 1000")
    then(folder, "more", "type: generate, input: it, start: 1, end: 1000000")
    says(folder.refusal("more"), "1,000,000,000 rows in all")
