"""Where a source's rows are: in which file, and how many rows below its header."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from prepline import trees
from prepline.columns import HIDDEN, POSITION
from prepline.connectors.source import Source
from prepline.operators.source import SourceNode
from prepline.plan.builder import Builder
from prepline.plan.planner import Plan
from prepline.plan.step import Step, fingerprint

_LABELS = {"file_column": f"{HIDDEN}file", "sheet_column": f"{HIDDEN}sheet"}


@dataclass(frozen=True)
class Place:
    file: str  # or table. Of a workbook that gives several sheets, also the sheet
    row: int  # from 1, not counting the header or empty rows


@dataclass(frozen=True)
class _Part:
    name: str
    first: int  # the least and the greatest position in it
    last: int
    rows: int


def places(plan: Plan, step: Step, positions: Sequence[int]) -> list[Place]:
    parts = plan.workspace.remember(("parts", step.fingerprint), lambda: _parts(plan, step))
    starts = [part.first for part in parts]
    own = [parts[bisect_right(starts, position) - 1] for position in positions]
    pairs = list(zip(own, positions, strict=True))
    if all(part.last - part.first + 1 == part.rows for part in own):
        return [Place(part.name, position - part.first + 1) for part, position in pairs]
    # A database's positions have gaps where rows were deleted.
    counts = (trees.call("count_if", trees.column(POSITION).between(p.first, n)) for p, n in pairs)
    (numbers,) = plan.executor.rows(step.relation.select(*counts), step)
    return [Place(part.name, number) for part, number in zip(own, numbers, strict=True)]


def _parts(plan: Plan, step: Step) -> list[_Part]:
    assert step.source
    shown, labels = step.source.shown, list[exp.Expr]()
    if step.source.part_count > 1:
        step, labels = _with_labels(plan, step), list(map(trees.column, _LABELS.values()))
    position = trees.column(POSITION)
    measures = [exp.Min(this=position), exp.Max(this=position.copy()), trees.count_rows()]
    query = step.relation.select(*measures, *labels).group_by(*labels)
    return [
        _Part(", sheet ".join(filter(None, names)) or shown, first, last, rows)
        for first, last, rows, *names in sorted(plan.executor.rows(query, step))
    ]


def _with_labels(plan: Plan, step: Step) -> Step:
    """The same source, with a column for each row's file and sheet."""
    assert isinstance(step.operator, SourceNode)
    node = Builder(plan, step.node, {}, matches_only=False)
    source: Source = step.operator.model_copy(update=_LABELS).build(node, step.port)
    relation = replace(step.relation, columns=source.columns)
    key = fingerprint(source.identity)
    return replace(step, relation=relation, source=source, table=None, fingerprint=key)
