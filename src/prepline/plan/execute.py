"""Runs queries over steps: guards first, and an engine's failure traced to its node."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION
from prepline.engines.duckdb import EngineError, Table
from prepline.engines.garbage import seldom_collected
from prepline.engines.jobs import current_job
from prepline.errors import Notice, PreplineError, about
from prepline.operators.base import Guard
from prepline.operators.completeness import Level
from prepline.plan import streaming
from prepline.plan.compose import Statement, compose
from prepline.plan.step import Step, upstream
from prepline.plan.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

Result = TypeVar("Result")
MOST_GUARDS_IN_A_CHAIN = 8
# Failures that say nothing about any one value, so looking for it would be wasted.
_NOT_ABOUT_A_VALUE = ("IO", "OutOfMemory", "Permission", "Transaction", "Fatal", "Internal")


class TypesChanged(Exception):
    """A guessed type was wrong, so the plan is out of date. `attempt` plans again."""


class Executor:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.engine = workspace.engine
        self._cuts: set[Step] = set()

    def rows(self, query: exp.Query, *steps: Step) -> list[tuple[Any, ...]]:
        return self.run(self.engine.rows, query, *steps)

    def arrow(self, query: exp.Query, *steps: Step) -> "pa.Table":
        return self.run(self.engine.arrow, query, *steps)

    def page(self, query: exp.Query, *steps: Step) -> "pa.Table":
        return self.run(self.engine.page, query, *steps)

    def store(self, query: exp.Query, *steps: Step, on_disk: bool = False) -> Table:
        return self.run(lambda sql: self.engine.store(sql, on_disk=on_disk), query, *steps)

    def count(self, step: Step) -> int:
        return int(self.rows(step.relation.select(trees.count_rows()), step)[0][0])

    def keep(self, step: Step, *, on_disk: bool = False) -> Table:
        """Compute the step once. Later queries read the result instead."""
        tables = self.workspace.tables
        if table := step.table or tables.get(step.fingerprint):
            return table
        for earlier in upstream(step.inputs):
            self._ready(earlier)
        self._guard(step)
        statement = self._composed(step.relation.all(), [step])
        table = self.execute(lambda sql: self.engine.store(sql, on_disk=on_disk), statement)
        return tables.setdefault(step.fingerprint, table)

    def checkpoint(self, step: Step) -> Table:
        """`keep` on disk, for a node that asks for it."""
        try:
            return self.keep(step, on_disk=True)
        except EngineError as error:
            if error.category not in _NOT_ABOUT_A_VALUE:
                raise
            raise PreplineError(
                f"cannot be saved: {error.message} Free some space, or set the checkpoint to auto.",
                node=step.node,
                setting="checkpoint",
            ) from None

    def store_first(self, step: Step, rows: int, *, on_disk: bool = False) -> Table:
        """The first rows of a source, without reading the rest of it."""
        if step.table or not step.source:
            first = step.relation.sorted(step.relation.all()).limit(rows)
            return self.store(first, step, on_disk=on_disk)
        query = step.source.query([*step.relation.names, POSITION], first=rows)
        with about(node=step.node):
            try:
                return self.engine.store(trees.to_sql(query), on_disk=on_disk)
            except EngineError:
                settle([(step, step.source.unchecked)])
                raise

    def run(self, action: Callable[[str], Result], query: exp.Query, *steps: Step) -> Result:
        """Call `action` with the SQL of `query`, which reads `steps` by their names."""
        return self.execute(action, self.statement(query, *steps))

    def statement(self, query: exp.Query, *steps: Step) -> Statement:
        for step in upstream(steps):
            self._ready(step)
        return self._composed(query, steps)

    def is_in_order(self, step: Step) -> bool:
        """Whether the step's rows come in their order without being sorted."""
        # Another engine's executor makes no such promise.
        if type(self) is not Executor or not streaming.may_stream(step):
            return False
        return streaming.keeps_order(step, self.statement(streaming.probe(step), step), self.engine)

    def _composed(self, query: exp.Query, steps: Sequence[Step]) -> Statement:
        above = upstream(steps)
        # The engine may gather rows that two branches share, and then they lose their order.
        is_a_chain = len(steps) == 1 and all(len(step.inputs) <= 1 for step in above)
        # A text file is checked as it is read, so all of it must be.
        may_stop = is_a_chain and not any(step.source and step.source.is_text for step in above)
        first = next(filter(streaming.takes_the_first_rows, above), None) if may_stop else None
        is_unsorted = first and self.workspace.remember(
            ("in order", first.fingerprint), lambda: self.is_in_order(first.inputs[0])
        )
        return compose(query, steps, self.workspace.tables, first if is_unsorted else None)

    def notices(self, *steps: Step) -> list[Notice]:
        """All that these steps and those above them have to say."""
        found = (
            notice for step in upstream(steps) for notice in (*step.notices, *self._guard(step))
        )
        return list(dict.fromkeys(found))

    def _ready(self, step: Step) -> None:
        if step.compiled:
            self._guard(step)
            # All the readers of a random draw must see the same one.
            if step.compiled.is_volatile or step.compiled.is_kept:
                self.keep(step)

    def _guard(self, step: Step) -> list[Notice]:
        if not step.compiled or not step.compiled.guards:
            return []
        guards = step.compiled.guards
        findings = self.workspace.remember(
            ("guards", step.fingerprint), lambda: [self._finding(step, guard) for guard in guards]
        )
        notices = []
        for guard, message in zip(guards, findings, strict=True):
            if message and guard.stops:
                raise PreplineError(message, node=step.node, setting=guard.setting)
            if message:
                notices.append(Notice(message, guard.setting, step.node))
        return notices

    def _finding(self, step: Step, guard: Guard) -> str | None:
        lowest = min((other.completeness.level for other in step.inputs), default=Level.EXACT)
        if lowest < (Level.EXACT if guard.needs_all_rows else Level.SUBSET):
            return None
        for other in step.inputs:
            self._cut_long_chain(other)
        with about(node=step.node, setting=guard.setting):
            found = self.rows(guard.query.limit(1), *step.inputs)
        return guard.explain(found[0]) if found else None

    def _cut_long_chain(self, step: Step) -> None:
        """Each guard computes all that is above it, which down a long chain adds up to n²."""
        computed = (other for other in upstream([step], self._cuts) if other not in self._cuts)
        if sum(bool(s.compiled and s.compiled.guards) for s in computed) >= MOST_GUARDS_IN_A_CHAIN:
            self._cuts.add(step)
            with suppress(PreplineError):  # what fails may be a column that nothing uses
                self.keep(step)

    def execute(self, action: Callable[[str], Result], statement: Statement) -> Result:
        if observer := current_job().observer:
            observer.on_statement(statement)
        try:
            return action(statement.sql)
        except EngineError as error:
            if error.category in _NOT_ABOUT_A_VALUE:
                raise
            settle(statement.unchecked.items())
            raise self._blamed(error, statement) from None

    def _blamed(self, error: EngineError, statement: Statement) -> EngineError:
        """Find the first step that fails alone, and in it the column."""
        suspects = [step for step in statement.needs if step not in statement.tables]
        first, last = 0, len(suspects)
        while first < last:
            middle = (first + last) // 2
            if any(self._fails(s, statement.used(s)) for s in _ends(suspects[: middle + 1])):
                last = middle
            else:
                first = middle + 1
        if first < len(suspects):
            step = suspects[first]
            error.node = step.node
            carried = step.compiled.carried if step.compiled else statement.used(step)
            computed = [name for name in statement.used(step) if name not in carried]
            if computed and not self._fails(step, []):
                failing = (name for name in computed if self._fails(step, [name]))
                error.setting = next((f'column "{name}"' for name in failing), None)
        return error

    def _fails(self, step: Step, columns: Sequence[str]) -> bool:
        touched = [exp.Max(this=trees.call("hash", trees.column(name))) for name in columns]
        query = step.relation.select(trees.count_rows(), *touched)
        try:
            self.engine.rows(compose(query, [step], self.workspace.tables).sql)
        except EngineError:
            return True
        return False


def _ends(steps: list[Step]) -> list[Step]:
    """Those that none of the others reads."""
    read = {other for step in steps for other in step.inputs}
    return [step for step in steps if step not in read]


def settle(unchecked: Iterable[tuple[Step, Collection[str]]]) -> None:
    """Check the guessed types of these columns of these sources on every row."""
    changed = False
    for step, columns in unchecked:
        with about(node=step.node):
            changed |= bool(step.source and step.source.settle(columns))
    if changed:
        raise TypesChanged


@seldom_collected()
def attempt(work: Callable[[], Result]) -> Result:
    """Do `work`, which makes its own plan, again whenever a guessed type has to be widened."""
    while True:
        try:
            return work()
        except TypesChanged:
            continue
