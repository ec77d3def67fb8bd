"""What the engine knows of each node without computing it: columns, problems and counts."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from prepline.columns import Column
from prepline.server.access import needs
from prepline.server.context import TheFlow, TheStudio, TheUser, tried
from prepline.server.messages import ColumnInfo, Message, Problem, TriedValues

router = APIRouter(prefix="/api/flow")


class WithValues(Message):
    variables: TriedValues = Field(default_factory=dict)


class Remedy(Message):
    label: str
    settings: dict[str, Any] = Field(description="A mapping or list adds to the node's own.")


class OwnNotice(Problem):
    remedies: list[Remedy]


class NodeReport(Message):
    columns: dict[str, int] = Field(description="For each port, an index into `column_lists`.")
    counts: dict[str, int] = Field(description="The exact row counts that are known, by port.")
    problems: list[Problem]
    notices: list[OwnNotice]
    blocked_by: list[str]
    is_disabled: bool


class States(Message):
    nodes: dict[str, NodeReport]
    # Most nodes pass their columns on, so each distinct list is sent once.
    column_lists: list[list[ColumnInfo]]


@router.post("/states")
@needs("viewer")
def node_states(body: WithValues, flow: TheFlow, studio: TheStudio, user: TheUser) -> States:
    values = tried(user, flow, body.variables)
    known = {name: value for name, value in values.items() if name in flow.variables}
    lists: dict[tuple[Column, ...], int] = {}
    nodes = {
        name: NodeReport(
            columns={
                port: lists.setdefault(tuple(columns), len(lists))
                for port, columns in state.columns.items()
            },
            counts=state.counts,
            problems=[Problem.of(problem) for problem in state.problems],
            notices=[OwnNotice.model_validate(one, from_attributes=True) for one in state.notices],
            blocked_by=[other for other in state.blocked_by if other != name],
            is_disabled=state.is_disabled,
        )
        for name, state in studio.previewer.describe(flow, known).items()
    }
    return States(nodes=nodes, column_lists=[list(map(ColumnInfo.of, found)) for found in lists])
