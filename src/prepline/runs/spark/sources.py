"""Sources as the cluster reads them: the query that DuckDB would run, over Spark's own scans."""

import copy
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlglot import exp

from prepline import trees
from prepline.columns import HIDDEN, Column
from prepline.connectors.crew import folder_for_copies, side_by_side
from prepline.connectors.readers.afar import DistantPart
from prepline.connectors.readers.files import File, literal
from prepline.connectors.readers.parts import Part
from prepline.connectors.readers.text import opened
from prepline.connectors.readers.text_source import TextSource
from prepline.connectors.source import Site, Source
from prepline.engines.duckdb import DuckDB
from prepline.engines.spark.dialect import Translation, spark_types, translate
from prepline.engines.spark.scans import (
    FILE_NUMBER,
    PLACE,
    PLACES_IN_A_FILE,
    ROW_IN_FILE,
    CsvScan,
    ParquetScan,
    Scan,
)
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


def as_the_cluster_sees_it(source: Source, site: Site) -> Source:
    """With the working copies that it needs. Raises `Refused` where only DuckDB can read it."""
    if source.is_fetched:
        raise Refused("this kind of source")
    if not isinstance(source, TextSource):
        return source
    if not all(isinstance(part, DistantPart) for part in source.parts):
        raise Refused("this format")
    seen = copy.copy(source)
    seen.parts = side_by_side(site, _part_as_seen, source.parts)
    return seen


def _part_as_seen(part: DistantPart) -> Part:
    """Spark checks every line, so this machine need not search the file for odd quotes."""
    seen, scan = copy.copy(part), part.scan_for_a_cluster()
    vars(seen).update(scan=lambda first: scan, can_share_a_scan=lambda: len(scan.paths) == 1)
    return seen


def in_the_cluster(
    source: Source, wanted: Collection[str], site: Site, *, spans_lines: bool
) -> ClusterRead:
    """Raises `Refused` where only DuckDB can read the source."""
    query, scans = source.query(wanted).copy(), dict[str, Scan]()
    for table in list(query.find_all(exp.Table)):
        name = f"{HIDDEN}scan_{len(scans)}"
        scans[name] = _scan(table.this, site, spans_lines, is_text=source.is_text)
        table.replace(trees.table(name))
    for window in list(query.find_all(exp.Window)):
        if window != trees.row_number():
            raise Refused("this source")
        window.replace(trees.column(PLACE))
    inputs = {name: scan.columns for name, scan in scans.items()}
    translation = translate(query, inputs, site.engine, wanted=wanted)
    for name, read in translation.reads.items():
        scans[name].require_readable(read)
    return ClusterRead(translation, scans)


def _scan(call: exp.Expr, site: Site, spans_lines: bool, *, is_text: bool) -> Scan:
    engine = site.engine
    if not isinstance(call, exp.Anonymous) or call.name not in ("read_csv", "read_parquet"):
        raise Refused("this kind of source")
    listed, *given = call.expressions
    paths = [Path(path.name) for path in listed.expressions or [listed]]
    if not all(_is_in_reach(path, site) for path in paths):
        raise Refused("this file")
    options = {option.this.name: option.expression for option in given}
    added = [Column(name, "BIGINT") for name in (PLACE, FILE_NUMBER, ROW_IN_FILE)]
    if call.name == "read_parquet":
        own = engine.bind(trees.to_sql(trees.select([exp.Star()], call.copy())))
        if not _are_plainly_named(own, paths[0], engine) or options.keys() - {"hive_partitioning"}:
            raise Refused("these columns")
        # The pieces of one text file must all fit in the places of one.
        places = _most_rows(listed, engine) if is_text else PLACES_IN_A_FILE
        return ParquetScan(paths, (*own, *added), spark_types(own, engine), places_in_a_file=places)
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


def _most_rows(paths: exp.Expr, engine: DuckDB) -> int:
    files = trees.call("parquet_file_metadata", paths.copy())
    most = trees.select([exp.Max(this=trees.column("num_rows"))], files)
    return int(engine.rows(trees.to_sql(most))[0][0])


def _starts_with_open_quotes(path: Path, delimiter: str) -> bool:
    opens = re.compile(f'(?:^|{re.escape(delimiter)})"'.encode())
    with opened(File.at(path, path.name)) as file:
        lines = file.read(BYTES_LOOKED_AT).splitlines()[:-1]
    return any(line.count(b'"') % 2 and opens.search(line) for line in lines)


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


def _is_in_reach(path: Path, site: Site) -> bool:
    """Not a private copy, and not a name that Spark skips without a word or cannot open."""
    is_skipped = path.name.startswith(("_", ".")) or path.name.endswith("._COPYING_")
    is_copy = path.is_relative_to(site.engine.scratch) and path.parent != folder_for_copies(site)
    return path.is_file() and not (is_skipped or is_copy or ":" in path.name)
