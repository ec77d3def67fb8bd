"""Which sources an engine can read by itself, and the parts that both engines' readers share."""

import glob
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from sqlglot import exp
from sqlglot.errors import SqlglotError

from prepline import trees
from prepline.columns import EMPTY, POSITION, Column
from prepline.connectors.databases.local import database_format
from prepline.connectors.readers import header, stacking
from prepline.connectors.readers.cells import cells_of
from prepline.connectors.readers.delimited import Delimited
from prepline.connectors.readers.files import literal, short_names
from prepline.connectors.readers.parts import field_name
from prepline.connectors.readers.text_source import TextSource
from prepline.errors import PreplineError
from prepline.exporting.writer import Writer
from prepline.expressions.reading import Reading, matches
from prepline.operators.enter_data import EnterData
from prepline.operators.source import SourceNode
from prepline.plan.execute import settle
from prepline.plan.step import Step
from prepline.preview.spelling import text_rows

Convert = Callable[[Reading, exp.Expr], exp.Expr]
FILE_NUMBER = "file_index"
_FORMAT_NAMES = {"excel": "a workbook", "sqlite": "a SQLite file", "delta": "a Delta table"}


def source_statements(step: Step, writer: Writer, tables: Mapping[str, str]) -> list[str]:
    source, settings, plan = step.source, step.operator, writer.plan
    assert source
    if step.node in tables:
        settle([(step, source.unchecked)])
        return writer.table(step, tables[step.node])
    if source.stand_in:
        raise PreplineError(f"an export needs real data. {source.stand_in}", node=step.node)
    if isinstance(settings, EnterData):
        return writer.define(step.name, writer.query(_as_values(step, writer)))
    if not isinstance(settings, SourceNode):
        raise writer.cannot_read(step.node, "this source")
    if isinstance(source, TextSource) and all(isinstance(p, Delimited) for p in source.parts):
        # The script holds the types, so they must be those of every row.
        if source.unchecked:
            settle([(step, source.unchecked)])
        elif not all(part.is_whole for part in source.parts):
            plan.executor.count(step)
        return writer.csv(step, source)
    format = getattr(source, "detected", {}).get("format")
    if format == "parquet":
        return writer.parquet(step, source.query([*step.relation.names, POSITION]))
    values, home = plan.values_for(step.node), plan.flow.nodes[step.node].home
    named = values.fill(settings.path or "", as_path=True)
    path = plan.workspace.project.resolve(named, (home or plan.flow).folder)
    format = format or database_format(path, settings.format)
    if format == "duckdb" and settings.table and not settings.types:
        return writer.duckdb_file(step, path, values.fill(settings.table))
    what = "a table with `types`" if format == "duckdb" else _FORMAT_NAMES.get(format or "")
    raise writer.cannot_read(step.node, f'"{named}"' + (f", {what}," if what else ""))


def _as_values(step: Step, writer: Writer) -> exp.Select:
    assert step.source
    settle([(step, step.source.unchecked)])
    columns = (*step.relation.columns, Column(POSITION, "BIGINT"))
    table = writer.plan.executor.arrow(step.relation.sorted(step.relation.all()), step)
    rows = text_rows(table) or [[None] * len(columns)]
    cells = ([trees.null("VARCHAR") if v is None else trees.text(v) for v in row] for row in rows)
    alias = exp.TableAlias(
        this=trees.name("entered"), columns=[trees.name(c.name) for c in columns]
    )
    values = exp.Values(expressions=[exp.Tuple(expressions=row) for row in cells], alias=alias)
    query = trees.select((trees.named(_from_text(c), c.name) for c in columns), values)
    return query if table.num_rows else query.where(exp.false())


def _from_text(column: Column) -> exp.Expr:
    value = trees.column(column.name)
    if column.is_empty:
        return exp.Null()
    return value if column.type == "VARCHAR" else trees.cast(value, column.type)


def table_named(step: Step, name: str, dialect: str) -> exp.Table:
    try:
        table = exp.to_table(name, dialect=dialect)
    except SqlglotError:
        table = exp.Table()
    if not table.parts or not all(isinstance(part, exp.Identifier) for part in table.parts):
        raise PreplineError(f'"{name}" is not a table\'s name, like sales.orders.', node=step.node)
    for part in table.parts:
        part.set("quoted", True)
    return table


def field_names(part: Delimited) -> list[str]:
    """What the script calls a file's fields while they are still text."""
    if FILE_NUMBER in map(str.lower, part.names):
        return [field_name(index) for index in range(len(part.names))]
    return part.names


def with_field_names(tree: exp.Expr, part: Delimited) -> exp.Expr:
    names = {field_name(index): name for index, name in enumerate(field_names(part))}
    return tree.transform(
        lambda node: trees.column(names[node.name]) if isinstance(node, exp.Column) else node
    )


def has_values(part: Delimited) -> exp.Expr:
    """Leaves out the rows that are wholly empty."""
    row = trees.call("concat", *map(trees.column, field_names(part)))
    return trees.call("trim", row, trees.text(header.BLANKS)).neq("")


def typed_fields(source: TextSource, places: list[int], convert: Convert) -> Iterator[exp.Expr]:
    """The source's values, from the text of these files, which are laid out alike."""
    part, settings = source.parts[places[0]], source.verdicts.settings
    assert isinstance(part, Delimited)
    cells = cells_of(part, source.verdicts.names, [column.name for column in source.columns])
    for column in source.columns:
        value = trees.null(column.type)
        if column.name == settings.file_column:
            names = short_names([other.file for other in source.parts])
            value = stacking.by_file([names[place] for place in places])
        elif column.name in cells:
            reading = source.verdicts.readings[part.habit, column.name]
            value = with_field_names(cells[column.name], part)
            value = value if reading.is_text else convert(reading, value)
            value = value if reading.type == column.type else trees.cast(value, column.type)
        yield value


def fits(text: exp.Expr, reading: Reading) -> exp.Expr:
    """Where the cast fails on the rest, a pattern is enough, and easier to read."""
    if reading.is_plain and reading.pattern and not reading.may_round:
        return exp.or_(trees.is_null(text.copy()), matches(text, reading.pattern))
    return reading.fits(text)


def misfit(text: exp.Expr, reading: Reading) -> exp.Expr:
    kind = "an empty column" if reading.type == EMPTY else reading.type
    words = f'" does not fit {kind}. Export the flow again.'
    return trees.call(
        "error", trees.call("concat", trees.text('"'), text.copy(), trees.text(words))
    )


def parquet_scans(query: exp.Query) -> list[tuple[exp.Anonymous, list[Path]]]:
    """Each call that reads Parquet files, with those files."""
    calls = (call for call in query.find_all(exp.Anonymous) if call.name == "read_parquet")
    return [(call, [_unescaped(p.name) for p in call.expressions[0].expressions]) for call in calls]


def _unescaped(pattern: str) -> Path:
    found = (Path(match) for match in glob.glob(pattern))  # noqa: PTH207
    return next((path for path in found if literal(path) == pattern), Path(pattern))
