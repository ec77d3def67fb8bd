"""One answer to a preview: some rows, and how true they are."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from prepline.columns import Column
from prepline.errors import Notice
from prepline.operators.base import Display
from prepline.preview.spelling import text_rows

if TYPE_CHECKING:
    import pyarrow as pa

Fidelity = Literal["exact", "subset", "partial"]
# What follows an answer: nothing, a better answer by itself, or the exact one if it is asked for.
Next = Literal["nothing", "computing", "on_request"]


@dataclass(frozen=True)
class Reading:
    """How much of one source an answer was computed from."""

    node: str
    rows: int | None  # None: all of them
    of_rows: int | None = None  # the source's size, which may be an estimate
    read_at: datetime | None = None  # for a database


@dataclass(frozen=True)
class Preview:
    node: str  # `node` or `node.port`
    table: "pa.Table"  # at most `limit` rows
    columns: tuple[Column, ...]
    fidelity: Fidelity
    row_count: int | None  # the real count, for an exact answer only
    order_provisional: bool = False
    types_provisional: bool = False
    statement: str = ""  # the fidelity in plain words, such as "Real rows, counting the rest"
    next: Next = "nothing"
    readings: tuple[Reading, ...] = ()
    # For an exact answer: the rows that leave by each port. The main port's name is "".
    port_counts: dict[str, int] = field(default_factory=dict)
    why_empty: str | None = None
    notices: tuple[Notice, ...] = ()
    display: Display | None = None  # a chart, an image or HTML
    seconds: float = 0.0

    def text_rows(self) -> list[list[str | None]]:
        """The rows with each value as text, or None for null."""
        return text_rows(self.table)
