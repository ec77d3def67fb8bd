"""Opens the target that an output's settings name."""

import os
from pathlib import Path

from prepline.connectors.readers.formats import DATABASES, DELTA_LOG, named_format
from prepline.connectors.source import Place, Site
from prepline.connectors.target import Target
from prepline.connectors.writers.file import FileTarget, writer_for
from prepline.connectors.writers.settings import WriteSettings
from prepline.errors import PreplineError, about


def open_target(
    settings: WriteSettings,
    site: Site,
    place: Place | None,
    *,
    table: str | None = None,
    sheet: str | None = None,
    split_by: str | None = None,
) -> Target:
    """`place`, `table` and `sheet` are those settings with their variables filled in."""

    def file_target(path: Path, name: str) -> Target:
        return FileTarget(path, name, writer_for(name, settings, site, sheet))

    if table or settings.connection or _may_be_a_database(settings, place):
        from prepline.connectors.databases import open_database_target

        target = open_database_target(
            site, place, table, settings.connection, format=settings.format, file_target=file_target
        )
        if target and split_by:
            raise PreplineError("only local files can be split.", setting="split_by")
        if target:
            return target
    if place is None:
        raise PreplineError(
            "say where to write: a path, or a connection and a table.", setting="path"
        )
    with about(setting="path"):
        if table:
            raise PreplineError(
                f'"{place.text}" is not a database, so it has no tables.', setting="table"
            )
        if split_by:
            from prepline.connectors.writers.split import SplitTarget

            return SplitTarget(place, split_by, writer_for(place.text, settings, site, sheet))
        path = site.project.resolve(place.text, place.base)
        if os.path.isdir(path):  # noqa: PTH112
            raise PreplineError(f'"{place.text}" is a folder. Name a file in it.')
        return file_target(path, site.project.shown(path))


def _may_be_a_database(settings: WriteSettings, place: Place | None) -> bool:
    if place is None:
        return False
    is_delta = os.path.isdir(place.base / place.text / DELTA_LOG)  # noqa: PTH112 - never raises
    format = settings.format or named_format(place.text)
    return format in DATABASES or "://" in place.text or is_delta
