"""What a run needs from anything that can be written.

A run begins a transaction on each store before it reads anything, stages every write, and only
then commits. What all targets share is done before they see a row: see `fitting` and `changes`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, TypeVar

from prepline.columns import Column
from prepline.connectors.source import Source
from prepline.errors import PreplineError

Mode = Literal["overwrite", "append", "update", "upsert", "delete"]
KEYED_MODES = ("update", "upsert", "delete")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Field:
    """A column that a target already has."""

    name: str
    # The DuckDB type that holds just what this column does. A value that a cast to it would
    # change is refused. None where the column takes any value as it is.
    type: str | None
    declared: str | None = None  # the type as the target spells it, for messages
    most_characters: int | None = None
    second_places: int | None = None  # digits kept after the point of a time or timestamp


class Rows(Protocol):
    def run(self, action: Callable[[str], Result]) -> Result:
        """Call `action` with a SELECT for the engine that gives the rows, in their order."""


@dataclass(frozen=True)
class Write:
    """One output's rows, checked: they fit the target, and no two update one key."""

    target: "Target"
    mode: Mode
    # With the target's own names, and its types where it has any. For `delete`, just the keys.
    columns: tuple[Column, ...]
    rows: Rows
    keys: tuple[str, ...] = ()  # a row with a null key matches nothing
    only_changed: bool = False  # leave a matched row alone if its values are the same
    # A column whose value the target makes up for an inserted row that has none.
    generated_key: str | None = None


@dataclass(frozen=True)
class Counts:
    inserted: int = 0
    updated: int = 0  # rows of the target
    deleted: int = 0  # rows of the target; an overwritten file's are not counted
    skipped: int = 0  # rows of the output that an update or delete found no match for
    unchanged: int = 0  # rows of the target that `only_changed` left alone


@dataclass(frozen=True)
class Staged:
    counts: Counts
    # For a write with a `generated_key`: that column's value in the target for each of the rows,
    # in their order, and None for a skipped one.
    keys: Sequence[Any] = ()


class PartlyCommitted(PreplineError):
    """A store of several files changed some of them, and could not take that back."""

    def __init__(self, message: str, changed: Sequence[str]) -> None:
        super().__init__(message)
        self.changed = changed


class Transaction(ABC):
    """All that one run changes in one store. It holds the store's lock until it is closed."""

    @abstractmethod
    def stage(self, write: Write) -> Staged:
        """Do all of a write that can be undone. It sees the writes staged before it."""

    def prepare(self) -> None:  # noqa: B027 - a store may have nothing to check
        """Check all that could still make the commit fail. No store has committed yet."""

    @abstractmethod
    def commit(self) -> None:
        """Make every staged write visible at once."""

    def undo(self) -> bool:
        """Take back a commit, and say whether that worked."""
        return False

    @abstractmethod
    def close(self) -> None:
        """Abort whatever is not committed, and release the lock. Never raises."""


class Target(ABC):
    """A table, file or sheet. Making one reads, locks and creates nothing.

    Its methods, and those of its transaction, raise `PreplineError` for whatever goes wrong.
    """

    # Staging changes nothing that a source reads, so the rows may be computed as they are written.
    # Otherwise all rows of all outputs are computed before the first is staged.
    stages_aside: ClassVar[bool] = False
    # Its transaction calls `fitting.fitted` itself, because only it knows what the rows will meet.
    fits_rows: ClassVar[bool] = False

    name: str  # as messages spell it, with no secret: `shop.sqlite, table orders`
    store: str  # the same for all targets that share a lock and a transaction

    @abstractmethod
    def begin(self) -> Transaction:
        """Lock the store against other runs. Sources must still be able to read it."""

    @abstractmethod
    def fields(self, mode: Mode) -> Sequence[Field] | None:
        """The columns that a write must fit, or None if the write defines them."""

    @abstractmethod
    def current(self) -> Source | None:
        """The committed rows, for a preview of the changes. None if there is no such target yet."""
