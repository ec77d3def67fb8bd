"""No variable widens what someone who cannot edit a flow can reach through it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from prepline.errors import PreplineError
from prepline.expressions.variables import IN_TEMPLATE, Variable
from prepline.flow.document import Flow
from prepline.project import Project


def require_confined(flow: Flow, values: Mapping[str, Any]) -> None:
    """Refuses the typed values that only an editor may give."""
    for name, value in values.items():
        variable = flow.variables.get(name)
        is_file = isinstance(variable, Variable) and variable.type == "file"
        if is_file and value not in (None, getattr(variable, "default", None)):
            raise PreplineError(
                f'variable "{name}": only an editor may name a file on the server. '
                "Run the flow with an upload of your own instead."
            )


def with_uploads(project: Project, flow: Flow, uploads: Mapping[str, Path]) -> Project:
    """The project of a run whose file variables have these uploads, which it may only read."""
    for name, path in uploads.items():
        if getattr(flow.variables.get(name), "type", None) != "file":
            raise PreplineError(f'"{name}" is not a variable of type file, so it takes no upload.')
        if path.suffix.lower() in (".yaml", ".yml"):  # as a subflow, it could read anything
            raise PreplineError(f'variable "{name}": a flow cannot be uploaded. Give a data file.')
        for output, node in flow.nodes.items():
            place = f"{node.settings.get('path')} {node.settings.get('table')}"
            if node.settings.get("type") == "output" and name in IN_TEMPLATE.findall(place):
                raise PreplineError(
                    f'variable "{name}" says where this node writes, and an upload is never a '
                    "target. Leave it at its default, or ask an editor to run the flow.",
                    node=output,
                )
    return replace(project, granted=(*project.granted, *map(Path.resolve, uploads.values())))
