"""Opens what a source's settings name."""

from collections.abc import Collection
from importlib import import_module
from pathlib import Path

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, POSITION, Column
from prepline.connectors.readers.settings import ReadSettings
from prepline.connectors.source import Place, Site, Source
from prepline.errors import PreplineError

__all__ = ["ReadSettings", "open_files", "open_source"]

_SHAPES = {
    "BIGINT": r"-?(0|[1-9]\d{0,17})",
    "DECIMAL": r"-?(0|[1-9]\d{0,17})(\.\d{1,18})?",
    "BOOLEAN": "true|false",
    "DATE": r"\d{4}-\d\d-\d\d",
    "TIMESTAMP": r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,6})?",
}


def open_source(
    settings: ReadSettings, site: Site, place: Place | None, table: str | None
) -> Source:
    if table or settings.connection:
        databases = import_module("prepline.connectors.databases")
        if source := databases.open_database(settings, site, place, table):
            return source  # type: ignore[no-any-return]
    if place is None:
        raise PreplineError("say what to read: a path, or a connection and a table.")
    path = site.project.resolve(place.text, place.base)
    if not path.is_file():
        raise PreplineError(f'there is no file "{place.text}".', setting="path")
    return open_files({place.text: path}, settings, site)


def open_files(files: dict[str, Path], settings: ReadSettings, site: Site) -> Source:
    """These files, by the names that users know them by."""
    (path,) = files.values()
    stat = path.stat()
    key = (str(path), stat.st_size, stat.st_mtime_ns, stat.st_ino, stat.st_ctime_ns)
    return site.remember(key, lambda: _CleanFile(path, repr(key), site))


class _CleanFile(Source):
    def __init__(self, path: Path, identity: str, site: Site) -> None:
        self.identity, self.size = identity, path.stat().st_size
        self.is_text = path.suffix != ".parquet"
        file = trees.text(str(path))
        as_text = exp.EQ(this=exp.var("all_varchar"), expression=exp.true())
        header = exp.EQ(this=exp.var("header"), expression=exp.true())
        self._scan = (
            trees.call("read_csv", file, as_text, header)
            if self.is_text
            else trees.call("read_parquet", file)
        )
        found = site.engine.bind(trees.to_sql(trees.select([exp.Star()], self._scan.copy())))
        self.columns = tuple(self._typed(c.name, site) if self.is_text else c for c in found)

    def _typed(self, name: str, site: Site) -> Column:
        value = trees.column(name)
        fits = [
            trees.call("bool_and", trees.call("regexp_full_match", value, trees.text(shape)))
            for shape in _SHAPES.values()
        ]
        after_point = trees.call("split_part", value, trees.text("."), trees.number(2))
        lengths = [exp.Max(this=trees.call("length", part)) for part in (value, after_point)]
        query = trees.select([*lengths, *fits], self._scan.copy())
        length, places, *verdicts = site.engine.rows(trees.to_sql(query))[0]
        type = next((t for t, fit in zip(_SHAPES, verdicts, strict=True) if fit), "VARCHAR")
        if type == "DECIMAL":
            type = f"DECIMAL({18 if length + places <= 18 else 38},{places})"
        return Column(name, EMPTY if length is None else type)

    def query(self, used: Collection[str], first: int | None = None) -> exp.Query:
        values = [
            trees.named(
                exp.Null() if c.is_empty else trees.cast(trees.column(c.name), c.type), c.name
            )
            for c in self.columns
        ]
        position = trees.row_number() if POSITION in used else trees.number(0)
        values.append(trees.named(trees.cast(position, "BIGINT"), POSITION))
        query = trees.select(values, self._scan.copy())
        return query if first is None else query.limit(first, copy=False)
