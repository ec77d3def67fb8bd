"""Values as text, spelt by the engine so that no digit is lost."""

from functools import cache
from typing import TYPE_CHECKING

import duckdb

if TYPE_CHECKING:
    import pyarrow as pa


@cache
def _database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1, "enable_external_access": False})


def text_rows(table: "pa.Table") -> list[list[str | None]]:
    """For rows that may have outlived the engine that made them."""
    zones = (getattr(field.type, "tz", None) for field in table.schema)
    with _database().cursor() as connection:
        if zone := next(filter(None, zones), None):
            connection.execute("SET TimeZone = ?", [zone])
        return spelt_by(connection, table)


def spelt_by(connection: duckdb.DuckDBPyConnection, table: "pa.Table") -> list[list[str | None]]:
    if not table.num_columns:  # the engine has no such tables
        return [[] for _ in range(table.num_rows)]
    numbered = table.rename_columns([f"c{number}" for number in range(table.num_columns)])
    connection.register("shown", numbered)
    return list(map(list, connection.execute("SELECT COLUMNS(*)::TEXT FROM shown").fetchall()))
