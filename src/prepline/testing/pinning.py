"""Makes a test of some rows of a node, and saves it once it has been seen to pass."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

from prepline.columns import POSITION
from prepline.errors import PreplineError, plural
from prepline.expressions.variables import NOW
from prepline.files import replace_text
from prepline.flow.document import Flow
from prepline.operators.base import Scan
from prepline.operators.sample import Sample
from prepline.plan.planner import Plan
from prepline.plan.step import Step, upstream
from prepline.preview.paging import page
from prepline.preview.previewer import Previewer, scan_of
from prepline.preview.result import Result
from prepline.preview.trace.back import like, numbered, rows_needed
from prepline.preview.trace.picked import Picked
from prepline.settings import as_written
from prepline.testing import choosing, places
from prepline.testing.choosing import Chosen
from prepline.testing.computing import compute, spelt_rows, spelt_type
from prepline.testing.difference import difference
from prepline.testing.fixture import (
    MOST_SOURCE_ROWS,
    Expected,
    Fixture,
    Row,
    SourceRows,
    TooLarge,
    require_small,
)

FIRST_ROWS = 10
_FEWER_FIRST_ROWS = (3, 1)
_MOST_SKEW = 20  # how much less than their share of the source rows the first rows may take
MOST_ROWS_PINNED = 200
_ALL_OF_EACH_SAMPLE = 10**15  # a scan of N rows heeds samples, where a scan of all does not
_REDUCED = "Its expected rows come from a few of the source rows, so they are not the real ones."


class _Unfit(Exception):
    """These source rows do not give the rows that are being pinned."""


@dataclass(frozen=True)
class Pinned:
    path: Path
    fixture: Fixture
    is_reduced: bool

    @property
    def name(self) -> str:
        return places.name_of(self.path)

    @property
    def summary(self) -> str:
        given = plural(self.fixture.source_rows, "source row")
        said = f"From {given}, it expects {plural(len(self.fixture.expected.rows), 'row')}."
        return f"{said} {_REDUCED}" if self.is_reduced else said


def pin_test(
    flow: Flow,
    node: str,
    *,
    rows: Sequence[int] | None = None,
    name: str | None = None,
    variables: Mapping[str, Any] | None = None,
    reduce: bool = False,
    previewer: Previewer | None = None,
) -> Pinned:
    """Save a test of these rows of `node` or `node.port`, numbered from 1. Default: the first.

    With `reduce`, rows that need too many source rows are computed afresh from a few of them.
    """

    def work(plan: Plan, step: Step) -> Pinned:
        return _Pinning(flow, plan, step, name).pin(_numbered(plan, step, rows), not rows, reduce)

    _require_few(rows)
    with nullcontext(previewer) if previewer else Previewer() as own:
        return own.examine(flow, node, work, variables=variables, scan="all")


def pin_shown(result: Result, rows: range | None = None, *, reduce: bool = False) -> Pinned:
    """The same for the rows of an answer, which may be of a part of the data."""
    _require_few(rows)
    fidelity = result.preview.fidelity
    if fidelity == "partial" and not result.is_settled:
        raise PreplineError("these rows are an estimate. Pin them once the answer is exact.")
    wanted = rows or range(1, FIRST_ROWS + 1)
    shown = None if fidelity == "exact" else page(result, wanted.start - 1, len(wanted)).table

    def work(plan: Plan, step: Step) -> Pinned:
        start = _numbered(plan, step, rows) if shown is None else like(plan, step, shown)
        if shown is not None and shown.num_rows and not start.count:
            raise PreplineError("the data has changed since these rows were shown. Try again.")
        return _Pinning(result.flow, plan, step, None).pin(start, not rows, reduce)

    flow, node, scan = result.flow, result.preview.node, _scan_that_gives(result)
    return result.previewer.examine(flow, node, work, variables=result.variables, scan=scan)


def _scan_that_gives(result: Result) -> Scan:
    """Never auto, whose rows at hand may be others by now."""
    preview = result.preview
    scan = scan_of(result.flow, preview.node, result.scan)
    if isinstance(scan, int):
        return scan
    return _ALL_OF_EACH_SAMPLE if preview.fidelity == "partial" else "all"


def _require_few(rows: Sequence[int] | None) -> None:
    if rows and len(rows) > MOST_ROWS_PINNED:
        raise PreplineError(
            f"a test is made of at most {MOST_ROWS_PINNED} rows, not {len(rows):,}. Choose fewer."
        )


def _numbered(plan: Plan, step: Step, rows: Sequence[int] | None) -> Picked:
    picked = numbered(plan, step, rows or range(1, FIRST_ROWS + 1))
    if rows and not picked.count:
        raise PreplineError(f"there is no row {min(rows):,}.", node=step.name)
    if rows and picked.count < len(set(rows)) and plan.executor.count(step) < max(rows):
        raise PreplineError(f"there is no row {max(rows):,}.", node=step.name)
    return picked


class _Pinning:
    def __init__(self, flow: Flow, plan: Plan, step: Step, name: str | None) -> None:
        self._flow, self._plan, self._step, self._name = flow, plan, step, name
        self._project = plan.workspace.project
        now = plan.values.get(NOW).value
        assert isinstance(now, datetime)
        self._now, self._rows_needed = now, 0
        self._free_path()  # a bad name is refused before the work is done
        for other in upstream([step]):
            if other.compiled and other.compiled.is_volatile:
                raise PreplineError(
                    "it draws at random, so its rows are never the same twice. Pin a node above "
                    "it, or use a sample node, which has a seed.",
                    node=other.node,
                )

    def _free_path(self) -> Path:
        return places.new_test(self._flow.path, self._step.name, self._name, self._project)

    def pin(self, start: Picked, is_any_number: bool, reduce: bool) -> Pinned:
        """`is_any_number`: nobody chose these rows, so more of them or fewer will do as well."""
        plan, step = self._plan, self._step

        def may_fit(rows: int) -> bool:
            share_needed = self._rows_needed * rows / start.count
            return share_needed <= _MOST_SKEW * MOST_SOURCE_ROWS

        fewer = (n for n in _FEWER_FIRST_ROWS if is_any_number and n < start.count and may_fit(n))
        for rows in chain([start], (choosing.first(plan, step, n, start.rows()) for n in fewer)):
            try:
                return self._of_real_rows(rows, is_any_number)
            except TooLarge as error:
                cause = error.message
        if not reduce:
            may_choose = rows.count > 1 and may_fit(1)
            way_out = "Choose fewer rows, or reduce" if may_choose else "Reduce"
            raise TooLarge(f"{cause} {way_out} the test to a few source rows.", node=step.name)
        for chosen in choosing.reduced(plan, start):
            with suppress(_Unfit, TooLarge):
                return self._saved(chosen, lambda found: bool(found.rows), is_reduced=True)
        raise PreplineError(
            "a few of the source rows give no row here, or still too many. Pin a node above it.",
            node=step.name,
        )

    def _of_real_rows(self, start: Picked, may_take_all: bool) -> Pinned:
        plan, step = self._plan, self._step
        shown = spelt_rows(plan, step, start.rows(), step.relation.names, MOST_ROWS_PINNED)
        cause = ""
        for chosen in self._choices(start, may_take_all):
            try:
                return self._saved(chosen, lambda found: _are_among(shown, found), is_reduced=False)
            except TooLarge as error:
                cause = error.message
            except _Unfit as error:
                cause = (
                    f"these rows do not come again from just the source rows behind them{error}, "
                    f"and the sources have more than {MOST_SOURCE_ROWS} rows, a test's limit."
                )
        raise TooLarge(cause)

    def _choices(self, start: Picked, may_take_all: bool) -> Iterator[Chosen]:
        """From the best to the last resort."""
        plan, step = self._plan, self._step
        if may_take_all and (
            every := choosing.all_rows(plan, step, choosing.MOST_ROWS_TAKEN_WHOLE)
        ):
            yield every
        if start.count:
            needed = rows_needed(plan, start)
            self._rows_needed = choosing.size(needed)
            if self._rows_needed < MOST_SOURCE_ROWS:
                yield choosing.with_dropped_rows(plan, step, needed)
            yield needed
        else:  # the test is then that no row gets through
            yield {s: choosing.first(plan, s, FIRST_ROWS) for s in choosing.real_sources(step)}
        if every := choosing.all_rows(plan, step, MOST_SOURCE_ROWS):
            yield every

    def _saved(
        self, chosen: Chosen, is_right: Callable[[Expected], bool], *, is_reduced: bool
    ) -> Pinned:
        if (size := choosing.size(chosen)) > MOST_SOURCE_ROWS:
            raise TooLarge(
                f"that takes {size:,} source rows, and a test holds at most {MOST_SOURCE_ROWS}."
            )
        flow, node = self._flow, self._step.name
        sources = {s.node: self._rows_of(chosen[s]) for s in choosing.real_sources(self._step)}
        given = self._given()
        try:
            computed = compute(flow, node, sources, given, self._now, self._project)
        except TooLarge:
            raise
        except PreplineError as error:
            if error.node not in self._plan.flow.nodes or not self._lacks_rows(chosen):
                raise
            raise _Unfit(f" ({error})") from None
        if not is_right(computed.rows):
            raise _Unfit
        text = Fixture(
            description=_REDUCED if is_reduced else None,
            node=node,
            now=self._now,
            variables={name: given[name] for name in computed.variables if name in given},
            sources=sources,
            expected=computed.rows,
        ).to_text()
        require_small(text)
        saved = Fixture.from_text(text)
        again = compute(flow, node, saved.sources, saved.variables, saved.now, self._project)
        if found := difference(saved.expected, again.rows):
            raise PreplineError(
                f"its rows are not the same twice ({found.summary}). Pin a node above the one "
                "that varies.",
                node=node,
            )
        path = self._free_path()
        replace_text(path, text)
        return Pinned(path, saved, is_reduced)

    def _lacks_rows(self, chosen: Chosen) -> bool:
        return any(
            choosing.first(self._plan, step, rows.count + 1).count > rows.count
            for step, rows in chosen.items()
        )

    def _given(self) -> dict[str, Any]:
        """Defaults too, so that a new default does not change what the test means."""
        given = {}
        for name, variable in self._flow.variables.items():
            with suppress(PreplineError):  # it has no value, so this node does not need it
                value = as_written(self._plan.values.as_given(name))
                is_file = getattr(variable, "type", None) == "file"
                given[name] = self._from_the_flow(Path(value)) if is_file else value
        return given

    def _from_the_flow(self, file: Path) -> str:
        """A test is shared, so it holds none of this machine's folders."""
        if file.is_relative_to(self._flow.folder):
            return file.relative_to(self._flow.folder).as_posix()
        return file.name if file.is_absolute() else file.as_posix()

    def _rows_of(self, picked: Picked) -> SourceRows:
        relation = picked.step.relation
        names = [*relation.names, POSITION]
        rows = spelt_rows(self._plan, picked.step, picked.rows(), names, MOST_SOURCE_ROWS)
        is_drawn_from = any(
            isinstance(step.operator, Sample) and step.operator.method in ("random", "chance")
            for step in upstream([self._step])
        )
        return SourceRows(
            columns={column.name: spelt_type(column) for column in relation.columns},
            rows=[row[:-1] for row in rows],
            positions=[int(row[-1] or 0) for row in rows] if is_drawn_from else None,
        )


def _are_among(shown: list[Row], found: Expected) -> bool:
    """A sum of floats may end in another digit when its rows come in other batches."""
    are_floats = [kind == "float" for kind in found.columns.values()]

    def is_same(row: Sequence[str | None], other: Sequence[str | None]) -> bool:
        return len(row) == len(other) and all(
            a == b or bool(is_float and a and b and math.isclose(float(a), float(b)))
            for a, b, is_float in zip(row, other, are_floats, strict=True)
        )

    wanted, given = Counter(map(tuple, shown)), Counter(map(tuple, found.rows))
    spare = given - wanted
    return bool(shown) == bool(found.rows) and all(
        any(is_same(row, other) for other in spare) for row in wanted - given
    )
