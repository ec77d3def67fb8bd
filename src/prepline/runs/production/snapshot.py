"""A flow fixed for good: with its sources' detected settings, and its subflows as they were."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from prepline.connectors.source import Source
from prepline.errors import Notice, NotYetKnown, PreplineError, about, raise_all
from prepline.expressions.variables import IN_TEMPLATE
from prepline.flow.document import Flow
from prepline.operators.source import SourceNode
from prepline.operators.subflow import Subflow
from prepline.plan.check import check
from prepline.plan.execute import attempt, settle
from prepline.plan.expand import INSIDE, loaded_subflow
from prepline.plan.planner import Plan, values_of
from prepline.plan.workspace import Workspace
from prepline.project import Project
from prepline.runs.engines import refusals
from prepline.runs.production.records import Record
from prepline.settings import as_written


class FixedFlow(Flow):
    def changed(self, data: dict[str, Any]) -> Self:
        flow = super().changed(data)
        flow.fixed_subflows = self.fixed_subflows
        return flow


class Snapshot(Record):
    path: str  # in the project
    data: dict[str, Any]  # as its author wrote it, with the version of the flow format
    detected: dict[str, dict[str, Any]] = Field(
        default={}, description="By source: what was guessed."
    )
    subflows: dict[str, "Snapshot"] = Field(default={}, description="By node.")

    @property
    def nodes(self) -> dict[str, Any]:
        return self.data.get("nodes") or {}

    def flow(self, project: Project) -> Flow:
        nodes = {
            name: _filled(settings, self.detected[name]) if name in self.detected else settings
            for name, settings in self.nodes.items()
        }
        flow = FixedFlow(self.data | {"nodes": nodes}, project.root / self.path)
        flow.fixed_subflows = {name: inner.flow(project) for name, inner in self.subflows.items()}
        return flow

    def holder_of(self, name: str) -> tuple["Snapshot", str]:
        """The flow that holds a node of the opened-out flow, and the node's name there."""
        if name in self.nodes:
            return self, name
        for outer, inner in self.subflows.items():
            if name.startswith(outer + INSIDE):
                return inner.holder_of(name.removeprefix(outer + INSIDE))
        return self, name

    def reminder_for(self, name: str) -> Notice | None:
        """For a source that failed: it follows settings that its author never wrote."""
        holder, own = self.holder_of(name)
        if not (found := holder.detected.get(own)):
            return None
        fixed = ["types" if key == "types" else f'{key} "{value}"' for key, value in found.items()]
        return Notice(
            f"publishing fixed its {', '.join(fixed)}. Give it data like that, or have an editor "
            "publish the flow again with the new data.",
            node=name,
        )


def _filled(settings: dict[str, Any], detected: dict[str, Any]) -> dict[str, Any]:
    types = detected.get("types", {}) | (settings.get("types") or {})
    return settings | detected | ({"types": types} if types else {})


def as_drafted(flow: Flow, workspace: Workspace, within: tuple[Path, ...] = ()) -> Snapshot:
    """With the subflows that can be read, and nothing detected."""
    subflows = {}
    for name, node in flow.nodes.items():
        if isinstance(node.operator, Subflow) and not node.operator.disabled:
            with about(node=name, setting="path"):
                if IN_TEMPLATE.search(node.operator.path):
                    raise PreplineError(
                        "a published flow keeps its subflows as they are now, so no variable may "
                        "choose one. Name the file, and use disabled_by to switch between several."
                    )
                above = (*within, flow.path.resolve())
                inner = loaded_subflow(node.operator.path, flow, workspace, above)
                subflows[name] = as_drafted(inner, workspace, above)
    return Snapshot(path=workspace.project.shown(flow.path), data=flow.data, subflows=subflows)


def fixed(
    flow: Flow, variables: Mapping[str, Any], project: Project
) -> tuple[Snapshot, list[Notice]]:
    """Reads every row of the text sources, as `variables` name them. Raises for a broken flow."""
    raise_all(check(flow, variables, project=project))
    if not flow.nodes:
        raise PreplineError("this flow has no nodes, so there is nothing to publish.")
    notices = []
    with Workspace(project, flow.header.time_zone) as workspace:
        snapshot = as_drafted(flow, workspace)
        everything = _with_subflows_on(snapshot).flow(project)
        for name, source in attempt(lambda: _sources(everything, variables, workspace)).items():
            holder, own = snapshot.holder_of(name)
            if found := _left_to_a_guess(source, holder.nodes[own]):
                holder.detected[own] = found
            notices += _about_open_types(name, source, found)
    # Once every row has been seen, a column may have a type that a node below cannot take.
    flow = snapshot.flow(project)
    raise_all(check(flow, variables, project=project) or refusals(flow, variables, project=project))
    if not any(node.settings["type"] == "output" for node in flow.nodes.values()):
        notices.append(Notice("this flow has no output, so its runs write nothing."))
    return snapshot, notices


def _with_subflows_on(snapshot: Snapshot) -> Snapshot:
    """A subflow that a variable disables today may run tomorrow."""
    nodes = {
        name: {k: v for k, v in settings.items() if k != "disabled_by"}
        for name, settings in snapshot.nodes.items()
    }
    subflows = {name: _with_subflows_on(inner) for name, inner in snapshot.subflows.items()}
    return Snapshot(path=snapshot.path, data=snapshot.data | {"nodes": nodes}, subflows=subflows)


def _sources(flow: Flow, variables: Mapping[str, Any], workspace: Workspace) -> dict[str, Source]:
    values = values_of(flow, variables, may_be_missing=True)
    plan = Plan(workspace, flow, values, runs_code=False)
    steps = []
    for name, node in plan.flow.nodes.items():
        if node.kind is not SourceNode and not (node.kind is Subflow and node.problems):
            continue
        try:
            steps.append(plan.step(name))
        except NotYetKnown as error:
            raise PreplineError(
                "publishing reads this source once, to fix its types. Try a value under Variables "
                f"first: {error.message.partition('. ')[0]}.",
                node=name,
            ) from None
    sources = {step: step.source for step in steps if step.source}
    for step, source in sources.items():
        if source.stand_in:
            raise PreplineError(f"publishing needs real data. {source.stand_in}", node=step.node)
    settle((step, source.unchecked) for step, source in sources.items() if source.unchecked)
    return {step.node: source for step, source in sources.items()}


def _left_to_a_guess(source: Source, written: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = as_written(getattr(source, "detected", {}))
    # The first sheet is a rule and not a guess, and its name may well change every month.
    found.pop("sheet", None)
    # Any bytes pass for Windows-1252, so fixing that would garble a later file in UTF-8.
    if found.get("encoding") == "windows-1252":
        del found["encoding"]
    if (types := found.pop("types", None)) is not None:
        types |= {column.name: column.kind for column in source.columns if column.doubt}
    own = written.get("types") or {}
    types = {name: kind for name, kind in (types or {}).items() if name not in own}
    left = {key: value for key, value in found.items() if value and written.get(key) is None}
    return left | ({"types": types} if types else {})


def _about_open_types(name: str, source: Source, found: dict[str, Any]) -> list[Notice]:
    empty = [f'"{column.name}"' for column in source.columns if column.is_empty]
    if not empty or not source.is_text or not found:
        return []
    message = (
        f"no type was fixed for {', '.join(empty[:8])}{' and more' * (len(empty) > 8)}, for lack "
        "of values, so each run detects one. To prevent that, set types."
    )
    return [Notice(message, "types", name)]
