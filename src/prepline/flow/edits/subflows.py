"""A wire into a subflow takes the place of one of the other flow's sources."""

from prepline.errors import PreplineError
from prepline.flow.document import SUFFIX, load
from prepline.flow.edits.draft import Draft, rename_key
from prepline.project import Project


def match_inputs(draft: Draft, name: str) -> None:
    """Wires that name no node of the other flow go to its sources that are not replaced yet."""
    settings = draft.settings(name)
    inputs, path = settings.get("inputs"), str(settings.get("path"))
    if settings.get("type") != "subflow" or not isinstance(inputs, dict):
        return
    try:
        file = Project.at(draft.snapshot().folder).resolve(path)
        nodes = load(file).nodes if path.endswith(SUFFIX) and file.is_file() else {}
    except PreplineError:  # the node's own problems say what is wrong
        return
    strays = [key for key in inputs if key not in nodes]
    free = [key for key, node in nodes.items() if not node.inputs and key not in inputs]
    for stray, source in zip(strays, free, strict=False):
        rename_key(inputs, stray, source)
