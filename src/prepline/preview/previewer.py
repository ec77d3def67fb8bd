"""Previews, for Python, the command line and the designer alike."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from prepline.columns import Column
from prepline.connectors.source import Site
from prepline.errors import Notice, NotYetKnown, PreplineError, raise_all
from prepline.flow.document import Flow
from prepline.flow.node import split_port
from prepline.operators.base import MAIN, Scan, read_scan
from prepline.plan.check import node_problems
from prepline.plan.execute import TypesChanged, attempt
from prepline.plan.expand import INSIDE
from prepline.plan.planner import Plan, open_project, values_of
from prepline.plan.step import Step
from prepline.preview import pages
from prepline.preview.answer import Preview
from prepline.preview.request import Request
from prepline.preview.session import Session
from prepline.project import Project

Result = TypeVar("Result")
Variables = Mapping[str, Any] | None
DEFAULT_LIMIT = 1_000
MOST_SESSIONS = 8


@dataclass(frozen=True)
class NodeState:
    """What is known of a node without computing its rows. The main port's name is ""."""

    columns: dict[str, tuple[Column, ...]]  # for each port; none if the node is broken or blocked
    counts: dict[str, int]  # the exact counts that are known
    problems: tuple[PreplineError, ...]
    blocked_by: tuple[str, ...]  # the broken nodes above it
    notices: tuple[Notice, ...]
    is_disabled: bool  # by hand or by a variable


class Previewer:
    """Keeps checkpoints until it closes. It may be used from several threads.

    Without a `project`, each flow reaches its own folder and the files that its variables name.
    """

    def __init__(self, project: Project | None = None) -> None:
        self._project = project
        self._sessions: dict[object, Session] = {}
        self._lock = threading.Lock()

    def preview(
        self,
        flow: Flow,
        node: str,
        *,
        variables: Variables = None,
        scan: Scan | None = None,
        limit: int = DEFAULT_LIMIT,
    ) -> Preview:
        """The first answer for `node` or `node.port`. With `scan="all"` it is the exact one."""
        return next(self.answers(flow, node, variables=variables, scan=scan, limit=limit))

    def answers(
        self,
        flow: Flow,
        node: str,
        *,
        variables: Variables = None,
        scan: Scan | None = None,
        limit: int = DEFAULT_LIMIT,
        exact: bool = False,
        final_only: bool = False,
    ) -> Iterator[Preview]:
        """Better and better answers. To cancel or watch them, iterate inside an active `Job`.

        `exact` asks for the exact answer whatever the size. `final_only` gives one answer: a full
        page of real rows in their final order, or else the last.
        """
        started = time.perf_counter()
        while True:
            request = self._request(
                flow, node, variables, "all" if exact else scan, limit, final_only
            )
            try:
                for answer in request.answers():
                    yield replace(answer, seconds=time.perf_counter() - started)
            except TypesChanged:
                continue
            return

    def examine(
        self,
        flow: Flow,
        node: str,
        work: Callable[[Plan, Step], Result],
        *,
        variables: Variables = None,
        scan: Scan | None = None,
    ) -> Result:
        """`work(plan, step)` on the rows that a preview with this scan mode has at hand."""
        return attempt(lambda: work(*self._request(flow, node, variables, scan).current()))

    def describe(self, flow: Flow, variables: Variables = None) -> dict[str, NodeState]:
        """Every node's columns and problems, without reading more than a source's first rows."""

        def described() -> dict[str, NodeState]:
            session, plan = self._outline(flow, variables)
            problems = node_problems(plan)
            for name in plan.flow.nodes.keys() - flow.nodes.keys():
                inside = (PreplineError(str(p), node=_outermost(name)) for p in problems[name])
                problems[_outermost(name)] += inside
            return {name: _state(session, plan, name, problems[name]) for name in flow.nodes}

        return attempt(described)

    def columns(
        self, flow: Flow, node: str, variables: Variables = None
    ) -> tuple[Column, ...] | None:
        """The columns of `node` or `node.port`, or None if it is broken or blocked."""
        try:
            return attempt(lambda: self.outline(flow, variables).step(node).relation.columns)
        except PreplineError:
            return None

    def site(self, flow: Flow, variables: Variables = None) -> Site:
        """The engine and the project that the flow's previews use."""
        return self._session(flow, open_project(flow, variables, self._project)[0]).workspace

    def expanded(self, flow: Flow, variables: Variables = None) -> Flow:
        """The flow as these values have it computed: subflows opened, disabled nodes bypassed."""
        return self._plan(flow, variables, is_lenient=True)[1].flow

    def outline(self, flow: Flow, variables: Variables = None) -> Plan:
        """A plan for looking at columns: it reads only first rows, and runs no user's code."""
        return self._outline(flow, variables)[1]

    def _outline(self, flow: Flow, variables: Variables) -> tuple[Session, Plan]:
        session, whole = self._plan(flow, variables, is_lenient=True)
        return session, Request(session, whole, "", "all", 0).look().heads()

    def compute_all(
        self,
        flow: Flow,
        *,
        variables: Variables = None,
        until: str | None = None,
        on_node: Callable[[str], None] | None = None,
    ) -> None:
        """Compute every node's exact counts and first page. `on_node` hears each start."""
        for name in flow.graph.above(until) if until else flow.graph.order:
            if on_node:
                on_node(name)
            list(self.answers(flow, name, variables=variables, exact=True))

    def wait_until_idle(self) -> None:
        """Wait for the columnar copies and pins that earlier previews asked for."""
        for session in list(self._sessions.values()):
            session.wait_until_idle()

    def clear(self) -> None:
        """Forget every checkpoint and count."""
        for session in list(self._sessions.values()):
            session.clear(sources_too=False)

    def refresh(self) -> None:
        """Also read databases and files afresh."""
        for session in list(self._sessions.values()):
            session.clear(sources_too=True)

    def close(self) -> None:
        while self._sessions:
            self._sessions.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(
        self,
        flow: Flow,
        node: str,
        variables: Variables,
        scan: Scan | None,
        limit: int = DEFAULT_LIMIT,
        waits: bool = False,
    ) -> Request:
        raise_all(flow.header_problems)
        if not 0 <= limit < 2**62:
            raise PreplineError(f"the limit is {limit}. Give a number of rows, 0 or more.")
        session, plan = self._plan(flow, variables)
        return Request(session, plan, node, scan_of(flow, node, scan), limit, waits=waits)

    def _session(self, flow: Flow, project: Project) -> Session:
        key = (project, repr(project.settings), flow.header.time_zone)
        with self._lock:
            session = self._sessions.pop(key, None) or Session(project, flow.header.time_zone)
            self._sessions[key] = session
            if len(self._sessions) > MOST_SESSIONS:  # it closes once its last preview ends
                del self._sessions[next(iter(self._sessions))]
        return session

    def _plan(
        self, flow: Flow, variables: Variables, *, is_lenient: bool = False
    ) -> tuple[Session, Plan]:
        project, given = open_project(flow, variables, self._project)
        session = self._session(flow, project)
        session.trim()
        values = values_of(flow, given, now=session.now, may_be_missing=is_lenient)
        if not is_lenient:
            values.check_given()
        plan = Plan(
            session.workspace,
            flow,
            values,
            settles_clashes=not is_lenient,
            runs_code=not is_lenient,
        )
        return session, plan


