"""What a run reports, while it works and when it is done."""

from dataclasses import dataclass, field

from prepline.connectors.target import Counts, Mode
from prepline.errors import Notice, plural


@dataclass(frozen=True)
class Progress:
    """A step has begun. The job that runs it knows how far its current query is."""

    text: str
    node: str | None
    done: int
    total: int
    is_commit: bool = False  # targets may change from here on


@dataclass(frozen=True)
class OutputResult:
    node: str
    target: str
    mode: Mode
    rows: int  # that reached the output
    counts: Counts

    def __str__(self) -> str:
        if self.mode in ("overwrite", "append") and not self.counts.skipped:
            verb = "written" if self.mode == "overwrite" else "appended"
            return f"{plural(self.rows, 'row')} {verb} to {self.target}"
        parts = [f"{count:,} {what}" for what, count in vars(self.counts).items() if count]
        note = " (no match)" if self.counts.skipped and not self.counts.unchanged else ""
        return f"{', '.join(parts) or 'no rows changed'}{note} in {self.target}"


@dataclass(frozen=True)
class RunResult:
    outputs: list[OutputResult]  # in the order in which they were written
    notices: list[Notice]
    is_written: bool  # otherwise the outputs say what would have been
    row_counts: dict[str, int] = field(default_factory=dict)  # of the outputs, or the last node
    seconds: float = 0.0
    engine: str = "duckdb"
