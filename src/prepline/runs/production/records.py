"""What is kept of a run, in the shape that the API gives it."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from prepline.errors import Notice, PreplineError
from prepline.flow.document import Engine
from prepline.runs.result import OutputResult

Origin = Literal["api", "form", "schedule", "manual", "designer"]
Ending = Literal["succeeded", "failed", "cancelled", "interrupted", "skipped"]
RunStatus = Literal["queued", "running", Ending]


class NotFound(PreplineError):
    """No run, version, schedule or upload has that name."""


class Record(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Remark(Record):
    """An error or a notice."""

    message: str
    node: str | None = None
    setting: str | None = None

    @classmethod
    def of(cls, found: PreplineError | Notice) -> Self:
        return cls(message=found.message, node=found.node, setting=found.setting)


class UsedValue(Record):
    name: str
    value: Any = Field(description="As it was written. For an upload, the file's name.")
    source: Literal["given", "default", "upload"]


class Written(Record):
    node: str
    target: str
    mode: str
    rows: int = Field(description="Those that reached the output.")
    inserted: int
    updated: int
    deleted: int
    skipped: int
    unchanged: int
    summary: str
    file_stamp: str | None = Field(None, description="Set where its file can be downloaded.")

    @classmethod
    def of(cls, output: OutputResult) -> Self:
        return cls(**vars(output), **vars(output.counts), summary=str(output))


class NodeFigures(Record):
    """From the engine's profile of the run's own queries. Null where it has no figure."""

    node: str
    type: str
    rows: int | None = None
    is_exact: bool = Field(
        False,
        description="Otherwise the engine may have applied later nodes' conditions early, and "
        "`rows` counts only what it let through here.",
    )
    seconds: float | None = Field(
        None,
        description="The engine's time: on DuckDB added up over threads, on Spark as it passed.",
    )
    timed_with: str | None = Field(
        None, description="The engine merged this node into that one, whose time includes it."
    )


class Outcome(Record):
    problems: list[Remark] = []
    notices: list[Remark] = []
    outputs: list[Written] = []
    nodes: list[NodeFigures] = []

    @classmethod
    def saying(cls, message: str) -> Self:
        return cls(problems=[Remark(message=message)])


class Instructions(Record):
    """All that a worker needs besides the flow, fixed when the run is queued."""

    flow_name: str
    values: list[UsedValue] = []
    uploads: dict[str, str] = {}  # by variable: the file's path within the folder of uploads
    engine: Engine = "duckdb"
    until: str | None = None
    write: bool = True
    retries: int = 0
    retry_minutes: int = 0
    webhook: str | None = None

    @property
    def given(self) -> dict[str, Any]:
        return {used.name: used.value for used in self.values if used.source == "given"}


class Run(Outcome):
    id: int
    flow: str
    flow_name: str
    version: int | None = Field(description="Null for a run of the draft, from the designer.")
    origin: Origin = Field(description="`manual` is a schedule that someone ran by hand.")
    started_by: str = Field(description="A user, or the name of a schedule.")
    schedule: int | None
    attempt: int = Field(description="From 1. Each retry is a run of its own.")
    state: RunStatus
    is_over: bool
    is_stopping: bool
    values: list[UsedValue]
    engine: Engine
    until: str | None
    write: bool
    queued_at: datetime
    not_before: datetime
    started_at: datetime | None
    ended_at: datetime | None
    seconds: float | None
    activity: str | None = Field(description="What it is doing, or did last.")
    node: str | None
    progress: float = Field(description="From 0 to 1.")
    targets: Literal["unchanged", "changed", "unknown"] = Field(
        description="Unknown while it commits, and if it ended in the middle of that."
    )
    alert: str | None = Field(description="What became of the webhook for its failure.")
