"""Copy and paste. The clipboard holds a flow's text, so a file's nodes can be pasted too."""

from typing import Literal

from prepline.errors import PreplineError
from prepline.flow import layout
from prepline.flow.document import FORMAT_VERSION, Flow
from prepline.flow.edits.draft import Change, Draft, Point, unused_name, variables_named
from prepline.flow.edits.names import RenameNode
from prepline.flow.node import split_port
from prepline.flow.yaml_file import read_yaml


class Paste(Change):
    """Add the nodes in this text under unused names, with the variables that the flow lacks."""

    op: Literal["paste"]
    text: str
    at: Point | None = None

    def apply(self, draft: Draft) -> None:
        target = draft.snapshot()
        pasted = Draft(_read(self.text, target), draft.columns_of)
        for name in list(pasted.nodes):
            if name.lower() in map(str.lower, draft.nodes):
                new = unused_name(name, [*draft.nodes, *pasted.nodes])
                RenameNode(op="rename_node", node=name, name=new).apply(pasted)
        places = pasted.positions
        left, top = (min(place[axis] for place in places.values()) for axis in (0, 1))
        below = max((y + layout.ROW for _, y in draft.positions.values()), default=top)
        x, y = self.at or (left, below)
        for name, settings in pasted.nodes.items():
            wanted = (places[name][0] - left + x, places[name][1] - top + y)
            draft.positions[name] = layout.free_place(wanted, draft.positions.values())
            draft.put_node(name, settings)
        for name in pasted.nodes:  # wires to nodes that were not copied hold only where those are
            for wire in reversed(draft.node(name).inputs):
                if split_port(wire.text)[0] not in draft.nodes:
                    del draft.holder(name, wire)[wire.location[-1]]
        for name, variable in pasted.entries("variables").items():
            draft.section("variables").setdefault(name, variable)


def copied(flow: Flow, names: list[str]) -> str:
    """These nodes as a flow of their own."""
    nodes = {name: node for name, node in flow.nodes.items() if name in names}
    used = {name for node in nodes.values() for name in variables_named(node)}
    places = layout.positions(flow)
    data = {
        "prepline": FORMAT_VERSION,
        "variables": {k: v for k, v in (flow.header.variables or {}).items() if k in used},
        "nodes": {name: node.settings for name, node in nodes.items()},
        "layout": {name: places[name] for name in nodes},
    }
    return Flow(data, flow.path).to_text()


def _read(text: str, target: Flow) -> Flow:
    refusal = PreplineError("the clipboard holds no nodes. Copy some from a canvas first.")
    try:
        data = read_yaml(text)
    except PreplineError:
        raise refusal from None
    if not (isinstance(data, dict) and isinstance(data.get("nodes"), dict) and data["nodes"]):
        raise refusal
    return Flow({"prepline": FORMAT_VERSION} | data, target.path)
