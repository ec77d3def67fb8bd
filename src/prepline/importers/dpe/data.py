"""Where the objects' rows are kept: a folder of CSV files, or the tables of a database."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from prepline.columns import Column
from prepline.connectors.databases import table_names
from prepline.connectors.read import ReadSettings, open_source
from prepline.connectors.source import Place, Source
from prepline.errors import PreplineError
from prepline.plan.workspace import Workspace
from prepline.project import Project

_OBJECT_NAME = re.compile(r"\w[\w. -]*")


@dataclass
class Data:
    project: Project
    flow_folder: Path
    path: Path | None  # the folder, or a SQLite or DuckDB file
    connection: str | None
    _workspace: Workspace | None = None
    _opened: dict[str, Source] = field(default_factory=dict)

    @property
    def is_database(self) -> bool:
        return self.path is None or self.path.is_file()

    def __post_init__(self) -> None:
        if self.path is None or self.is_database:
            self._present = table_names(self.project, connection=self.connection, path=self.path)
        else:
            self._present = sorted(file.name for file in self.path.glob("*") if file.is_file())
        if self.path and self.is_database and not self._present:
            raise PreplineError(
                f'"{self.path.name}" is neither a folder nor a database with tables. '
                "Give the folder that holds the exported CSV files."
            )

    def _entry(self, name: str) -> str:
        """The object's file or table. As in Salesforce, its letter case does not matter."""
        if not _OBJECT_NAME.fullmatch(name):
            raise PreplineError(f'"{name}" is not the name of an object.')
        wanted = name if self.is_database else f"{name}.csv"
        alike = (entry for entry in self._present if entry.lower() == wanted.lower())
        return wanted if wanted in self._present else next(alike, wanted)

    def has(self, name: str) -> bool:
        if not _OBJECT_NAME.fullmatch(name) or self._entry(name) not in self._present:
            return False
        # For a query that finds nothing, Salesforce's tools write no header either.
        return self.path is None or self.is_database or self._has_a_header(self.path, name)

    def _has_a_header(self, folder: Path, name: str) -> bool:
        return (folder / self._entry(name)).stat().st_size > 0

    def place(self, name: str) -> dict[str, str]:
        """The settings of a source or an output that name the object."""
        entry = self._entry(name)
        if self.path is None:
            return {"connection": self.connection or "", "table": entry}
        if self.is_database:
            return {"path": relative(self.path, self.flow_folder), "table": entry}
        return {"path": relative(self.path / entry, self.flow_folder)}

    def shown(self, name: str) -> str:
        return ", ".join(self.place(name).values())

    def columns(self, settings: dict[str, Any], checked: list[str] | None = None) -> list[Column]:
        """As a source reads them. The types of the `checked` ones hold for every row."""
        source = self._open(settings)
        if (unchecked := source.unchecked & {*(checked or ())}) and source.settle(unchecked):
            del self._opened[repr(settings)]
            source = self._open(settings)
        return list(source.columns)

    def _open(self, settings: dict[str, Any]) -> Source:
        if repr(settings) not in self._opened:
            self._workspace = self._workspace or Workspace(self.project, is_for_previews=True)
            read = ReadSettings.model_validate(settings)
            place = Place(read.path, read.path, self.flow_folder) if read.path else None
            self._opened[repr(settings)] = open_source(read, self._workspace, place, read.table)
        return self._opened[repr(settings)]

    def header(self, name: str) -> list[str] | None:
        """The object's columns, if its rows are there and can be read."""
        try:
            return [c.name for c in self.columns(self.place(name))] if self.has(name) else None
        except PreplineError:
            return None

    def close(self) -> None:
        if self._workspace:
            self._workspace.close()


def relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def spelt_in(header: list[str] | None, *names: str) -> str | None:
    """The first of these that is a column. Data Loader writes its headers in capitals."""
    by_folded = {column.lower(): column for column in header or ()}
    found = (name if name in (header or ()) else by_folded.get(name.lower()) for name in names)
    return next(filter(None, found), None)


def lookup_field(relationship: str) -> str:
    """`Account` is kept in AccountId, and `Region__r` in Region__c."""
    if relationship.endswith(("__r", "__c")):
        return f"{relationship[:-1]}c"
    return relationship if relationship.endswith("Id") else f"{relationship}Id"
