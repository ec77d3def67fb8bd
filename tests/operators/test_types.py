"""An operator that names its columns without asking the engine must name what the engine gives."""

from contextlib import suppress

import pytest

import prepline
from prepline.plan.planner import Plan, values_of
from prepline.plan.workspace import Workspace
from prepline.project import Project

TYPES = [
    *("VARCHAR", "BOOLEAN", "TINYINT", "UBIGINT", "DECIMAL(4,1)", "DECIMAL(38,0)", "FLOAT"),
    *("DATE", "TIME", "TIMESTAMP_S", "TIMESTAMP_NS", "TIMESTAMPTZ", "TIMESTAMPTZ_NS", "INTERVAL"),
    *("BLOB", "UUID", "ENUM('a')", "INTEGER[]", "INTEGER[2]", "STRUCT(a INTEGER)", "JSON", None),
]
PICKS = ", ".join(
    f"{{name: {function}, function: {function}, column: v}}"
    for function in ("min", "first", "last", "count_distinct")
)
NODES = [
    f"aggregate, group_by: [w], measures: [{PICKS}]",
    f"window, sort: [{{column: w}}], measures: [{PICKS}, {{name: r, function: rank}}, "
    "{name: t, function: tile, tiles: 2}, {name: v, function: fill_up, column: v}]",
    "pivot, group_by: [w], names_from: n, values_from: v, names: [1]",
    "unpivot, columns: [v, w]",
    "unique",
    "sample, percent: 50",
    "split, column: v",
    "split, column: v, to: rows, position: p",
    "generate, start: v, end: w",
    "generate, start: v, end: w, unit: hour",
    "generate, start: v, end: w, unit: month",
    "clean, steps: [{action: parse_date, columns: [v]}, {action: parse_number, columns: [w]}]",
    "clean, steps: [{action: parse_timestamp, columns: [v]}]",
    "clean, steps: [{action: trim, columns: [v]}, {action: title, columns: [v]}]",
]


@pytest.mark.parametrize("type", TYPES)
def test_the_columns_of_a_step_are_those_that_the_engine_gives(folder, type):
    value = f"CAST(NULL AS {type})" if type else "NULL"
    lines = [f'rows: {{type: sql, query: "SELECT 1 AS n, {value} AS v, {value} AS w"}}']
    lines += (f"n{number}: {{input: rows, type: {node}}}" for number, node in enumerate(NODES))
    flow = folder.flow("nodes:\n  " + "\n  ".join(lines))
    with Workspace(Project.at(folder.path)) as workspace:
        plan, steps = Plan(workspace, flow, values_of(flow, {})), []
        for number in range(len(NODES)):
            with suppress(prepline.errors.TypeClash):
                steps.append(plan.step(f"n{number}"))
        assert len(steps) >= 8
        for step in steps:
            given = workspace.engine.bind(plan.executor.statement(step.relation.all(), step).sql)
            named = {column.name: column.type for column in step.relation.every_column}
            assert named == {column.name: column.type for column in given}, step.operator
