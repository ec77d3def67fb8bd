"""A flow: what its file says, and all that is wrong with it. A flow with problems still loads."""

import copy
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field

from prepline.errors import PreplineError, unknown
from prepline.expressions.variables import NAME, Variable
from prepline.files import replace_text
from prepline.flow.canvas import Group, Note
from prepline.flow.graph import Graph
from prepline.flow.node import Node, read_node
from prepline.flow.yaml_file import read_yaml, write_yaml
from prepline.operators.base import ScanSetting
from prepline.settings import Model, as_written, validate, without_defaults

FORMAT_VERSION = 1
SUFFIX = ".flow.yaml"
MOST_BYTES = 5_000_000
Engine = Literal["duckdb", "spark"]


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(unknown("time zone", name, sorted(available_timezones()))) from None
    return name


class PreviewSettings(Model):
    scan: ScanSetting = Field("auto", description="What previews read: auto, all, or N rows.")


class Header(Model):
    """The keys at the top of a flow file."""

    prepline: Literal["1"] = Field(description="The version of the file format.")
    name: str | None = Field(None, description="The flow's title. Without one, its file's name.")
    description: str | None = Field(None, description="What the flow is for.")
    time_zone: Annotated[str, AfterValidator(_known_zone)] = Field(
        "UTC", description="Governs `today`, date parts and how zoned timestamps are shown."
    )
    engine: Engine = Field("duckdb", description="What computes a run. Previews always use DuckDB.")
    variables: dict[str, Any] | None = Field(None, description="The flow's variables, by name.")
    scenarios: dict[str, dict[str, str | list[str] | dict[str, Any]]] | None = Field(
        None, description="Named sets of variable values, to try in the designer."
    )
    nodes: dict[str, Any] | None = Field(None, description="The flow's nodes, by name.")
    preview: PreviewSettings = Field(
        PreviewSettings.model_construct(), description="Settings for previews; runs ignore them."
    )
    groups: dict[str, Group] | None = Field(None, description="Frames around nodes on the canvas.")
    notes: dict[str, Note] | None = Field(None, description="Notes on the canvas.")
    layout: dict[str, Annotated[list[float], Field(min_length=2, max_length=2)]] | None = Field(
        None, description="Where each node stands on the canvas."
    )


class Flow:
    """Never changes: an edit makes a new flow. It need not have been saved."""

    is_expanded = False
    # In a published version: each subflow node's flow, as it was then.
    fixed_subflows: Mapping[str, "Flow"] = MappingProxyType({})

    def __init__(self, data: Any, path: str | os.PathLike[str], text: str = "") -> None:
        if not isinstance(data, dict):
            raise PreplineError(f'a flow starts with "prepline: {FORMAT_VERSION}", then its nodes.')
        self.data: dict[str, Any] = as_written(data)
        self.path = Path(path).absolute()
        self._text = text  # its comments and layout are kept on saving
        _check_version(self.data.get("prepline"))
        self.header, self.header_problems = _read_header(self.data)
        self.variables = {
            name: _read_variable(name, settings)
            for name, settings in (self.header.variables or {}).items()
        }
        self.nodes: dict[str, Node] = {
            name: read_node(name, settings) for name, settings in (self.header.nodes or {}).items()
        }

    @classmethod
    def from_text(cls, text: str, path: str | os.PathLike[str]) -> Self:
        return cls(read_yaml(text), path, text)

    @property
    def name(self) -> str:
        return self.header.name or self.path.name.removesuffix(SUFFIX).removesuffix(".yaml")

    @property
    def folder(self) -> Path:
        return self.path.parent

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.nodes)

    def problems_of(self, name: str) -> list[PreplineError]:
        """What is wrong with a node, as far as can be told without its input."""
        return [*self.nodes[name].problems, *self.graph.problems[name]]

    def changed(self, data: dict[str, Any]) -> Self:
        """The same file with other contents."""
        return type(self)(data, self.path, self._text)

    def expanded_to(self, nodes: dict[str, Node]) -> Self:
        """The flow with the nodes that will really be computed. It is for plans, not for saving."""
        flow = copy.copy(self)
        flow.nodes, flow.graph, flow.is_expanded = nodes, Graph(nodes), True
        return flow

    def to_text(self) -> str:
        data = as_written(self.data)
        for name, node in self.nodes.items():
            if node.kind:
                without_defaults(node.kind, data["nodes"][name])
        for name in self.variables:
            without_defaults(Variable, data["variables"][name])
        without_defaults(Header, data)
        layout = data.pop("layout", None)
        data = {key: value for key, value in data.items() if value != {} or key == "nodes"}
        return write_yaml(data | ({"layout": layout} if layout else {}), self._text)

    def save(self, path: str | os.PathLike[str] | None = None) -> None:
        replace_text(Path(path or self.path), self.to_text())


def load(path: str | os.PathLike[str]) -> Flow:
    """Read a flow file. `check` lists its problems; previews and runs raise those in their way."""
    try:
        if Path(path).stat().st_size > MOST_BYTES:
            raise PreplineError(f"a flow file holds at most {MOST_BYTES // 1_000_000} MB.")
        return Flow.from_text(Path(path).read_text(encoding="utf-8-sig"), path)
    except OSError as error:
        raise PreplineError(f'cannot read the flow "{path}": {error.strerror}.') from None
    except UnicodeDecodeError:
        raise PreplineError(f'"{path}" is not UTF-8 text. Save the flow as UTF-8.') from None
    except PreplineError as error:
        raise PreplineError(f"{path}: {error}") from None


def _check_version(version: object) -> None:
    if version is None:
        raise PreplineError(f'a flow starts with its format version, "prepline: {FORMAT_VERSION}".')
    if version != str(FORMAT_VERSION):
        raise PreplineError(
            f'this flow has the format "prepline: {version}", but this Prepline reads format '
            f"{FORMAT_VERSION}. Upgrade Prepline."
        )


def _read_header(data: dict[str, Any]) -> tuple[Header, list[PreplineError]]:
    """The header without its bad keys, so that the nodes' problems can be reported too."""
    try:
        return validate(Header, data), []
    except PreplineError as error:
        bad = {str(problem.setting) for problem in error.problems}
        good = {
            key: value
            for key, value in data.items()
            if not any(setting == key or setting.startswith(f"{key}.") for setting in bad)
        }
        return validate(Header, good), list(error.problems)


def _read_variable(name: str, settings: object) -> Variable | PreplineError:
    if not NAME.fullmatch(name):
        return PreplineError(
            "a variable's name holds only letters, digits and _, and starts with a letter.",
            setting=f"variables.{name}",
        )
    try:
        return validate(Variable, settings, ("variables", name))
    except PreplineError as error:
        return error
