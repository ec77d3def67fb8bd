"""A query for DuckDB as one for Spark with the same meaning. It needs neither PySpark nor Java."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from prepline.columns import HIDDEN, Column
from prepline.engines.duckdb import DuckDB
from prepline.engines.spark.binding import Binder
from prepline.engines.spark.blocks import aliased, nested, use
from prepline.engines.spark.queries import Translator
from prepline.engines.spark.types import Refused, Type, name

# What the translated SQL relies on. It names the flow's own time zone where it needs it.
SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.ansi.doubleQuotedIdentifiers": "false",
    "spark.sql.caseSensitive": "false",
    "spark.sql.decimalOperations.allowPrecisionLoss": "false",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.variable.substitute": "false",
    "spark.sql.cteRecursionLevelLimit": "100000",
    "spark.sql.cteRecursionRowLimit": "-1",
}


@dataclass(frozen=True)
class Translation:
    sql: str  # gives `columns`, then those of `order`, in no order
    columns: list[Column]
    types: list[Type]
    order: list[tuple[str, str]]  # each key's column, and its direction in SQL
    reads: dict[str, set[str]]  # the columns that it needs of each input

    @property
    def sorted_sql(self) -> str:
        if not self.order:
            return self.sql
        names = ", ".join(name(column.name) for column in self.columns)
        terms = ", ".join(f"{name(key)} {direction}" for key, direction in self.order)
        return f"SELECT {names}\nFROM {nested(self.sql)}\nORDER BY {terms}"


def translate(
    query: exp.Query,
    inputs: Mapping[str, Sequence[Column]],
    engine: DuckDB,
    *,
    wanted: Collection[str] | None = None,
    keeps_order: bool = False,
) -> Translation:
    """`query` reads `inputs` by their names. Raises `Refused` for what the `wanted` columns need.

    With `keeps_order`, the keys of the query's ORDER BY come along.
    """
    binder = Binder(engine)
    try:
        plan, columns = binder.bind(query, inputs)
        translator = Translator(binder)
        block = translator.block(plan)
    except RecursionError:
        raise Refused("an expression that is nested this deeply") from None
    pairs = [
        (column, slot)
        for column, slot in zip(_named_apart(columns), block.columns, strict=False)
        if wanted is None or column.name in wanted
    ]
    keys = {f"{HIDDEN}key_{n}": key for n, key in enumerate(block.order if keeps_order else ())}
    outputs = [*((c.name, slot) for c, slot in pairs), *((n, k.slot) for n, k in keys.items())]
    for output, slot in outputs:
        try:
            use([slot])
        except Refused as refusal:
            refusal.setting = None if output.startswith(HIDDEN) else f'column "{output}"'
            raise
    if len({slot for _, slot in outputs}) < len(outputs):
        block = block.readable()  # so that a random value is drawn once
    return Translation(
        block.select(aliased(block.sql_of(slot), output) for output, slot in outputs),
        [column for column, _ in pairs],
        [slot.type for _, slot in pairs],
        [(output, key.direction) for output, key in keys.items()],
        {
            table: {column for column, slot in slots if slot.is_used}
            for table, slots in translator.read.items()
            if slots
        },
    )


def _named_apart(columns: Sequence[Column]) -> Iterator[Column]:
    """A query may give the same value twice, which Spark could neither read nor save."""
    seen = set()
    for place, column in enumerate(columns):
        yield replace(column, name=f"{HIDDEN}{place}") if column.name.lower() in seen else column
        seen.add(column.name.lower())


def with_parts(parts: Mapping[str, str], query: str) -> str:
    listed = ",\n".join(f"{name(label)} AS (\n{sql}\n)" for label, sql in parts.items())
    return f"WITH {listed}\n{query}" if parts else query


def spark_types(columns: Sequence[Column], engine: DuckDB) -> list[Type]:
    """Of each, `spark` is how Spark holds it, and `is_native` whether as a type of its own."""
    return Binder(engine).types(columns)
