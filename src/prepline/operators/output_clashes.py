"""Outputs that cannot both be written by one run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from prepline.connectors.target import Target
from prepline.errors import PreplineError
from prepline.operators.output import Output


@dataclass(frozen=True, eq=False)
class Destination:
    node: str
    output: Output
    target: Target


def clashes(in_order: Sequence[Destination]) -> Iterator[PreplineError]:
    by_node = {one.node: one for one in in_order}
    stores: dict[str, list[Destination]] = {}
    for one in in_order:
        sharing = stores.setdefault(one.target.store, [])
        if earlier := next((other for other in sharing if _would_undo(one, other)), None):
            yield PreplineError(
                f'overwriting "{one.target.name}" would undo what "{earlier.node}" writes to it. '
                "Give one of them another target, use the mode append, or set their `order`.",
                node=one.node,
                setting="mode",
            )
        sharing.append(one)
        parent = by_node.get(one.output.parent.output) if one.output.parent else None
        if parent and not _commit_together(one.target, parent.target):
            yield PreplineError(
                f'"{one.target.name}" and "{parent.target.name}" cannot be written all or nothing. '
                "Put parents and children in one database.",
                node=one.node,
                setting="parent",
            )


def _commit_together(one: Target, other: Target) -> bool:
    are_files = one.fits_rows and other.fits_rows
    return are_files or one.store == other.store


def _would_undo(later: Destination, earlier: Destination) -> bool:
    is_meant = earlier.output.order is not None and earlier.output.order != later.output.order
    # Without a name, a sheet is the first one, which the earlier output may have just made.
    may_be_same_sheet = bool(earlier.output.sheet and not later.output.sheet)
    is_same = earlier.target.name.casefold() == later.target.name.casefold() or may_be_same_sheet
    return later.output.mode == "overwrite" and is_same and not is_meant
