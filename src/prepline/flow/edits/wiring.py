"""Edits that add, wire and delete nodes."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from prepline.errors import PreplineError, unknown
from prepline.flow import layout
from prepline.flow.edits.canvas import leave_groups
from prepline.flow.edits.configure import SetSettings
from prepline.flow.edits.draft import Change, Draft, Point, Slot, slots_of, unused_name
from prepline.flow.edits.names import follow_input
from prepline.flow.edits.starters import fill_gaps, suggested_name
from prepline.flow.node import split_port
from prepline.operators.registry import operator_class


class Wire(BaseModel):
    source: str = Field(description="`node` or `node.port`.")
    node: str
    slot: str = Field(description="The setting of `node` that names the source.")


class AddNode(Change):
    """A new node, fed by the ports in `after`, or put into the wire `onto`."""

    op: Literal["add_node"]
    type: str
    settings: dict[str, Any] = Field(default_factory=dict)
    after: list[str] = Field(default_factory=list)
    onto: Wire | None = None
    at: Point | None = None

    def apply(self, draft: Draft) -> None:
        slots = slots_of(operator_class(self.type))
        if self.onto and not slots:
            raise PreplineError(f"a {self.type} node takes no input, so it cannot go on a wire.")
        sources = [self.onto.source] if self.onto else list(self.after)
        if len(sources) == 1 and (len(slots) > 1 or self.type == "combine"):
            sources += _only_other_end(draft, sources[0], self.onto.node if self.onto else None)
        moved = [self.onto] if self.onto else []
        fill_gaps(draft, _add(draft, {"type": self.type, **self.settings}, sources, moved, self.at))


class InsertNodes(Change):
    """A chain of new nodes after a port. All that the port fed is then fed by the last of them."""

    op: Literal["insert_nodes"]
    after: str
    nodes: list[dict[str, Any]] = Field(description="Each one's settings, without its input.")

    def apply(self, draft: Draft) -> None:
        source = self.after
        for settings in self.nodes:
            moved = [
                Wire(source=source, node=name, slot=str(wire.location[0]))
                for name, wire in draft.wires_from(split_port(source)[0])
                if wire.text == source
            ]
            unrenamed = {key: value for key, value in settings.items() if key != "rename"}
            source = _add(draft, unrenamed, [source], moved, None)
            if "rename" in settings:  # apart, so that the nodes below follow it
                renaming = {"rename": settings["rename"]}
                SetSettings(op="set_settings", node=source, settings=renaming).apply(draft)


class Connect(Change, Wire):
    op: Literal["connect"]

    def apply(self, draft: Draft) -> None:
        graph = draft.snapshot().graph
        if problem := graph.problem_with(self.source):
            raise PreplineError(problem)
        slot = _slot(draft, self.node, self.slot)
        if self.node in graph.above(split_port(self.source)[0]):
            raise PreplineError(
                f'"{self.node}" feeds "{self.source}", so this wire would make a loop.'
            )
        _plug(draft.settings(self.node), slot, self.source)
        fill_gaps(draft, self.node)


class Disconnect(Change, Wire):
    op: Literal["disconnect"]

    def apply(self, draft: Draft) -> None:
        _unplug(draft.settings(self.node), _slot(draft, self.node, self.slot).name, self.source)


class DeleteNodes(Change):
    """A deleted node that had one input hands it on to the nodes that it fed."""

    op: Literal["delete_nodes"]
    nodes: list[str]

    def apply(self, draft: Draft) -> None:
        positions = draft.positions
        for name in dict.fromkeys(self.nodes):
            inputs = [wire.text for wire in draft.node(name).inputs]
            for other, wire in list(draft.wires_from(name)):
                slot = str(wire.location[0])
                if len(inputs) == 1 and wire.text == name:
                    follow_input(draft, other, name, inputs[0])
                else:
                    _unplug(draft.settings(other), slot, wire.text)
            del draft.nodes[name], positions[name]
        leave_groups(draft, self.nodes)


def _add(
    draft: Draft, settings: dict[str, Any], sources: list[str], moved: list[Wire], at: Point | None
) -> str:
    """Add a node that reads `sources` and takes over the wires in `moved`."""
    slots = slots_of(operator_class(str(settings.get("type"))))
    before, positions = draft.snapshot(), draft.positions
    for source in sources:
        if problem := before.graph.problem_with(source):
            raise PreplineError(problem)
    wired: dict[str, Any] = {"type": settings["type"]}
    waiting = list(slots)
    parents = []
    for source in sources:
        if waiting:
            _plug(wired, waiting[0] if waiting[0].takes_many else waiting.pop(0), source)
            parents.append(split_port(source)[0])
    name = unused_name(suggested_name(settings), draft.nodes)

    fed = [wire.node for wire in moved if wire.node in positions]
    beside = [positions[parent] for parent in parents]
    if fed:
        left = at[0] if at else max(x for x, _ in beside) + layout.COLUMN
        _make_room(positions, before.graph.below(*fed), left + layout.COLUMN)
    taken = positions.values()
    positions[name] = layout.free_place(at, taken) if at else layout.place_after(beside, taken)

    order = list(draft.nodes)
    last = max(parents, key=order.index) if moved else None
    draft.put_node(name, wired | settings, after=last)
    for wire in moved:
        follow_input(draft, wire.node, wire.source, name, wire.slot)
    return name


def _make_room(positions: dict[str, Point], nodes: list[str], left: int) -> None:
    shift = max(0, left - min(positions[name][0] for name in nodes))
    for name in nodes:
        positions[name] = (positions[name][0] + shift, positions[name][1])


def _only_other_end(draft: Draft, source: str, fed: str | None) -> list[str]:
    """Where just one other branch leads nowhere yet, it is what a second input wants."""
    flow = draft.snapshot()
    own = [name for name in (split_port(source)[0], fed) if name in flow.nodes]
    related = flow.graph.below(*own)
    ends = [
        name
        for name, node in flow.nodes.items()
        if not flow.graph.children[name]
        and name not in related
        and node.settings.get("type") != "output"
    ]
    return ends if len(ends) == 1 else []


def _slot(draft: Draft, node: str, name: str) -> Slot:
    slots = {slot.name: slot for slot in slots_of(draft.node(node).kind)}
    if name not in slots:
        raise PreplineError(unknown("input", name, slots), node=node)
    return slots[name]


def _plug(settings: dict[str, Any], slot: Slot, source: str) -> None:
    present = settings.get(slot.name)
    if not slot.takes_many:
        settings[slot.name] = source
    elif slot.is_named:
        named = present if isinstance(present, dict) else {}
        settings[slot.name] = named | {unused_name("input", named): source}
    elif not isinstance(present, list):
        settings[slot.name] = [source]
    elif source not in present:
        present.append(source)


def _unplug(settings: dict[str, Any], slot: str, source: str) -> None:
    present = settings.get(slot)
    if isinstance(present, list) and source in present:
        present.remove(source)
    if isinstance(present, dict):
        settings[slot] = {name: wire for name, wire in present.items() if wire != source}
    if settings.get(slot) in (source, [], {}):
        del settings[slot]
