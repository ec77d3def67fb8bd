"""Has DuckDB bind a query. Its plan has every name resolved, every function's form chosen and
every cast spelt out, so nothing about a query's meaning has to be worked out a second time."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property

from sqlglot import exp

from prepline import trees
from prepline.columns import HIDDEN, Column
from prepline.engines.duckdb import DuckDB, EngineError
from prepline.engines.spark.types import Json, Refused, Type
from prepline.engines.spark.values import Value, constant

INPUT = f"{HIDDEN}input"  # marks the empty tables that stand in for a query's inputs
_STORED = {
    "date": "value - DATE '1970-01-01'",
    "timestamp": "epoch_us(value)",
    "zoned": "epoch_us(value)",
    "time": "epoch_us(DATE '1970-01-01' + value)",
    "interval": (
        "{'months': year(value) * 12 + month(value), 'days': day(value), "
        "'micros': (hour(value) * 60 + minute(value)) * 60000000 + microsecond(value)}"
    ),
    "integer": "value",
    "boolean": "value",
    "float": "value",
}


class Binder:
    def __init__(self, engine: DuckDB) -> None:
        self._engine = engine

    @cached_property
    def zone(self) -> str:
        return str(self._engine.rows("SELECT current_setting('TimeZone')")[0][0])

    def bind(
        self, query: exp.Query, inputs: Mapping[str, Sequence[Column]]
    ) -> tuple[Json, list[Column]]:
        """The query's plan, before any optimisation, and its columns."""
        marker = trees.select([trees.named(exp.Null(), INPUT)])
        parts = []
        for name, columns in inputs.items():
            nulls = (trees.named(trees.null(column.type), column.name) for column in columns)
            body = trees.to_sql(trees.select(nulls, marker))
            parts.append(f"{trees.to_sql(trees.name(name))} AS MATERIALIZED ({body})")
        sql = trees.to_sql(query)
        if parts:
            sql = f"WITH {', '.join(parts)} " + (
                f"FROM ({sql})" if query.args.get("with_") else sql
            )
        names = self._engine.bind(sql)
        ask = f"SELECT json_serialize_plan({trees.to_sql(trees.text(sql))}, optimize := false)"
        answer = json.loads(self._engine.rows(ask)[0][0])
        if answer["error"] and "Serialize" in answer["error_message"]:
            raise Refused("a step that reads a target, as an output's port `changes` does")
        if answer["error"]:
            raise Refused(f"this query ({answer['error_message']})")
        return answer["plans"][0], names

    def types(self, columns: Sequence[Column]) -> list[Type]:
        plan, _ = self.bind(trees.select([exp.Star()], trees.table("t")), {"t": columns})
        while plan["type"] != "LOGICAL_CTE_REF":
            plan = plan["children"][-1]
        return [Type.of(type) for type in plan["chunk_types"]]

    def read(self, text: Value, type: Type) -> Value | None:
        """A constant text as this type. DuckDB reads it, so every spelling that it knows works."""
        if text.constant is None or type.kind not in _STORED:
            return None
        value = trees.named(trees.cast(trees.text(text.constant), type.id), "value")
        try:
            rows = self._engine.rows(
                f"SELECT {_STORED[type.kind]} FROM (SELECT {trees.to_sql(value)})"
            )
        except EngineError:
            return None  # it fails only where a row reaches it
        if rows[0][0] is None:
            raise Refused(f"the {type.id} '{text.constant}'")
        return constant(rows[0][0], type)
