"""Spark's reading of files, with each row's place in them."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from prepline.columns import HIDDEN, Column
from prepline.engines.spark.queries import STAYS_IN_PLACE
from prepline.engines.spark.text import literally
from prepline.engines.spark.types import Refused, Type, name
from prepline.engines.spark.values import text

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, DataFrameReader, SparkSession

# Columns beside a file's own. The last two are named as DuckDB names them.
PLACE, FILE_NUMBER, ROW_IN_FILE = f"{HIDDEN}place", "file_index", "file_row_number"
PLACES_IN_A_FILE = 1 << 40
ROWS_IN_A_TASK = 1 << 33  # above these bits, `monotonically_increasing_id` holds the task's number
_FILE = f"{HIDDEN}file"
NOT_A_ROW = "a line is not a regular row"
# A line goes on with the row before it where an odd number of quotes has come before.
_RECORDS = r"""
SELECT {file}, start AS at,
  regexp_replace(listagg(value, '\n') WITHIN GROUP (ORDER BY at), r'\r\z', '') AS value
FROM (
  SELECT *, max(IF((sum_of_quotes - quotes) % 2 = 0, at, 0)) OVER so_far AS start
  FROM (
    SELECT *, sum(quotes) OVER (PARTITION BY {file} ORDER BY at) AS sum_of_quotes
    FROM (SELECT *, octet_length(value) - octet_length(replace(value, '"')) AS quotes FROM {lines})
  )
  WINDOW so_far AS (PARTITION BY {file} ORDER BY at)
)
GROUP BY {file}, start
"""
_views = itertools.count(1)


def view(rows: "DataFrame") -> str:
    """A name for SQL to read the rows by."""
    rows.createOrReplaceTempView(named := f"{HIDDEN}view_{next(_views)}")
    return named


def address(path: Path) -> str:
    """Hadoop takes no escapes, and without the scheme it would look in the cluster's own store."""
    return unquote(path.as_uri())


def reader(spark: "SparkSession") -> "DataFrameReader":
    return spark.read.option("__globPaths__", "false")  # a name may hold [ or {


@dataclass(frozen=True)
class Scan(ABC):
    paths: Sequence[Path]
    columns: Sequence[Column]
    _: KW_ONLY
    places_in_a_file: int = PLACES_IN_A_FILE

    def require_readable(self, wanted: Collection[str]) -> None:  # noqa: B027 - most are
        """Raises `Refused` for columns that Spark cannot read."""

    @abstractmethod
    def sql(self, spark: "SparkSession", wanted: Collection[str]) -> str: ...

    def _selected(self, values: dict[str, str], rows: str, wanted: Collection[str]) -> str:
        """`rows` have the column `_FILE`, and `values` the place within a file."""
        number = "0L"
        if len(self.paths) > 1 and {PLACE, FILE_NUMBER} & {*wanted}:
            listed = ", ".join(
                f"({text(address(path).removeprefix('file:').lstrip('/'))}, {number}L)"
                for number, path in enumerate(self.paths)
            )
            own = rf"url_decode(replace(regexp_replace({_FILE}, '^file:/*', ''), '+', '%2B'))"
            rows += f" LEFT JOIN (VALUES {listed}) AS files({_FILE}_name, {_FILE}_number)"
            rows += f" ON {_FILE}_name = {own}"
            number = f"coalesce({_FILE}_number, raise_error('a file has an unexpected name'))"
        place = f"{number} * {self.places_in_a_file} + {values[PLACE]}"
        values |= {FILE_NUMBER: number, PLACE: place}
        columns = [f"{sql} AS {name(alias)}" for alias, sql in values.items() if alias in wanted]
        return f"SELECT {', '.join(columns) or '0 AS none'} FROM {rows}"


@dataclass(frozen=True)
class ParquetScan(Scan):
    types: Sequence[Type]  # of the file's own columns, which come first

    def _read(self, wanted: Collection[str]) -> dict[str, Type]:
        pairs = zip(self.columns, self.types, strict=False)
        return {column.name: type for column, type in pairs if column.name in wanted}

    def require_readable(self, wanted: Collection[str]) -> None:
        for type in self._read(wanted).values():
            if not type.is_native and type.kind not in ("unsigned", "null"):
                raise Refused(f"the type {type.id} in a Parquet file")

    def sql(self, spark: "SparkSession", wanted: Collection[str]) -> str:
        read = self._read(wanted)
        empty = {
            column: "CAST(NULL AS INT)" for column, type in read.items() if type.kind == "null"
        }
        fields = [f"{name(c)} {type.spark}" for c, type in read.items() if c not in empty]
        schema = ", ".join(fields) or f"{HIDDEN}none INT"
        rows = reader(spark).schema(schema).parquet(*map(address, self.paths))
        if {PLACE, FILE_NUMBER, ROW_IN_FILE} & {*wanted}:  # Spark computes these even if unused
            hidden = (f"_metadata.file_path AS {_FILE}", f"_metadata.row_index AS {ROW_IN_FILE}")
            rows = rows.selectExpr("*", *hidden)
        values = {column: name(column) for column in (*read, ROW_IN_FILE)} | empty
        return self._selected(values | {PLACE: ROW_IN_FILE}, view(rows), wanted)


