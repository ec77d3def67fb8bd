"""Renaming a node, a column or a variable, and all that uses it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from prepline.columns import Column
from prepline.errors import PreplineError, unknown
from prepline.expressions.variables import NAME
from prepline.flow.document import Flow
from prepline.flow.edits import spelling
from prepline.flow.edits.draft import Change, Draft, rename_key, variables_named
from prepline.flow.graph import NODE_NAME
from prepline.flow.node import Node
from prepline.settings import Reference

Renames = Mapping[str, str]  # old names are in lower case


class RenameNode(Change):
    op: Literal["rename_node"]
    node: str
    name: str

    def apply(self, draft: Draft) -> None:
        draft.node(self.node)
        if not NODE_NAME.fullmatch(self.name):
            raise PreplineError(
                f'"{self.name}" cannot name a node. Use letters, digits, _, - and single spaces.'
            )
        if any(name.lower() == self.name.lower() for name in draft.nodes if name != self.node):
            raise PreplineError(f'there is a node "{self.name}" already. Choose another name.')
        draft.positions[self.name] = draft.positions.pop(self.node)
        for name, wire in list(draft.wires_from(self.node)):
            follow_input(draft, name, wire.text, self.name + wire.text.removeprefix(self.node))
        rename_key(draft.nodes, self.node, self.name)
        for group in draft.entries("groups").values():
            group["nodes"] = [self.name if n == self.node else n for n in group.get("nodes", [])]


class RenameColumn(Change):
    """Rename a column that this node makes, there and in the nodes below."""

    op: Literal["rename_column"]
    node: str
    column: str
    name: str

    def apply(self, draft: Draft) -> None:
        made = _made_columns(draft.node(self.node))
        if self.column not in made:
            raise PreplineError(unknown("new column", self.column, made), node=self.node)
        before = draft.snapshot()

        def renamed(found: Reference) -> str:
            is_it = found.refers.kind == "new_column" and found.text == self.column
            return self.name if is_it else found.text

        draft.rewrite(self.node, renamed)
        follow_new_columns(draft, before, self.node)


class RenameVariable(Change):
    op: Literal["rename_variable"]
    variable: str
    name: str

    def apply(self, draft: Draft) -> None:
        variables, old, new = draft.section("variables"), self.variable, self.name
        if old not in variables:
            raise PreplineError(unknown("variable", old, variables))
        check_variable_name(new)
        rename_key(variables, old, new)

        def renamed(found: Reference) -> str:
            if found.refers.kind == "variable":
                return new if found.text == old else found.text
            if found.refers.kind == "template":
                return found.text.replace(f"${{{old}}}", f"${{{new}}}")
            if found.refers.kind == "expression" or _is_query(found):
                return spelling.with_variable_renamed(found.text, old, new)
            return found.text

        for name in draft.nodes:
            draft.rewrite(name, renamed)
        for values in draft.entries("scenarios").values():
            if old in values:
                rename_key(values, old, new)
        for name, variable in draft.entries("variables").items():
            for holder, key in _saved_values(draft, name):
                if variable.get("type") == "expression" and isinstance(holder[key], str):
                    holder[key] = spelling.with_variable_renamed(holder[key], old, new)


def check_variable_name(name: str) -> None:
    if not NAME.fullmatch(name):
        raise PreplineError(
            f'"{name}" cannot name a variable. Use letters, digits and _, starting with a letter.'
        )


def follow_input(draft: Draft, node: str, old: str, new: str, slot: str | None = None) -> None:
    """Make a node read the port `new` where it read `old`: in one slot, or in all."""

    def renamed(found: Reference) -> str:
        if _is_query(found):
            return spelling.with_table_renamed(found.text, old, new)
        is_it = found.refers.kind == "node" and found.text == old
        return new if is_it and slot in (None, found.location[0]) else found.text

    draft.rewrite(node, renamed)


def follow_new_columns(draft: Draft, before: Flow, name: str) -> None:
    """Where an edit gave a node's columns other names, use those names in all that follows."""
    old, new = _made_columns(before.nodes[name]), _made_columns(draft.node(name))
    if sorted(old) == sorted(new):
        return
    if len(old) == len(new):
        _rename_later_uses(draft, name, _differences(old, new))
    by_port = _renamed_ports(draft, before, name)
    reached: dict[str, Renames] = {}
    for other in before.graph.below(name)[1:] if by_port else ():
        node = before.nodes[other]
        arriving = [by_port[wire.text] for wire in node.inputs if wire.text in by_port]
        if not arriving:
            continue
        _rename_uses(draft, other, by_port)
        reached[other] = arriving[0]
        if len(node.inputs) > 1 or _made_columns(node) or (node.kind and node.kind.is_opaque):
            by_port |= _renamed_ports(draft, before, other)
        else:  # it makes no columns of its own, so there is no need to ask the engine
            by_port |= dict.fromkeys(_ports(other, node), arriving[0])
    if reached:
        _rename_in_variables(draft, reached)


