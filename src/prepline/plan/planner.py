"""A flow and its variable values as steps, each built when it is first asked for."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, Self

from prepline.columns import POSITION, Column
from prepline.connectors.source import Source
from prepline.errors import MissingColumn, NotYetKnown, PreplineError, TypeClash, about, raise_all
from prepline.expressions.declared import Ambiguous
from prepline.expressions.variables import Value, Values, from_working_folder
from prepline.flow.document import Flow
from prepline.flow.node import Node, split_port
from prepline.operators.base import MAIN, Operator
from prepline.operators.completeness import EXACT, PARTIAL, Completeness, Level, Matching, Rule
from prepline.operators.relation import BY_POSITION, Relation
from prepline.plan.builder import Builder
from prepline.plan.execute import Executor, settle
from prepline.plan.expand import expanded
from prepline.plan.step import Compiled, Step, fingerprint, upstream
from prepline.plan.workspace import Workspace
from prepline.project import Project

MOST_FILES_NAMED = 6


def open_project(
    flow: Flow, variables: Mapping[str, Any] | None, project: Project | None = None
) -> tuple[Project, dict[str, Any]]:
    """What a flow may reach, and its values.

    With no project given, the caller is the person at this machine: the project is the flow's
    folder, and the files that they name are relative to the working folder and may be anywhere.
    """
    if project:
        return project, dict(variables or {})
    given, files = from_working_folder(flow.variables, variables)
    return Project.at(flow.folder).granting(files), given


def values_of(
    flow: Flow,
    given: Mapping[str, Any] | None,
    *,
    now: datetime | None = None,
    may_be_missing: bool = False,
) -> Values:
    zone = flow.header.time_zone
    return Values(flow.variables, given, time_zone=zone, now=now, may_be_missing=may_be_missing)


class Plan:
    """Use it inside `attempt`, from one thread."""

    def __init__(
        self,
        workspace: Workspace,
        flow: Flow,
        values: Values,
        *,
        cut: Callable[[Step], Step] | None = None,
        wants_real_rows: bool = False,
        settles_clashes: bool = True,
        runs_code: bool = True,
    ) -> None:
        self.workspace = workspace
        self.executor = Executor(workspace)
        self.flow = expanded(flow, values, workspace)
        self.runs_code = runs_code  # else Python nodes have the columns that they last gave
        self.values = values
        self.is_preview = workspace.is_for_previews
        # A preview's chance to put other rows, such as the first few, in a step's place.
        self._cut = cut
        # Where a join's other side is cut, leave out the rows that may only seem unmatched.
        self._wants_real_rows = wants_real_rows
        # Before reporting a type clash, check the guessed types behind it on every row.
        self._settles_clashes = settles_clashes
        self._steps: dict[str, Step] = {}
        self._sources: dict[str, Step] = {}  # before any cut
        self.problems: dict[str, list[PreplineError]] = {}  # of the broken nodes met so far
        self._blocked: dict[str, list[str]] = {}  # each node, with the broken ones at or above it

    def with_cut(
        self,
        cut: Callable[[Step], Step] | None,
        *,
        wants_real_rows: bool = False,
        sources: dict[str, Step] | None = None,
    ) -> Self:
        """A new plan. It looks at the files afresh, unless it shares `sources` with another."""
        plan = type(self)(
            self.workspace,
            self.flow,
            self.values,
            cut=cut,
            wants_real_rows=wants_real_rows,
            settles_clashes=self._settles_clashes,
            runs_code=self.runs_code,
        )
        plan._sources = {} if sources is None else sources
        return plan

    def values_for(self, name: str) -> Values:
        home = self.flow.nodes[name].home
        return home.values if home else self.values

    def step(self, reference: str) -> Step:
        """The step of `node` or `node.port`. Raises the problems of every node in its way."""
        if problem := self.flow.graph.problem_with(reference):
            raise PreplineError(problem)
        name, port = split_port(reference)
        raise_all([problem for broken in self.blockers(name) for problem in self.problems[broken]])
        return self.own_step(name, port)

    def blockers(self, name: str) -> list[str]:
        """The broken nodes at or above this one."""
        if name not in self._blocked:
            for other in self.flow.graph.above(name):
                if other not in self._blocked:
                    self._blocked[other] = self._try_to_build(other)
        return self._blocked[name]

    def may_mend_on_all_rows(self, reference: str) -> bool:
        """Whether uncut rows may give a missing column, or settle how a value is to be read."""
        if self.flow.graph.problem_with(reference):
            return False
        above = self.flow.graph.above(split_port(reference)[0])
        cut = [step for step in map(self._steps.get, above) if step and not step.is_exact]
        is_open = any(isinstance(p, Ambiguous) for n in above for p in self.problems.get(n, ()))
        return any(is_open or (step.compiled and step.compiled.depends_on_rows) for step in cut)

    def _try_to_build(self, name: str) -> list[str]:
        parents = self.flow.graph.parents[name]
        above = dict.fromkeys(b for parent in parents for b in self._blocked.get(parent, ()))
        problems = self.flow.problems_of(name)
        if not above and not problems:
            try:
                self.own_step(name, MAIN)
            except PreplineError as error:
                wires = (wire.text for wire in self.flow.nodes[name].inputs)
                steps = upstream(self._steps[wire] for wire in wires if wire in self._steps)
                problems = list(error.problems)
                if self._settles_clashes and any(isinstance(p, TypeClash) for p in problems):
                    _settle_behind(self.flow.nodes[name], steps)
                if self._settles_clashes and any(isinstance(p, MissingColumn) for p in problems):
                    settle((s, ()) for s in steps if s.source and s.source.may_gain_columns)
                _name_the_files(problems, steps)
        if problems:
            self.problems[name] = problems
        return [*above, name] if problems else list(above)

    def own_step(self, name: str, port: str) -> Step:
        """A step of a node whose inputs are known to be sound."""
        reference = f"{name}.{port}" if port else name
        if reference not in self._steps:
            with about(node=name):
                step = self._sources.get(reference) or self._build(name, port, reference)
                if step.source:
                    self._sources[reference] = step
                self._steps[reference] = self._cut(step) if self._cut else step
        return self._steps[reference]

    def _build(self, name: str, port: str, reference: str) -> Step:
        node = self.flow.nodes[name]
        operator = node.operator
        assert operator
        wired = [self.own_step(*split_port(wire.text)) for wire in node.inputs]
        rule = operator.rule(port)
        matches_only = self._wants_real_rows and _needs_matches_only(rule, port, wired)
        if matches_only and isinstance(rule, Matching):
            rule = replace(rule, keeps_matches_only=True)
        builder = Builder(self, name, {s.name: s for s in wired}, matches_only=matches_only)
        is_stale = False
        try:
            result = self._compiled(node, operator, port, reference, builder, wired)
        except PreplineError as error:
            result, is_stale = self._last_known(error, node, reference, wired), True
        if isinstance(result, Source):
            return _source_step(name, operator, result)
        inputs = (*wired, *(self.own_step(*other) for other in result.other_ports))
        completeness = PARTIAL if is_stale else _completeness(rule, result, wired, inputs)
        whole = fingerprint(node.key, port, result.identity, [s.whole_fingerprint for s in inputs])
        cut = fingerprint(whole, matches_only, is_stale, [step.fingerprint for step in inputs])
        return Step(
            name,
            port,
            operator,
            result.relation,
            rule,
            completeness,
            whole if completeness.level is Level.EXACT else cut,
            whole,
            inputs,
            compiled=result,
            notices=result.notices,
        )

    def _last_known(
        self, error: PreplineError, node: Node, reference: str, wired: list[Step]
    ) -> Compiled:
        """For an outline: the step as a preview last built it, if that takes code or all rows."""
        is_open = not all(step.is_exact for step in wired) and all(
            isinstance(problem, Ambiguous) for problem in error.problems
        )
        if self.runs_code or not (is_open or isinstance(error, NotYetKnown)):
            raise error
        key = (self.flow.path, reference, node.key)
        known: Compiled | None = self.workspace.computed.get(key) or self.workspace.recall(key)
        if known is None:
            raise NotYetKnown("its columns are known once previewed.") if is_open else error
        return known

    def _compiled(
        self,
        node: Node,
        operator: Operator,
        port: str,
        reference: str,
        builder: Builder,
        wired: list[Step],
    ) -> Compiled | Source:
        """Built afresh only if something that the last build looked at has changed."""
        shapes = tuple(step.relation for step in wired)
        key = (reference, node.key, builder.folder, shapes, builder.wants_matches_only)
        workspace = self.workspace

        def state(names: tuple[str, ...], reads_rows: bool) -> object:
            rows = tuple(step.fingerprint for step in wired) if reads_rows else None
            return key, tuple(repr(_value_or_none(builder.values, name)) for name in names), rows

        if looked_at := workspace.recall(key):
            now = state(*looked_at)
            if known := workspace.recall(now) or workspace.computed.get(now):
                return known  # type: ignore[no-any-return]
        with builder.values.recording() as values:
            builder.check_columns(node.references, node.settings)
            built = operator.build(builder, port)
        if isinstance(built, Source):
            return built
        identity = fingerprint(values, builder.outside, builder.folder)
        compiled = builder.compile(built, reference, identity, is_opaque=operator.is_opaque)
        if not builder.outside:
            now = state(*workspace.note(key, (tuple(values), builder.reads_rows)))
            if compiled.kept or (compiled.draw and operator.is_opaque):
                workspace.computed.put(now, compiled)
                workspace.computed.put((self.flow.path, reference, node.key), compiled)
            else:
                workspace.note(now, compiled)
                if builder.reads_rows:
                    workspace.note((self.flow.path, reference, node.key), compiled)
        return compiled


def _value_or_none(values: Values, name: str) -> Value | None:
    try:
        return values.get(name)
    except PreplineError:
        return None


def _settle_behind(node: Node, above: list[Step]) -> None:
    """Check the guessed types that the node's settings name, or else all of them."""
    unchecked = {step: step.source.unchecked for step in above if step.source}
    settings = node.key.lower()
    named = {s: [c for c in names if c.lower() in settings] for s, names in unchecked.items()}
    chosen = named if any(named.values()) else unchecked
    settle((step, columns) for step, columns in chosen.items() if columns)


