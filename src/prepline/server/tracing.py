"""Traces the rows that are selected in the results pane."""

from typing import Literal, Self

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from prepline.preview.trace import trace_shown
from prepline.preview.trace.answer import Direction, Trace, TracedRows
from prepline.preview.trace.places import Place as SourcePlace
from prepline.server.access import needs
from prepline.server.messages import ColumnInfo, Message, Said
from prepline.server.results import Place, TheResult, while_wanted
from prepline.server.results_messages import for_cells

router = APIRouter(prefix="/api/results")


class TraceWanted(BaseModel):
    rows: tuple[Place, Place] = Field(description="The first and the last, from 0.")
    direction: Direction
    reference: str = Field(description="The port that is shown, before any pending changes.")


class RowsOnPath(Message):
    node: str
    count: int
    columns: list[ColumnInfo]
    rows: list[list[str | None]]
    places: list[SourcePlace]
    is_output: bool

    @classmethod
    def of(cls, found: TracedRows) -> Self:
        return cls(
            node=found.node,
            count=found.count,
            columns=list(map(ColumnInfo.of, found.columns)),
            rows=for_cells(found.text_rows()),
            places=list(found.places),
            is_output=found.is_output,
        )


class StopOnPath(Message):
    node: str
    kind: Literal["dropped", "hidden", "broken"]
    message: Said
    rows: RowsOnPath | None


class TraceView(Message):
    direction: Direction
    statement: str
    start: RowsOnPath
    ends: list[RowsOnPath]
    stops: list[StopOnPath]
    path: dict[str, int]

    @classmethod
    def of(cls, found: Trace) -> Self:
        stops = [
            StopOnPath(
                node=stop.node,
                kind=stop.kind,
                message=stop.message,
                rows=RowsOnPath.of(stop.rows) if stop.rows else None,
            )
            for stop in found.stops
        ]
        return cls(
            direction=found.direction,
            statement=found.statement,
            start=RowsOnPath.of(found.start),
            ends=list(map(RowsOnPath.of, found.ends)),
            stops=stops,
            path=found.path,
        )


@router.post("/{key}/trace")
@needs("runner")
async def trace_rows(request: Request, result: TheResult, wanted: TraceWanted) -> TraceView:
    rows = range(wanted.rows[0], wanted.rows[1] + 1)
    return await while_wanted(
        request, lambda: TraceView.of(trace_shown(result, rows, wanted.direction, wanted.reference))
    )
