"""One file for each value of a column."""

import glob
import os
import re
import unicodedata
from dataclasses import astuple, replace
from pathlib import Path

from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION
from prepline.connectors.fitting import as_text, quoted
from prepline.connectors.locks import FileLock
from prepline.connectors.read import open_checked
from prepline.connectors.rows import GIVEN, Distant, Group, Kept, given, keep, numbering, over
from prepline.connectors.source import Place, Source
from prepline.connectors.target import (
    Counts,
    Field,
    Mode,
    PartlyCommitted,
    Staged,
    Target,
    Transaction,
    Write,
)
from prepline.connectors.writers.base import Writer
from prepline.connectors.writers.file import FileTarget, StagedFile, Staging
from prepline.engines.duckdb import DuckDB
from prepline.errors import PreplineError

MOST_FILES = 10_000
MOST_BYTES_IN_A_VALUE = 150
SLOT = "{}"
FOR_NULL = "(blank)"
# What some file system refuses or drops, what would make the name private, and % itself.
_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f<>:"/\\|?*%]|^[. ]|[. ]\Z|(?i:^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|\Z)).)'
)


def in_a_name(value: str | None) -> str:
    return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", value) if value else FOR_NULL


class SplitTarget(Target):
    stages_aside = True
    fits_rows = True

    def __init__(self, place: Place, column: str, writer: Writer) -> None:
        self.column, self.writer, self._base = column, writer, place.base
        pattern = place.text.replace(f"{{{column}}}", SLOT)
        if SLOT not in pattern:
            pattern = re.sub(r"(\.\w+(\.gz)?)?\Z", rf"-{SLOT}\1", pattern, count=1, flags=re.I)
        self._pattern = pattern
        path = writer.site.project.resolve(pattern, place.base)
        self.name = writer.site.project.shown(path)
        self.store = os.path.normcase(path)
        self._path = path
        folder = next(parent for parent in path.parents if SLOT not in str(parent))
        self.anchor = folder / "-".join(path.relative_to(folder).parts)

    def file_for(self, value: str | None) -> FileTarget:
        part, project = in_a_name(value), self.writer.site.project
        if len(part.encode()) > MOST_BYTES_IN_A_VALUE:
            raise PreplineError(
                f"{quoted(value)} is too long for a file's name. Shorten it.", setting="split_by"
            )
        path = project.resolve(self._pattern.replace(SLOT, part), self._base)
        return FileTarget(path, project.shown(path), self.writer)

    def begin(self) -> Transaction:
        return _ManyFiles(self)

    def fields(self, mode: Mode) -> list[Field] | None:
        source = None if mode == "overwrite" else self.current()
        return [Field(column.name, None) for column in source.columns] if source else None

    def current(self) -> Source | None:
        site = self.writer.site
        found = glob.glob(glob.escape(str(self._path)).replace(SLOT, "*"))  # noqa: PTH207
        files = {site.project.shown(Path(p)): site.project.resolve(p) for p in sorted(found)}
        return open_checked(files, self.writer.for_reading, site) if files else None


class _ManyFiles(Transaction):
    def __init__(self, target: SplitTarget) -> None:
        self._staging = Staging(target.anchor, target.name, target.writer.site)
        self._files: dict[Path, StagedFile] = {}

    def stage(self, write: Write) -> Staged:
        target = write.target
        assert isinstance(target, SplitTarget)
        value = exp.Nullif(this=as_text(trees.column(target.column)), expression=trees.text(""))
        afar = write.rows.groups(value, MOST_FILES + 1) if isinstance(write.rows, Distant) else None
        groups = _groups(write, value, target.writer.site.engine) if afar is None else afar
        counts = [Counts()]
        for file, group in zip(_files(target, [g.value for g in groups]), groups, strict=True):
            own = replace(write, target=file, rows=group.rows)
            counts.append(self._stage_one(own, file, group.size))
        return Staged(Counts(*map(sum, zip(*map(astuple, counts), strict=True))))

    def _stage_one(self, write: Write, file: FileTarget, size: int) -> Counts:
        if file.path not in self._files:
            if write.mode in ("update", "delete") and not file.path.exists():
                return Counts(skipped=size)
            self._files[file.path] = StagedFile(file.path, file.file_name, self._staging)
        return self._files[file.path].stage(write).counts

    def prepare(self) -> None:
        for file in self._files.values():
            FileLock(file.path, file.name, waits=False).release()
            file.prepare()

    def commit(self) -> None:
        done: list[StagedFile] = []
        try:
            for file in self._files.values():
                lock = FileLock(file.path, file.name, waits=False)
                try:
                    file.commit()
                finally:
                    lock.release()
                done.append(file)
        except PreplineError as error:
            raise PartlyCommitted(error.message, [f.name for f in done if not f.undo()]) from None

    def undo(self) -> bool:
        return all([file.undo() for file in self._files.values()])  # noqa: C419 - try every one

    def close(self) -> None:
        self._staging.close()


def _groups(write: Write, value: exp.Expr, engine: DuckDB) -> list[Group]:
    rows = keep(write.rows, engine).table
    tally = given(value, trees.count_rows()).group_by(value).order_by(trees.ordered(value))
    sizes = engine.rows(over(tally.limit(MOST_FILES + 1), **{GIVEN: rows}))
    if len(sizes) <= MOST_FILES:
        # Side by side, each file's rows are read without passing over the others.
        columns = [trees.column(column.name) for column in write.columns]
        order = [trees.ordered(value), trees.ordered(trees.column(POSITION))]
        in_groups = given(*columns, numbering(order)).order_by(*order)
        rows = engine.store(over(in_groups, **{GIVEN: rows}))
    groups, start = [], 0
    for text, size in sizes:
        own = Kept(rows, trees.column(POSITION).between(start, start + size - 1))
        groups.append(Group(text, size, own))
        start += size
    return groups


def _files(target: SplitTarget, values: list[str | None]) -> list[FileTarget]:
    if len(values) > MOST_FILES:
        raise PreplineError(
            f'column "{target.column}" has more than {MOST_FILES:,} values, and that is the most '
            "files that one output writes. Split by a column with fewer.",
            setting="split_by",
        )
    seen: dict[str, str | None] = {}
    for value in values:
        # Windows and macOS take such names for one file.
        twin = seen.setdefault(unicodedata.normalize("NFC", in_a_name(value)).casefold(), value)
        if twin != value:
            raise PreplineError(
                f"the values {quoted(twin or '')} and {quoted(value or '')} of column "
                f'"{target.column}" would share one file. Spell them alike first.',
                setting="split_by",
            )
    return list(map(target.file_for, values))
