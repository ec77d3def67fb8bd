"""The script in DuckDB's SQL."""

import glob
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from sqlglot import ErrorLevel, exp

from prepline import trees
from prepline.columns import POSITION
from prepline.connectors.databases import duckdb_file
from prepline.connectors.readers import stacking
from prepline.connectors.readers.cells import Run, runs_of
from prepline.connectors.readers.delimited import Delimited
from prepline.connectors.readers.files import literal
from prepline.connectors.readers.text_source import TextSource
from prepline.engines.duckdb import EngineError
from prepline.exporting import csv_files, sources
from prepline.exporting.writer import Writer, case_of, comment
from prepline.expressions.reading import Reading, case
from prepline.operators.relation import Relation
from prepline.plan.planner import Plan
from prepline.plan.step import Step

_BARE_NAME = re.compile("[A-Za-z_][A-Za-z0-9_]*")


class DuckDBWriter(Writer):
    title = "DuckDB"

    def __init__(self, plan: Plan, spell_path: Callable[[Path], str]) -> None:
        super().__init__(plan, spell_path)
        self._attached: dict[Path, str] = {}

    def opening(self) -> list[str]:
        statements = [
            f"SET TimeZone = {self._sql(trees.text(self.plan.flow.header.time_zone))}",
            comment("Division by zero gives null.") + "SET ieee_floating_point_ops = false",
            "SET error_on_division_by_zero = false",
            *self.converters(),
        ]
        for path, name in self._attached.items():
            file = self._sql(trees.text(self.spell_path(path)))
            statements.append(f"ATTACH IF NOT EXISTS {file} AS {name} (READ_ONLY)")
        return statements

    def query(self, tree: exp.Query, inputs: Sequence[Relation] = ()) -> str:
        return self._sql(tree)

    def define(self, step: str, query: str, *, is_stored: bool = False) -> list[str]:
        kind = "TABLE" if is_stored else "VIEW"
        return [f"CREATE OR REPLACE TEMP {kind} {self._sql(trees.name(step))} AS\n{query}"]

    def check(self, failing: exp.Query, inputs: Sequence[Relation], message: str) -> str:
        return self._stopping(failing, message)

    def _stopping(self, failing: exp.Query, message: str, *, pretty: bool = True) -> str:
        stop = trees.select([trees.call("error", trees.text(message))], failing.limit(1))
        return f"SET VARIABLE checked = {self._sql(stop.subquery(), pretty=pretty)}"

    def _sql(self, tree: exp.Expr, *, pretty: bool = True) -> str:
        tree = tree.copy()
        for name in tree.find_all(exp.Identifier):
            if _BARE_NAME.fullmatch(name.name) and name.name.lower() not in self._keywords:
                name.set("quoted", False)
        return tree.sql(
            "duckdb",
            copy=False,
            pretty=pretty,
            comments=False,
            normalize_functions="lower",
            unsupported_level=ErrorLevel.RAISE,
        )

    @cached_property
    def _keywords(self) -> set[str]:
        rows = self.plan.workspace.engine.rows("SELECT keyword_name FROM duckdb_keywords()")
        return {word for (word,) in rows}

    def _paths(self, files: Sequence[Path]) -> exp.Expr:
        texts = [
            self.spell_path(path)
            if literal(path) == str(path)
            else glob.escape(self.spell_path(path))
            for path in files
        ]
        listed = list(map(trees.text, texts))
        return listed[0] if len(listed) == 1 else exp.Array(expressions=listed)

    def parquet(self, step: Step, query: exp.Query) -> list[str]:
        for call, files in sources.parquet_scans(query):
            call.expressions[0].replace(self._paths(files))
        return self.define(step.name, self.query(query))

    def table(self, step: Step, table: str) -> list[str]:
        return self._from_table(
            step, sources.table_named(step, table, "duckdb"), trees.row_number()
        )

    def duckdb_file(self, step: Step, path: Path, table: str) -> list[str]:
        with duckdb_file.reading(path, path.name) as database:
            found = duckdb_file.describe(database, table)
        assert found
        if found.has_collations:  # a view too, whose rows come in no fixed order
            raise self.cannot_read(step.node, f'"{table}", a view or a table with a collation,')
        name = sources.table_named(step, found.sql, "duckdb")
        alias = self._attached.setdefault(path, f"source_file_{len(self._attached) + 1}")
        name.set("catalog", trees.name(alias))
        has_own = "rowid" in map(str.lower, step.relation.names)
        return self._from_table(
            step, name, trees.row_number() if has_own else trees.column("rowid")
        )

    def _from_table(self, step: Step, table: exp.Table, position: exp.Expr) -> list[str]:
        columns = [*map(trees.column, step.relation.names), trees.named(position, POSITION)]
        return self.define(step.name, self.query(trees.select(columns, table)))

    def csv(self, step: Step, source: TextSource) -> list[str]:
        runs = runs_of(source.parts, None)
        own = {literal(part.file.path) for part in source.parts}
        is_read_in_place = all(own.issuperset(scan.paths) for scan, _ in runs)

        def query(*, is_lenient: bool, is_for_here: bool) -> exp.Query:
            arms = [self._arm(source, run, is_lenient, is_for_here) for run in runs]
            return stacking.stacked(arms, None)

        # Prepline reads an irregular file from a tidied copy. DuckDB may get the same rows itself.
        for is_lenient in (False, True):
            if is_read_in_place or self._gives_the_rows_of(
                step, query(is_lenient=is_lenient, is_for_here=True)
            ):
                exported = query(is_lenient=is_lenient, is_for_here=False)
                checks = self._header_checks(step, source)
                return [*checks, *self.define(step.name, self.query(exported))]
        raise self.cannot_read(step.node, f'the encoding or layout of "{source.shown}"')

    def _header_checks(self, step: Step, source: TextSource) -> Iterator[str]:
        for part in source.parts:
            if isinstance(part, Delimited) and part.header_row:
                rows = csv_files.header_of(part, self._paths([part.file.path]))
                # On one line, or it would outweigh the step itself.
                yield self._stopping(*csv_files.header_check(self, step, part, rows), pretty=False)

    def _arm(self, source: TextSource, run: Run, is_lenient: bool, is_for_here: bool) -> exp.Select:
        scan, places = run
        part, files = source.parts[places[0]], [source.parts[place].file.path for place in places]
        assert isinstance(part, Delimited)
        here = exp.Array(expressions=[trees.text(literal(path)) for path in files])
        paths = here if is_for_here else self._paths(files)
        reader = csv_files.rows_of(part, paths, scan, is_lenient=is_lenient)
        convert = _checked if is_for_here else self.converted
        values = sources.typed_fields(source, places, convert)
        columns = map(trees.named, values, (column.name for column in source.columns))
        query = trees.select([*columns, stacking.position(places[0], trees.row_number())], reader)
        if scan.keep and len(part.names) == 1:
            return query.where(sources.with_field_names(scan.keep, part))
        return query.where(sources.has_values(part)) if scan.keep or is_lenient else query

    def converter(self, function: str, reading: Reading) -> str:
        cell = trees.column("cell")
        parts = sources.fits(cell, reading), reading.value(cell), sources.misfit(cell, reading)
        body = case_of(*(self._sql(part, pretty=False) for part in parts))
        return f"CREATE OR REPLACE TEMP MACRO {function}(cell) AS {body}"

    def _gives_the_rows_of(self, step: Step, query: exp.Query) -> bool:
        row = trees.call("hash", *map(trees.column, [*step.relation.names, POSITION]))
        summary = [trees.count_rows(), exp.Sum(this=row)]
        wanted = self.plan.executor.rows(step.relation.select(*summary), step)
        try:
            found = self.plan.workspace.engine.rows(trees.to_sql(trees.select(summary, query)))
        except EngineError:
            return False
        return found == wanted


def _checked(reading: Reading, text: exp.Expr) -> exp.Expr:
    return case(
        (sources.fits(text, reading), reading.value(text)), otherwise=sources.misfit(text, reading)
    )
