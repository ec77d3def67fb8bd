"""Builds one port of one node against its inputs, and lets the engine say what its columns are."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from prepline import trees
from prepline.columns import HIDDEN, POSITION, WIDE_INTEGER, Column
from prepline.connectors.source import Place, Site
from prepline.engines.duckdb import Table
from prepline.errors import MissingColumn, NotYetKnown, PreplineError, each
from prepline.expressions.scope import Scope
from prepline.operators.base import Built
from prepline.operators.relation import BY_POSITION, Relation
from prepline.plan.binder import columns_of
from prepline.plan.outline import Outline
from prepline.plan.step import Compiled, Step
from prepline.settings import Reference

if TYPE_CHECKING:
    import pyarrow as pa

    from prepline.plan.planner import Plan


class Builder:
    """The `Context` of an operator. It notes what the result depends on, for the cache."""

    def __init__(
        self, plan: "Plan", name: str, inputs: Mapping[str, Step], *, matches_only: bool
    ) -> None:
        self.name = name
        self._home = plan.flow.nodes[name].home
        self.values = plan.values_for(name)
        self.folder = self._home.folder if self._home else plan.flow.folder
        self.site: Site = plan.workspace
        self.plan = plan
        self.steps = dict(inputs)  # by the names that its queries use
        self.other_ports: list[tuple[str, str]] = []
        self.outside: list[str] = []
        self.reads_rows = False
        self._matches_only = matches_only
        self._is_opaque = getattr(plan.flow.nodes[name].operator, "is_opaque", False)
        self._kept: dict[str, Table] = {}
        self._kept_relations: list[Relation] = []

    @property
    def is_preview(self) -> bool:
        return self.plan.is_preview

    @property
    def wants_matches_only(self) -> bool:
        return self._matches_only

    def input(self, reference: str) -> Relation:
        return self.steps[self._home.wires[reference] if self._home else reference].relation

    def port_of(self, node: str, port: str) -> Relation:
        step = self.plan.own_step(node, port)
        self.other_ports.append((node, port))
        self.steps[step.name] = step
        return step.relation

    def scope(self, columns: Iterable[Column]) -> Scope:
        return Scope(columns, self.values, self.site.engine)

    def place(self, template: str) -> Place:
        text = self.values.fill(template, as_path=True)
        pattern = self.values.fill(template, as_path=True, as_pattern=True)
        return Place(text, pattern, self.folder)

    def rows(self, query: exp.Query) -> list[tuple[Any, ...]]:
        return self.plan.executor.rows(query, *self._read_by(query))

    def arrow(self, query: exp.Query) -> "pa.Table":
        return self.plan.executor.arrow(query, *self._read_by(query))

    def in_order(self, rows: Relation) -> "pa.Table":
        is_in_order = self.plan.executor.is_in_order(self.steps[rows.name])
        return self.arrow(rows.visible(ordered=not is_in_order))

    def _read_by(self, query: exp.Query) -> list[Step]:
        self.reads_rows = True
        names = {table.name for table in query.find_all(exp.Table)}
        return [step for name, step in self.steps.items() if name in names]

    def keep(self, rows: "pa.Table") -> Relation:
        import pyarrow as pa

        numbered = rows.append_column(POSITION, pa.arange(0, rows.num_rows))
        table = self.site.engine.store("FROM computed", computed=numbered)
        *columns, position = self.site.engine.bind(f"FROM {table.sql}")
        relation = Relation(f"{self.name}#{table.sql}", tuple(columns), BY_POSITION, (position,))
        self._kept[relation.name] = table
        self._kept_relations.append(relation)
        return relation

    def require_leave_to_run(self, code: str) -> None:
        if self.site.project.vet_code:
            self.site.project.vet_code(code)
        if not self.plan.runs_code:
            raise NotYetKnown("its columns are known once it has been previewed.")

    def depend_on(self, identity: str) -> None:
        self.outside.append(identity)

    @property
    def _relations(self) -> list[Relation]:
        return [step.relation for step in self.steps.values()] + self._kept_relations

    def bind(self, query: exp.Query) -> list[Column]:
        return columns_of(
            Outline(query, is_opaque=self._is_opaque), self._relations, self.site.engine
        )

    def check_columns(self, found: Iterable[Reference], settings: Mapping[str, Any]) -> None:
        """Report every setting that names a column which its input lacks."""

        def check(reference: Reference) -> None:
            wire = settings.get(reference.refers.of or "")
            if reference.refers.kind == "column" and isinstance(wire, str):
                try:
                    self.input(wire).column(reference.text)
                except MissingColumn as error:
                    error.setting = reference.setting  # slow to spell for each of many columns
                    raise

        each(found, check)

    def compile(self, built: Built, name: str, identity: str, *, is_opaque: bool) -> Compiled:
        query, outline = built.query, Outline(built.query, is_opaque=is_opaque)
        bound = list(built.columns) or columns_of(outline, self._relations, self.site.engine)
        # Parquet and Arrow have no 128-bit integer, and would get a float.
        if wide := [column.name for column in bound if column.type in ("HUGEINT", "UHUGEINT")]:
            casts = [trees.named(trees.cast(trees.column(n), WIDE_INTEGER), n) for n in wide]
            query = trees.select([exp.Star(replace=casts)], query)
            outline = Outline(query, is_opaque=is_opaque)
            bound = [Column(c.name, WIDE_INTEGER) if c.name in wide else c for c in bound]
        _refuse_twins(bound)
        hidden = tuple(column for column in bound if column.name.startswith(HIDDEN))
        columns = tuple(column for column in bound if not column.name.startswith(HIDDEN))
        if not columns:
            raise PreplineError("no column is left. Keep at least one.")
        compiled = Compiled(
            Relation(name, columns, built.order, hidden),
            outline,
            identity,
            self._relations,
            built.guards,
            tuple(replace(notice, node=self.name) for notice in built.notices),
            tuple(self.other_ports),
            self._kept,
            self.reads_rows,
            built.is_kept,
            built.draw,
        )
        return _with_doubts(compiled, built.doubts)


def _with_doubts(compiled: Compiled, computed: Mapping[str, str]) -> Compiled:
    """A column that is only carried keeps its doubt."""
    doubtful = {(r.name, c.name): c.doubt for r in compiled.inputs for c in r.columns if c.doubt}
    rows = compiled.relation
    if not (doubtful or computed or any(column.doubt for column in rows.columns)):
        return compiled
    doubts = {
        output: doubtful[origin]
        for output, origins in compiled.carried.items()
        for origin in origins
        if origin in doubtful
    } | dict(computed)
    columns = tuple(replace(column, doubt=doubts.get(column.name)) for column in rows.columns)
    return replace(compiled, relation=replace(rows, columns=columns))


def _refuse_twins(columns: list[Column]) -> None:
    """DuckDB would rename the second of two such columns without a word."""
    seen: dict[str, str] = {}
    for column in columns:
        if (twin := seen.get(column.name.lower())) is not None:
            cause = "have the same name" if twin == column.name else "differ only in letter case"
            raise PreplineError(f'the columns "{twin}" and "{column.name}" {cause}. Rename one.')
        seen[column.name.lower()] = column.name
