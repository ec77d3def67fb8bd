"""Runs tests. No real source or target is opened, so none has to exist."""

import os
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from prepline.errors import PreplineError, unknown
from prepline.files import replace_text
from prepline.flow.document import Flow, load
from prepline.project import Project
from prepline.testing import places
from prepline.testing.computing import compute
from prepline.testing.difference import Mismatch, difference
from prepline.testing.fixture import Fixture, read_text, require_small, with_expected

Status = Literal["passed", "failed", "error", "updated"]


@dataclass(frozen=True)
class Outcome:
    """A test has "failed" if its rows differ, and an "error" if it gives none."""

    path: Path
    status: Status
    message: str = ""
    node: str | None = None
    difference: Mismatch | None = None
    seconds: float = 0.0

    @property
    def name(self) -> str:
        return places.name_of(self.path)

    @property
    def is_good(self) -> bool:
        return self.status in ("passed", "updated")


def run_tests(
    target: Flow | str | os.PathLike[str] = ".",
    *,
    names: Collection[str] = (),
    update: bool = False,
    project: Project | None = None,
) -> list[Outcome]:
    """The tests of a flow, of every flow in a folder, or one test's file. Finding none is an error.

    With `update`, a test that fails gets the actual rows as its expected ones.
    """
    return list(outcomes(target, names=names, update=update, project=project))


def outcomes(
    target: Flow | str | os.PathLike[str],
    *,
    names: Collection[str] = (),
    update: bool = False,
    project: Project | None = None,
) -> Iterator[Outcome]:
    """Like `run_tests`, but each as soon as it has run."""
    by_flow = _found(target.path if isinstance(target, Flow) else Path(target), names)
    for flow_file, tests in by_flow.items():
        try:
            if not isinstance(target, Flow) and not flow_file.exists():
                raise PreplineError(places.about_an_orphan(tests[0].parent))
            flow = target if isinstance(target, Flow) else load(flow_file)
            reach = project or Project.at(flow.folder)
        except PreplineError as error:
            yield from (Outcome(test, "error", str(error)) for test in tests)
            continue
        for test in tests:
            started = time.perf_counter()
            outcome = _run(flow, test, reach, update)
            yield replace(outcome, seconds=time.perf_counter() - started)


def _found(target: Path, names: Collection[str]) -> dict[Path, list[Path]]:
    where = target.absolute()
    hints = []
    if where.is_dir():
        tests = places.tests_under(where)
    elif where.name.endswith(places.SUFFIX) and where.exists():
        tests = [where]
    else:
        tests = places.tests_in(places.folder_of(where))
        if not tests and not where.exists():
            raise PreplineError(f'there is no flow, test or folder "{target}".')
        hints = [places.about_an_orphan(folder) for folder in places.orphans_beside(where)]
    if not tests:
        way_out = "Pin one in the designer, or with: prepline test FLOW --pin NODE"
        raise PreplineError(
            f'"{target}" has no tests{"; " if hints else ". "}{" ".join(hints) or way_out}'
        )
    known = dict.fromkeys(map(places.name_of, tests))
    for name in names:
        if name not in known:
            raise PreplineError(unknown("test", name, known))
    by_flow: dict[Path, list[Path]] = {}
    for test in tests:
        if not names or places.name_of(test) in names:
            by_flow.setdefault(places.flow_of(test.parent), []).append(test)
    return by_flow


def _run(flow: Flow, path: Path, project: Project, update: bool) -> Outcome:
    node = None
    try:
        text = read_text(project.resolve(path))
        fixture = Fixture.from_text(text)
        node = fixture.node
        variables = {n: value for n, value in fixture.variables.items() if n in flow.variables}
        actual = compute(flow, node, fixture.sources, variables, fixture.now, project).rows
        found = difference(fixture.expected, actual)
        if found and update:
            # Someone may have said by hand that the order does not matter.
            in_order = fixture.expected.in_order and actual.in_order
            actual = actual.model_copy(update={"in_order": in_order})
            replace_text(path, require_small(with_expected(text, fixture, actual)))
    except PreplineError as error:
        return Outcome(path, "error", str(error), node)
    notes = [f'the flow has no variable "{n}" now' for n in fixture.variables if n not in variables]
    status: Status = "passed" if not found else "updated" if update else "failed"
    message = "; ".join(filter(None, [found.summary, *notes]))
    return Outcome(path, status, message, node, found or None)
