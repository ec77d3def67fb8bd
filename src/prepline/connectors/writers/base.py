"""What a file format provides: a new file, and a copy of an existing one with some rows changed."""

import gzip
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

from sqlglot import exp

from prepline.columns import Column
from prepline.connectors.fitting import Check
from prepline.connectors.readers.files import File
from prepline.connectors.readers.settings import Format, ReadSettings
from prepline.connectors.readers.text import opened
from prepline.connectors.rows import copy_to
from prepline.connectors.source import Site, Source
from prepline.connectors.target import Field, Rows
from prepline.connectors.writers.settings import WriteSettings
from prepline.errors import PreplineError

if TYPE_CHECKING:
    from prepline.connectors.writers.edits import Edits


class Existing(ABC):
    """A file with columns, which is to be changed in part."""

    source: Source  # its rows, with every type checked

    @property
    def fields(self) -> list[Field]:
        return [Field(column.name, None) for column in self.source.columns]

    def checks(self, columns: tuple[Column, ...]) -> Iterable[Check]:
        """For values that the file's own spelling would cut."""
        return ()

    @abstractmethod
    def edit(self, new: Path, edits: "Edits") -> None:
        """Write a copy with the edits, in which everything else is as it was."""


@dataclass(frozen=True)
class Writer(ABC):
    format: Format
    is_gzip: bool
    settings: WriteSettings
    sheet: str | None
    site: Site

    @abstractmethod
    def create(self, new: Path, columns: Sequence[Column], rows: Rows, old: Path | None) -> int:
        """Write these rows in place of those of `old`, and count them."""

    @abstractmethod
    def open(self, path: Path, name: str) -> Existing | None:
        """None if the file has no columns yet."""

    @property
    def for_reading(self) -> ReadSettings:
        return self.settings.for_reading(self.format, self.sheet)

    def copy(self, rows: Rows, path: Path, **options: exp.Expr) -> int:
        """Have the engine write the rows."""
        return copy_to(rows, path, options, self.site.engine)


def reading(path: Path, name: str) -> AbstractContextManager[IO[bytes]]:
    return opened(File.at(path, name))


def creating(path: Path, is_gzip: bool) -> IO[bytes]:
    if is_gzip:
        return gzip.open(path, "wb", compresslevel=6)  # type: ignore[return-value]
    return path.open("wb")


def cannot_keep(name: str, what: str) -> PreplineError:
    return PreplineError(
        f'"{name}" cannot be changed in part, because {what}. Write another file, or use the '
        "mode overwrite.",
        setting="mode",
    )
