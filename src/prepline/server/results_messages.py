"""What the results pane asks for over its socket, and what it is told. Every value is text."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field

from prepline.operators.base import Display
from prepline.preview.answer import Fidelity, Next
from prepline.preview.changes import Change
from prepline.preview.previewer import DEFAULT_LIMIT
from prepline.preview.result import Result
from prepline.server.messages import ColumnInfo, Message, Problem, TriedValues

Side = Literal["input", "output"]
# Only what fills the screen comes with an answer. The page asks for the rest as it scrolls.
FIRST_ROWS, FIRST_COLUMNS = 100, 40
MOST_CHARACTERS_IN_A_CELL = 300
_CONFINED = f", of which viewers see the first {DEFAULT_LIMIT:,}"
_CHART_WITHHELD = (
    f"this chart is not drawn, because it holds more than the {DEFAULT_LIMIT:,} rows that viewers "
    "see. To see it, ask an admin for the runner role."
)


class Question(BaseModel):
    flow: str
    node: str = Field(description="The selected node. Its `scan` holds for its inputs too.")
    reference: str = Field(description="The port to show: one of the node's, or one that it reads.")
    variables: TriedValues
    changes: list[Change]
    is_exact: bool = Field(False, description="Compute the exact answer, whatever it takes.")


class Ask(BaseModel):
    """Replaces the side's last question. With no question, it only cancels that one."""

    id: int
    side: Side
    question: Question | None = None


class DatabaseRead(Message):
    node: str
    at: datetime


class Answer(Message):
    kind: Literal["answer"] = "answer"
    key: str = Field(description="Names this answer in requests for more of it.")
    columns: list[ColumnInfo]
    first_rows: list[list[str | None]]
    held: int = Field(description="The rows that the server has at hand.")
    reach: int = Field(description="The rows that paging is known to reach.")
    fidelity: Fidelity
    statement: str
    next: Next
    row_count: int | None
    types_provisional: bool
    port_counts: dict[str, int]
    why_empty: str | None
    notices: list[Problem]
    databases: list[DatabaseRead]
    display: Display | None
    seconds: float

    @classmethod
    def of(cls, result: Result, key: str) -> Self:
        preview = result.preview
        is_cut_short = result.is_confined and (preview.row_count or 0) > result.held
        # A chart's description holds its rows, which can be more than those of the preview.
        is_chart = bool(preview.display and preview.display.kind == "chart")
        is_full = preview.row_count is None and result.held == DEFAULT_LIMIT
        draws_too_much = is_chart and (is_cut_short or (result.is_confined and is_full))
        notices = [Problem.of(notice) for notice in preview.notices]
        if draws_too_much:
            notices.insert(0, Problem(message=_CHART_WITHHELD, node=preview.node))
        corner = preview.table.select(range(min(len(preview.columns), FIRST_COLUMNS)))
        return cls(
            key=key,
            columns=[ColumnInfo.of(column) for column in preview.columns],
            first_rows=for_cells(result.as_text(corner.slice(0, FIRST_ROWS))),
            held=result.held,
            reach=result.held if result.is_all_held else preview.row_count or result.held,
            fidelity=preview.fidelity,
            statement=preview.statement + (_CONFINED if is_cut_short else ""),
            next=preview.next,
            row_count=preview.row_count,
            types_provisional=preview.types_provisional,
            port_counts=preview.port_counts,
            why_empty=preview.why_empty,
            notices=notices,
            databases=[
                DatabaseRead(node=r.node, at=r.read_at) for r in preview.readings if r.read_at
            ],
            display=None if draws_too_much else preview.display,
            seconds=preview.seconds,
        )


class Changes(Message):
    kind: Literal["changes"] = "changes"
    summaries: list[str]
    columns: dict[str, int] = Field(description="Each staged column, with its change's place.")


class Progress(Message):
    kind: Literal["progress"] = "progress"
    share: float | None


class Finished(Message):
    kind: Literal["finished"] = "finished"
    reach: int


class Failed(Message):
    kind: Literal["failed"] = "failed"
    problems: list[Problem]
    changes: list[int] = Field(description="The places of the pending changes at fault.")


News = Annotated[Answer | Changes | Progress | Finished | Failed, Field(discriminator="kind")]


class Reply(Message):
    id: int
    side: Side
    news: News


def for_cells(rows: list[list[str | None]]) -> list[list[str | None]]:
    """With no more of a long value than a cell could show."""
    return [list(map(shortened, row)) for row in rows]


def shortened(value: str | None) -> str | None:
    most = MOST_CHARACTERS_IN_A_CELL
    return f"{value[:most]}…" if value and len(value) > most else value
