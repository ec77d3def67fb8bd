"""What an operator is: its settings, ports, summary, query and completeness rule."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Protocol

from pydantic import BeforeValidator, Field, WithJsonSchema
from sqlglot import exp

from prepline.columns import Column
from prepline.connectors.source import Place, Site, Source
from prepline.errors import Notice
from prepline.expressions.scope import Scope
from prepline.expressions.variables import Values
from prepline.operators.completeness import Everything, Rule
from prepline.operators.relation import Order, Relation
from prepline.settings import Model

if TYPE_CHECKING:
    import pyarrow as pa

MAIN = ""  # the port that a node's bare name means
Category = Literal["Data", "Rows", "Columns", "Combine", "Summarise", "Code", "Results"]
Scan = Literal["auto", "all"] | int


def _scan_setting(*words: str) -> tuple[BeforeValidator, WithJsonSchema]:
    def read(value: object) -> str | int:
        text = str(value)
        if text in words:
            return text
        if text.isascii() and text.isdigit() and 0 < len(text.lstrip("0")) < 19:
            return int(text)
        raise ValueError(f'"{value}" is not {", ".join(words)} or a number of rows above 0.')

    schema = {"anyOf": [{"enum": list(words)}, {"type": "integer", "minimum": 1}]}
    return BeforeValidator(read), WithJsonSchema(schema)


_FLOW_SCAN, _FLOW_SCAN_SCHEMA = _scan_setting("auto", "all")
_NODE_SCAN, _NODE_SCAN_SCHEMA = _scan_setting("inherit", "auto", "all")
ScanSetting = Annotated[Scan, _FLOW_SCAN, _FLOW_SCAN_SCHEMA]
RowCount = Annotated[int, Field(ge=0, lt=2**62)]


@dataclass(frozen=True)
class Guard:
    """A query that must find no rows. It runs before anything below the node does."""

    query: exp.Query  # reads the node's inputs
    explain: Callable[[Sequence[Any]], str]  # the first row found, as a message for the user
    setting: str | None = None
    stops: bool = True  # otherwise it is a notice
    needs_all_rows: bool = False  # finding a row in part of the input proves nothing


@dataclass(frozen=True)
class Built:
    """One port of a node. Its query gives the visible columns, and the hidden ones of `order`."""

    query: exp.Query
    order: Order
    guards: tuple[Guard, ...] = ()
    notices: tuple[Notice, ...] = ()


class Context(Protocol):
    """What an operator may use while it builds its query."""

    name: str
    values: Values
    site: Site

    @property
    def is_preview(self) -> bool: ...

    @property
    def wants_matches_only(self) -> bool:
        """For a `Matching` rule: the other input is cut, so only rows that match are real."""

    def input(self, reference: str) -> Relation:
        """The input that a `NodeRef` setting names."""

    def own_port(self, port: str) -> Relation:
        """Another port of this node, which may be one that users do not see."""

    def scope(self, columns: Iterable[Column]) -> Scope: ...

    def place(self, template: str) -> Place:
        """A path setting, with its variables filled in."""

    def bind(self, query: exp.Query) -> list[Column]:
        """The columns of a query over the inputs, without running it."""

    def rows(self, query: exp.Query) -> list[tuple[Any, ...]]:
        """Run a query over the inputs now, where the node's columns or types depend on the data."""

    def arrow(self, query: exp.Query) -> "pa.Table":
        """Like `rows`, for operators that compute outside the engine."""

    def keep(self, rows: "pa.Table") -> Relation:
        """Put computed rows into the engine, in their order, for this node's query to read."""

    def depend_on(self, identity: str) -> None:
        """The result also depends on something outside the flow, which has this identity now."""


class Operator(Model, ABC):
    """The docstring of a subclass is its entry in the palette and the reference."""

    category: ClassVar[Category]
    icon: ClassVar[str]  # a name from the Tabler icon set
    example: ClassVar[str]  # its settings, in YAML
    other_ports: ClassVar[dict[str, str]] = {}  # each with the rows that leave by it
    # Its SQL is the user's, so its shape tells nothing about where a column's values come from.
    is_opaque: ClassVar[bool] = False

    type: str
    label: str | None = Field(None, description="The name shown on the canvas.")
    description: str | None = Field(None, description="A note for whoever reads the flow.")
    scan: Annotated[Literal["inherit"] | Scan, _NODE_SCAN, _NODE_SCAN_SCHEMA] = Field(
        "inherit", description="What a preview of this node reads: auto, all, or the first N rows."
    )
    checkpoint: Literal["auto", "on", "off"] = Field(
        "auto", description="Whether this node's result is kept for later previews."
    )

    @abstractmethod
    def summary(self) -> str:
        """The settings in one line, for the node's card."""

    @abstractmethod
    def build(self, node: Context, port: str) -> Built | Source: ...

    def rule(self, port: str) -> Rule:
        """What this port gives when its input is incomplete."""
        return Everything()


# Settings that never change a node's rows.
PRESENTATION = frozenset({"label", "description", "scan", "checkpoint", "sample"})
