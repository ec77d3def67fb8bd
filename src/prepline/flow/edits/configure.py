"""Edits to the settings of a node, a variable or the flow."""

from typing import Any, Literal

from pydantic import Field

from prepline.errors import PreplineError, unknown
from prepline.expressions.variables import Variable
from prepline.flow.document import Header
from prepline.flow.edits.draft import Change, Draft, patch
from prepline.flow.edits.names import check_variable_name, follow_new_columns
from prepline.flow.edits.subflows import match_inputs
from prepline.operators.base import ScanSetting
from prepline.settings import as_written, validate


class SetSettings(Change):
    """Set these keys of a node; null removes one. They need not be valid yet.

    If that renames a column that the node makes, the nodes below use the new name.
    """

    op: Literal["set_settings"]
    node: str
    settings: dict[str, Any]

    def apply(self, draft: Draft) -> None:
        before = draft.snapshot()
        patch(draft.settings(self.node), self.settings)
        if "path" in self.settings:
            match_inputs(draft, self.node)
        follow_new_columns(draft, before, self.node)


class SetFlow(Change):
    op: Literal["set_flow"]
    settings: dict[Literal["name", "description", "time_zone", "engine"], str | None]

    def apply(self, draft: Draft) -> None:
        changes: dict[str, Any] = {key: value or None for key, value in self.settings.items()}
        validate(Header, {"prepline": "1"} | {k: v for k, v in changes.items() if v})
        is_new = changes.keys() - draft.data.keys()
        patch(draft.data, changes)
        if is_new:  # they belong at the top of the file
            later = [key for key in draft.data if key not in ("prepline", *self.settings, "name")]
            draft.data.update({key: draft.data.pop(key) for key in later})


class SetScan(Change):
    """What previews read, for the nodes that do not say otherwise."""

    op: Literal["set_scan"]
    scan: ScanSetting

    def apply(self, draft: Draft) -> None:
        draft.section("preview")["scan"] = str(self.scan)


class ClearScans(Change):
    """Make every node follow the flow's scan."""

    op: Literal["clear_scans"]

    def apply(self, draft: Draft) -> None:
        for settings in draft.entries("nodes").values():
            settings.pop("scan", None)


class SetVariable(Change):
    """Create a variable, or set these keys of one; null removes a key."""

    op: Literal["set_variable"]
    name: str
    settings: dict[str, Any]

    def apply(self, draft: Draft) -> None:
        check_variable_name(self.name)
        settings = draft.entries("variables").get(self.name, {})
        patch(settings, self.settings)
        validate(Variable, settings, ("variables", self.name))
        draft.section("variables")[self.name] = settings


class DeleteVariable(Change):
    op: Literal["delete_variable"]
    name: str

    def apply(self, draft: Draft) -> None:
        if self.name not in draft.section("variables"):
            raise PreplineError(unknown("variable", self.name, draft.section("variables")))
        draft.remove("variables", self.name)
        for values in draft.entries("scenarios").values():
            values.pop(self.name, None)


class SetScenario(Change):
    """Save values under a name. Null deletes the scenario."""

    op: Literal["set_scenario"]
    name: str = Field(min_length=1, max_length=200)
    values: dict[str, str | list[str] | dict[str, Any]] | None

    def apply(self, draft: Draft) -> None:
        if self.values is None:
            draft.remove("scenarios", self.name)
            return
        variables = draft.entries("variables")
        for name in self.values.keys() - variables:
            raise PreplineError(unknown("variable", name, variables))
        draft.section("scenarios")[self.name] = as_written(self.values)
