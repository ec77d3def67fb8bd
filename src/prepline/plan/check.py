"""Every problem of a flow at once."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from sqlglot import exp

from prepline.errors import NotYetKnown, PreplineError, about, unknown
from prepline.expressions.parse import parse_expression
from prepline.expressions.scope import Scope
from prepline.expressions.variables import IN_TEMPLATE
from prepline.flow.document import Flow
from prepline.operators.source import SourceNode
from prepline.plan.check_targets import target_problems
from prepline.plan.execute import attempt
from prepline.plan.planner import Plan, open_project, values_of
from prepline.plan.workspace import Workspace
from prepline.project import Project
from prepline.settings import Reference


def check(
    flow: Flow, variables: Mapping[str, Any] | None = None, *, project: Project | None = None
) -> list[PreplineError]:
    """The flow's problems. A variable with no value is not one. Nothing is written."""
    project, given = open_project(flow, variables, project)
    values = values_of(flow, given, may_be_missing=True)
    problems = list(flow.header_problems)
    try:
        values.check_all()
    except PreplineError as error:
        problems += error.problems
    with Workspace(project, flow.header.time_zone) as workspace:
        found = attempt(lambda: _problems(Plan(workspace, flow, values, runs_code=False)))
    said = {problem.message for problem in problems}
    problems += (
        problem
        for problem in found
        if not isinstance(problem, NotYetKnown) and problem.message not in said
    )
    return list({str(problem): problem for problem in problems}.values())


def _problems(plan: Plan) -> list[PreplineError]:
    return [*chain.from_iterable(node_problems(plan).values()), *target_problems(plan)]


def node_problems(plan: Plan) -> dict[str, list[PreplineError]]:
    """Each node's own problems. Below a broken node, those that need no columns are still found."""
    flow = plan.flow
    for name in flow.graph.order:
        if not plan.blockers(name):
            _check_sample(plan, name)
    return {
        name: plan.problems.get(name)
        or [
            PreplineError(
                unknown("variable", used, flow.variables), node=name, setting=found.setting
            )
            for found in (node.references if plan.blockers(name) and not node.home else ())
            for used in variables_in(found)
            if used not in flow.variables
        ]
        for name, node in flow.nodes.items()
    }


def _check_sample(plan: Plan, name: str) -> None:
    """A broken sample stops previews only, so it blocks nothing here."""
    step = plan.step(name)
    if isinstance(step.operator, SourceNode) and step.operator.sample:
        scope = Scope(step.relation.columns, plan.values_for(name), plan.workspace.engine)
        try:
            with about(node=name):
                step.operator.sample.choose(step.relation, scope)
        except PreplineError as error:
            plan.problems[name] = list(error.problems)


def variables_in(found: Reference) -> Iterator[str]:
    """The variables that a sound setting names."""
    match found.refers.kind:
        case "variable":
            yield found.text
        case "template":
            yield from IN_TEMPLATE.findall(found.text)
        case "expression":
            yield from (
                used.name for used in parse_expression(found.text).find_all(exp.Placeholder)
            )