@dataclass(frozen=True)
class CsvScan(Scan):
    """Spark's own reader silently mends what is irregular, such as bytes that are not UTF-8.
    So the file is read as lines, and whatever is not a regular row fails the query."""

    delimiter: str
    has_header: bool
    pads_rows: bool
    keeps_quoted_empty: bool
    spans_lines: bool  # values may hold line breaks, which is slower to read

    def sql(self, spark: "SparkSession", wanted: Collection[str]) -> str:
        names = [column.name for column in self.columns if column.name not in (PLACE, FILE_NUMBER)]
        width = len(names)
        place = (
            f"_metadata.file_path AS {_FILE}",
            # A piece of a file has fewer lines than bytes, so this rises from piece to piece.
            f"_metadata.file_block_start + monotonically_increasing_id() % {ROWS_IN_A_TASK} AS at",
        )
        parsed = ("value = '' AS is_empty", f"{self._fields()} AS fields")
        paths = [address(path) for path in self.paths]
        if self.spans_lines:
            checked = f"IF(is_valid_utf8(value), value, raise_error('{NOT_A_ROW}')) AS value"
            lines = reader(spark).text(paths, lineSep="\n").selectExpr(checked, *place)
            # Unless a column is taken for random, Spark splits the row again for each use.
            rows = spark.sql(_RECORDS.format(lines=view(lines), file=_FILE))
            rows = rows.selectExpr(*parsed, _FILE, "at + 0 * spark_partition_id() AS at")
        else:
            rows = reader(spark).text(paths).selectExpr(*parsed, *place)
        fits = (
            f"size(fields) {'<=' if self.pads_rows else '='} {width} "
            f"OR size(fields) = {width + 1} AND fields[{width}] = ''"
        )
        is_header = "at = 0 AND fields IS NOT NULL" if self.has_header else "FALSE"
        test = (
            f"CASE WHEN is_empty OR {is_header} THEN FALSE WHEN {fits} THEN TRUE "
            f"ELSE raise_error('{NOT_A_ROW}') END AND {STAYS_IN_PLACE}"
        )
        values = {own: self._cell(f"get(fields, {number})") for number, own in enumerate(names)}
        return self._selected(values | {PLACE: "at"}, view(rows.where(test)), wanted)

    def _fields(self) -> str:
        """With their quotes, and null for what is not one regular row."""
        mark = literally(self.delimiter)
        field = rf'(?:"(?:[^"]++|"")*+"|(?! *")[^{mark}\r\n]*+)'
        regular, each = text(rf"\A{field}(?:{mark}{field})*+\z"), text(f"({field}){mark}")
        # Where no quotes hold a delimiter, a line is split in half the time.
        bare, inside = r'[^"\r\n]*+', f'[^"{mark}]*+'
        quoted = f'(?<![^{mark}])"{inside}(?:""{inside})*+"(?![^{mark}])'
        simple = text(rf"\A{bare}(?:{quoted}{bare})*+\z")
        return (
            "CASE WHEN NOT is_valid_utf8(value) THEN NULL "
            r"""WHEN NOT (contains(value, '"') OR contains(value, '\r')) """
            f"OR value RLIKE {simple} THEN split(value, {text(mark)}) WHEN value RLIKE {regular} "
            f"THEN regexp_extract_all(concat(value, {text(self.delimiter)}), {each}) END"
        )

    def _cell(self, field: str) -> str:
        inside = f"""replace(substring({field}, 2, length({field}) - 2), '""', '"')"""
        empty = "('')" if self.keeps_quoted_empty else """('', '""')"""
        return (
            f"CASE WHEN {field} IN {empty} THEN NULL "
            f"""WHEN startswith({field}, '"') THEN {inside} ELSE {field} END"""
        )
