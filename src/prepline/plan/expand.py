"""A flow as it will be computed: subflows opened out, and disabled nodes bypassed."""

from dataclasses import replace
from pathlib import Path

from sqlglot import exp

from prepline.errors import PreplineError, about, raise_all, unknown
from prepline.expressions.literals import read_boolean
from prepline.expressions.variables import IN_TEMPLATE, Values
from prepline.flow.document import Flow, load
from prepline.flow.node import Home, Node, split_port
from prepline.operators.base import MAIN, Built, Context, Operator
from prepline.operators.completeness import EachRow, Rule
from prepline.operators.subflow import Subflow
from prepline.plan.workspace import Workspace
from prepline.settings import Reference, Refers

INSIDE = "/"  # between a subflow's name and that of a node inside it
MOST_NODES = 10_000


class Bypass(Operator):
    """Passes its input to the main port, and nothing to the others."""

    input: str

    def summary(self) -> str:
        return "Disabled"

    def rule(self, port: str) -> Rule:
        return EachRow()

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        return Built(rows.all() if port == MAIN else rows.all().where(exp.false()), rows.order)

    def why_empty(self, node: Context, port: str) -> str:
        return "the node is disabled"


def expanded(
    flow: Flow, values: Values, workspace: Workspace, within: tuple[Path, ...] = ()
) -> Flow:
    if flow.is_expanded or not any(map(_needs_expanding, flow.nodes.values())):
        return flow
    nodes: dict[str, Node] = {}
    for name, node in flow.nodes.items():
        try:
            with about(node=name):
                if _is_disabled(node, values):
                    nodes[name] = _disabled(node)
                elif isinstance(node.operator, Subflow) and not flow.problems_of(name):
                    nodes |= _opened(
                        name, node, flow, values, workspace, (*within, flow.path.resolve())
                    )
                else:
                    nodes[name] = node
        except PreplineError as error:
            nodes[name] = replace(node, operator=None, problems=tuple(error.problems))
    return flow.expanded_to(nodes)


def _needs_expanding(node: Node) -> bool:
    return node.kind is Subflow or "disabled" in node.settings or "disabled_by" in node.settings


def _is_disabled(node: Node, values: Values) -> bool:
    """From the settings as written, so that a broken node can be disabled too."""
    with about(setting="disabled"):
        if read_boolean(str(node.settings.get("disabled") or "false")):
            return True
    if not isinstance(name := node.settings.get("disabled_by"), str):
        return False
    with about(setting="disabled_by"):
        value = values.get(name)
        if value.type != "boolean":
            raise PreplineError(f'variable "{name}" is of type {value.type}. Use a boolean.')
    return bool(value.value)


def _disabled(node: Node) -> Node:
    if not node.inputs:
        raise PreplineError(
            "a disabled node passes its input on, and this one has none. Disable a node below it.",
            setting="disabled",
        )
    return replace(_passing(node, node.inputs[0].text), is_disabled=True)


def _passing(node: Node, wire: str) -> Node:
    kept = node.operator.model_dump(include={"scan", "checkpoint"}) if node.operator else {}
    bypass = Bypass.model_construct(type="bypass", input=wire, **kept)
    wires = (Reference(("input",), Refers("node", None), wire),)
    return replace(node, operator=bypass, problems=(), references=wires, key="bypass", home=None)


def _opened(
    name: str,
    node: Node,
    flow: Flow,
    values: Values,
    workspace: Workspace,
    within: tuple[Path, ...],
) -> dict[str, Node]:
    """The subflow's nodes that its result needs, and then the node itself."""
    settings = node.operator
    assert isinstance(settings, Subflow)
    with about(setting="path"):
        text = values.fill(settings.path, as_path=True)
        inner = flow.fixed_subflows.get(name) or loaded_subflow(text, flow, workspace, within)
    with about(setting="variables"):
        inner_values = values.for_subflow(inner.variables, _given(settings, inner, flow, values))
        inner_values.check_given()
    with about(setting="node"):
        result = _result_of(inner, settings.node)
    for replaced in settings.inputs:
        if replaced not in inner.nodes:
            raise PreplineError(unknown("node", replaced, inner.nodes), setting="inputs")
    inner = expanded(inner, inner_values, workspace, within)

    def outer(reference: str) -> str:
        return settings.inputs.get(reference, f"{name}{INSIDE}{reference}")

    nodes: dict[str, Node] = {}
    waiting = [result]
    while waiting:
        reference = waiting.pop()
        own = split_port(reference)[0]
        if reference in settings.inputs or f"{name}{INSIDE}{own}" in nodes:
            continue
        if problems := inner.problems_of(own):
            raise PreplineError(f"in {settings.path}, {problems[0]}")
        member = inner.nodes[own]
        if member.operator and member.operator.type == "output":
            member = replace(_passing(member, member.inputs[0].text), is_disabled=True)
        waiting += [wire.text for wire in member.inputs]
        home = member.home or Home(
            inner.folder, inner_values, {w.text: w.text for w in member.inputs}
        )
        nodes[f"{name}{INSIDE}{own}"] = replace(
            member,
            references=tuple(
                replace(found, text=outer(found.text)) if found.refers.kind == "node" else found
                for found in member.references
            ),
            home=replace(home, wires={known: outer(wire) for known, wire in home.wires.items()}),
        )
    if len(nodes) > MOST_NODES:
        raise PreplineError(
            f"with its subflows it has over {MOST_NODES:,} nodes, which is the limit."
        )
    return nodes | {name: _passing(node, outer(result))}


def loaded_subflow(text: str, flow: Flow, workspace: Workspace, within: tuple[Path, ...]) -> Flow:
    path = workspace.project.resolve(text, flow.folder)
    if path in within:
        loop = " -> ".join(other.name for other in (*within[within.index(path) :], path))
        raise PreplineError(f"these flows use each other: {loop}. Break the loop.")
    if not path.is_file() or path.suffix.lower() not in (".yaml", ".yml"):
        raise PreplineError(f'there is no flow "{text}".')
    stat = path.stat()
    identity = (path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)
    inner = workspace.remember(("subflow", identity), lambda: load(path))
    raise_all([PreplineError(f"in {text}, {problem}") for problem in inner.header_problems])
    zones = inner.header.time_zone, flow.header.time_zone
    if "time_zone" in inner.data and zones[0] != zones[1]:
        raise PreplineError(f"its time_zone is {zones[0]}, and this flow's {zones[1]}. Use one.")
    return inner


def _given(settings: Subflow, inner: Flow, flow: Flow, values: Values) -> dict[str, object]:
    given: dict[str, object] = {}
    for name, template in settings.variables.items():
        passed = IN_TEMPLATE.fullmatch(template)
        value = values.as_given(passed[1]) if passed else values.fill(template)
        if getattr(inner.variables.get(name), "type", None) == "file" and value is not None:
            value = flow.folder / values.fill(template, as_path=True)
        given[name] = value
    return given


def _result_of(inner: Flow, chosen: str | None) -> str:
    if chosen:
        if problem := inner.graph.problem_with(chosen):
            raise PreplineError(problem)
        return chosen
    outputs = [name for name, node in inner.nodes.items() if node.settings.get("type") == "output"]
    ends = outputs or [name for name in inner.nodes if not inner.graph.children[name]]
    if len(ends) != 1:
        raise PreplineError(f"say which node's rows to take: {', '.join(ends) or 'it has none'}.")
    return ends[0]
