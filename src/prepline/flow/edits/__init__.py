"""Edits to a flow. Each is plain data, so the designer can send it, and gives a new flow."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from prepline.flow.document import Flow
from prepline.flow.edits import canvas, clipboard, configure, names, wiring
from prepline.flow.edits.draft import Change, ColumnsOf, Draft

Edit = Annotated[
    wiring.AddNode
    | wiring.InsertNodes
    | wiring.Connect
    | wiring.Disconnect
    | wiring.DeleteNodes
    | clipboard.Paste
    | configure.SetSettings
    | configure.SetFlow
    | configure.SetScan
    | configure.ClearScans
    | configure.SetVariable
    | configure.DeleteVariable
    | configure.SetScenario
    | names.RenameNode
    | names.RenameColumn
    | names.RenameVariable
    | canvas.MoveNodes
    | canvas.Arrange
    | canvas.SetNote
    | canvas.AddGroup
    | canvas.LabelGroup
    | canvas.DeleteMarks,
    Field(discriminator="op"),
]


@dataclass(frozen=True)
class Edited:
    flow: Flow
    added: list[str]


def edited(flow: Flow, edits: Iterable[Change], columns_of: ColumnsOf) -> Edited:
    """All of the edits, or an error and none of them."""
    draft = Draft(flow, columns_of)
    for edit in edits:
        edit.apply(draft)
    return Edited(draft.snapshot(), draft.added)
