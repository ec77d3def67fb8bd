"""The text of several parts, united by column name."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.connectors.readers import stacking
from prepline.connectors.readers.parts import Part, Scan
from prepline.engines.duckdb import DuckDB

Run = tuple[Scan, list[int]]  # neighbours that the engine reads as one, by their places


def runs_of(parts: Sequence[Part], first: int | None) -> list[Run]:
    """With `first`, only as many parts as are sure to hold that many rows."""
    scans: list[Scan] = []
    rows = 0
    for part in parts:
        if first is None or rows < first or not scans:
            scans.append(part.scan(first))
            rows += part.sampled_rows

    def likeness(place: int) -> object:
        part, scan = parts[place], scans[place]
        if not scan.function or (first is None and len(parts) > 1 and not part.can_share_a_scan()):
            return place
        cells = [part.cell(index) for index in range(len(part.names))] if part.origins else None
        return scan, part.habit, part.names, cells

    runs = [list(run) for _, run in groupby(range(len(scans)), likeness)]
    paths = (tuple(path for place in run for path in scans[place].paths) for run in runs)
    return [(replace(scans[run[0]], paths=p), run) for run, p in zip(runs, paths, strict=True)]


def cells_of(part: Part, united: Mapping[str, str], names: Collection[str]) -> dict[str, exp.Expr]:
    """The part's text for those of these columns that it has."""
    own = ((united[name.lower()], index) for index, name in enumerate(part.names))
    return {name: part.text_of(index) for name, index in own if name in names}


def survey(
    engine: DuckDB,
    parts: Sequence[Part],
    names: Collection[str],
    first: int | None,
    aggregates: list[exp.Expr],
) -> Sequence[Any]:
    """Aggregates over the text of these columns, in about the `first` rows or in all."""
    arms = []
    for scan, places in runs_of(parts, first):
        part = parts[places[0]]
        indexes = {name.lower(): index for index, name in enumerate(part.names)}
        texts = [
            trees.named(trees.null("VARCHAR") if at is None else part.text_of(at), name)
            for name, at in ((name, indexes.get(name.lower())) for name in names)
        ]
        arm = trees.select(texts or [trees.number(0)], scan.rows(first))
        arms.append(arm.where(scan.check.copy(), copy=False) if scan.check else arm)
    return engine.rows(trees.to_sql(trees.select(aggregates, stacking.stacked(arms, None))))[0]
