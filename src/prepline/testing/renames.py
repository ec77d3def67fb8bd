"""Keeps a flow's tests in step when one of its nodes or variables is renamed."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from prepline.errors import PreplineError
from prepline.files import replace_text
from prepline.flow.document import Flow
from prepline.flow.node import split_port
from prepline.flow.yaml_file import read_yaml, write_yaml
from prepline.plan.expand import INSIDE
from prepline.project import Project
from prepline.testing import places
from prepline.testing.fixture import Fixture, read_text


def follow_renames(before: Flow, after: Flow, project: Project) -> None:
    """For one edit, undo or redo. A test that cannot follow says so when it is run."""
    nodes = _renamed(before.data.get("nodes"), after.data.get("nodes"))
    variables = _renamed(before.data.get("variables"), after.data.get("variables"))
    for path in places.tests_in(places.folder_of(after.path)) if nodes or variables else ():
        with suppress(PreplineError):
            text = read_text(project.resolve(path))
            Fixture.from_text(text)
            data = read_yaml(text)
            if (changed := _following(data, nodes, variables)) != data:
                replace_text(path, write_yaml(changed, text))


def _renamed(old: object, new: object) -> dict[str, str]:
    """A renamed entry keeps its place and its settings."""
    if not isinstance(old, dict) or not isinstance(new, dict) or len(old) != len(new):
        return {}
    pairs = zip(old, new, strict=True)
    return {a: b for a, b in pairs if a not in new and b not in old and old[a] == new[b]}


def _following(
    data: dict[str, Any], nodes: Mapping[str, str], variables: Mapping[str, str]
) -> dict[str, Any]:
    def with_node(reference: str) -> str:
        node = split_port(reference.partition(INSIDE)[0])[0]
        return nodes.get(node, node) + reference.removeprefix(node)

    changed = data | {"node": with_node(data["node"])}
    if "sources" in data:
        changed["sources"] = {with_node(name): rows for name, rows in data["sources"].items()}
    if "variables" in data:
        changed["variables"] = {variables.get(n, n): v for n, v in data["variables"].items()}
    return changed
