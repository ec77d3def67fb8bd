"""No variable widens what someone who cannot edit a flow can reach through it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from prepline.errors import PreplineError
from prepline.expressions.variables import IN_TEMPLATE
from prepline.flow.document import Flow, load
from prepline.operators.subflow import Subflow
from prepline.project import Project


def is_saved(flow: Flow, name: str, value: object) -> bool:
    """Whether an editor chose this value: it is the variable's default, or a scenario's."""
    default = getattr(flow.variables.get(name), "default", None)
    scenarios = (flow.header.scenarios or {}).values()
    return value in (None, default, *(scenario.get(name) for scenario in scenarios))


def require_confined(flow: Flow, values: Mapping[str, Any]) -> None:
    """Refuses the typed values that only an editor may give."""
    for name, value in values.items():
        if is_saved(flow, name, value):
            continue
        if _type_of(flow, name) == "file":
            raise PreplineError(
                f'variable "{name}": only an editor may name a file on the server. '
                "Run the flow with an upload of your own instead."
            )
        if _type_of(flow, name) == "text" and _can_name_anything(flow, name):
            raise PreplineError(
                f'variable "{name}" can name any file or table here, so only an editor may give '
                f'it a new value. An editor can bound it with fixed text: "out/${{{name}}}.csv".'
            )


def names_a_target(flow: Flow, name: str) -> str | None:
    """The output node whose path or table holds this variable."""
    for output, node in flow.nodes.items():
        place = f"{node.settings.get('path')} {node.settings.get('table')}"
        if node.settings.get("type") == "output" and name in IN_TEMPLATE.findall(place):
            return output
    return None


def with_uploads(project: Project, flow: Flow, uploads: Mapping[str, Path]) -> Project:
    """The project of a run whose file variables have these uploads, which it may only read."""
    for name, path in uploads.items():
        if _type_of(flow, name) != "file":
            raise PreplineError(f'"{name}" is not a variable of type file, so it takes no upload.')
        if path.suffix.lower() in (".yaml", ".yml"):  # as a subflow, it could read anything
            raise PreplineError(f'variable "{name}": a flow cannot be uploaded. Give a data file.')
        if output := names_a_target(flow, name):
            raise PreplineError(
                f'variable "{name}" says where this node writes, and an upload is never a '
                "target. Leave it at its default, or ask an editor to run the flow.",
                node=output,
            )
    return replace(project, granted=(*project.granted, *map(Path.resolve, uploads.values())))


def _type_of(flow: Flow, name: str) -> str | None:
    return getattr(flow.variables.get(name), "type", None)


def _can_name_anything(flow: Flow, name: str, within: tuple[Path, ...] = ()) -> bool:
    """Whether it ends a path, is all of a table's name, or chooses a subflow."""
    for own, node in flow.nodes.items():
        path, table = (str(node.settings.get(key) or "") for key in ("path", "table"))
        own_table = table.rpartition(".")[2]
        if _ends_with(path, name) or (
            _ends_with(own_table, name) and not IN_TEMPLATE.sub("", own_table)
        ):
            return True
        if node.kind is Subflow and (
            name in IN_TEMPLATE.findall(path) or _does_inside(flow, own, name, within)
        ):
            return True
    return False


def _does_inside(flow: Flow, node: str, name: str, within: tuple[Path, ...]) -> bool:
    if not isinstance(settings := flow.nodes[node].operator, Subflow):
        return False
    passed = [key for key, template in settings.variables.items() if _ends_with(template, name)]
    if not passed or flow.path.resolve() in within:
        return False
    with suppress(PreplineError):
        inner = flow.fixed_subflows.get(node) or load(flow.folder / settings.path)
        within = (*within, flow.path.resolve())
        return any(
            _type_of(inner, key) == "file" or _can_name_anything(inner, key, within)
            for key in passed
        )
    return bool(IN_TEMPLATE.search(settings.path))  # there is no telling which flow gets it


def _ends_with(template: str, name: str) -> bool:
    """With no fixed text after it."""
    after = template.partition(f"${{{name}}}")
    return bool(after[1]) and not IN_TEMPLATE.sub("", after[2])