def _name_the_files(problems: list[PreplineError], above: list[Step]) -> None:
    """A column that goes missing has most often been dropped from this month's file."""
    files = dict.fromkeys(f'"{s.source.shown}"' for s in above if s.source and s.source.shown)
    for problem in problems:
        if isinstance(problem, MissingColumn) and 0 < len(files) <= MOST_FILES_NAMED:
            problem.message += f" The rows come from {', '.join(files)}."


def _needs_matches_only(rule: Rule, port: str, wired: list[Step]) -> bool:
    if port != MAIN or not isinstance(rule, Matching) or rule.keeps_matches_only:
        return False
    inputs = [step.completeness for step in wired]
    driver = rule.drivers[0]
    enough = rule.matches_are_real_from
    return (
        enough is not None
        and inputs[1 - driver].level >= enough
        and not rule.covers(driver, inputs)
    )


def _source_step(name: str, operator: Operator, source: Source) -> Step:
    relation = Relation(name, source.columns, BY_POSITION, (Column(POSITION, "BIGINT"),))
    identity = fingerprint(source.identity)
    notices = tuple(replace(notice, node=name) for notice in source.notices)
    rule = operator.rule(MAIN)
    return Step(
        name,
        MAIN,
        operator,
        relation,
        rule,
        EXACT,
        identity,
        identity,
        source=source,
        notices=notices,
    )


def _completeness(
    rule: Rule, compiled: Compiled, wired: list[Step], inputs: tuple[Step, ...]
) -> Completeness:
    if all(step.is_exact and not step.completeness.keyed for step in inputs):
        return EXACT
    # On other rows, a random draw comes out differently.
    is_random = any(s.compiled and s.compiled.is_volatile for s in inputs[len(wired) :])
    if compiled.is_volatile or is_random:
        return EXACT if all(step.is_exact for step in inputs) else PARTIAL
    carried: list[dict[str, list[str]]] = [{} for _ in wired]
    # Where one step feeds both sides, a column's name does not tell which side it came from.
    if len(set(wired)) == len(wired) and any(step.completeness.keyed for step in wired):
        by_name = {step.name: names for step, names in zip(wired, carried, strict=True)}
        for output, origins in compiled.carried.items():
            if len(origins) == 1 and origins[0][0] in by_name:
                by_name[origins[0][0]].setdefault(origins[0][1], []).append(output)
    return rule.gives([step.completeness for step in wired], carried)
