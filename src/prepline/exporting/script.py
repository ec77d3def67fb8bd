"""A flow as SQL: one named step for each node, then a SELECT for each output."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlglot import exp

from prepline.columns import HIDDEN
from prepline.errors import Notice, PreplineError, about, each, raise_all, unknown
from prepline.exporting.sources import source_statements
from prepline.exporting.writer import Writer, comment
from prepline.expressions.binding import VARIABLE
from prepline.expressions.variables import NOW, TODAY
from prepline.flow.document import Flow
from prepline.flow.node import split_port
from prepline.operators.base import MAIN
from prepline.operators.output import Output
from prepline.operators.source import SourceNode
from prepline.plan.detached import without_targets
from prepline.plan.execute import attempt
from prepline.plan.expand import expanded
from prepline.plan.planner import Plan, open_project, values_of
from prepline.plan.step import Step, upstream
from prepline.plan.workspace import Workspace
from prepline.project import Project

ENGINES = ("duckdb", "spark")
# An engine's planning time grows much faster than the number of views that one query opens out.
MOST_VIEWS_IN_A_QUERY = 12
_NOT_SQL = {"python": "Python code", "forecast": "a forecast"}


@dataclass(frozen=True)
class Export:
    """Statements have their comments, and no semicolon at the end."""

    statements: tuple[str, ...]  # to run in this order, before the queries
    queries: dict[str, str]  # for each output, the SELECT that gives its rows in order
    notices: tuple[Notice, ...]

    @property
    def sql(self) -> str:
        """The whole script."""
        parts = (*self.statements, *self.queries.values())
        spaced = ("\n" * ("\n" in part) + f"{part};\n" for part in parts)
        return "".join(spaced).lstrip()


def export_sql(
    flow: Flow,
    variables: Mapping[str, Any] | None = None,
    *,
    engine: str = "duckdb",
    node: str | None = None,
    tables: Mapping[str, str] | None = None,
    relative_paths: bool = False,
    project: Project | None = None,
) -> Export:
    """The whole flow, or only `node` and those that feed it. The script writes to no target.

    `tables` names, for some sources, a table of the engine's to read instead.
    """
    if engine not in ENGINES:
        raise PreplineError(unknown("engine", engine, ENGINES))
    raise_all(flow.header_problems)
    project, given = open_project(flow, variables, project)
    values = values_of(flow, given)
    values.check_given()

    def spell_path(path: Path) -> str:
        folder = flow.folder.resolve()
        is_relative = relative_paths and path.drive == folder.drive
        return Path(os.path.relpath(path, folder) if is_relative else path).as_posix()

    with Workspace(project, flow.header.time_zone) as workspace:
        opened = without_targets(expanded(flow, values, workspace))

        def written() -> Export:
            plan = Plan(workspace, opened, values, runs_code=False)
            with values.recording() as used:
                script = _Script(plan, _writer(engine)(plan, spell_path), tables or {})
                script.write(node)
            shown = {name: values.as_given(name) for name in flow.variables if name in used}
            return script.finished(shown, relative_paths)

        return attempt(written)


def _writer(engine: str) -> Callable[[Plan, Callable[[Path], str]], Writer]:
    if engine == "spark":
        from prepline.exporting.for_spark import SparkWriter

        return SparkWriter
    from prepline.exporting.for_duckdb import DuckDBWriter

    return DuckDBWriter


class _Script:
    def __init__(self, plan: Plan, writer: Writer, tables: Mapping[str, str]) -> None:
        self._plan, self._flow, self._writer, self._tables = plan, plan.flow, writer, tables
        self._statements: dict[Step, list[str]] = {}
        self._views_opened: dict[Step, int] = {}
        self._checks: set[str] = set()
        self._queries: dict[str, str] = {}
        self._notices: list[Notice] = []

    def write(self, node: str | None) -> None:
        flow = self._flow
        if node and (problem := flow.graph.problem_with(node)):
            raise PreplineError(problem)
        self._check_tables()
        ends = [node] if node else _ends(flow)
        always = (n for n, one in flow.nodes.items() if getattr(one.operator, "always_runs", False))
        self._add([*ends, *(() if node else always)])
        for name in ends:
            self._queries[name] = self._final_query(self._plan.step(name))
        # The others feed no output, so a run would not fail over them either.
        for name in () if node else flow.graph.order:
            if not any(step.node == name for step in self._statements):
                try:
                    self._add([name])
                except PreplineError as error:
                    cause = error.message if error.node == name else f'it needs "{error.node}".'
                    message = f"left out, and no output needs it: {cause}"
                    self._notices.append(Notice(message, node=name))

    def _check_tables(self) -> None:
        nodes = self._flow.nodes
        sources = [name for name, node in nodes.items() if node.settings.get("type") == "source"]
        for name, table in self._tables.items():
            if name not in sources:
                raise PreplineError(unknown("source", name, sources), setting="table")
            if table.removeprefix("main.").strip('"`').lower() in map(str.lower, nodes):
                raise PreplineError(
                    f'a step of the script is named "{table}" too, and would hide that table. '
                    f"Put its database in front, such as memory.{table} or default.{table}.",
                    setting="table",
                )

    def _add(self, references: Sequence[str]) -> None:
        names = self._flow.graph.above(*(split_port(reference)[0] for reference in references))
        each(names, self._require_sql)  # first, so that no code is run and no server asked
        steps = upstream(each(references, self._plan.step))
        each((step for step in steps if step not in self._statements), self._add_step)

    def _require_sql(self, name: str) -> None:
        operator = self._flow.nodes[name].operator
        if operator and operator.type in _NOT_SQL:
            raise _not_sql(name, _NOT_SQL[operator.type])
        if isinstance(operator, SourceNode) and operator.connection and name not in self._tables:
            raise self._writer.cannot_read(name, f'the connection "{operator.connection}"')

    def _add_step(self, step: Step) -> None:
        if not all(other in self._statements for other in step.inputs):
            return  # that one's problem is reported
        with about(node=step.node):
            if step.source:
                statements = source_statements(step, self._writer, self._tables)
            else:
                statements = list(self._computing(step))
        statements[0] = comment(*self._remarks(step)) + statements[0]
        self._statements[step] = statements

    def _computing(self, step: Step) -> Iterator[str]:
        compiled, writer = step.compiled, self._writer
        assert compiled
        if compiled.kept:
            raise _not_sql(step.node, "computed outside the engine")
        inputs = [other.relation for other in step.inputs]
        for guard in (guard for guard in compiled.guards if guard.stops):
            cause = "the rows break this node's rules. Run the flow in Prepline to see how."
            message = str(Notice(cause, guard.setting, step.node))
            check = writer.check(_with_live_clock(guard.query), inputs, message)
            if check not in self._checks:  # a node's ports share theirs
                self._checks.add(check)
                yield check
        opened = {other.name: self._views_opened.get(other, 1) for other in step.inputs}
        views = 1 + sum(opened.get(table.name, 0) for table in compiled.tables)
        is_stored = compiled.is_volatile or compiled.is_kept or views > MOST_VIEWS_IN_A_QUERY
        self._views_opened[step] = 0 if is_stored else views
        query = writer.query(_with_live_clock(compiled.query), inputs)
        yield from writer.define(step.name, query, is_stored=is_stored)

    def _remarks(self, step: Step) -> Iterator[str | None]:
        operator, written = step.operator, self._flow.nodes[step.node].settings
        label, kind = written.get("label"), written.get("type")
        yield f"{step.name}{f': {label}' if label else ''} ({kind})"
        if step.port != MAIN:
            yield operator.other_ports.get(step.port, "A part of the next step.")
        if any(other.node == step.node for other in self._statements):
            return  # the rest has been said at another of its ports
        yield written.get("description")
        if self._flow.nodes[step.node].is_disabled:
            yield "It passes its input on unchanged."
        if step.node in self._tables:
            columns = ", ".join(f"{c.name} ({c.kind})" for c in step.relation.columns)
            yield f"The table must have these columns: {columns}."
        if step.compiled and step.compiled.depends_on_rows:
            message = "its columns or types were taken from the rows as they are now. If those "
            message += "change, export again."
            self._notices.append(Notice(message, node=step.node))
            yield f"Note: {message}"

    def _final_query(self, step: Step) -> str:
        said = f"The rows of {step.name}."
        if isinstance(output := step.operator, Output):
            is_address = "://" in (output.path or "")  # which may hold a password
            said = f"The rows that {step.name} would write"
            said += "." if is_address else f": {output.summary()}."
            if output.parent:
                message = f'"{output.parent.into}" is left out: only a run has the parents\' keys.'
                self._notices.append(Notice(message, "parent", step.node))
        with about(node=step.node):
            return comment(said) + self._writer.result(step.relation)

    def finished(self, variables: Mapping[str, object], relative_paths: bool) -> Export:
        flow = self._flow
        heading = comment(
            flow.name,
            flow.header.description,
            " ",
            f"Exported from {flow.path.name} for {self._writer.title}. It writes to no target.",
            "Run it in the flow's folder." if relative_paths else None,
            f"Columns that start with {HIDDEN} carry the order of the rows.",
            *(f"${name} = {_spelt(flow, name, value)}" for name, value in variables.items()),
            *(str(n) for n in self._notices if n.message.startswith("left out")),
        )
        first, *opening = self._writer.opening()
        steps = (statement for own in self._statements.values() for statement in own)
        statements = (f"{heading}\n{first}", *opening, *steps)
        return Export(statements, self._queries, tuple(self._notices))


def _spelt(flow: Flow, name: str, value: object) -> str:
    if getattr(flow.variables[name], "type", None) == "file":
        return Path(str(value)).name
    return json.dumps(value) if isinstance(value, dict | list) else str(value)


def _ends(flow: Flow) -> list[str]:
    """The outputs, or where there are none, the nodes that nothing reads."""
    outputs = [
        name
        for name, node in flow.nodes.items()
        if node.settings.get("type") == "output" and not node.is_disabled
    ]
    if not flow.nodes:
        raise PreplineError("this flow has no nodes, so there is nothing to export.")
    return (
        outputs or [name for name in flow.nodes if not flow.graph.children[name]] or [*flow.nodes]
    )


def _not_sql(node: str, what: str) -> PreplineError:
    return PreplineError(
        f"this is {what}, which SQL cannot do. Export a node above it instead, or disable it.",
        node=node,
    )


def _with_live_clock(query: exp.Query) -> exp.Query:
    """A plan fixes `now()` and `today()`, but a script is run on other days."""
    clocks = {NOW: exp.CurrentTimestamp, TODAY: exp.CurrentDate}
    live = query.copy()
    for node in [node for node in live.walk() if node.meta.get(VARIABLE) in clocks]:
        node.replace(clocks[node.meta[VARIABLE]]())
    return live
