"""What a comparison found."""

from dataclasses import dataclass, field
from typing import Literal

from prepline.columns import Column
from prepline.errors import plural

Change = Literal["changed", "added", "removed"]
Cells = tuple[str | None, ...]


@dataclass(frozen=True)
class RowChange:
    """Values are text or None, one for each of the comparison's `columns`."""

    change: Change
    old: Cells | None
    new: Cells | None
    changed_columns: tuple[str, ...] = ()
    times: int = 1  # how many such rows there are


@dataclass(frozen=True)
class ColumnChange:
    name: str
    old: Column | None  # None if it was added
    new: Column | None  # None if it was dropped

    def __str__(self) -> str:
        if not self.old or not self.new:
            return f'The column "{self.name}" is {"dropped" if self.old else "added"}.'
        old, new = self.old.kind, self.new.kind
        old, new = (self.old.type, self.new.type) if old == new else (old, new)
        return f'The column "{self.name}" was {old} and is {new}.'


@dataclass(frozen=True)
class Comparison:
    added: int
    removed: int
    changed: int
    same: int
    columns: tuple[Column, ...]  # those that both sides have, on which rows are compared
    column_changes: tuple[ColumnChange, ...] = ()
    keys: tuple[str, ...] = ()
    rows: tuple[RowChange, ...] = ()  # at most `limit` of each kind, in the order of their keys
    changed_cells: dict[str, int] = field(default_factory=dict)  # by column
    notices: tuple[str, ...] = ()

    @property
    def differs(self) -> bool:
        return bool(self.added or self.removed or self.changed or self.column_changes)

    @property
    def statement(self) -> str:
        if not self.differs:
            return f"No differences in {plural(self.same, 'row')}"
        counts = f"{self.added:,} added, {self.removed:,} removed, {self.changed:,} changed"
        return f"{counts}, {self.same:,} the same"
