"""A file as a target. Its new contents are staged beside it, and then moved into place."""

import os
import shutil
from contextlib import suppress
from importlib import import_module
from pathlib import Path, PurePath
from tempfile import mkdtemp

from prepline.connectors.fitting import fitted
from prepline.connectors.locks import FileLock, beside, writing
from prepline.connectors.read import to_compare_with
from prepline.connectors.readers.formats import DATABASES, named_format
from prepline.connectors.source import Site, Source
from prepline.connectors.target import Counts, Field, Mode, Staged, Target, Transaction, Write
from prepline.connectors.writers.base import Existing, Writer
from prepline.connectors.writers.edits import Edits, with_keys
from prepline.connectors.writers.settings import WriteSettings
from prepline.engines.duckdb import EngineError
from prepline.errors import PreplineError

_SUFFIXES_OF_EXCEL = (".xlsx", ".xlsm")  # other workbooks are only read
_MODULES = {"csv": "delimited", "tsv": "delimited", "jsonl": "json"}
_ONLY_FOR = {
    "sheet": ("excel",),
    **dict.fromkeys(("delimiter", "encoding", "bom", "decimal", "date_format"), ("csv", "tsv")),
}


def writer_for(name: str, settings: WriteSettings, site: Site, sheet: str | None) -> Writer:
    plain = name.lower().removesuffix(".gz")
    suffix = PurePath(plain).suffix
    format = settings.format or named_format(plain) or ("csv" if suffix == ".txt" else None)
    is_other_workbook = named_format(plain) == "excel" and suffix not in _SUFFIXES_OF_EXCEL
    if format is None or format in DATABASES or (format == "excel" and is_other_workbook):
        raise PreplineError(
            f'cannot tell how to write "{name}". End its name with .csv, .tsv, .parquet, .json, '
            ".jsonl or .xlsx, or set `format`.",
            setting="path",
        )
    is_gzip = plain != name.lower()
    if is_gzip and format in ("parquet", "excel"):
        raise PreplineError(f'"{name}" is compressed already. Leave out .gz.', setting="path")
    for setting, formats in _ONLY_FOR.items():
        if getattr(settings, setting) and format not in formats:
            raise PreplineError(f"a {format} file has no such setting. Remove it.", setting=setting)
    module = import_module(f"{__package__}.{_MODULES.get(format, format)}")
    writer: Writer = module.WRITER(format, is_gzip, settings, sheet, site)
    return writer


class FileTarget(Target):
    stages_aside = True
    fits_rows = True

    def __init__(self, path: Path, name: str, writer: Writer) -> None:
        self.path, self.file_name, self.writer = path, name, writer
        self.name = f"{name}, sheet {writer.sheet}" if writer.sheet else name
        self.store = os.path.normcase(path)

    def begin(self) -> Transaction:
        return _OneFile(self)

    def fields(self, mode: Mode) -> list[Field] | None:
        existing = None if mode == "overwrite" else self.opened(self.path)
        return existing.fields if existing else None

    def current(self) -> Source | None:
        existing = self.opened(self.path)
        return existing.source if existing else None

    def opened(self, path: Path) -> Existing | None:
        with writing(self.name):
            has_contents = path.is_file() and path.stat().st_size > 0
            return self.writer.open(path, self.file_name) if has_contents else None


class Staging:
    """A lock, and a private folder on the target's disk. Whoever has the lock owns the folder."""

    def __init__(self, path: Path, name: str, site: Site) -> None:
        self._lock = FileLock(path, name)
        self._site = site
        self.folder = beside(path, "staging")
        self._count = 0
        shutil.rmtree(self.folder, ignore_errors=True)  # left by a run that was killed

    def new_path(self, target: Path) -> Path:
        """Where the engine may write. A file named on the command line grants no folder."""
        self.folder.mkdir(exist_ok=True)
        self._count += 1
        reach = (self._site.engine.scratch, *self._site.project.reach)
        if any(map(self.folder.is_relative_to, reach)):
            return self.folder / f"{self._count}{target.suffix}"
        return Path(mkdtemp(dir=self._site.engine.scratch)) / f"{self._count}{target.suffix}"

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self._lock.release()


