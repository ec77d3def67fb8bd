"""Where a column comes from, and what depends on it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from prepline.errors import NotYetKnown, PreplineError, raise_all
from prepline.flow.document import Flow
from prepline.flow.node import split_port
from prepline.operators.base import MAIN
from prepline.operators.formula import Formula
from prepline.operators.output import Output
from prepline.plan.execute import attempt
from prepline.plan.planner import Plan
from prepline.plan.step import Step, upstream
from prepline.preview.lineage_reads import Dependence, Reads, Role, dependence_of, outside_inputs
from prepline.preview.previewer import Previewer

ROWS_GIVEN_TO_CODE = 1_000
_IN_ORDER: tuple[Role, ...] = ("condition", "key", "order", "unknown")


@dataclass(frozen=True)
class ColumnAt:
    node: str  # `node` or `node.port`
    column: str

    def __str__(self) -> str:
        return f"{self.node}.{self.column}"


@dataclass(frozen=True)
class ColumnLink:
    """One column on the way, and how its node makes it."""

    node: str
    column: str
    how: Literal["read", "kept", "renamed", "computed", "hidden"]
    inputs: tuple[ColumnAt, ...]  # whose values it is made of; for "hidden", may be made of
    words: str


@dataclass(frozen=True)
class ColumnUse:
    """A node uses a column for something other than its value."""

    node: str
    role: Role
    of: ColumnAt
    decides: tuple[str, ...]  # the columns that it decides; none if it decides the rows
    words: str


@dataclass(frozen=True)
class Lineage:
    subject: ColumnAt
    comes_from: tuple[ColumnLink, ...]  # from the sources down to the subject itself
    shaped_by: tuple[ColumnUse, ...]  # what else, above it, decides its rows and values
    feeds: tuple[ColumnLink, ...]  # the columns below that are made of it
    used_by: tuple[ColumnUse, ...]  # where it, or one of those, decides rows or other columns
    outputs: tuple[str, ...]  # all that a change to it could change
    notices: tuple[str, ...]


def lineage(
    flow: Flow,
    node: str,
    column: str,
    *,
    variables: Mapping[str, Any] | None = None,
    previewer: Previewer | None = None,
) -> Lineage:
    """For a column of `node` or `node.port`. It is read from the plan, not from the rows."""
    if previewer is None:
        with Previewer() as own:
            return lineage(flow, node, column, variables=variables, previewer=own)
    raise_all(flow.header_problems)
    if problem := flow.graph.problem_with(node):
        raise PreplineError(problem)

    def from_outline() -> Lineage | Literal["all"] | int:
        """Or else the scan that it takes to know the columns."""
        heads, name = previewer.outline(flow, variables), split_port(node)[0]
        # Only its sources: it puts checkpoints in place of other steps, and those have no query.
        plan = heads.with_cut(lambda step: heads.step(step.node) if step.source else step)
        related = {b for other in plan.flow.graph.below(name) for b in plan.blockers(other)}
        if any(type(plan.problems[blocker][0]) is NotYetKnown for blocker in related):
            return ROWS_GIVEN_TO_CODE
        if any(map(plan.may_mend_on_all_rows, related)):
            return "all"
        step = plan.step(node)
        if column not in step.relation.names and plan.may_mend_on_all_rows(node):
            return "all"
        return _Walk(plan).lineage(step, column)

    if isinstance(found := attempt(from_outline), Lineage):
        return found

    def work(plan: Plan, step: Step) -> Lineage:
        return _Walk(plan).lineage(step, column)

    return previewer.examine(flow, node, work, variables=variables, scan=found)


class _Walk:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._dependences: dict[Step, Dependence] = {}
        self._notices: list[str] = []

    def _dependence(self, step: Step) -> Dependence:
        if step not in self._dependences:
            self._dependences[step] = dependence_of(step)
        return self._dependences[step]

    def _reads(self, step: Step, column: str) -> Reads:
        return self._dependence(step).columns[column.lower()]

    def lineage(self, step: Step, column: str) -> Lineage:
        try:
            step.relation.column(column)
        except PreplineError as error:
            raise PreplineError(error.message, node=step.name) from None
        comes_from, shaped_by = self._above(step, column)
        feeds, used_by = self._below(step, column)
        touched = [step.node, *(split_port(one.node)[0] for one in feeds)]
        touched += self._plan.flow.graph.below(*(use.node for use in used_by))
        outputs = [name for name in self._plan.flow.graph.order if name in touched]
        hiding = dict.fromkeys(link.node for link in (*comes_from, *feeds) if link.how == "hidden")
        said = [
            f'"{name}" ({self._type(name)}) hides how it uses its columns, so all that it '
            "could use or change are listed."
            for name in hiding
        ]
        return Lineage(
            ColumnAt(step.name, column),
            tuple(comes_from),
            tuple(shaped_by),
            tuple(feeds),
            tuple(used_by),
            tuple(n for n in outputs if isinstance(self._plan.flow.nodes[n].operator, Output)),
            (*said, *self._notices),
        )

    def _type(self, name: str) -> str:
        return str(self._plan.flow.nodes[split_port(name)[0]].settings.get("type"))

    def _above(self, last: Step, column: str) -> tuple[list[ColumnLink], list[ColumnUse]]:
        wanted, needed = {ColumnAt(last.name, column)}, {last}
        links: list[ColumnLink] = []
        uses: list[ColumnUse] = []
        for step in reversed(upstream([last])):
            if step in needed:
                needed.update(outside_inputs(step))
                names = [n for n in step.relation.names if ColumnAt(step.name, n) in wanted]
                own = [self._link(step, name) for name in names]
                wanted.update(origin for link in own for origin in link.inputs)
                links[:0] = own
                uses[:0] = self._uses(step, names, None)
        return links, list(dict.fromkeys(uses))

    def _below(self, first: Step, column: str) -> tuple[list[ColumnLink], list[ColumnUse]]:
        reached = {ColumnAt(first.name, column)}
        links: list[ColumnLink] = []
        uses: list[ColumnUse] = []
        for step in self._steps_below(first.node):
            for name in step.relation.names:
                if reached.intersection(_values_among(self._reads(step, name))):
                    links.append(self._link(step, name))
                    reached.add(ColumnAt(step.name, name))
            uses += self._uses(step, step.relation.names, reached)
        return links, list(dict.fromkeys(uses))

    def _steps_below(self, node: str) -> Iterator[Step]:
        """Each node's main port, and those of its others that are wired."""
        plan, flow = self._plan, self._plan.flow
        for name in (other for other in flow.graph.below(node) if other != node):
            if blockers := plan.blockers(name):
                if name in blockers:
                    self._notices.append(
                        f'"{name}" and the nodes below it are not followed: '
                        f"{plan.problems[name][0].message}"
                    )
                continue
            wires = (
                w.text for child in flow.graph.children[name] for w in flow.nodes[child].inputs
            )
            ports = [port for own, port in map(split_port, wires) if own == name]
            for port in dict.fromkeys([MAIN, *ports]):
                yield plan.own_step(name, port)

    def _link(self, step: Step, name: str) -> ColumnLink:
        inputs = tuple(sorted(_values_among(self._reads(step, name)), key=str))
        names = ", ".join(dict.fromkeys(origin.column for origin in inputs))
        if not step.compiled:
            where = (step.source and step.source.shown) or step.operator.summary()
            return ColumnLink(step.name, name, "read", (), f"Read from {where}")
        if self._dependence(step).is_opaque:
            words = f"Hidden by {self._type(step.node)}: " + (
                f"it may use {names}" if names else "it uses no column"
            )
            return ColumnLink(step.name, name, "hidden", inputs, words)
        carried = {column for _, column in step.compiled.carried.get(name, ())}
        if carried and carried == {origin.column for origin in inputs}:
            if carried == {name}:
                return ColumnLink(step.name, name, "kept", inputs, "Unchanged")
            return ColumnLink(step.name, name, "renamed", inputs, f"The values of {names}")
        words = f"Computed from {names}" if names else f"Made by the {self._type(step.node)} node"
        if isinstance(step.operator, Formula) and name in step.operator.columns:
            words = f"= {' '.join(step.operator.columns[name].split())}"
        return ColumnLink(step.name, name, "computed", inputs, words)

    def _uses(
        self, step: Step, names: list[str], only: set[ColumnAt] | None
    ) -> Iterator[ColumnUse]:
        """What decides the step's rows, or these of its columns."""
        dependence = self._dependence(step)
        decided: dict[tuple[str, str, Role], list[str]] = {}
        for name in () if dependence.is_opaque else names:
            for read in self._reads(step, name) - dependence.rows:
                decided.setdefault(read, []).append(name)
        found = [*((read, ()) for read in dependence.rows), *decided.items()]
        kept = [item for item in found if item[0][2] != "value"]
        for (node, column, role), columns in sorted(
            kept, key=lambda item: (_IN_ORDER.index(item[0][2]), item[0])
        ):
            used = ColumnAt(node, column)
            if only is None or used in only:
                yield ColumnUse(step.node, role, used, tuple(columns), _words(role, list(columns)))


def _values_among(reads: Reads) -> set[ColumnAt]:
    return {ColumnAt(node, column) for node, column, role in reads if role in ("value", "unknown")}


def _words(role: Role, columns: list[str]) -> str:
    said = {
        "condition": "In a condition",
        "key": "As a key",
        "order": "As the order",
        "unknown": "May decide the rows",
    }[role]
    more = f" and {len(columns) - 3:,} more" if len(columns) > 3 else ""
    return f"{said}, for {', '.join(columns[:3])}{more}" if columns else said
