"""A step is one port of one node, ready to run."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from sqlglot import exp

from prepline.connectors.source import Source
from prepline.engines.duckdb import Table
from prepline.errors import Notice
from prepline.expressions.binding import is_random
from prepline.operators.base import Display, Guard, Operator
from prepline.operators.completeness import Completeness, Level, Rule
from prepline.operators.relation import Relation
from prepline.plan.outline import Outline
from prepline.plan.usage import Origins, columns_carried, columns_read, read_by_users_sql

if TYPE_CHECKING:
    import pyarrow as pa


def fingerprint(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(errors="replace"), digest_size=12).hexdigest()


@dataclass(frozen=True, eq=False)
class Compiled:
    """A step's query and columns. It holds for any rows, so an edit above seldom redoes it."""

    relation: Relation
    outline: Outline
    identity: str  # of the settings, variable values and outside state that it was built from
    inputs: Sequence[Relation] = ()
    guards: tuple[Guard, ...] = ()
    notices: tuple[Notice, ...] = ()
    other_ports: tuple[tuple[str, str], ...] = ()  # (node, port) that it reads besides its inputs
    kept: dict[str, Table] = field(default_factory=dict)  # computed rows, by the query's names
    depends_on_rows: bool = False  # it was built from its input's rows, so holds for those alone
    is_kept: bool = False
    draw: Callable[["pa.Table"], Display] | None = None
    _reads: dict[frozenset[str], set[str]] = field(default_factory=dict)

    @property
    def query(self) -> exp.Query:
        return self.outline.query

    @cached_property
    def sql(self) -> str:
        return self.outline.sql()

    @cached_property
    def carried(self) -> Origins:
        if self.outline.is_opaque:
            return {}
        return columns_carried(self.query, {rows.name: rows.names for rows in self.inputs})

    @cached_property
    def is_volatile(self) -> bool:
        return any(map(is_random, self.outline.nodes))

    @cached_property
    def tables(self) -> list[exp.Table]:
        return [node for node in self.outline.nodes if type(node) is exp.Table]

    def reads(self, wanted: Collection[str]) -> set[str]:
        key = frozenset(wanted)
        if key not in self._reads:
            read = read_by_users_sql if self.outline.is_opaque else columns_read
            self._reads[key] = read(self.query, key)
        return self._reads[key]


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    node: str
    port: str
    operator: Operator
    relation: Relation
    rule: Rule
    completeness: Completeness
    fingerprint: str  # of these rows
    whole_fingerprint: str  # of the rows that it would have if nothing above it were cut
    inputs: tuple["Step", ...] = ()
    # Its rows come from exactly one of these three.
    compiled: Compiled | None = None
    source: Source | None = None
    table: Table | None = None
    notices: tuple[Notice, ...] = ()

    @property
    def name(self) -> str:
        return self.relation.name

    @property
    def is_exact(self) -> bool:
        return self.completeness.level is Level.EXACT

    @cached_property
    def every_column(self) -> frozenset[str]:
        """In lower case, hidden ones too."""
        return frozenset(c.name.lower() for c in (*self.relation.columns, *self.relation.hidden))


def upstream(steps: Iterable[Step], stop_at: Collection[Step] = ()) -> list[Step]:
    """These steps and all that feed them, inputs first."""
    done: dict[Step, None] = {}
    waiting = list(steps)[::-1]
    while waiting:
        step = waiting[-1]
        inputs = [] if step in stop_at else [other for other in step.inputs if other not in done]
        if inputs:
            waiting += inputs[::-1]
        else:
            done[waiting.pop()] = None
    return list(done)
