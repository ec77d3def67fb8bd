"""A flow's plain data while it is being edited. Its nodes need not be valid."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from prepline.columns import Column
from prepline.errors import PreplineError, unknown
from prepline.flow import layout
from prepline.flow.document import Flow
from prepline.flow.node import Node, read_node, split_port
from prepline.operators.base import Operator
from prepline.settings import Reference, as_written, fields_of, references

# The columns of `node` or `node.port` in a flow, or None where it is broken.
ColumnsOf = Callable[[Flow, str], Sequence[Column] | None]
Coordinate = Annotated[int, Field(gt=-(10**8), lt=10**8)]
Point = tuple[Coordinate, Coordinate]


@dataclass(frozen=True)
class Slot:
    """A setting that a wire can go into."""

    name: str
    takes_many: bool
    is_named: bool  # a mapping, in which each wire has a name


@cache
def slots_of(kind: type[Operator] | None) -> tuple[Slot, ...]:
    if kind is None:
        return ()
    return tuple(
        Slot(key, probe != "", isinstance(probe, dict))
        for key in fields_of(kind)
        for probe in ("", [""], {"": ""})
        if any(found.refers.kind == "node" for found in references(kind, {key: probe}))
    )


class Draft:
    def __init__(self, flow: Flow, columns_of: ColumnsOf) -> None:
        self._base = flow
        self.columns_of = columns_of
        self.data: dict[str, Any] = as_written(flow.data)
        self.added: list[str] = []  # new nodes, in order

    def snapshot(self) -> Flow:
        data = self.data
        if "positions" in vars(self):
            data = data | {"layout": {n: self.positions[n] for n in self.nodes}}
        return self._base.changed(data)

    def section(self, key: str) -> dict[str, Any]:
        """One mapping at the top of the file, made if it is not there."""
        if self.data.get(key) is None:
            self.data[key] = {}
            if key == "variables" and "nodes" in self.data:  # they read better above the nodes
                later = list(self.data)[list(self.data).index("nodes") : -1]
                self.data.update({other: self.data.pop(other) for other in later})
        if not isinstance(self.data[key], dict):
            raise PreplineError(f'"{key}" in the flow file is not a mapping. Mend the file first.')
        section: dict[str, Any] = self.data[key]
        return section

    def entries(self, key: str) -> dict[str, dict[str, Any]]:
        """The well-formed entries of a section, if there is one."""
        section = self.data.get(key)
        found = section.items() if isinstance(section, dict) else ()
        return {name: entry for name, entry in found if isinstance(entry, dict)}

    def remove(self, key: str, name: str) -> None:
        self.section(key).pop(name, None)
        if not self.data[key]:
            del self.data[key]

    @property
    def nodes(self) -> dict[str, Any]:
        return self.section("nodes")

    @cached_property
    def positions(self) -> dict[str, Point]:
        """Once an edit has asked for these, the flow keeps a place for every node."""
        return layout.positions(self._base.changed(self.data))

    def settings(self, name: str) -> dict[str, Any]:
        if name not in self.nodes:
            raise PreplineError(unknown("node", name, self.nodes))
        if not isinstance(self.nodes[name], dict):
            self.nodes[name] = {}
        settings: dict[str, Any] = self.nodes[name]
        return settings

    def node(self, name: str) -> Node:
        if name not in self.nodes:
            raise PreplineError(unknown("node", name, self.nodes))
        return read_node(name, self.nodes[name])

    def columns(self, reference: str) -> Sequence[Column]:
        return self.columns_of(self.snapshot(), reference) or ()

    def wires_from(self, name: str) -> Iterator[tuple[str, Reference]]:
        """Each node that this one feeds, by any port, with the setting that says so."""
        for other in list(self.nodes):
            for wire in self.node(other).inputs:
                if split_port(wire.text)[0] == name:
                    yield other, wire

    def rewrite(self, name: str, change: Callable[[Reference], str]) -> None:
        """Give each setting of a node that refers to something the text that `change` returns."""
        # Values first, since a key is part of their location.
        for found in sorted(self.node(name).references, key=lambda found: found.is_key):
            if (text := change(found)) != found.text:
                holder = self.holder(name, found)
                if found.is_key:
                    rename_key(holder, found.text, text)
                else:
                    holder[found.location[-1]] = text

    def holder(self, name: str, found: Reference) -> Any:
        """The list or mapping that holds this setting."""
        holder = self.nodes[name]
        for part in found.location[:-1]:
            holder = holder[part]
        return holder

    def put_node(self, name: str, settings: dict[str, Any], after: str | None = None) -> None:
        """Add a node. In the file it follows `after`, so that the file reads in order."""
        names = list(self.nodes)
        later = names[names.index(after) + 1 :] if after in self.nodes else []
        self.nodes[name] = as_written(settings)
        self.nodes.update({other: self.nodes.pop(other) for other in later})
        self.added.append(name)


class Change(BaseModel, ABC):
    """One kind of edit."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @abstractmethod
    def apply(self, draft: Draft) -> None: ...


def rename_key(mapping: dict[str, Any], old: str, new: str) -> None:
    """In place, and keeping the order."""
    if new != old and new in mapping:
        raise PreplineError(f'"{new}" is already in use there. Choose another name.')
    items = [(new if key == old else key, value) for key, value in mapping.items()]
    mapping.clear()
    mapping.update(items)


def patch(settings: dict[str, Any], changes: dict[str, Any]) -> None:
    """Set these keys. None removes one."""
    for key, value in changes.items():
        if value is None:
            settings.pop(key, None)
        else:
            settings[key] = as_written(value)


def unused_name(wanted: str, taken: Iterable[str]) -> str:
    folded = {name.lower() for name in taken}
    stem, name, number = re.sub(r"_\d{1,2}$", "", wanted), wanted, 1
    while name.lower() in folded:
        number += 1
        name = f"{stem}_{number}"
    return name


def plain_name(text: str, otherwise: str) -> str:
    """`Sales 2024 (final)` as `sales_2024_final`."""
    return re.sub(r"\W+", "_", text).strip("_").lower()[:60] or otherwise


def variables_named(node: Node) -> set[str]:
    """It errs towards too many, so that it works on half-typed settings."""
    named = {found.text for found in node.references if found.refers.kind == "variable"}
    return named.union(*(re.findall(r"\$\{?(\w+)", found.text) for found in node.references))