def _rename_in_variables(draft: Draft, reached: Mapping[str, Renames]) -> None:
    """A filter or expression variable follows if the rename reached every node that uses it."""
    named = {node: variables_named(draft.node(node)) for node in draft.nodes}
    for name, variable in draft.entries("variables").items():
        renames = [reached.get(node, {}) for node in named if name in named[node]]
        if renames and all(other == renames[0] for other in renames):
            for holder, key in _saved_values(draft, name):
                if variable.get("type") == "filter":
                    holder[key] = spelling.with_criteria_renamed(holder[key], renames[0])
                elif variable.get("type") == "expression" and isinstance(holder[key], str):
                    holder[key] = spelling.with_columns_renamed(holder[key], renames[0])


def _saved_values(draft: Draft, variable: str) -> list[tuple[dict[str, Any], str]]:
    """Where the flow keeps values of a variable: its default, and the scenarios."""
    places = [(draft.section("variables")[variable], "default")]
    places += ((values, variable) for values in draft.entries("scenarios").values())
    return [(holder, key) for holder, key in places if key in holder]


def _rename_later_uses(draft: Draft, name: str, renames: Renames) -> None:
    """A formula's later expressions see its earlier columns."""
    made: dict[str, str] = {}
    texts: dict[Any, str] = {}
    waiting = None
    for found in draft.node(name).references:
        if found.refers.kind == "new_column" and found.is_key:
            waiting = found.text
        elif found.refers.kind == "expression" and waiting:
            texts[found.location] = spelling.with_columns_renamed(found.text, made)
            made |= {old: new for old, new in renames.items() if new == waiting}
    draft.rewrite(
        name, lambda found: found.text if found.is_key else texts.get(found.location, found.text)
    )


def _rename_uses(draft: Draft, name: str, by_port: Mapping[str, Renames]) -> None:
    node = draft.node(name)

    def arriving(setting: str | None) -> Renames:
        wires = [wire for wire in node.inputs if wire.location[0] == setting] or node.inputs
        return {old: new for wire in wires for old, new in by_port.get(wire.text, {}).items()}

    def renamed(found: Reference) -> str:
        renames = arriving(found.refers.of)
        # A formula that replaces a column in place goes on doing so.
        if found.refers.kind == "column" or (found.refers.kind == "new_column" and found.is_key):
            return renames.get(found.text.lower(), found.text)
        if found.refers.kind == "expression" or _is_query(found):
            return spelling.with_columns_renamed(found.text, renames)
        return found.text

    draft.rewrite(name, renamed)


def _renamed_ports(draft: Draft, before: Flow, name: str) -> dict[str, Renames]:
    """For each port, the columns that stand where they stood, under another name."""
    after = draft.snapshot()

    def names(flow: Flow, port: str) -> list[str]:
        columns: Sequence[Column] = draft.columns_of(flow, port) or ()
        return [column.name for column in columns]

    pairs = {
        port: (names(before, port), names(after, port)) for port in _ports(name, draft.node(name))
    }
    found = {
        port: _differences(*pair) for port, pair in pairs.items() if len(pair[0]) == len(pair[1])
    }
    return {port: renames for port, renames in found.items() if renames}


def _differences(old: list[str], new: list[str]) -> Renames:
    kept = set(old) & set(new)
    return {a.lower(): b for a, b in zip(old, new, strict=True) if not {a, b} & kept}


def _ports(name: str, node: Node) -> list[str]:
    return [name, *(f"{name}.{port}" for port in (node.kind.other_ports if node.kind else ()))]


def _made_columns(node: Node) -> list[str]:
    return [found.text for found in node.references if found.refers.kind == "new_column"]


def _is_query(found: Reference) -> bool:
    return found.refers.kind == "code" and found.refers.of == "sql"
