"""The script in Spark's SQL."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, POSITION, Column
from prepline.connectors.readers import stacking
from prepline.connectors.readers.delimited import Delimited
from prepline.connectors.readers.files import literal
from prepline.connectors.readers.text_source import TextSource
from prepline.engines.spark.blocks import aliased, nested
from prepline.engines.spark.dialect import SETTINGS, spark_types, translate
from prepline.engines.spark.types import name
from prepline.engines.spark.values import text
from prepline.exporting import sources
from prepline.exporting.writer import Writer, comment
from prepline.expressions.reading import Reading, case, is_blank, matches, trimmed
from prepline.operators.relation import Relation
from prepline.plan.planner import Plan
from prepline.plan.step import Step

_ROW_IN_FILE = "file_row_number"
_READ_AS_THEY_ARE = ("unsigned", "null")  # Spark has no such types, but reads them from Parquet
_HELD_AS_NUMBERS = ("time", "nanoseconds", "interval")


class SparkWriter(Writer):
    title = "Spark"

    def __init__(self, plan: Plan, spell_path: Callable[[Path], str]) -> None:
        super().__init__(plan, spell_path)
        self._has_checks = False
        self._functions: dict[exp.Expr, tuple[str, str]] = {}  # each one's name and body

    def opening(self) -> list[str]:
        first, *others = (f"SET {key} = {value}" for key, value in SETTINGS.items())
        checks = ["DECLARE OR REPLACE VARIABLE `#checked` STRING"] if self._has_checks else []
        functions = [
            f"CREATE OR REPLACE TEMPORARY FUNCTION {function}(cell STRING)\nRETURN {body}"
            for function, body in self._functions.values()
        ]
        functions[:1] = (comment(sources.ABOUT_CONVERTERS) + one for one in functions[:1])
        return [comment("The steps rely on these settings.") + first, *others, *checks, *functions]

    def query(self, tree: exp.Query, inputs: Sequence[Relation] = ()) -> str:
        return self._translated(tree, {rows.name: (*rows.columns, *rows.hidden) for rows in inputs})

    def result(self, rows: Relation) -> str:
        types = spark_types(rows.columns, self.plan.workspace.engine)
        shown = (
            trees.cast(trees.column(own), "VARCHAR")
            if type.kind in _HELD_AS_NUMBERS
            else trees.column(own)
            for own, type in zip(rows.names, types, strict=True)
        )
        query = rows.sorted(rows.select(*map(trees.named, shown, rows.names)))
        inputs = {rows.name: (*rows.columns, *rows.hidden)}
        return translate(query, inputs, self.plan.workspace.engine, keeps_order=True).sorted_sql

    def _translated(self, tree: exp.Query, inputs: Mapping[str, Sequence[Column]]) -> str:
        return translate(tree, inputs, self.plan.workspace.engine).sql

    def define(self, step: str, query: str, *, is_stored: bool = False) -> list[str]:
        view = f"CREATE OR REPLACE TEMPORARY VIEW {name(step)} AS\n{query}"
        return [view, f"CACHE TABLE {name(step)}"] if is_stored else [view]

    def check(self, failing: exp.Query, inputs: Sequence[Relation], message: str) -> str:
        self._has_checks = True
        found = self.query(trees.select([trees.count_rows()], failing.limit(1)), inputs)
        return f"SET VAR `#checked` = assert_true({nested(found)} = 0, {text(message)})"

    def table(self, step: Step, table: str) -> list[str]:
        parts = (name(part.name) for part in sources.table_named(step, table, "spark").parts)
        columns = [
            *map(name, step.relation.names),
            aliased("monotonically_increasing_id()", POSITION),
        ]
        return self.define(step.name, _select(columns, ".".join(parts)))

    def _path(self, step: Step, path: Path) -> str:
        if path.name.startswith("_") or ":" in path.name:
            raise self.cannot_read(step, f'a file with the name "{path.name}"')
        return re.sub(r"[*?\[\]{}]", r"\\\g<0>", self.spell_path(path))  # it takes it for a pattern

    def parquet(self, step: Step, query: exp.Query) -> list[str]:
        engine, statements, inputs = self.plan.workspace.engine, [], {}
        for number, (call, files) in enumerate(sources.parquet_scans(query), 1):
            columns = engine.bind(trees.to_sql(trees.select([exp.Star()], call.copy())))
            for column, type in zip(columns, spark_types(columns, engine), strict=True):
                is_hiding = column.name.lower() in (_ROW_IN_FILE, sources.FILE_NUMBER, "_metadata")
                if is_hiding or not (type.is_native or type.kind in _READ_AS_THEY_ARE):
                    raise self.cannot_read(step, f'the column "{column.name}" ({column.type})')
            arms = (
                f"SELECT *, _metadata.row_index AS {_ROW_IN_FILE}, {place}L AS {sources.FILE_NUMBER}"
                f"\nFROM parquet.{name(self._path(step, file))}"
                for place, file in enumerate(files)
            )
            view = f"{step.name}#files_{number}"
            statements += self.define(view, "\nUNION ALL\n".join(arms))
            inputs[view] = [
                *columns,
                *(Column(n, "BIGINT") for n in (_ROW_IN_FILE, sources.FILE_NUMBER)),
            ]
            call.replace(trees.name(view))
        return [*statements, *self.define(step.name, self._translated(query, inputs))]

    def csv(self, step: Step, source: TextSource) -> list[str]:
        statements, arms = [], []
        for place, part in enumerate(source.parts):
            assert isinstance(part, Delimited)
            scan, fields = part.scan(None), sources.field_names(part)
            if scan.paths != (literal(part.file.path),):
                raise self.cannot_read(step, f"the encoding or layout of {part.file}")
            view = f"{step.name}#file" + (f"_{place + 1}" if source.parts[1:] else "")
            statements.append(self._csv_file(step, part, view))
            values = sources.typed_fields(source, [place], _checked)
            start = place * stacking.ROWS_IN_A_FILE + 1
            columns = [
                *map(self._field, source.columns, values),
                aliased(f"monotonically_increasing_id() + {start}", POSITION),
            ]
            arms.append(_select(columns, name(view)))
            if scan.keep and fields[1:]:
                arms[-1] += f"\nWHERE {self._expression(sources.has_values(part), fields)}"
        return [*statements, *self.define(step.name, "\nUNION ALL\n".join(arms))]

    def _field(self, column: Column, value: exp.Expr) -> str:
        """Whatever converts a field's text is long, so it goes into a function."""
        field = value.find(exp.Column)
        if field is None or field is value:
            return aliased(self._expression(value, [field.name] if field else []), column.name)
        body = value.transform(lambda n: trees.column("cell") if isinstance(n, exp.Column) else n)
        if body not in self._functions:
            function = sources.converter_name(column.type, (n for n, _ in self._functions.values()))
            self._functions[body] = function, self._expression(body, ["cell"])
        return aliased(f"{self._functions[body][0]}({name(field.name)})", column.name)

    def _expression(self, value: exp.Expr, fields: list[str]) -> str:
        query = trees.select([trees.named(value, POSITION)], trees.table("fields"))
        sql = self._translated(
            query, {"fields": [Column(n, "VARCHAR") for n in fields or ["none"]]}
        )
        return sql.removeprefix("SELECT ").removesuffix(f" AS {name(POSITION)}\nFROM `fields`")

    def _csv_file(self, step: Step, part: Delimited, view: str) -> str:
        options = {
            "path": self._path(step, part.file.path),
            "header": "true" if part.header_row else "false",
            "sep": part.delimiter.replace("\\", "\\\\"),
            "escape": '"',
            "multiLine": "true",  # also reads it in one piece, which keeps the rows in order
            "lineSep": part.line_end,  # or else line breaks inside values are changed
        }
        fields = ", ".join(f"{name(field)} STRING" for field in sources.field_names(part))
        listed = ", ".join(f"{key} {text(value)}" for key, value in options.items())
        return f"CREATE OR REPLACE TEMPORARY VIEW {name(view)} ({fields})\nUSING csv OPTIONS ({listed})"


def _select(columns: list[str], table: str) -> str:
    return "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {table}"


def _checked(reading: Reading, cell: exp.Expr) -> exp.Expr:
    """Spark's own casts fail on the rest of what DuckDB's longer test refuses."""
    if reading.type == EMPTY:
        return case((trees.negated(is_blank(cell)), sources.misfit(cell, reading)))
    if reading.may_round or reading.pattern is None:
        fits = reading.fits(cell)
    elif reading.is_plain:
        fits = exp.or_(trees.is_null(cell.copy()), matches(cell, reading.pattern))
    else:
        has_value = trees.negated(trees.is_null(reading.value(cell)))
        fits = exp.or_(is_blank(cell), exp.and_(matches(trimmed(cell), reading.pattern), has_value))
    return case((fits, reading.value(cell)), otherwise=sources.misfit(cell, reading))
