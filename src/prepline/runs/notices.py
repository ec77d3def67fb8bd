"""Leaves out of a run's notices those about source columns that it never uses."""

from collections import defaultdict
from collections.abc import Sequence

from prepline.errors import Notice
from prepline.plan.step import Step, upstream
from prepline.plan.usage import ALL, columns_read


def that_matter(notices: Sequence[Notice], ends: Sequence[Step]) -> list[Notice]:
    if not any(notice.columns for notice in notices):
        return list(notices)
    used = _used_columns(ends)
    return [
        notice
        for notice in notices
        if not notice.columns or used[notice.node] & {name.lower() for name in notice.columns}
    ]


def _used_columns(ends: Sequence[Step]) -> dict[str | None, set[str]]:
    """By node, in lower case: those that reach an end, a guard or a step that reads whole rows."""
    wanted: dict[Step, set[str]] = defaultdict(set, {step: {ALL} for step in ends})
    used: dict[str | None, set[str]] = defaultdict(set)
    for step in reversed(upstream(ends)):
        needs = step.every_column if ALL in wanted[step] else step.every_column & wanted[step]
        used[step.node] |= needs
        read = {ALL}
        if (own := step.compiled) and not own.kept and not own.depends_on_rows:
            read = own.reads(needs).union(*(columns_read(g.query, [ALL]) for g in own.guards))
        for other in step.inputs:
            wanted[other] |= read
    return used
