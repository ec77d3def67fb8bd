"""The script in Spark's SQL."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION, Column, kind_of
from prepline.connectors.readers import stacking
from prepline.connectors.readers.delimited import Delimited
from prepline.connectors.readers.files import literal
from prepline.connectors.readers.text_source import TextSource
from prepline.engines.spark.blocks import aliased, nested
from prepline.engines.spark.dialect import SETTINGS, spark_types, translate
from prepline.engines.spark.types import name
from prepline.engines.spark.values import text
from prepline.exporting import csv_files, sources
from prepline.exporting.writer import Writer, case_of, comment
from prepline.expressions.reading import Reading
from prepline.operators.relation import Order, Relation
from prepline.plan.step import Step

_ROW_IN_FILE = "file_row_number"
_READ_AS_THEY_ARE = ("unsigned", "null")  # Spark has no such types, but reads them from Parquet
_HELD_AS_NUMBERS = ("time", "nanoseconds", "interval")


class SparkWriter(Writer):
    title = "Spark"
    _has_checks = False

    def opening(self) -> list[str]:
        first, *others = (f"SET {key} = {value}" for key, value in SETTINGS.items())
        checks = ["DECLARE OR REPLACE VARIABLE `#checked` STRING"] if self._has_checks else []
        remark = comment("The steps rely on these settings.")
        return [remark + first, *others, *checks, *self.converters()]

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
            raise self.cannot_read(step.node, f'a file with the name "{path.name}"')
        return re.sub(r"[*?\[\]{}]", r"\\\g<0>", self.spell_path(path))  # it takes it for a pattern

    def parquet(self, step: Step, query: exp.Query) -> list[str]:
        engine, statements, inputs = self.plan.workspace.engine, [], {}
        for number, (call, files) in enumerate(sources.parquet_scans(query), 1):
            columns = engine.bind(trees.to_sql(trees.select([exp.Star()], call.copy())))
            for column, type in zip(columns, spark_types(columns, engine), strict=True):
                is_hiding = column.name.lower() in (_ROW_IN_FILE, sources.FILE_NUMBER, "_metadata")
                if is_hiding or not (type.is_native or type.kind in _READ_AS_THEY_ARE):
                    raise self.cannot_read(step.node, f'the column "{column.name}" ({column.type})')
            arms = (
                _select(
                    [
                        *(name(column.name) for column in columns),  # a union goes by position
                        f"_metadata.row_index AS {_ROW_IN_FILE}",
                        f"{place}L AS {sources.FILE_NUMBER}",
                    ],
                    f"parquet.{name(self._path(step, file))}",
                )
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
                raise self.cannot_read(step.node, f"the encoding or layout of {part.file}")
            view = f"{step.name}#file" + (f"_{place + 1}" if source.parts[1:] else "")
            if part.header_row:
                statements += self._header_check(step, part, f"{view}_with_header")
            statements.append(self._csv_file(step, part, view, skips_header=bool(part.header_row)))
            values = sources.typed_fields(source, [place], self.converted)
            start = place * stacking.ROWS_IN_A_FILE + 1
            columns = [
                *map(aliased, map(self._field, source.columns, values), step.relation.names),
                aliased(f"monotonically_increasing_id() + {start}", POSITION),
            ]
            arms.append(_select(columns, name(view)))
            if scan.keep and fields[1:]:
                arms[-1] += f"\nWHERE {self._expression(sources.has_values(part), fields)}"
        return [*statements, *self.define(step.name, "\nUNION ALL\n".join(arms))]

    def _header_check(self, step: Step, part: Delimited, view: str) -> list[str]:
        fields = tuple(Column(field, "VARCHAR") for field in sources.field_names(part))
        rows = Relation(view, fields, Order())
        failing, message = csv_files.header_check(self, step, part, rows.table())
        return [
            self._csv_file(step, part, view, skips_header=False),
            self.check(failing, [rows], message),
        ]

    def _field(self, column: Column, value: exp.Expr) -> str:
        if isinstance(value, exp.Cast) and value.find(exp.Column):  # to the type of other files
            return f"CAST({self._field(column, value.this)} AS {self._type(column.type)})"
        if isinstance(value, exp.Anonymous) and value.name.startswith("as_"):
            return f"{value.name}({self._field(column, value.expressions[0])})"
        return self._expression(value, [field.name for field in value.find_all(exp.Column)])

    def _type(self, type: str) -> str:
        return spark_types([Column("value", type)], self.plan.workspace.engine)[0].spark

    def converter(self, function: str, reading: Reading) -> str:
        cell = trees.column("cell")
        test = self._expression(sources.fits(cell, reading), ["cell"])
        message = self._expression(sources.misfit(cell, reading).expressions[0], ["cell"])
        if _is_cast_alike(reading):
            value = f"CAST(`cell` AS {self._type(reading.type)})"
        else:
            value = self._expression(reading.value(cell), ["cell"])
        body = case_of(test, value, f"raise_error({message})")
        return f"CREATE OR REPLACE TEMPORARY FUNCTION {function}(cell STRING) RETURN {body}"

    def _expression(self, value: exp.Expr, fields: list[str]) -> str:
        if isinstance(value, exp.Column):
            return name(value.name)
        query = trees.select([trees.named(value, POSITION)], trees.table("fields"))
        sql = self._translated(
            query, {"fields": [Column(n, "VARCHAR") for n in fields or ["none"]]}
        )
        return sql.removeprefix("SELECT ").removesuffix(f" AS {name(POSITION)}\nFROM `fields`")

    def _csv_file(self, step: Step, part: Delimited, view: str, *, skips_header: bool) -> str:
        options = {
            "path": self._path(step, part.file.path),
            "header": "true" if skips_header else "false",
            "sep": part.delimiter.replace("\\", "\\\\"),
            "escape": '"',
            "multiLine": "true",  # also reads it in one piece, which keeps the rows in order
            "lineSep": part.line_end,  # or else line breaks inside values are changed
        }
        fields = ", ".join(f"{name(field)} STRING" for field in sources.field_names(part))
        listed = ", ".join(f"{key} {text(value)}" for key, value in options.items())
        start = f"CREATE OR REPLACE TEMPORARY VIEW {name(view)} ({fields})"
        return f"{start}\nUSING csv OPTIONS ({listed})"


def _select(columns: list[str], table: str) -> str:
    return "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {table}"


def _is_cast_alike(reading: Reading) -> bool:
    """Whether Spark's own cast reads all that the pattern lets through as DuckDB's does."""
    is_iso = reading.type in ("DATE", "TIMESTAMP") and "/" not in (reading.pattern or "/")
    is_alike = is_iso or kind_of(reading.type) in ("integer", "decimal", "boolean")
    return is_alike and reading.is_plain and not reading.may_round
