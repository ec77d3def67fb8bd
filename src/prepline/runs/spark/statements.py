"""Steps as one statement for Spark, each with only the columns that reach the result."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlglot import exp

from prepline.columns import Column
from prepline.engines.duckdb import DuckDB, Table
from prepline.engines.spark.dialect import Translation, translate
from prepline.errors import PreplineError, about, raise_all
from prepline.plan.step import Step, upstream


def columns_of(step: Step) -> tuple[Column, ...]:
    return (*step.relation.columns, *step.relation.hidden)


@dataclass(frozen=True)
class Statement:
    tree: exp.Query
    query: Translation
    needs: dict[Step, frozenset[str]]  # the steps that it reads, inputs first, with their columns
    parts: dict[Step, Translation]  # of those that it computes
    tables: dict[str, Table]  # rows that were computed outside both engines, by their names


class Translations:
    """Raises `Refused`, with its node, for each step that Spark cannot compute."""

    def __init__(self, engine: DuckDB) -> None:
        self._engine = engine
        self._known: dict[tuple[str, str, frozenset[str]], Translation] = {}

    def statement(
        self, query: exp.Query, steps: Sequence[Step], stored: Collection[str] = ()
    ) -> Statement:
        """`query` reads `steps` by name. None whose fingerprint is `stored` is computed."""
        ends = [step for step in upstream(steps) if step.fingerprint in stored]
        inputs = {step.name: columns_of(step) for step in steps}
        outermost = translate(query, inputs, self._engine, keeps_order=True)
        wanted = defaultdict(set, {name: set(read) for name, read in outermost.reads.items()})
        needs, parts, tables, refusals = {}, {}, dict[str, Table](), list[PreplineError]()
        for step in reversed(upstream(steps, stop_at=ends)):
            if step.name not in wanted:
                continue
            needs[step] = frozenset(wanted[step.name])
            if not step.compiled or step in ends:
                continue
            try:
                parts[step] = self._step(step, needs[step])
                reads = parts[step].reads
            except PreplineError as refusal:
                refusals.insert(0, refusal)
                read = step.compiled.reads([name.lower() for name in needs[step]])
                reads = {
                    other.name: {c.name for c in columns_of(other) if c.name.lower() in read}
                    for other in step.inputs
                }
            tables |= {name: table for name, table in step.compiled.kept.items() if name in reads}
            for name, columns in reads.items():
                wanted[name] |= columns
        raise_all(refusals)
        return Statement(query, outermost, dict(reversed(needs.items())), parts, tables)

    def _step(self, step: Step, wanted: frozenset[str]) -> Translation:
        assert step.compiled
        key = (step.name, step.fingerprint, wanted)
        if key not in self._known:
            inputs = {other.name: columns_of(other) for other in step.inputs}
            for name, table in step.compiled.kept.items():
                inputs[name] = tuple(self._engine.bind(f"FROM {table.sql}"))
            with about(node=step.node):
                self._known[key] = translate(
                    step.compiled.query, inputs, self._engine, wanted=wanted
                )
        return self._known[key]
