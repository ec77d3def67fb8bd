"""Where nodes stand on the canvas: left to right, each chain on a row of its own."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator

from prepline.flow.document import Flow
from prepline.flow.graph import Graph

Point = tuple[int, int]
CARD_WIDTH, CARD_HEIGHT = 176, 80
COLUMN, ROW = 224, 120


def arrange(flow: Flow) -> dict[str, Point]:
    """A place for every node, whatever the flow's `layout` says."""
    columns = _columns(flow.graph)
    rows: dict[str, int] = {}
    next_free: dict[int, int] = defaultdict(int)
    for name in _chain_by_chain(flow):
        beside = next((rows[p] for p in flow.graph.parents[name] if p in rows), None)
        if beside is None:  # a chain starts below all that lies in its way
            ahead = range(columns[name], columns[_next_meeting(flow.graph, name)] + 1)
            beside = max((next_free[column] for column in ahead), default=0)
        rows[name] = max(beside, next_free[columns[name]])
        next_free[columns[name]] = rows[name] + 1
    return {name: (columns[name] * COLUMN, rows[name] * ROW) for name in flow.nodes}


def positions(flow: Flow) -> dict[str, Point]:
    """The flow's own layout, with a place found for each node that it leaves out."""
    placed = {
        name: (round(x), round(y))
        for name, (x, y) in (flow.header.layout or {}).items()
        if name in flow.nodes and math.isfinite(x + y)
    }
    if not placed:
        return arrange(flow)
    for name in flow.graph.order:
        if name not in placed:
            parents = [placed[parent] for parent in flow.graph.parents[name] if parent in placed]
            placed[name] = place_after(parents, placed.values())
    return {name: placed[name] for name in flow.nodes}


def place_after(parents: list[Point], taken: Collection[Point]) -> Point:
    """Right of these nodes, or in the first column if there are none."""
    if parents:
        return free_place((max(x for x, _ in parents) + COLUMN, parents[0][1]), taken)
    return free_place(min(taken, default=(0, 0)), taken)


def free_place(wanted: Point, taken: Collection[Point]) -> Point:
    """The first place at or below this one where a card covers no other."""
    x, y = wanted
    for other in sorted(y for other_x, y in taken if abs(other_x - x) < CARD_WIDTH):
        if abs(other - y) < CARD_HEIGHT:
            y = other + ROW
    return x, y


def _columns(graph: Graph) -> dict[str, int]:
    columns: dict[str, int] = {}
    for name in graph.order:
        columns[name] = max((columns.get(p, -1) for p in graph.parents[name]), default=-1) + 1
    for name in reversed(graph.order):  # a side branch moves up to where it is needed
        if graph.children[name]:
            columns[name] = max(columns[name], min(columns[c] for c in graph.children[name]) - 1)
    return columns


def _next_meeting(graph: Graph, name: str) -> str:
    """The last node of the chain that starts here, before it meets another."""
    seen = {name}
    while children := graph.children[name]:
        if len(graph.parents[children[0]]) > 1 or children[0] in seen:
            break
        name = children[0]
        seen.add(name)
    return name


def _chain_by_chain(flow: Flow) -> Iterator[str]:
    """Depth first from each end, inputs first."""
    graph, seen = flow.graph, set[str]()
    ends = [name for name in flow.nodes if not graph.children[name]]
    waiting = [(name, False) for name in reversed([*ends, *flow.nodes])]
    while waiting:
        name, is_ready = waiting.pop()
        if is_ready:
            yield name
        elif name not in seen:
            seen.add(name)
            waiting += [(name, True), *((p, False) for p in reversed(graph.parents[name]))]
