"""Routes that say which flows can be run, and what each asks for."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from prepline.expressions.variables import Variable, VariableType
from prepline.flow.document import Engine, Flow
from prepline.operators.output import Output
from prepline.runs.confined import names_a_target
from prepline.runs.production.records import Run
from prepline.runs.production.versions import Version
from prepline.server.access import needs
from prepline.server.context import Studio, TheStudio
from prepline.server.forms.variables import report_on
from prepline.server.messages import ColumnInfo, Message
from prepline.server.production.context import PREFIX, FlowPath, TheProduction

router = APIRouter(prefix=PREFIX, tags=["Flows"])


class PublishedFlow(Message):
    version: Version
    last_run: Run | None


class PublishedFlows(Message):
    flows: list[PublishedFlow]


class FormQuestion(Message):
    name: str
    type: VariableType
    label: str
    description: str | None
    default: Any
    takes_upload: bool
    columns: list[ColumnInfo] = Field(description="Those that a filter or expression meets.")


class RunForm(Message):
    version: Version
    description: str | None
    engine: Engine
    variables: list[FormQuestion]
    outputs: list[str] = Field(description="What a run writes, in words.")


@router.get("/flows", summary="List the published flows")
@needs("viewer")
def published_flows(production: TheProduction) -> PublishedFlows:
    """The live version of each, with its latest run."""
    flows = []
    for version in production.versions.live_ones():
        runs = production.history.find(flow=version.flow, limit=1)
        flows.append(PublishedFlow(version=version, last_run=runs[0] if runs else None))
    return PublishedFlows(flows=flows)


@router.get("/form", summary="Describe a published flow")
@needs("viewer")
def run_form(flow: FlowPath, production: TheProduction, studio: TheStudio) -> RunForm:
    """The variables and outputs of its live version."""
    version = production.versions.get(flow)
    live = production.versions.flow(flow, version.number)
    operators = (node.operator for node in live.nodes.values())
    return RunForm(
        version=version,
        description=live.header.description,
        engine=live.header.engine,
        variables=[
            FormQuestion(
                name=name,
                type=variable.type,
                label=variable.label or name,
                description=variable.description,
                default=variable.default,
                takes_upload=variable.type == "file" and not names_a_target(live, name),
                columns=_columns(studio, live, name)
                if variable.type in ("filter", "expression")
                else [],
            )
            for name, variable in live.variables.items()
            if isinstance(variable, Variable)
        ],
        outputs=[
            one.summary() for one in operators if isinstance(one, Output) and not one.disabled
        ],
    )


def _columns(studio: Studio, flow: Flow, variable: str) -> list[ColumnInfo]:
    ports = [use.reads for use in report_on(flow, {})[variable].uses if use.reads]
    columns = studio.previewer.columns(flow, ports[0]) if ports else None
    return [ColumnInfo.of(column) for column in columns or ()]
