"""An open flow as the page draws it."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import Field

from prepline.flow import layout
from prepline.flow.canvas import Group, Note
from prepline.flow.edits.draft import Slot, slots_of
from prepline.flow.edits.wiring import Wire
from prepline.flow.node import Node
from prepline.plan.step import fingerprint
from prepline.server.documents import Saving, Version
from prepline.server.messages import Message, Problem, Said

_ONLY_LOOKS = ("name", "description", "layout", "notes", "groups", "scenarios")


class Card(Message):
    name: str
    type: str
    label: str | None
    summary: str | None = Field(description="Null while its settings have problems.")
    position: tuple[int, int]
    slots: list[Slot] = Field(description="The settings that take wires.")
    inputs: list[Wire]
    ports: list[str] = Field(description='The main port, "", and then the others.')


class KeyOrder(Message):
    """JavaScript moves keys that are whole numbers to the front, so their order is sent too."""

    path: list[str | int]
    keys: list[str]


class Status(Message):
    revision: int
    saving: Saving
    trouble: Said | None
    is_from_disk: bool


class FlowView(Status):
    name: str
    logic: str = Field(description="Changes only when an edit can have changed some rows.")
    can_undo: bool
    can_redo: bool
    data: dict[str, Any] = Field(description="The file's contents. Every scalar is text.")
    key_orders: list[KeyOrder]
    cards: list[Card]
    notes: dict[str, Note]
    groups: dict[str, Group]
    problems: list[Problem] = Field(description="Those that belong to no node.")
    added: list[str] = Field(description="The nodes that this edit added.")


def status_of(version: Version) -> Status:
    return Status(**{name: getattr(version, name) for name in Status.model_fields})


def view_of(version: Version, added: Sequence[str] = ()) -> FlowView:
    flow = version.flow
    places = layout.positions(flow)
    data = {key: value for key, value in flow.data.items() if key != "layout"}
    return FlowView(
        **dict(status_of(version)),
        name=flow.name,
        logic=fingerprint([value for key, value in data.items() if key not in _ONLY_LOOKS]),
        can_undo=version.can_undo,
        can_redo=version.can_redo,
        data=data,
        key_orders=list(_key_orders(data, ())),
        cards=[_card(name, node, places[name]) for name, node in flow.nodes.items()],
        notes=flow.header.notes or {},
        groups=flow.header.groups or {},
        problems=[Problem.of(problem) for problem in flow.header_problems],
        added=list(added),
    )


def _card(name: str, node: Node, position: layout.Point) -> Card:
    label = node.settings.get("label")
    return Card(
        name=name,
        type=str(node.settings.get("type", "")),
        label=label if isinstance(label, str) else None,
        summary=node.operator.summary() if node.operator else None,
        position=position,
        slots=list(slots_of(node.kind)),
        inputs=[Wire(source=w.text, node=name, slot=str(w.location[0])) for w in node.inputs],
        ports=["", *(node.kind.other_ports if node.kind else ())],
    )


def _key_orders(value: Any, path: tuple[str | int, ...]) -> Iterator[KeyOrder]:
    if isinstance(value, dict) and any(map(str.isdigit, value)):
        yield KeyOrder(path=list(path), keys=list(value))
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict | list):
            yield from _key_orders(item, (*path, key))
