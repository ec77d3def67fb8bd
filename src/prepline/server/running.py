"""Routes of the Run menu."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from prepline.runs.intent import intent_of
from prepline.server.access import needs
from prepline.server.context import TheDocument, TheStudio
from prepline.server.messages import Message, Problem, TriedValues
from prepline.server.runner import Runner, RunState

router = APIRouter(prefix="/api/run")


class RunScope(Message):
    variables: TriedValues = Field(default_factory=dict)
    until: str | None = None


class RunRequest(RunScope):
    revision: int = Field(description="The revision whose targets the user has seen.")
    write: bool
    afresh: bool = Field(False, description="First forget all that previews have kept.")


class PlannedVariable(Message):
    name: str
    type: str | None
    value: Any
    is_default: bool
    problem: str | None


class PlannedTarget(Message):
    node: str
    target: str
    mode: str
    problem: str | None


class RunIntent(Message):
    revision: int
    variables: list[PlannedVariable]
    targets: list[PlannedTarget]


class WrittenOutput(Message):
    node: str
    target: str
    mode: str
    rows: int
    summary: str


class RunView(Message):
    state: RunState
    until: str | None
    text: str
    node: str | None = Field(description="The one being worked on, or the last that was.")
    progress: float
    seconds: float
    is_written: bool
    outputs: list[WrittenOutput]
    notices: list[Problem]
    problems: list[Problem]


class LastRun(Message):
    run: RunView | None


@router.post("/intent")
@needs("runner")
def run_intent(body: RunScope, document: TheDocument, studio: TheStudio) -> RunIntent:
    version = document.version()
    intent = intent_of(version.flow, body.variables, until=body.until, project=studio.project)
    return RunIntent(
        revision=version.revision,
        variables=[
            PlannedVariable.model_validate(use, from_attributes=True) for use in intent.variables
        ],
        targets=[PlannedTarget.model_validate(use, from_attributes=True) for use in intent.targets],
    )


@router.post("")
@needs("runner")
def start_run(body: RunRequest, document: TheDocument, studio: TheStudio) -> LastRun:
    flow = document.flow_at(body.revision)

    def start() -> Runner:
        if body.afresh:
            studio.previewer.refresh()
        project, previewer = studio.project, studio.previewer
        return Runner(project, previewer, flow, body.variables, until=body.until, write=body.write)

    return _last_run(studio.start_run(document, start))


@router.get("")
@needs("viewer")
def last_run(document: TheDocument, studio: TheStudio) -> LastRun:
    return _last_run(studio.runs.get(document.path))


@router.post("/interrupt")
@needs("runner")
def interrupt_run(document: TheDocument, studio: TheStudio) -> None:
    if runner := studio.runs.get(document.path):
        runner.interrupt()


@router.post("/clear")
@needs("runner")
def clear_outputs(studio: TheStudio) -> None:
    studio.previewer.clear()


def _last_run(runner: Runner | None) -> LastRun:
    if runner is None:
        return LastRun(run=None)
    state, result = runner.state, runner.result  # in this order: a finished run has its result
    outputs = [
        WrittenOutput(
            node=one.node,
            target=one.target,
            mode=one.mode,
            rows=one.rows,
            summary=str(one),
        )
        for one in (result.outputs if result else ())
    ]
    view = RunView(
        state=state,
        until=runner.until,
        text=runner.text,
        node=runner.node,
        progress=runner.progress,
        seconds=runner.seconds,
        is_written=bool(result and result.is_written),
        outputs=outputs,
        notices=[Problem.of(notice) for notice in (result.notices if result else ())],
        problems=[Problem.of(problem) for problem in runner.problems],
    )
    return LastRun(run=view)
