"""PostgreSQL's tables and columns, with the engine's type for each."""

from dataclasses import dataclass

from prepline.columns import MOST_DIGITS, ZONED
from prepline.connectors.databases.names import matching, quoted
from prepline.connectors.databases.postgres_server import Connection

TYPES = {
    "bool": "BOOLEAN",
    "int2": "SMALLINT",
    "int4": "INTEGER",
    "int8": "BIGINT",
    "float4": "FLOAT",
    "float8": "DOUBLE",
    "text": "VARCHAR",
    "varchar": "VARCHAR",
    "bpchar": "VARCHAR",
    "name": "VARCHAR",
    "date": "DATE",
    "time": "TIME",
    "timestamp": "TIMESTAMP",
    "timestamptz": ZONED,
    "uuid": "UUID",
    "bytea": "BLOB",
}
_TABLES = """
SELECT n.nspname, c.relname, c.oid, pg_table_is_visible(c.oid)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)'
  AND ($1::text IS NULL OR strpos(lower($1), lower(c.relname::text COLLATE "default")) > 0)
ORDER BY 1, 2
"""
_TABLE = """
SELECT relkind, relhassubclass, relrowsecurity, reltuples, pg_relation_size(oid),
  (SELECT indkey[0] FROM pg_index WHERE indrelid = $1 AND indisprimary AND indnkeyatts = 1)
FROM pg_class WHERE oid = $1
"""
# A domain's values are those of the type that it is built on.
_COLUMNS = """
WITH RECURSIVE base(number, type, modifier) AS (
  SELECT attnum, atttypid, atttypmod FROM pg_attribute
  WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT number, typbasetype, greatest(modifier, typtypmod)
  FROM base JOIN pg_type t ON t.oid = type AND typtype = 'd'
)
SELECT a.attname, number, coalesce(item.typname, t.typname), item.oid IS NOT NULL, modifier,
  format_type(a.atttypid, a.atttypmod), coalesce(c.collisdeterministic, true),
  CASE WHEN a.attidentity = '' THEN pg_get_expr(d.adbin, d.adrelid)
  ELSE format('nextval(%L)', pg_get_serial_sequence(a.attrelid::regclass::text, a.attname)) END
FROM base
JOIN pg_type t ON t.oid = type AND t.typtype <> 'd'
JOIN pg_attribute a ON a.attrelid = $1 AND a.attnum = number
LEFT JOIN pg_type item ON item.oid = t.typelem AND t.typcategory = 'A'
LEFT JOIN pg_collation c ON c.oid = a.attcollation
LEFT JOIN pg_attrdef d ON d.adrelid = $1 AND d.adnum = number
ORDER BY number
"""
_HEADER_BYTES = 4  # counted in the type modifier of text and numbers


@dataclass(frozen=True)
class PostgresColumn:
    name: str
    number: int
    base: str  # the short name of its type, or of its items' type
    is_array: bool
    modifier: int
    declared: str
    equals_by_bytes: bool
    default: str | None

    @property
    def size(self) -> tuple[int, int] | None:
        """The precision and scale that a numeric declares."""
        if self.base != "numeric" or self.modifier < 0:
            return None
        packed = self.modifier - _HEADER_BYTES
        return packed >> 16, ((packed & 0x7FF) ^ 1024) - 1024

    @property
    def item_type(self) -> str | None:
        """The engine's type with just the same values, if there is one."""
        if self.size and 0 <= self.size[1] <= self.size[0] <= MOST_DIGITS:
            return "DECIMAL({},{})".format(*self.size)
        return TYPES.get(self.base)

    @property
    def most_characters(self) -> int | None:
        if self.base in ("varchar", "bpchar") and self.modifier >= 0:
            return self.modifier - _HEADER_BYTES
        return 63 if self.base == "name" else None


@dataclass(frozen=True)
class PostgresTable:
    oid: int
    sql: str  # its qualified name
    columns: dict[str, PostgresColumn]
    is_one_heap: bool  # so a row's place on disk is its place in the table
    takes_copy: bool
    whole_number_key: str | None
    rows: int | None
    size: int


def table_names(
    connection: Connection, schema: str | None, like: str | None = None
) -> dict[str, tuple[int, str]]:
    """Each table by the shortest name that finds it, with its oid and its name in SQL."""
    rows = connection.execute(_TABLES, (like,)).fetchall()
    names = {}
    for in_schema, table, oid, is_visible in rows:
        is_short = in_schema == schema if schema else is_visible
        found = oid, quoted(in_schema, table)
        names[table if is_short else f"{in_schema}.{table}"] = found
        if like:
            names.setdefault(f"{in_schema}.{table}", found)
    return names


def describe(connection: Connection, schema: str | None, table: str) -> PostgresTable | None:
    names = table_names(connection, schema, like=table)
    name = matching(table, names)
    if name is None:
        return None
    oid, sql = names[name]
    kind, has_children, has_policies, rows, size, key = connection.execute(
        _TABLE, (oid,)
    ).fetchall()[0]
    columns = {row[0]: PostgresColumn(*row) for row in connection.execute(_COLUMNS, (oid,))}
    is_one_heap = kind in "rm" and not has_children
    whole_numbers = (
        c.name
        for c in columns.values()
        if c.number == key and c.base.startswith("int") and c.base in TYPES and not c.is_array
    )
    return PostgresTable(
        oid,
        sql,
        columns,
        is_one_heap,
        kind in "rp" and not has_policies,
        next(whole_numbers, None) if is_one_heap or kind == "p" else None,
        int(rows) if rows > 0 else None,
        size,
    )
