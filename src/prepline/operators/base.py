"""What an operator is: its settings, ports, summary, query and completeness rule."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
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
from prepline.settings import Model, VariableName

if TYPE_CHECKING:
    import pyarrow as pa

MAIN = ""  # the port that a node's bare name means
GUARDED = "guarded"  # in the `meta` of the query that signs are for, which planning may wrap
Category = Literal["Data", "Rows", "Columns", "Combine", "Summarise", "Code", "Results"]
Scan = Literal["auto", "all"] | int


def read_scan(value: object) -> Scan:
    text = str(value)
    if text in ("auto", "all"):
        return "auto" if text == "auto" else "all"
    if text.isascii() and text.isdigit() and 0 < len(text.lstrip("0")) < 19:
        return int(text)
    raise ValueError(f'"{value}" is not auto, all or a number of rows above 0.')


def _scan_schema(*words: str) -> WithJsonSchema:
    return WithJsonSchema({"anyOf": [{"enum": list(words)}, {"type": "integer", "minimum": 1}]})


ScanSetting = Annotated[Scan, BeforeValidator(read_scan), _scan_schema("auto", "all")]
NodeScan = Annotated[
    Literal["inherit"] | Scan,
    BeforeValidator(lambda value: value if value == "inherit" else read_scan(value)),
    _scan_schema("inherit", "auto", "all"),
]
RowCount = Annotated[int, Field(ge=0, lt=2**62)]


@dataclass(frozen=True)
class Guard:
    """A query that must find no rows. It is heeded before any row below the node is used."""

    # It reads the node's inputs. With a `sign` it is seldom needed, so a function may build it.
    search: exp.Query | Callable[[], exp.Query]
    explain: Callable[[Sequence[Any]], str]  # the first row found, as a message for the user
    setting: str | None = None
    stops: bool = True  # otherwise it is a notice
    needs_all_rows: bool = False  # finding a row in part of the input proves nothing
    # For the WHERE of the node's query: true for some row if `query` finds one, and for none if no
    # guard does. A run can then check rows as they pass, and needs `query` only to name a bad one.
    sign: exp.Expr | None = None

    @cached_property
    def query(self) -> exp.Query:
        return self.search if isinstance(self.search, exp.Query) else self.search()


@dataclass(frozen=True)
class Display:
    """Something to look at: a Vega-Lite specification, a PNG in base 64, or HTML."""

    kind: Literal["chart", "image", "html"]
    content: str


@dataclass(frozen=True)
class Built:
    """One port of a node. Its query gives the visible columns, and the hidden ones of `order`."""

    query: exp.Query
    order: Order
    guards: tuple[Guard, ...] = ()
    notices: tuple[Notice, ...] = ()
    # `Column.doubt` for computed columns. Those that are only carried keep theirs anyway.
    doubts: Mapping[str, str] = field(default_factory=dict)
    is_kept: bool = False  # costly and read more than once, so computed into a table
    draw: Callable[["pa.Table"], Display] | None = None  # for previews, from the port's own rows
    # The query's columns, hidden ones too, if the engine has already seen all that it computes.
    columns: Sequence[Column] = ()

    def __post_init__(self) -> None:
        if self.guards:
            self.query.meta[GUARDED] = True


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

    def port_of(self, node: str, port: str) -> Relation:
        """A port of this node or of one that feeds it. It may be one that users do not see."""

    def scope(self, columns: Iterable[Column]) -> Scope: ...

    def place(self, template: str) -> Place:
        """A path setting, with its variables filled in."""

    def bind(self, query: exp.Query) -> list[Column]:
        """The columns of a query over the inputs, without running it."""

    def rows(self, query: exp.Query) -> list[tuple[Any, ...]]:
        """Run a query over the inputs now, where the node's columns or types depend on the data."""

    def arrow(self, query: exp.Query) -> "pa.Table":
        """Like `rows`, for operators that compute outside the engine."""

    def in_order(self, rows: Relation) -> "pa.Table":
        """All the rows of an input, as a user gets them."""

    def keep(self, rows: "pa.Table") -> Relation:
        """Put computed rows into the engine, in their order, for this node's query to read."""

    def require_leave_to_run(self, code: str) -> None:
        """Raises unless the user's code may be run here and now."""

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
    scan: NodeScan = Field(
        "inherit", description="What a preview of this node reads: auto, all, or the first N rows."
    )
    checkpoint: Literal["auto", "on", "off"] = Field(
        "auto", description="Whether this node's result is kept for later previews."
    )
    disabled: bool = Field(
        False, description="Pass the first input on unchanged, and write nothing."
    )
    disabled_by: VariableName | None = Field(
        None, description="A boolean variable that disables the node when it is true."
    )

    @abstractmethod
    def summary(self) -> str:
        """The settings in one line, for the node's card."""

    @abstractmethod
    def build(self, node: Context, port: str) -> Built | Source: ...

    def rule(self, port: str) -> Rule:
        """What this port gives when its input is incomplete."""
        return Everything()

    def counted_ports(self) -> Iterable[str]:
        """The other ports whose rows are counted with the main one's. They must be cheap."""
        return self.other_ports

    def why_empty(self, node: Context, port: str) -> str:
        """Why no row leaves by this port, though rows came in. It ends a sentence."""
        return f"no row is left by `{self.summary()}`"

    def why_dropped(self, node: Context, port: str, row: Relation, side: int) -> str:
        """Why the one row of `row`, from the input with this number, does not leave by the port."""
        return f"it is not among the rows that `{self.summary()}` keeps"

    def remarks(self, inputs: Sequence[int], ports: Mapping[str, int]) -> Iterable[str]:
        """What the exact counts of rows in and out should make the user notice."""
        return ()


# Settings that never change a node's rows.
PRESENTATION = frozenset({"label", "description", "scan", "checkpoint", "sample"})
