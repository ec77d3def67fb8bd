"""What the planner needs from anything that can be read."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol, TypeVar

from sqlglot import exp

from prepline.columns import Column
from prepline.connectors.crew import Chore, Crew
from prepline.engines.duckdb import DuckDB
from prepline.errors import Notice
from prepline.project import Project

Kept = TypeVar("Kept")
# Fetches some of a table's rows. It gives SQL for each lot, which holds until the next is taken.
Share = Chore[Iterable[str]]


@dataclass(frozen=True)
class Place:
    """A `path` setting with its variables filled in."""

    text: str
    pattern: str  # for `glob`: wildcards that came from a variable's value are escaped
    base: Path  # the folder that it is relative to


class Site(Protocol):
    """What a connector may use."""

    engine: DuckDB
    project: Project
    is_for_previews: bool
    crew: Crew | None

    def remember(self, key: object, make: Callable[[], Kept]) -> Kept:
        """`make()`, once for each key. Put the file's identity in the key."""


class Source(ABC):
    """An opened source. It describes one state of the data, and never changes."""

    # Changes whenever the rows, the settings or the types do.
    identity: str
    columns: tuple[Column, ...]
    shown: str = ""  # the file or table, as messages name it
    # Bytes as stored, or an estimate. It decides what is small enough to read whole.
    size: int
    # The number of rows, where the format knows it or a sample suggests it.
    estimated_rows: int | None = None
    part_count: int = 1  # the files or sheets that its rows are from
    notices: tuple[Notice, ...] = ()
    # Columns whose guessed type has not been checked on every row yet.
    unchecked: frozenset[str] = frozenset()
    may_gain_columns: bool = False  # in rows that have not been looked at yet
    # Slow to scan, so previews gain from a columnar copy.
    is_text: bool = False
    # Asking for a query of it already copies the rows into the engine.
    is_fetched: bool = False
    # For a database, which has no identity of its own: when it was read.
    read_at: datetime | None = None
    # Where the data is missing and no rows stand in for it: a sentence that says what to supply.
    stand_in: str | None = None

    @abstractmethod
    def query(self, used: Collection[str], first: int | None = None) -> exp.Query:
        """All of `columns`, then a BIGINT `POSITION` that rises in the source's own order.

        Only the `used` columns reach a result, so only they need right values, and `POSITION`
        may be constant unless it is one of them. The query must fail on any value of a used,
        unchecked column that does not fit its type, whatever filters follow. With `first`, it
        gives just that many rows from the start, in time that does not depend on the size.
        """

    def filtered(self, used: Collection[str], where: Sequence[exp.Expr]) -> exp.Query:
        """Like `query`. Rows that fail a condition will be dropped anyway, so may be left out."""
        return self.query(used)

    def shares(self, used: Collection[str]) -> list[Share]:
        """For a crew, the `used` columns and `POSITION`. None, if only this machine can read it."""
        return []

    def settle(self, columns: Collection[str]) -> bool:
        """Check these unchecked columns on every row, and say whether any type changed.

        The next opening of the source has the checked types. Raises if a value does not fit a
        declared type.
        """
        return False
