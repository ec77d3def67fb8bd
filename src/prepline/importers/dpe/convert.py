"""Goes through a definition's nodes, inputs first, and turns each into nodes of a flow."""

from collections.abc import Callable
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from prepline.errors import PreplineError, about, raise_all, unknown
from prepline.importers.dpe import filters, groups, joins, sources, transforms, writebacks
from prepline.importers.dpe.data import Data
from prepline.importers.dpe.definition import Record
from prepline.importers.dpe.draft import Draft, Step
from prepline.importers.dpe.fields import Field, Origin, Table
from prepline.importers.dpe.formulas import Translator
from prepline.importers.dpe.parameters import Parameter

MOST_NODES = 1000
_KINDS: dict[str, Callable[[Step], Table]] = {
    "datasources": sources.data_source,
    "filters": filters.filter_rows,
    "joins": joins.join,
    "aggregates": groups.aggregate,
    "appends": groups.append,
    "transforms": transforms.transform,
    "hierarchyPaths": groups.hierarchy,
    "forecasts": groups.forecast,
    "writebacks": writebacks.writeback,
    "atomicWritebacks": writebacks.composite,
}
_INPUT_KEYS = ("sourceName", "primarySourceName", "secondarySourceName", "sources")
Nodes = dict[str, tuple[str, Record]]  # by name, each with the list that it is in


def convert(definition: Record, data: Data) -> Draft:
    nodes = _nodes_of(definition)
    order = _inputs_first(nodes)
    text_fields: set[Origin] = set()
    while True:  # a later node can show that a source's field is text
        known = len(text_fields)
        draft = Draft(data, _variables_of(definition), text_fields)
        _add_nodes(draft, nodes, order)
        if len(text_fields) == known:
            break
    lists = (definition.records(kind) for kind in ("writebacks", "atomicWritebacks"))
    writebacks.put_in_order(draft, *lists)
    for step in draft.steps.values():
        step.describe()
    for name in draft.variables:  # those that no node uses
        with suppress(PreplineError):  # the variable itself says that its default is left out
            Translator(Step(draft, definition, ""), Table("", is_open=True)).variable(name)
    return draft


def _variables_of(definition: Record) -> dict[str, Parameter]:
    variables: dict[str, Parameter] = {}
    for variable in map(Parameter, definition.records("parameters")):
        if variables.setdefault(variable.name, variable) is not variable:
            raise PreplineError(f'two variables are named "{variable.name}". Rename one.')
    return variables


def _nodes_of(definition: Record) -> Nodes:
    """A list that a later release of Salesforce adds holds nodes too, if its items have names."""
    nodes: Nodes = {}
    for kind in dict.fromkeys([*_KINDS, *definition.data]):
        for record in definition.records(kind) if kind != "parameters" else ():
            if not (name := record.text("name")) and kind in _KINDS:
                raise PreplineError(f"one of the definition's {kind} has no name. Give it one.")
            if name and nodes.setdefault(name, (kind, record))[1] is not record:
                raise PreplineError(f'two nodes are named "{name}". Rename one.')
    if not nodes:
        raise PreplineError("the definition has no nodes. Give one with a data source.")
    if len(nodes) > MOST_NODES:
        raise PreplineError(
            f"the definition has {len(nodes):,} nodes; the limit is {MOST_NODES:,}."
        )
    return nodes


def _inputs_of(kind: str, record: Record) -> list[str]:
    if kind == "atomicWritebacks":
        return writebacks.members_of(record)
    return [] if kind == "datasources" else [n for key in _INPUT_KEYS for n in record.texts(key)]


def _inputs_first(nodes: Nodes) -> list[str]:
    inputs = {}
    for name, node in nodes.items():
        with about(node=name):
            inputs[name] = _inputs_of(*node)
    raise_all(
        [
            PreplineError(f"the definition has {unknown('node', other, nodes)}", node=name)
            for name, others in inputs.items()
            for other in others
            if other not in nodes
        ]
    )
    try:
        return list(TopologicalSorter(inputs).static_order())
    except CycleError as error:
        loop = " -> ".join(error.args[1])
        raise PreplineError(f"these nodes form a cycle: {loop}. Remove one input.") from None


def _add_nodes(draft: Draft, nodes: Nodes, order: list[str]) -> None:
    for name in nodes:
        draft.names[name] = draft.free_name(name)
    for name in order:
        kind, record = nodes[name]
        step = draft.steps[name] = Step(draft, record, draft.names[name])
        try:
            table = (
                _KINDS[kind](step) if kind in _KINDS else _left_open(step, kind, _why(step, kind))
            )
        except PreplineError as error:
            step.undo()
            table = _left_open(step, kind, error.message)
        if step.name != name:
            step.assume(f"{name} is called {step.name}, as a flow cannot use that name here.")
        draft.tables[name] = step.finish(table)


def _why(step: Step, kind: str) -> str:
    if kind != "customNodes":
        return f"Prepline does not know nodes of the kind {kind}."
    code = ".".join(step.record.text(key) for key in ("extensionNamespace", "extensionName"))
    return f"This custom node calls {code}, which only Salesforce can run."


def _left_open(step: Step, kind: str, task: str) -> Table:
    """The nodes below are translated as if it kept its inputs' fields, and added any they use."""
    inputs = [step.draft.tables[name] for name in dict.fromkeys(_inputs_of(kind, step.record))]
    node = step.fill_in([rows.node for rows in inputs], task, step.record.original())
    table = Table(node, is_open=True)
    for rows in inputs:
        for name, found in rows.fields.items():
            table.put(name, Field(name, found.type))
    return table
