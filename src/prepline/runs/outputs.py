"""The outputs of a run: which they are, their order, and their targets."""

from functools import partial

from prepline.connectors.source import Place, Site
from prepline.errors import PreplineError, about, each, raise_all
from prepline.expressions.variables import Values
from prepline.flow.document import Flow
from prepline.flow.node import split_port
from prepline.operators.output import Output
from prepline.operators.output_clashes import Destination, clashes
from prepline.operators.parentage import needs_a_key

__all__ = ["Destination", "destination", "destinations", "output_names", "output_of"]


def output_names(flow: Flow, until: str | None) -> list[str]:
    """The outputs that a run writes, in their order. Raises if the flow itself is broken."""
    raise_all(flow.header_problems)
    if until is not None and (problem := flow.graph.problem_with(until)):
        raise PreplineError(problem, setting="until")
    kinds = {name: node.kind for name, node in flow.nodes.items() if not node.is_disabled}
    names = [name for name, kind in kinds.items() if kind is Output]
    # A node whose type is misspelt may well be an output.
    unclear = [name for name, kind in kinds.items() if kind is None]
    ends = [*names, *unclear] if until is None else [split_port(until)[0]]
    raise_all([problem for name in flow.graph.above(*ends) for problem in flow.problems_of(name)])
    wanted = names if until is None else [name for name in names if name == until]
    in_order = sorted(wanted, key=lambda name: output_of(flow, name).rank)
    return list(dict.fromkeys(member for name in in_order for member in _family_line(flow, name)))


def output_of(flow: Flow, name: str) -> Output:
    output = flow.nodes[name].operator
    assert isinstance(output, Output)
    return output


def _family_line(flow: Flow, name: str) -> list[str]:
    """The output after its parents, without which it has no keys."""
    line = [name]
    while parent := output_of(flow, line[0]).parent:
        node = flow.nodes.get(parent.output)
        if not (node and isinstance(node.operator, Output) and node.operator.generated_key):
            with about(node=line[0]):
                raise needs_a_key(parent)
        line.insert(0, parent.output)
    return line


def destination(flow: Flow, site: Site, values: Values, name: str) -> Destination:
    def place(template: str) -> Place:
        text = values.fill(template, as_path=True)
        return Place(text, text, flow.folder)

    output = output_of(flow, name)
    with about(node=name):
        return Destination(name, output, output.target(site, values, place))


def destinations(flow: Flow, site: Site, values: Values, names: list[str]) -> list[Destination]:
    found = each(names, partial(destination, flow, site, values))
    raise_all(list(clashes(found)))
    return found
