"""What a run computes apart from its outputs: guards, checkpoints and shared steps."""

from collections import Counter
from collections.abc import Sequence

from sqlglot import exp

from prepline import trees
from prepline.errors import Notice, PreplineError, about, raise_all
from prepline.operators.base import MAIN
from prepline.operators.completeness import EachGroup, EachRow, Stacked
from prepline.plan.compose import compose
from prepline.plan.execute import settle
from prepline.plan.planner import Plan
from prepline.plan.step import Step, upstream

_COMPUTED_WHEN_BUILT = ("python", "forecast", "chart")


def side_steps(plan: Plan, needed: Sequence[Step]) -> tuple[list[Step], list[Notice]]:
    """Checks and joins with `expect` that feed no output, and a word on nodes that are broken."""
    flow = plan.flow
    enabled = {name: node for name, node in flow.nodes.items() if not node.is_disabled}
    checks = [name for name, node in enabled.items() if getattr(node.kind, "always_runs", False)]
    eager = (n for n, node in enabled.items() if node.settings.get("type") in _COMPUTED_WHEN_BUILT)
    used = set(flow.graph.above(*(step.node for step in needed)))
    left_out = used | set(flow.graph.below(*set(eager) - used)) - set(flow.graph.above(*checks))
    steps, notices = [], []
    for name in (name for name in flow.graph.order if name not in left_out):
        # A check that cannot run has not passed.
        if plan.blockers(name) and name not in checks:
            message = "this node is broken, but it feeds no output, so the run left it out."
            notices += [Notice(message, node=name)] if name in plan.problems else []
            continue
        if name in checks or flow.nodes[name].settings.get("expect"):
            steps.append(plan.step(name))
    return steps, notices


def refuse_stand_ins(steps: Sequence[Step]) -> None:
    raise_all(
        [
            PreplineError(f"a run needs real data. {reason}", node=step.node)
            for step in upstream(steps)
            if step.source and (reason := step.source.stand_in)
        ]
    )


def settle_unread(ends: Sequence[Step]) -> None:
    """Guessed types are checked as rows are read, but a user's SQL may stop before the last row."""
    stopping = [
        step
        for step in upstream(ends)
        if step.operator.is_opaque and step.compiled
        if step.compiled.query.find(exp.Limit, exp.Fetch, exp.TableSample, exp.Exists)
    ]
    for step in stopping:
        settle(compose(step.relation.all(), [step], {}).unchecked.items())


def keep_steps(plan: Plan, ends: Sequence[Step]) -> None:
    """Save the checkpoints that are on, and compute once what is costly to compute again."""
    shared = _worth_sharing(ends) if len(ends) > 1 else []
    for step in upstream(ends):
        if step.operator.checkpoint == "on" and (step.port == MAIN or _is_read(step, ends)):
            plan.executor.checkpoint(step)
        elif step in shared:
            with about(node=step.node):
                plan.executor.keep(step)


def _is_read(step: Step, ends: Sequence[Step]) -> bool:
    return any(step in other.inputs and other.node != step.node for other in upstream(ends))


def _worth_sharing(ends: Sequence[Step]) -> list[Step]:
    """Keeping a step computes all its columns, so it pays only if its readers use as many."""
    readers: dict[Step, list[Step]] = {}
    widths: Counter[Step] = Counter()
    for end in ends:
        statement = compose(end.relation.visible(ordered=False), [end], {})
        for step in statement.needs:
            readers.setdefault(step, []).append(end)
            widths[step] += len(statement.used(step))
    forks = {
        step
        for below, its_ends in readers.items()
        for step in below.inputs
        if len(readers[step]) > len(its_ends)
    }
    return [
        step
        for step in forks
        if any(map(_is_costly, upstream([step])))
        and (widths[step] >= 1.5 * len(step.relation.columns) or _is_summary(step))
    ]


def _is_costly(step: Step) -> bool:
    is_streamed = isinstance(step.rule, EachRow | Stacked)
    return step.compiled is not None and not is_streamed


def _is_summary(step: Step) -> bool:
    """Whether it has a row for each group, and so few rows for all the work behind them."""
    while isinstance(step.rule, EachRow) and step.inputs:
        step = step.inputs[0]
    query = step.compiled.query if step.compiled else None
    return isinstance(step.rule, EachGroup) and bool(query and query.find(exp.Group))


def count_in_full(plan: Plan, step: Step) -> int:
    """Computes every value, so that whatever would fail on the way to a target fails here."""
    touched = (exp.Max(this=trees.call("hash", trees.column(n))) for n in step.relation.names)
    with about(node=step.node):
        return int(
            plan.executor.rows(step.relation.select(trees.count_rows(), *touched), step)[0][0]
        )
