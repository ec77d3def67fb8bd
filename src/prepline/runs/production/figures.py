"""Rows and time for each node of a run, without computing anything again."""

import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from sqlglot import exp

from prepline.connectors.readers.parquet import Parquet
from prepline.operators.base import MAIN
from prepline.operators.completeness import EachRow
from prepline.plan.compose import Statement
from prepline.plan.step import Step, upstream
from prepline.runs.production.attribution import Attribution, Ran, has, kinds_of
from prepline.runs.production.records import NodeFigures


class Figures:
    """The observer of a run's job."""

    def __init__(self) -> None:
        self._statement: Ran | None = None
        self._profiles: list[tuple[Ran, str]] = []
        self._steps: dict[str, Step] = {}
        self._exact: dict[str, int] = {}
        self._timed: list[tuple[Step, float, Mapping[Step, tuple[int, bool]]]] = []

    def on_statement(self, statement: Statement) -> None:
        self._exact |= {step.name: n for step in statement.needs if (n := _stated_rows(step))}
        self._statement = Ran(
            statement.sql, statement.query, [*statement.needs], {*statement.tables}
        )
        self._steps |= {step.name: step for step in upstream(statement.needs)}
        self._exact |= {step.name: table.rows for step, table in statement.tables.items()}

    def on_profile(self, profile: str) -> None:
        if self._statement:
            self._profiles.append((self._statement, profile))

    def on_timed(self, step: Step, seconds: float, rows: Mapping[Step, tuple[int, bool]]) -> None:
        """From an engine that counts rows by itself, and times a step with all that is above it."""
        steps = upstream([step])
        self._steps |= {other.name: other for other in steps}
        self._exact |= {other.name: n for other in steps if (n := _stated_rows(other))}
        self._timed.append((step, seconds, rows))

    def know(self, row_counts: Mapping[str, int]) -> None:
        self._exact |= row_counts

    def of_nodes(self) -> list[NodeFigures]:
        exact: dict[str, int] = {}
        seen: dict[str, int] = {}
        seconds: dict[str, float] = defaultdict(float)
        merged: dict[str, Step] = {}
        for found in self._attributions():
            for step, (rows, is_exact) in found.rows.items():
                (exact if is_exact else seen)[step.name] = rows
            for step, spent in found.seconds.items():
                seconds[step.name] += spent
            merged |= {s.name: first for s, first in found.stretch_of.items() if first is not s}
        for last, spent, counted in self._timed:
            for step, (rows, is_exact) in counted.items():
                (exact if is_exact else seen)[step.name] = rows
            seconds[last.name] += spent
            merged |= {step.name: last for step in upstream(last.inputs)}
        exact, seen = self._spread(exact | self._exact), self._spread(seen)
        return [
            NodeFigures(
                node=name,
                type=step.operator.type,
                rows=exact.get(name, seen.get(name)),
                is_exact=name in exact,
                seconds=None if _runs_outside(step) else seconds.get(name),
                timed_with=merged[name].name if name in merged and name not in seconds else None,
            )
            for name, step in self._steps.items()
            if not step.port.startswith("#")
            and (step.port == MAIN or step.operator.type != "output")
        ]

    def _attributions(self) -> list[Attribution]:
        found = []
        for statement, text in self._profiles:
            with suppress(RecursionError):  # a very deep plan goes without figures
                profile = json.loads(text)
                if statement.sql in profile.get("query", {}).get("sql", ""):
                    found.append(Attribution(statement, profile))
        return found

    def _spread(self, rows: dict[str, int]) -> dict[str, int]:
        """A step that keeps every row has as many as its input."""
        links = [(s.name, s.inputs[0].name) for s in self._steps.values() if _keeps_every_row(s)]
        for own, before in [*reversed(links), *links]:
            if (count := rows.get(own, rows.get(before))) is not None:
                rows = {own: count, before: count} | rows
        return rows


def _keeps_every_row(step: Step) -> bool:
    is_plain = not kinds_of(step) and not has(step, exp.Where) and not _runs_outside(step)
    return len(step.inputs) == 1 and isinstance(step.rule, EachRow) and is_plain


def _runs_outside(step: Step) -> bool:
    return bool(step.compiled and step.compiled.kept)


def _stated_rows(step: Step) -> int | None:
    """Parquet files say how many rows they hold."""
    return step.source.estimated_rows if isinstance(step.source, Parquet) else None