class StagedFile:
    """The next contents of one file."""

    def __init__(self, path: Path, name: str, staging: Staging) -> None:
        self.path, self.name, self._staging = path, name, staging
        self._latest = path  # what the next write builds on
        self._ready: Path | None = None
        self._backup: Path | None = None
        with writing(name):
            self._state = _state(path)
            if self._state:  # moving a file into place asks nobody, so ask now
                path.open("rb+").close()
                if not path.stat().st_mode & 0o222:  # an administrator's open always succeeds
                    raise PermissionError

    def stage(self, write: Write) -> Staged:
        assert isinstance(write.target, FileTarget)
        with writing(self.name):
            new = self._staging.new_path(self.path)
            try:
                staged = _write(write, write.target, self._latest, new)
            except EngineError as error:
                if error.category != "IO" or new.parent.name not in error.message:
                    raise
                # The engine's words name the staged file, and may be wrapped in JSON.
                raise OSError(error.message.rpartition(": ")[2].split('"')[0].rstrip(".")) from None
            if new.exists():
                self._latest, self._ready = new, self._staging.folder / new.name
                if self._ready != new:
                    shutil.copyfile(new, self._ready)
                with self._ready.open("rb+") as file:
                    os.fsync(file.fileno())
            return staged

    def prepare(self) -> None:
        with writing(self.name):
            if self._ready and _state(self.path) != self._state:
                raise PreplineError(
                    f'"{self.name}" was changed by something else during the run. Run again.'
                )

    def commit(self) -> None:
        if not self._ready:
            return
        self.prepare()
        with writing(self.name):
            if self._state:
                shutil.copymode(self.path, self._ready)
                with suppress(OSError):  # not every disk has links
                    os.link(self.path, backup := self._ready.with_suffix(".old"))
                    self._backup = backup
            self._ready.replace(self.path)

    def undo(self) -> bool:
        try:
            if self._backup:
                self._backup.replace(self.path)
            elif self._ready and not self._state:
                self.path.unlink()
            else:
                return not self._ready
        except OSError:
            return False
        return True


def _write(write: Write, target: FileTarget, old: Path, new: Path) -> Staged:
    """Leaves `new` unwritten if no row changes."""
    engine = target.writer.site.engine
    existing = None if write.mode == "overwrite" else target.opened(old)
    write = fitted(write, existing.fields if existing else None, engine)
    if existing and write.keys:
        existing.source = to_compare_with(write.columns, existing.source, target.writer.site)
    keys: list[object] = []
    if write.generated_key:
        write, keys = with_keys(write, existing.source if existing else None, engine)
    if not existing:
        rows = target.writer.create(new, write.columns, write.rows, old if old.is_file() else None)
        return Staged(Counts(inserted=rows), keys)
    edits = Edits(write, existing, engine)
    if edits.counts.inserted or edits.counts.updated or edits.counts.deleted:
        existing.edit(new, edits)
    return Staged(edits.counts, keys)


def _state(path: Path) -> tuple[int, ...] | None:
    try:
        stat = path.stat()
    except FileNotFoundError:
        return None
    return stat.st_size, stat.st_mtime_ns, stat.st_ino


class _OneFile(Transaction):
    def __init__(self, target: FileTarget) -> None:
        self._staging = Staging(target.path, target.file_name, target.writer.site)
        try:
            self._file = StagedFile(target.path, target.file_name, self._staging)
        except PreplineError:
            self.close()
            raise

    def stage(self, write: Write) -> Staged:
        return self._file.stage(write)

    def prepare(self) -> None:
        self._file.prepare()

    def commit(self) -> None:
        self._file.commit()

    def undo(self) -> bool:
        return self._file.undo()

    def close(self) -> None:
        self._staging.close()
