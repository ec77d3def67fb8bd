"""The flow while it is being made, and the part of it that one node of the definition becomes."""

import re
from dataclasses import dataclass, field
from typing import Any

from prepline.errors import PreplineError, unknown
from prepline.expressions.literals import read_as
from prepline.importers.dpe.data import Data
from prepline.importers.dpe.definition import Record
from prepline.importers.dpe.fields import Field, Origin, Table, free_name
from prepline.importers.dpe.parameters import Parameter

Settings = dict[str, Any]


@dataclass
class Draft:
    data: Data
    variables: dict[str, Parameter]
    # Fields with no declared type that are used as text, whatever their values look like.
    text_fields: set[Origin]
    fractions: set[Origin] = field(default_factory=set)  # others, whose values look like 1.10
    names: dict[str, str] = field(default_factory=dict)  # each node's name in the flow
    nodes: dict[str, Settings] = field(default_factory=dict)
    steps: dict[str, "Step"] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    # By object: the fields that its export needs, and its source nodes with the columns in use.
    needed: dict[str, dict[str, None]] = field(default_factory=dict)
    readers: dict[str, dict[str, set[str]]] = field(default_factory=dict)
    incomplete: set[str] = field(default_factory=set)  # objects whose export lacks a field

    def free_name(self, wanted: str) -> str:
        return free_name(re.sub(r"\W", "_", wanted), [*self.names.values(), *self.nodes])

    def variable(self, name: str) -> Parameter:
        if name not in self.variables:
            raise PreplineError(f"the definition has {unknown('variable', name, self.variables)}")
        return self.variables[name]


@dataclass
class Step:
    """Adds nodes to the draft. The last one takes the name of the definition's node."""

    draft: Draft
    record: Record
    name: str  # in the flow
    added: list[str] = field(default_factory=list)
    assumptions: dict[str, None] = field(default_factory=dict)
    warnings: dict[str, None] = field(default_factory=dict)

    def assume(self, sentence: str) -> None:
        self.assumptions[sentence] = None

    def warn(self, sentence: str) -> None:
        """Something that the user has to put right."""
        self.warnings[sentence] = None

    def lacks(self, name: str, column: str) -> None:
        self.draft.incomplete.add(name)
        self.warn(f'"{self.draft.data.shown(name)}" has no column {column}. Export it again.')

    def input(self, key: str = "sourceName") -> Table:
        return self.draft.tables[self.record.needed(key)].copy()

    def add(self, role: str, type: str, **settings: Any) -> str:
        name = self.draft.free_name(f"{self.name}_{role}")
        given = {key: value for key, value in settings.items() if value not in (None, [], {})}
        self.draft.nodes[name] = {"type": type, **given}
        self.added.append(name)
        return name

    def then(self, table: Table, role: str, type: str, **settings: Any) -> Table:
        """Adds a node below the table's, which then gives the table's rows."""
        table.node = self.add(role, type, input=table.node, **settings)
        return table

    def fill_in(self, inputs: list[str], task: str, original: str) -> str:
        task = task[:1].upper() + task[1:]
        self.warn(f"To fill in: {task}")
        return self.add("rest", "fill_in", inputs=inputs, task=task, original=original)

    def undo(self) -> None:
        for name in self.added:
            del self.draft.nodes[name]
        self.added.clear()
        self.assumptions.clear()

    def finish(self, table: Table) -> Table:
        for name, found in table.fields.items():
            if found.column != name:
                self.assume(f"{name} is called {found.column}, as names here ignore letter case.")
        self.draft.nodes[self.name] = self.draft.nodes.pop(self.added.pop())
        table.node = self.name
        return table

    def describe(self) -> None:
        """Puts the label, the description and the assumptions on the node."""
        label, settings = self.record.text("label"), self.draft.nodes[self.name]
        lines = [self.record.text("description"), *(f"Assumed: {a}" for a in self.assumptions)]
        about = {
            "label": label if label != self.name else "",
            "description": "\n".join(filter(None, lines)),
        }
        shown = {key: value for key, value in about.items() if value}
        self.draft.nodes[self.name] = {"type": settings["type"], **shown, **settings}

    def expect_text(self, found: Field) -> None:
        if found.type.kind != "text":
            self.draft.text_fields |= found.guessed_from

    def expect_value(self, found: Field, value: str) -> None:
        """A guessed field that is compared with `A7` is text, though it holds only numbers."""
        if found.guessed_from and value and found.type.kind == "decimal":
            try:
                read_as(value, "DOUBLE")
            except PreplineError:
                self.expect_text(found)

    def match_types(self, *fields: Field) -> None:
        if any(found.type.kind == "text" for found in fields):
            for found in fields:
                self.expect_text(found)
