"""Edits that change only how the canvas looks."""

from collections.abc import Collection
from typing import Literal

from pydantic import Field

from prepline.flow import layout
from prepline.flow.edits.draft import Change, Draft, Point, patch, unused_name


class MoveNodes(Change):
    op: Literal["move_nodes"]
    positions: dict[str, Point]

    def apply(self, draft: Draft) -> None:
        for name, position in self.positions.items():
            draft.node(name)
            draft.positions[name] = position


class Arrange(Change):
    op: Literal["arrange"]

    def apply(self, draft: Draft) -> None:
        draft.positions.update(layout.arrange(draft.snapshot()))


class SetNote(Change):
    """Change a note, or add one if no `note` is named."""

    op: Literal["set_note"]
    note: str | None = None
    text: str | None = None
    at: Point | None = None
    size: Point | None = None

    def apply(self, draft: Draft) -> None:
        name = self.note or unused_name("note", draft.section("notes"))
        note = draft.entries("notes").get(name, {"text": "", "at": ["0", "0"]})
        patch(note, self.model_dump(include={"text", "at", "size"}, exclude_none=True))
        draft.section("notes")[name] = note


class AddGroup(Change):
    op: Literal["add_group"]
    nodes: list[str] = Field(min_length=1)
    label: str = "Group"

    def apply(self, draft: Draft) -> None:
        for name in self.nodes:
            draft.node(name)
        leave_groups(draft, self.nodes)
        groups = draft.section("groups")
        groups[unused_name("group", groups)] = {"label": self.label, "nodes": list(self.nodes)}


class LabelGroup(Change):
    op: Literal["label_group"]
    group: str
    label: str

    def apply(self, draft: Draft) -> None:
        draft.entries("groups").get(self.group, {})["label"] = self.label


class DeleteMarks(Change):
    """Delete notes, and the frames of groups."""

    op: Literal["delete_marks"]
    notes: list[str] = Field(default_factory=list)
    groups: list[str] = Field(default_factory=list)

    def apply(self, draft: Draft) -> None:
        for key, names in (("notes", self.notes), ("groups", self.groups)):
            for name in names:
                draft.remove(key, name)


def leave_groups(draft: Draft, nodes: Collection[str]) -> None:
    for name, group in draft.entries("groups").items():
        group["nodes"] = [node for node in group.get("nodes", []) if node not in nodes]
        if not group["nodes"]:
            draft.remove("groups", name)
