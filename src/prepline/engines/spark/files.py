"""Files, each written in order by one task of the cluster. This machine only gives them names."""

from collections.abc import Sequence
from dataclasses import dataclass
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
    from pyspark.sql import DataFrame, DataFrameWriter, Observation

GROUP = f"{HIDDEN}split_by"  # the text that says which file a row goes in
_LINE, _IS_ROW, _NUMBER = f"{HIDDEN}line", f"{HIDDEN}is_row", f"{HIDDEN}number"


def counted(rows: "DataFrame") -> tuple["DataFrame", "Observation"]:
    # PySpark picks its functions by what the whole process is connected to, not by the rows.
    is_remote = ".connect." in type(rows).__module__
    package = "pyspark.sql.connect" if is_remote else "pyspark.sql"
    observation = import_module(f"{package}.observation").Observation()
    count = import_module(f"{package}.functions").expr("count(*)").alias("rows")
    return rows.observe(observation, count), observation


def count_of(observation: "Observation") -> int | None:
    """None for rows that Spark found it could do without, as beside an empty side of a join."""
    from py4j.protocol import Py4JJavaError

    try:
        return int(observation.get["rows"])
    except Py4JJavaError:
        return None


def discard(rows: "DataFrame", _: Translation) -> int:
    """Computes every value, and counts the rows."""
    rows, observation = counted(rows)
    rows.write.format("noop").mode("overwrite").save()
    return int(observation.get.get("rows") or 0)


@dataclass(frozen=True)
class Files:
    """One file in a new folder, or one for each of the `groups`. None of them is empty."""

    folder: Path
    groups: Sequence[str | None] | None = None  # all the values of the column `GROUP`

    def paths(self) -> list[Path]:
        numbers = range(len(self.groups or ()))
        folders = [self.folder / f"{_NUMBER}={number}" for number in numbers] or [self.folder]
        found = [list(folder.glob("part-*")) for folder in folders]
        if any(len(parts) != 1 for parts in found):
            raise PreplineError(
                "this machine cannot see the file that Spark wrote. Every machine of the cluster "
                "must see the project's folder, at the same path as this one."
            )
        return [path for (path,) in found]

    def write_parquet(self, rows: "DataFrame", query: Translation) -> None:
        rows = self._in_order(self._numbered(rows), query.order, _names(query))
        self._writer(rows).parquet(address(self.folder), compression="snappy")

    def write_csv(
        self, rows: "DataFrame", query: Translation, delimiter: str, compression: str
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

        names, keys = _names(query), [name(key) for key, _ in query.order]
        header = [line([*map(text, names)]), f"FALSE AS {_IS_ROW}", *["NULL"] * len(keys)]
        body = [line([*map(name, names)]), f"TRUE AS {_IS_ROW}", *keys]
        if self.groups:
            header.append(f"explode(sequence(0, {len(self.groups) - 1}))")
            body.append(_NUMBER)
        lines = rows.sparkSession.sql(
            f"SELECT {', '.join(body)} FROM {view(self._numbered(rows))} "
            f"UNION ALL SELECT {', '.join(header)}"
        )
        lines = self._in_order(lines, [(_IS_ROW, "ASC"), *query.order], [_LINE])
        lines, observation = counted(lines)
        self._writer(lines).text(address(self.folder), compression=compression, lineSep="\n")
        return int(observation.get["rows"]) - len(self.groups or [None])

    def _numbered(self, rows: "DataFrame") -> "DataFrame":
        """Spark would put the text itself in a folder's name, where it may not fit."""
        if not self.groups:
            return rows
        spelt = ("CAST(NULL AS STRING)" if group is None else text(group) for group in self.groups)
        numbers = f"SELECT posexplode(array({', '.join(spelt)})) AS ({_NUMBER}, {_NUMBER}_of)"
        return rows.sparkSession.sql(
            f"SELECT /*+ BROADCAST(numbers) */ * FROM {view(rows)} "
            f"JOIN ({numbers}) AS numbers ON {GROUP} <=> {_NUMBER}_of"
        )

    def _in_order(
        self, rows: "DataFrame", order: list[tuple[str, str]], kept: list[str]
    ) -> "DataFrame":
        """A sort of the whole would first read the rows an extra time, to divide them in ranges."""
        if self.groups:  # unless its number comes first, Spark sorts again, by that alone
            order, kept = [(_NUMBER, "ASC"), *order], [*kept, _NUMBER]
        tasks = view(rows.repartition(_NUMBER if self.groups else 1))
        terms = ", ".join(f"{name(key)} {direction}" for key, direction in order)
        sort = f" SORT BY {terms}" if order else ""
        return rows.sparkSession.sql(f"SELECT {', '.join(map(name, kept))} FROM {tasks}{sort}")

    def _writer(self, rows: "DataFrame") -> "DataFrameWriter":
        writer = rows.write.mode("overwrite")  # a source may have to be read in another way
        return writer.partitionBy(_NUMBER) if self.groups else writer


def _names(query: Translation) -> list[str]:
    return [column.name for column in query.columns if column.name != GROUP]
