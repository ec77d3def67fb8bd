"""Guards that watch the rows on their way to a target, and so need no pass of their own.

The engine skips whatever cannot reach the result, even a call of `error`. So a step is watched only
where all of its rows go on to the target, and nothing reads it before they do.
"""

from dataclasses import replace
from weakref import WeakKeyDictionary

from sqlglot import exp

from prepline import trees
from prepline.operators.base import GUARDED
from prepline.plan.outline import Outline
from prepline.plan.step import Compiled, Step, upstream
from prepline.plan.workspace import Workspace

# The engine applies these as early as it can, or stops reading once they are met.
_MAY_SKIP_ROWS = {exp.Where, exp.Having, exp.Qualify, exp.Join, exp.Limit}
_armed: WeakKeyDictionary[Compiled, Compiled] = WeakKeyDictionary()


def watched(end: Step, workspace: Workspace) -> Step:
    """The same rows, for a reader that takes them all. Reading fails if a guard would find one.

    It does not say why. After a failure, the guards of `end` itself do.
    """
    steps = upstream([end])
    in_full, read_early, chosen = {end}, set[Step](), {}
    for step in reversed(steps):
        if not (compiled := step.compiled):
            continue
        is_read_early = step in read_early or _is_computed_first(step, compiled, workspace)
        if step in in_full and not is_read_early and _can_watch(compiled):
            chosen[step] = _with_a_trap(compiled)
        elif is_read_early or compiled.guards or compiled.depends_on_rows:
            read_early.update(step.inputs)
        if step in in_full and _reads_every_row(step, compiled):
            names = {table.name for table in compiled.tables}
            in_full.update(other for other in step.inputs if other.name in names)
    copies: dict[Step, Step] = {}
    for step in steps:
        if step in chosen or not copies.keys().isdisjoint(step.inputs):
            inputs = tuple(copies.get(other, other) for other in step.inputs)
            copies[step] = replace(step, inputs=inputs, compiled=chosen.get(step, step.compiled))
    return copies.get(end, end)


def _is_computed_first(step: Step, compiled: Compiled, workspace: Workspace) -> bool:
    return compiled.is_volatile or compiled.is_kept or step.fingerprint in workspace.tables


def _can_watch(compiled: Compiled) -> bool:
    return bool(compiled.guards) and all(guard.stops and guard.sign for guard in compiled.guards)


def _reads_every_row(step: Step, compiled: Compiled) -> bool:
    # A measure's FILTER has a WHERE too, but there the other rows still make their groups.
    clauses = (node for node in compiled.outline.nodes if type(node.parent) is not exp.Filter)
    return not step.operator.is_opaque and _MAY_SKIP_ROWS.isdisjoint(map(type, clauses))


def _with_a_trap(compiled: Compiled) -> Compiled:
    if compiled not in _armed:
        query = compiled.query.copy()
        failure = trees.call("error", trees.text("a row breaks a rule of this node"))
        signs = (guard.sign for guard in compiled.guards if guard.sign)
        own = next(part for part in query.find_all(exp.Select) if GUARDED in part.meta)
        where = own.args.get("where")
        trap = exp.Case(
            ifs=[exp.If(this=sign.copy(), true=failure.copy()) for sign in signs],
            default=where.this if where else exp.true(),
        )
        own.set("where", exp.Where(this=trap))
        _armed[compiled] = replace(compiled, outline=Outline(query), guards=(), _reads={})
    return _armed[compiled]
