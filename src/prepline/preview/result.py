"""An answer with all that it was asked with, so that the rest of its rows can be reached."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION, Column
from prepline.connectors.rows import over
from prepline.connectors.source import Site
from prepline.errors import each, plural
from prepline.flow.document import Flow
from prepline.operators.base import Scan
from prepline.operators.relation import BY_POSITION, Order, Relation
from prepline.plan.planner import Plan
from prepline.plan.step import Step
from prepline.preview.answer import Fidelity, Preview
from prepline.preview.spelling import spelt_by

if TYPE_CHECKING:
    import pyarrow as pa

    from prepline.preview.previewer import Previewer

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Basis:
    """What a page, search, profile or download was computed from."""

    fidelity: Fidelity
    statement: str

    @classmethod
    def of_all(cls, count: int) -> Self:
        few = {0: "an empty result", 1: "the only row"}
        return cls("exact", few.get(count, f"all {count:,} rows"))


@dataclass(frozen=True)
class Rows:
    """Rows that queries can read, by the name of their relation."""

    relation: Relation
    site: Site
    # Calls the action with the query's whole SQL, and with the Arrow table if they are held.
    run: Callable[[Callable[..., Any], exp.Query], Any]
    is_held: bool = False
    fingerprint: str | None = None  # where they are a step's

    @classmethod
    def of(cls, plan: Plan, step: Step) -> Self:
        def run(action: Callable[..., Any], query: exp.Query) -> Any:
            return plan.executor.run(action, query, step)

        return cls(step.relation, plan.workspace, run, fingerprint=step.fingerprint)

    @classmethod
    def held(cls, preview: Preview, site: Site) -> Self:
        import pyarrow as pa

        numbered = preview.table.append_column(POSITION, pa.arange(0, preview.table.num_rows))

        def run(action: Callable[..., Any], query: exp.Query) -> Any:
            return action(trees.to_sql(query), held=numbered)

        return cls(Relation("held", preview.columns, BY_POSITION), site, run, is_held=True)

    def fetch(self, query: exp.Query) -> "pa.Table":
        return self.run(self.site.engine.arrow, query)

    def values(self, query: exp.Select) -> list[list[Any]]:
        parts = enumerate(query.expressions)
        query = query.select(*(trees.named(part, f"value {n}") for n, part in parts), append=False)
        columns = (column.to_pylist() for column in self.fetch(query).columns)
        return [list(row) for row in zip(*columns, strict=True)]

    def count(self) -> int:
        return int(self.values(self.relation.select(trees.count_rows()))[0][0])

    def kept(self, query: exp.Query, columns: Sequence[Column] = ()) -> Self:
        """The query's rows, computed once for several questions."""
        table = self.run(self.site.engine.store, query)

        def run(action: Callable[..., Any], question: exp.Query) -> Any:
            return action(over(question, kept=table))

        return type(self)(Relation("kept", tuple(columns), Order()), self.site, run)


@dataclass(frozen=True)
class Result:
    previewer: "Previewer"
    flow: Flow
    preview: Preview
    variables: Mapping[str, Any] | None = None
    scan: Scan | None = None
    is_confined: bool = False  # to the rows that came with the answer

    @property
    def held(self) -> int:
        """The number of rows that came with the answer."""
        return int(self.preview.table.num_rows)

    @property
    def is_settled(self) -> bool:
        """Whether asking again gives the same rows. A first answer's rows may never come again."""
        return self.preview.fidelity == "exact" or self.preview.next == "nothing"

    @property
    def is_all_held(self) -> bool:
        """Whether the answer itself holds every row that is within reach."""
        return self.is_confined or not self.is_settled or self.held in (0, self.preview.row_count)

    def columns(self, names: Sequence[str] | None = None) -> list[Column]:
        if names is None:
            return list(self.preview.columns)
        relation = Relation(self.preview.node, self.preview.columns, BY_POSITION)
        return each(dict.fromkeys(names), relation.column)

    def examine(self, work: Callable[[Plan, Step], Outcome], *, all_rows: bool = False) -> Outcome:
        scan = "all" if all_rows or self.preview.fidelity == "exact" else self.scan
        node, variables = self.preview.node, self.variables
        return self.previewer.examine(self.flow, node, work, variables=variables, scan=scan)

    def site(self) -> Site:
        return self.previewer.site(self.flow, self.variables)

    def as_text(self, table: "pa.Table") -> list[list[str | None]]:
        """Some of its rows, with each value as text."""
        with self.site().engine.connection(progress=False) as connection:
            return spelt_by(connection, table)

    def read(self, work: Callable[[Rows], Outcome], *, held_only: bool = False) -> Outcome:
        """Do `work` on all the rows within reach, or on those that came with the answer."""
        if held_only or self.is_all_held:
            return work(Rows.held(self.preview, self.site()))
        return self.examine(lambda plan, step: work(Rows.of(plan, step)))

    def basis(self, count: int, part: Literal["first", "selected"] | None = None) -> Basis:
        """For `count` rows: all those within reach, or a part of them."""
        preview = self.preview
        rows = plural(count, "selected row" if part == "selected" else "row")
        is_first = part == "first" or (self.is_confined and part is None)
        rows = f"the first {rows}" if is_first else rows
        if preview.fidelity == "partial":
            return Basis("partial", f"{rows} computed from part of the input")
        if preview.fidelity == "subset":
            return Basis("subset", f"{rows} of the result, which may have more")
        if count == preview.row_count:
            return Basis.of_all(count)
        return Basis("subset", f"{rows} of {preview.row_count:,}")
