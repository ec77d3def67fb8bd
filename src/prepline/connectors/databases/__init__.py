"""Tables in databases, Delta tables and object storage. Each driver is imported when needed."""

import re
from collections.abc import Callable
from pathlib import Path

from prepline.connectors.databases.connections import (
    S3,
    Postgres,
    connection_named,
    connection_names,
)
from prepline.connectors.databases.local import database_format, open_local, open_local_target
from prepline.connectors.readers.settings import ReadSettings
from prepline.connectors.source import Place, Site, Source
from prepline.connectors.target import Target
from prepline.errors import PreplineError, about
from prepline.project import SETTINGS_FILE, Project

__all__ = ["connection_names", "open_database", "open_database_target", "table_names"]

_URL = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)
_FOR_TABLES = {"path", "table", "connection", "format", "types", "decimal", "date_format"}


def open_database(
    settings: ReadSettings, site: Site, place: Place | None, table: str | None
) -> Source | None:
    """The source that these settings name, or None if they name plain local files."""
    name = settings.connection or ""
    match _connection(site.project, name, place):
        case Postgres() as connection:
            from prepline.connectors.databases.postgres_read import open_postgres
            from prepline.connectors.databases.postgres_server import Server

            source: Source | None = open_postgres(site, Server(name, connection), table)
        case S3() as connection if place:
            from prepline.connectors.databases.s3_read import open_objects
            from prepline.connectors.databases.s3_store import Store

            source = open_objects(settings, site, Store(name, connection), place, table)
        case _:
            with about(setting="path"):
                path = place and site.project.resolve(place.text, place.base)
            source = (
                open_local(site, path, site.project.shown(path), table, settings.format)
                if path
                else None
            )
    return source and _as_set(source, settings, site)


def _as_set(source: Source, settings: ReadSettings, site: Site) -> Source:
    from prepline.connectors.databases.tables import TableSource

    if not isinstance(source, TableSource):
        return source  # a file reader has applied the settings
    for setting in ReadSettings.model_fields.keys() - _FOR_TABLES:
        if getattr(settings, setting, None) not in (None, []):
            raise PreplineError("this is for files, not tables. Remove it.", setting=setting)
    if not settings.types:
        return source
    from prepline.connectors.read import declaring

    return declaring(source.with_checked(settings.types), settings, site)


def open_database_target(
    site: Site,
    place: Place | None,
    table: str | None,
    connection: str | None,
    *,
    format: str | None,
    file_target: Callable[[Path, str], Target],
) -> Target | None:
    """The target that these settings name, or None if they name a plain local file."""
    name = connection or ""
    match _connection(site.project, name, place):
        case Postgres() as settings:
            from prepline.connectors.databases.postgres_server import Server
            from prepline.connectors.databases.postgres_write import PostgresTarget

            if not table:
                raise PreplineError("say which table to write.", setting="table")
            return PostgresTarget(site, Server(name, settings), table)
        case S3() as settings if place:
            from prepline.connectors.databases.s3_store import Store
            from prepline.connectors.databases.s3_write import open_object_target

            store = Store(name, settings)
            return open_object_target(site, store, place, table, format, file_target)
    if place is None:
        return None
    with about(setting="path"):
        path = site.project.resolve(place.text, place.base)
    return open_local_target(site, path, site.project.shown(path), table, format)


def _connection(project: Project, name: str, place: Place | None) -> Postgres | S3 | None:
    """No message quotes an address, as it may hold a password."""
    scheme = _URL.match(place.text) if place else None
    connection = connection_named(project, name) if name else None
    if isinstance(connection, Postgres) and place:
        raise PreplineError("a database connection takes a `table`, not a path.", setting="path")
    if isinstance(connection, S3) and not (scheme and scheme[1].lower() == "s3"):
        raise PreplineError("this should be like s3://bucket/folder/file.csv.", setting="path")
    if scheme and not connection:
        raise PreplineError(
            f"a flow reaches a server only through a connection that {SETTINGS_FILE} names. "
            "Add one for PostgreSQL or S3 there, and set `connection`.",
            setting="path",
        )
    return connection


def table_names(
    project: Project, *, connection: str | None = None, path: Path | None = None
) -> list[str]:
    """The tables and views of a connection, or of a file that the project has resolved."""
    if connection:
        settings = connection_named(project, connection)
        if not isinstance(settings, Postgres):
            return []
        from prepline.connectors.databases import postgres_catalogue
        from prepline.connectors.databases.postgres_server import Server

        with Server(connection, settings).session() as session:
            return list(postgres_catalogue.table_names(session, settings.default_schema))
    format = database_format(path, None) if path and path.is_file() else None
    if path and format == "sqlite":
        from prepline.connectors.databases import sqlite_file

        with sqlite_file.reading(path, project.shown(path)) as database:
            return sqlite_file.table_names(database)
    if path and format == "duckdb":
        from prepline.connectors.databases import duckdb_file

        with duckdb_file.reading(path, project.shown(path)) as other:
            return duckdb_file.table_names(other)
    return []
