"""What a trace found."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from prepline.columns import Column
from prepline.preview.spelling import text_rows
from prepline.preview.trace.places import Place

if TYPE_CHECKING:
    import pyarrow as pa

Direction = Literal["back", "forward"]


@dataclass(frozen=True)
class TracedRows:
    """The rows of one node that lie on the path."""

    node: str  # `node` or `node.port`
    count: int
    columns: tuple[Column, ...]
    table: "pa.Table"  # the first of them, at most `limit`
    places: tuple[Place, ...] = ()  # at a source: one for each row of `table`
    is_output: bool = False

    def text_rows(self) -> list[list[str | None]]:
        """The rows with each value as text, or None for null."""
        return text_rows(self.table)


@dataclass(frozen=True)
class Stop:
    """A node at which rows are dropped, or beyond which they cannot be followed."""

    node: str
    kind: Literal["dropped", "hidden", "broken"]
    message: str
    rows: TracedRows | None = None  # those that were dropped


@dataclass(frozen=True)
class Trace:
    direction: Direction
    start: TracedRows
    # Back: the sources' rows. Forward: those of the outputs, and of nodes that feed nothing.
    ends: tuple[TracedRows, ...]
    stops: tuple[Stop, ...]
    path: dict[str, int]  # each `node` or `node.port` on the way, inputs first, with its rows
    statement: str  # the outcome in one sentence
