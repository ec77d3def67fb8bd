"""Sources as the cluster reads them: the query that DuckDB would run, over Spark's own scans."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlglot import exp

from prepline import trees
from prepline.columns import HIDDEN, Column
from prepline.connectors.readers.files import literal
from prepline.connectors.source import Source
from prepline.engines.duckdb import DuckDB
from prepline.engines.spark.dialect import Translation, spark_types, translate
from prepline.engines.spark.scans import FILE_NUMBER, PLACE, ROW_IN_FILE, CsvScan, ParquetScan, Scan
from prepline.engines.spark.types import Refused

BYTES_LOOKED_AT = 1 << 18
_CSV_OPTIONS = {
    *("columns", "header", "delim", "null_padding", "allow_quoted_nulls", "quote", "escape"),
    *("auto_detect", "compression", "hive_partitioning", "strict_mode"),
    *("max_line_size", "buffer_size"),
}


@dataclass(frozen=True)
class ClusterRead:
    translation: Translation
    scans: dict[str, Scan]  # by the names that it reads them under


def in_the_cluster(
    source: Source, wanted: Collection[str], engine: DuckDB, *, spans_lines: bool
) -> ClusterRead:
    """Raises `Refused` where only DuckDB can read the source."""
    query, scans = source.query(wanted).copy(), dict[str, Scan]()
    for table in list(query.find_all(exp.Table)):
        name = f"{HIDDEN}scan_{len(scans)}"
        scans[name] = _scan(table.this, engine, spans_lines)
        table.replace(trees.table(name))
    for window in list(query.find_all(exp.Window)):
        if window != trees.row_number():
            raise Refused("this source")
        window.replace(trees.column(PLACE))
    inputs = {name: scan.columns for name, scan in scans.items()}
    translation = translate(query, inputs, engine, wanted=wanted)
    for name, read in translation.reads.items():
        scans[name].require_readable(read)
    return ClusterRead(translation, scans)


def _scan(call: exp.Expr, engine: DuckDB, spans_lines: bool) -> Scan:
    if not isinstance(call, exp.Anonymous) or call.name not in ("read_csv", "read_parquet"):
        raise Refused("this kind of source")
    listed, *given = call.expressions
    paths = [Path(path.name) for path in listed.expressions or [listed]]
    if not all(_is_in_reach(path, engine) for path in paths):
        raise Refused("this file")
    options = {option.this.name: option.expression for option in given}
    added = [Column(name, "BIGINT") for name in (PLACE, FILE_NUMBER, ROW_IN_FILE)]
    if call.name == "read_parquet":
        own = engine.bind(trees.to_sql(trees.select([exp.Star()], call.copy())))
        if not _are_plainly_named(own, paths[0], engine) or options.keys() - {"hive_partitioning"}:
            raise Refused("these columns")
        return ParquetScan(paths, (*own, *added), spark_types(own, engine))
    own = [Column(pair.this.name, "VARCHAR") for pair in options["columns"].expressions]
    if options.keys() - _CSV_OPTIONS:
        raise Refused("this layout")
    return CsvScan(
        paths,
        (*own, *added[:2]),
        delimiter=options["delim"].name,
        has_header=options["header"].this,
        pads_rows=options["null_padding"].this,
        keeps_quoted_empty=not options["allow_quoted_nulls"].this,
        spans_lines=spans_lines or _starts_with_open_quotes(paths[0], options["delim"].name),
    )


def _starts_with_open_quotes(path: Path, delimiter: str) -> bool:
    opened = re.compile(f'(?:^|{re.escape(delimiter)})"'.encode())
    with path.open("rb") as file:
        lines = file.read(BYTES_LOOKED_AT).splitlines()[:-1]
    return any(line.count(b'"') % 2 and opened.search(line) for line in lines)


def _are_plainly_named(columns: Sequence[Column], path: Path, engine: DuckDB) -> bool:
    """Spark gives nulls for a column that DuckDB has renamed, such as `A` beside `a`."""
    schema = trees.call("parquet_schema", trees.text(literal(path)))
    stored = {
        name for (name,) in engine.rows(trees.to_sql(trees.select([trees.column("name")], schema)))
    }
    taken = {name.lower() for name in stored}
    reserved = {"_metadata", PLACE, FILE_NUMBER, ROW_IN_FILE}
    is_each_its_own = len(taken) == len(stored) and not taken & reserved
    return is_each_its_own and all(column.name in stored for column in columns)


def _is_in_reach(path: Path, engine: DuckDB) -> bool:
    """Not a working copy, and not a name that Spark skips without a word or cannot open."""
    is_skipped = path.name.startswith(("_", ".")) or path.name.endswith("._COPYING_")
    is_copy = path.is_relative_to(engine.scratch)
    return path.is_file() and not (is_skipped or is_copy or ":" in path.name)
