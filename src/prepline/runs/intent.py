"""The variable values and targets that a run would use, to show before it starts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from prepline.connectors.target import Mode
from prepline.errors import PreplineError
from prepline.expressions.variables import Values, Variable
from prepline.flow.document import Flow
from prepline.plan.expand import expanded
from prepline.plan.planner import open_project, values_of
from prepline.plan.workspace import Workspace
from prepline.project import Project
from prepline.runs.outputs import destination, output_names, output_of
from prepline.settings import as_written


@dataclass(frozen=True)
class VariableUse:
    name: str
    type: str | None
    value: Any  # as written; None where it is missing
    is_default: bool
    problem: str | None


@dataclass(frozen=True)
class TargetUse:
    node: str
    target: str  # with its variables unfilled, where there is a problem
    mode: Mode
    problem: str | None


@dataclass(frozen=True)
class Intent:
    variables: list[VariableUse]
    targets: list[TargetUse]  # in the order of writing


def intent_of(
    flow: Flow,
    variables: Mapping[str, Any] | None = None,
    *,
    until: str | None = None,
    project: Project | None = None,
) -> Intent:
    """Reads no data. Raises the problems of a flow that is too broken to have targets."""
    project, given = open_project(flow, variables, project)
    values = values_of(flow, given)
    uses = [_use(flow, name, given.get(name), values) for name in flow.variables]
    targets = []
    with Workspace(project, flow.header.time_zone) as workspace:
        flow = expanded(flow, values, workspace)
        for name in output_names(flow, until):
            output = output_of(flow, name)
            try:
                target, problem = destination(flow, workspace, values, name).target.name, None
            except PreplineError as error:
                target, problem = output.path or output.table or "", error.message
            targets.append(TargetUse(name, target, output.mode, problem))
    return Intent(uses, targets)


def _use(flow: Flow, name: str, given: object, values: Values) -> VariableUse:
    definition = flow.variables[name]
    if not isinstance(definition, Variable):
        return VariableUse(name, None, None, False, str(definition))
    problem = None
    try:
        values.get(name)
    except PreplineError as error:
        problem = error.message
    value = definition.default if given is None else as_written(given)
    return VariableUse(name, definition.type, value, given is None and value is not None, problem)
