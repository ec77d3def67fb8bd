"""From rows of a step to the rows that they go into, and the nodes that drop them."""

from dataclasses import dataclass, field, replace

from prepline.errors import PreplineError
from prepline.flow.node import split_port
from prepline.operators.base import MAIN
from prepline.plan.builder import Builder
from prepline.plan.planner import Plan
from prepline.plan.step import Step, fingerprint
from prepline.preview.trace.links import Link, links
from prepline.preview.trace.picked import Picked, add


@dataclass(frozen=True)
class Loss:
    link: Link
    rows: Picked  # of the link's input
    leave_as: Picked | None  # the same rows at another port of the node

    def cause(self) -> str:
        """Why the first of the rows is dropped."""
        plan, step, lost = self.link.plan, self.link.step, self.rows
        first = lost.step.relation.sorted(lost.rows()).limit(1, copy=False)
        table = plan.executor.store(first, lost.step)
        relation = replace(lost.step.relation, name=f"{lost.step.name}#dropped")
        key = fingerprint("dropped", table.sql)
        alone = {"inputs": (), "compiled": None, "source": None}
        row = replace(lost.step, relation=relation, fingerprint=key, table=table, **alone)  # type: ignore[arg-type]
        wires = (plan.step(wire.text) for wire in plan.flow.nodes[step.node].inputs)
        node = Builder(plan, step.node, {s.name: s for s in (*wires, row)}, matches_only=False)
        return step.operator.why_dropped(node, step.port, relation, self.link.side)


@dataclass
class Ahead:
    rows: dict[Step, Picked]  # for each step on the way
    losses: list[Loss] = field(default_factory=list)
    hidden_by: list[str] = field(default_factory=list)  # the nodes that hide the way
    broken: dict[str, PreplineError] = field(default_factory=dict)


def ahead(plan: Plan, start: Picked) -> Ahead:
    found, flow = Ahead({start.step: start}), plan.flow
    for name in flow.graph.below(start.step.node):
        node = flow.nodes[name]
        if {wire.text for wire in node.inputs}.isdisjoint(step.name for step in found.rows):
            continue
        if node.operator and node.operator.is_opaque:  # known without running the user's code
            found.hidden_by.append(name)
            continue
        try:
            _through(plan, name, found)
        except PreplineError as error:
            found.broken[name] = error
    return found


def _through(plan: Plan, name: str, found: Ahead) -> None:
    readers = (plan.flow.nodes[child] for child in plan.flow.graph.children[name])
    wires = sorted({wire.text for reader in readers for wire in reader.inputs})
    used = [plan.step(wire) for wire in wires if split_port(wire)[0] == name] or [plan.step(name)]
    lost = {step: _follow(plan, step, found) for step in used}
    # Of the other ports, a row is missed only if it takes none.
    if used[0].port == MAIN or found.rows.keys().isdisjoint(used):
        found.losses += (
            Loss(link, rows, _way_out(plan, link, rows)) for link, rows in lost[used[0]]
        )


def _follow(plan: Plan, step: Step, found: Ahead) -> list[tuple[Link, Picked]]:
    """Add the step's rows, and give those of its inputs that it drops."""
    lost, passed = [], set()
    for link in links(plan, step):
        if link.input.node == step.node:  # a private port, which decides nothing yet
            _follow(plan, link.input, found)
        if link.input not in found.rows:
            continue
        if not link.pairs:
            found.hidden_by.append(step.node)
            return []
        rows, dropped = link.forward(found.rows[link.input])
        if rows.count:
            add(found.rows, rows)
        if dropped:
            lost.append((link, dropped))
        else:
            passed.add(link.input)
    return [(link, rows) for link, rows in lost if link.input not in passed]


def _way_out(plan: Plan, link: Link, lost: Picked) -> Picked | None:
    step = link.step
    for port in (port for port in (MAIN, *step.operator.counted_ports()) if port != step.port):
        for other in links(plan, plan.own_step(step.node, port)):
            if other.input is link.input and other.pairs:
                rows, dropped = other.forward(lost)
                if not dropped:
                    return rows
    return None
