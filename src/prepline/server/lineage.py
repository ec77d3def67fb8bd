"""The route of a column's lineage."""

from collections.abc import Iterator

from fastapi import APIRouter

from prepline.flow.node import split_port
from prepline.plan.expand import INSIDE
from prepline.preview.lineage import ColumnAt, Lineage, lineage
from prepline.server.access import needs
from prepline.server.context import TheFlow, TheStudio, TheUser, tried
from prepline.server.messages import Message, TriedValues

router = APIRouter(prefix="/api/flow")


class LineageWanted(Message):
    node: str
    column: str
    variables: TriedValues


class LineageBadge(Message):
    text: str
    is_value: bool  # otherwise the node only uses the column, or hides what it does


class LineageView(Message):
    lineage: Lineage
    badges: dict[str, LineageBadge]  # for each node of the canvas that it passes
    wires: list[list[str]]  # each as its port and the node that it feeds


@router.post("/lineage")
@needs("viewer")
def column_lineage(
    wanted: LineageWanted, flow: TheFlow, studio: TheStudio, user: TheUser
) -> LineageView:
    values = tried(user, flow, wanted.variables)
    found = lineage(flow, wanted.node, wanted.column, variables=values, previewer=studio.previewer)
    return LineageView(lineage=found, badges=_badges(found), wires=list(map(list, _wires(found))))


def _card(reference: str) -> str:
    return split_port(reference)[0].partition(INSIDE)[0]


def _badges(found: Lineage) -> dict[str, LineageBadge]:
    names: dict[str, dict[str, None]] = {}
    for link in (*found.comes_from, *found.feeds):
        names.setdefault(_card(link.node), {})[link.column] = None
    badges = {card: LineageBadge(text=", ".join(own), is_value=True) for card, own in names.items()}
    for use in found.used_by:
        if use.node not in badges:
            badges[_card(use.node)] = LineageBadge(text=use.words, is_value=False)
    for link in (*found.comes_from, *found.feeds):
        if link.how == "hidden":
            badges[_card(link.node)] = LineageBadge(text="Hides the way", is_value=False)
    return badges


def _wires(found: Lineage) -> Iterator[tuple[str, str]]:
    links = (*found.comes_from, *found.feeds)
    ends: list[tuple[ColumnAt, str]] = [(use.of, use.node) for use in found.used_by]
    ends += [(origin, link.node) for link in links for origin in link.inputs]
    yield from dict.fromkeys((origin.node, _card(node)) for origin, node in ends)
