"""Puts values, places and words to the rows that a trace has found."""

from collections.abc import Iterable, Iterator

from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION
from prepline.errors import plural
from prepline.operators.output import Output
from prepline.plan.planner import Plan
from prepline.plan.step import Step, upstream
from prepline.preview.trace.answer import Stop, Trace, TracedRows
from prepline.preview.trace.back import behind
from prepline.preview.trace.forward import Loss, ahead
from prepline.preview.trace.picked import Keys, Picked, read
from prepline.preview.trace.places import places


def shown(plan: Plan, picked: Picked, limit: int) -> TracedRows:
    step, relation = picked.step, picked.step.relation
    if not step.source:
        table = plan.executor.arrow(picked.visible().limit(limit, copy=False), step)
        is_output = isinstance(step.operator, Output)
        return TracedRows(step.name, picked.count, relation.columns, table, is_output=is_output)
    # The first positions alone, so that the engine reads only that part of the file.
    keys = picked.keys
    first = trees.select([exp.Star()], read(keys.table)).order_by(trees.column(keys.names[0]))
    few = Picked(step, Keys.of(plan, first.limit(limit), keys.names))
    table = plan.executor.arrow(relation.sorted(few.rows()), step)
    found = places(plan, step, table[POSITION].to_pylist())
    values = table.select(relation.names)
    return TracedRows(step.name, picked.count, relation.columns, values, tuple(found))


def trace_back(plan: Plan, picked: Picked, start: TracedRows, limit: int) -> Trace:
    found = behind(plan, picked)
    on_the_way = [step for step in upstream([picked.step]) if step in found.rows]
    ends = [shown(plan, found.rows[step], limit) for step in on_the_way if not step.inputs]
    stops = [
        Stop(
            step.node,
            "hidden",
            f"{_hides(plan, step.node)} which rows of {_quoted(s.name for s in inputs)} it took. "
            "Any of them may have played a part.",
        )
        for step, inputs in found.hidden_by.items()
    ]
    parts = [f'{plural(end.count, "row")} of "{end.node}"' for end in ends]
    sentences = [f"Made from {_in_a_sentence(parts)}."] if parts else []
    if stops:
        sentences.append(f"The path is hidden by {_quoted(stop.node for stop in stops)}.")
    statement = " ".join(sentences) or "No source row went into it."
    return Trace("back", start, (*ends,), (*stops,), _path(found.rows, on_the_way), statement)


def trace_forward(plan: Plan, picked: Picked, start: TracedRows, limit: int) -> Trace:
    found, graph = ahead(plan, picked), plan.flow.graph
    ends = [
        start if step is picked.step else shown(plan, rows, limit)
        for step, rows in found.rows.items()
        if not step.port.startswith("#")
        if isinstance(step.operator, Output) or not graph.children[step.node]
    ]
    stops = [
        *(_dropped(plan, loss, found.rows[loss.link.input], limit) for loss in found.losses),
        *(_hidden_ahead(plan, name) for name in found.hidden_by),
        *(Stop(name, "broken", str(error)) for name, error in found.broken.items()),
    ]
    statement = " ".join(_outcomes(ends, stops))
    return Trace("forward", start, (*ends,), (*stops,), _path(found.rows, found.rows), statement)


def _path(rows: dict[Step, Picked], steps: Iterable[Step]) -> dict[str, int]:
    return {step.name: rows[step].count for step in steps if not step.port.startswith("#")}


def _dropped(plan: Plan, loss: Loss, came: Picked, limit: int) -> Stop:
    count, cause = loss.rows.count, loss.cause()
    message = f"{cause[:1].upper()}{cause[1:]}."
    if came.count > 1:
        which = "The first" if count > 1 else "That row"
        message = f"It drops {count:,} of {came.count:,} rows. {which}: {cause}."
    if loss.leave_as:
        port = loss.leave_as.step.port
        way = f'the port "{port}"' if port else "the main port"
        message += f" {'They leave' if count > 1 else 'It leaves'} by {way}."
    rows = shown(plan, loss.leave_as or loss.rows, limit)
    return Stop(loss.link.step.node, "dropped", message, rows)


def _hidden_ahead(plan: Plan, name: str) -> Stop:
    nodes = plan.flow.nodes
    outputs = [n for n in plan.flow.graph.below(name) if isinstance(nodes[n].operator, Output)]
    beyond = f" They may or may not reach {_quoted(outputs)}." if outputs else ""
    return Stop(name, "hidden", f"{_hides(plan, name)} what becomes of its input's rows.{beyond}")


def _hides(plan: Plan, name: str) -> str:
    return f"This {plan.flow.nodes[name].settings.get('type')} node does not tell"


def _outcomes(ends: list[TracedRows], stops: list[Stop]) -> Iterator[str]:
    if ends:
        yield f"Reaches {_quoted(end.node for end in ends)}."
    elif all(stop.kind == "dropped" for stop in stops):
        yield "Reaches no output."
    for kind, words in (
        ("dropped", "Dropped by"),
        ("hidden", "The path is hidden by"),
        ("broken", "The path ends at a problem in"),
    ):
        if nodes := [stop.node for stop in stops if stop.kind == kind]:
            yield f"{words} {_quoted(nodes)}."


def _quoted(names: Iterable[str]) -> str:
    return _in_a_sentence([f'"{name}"' for name in dict.fromkeys(names)])


def _in_a_sentence(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
