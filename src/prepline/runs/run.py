"""Runs a flow: lock the targets, compute and stage everything, and only then commit."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from prepline import trees
from prepline.connectors.changes import counts_of
from prepline.engines.garbage import seldom_collected
from prepline.errors import Notice, about, each
from prepline.expressions.variables import Values
from prepline.flow.document import Flow
from prepline.operators.output import CHANGES
from prepline.plan.execute import attempt
from prepline.plan.expand import expanded
from prepline.plan.planner import Plan, open_project, values_of
from prepline.plan.workspace import Workspace
from prepline.project import Project
from prepline.runs.commit import Commit
from prepline.runs.computing import refuse_stand_ins, side_steps
from prepline.runs.engines import ENGINES, RunEngine, chosen, opened
from prepline.runs.notices import that_matter
from prepline.runs.outputs import Destination, destinations, output_names
from prepline.runs.result import OutputResult, Progress, RunResult
from prepline.runs.staging import Stager
from prepline.runs.watching import watched

__all__ = ["ENGINES", "run"]


@seldom_collected()
def run(
    flow: Flow,
    variables: Mapping[str, Any] | None = None,
    *,
    until: str | None = None,
    engine: str | None = None,
    master: str | None = None,
    project: Project | None = None,
    write: bool = True,
    on_progress: Callable[[Progress], None] | None = None,
) -> RunResult:
    """Run the flow on all its data, or only the node `until` and those that feed it.

    If anything fails before the commit, every target is as it was. With `write=False` no target is
    locked or changed, and the result says what would have been written. The `engine` is by default
    the flow's own. `master` says where Spark runs, in place of the one in prepline.toml.
    """
    started = time.perf_counter()
    engine = chosen(flow, engine, master)
    project, given = open_project(flow, variables, project)
    values = values_of(flow, given)
    values.check_all()
    with (
        Workspace(project, flow.header.time_zone) as workspace,
        closing(opened(engine, workspace, master)) as computer,
    ):
        flow = expanded(flow, values, workspace)
        targets = destinations(flow, workspace, values, output_names(flow, until))
        work = _Run(workspace, computer, flow, values, targets, until, on_progress)
        result = attempt(work.write if write else work.rehearse)
        result.notices.extend(computer.remarks())
    return replace(result, seconds=time.perf_counter() - started, engine=engine)


class _Run:
    def __init__(
        self,
        workspace: Workspace,
        engine: RunEngine,
        flow: Flow,
        values: Values,
        targets: list[Destination],
        until: str | None,
        on_progress: Callable[[Progress], None] | None,
    ) -> None:
        self._engine = engine
        self._new_plan: Callable[[], Plan] = lambda: engine.adopt(Plan(workspace, flow, values))
        self._targets, self._until, self._on_progress = targets, until, on_progress
        self._done = 0
        later = [t for t in targets if not t.target.stages_aside or t.output.parent]
        self._total = 2 + len(targets) + len(later)

    def write(self) -> RunResult:
        self._done = 0
        self._begin("Opening the sources and targets")
        # Locked before any source is opened, because a flow may read its own target.
        with Commit(self._targets) as commit:
            plan = self._new_plan()
            result = self._computed(plan)
            outputs = Stager(plan, self._engine, self._targets, self._begin).stage(commit)
            self._begin("Committing", is_commit=True)
            commit.commit()
        return _with_outputs(replace(result, is_written=bool(outputs)), outputs, self._targets)

    def rehearse(self) -> RunResult:
        self._done = 0
        self._begin("Opening the sources")
        plan = self._new_plan()
        result = self._computed(plan)
        first = {one.target.name: one for one in reversed(self._targets)}
        message = 'these counts leave out what "{}" would write to the same target first.'
        result.notices.extend(
            Notice(message.format(first[one.target.name].node), node=one.node)
            for one in self._targets
            if first[one.target.name] is not one and one.output.keys
        )
        outputs = [self._rehearsed(plan, one) for one in self._targets]
        return _with_outputs(result, outputs, self._targets)

    def _computed(self, plan: Plan) -> RunResult:
        """Everything but the outputs' own rows."""
        names = [one.node for one in self._targets]
        last = [self._until] if self._until and not names else []
        ends = each([*names, *last], plan.step)
        sides, notices = side_steps(plan, ends) if self._until is None else ([], [])
        refuse_stand_ins([*ends, *sides])
        self._engine.prepare(plan, ends, sides)
        whole = [*ends, *sides]
        # The guards that can wait are checked as each output's rows are read.
        ends = [watched(end, plan.workspace) for end in ends]
        notices = [*that_matter(plan.executor.notices(*ends, *sides), whole), *notices]
        if not ends:
            notices.append(
                Notice("this flow has no output that is enabled, so nothing was written.")
            )
        row_counts = {}
        for name in last:
            self._begin(f"Computing {name}", name)
            row_counts[name] = self._engine.count_in_full(plan, plan.step(name))
        return RunResult([], notices, False, row_counts)

    def _rehearsed(self, plan: Plan, one: Destination) -> OutputResult:
        self._begin(f"Computing {one.node}", one.node)
        rows = self._engine.count_in_full(plan, plan.step(one.node))
        step = plan.step(f"{one.node}.{CHANGES}")
        change = trees.column(step.relation.names[0])
        tally = step.relation.select(change, trees.count_rows()).group_by(change)
        with about(node=one.node):
            counts = counts_of(self._engine.beside_the_target(plan, step).rows(tally, step))
        return OutputResult(one.node, one.target.name, one.output.mode, rows, counts)

    def _begin(self, text: str, node: str | None = None, *, is_commit: bool = False) -> None:
        if self._on_progress:
            done = min(self._done, self._total - 1)
            self._on_progress(Progress(text, node, done, self._total, is_commit))
        self._done += 1


def _with_outputs(
    result: RunResult, outputs: list[OutputResult], targets: list[Destination]
) -> RunResult:
    splitting = {one.node for one in targets if one.output.split_by}  # these touch no file
    row_counts = result.row_counts | {output.node: output.rows for output in outputs}
    tense = "is" if result.is_written else "would be"
    emptied = [
        Notice(
            f"no rows reached this output, so {one.target} {tense} left with none.", node=one.node
        )
        for one in outputs
        if one.mode == "overwrite" and not one.rows and one.node not in splitting
    ]
    notices = [*emptied, *result.notices]
    return replace(result, outputs=outputs, notices=notices, row_counts=row_counts)
