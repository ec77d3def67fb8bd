"""Routes of the Run menu. On a team's server its runs join the queue."""

from functools import partial
from typing import TYPE_CHECKING, Any, get_args

from fastapi import APIRouter
from pydantic import Field

from prepline.flow.document import Engine
from prepline.runs.engines import refusals, unavailable
from prepline.runs.intent import intent_of
from prepline.runs.run import run as run_flow
from prepline.server.access import User, needs
from prepline.server.context import Studio, TheDocument, TheStudio, TheUser, tried
from prepline.server.documents import Document
from prepline.server.messages import Message, Problem, Said, TriedValues
from prepline.server.runner import Recount, Runner, RunState

if TYPE_CHECKING:
    from prepline.runs.production.records import Run

router = APIRouter(prefix="/api/run")
_ENDINGS: dict[str, RunState] = {"succeeded": "done", "failed": "failed"}


class RunScope(Message):
    variables: TriedValues = Field(default_factory=dict)
    until: str | None = None
    engine: Engine | None = Field(None, description="By default, the flow's own.")


class EngineOffer(Message):
    name: Engine
    problem: Said | None = Field(description="Why it cannot be used on this server.")


class RunRequest(RunScope):
    revision: int = Field(description="The revision whose targets the user has seen.")
    write: bool
    afresh: bool = Field(False, description="First forget all that previews have kept.")


class PlannedVariable(Message):
    name: str
    type: str | None
    value: Any
    is_default: bool
    problem: Said | None


class PlannedTarget(Message):
    node: str
    target: str
    mode: str
    problem: Said | None


class RunIntent(Message):
    revision: int
    variables: list[PlannedVariable]
    targets: list[PlannedTarget]
    refusals: list[Problem] = Field(description="What the engine cannot do.")


class WrittenOutput(Message):
    node: str
    target: str
    mode: str
    rows: int
    summary: str


class RunView(Message):
    id: int | None = Field(default=None, description="In the history, on a team's server.")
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


@router.get("/engines")
@needs("viewer")
def engines(studio: TheStudio) -> list[EngineOffer]:
    problems = {name: unavailable(name, studio.project) for name in get_args(Engine)}
    return [
        EngineOffer(name=name, problem=problem.message if problem else None)
        for name, problem in problems.items()
    ]


@router.post("/intent")
@needs("runner")
def run_intent(
    body: RunScope, document: TheDocument, studio: TheStudio, user: TheUser
) -> RunIntent:
    version, project = document.version(), studio.project
    flow, values = version.flow, tried(user, version.flow, body.variables)
    intent = intent_of(flow, values, until=body.until, project=project)
    engine, refused = body.engine or flow.header.engine, []
    if engine != "duckdb" and not any(use.problem for use in intent.variables):
        refused = refusals(flow, values, engine=engine, until=body.until, project=project)
    return RunIntent(
        revision=version.revision,
        variables=[
            PlannedVariable.model_validate(use, from_attributes=True) for use in intent.variables
        ],
        targets=[PlannedTarget.model_validate(use, from_attributes=True) for use in intent.targets],
        refusals=[Problem.of(problem) for problem in refused],
    )


@router.post("")
@needs("runner")
def start_run(body: RunRequest, document: TheDocument, studio: TheStudio, user: TheUser) -> LastRun:
    flow = document.flow_at(body.revision)
    values, engine = tried(user, flow, body.variables), body.engine or flow.header.engine
    how: dict[str, Any] = {"until": body.until, "write": body.write, "engine": engine}
    if body.afresh:
        user.require("editor", "Clearing state")
        studio.previewer.refresh()
    counts = engine == "duckdb"  # what needs a cluster is too much to count here
    runner = partial(Runner, studio.previewer, flow, values, until=body.until, counts=counts)
    if production := studio.production:
        queued = production.start_draft(flow, user.name, values, **how)
        studio.plan_recount(user.name, Recount(queued.id, runner))
        return LastRun(run=_queued_run(queued))
    work = partial(run_flow, flow, values, project=studio.project, **how)
    return _last_run(studio.start_run(document, lambda: runner(run=work)))


@router.get("")
@needs("viewer")
def last_run(document: TheDocument, studio: TheStudio, user: TheUser) -> LastRun:
    if not studio.production:
        return _last_run(studio.runs.get(document.path))
    run = _own_last(studio, document, user.name)
    if run is None:
        return LastRun(run=None)
    view = _queued_run(run)
    if counting := _recount(studio, run, user):
        if counting.state == "running":
            view.state, view.text, view.node = "running", counting.text, counting.node
            view.progress = counting.progress
        view.problems += map(Problem.of, counting.problems)
    return LastRun(run=view)


@router.post("/interrupt")
@needs("runner")
def interrupt_run(document: TheDocument, studio: TheStudio, user: TheUser) -> None:
    if production := studio.production:
        if (run := _own_last(studio, document, user.name)) and not run.is_over:
            production.cancel(run.id, user.name)
        elif run and (counting := _recount(studio, run, user)):
            counting.interrupt()
    elif runner := studio.runs.get(document.path):
        runner.interrupt()


@router.post("/clear")
@needs("editor")
def clear_outputs(studio: TheStudio) -> None:
    studio.previewer.clear()


def _own_last(studio: Studio, document: Document, user: str) -> "Run | None":
    assert studio.production
    history = studio.production.history
    path = studio.project.shown(document.path)
    return next(iter(history.find(flow=path, origin="designer", by=user, limit=1)), None)


def _recount(studio: Studio, run: "Run", user: User) -> Runner | None:
    is_due = run.state == "succeeded" and user.may("runner")
    return studio.recount(user.name, run.id) if is_due else None


def _queued_run(run: "Run") -> RunView:
    failed_at = next((problem.node for problem in run.problems if problem.node), None)
    return RunView(
        id=run.id,
        state=_ENDINGS.get(run.state, "interrupted") if run.is_over else "running",
        until=run.until,
        text=run.activity or "Waiting for its turn",
        node=failed_at or run.until or (run.outputs[-1].node if run.outputs else run.node),
        progress=run.progress / 2,  # counting the nodes is the other half
        seconds=run.seconds or 0,
        is_written=run.targets != "unchanged",
        outputs=[WrittenOutput.model_validate(one, from_attributes=True) for one in run.outputs],
        notices=[Problem(**dict(notice)) for notice in run.notices],
        problems=[Problem(**dict(one)) for one in run.problems if run.state != "cancelled"],
    )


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
