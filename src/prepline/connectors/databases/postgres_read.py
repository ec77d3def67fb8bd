"""Reads a PostgreSQL table: the server picks the rows and columns, and the engine parses them."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from prepline import trees
from prepline.columns import MOST_DIGITS, POSITION, Column, family
from prepline.connectors.databases import postgres_catalogue
from prepline.connectors.databases.names import no_table, quoted
from prepline.connectors.databases.postgres_catalogue import PostgresColumn
from prepline.connectors.databases.postgres_server import Connection, Server, Snapshot, snapshot_of
from prepline.connectors.databases.tables import SAMPLE_ROWS, Misfit, TableReader, opened
from prepline.connectors.source import Share, Site, Source
from prepline.engines.duckdb import DuckDB, EngineError, Table
from prepline.errors import PreplineError

MOST_SHARES = 16  # each takes one of the server's connections
PAGES_IN_A_LOT = 16_384
_READS_A_RANGE_OF_PAGES = 140_000  # from this version on
_BYTES_OF_A_VALUE = 12
_ROWS_OF_AN_UNMEASURED_TABLE = 1_000_000
_PLACE_ON_DISK = "((ctid::text::point)[0]::bigint << 16) + (ctid::text::point)[1]::bigint"
_SHORTEST_LINE_LIMIT = 2**21
_FAILED_CHECK = "a numeric needs more room"
_KEY_TYPES = {
    **dict.fromkeys(("SMALLINT", "INTEGER", "BIGINT"), "bigint"),
    "VARCHAR": "text",
    "UUID": "uuid",
    "DATE": "date",
}


def _is_measured(column: PostgresColumn) -> bool:
    """Its digits are not declared, so only its values tell which decimal holds them."""
    return column.base in ("numeric", "money") and not column.item_type and not column.is_array


def _column(column: PostgresColumn) -> Column:
    item = column.item_type or "VARCHAR"
    if column.is_array:
        return Column(column.name, f"{'VARCHAR' if item == 'BLOB' else item}[]")
    return Column(column.name, item)


def _sent(column: PostgresColumn) -> str:
    value = quoted(column.name)
    if column.is_array:
        # An array of arrays is sent as no JSON, so that it is refused.
        flat = f"to_json({value}::text[])::text"
        return f"CASE WHEN array_ndims({value}) > 1 THEN {value}::text ELSE {flat} END"
    return {"bytea": f"encode({value}, 'hex')", "money": f"{value}::numeric"}.get(
        column.base, value
    )


def _parsed(text: str, type: str) -> str:
    """The engine's SQL that makes a value of this type from the server's spelling of it."""
    if type.endswith("[]"):
        items = f"CAST(CAST({text} AS JSON) AS VARCHAR[])"
        return f"list_transform({items}, lambda item: {_parsed('item', type[:-2])})"
    if type == "BLOB":
        return f"unhex({text})"
    if family(type) == "date":
        era_first = rf"regexp_replace({text}, '^(\S+)(.*) BC$', '\1 (BC)\2')"
        text = f"CASE WHEN suffix({text}, 'BC') THEN {era_first} ELSE {text} END"
    return f"CAST({text} AS {type})"


def _checked(text: str, type: str) -> str:
    """Like `_parsed`, for a decimal whose size is a guess. A cast alone would round."""
    places = int(type[:-1].rpartition(",")[2])
    value = f"TRY_CAST({text} AS {type})"
    fits = f"{value} IS NOT NULL AND length(split_part({text}, '.', 2)) <= {places}"
    return f"CASE WHEN {text} IS NULL OR {fits} THEN {value} ELSE error('{_FAILED_CHECK}') END"


class PostgresReader(TableReader):
    dialect = "postgres"

    def __init__(self, engine: DuckDB, snapshot: Snapshot, schema: str | None, table: str | None):
        self._snapshot, self._asked = snapshot, (schema, table)
        self.read_at = datetime.now(UTC)
        with snapshot.reading() as connection:
            found = postgres_catalogue.describe(connection, schema, table) if table else None
            if found is None:
                names = postgres_catalogue.table_names(connection, schema)
                raise no_table(snapshot.server.name, table, names)
            self._table = found
            measured = [c.name for c in found.columns.values() if _is_measured(c)]
            # Opening is part of every check of the flow, and a view's first row may take long.
            is_sampled = bool(measured) or found.is_one_heap
            rows, guessed = (
                self._measure(connection, measured, SAMPLE_ROWS) if is_sampled else (None, [])
            )
            is_utf8 = connection.info.parameter_status("server_encoding") == "UTF8"
        columns = {name: _column(c) for name, c in found.columns.items()}
        columns |= {column.name: column for column in guessed}
        identity = repr((snapshot.server.key, found.sql, self.read_at, os.urandom(8)))
        super().__init__(engine, identity, list(columns.values()))
        row_bytes = max(len(columns), 1) * _BYTES_OF_A_VALUE
        if rows is not None and rows < SAMPLE_ROWS:
            self.estimated_rows, self.size = rows, min(found.size, rows * row_bytes * 8)
        else:
            self.unchecked = frozenset(measured)
            self.estimated_rows = found.rows or found.size // row_bytes or None
            self.size = found.size or (found.rows or _ROWS_OF_AN_UNMEASURED_TABLE) * row_bytes
        self.comparable = {
            name
            for name, c in found.columns.items()
            if not c.is_array and c.base not in ("bpchar", "name")
            if c.item_type or (c.base == "numeric" and columns[name].type != "VARCHAR")
            if c.item_type != "VARCHAR" or (c.equals_by_bytes and is_utf8)
        }

    def _select(self, values: Sequence[str], first: int | None, where: str | None) -> str:
        """The position and these values. A row's position is the same whatever is asked for."""
        table, order = self._table, ""
        start, rows = "", table.sql
        if table.whole_number_key:
            position = quoted(table.whole_number_key)
            order = "" if first is None else " ORDER BY 1"
        elif table.is_one_heap:
            position = _PLACE_ON_DISK
        else:  # planned alone, so that neither a condition nor a limit can change its order
            position, rows = quoted(POSITION), "numbered"
            start = (
                f"WITH numbered AS MATERIALIZED (SELECT *, row_number() OVER () AS {position} "
                f"FROM {table.sql}) "
            )
        named = (f"{value} AS v{n}" for n, value in enumerate([position, *values]))
        condition = f" WHERE {where}" if where else ""
        limit = "" if first is None else f" LIMIT {first:d}"
        return f"{start}SELECT {', '.join(named)} FROM {rows}{condition}{order}{limit}"

    def _measure(
        self, connection: Connection, names: Sequence[str], first: int | None
    ) -> tuple[int, list[Column]]:
        """The number of rows, and these numeric columns with the types that hold their values."""
        rows = self._select([f"{quoted(name)}::numeric" for name in names], first, None)
        sizes = "".join(
            f", max(scale(v{n})), max(abs(v{n}))::text" for n in range(1, len(names) + 1)
        )
        count, *found = connection.execute(f"SELECT count(*){sizes} FROM ({rows}) t").fetchall()[0]
        sized = zip(names, found[::2], found[1::2], strict=True)
        return count, [_decimal(name, places or 0, most or "0") for name, places, most in sized]

    def examine(self, names: Collection[str]) -> Sequence[Column]:
        with self._snapshot.reading() as connection:
            columns = self._measure(connection, list(names), None)[1]
        self.comparable = self.comparable - {c.name for c in columns if c.type == "VARCHAR"}
        return columns

    def shares(self, columns: Sequence[Column]) -> list[Share]:
        with self._snapshot.reading() as connection:
            page_bytes = int(connection.execute("SHOW block_size").fetchall()[0][0])
            has_ranges = connection.info.server_version >= _READS_A_RANGE_OF_PAGES
        pages = self._table.size // page_bytes if has_ranges and self._table.is_one_heap else 0
        cuts = [f"'({page},0)'" for page in range(PAGES_IN_A_LOT, pages, PAGES_IN_A_LOT)]
        lower, upper = (["true", *(f"ctid >= {c}" for c in cuts)], [f"ctid < {c}" for c in cuts])
        lots = [f"{low} AND {high}" for low, high in zip(lower, [*upper, "true"], strict=True)]
        where = (self._snapshot.server, self._snapshot.name(), *self._asked)
        count = min(len(lots), MOST_SHARES)
        return [partial(_share, *where, columns, lots[n::count]) for n in range(count)]

    def among(self, column: Column, keys: Sequence[str]) -> str | None:
        """As one array, which is far quicker to write and to plan than a list of values."""
        type = _KEY_TYPES.get(column.type) or ("numeric" if column.kind == "decimal" else None)
        if type is None:
            return None
        items = (re.sub(r'["\\]', r"\\\g<0>", key) for key in keys if "\0" not in key)
        array = trees.text("{" + ",".join(f'"{item}"' for item in items) + "}").sql("postgres")
        return f"{quoted(column.name)} = ANY({array}::{type}[])"

    def fetch(self, columns: Sequence[Column], first: int | None, where: str | None) -> Table:
        sql = self._select([_sent(self._table.columns[c.name]) for c in columns], first, where)
        file = self.engine.scratch / f"{os.urandom(8).hex()}.csv"
        try:
            return self._parse(file, self._download(sql, file), columns)
        except OSError as error:
            raise PreplineError(
                f"cannot keep the rows in the temporary folder: {error.strerror}."
            ) from None
        except EngineError as error:
            if _FAILED_CHECK in error.message:
                raise Misfit from None
            if error.category != "Conversion":
                raise
            value = re.search(r'(?:string|Input:) (".*?")(?: to | when |$)', error.message)
            found = re.search(r'column "?v(\d+)', error.message)
            place = f' in "{columns[int(found[1]) - 1].name}"' if found else ""
            raise PreplineError(
                f"{self._table.sql} holds {value[1] if value else 'a value'}{place}. No decimal "
                "is NaN, and no list has two dimensions: read a view that casts the column to text."
            ) from None
        finally:
            file.unlink(missing_ok=True)

    def _download(self, sql: str, file: Path) -> int:
        """Gives the length of the longest row."""
        longest = 0
        with (
            self._snapshot.reading() as connection,
            connection.cursor().copy(f"COPY ({sql}) TO STDOUT (FORMAT csv)") as copy,
            file.open("wb") as out,
        ):
            for row in copy:
                if (length := out.write(row)) > longest:
                    longest = length
        return longest

    def _parse(self, file: Path, longest: int, columns: Sequence[Column]) -> Table:
        values = []
        for n, column in enumerate(columns, 1):
            is_guess = _is_measured(self._table.columns[column.name]) and column.kind != "text"
            parse = _checked if is_guess else _parsed
            values.append(f"{parse(f'v{n}', column.type)} AS {quoted(column.name)}")
        layout = "".join(f", v{n}: 'VARCHAR'" for n in range(1, len(columns) + 1))
        scan = (
            f"read_csv({trees.to_sql(trees.text(str(file)))}, columns = {{v0: 'BIGINT'{layout}}}, "
            """auto_detect = false, header = false, delim = ',', quote = '"', escape = '"', """
            r"new_line = '\n', allow_quoted_nulls = false, "
            f"max_line_size = {max(2 * longest, _SHORTEST_LINE_LIMIT):d})"
        )
        selected = ", ".join([*values, f"v0 AS {quoted(POSITION)}"])
        return self.engine.store(f"SELECT {selected} FROM {scan} ORDER BY {quoted(POSITION)}")


def _share(
    server: Server,
    snapshot: str,
    schema: str | None,
    table: str | None,
    columns: Sequence[Column],
    lots: Sequence[str],
    site: Site,
) -> Iterator[str]:
    reader = PostgresReader(site.engine, Snapshot(server, name=snapshot), schema, table)
    for where in lots:
        rows = reader.fetch(columns, None, where)
        yield f"FROM {rows.sql}"


def _decimal(name: str, places: int, largest: str) -> Column:
    whole = len(largest.partition(".")[0].lstrip("0"))
    if not largest[0].isdigit() or whole + places > MOST_DIGITS:
        example = largest if not largest[0].isdigit() else f"numbers of {whole + places} digits"
        doubt = f"It holds {example}, which no decimal can. Make it a float with `types`."
        return Column(name, "VARCHAR", doubt)
    return Column(name, f"DECIMAL({18 if whole + places <= 18 and places else 38},{places})")


def open_postgres(site: Site, server: Server, table: str | None) -> Source:
    schema = server.settings.default_schema

    def read() -> PostgresReader:
        return PostgresReader(site.engine, snapshot_of(site, server), schema, table)

    return opened(site, (server.name, table), repr((server.key, schema)), read)
