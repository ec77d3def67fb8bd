"""One file, written in order by one task of the cluster. This machine only gives it its name."""

import shutil
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from prepline.columns import HIDDEN
from prepline.engines.spark.dialect import Translation
from prepline.engines.spark.scans import address, view
from prepline.engines.spark.text import literally
from prepline.engines.spark.types import name
from prepline.engines.spark.values import text
from prepline.errors import PreplineError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, Observation

_LINE, _IS_ROW = f"{HIDDEN}line", f"{HIDDEN}is_row"


def _counted(rows: "DataFrame") -> tuple["DataFrame", "Observation"]:
    # PySpark picks its functions by what the whole process is connected to, not by the rows.
    is_remote = ".connect." in type(rows).__module__
    package = "pyspark.sql.connect" if is_remote else "pyspark.sql"
    observation = import_module(f"{package}.observation").Observation()
    count = import_module(f"{package}.functions").expr("count(*)").alias("rows")
    return rows.observe(observation, count), observation


def _in_one_task(rows: "DataFrame", order: list[tuple[str, str]], kept: list[str]) -> "DataFrame":
    """A sort of the whole would first read the rows an extra time, to divide them into ranges."""
    terms = ", ".join(f"{name(key)} {direction}" for key, direction in order)
    one = view(rows.repartition(1))
    sort = f" SORT BY {terms}" if order else ""
    return rows.sparkSession.sql(f"SELECT {', '.join(map(name, kept))} FROM {one}{sort}")


def _adopt(folder: Path, path: Path) -> None:
    parts = list(folder.glob("part-*"))
    if len(parts) != 1:
        raise PreplineError(
            "this machine cannot see the file that Spark wrote. Every machine of the cluster must "
            "see the project's folder, at the same path as this one."
        )
    shutil.move(parts[0], path)
    shutil.rmtree(folder, ignore_errors=True)


def discard(rows: "DataFrame", _: Translation) -> int:
    """Computes every value, and counts the rows."""
    rows, observation = _counted(rows)
    rows.write.format("noop").mode("overwrite").save()
    return int(observation.get.get("rows") or 0)


def write_parquet(rows: "DataFrame", query: Translation, path: Path, folder: Path) -> None:
    names = [column.name for column in query.columns]
    _in_one_task(rows, query.order, names).write.parquet(address(folder), compression="snappy")
    _adopt(folder, path)


def write_csv(
    rows: "DataFrame",
    query: Translation,
    path: Path,
    folder: Path,
    delimiter: str,
    compression: str,
) -> int:
    """The columns are text. Spark's own writer would quote them in other places than DuckDB."""
    needs_quotes = text(rf'\A\z|["#\r\n{literally(delimiter)}]')

    def line(cells: list[str]) -> str:
        quoted = (
            f"""CASE WHEN {cell} IS NULL THEN '' WHEN {cell} RLIKE {needs_quotes} """
            f"""THEN concat('"', replace({cell}, '"', '""'), '"') ELSE {cell} END"""
            for cell in cells
        )
        return f"concat_ws({text(delimiter)}, {', '.join(quoted)}) AS {_LINE}"

    names = [column.name for column in query.columns]
    keys = [name(key) for key, _ in query.order]
    header = ", ".join([line([*map(text, names)]), f"FALSE AS {_IS_ROW}", *["NULL"] * len(keys)])
    body = ", ".join([line([*map(name, names)]), f"TRUE AS {_IS_ROW}", *keys])
    lines = rows.sparkSession.sql(f"SELECT {body} FROM {view(rows)} UNION ALL SELECT {header}")
    lines, observation = _counted(_in_one_task(lines, [(_IS_ROW, "ASC"), *query.order], [_LINE]))
    lines.write.text(address(folder), compression=compression, lineSep="\n")
    _adopt(folder, path)
    return int(observation.get["rows"]) - 1