def scan_of(flow: Flow, node: str, given: Scan | None) -> Scan:
    """The caller's choice wins over the node's, which wins over the flow's."""
    if given is not None:
        try:
            return read_scan(given)
        except ValueError as error:
            raise PreplineError(str(error), setting="scan") from None
    found = flow.nodes.get(split_port(node)[0])
    own = found.operator.scan if found and found.operator else "inherit"
    return flow.header.preview.scan if own == "inherit" else own


def _outermost(name: str) -> str:
    """The node on the canvas that this one is, or is inside."""
    return name.partition(INSIDE)[0]


def _state(session: Session, plan: Plan, name: str, problems: list[PreplineError]) -> NodeState:
    blockers, operator = plan.blockers(name), plan.flow.nodes[name].operator
    real_blockers = (b for b in blockers if type(plan.problems[b][0]) is not NotYetKnown)
    steps: dict[str, Step] = {}
    for port in (MAIN, *operator.counted_ports()) if operator and not blockers else ():
        steps[port] = plan.own_step(name, port)
    counts = {port: pages.known_count(session, s.whole_fingerprint) for port, s in steps.items()}
    return NodeState(
        {port: step.relation.columns for port, step in steps.items()},
        {port: count for port, count in counts.items() if count is not None},
        tuple(p for p in problems if type(p) is not NotYetKnown),
        tuple(dict.fromkeys(o for o in map(_outermost, real_blockers) if o != name)),
        tuple(n for n in steps[MAIN].notices if n.node == name) if steps else (),
        plan.flow.nodes[name].is_disabled,
    )
