import itertools
import os
import sqlite3
from contextlib import closing

import duckdb
import psycopg
import pytest
from support import needs

import prepline
from benchmarks._postgres import FOLDERS, postgres_server

_numbers = itertools.count()


class Database:
    """A database in the test's project, which `where` names in a source or an output."""

    def __init__(self, folder, kind, where, connect):
        self.folder, self.kind, self.where, self.connect = folder, kind, where, connect

    def do(self, script):
        with closing(self.connect()) as connection:
            getattr(connection, "executescript", connection.execute)(script)

    def ask(self, query):
        with closing(self.connect()) as connection:
            return connection.execute(query).fetchall()

    def flow(self, nodes, **csv_files):
        """In `nodes`, DB stands for this database."""
        return self.folder.flow(nodes.replace("DB", self.where), **csv_files)

    def write(self, settings, rows, table="t"):
        """Run one output on CSV text, or on an SQL query's rows, and give its counts."""
        source = "{type: source, path: rows.csv}"
        if rows.startswith("SELECT"):
            duckdb.sql(rows).write_parquet(str(self.folder.path / "rows.parquet"))
            source = "{type: source, path: rows.parquet}"
        output = f"{{type: output, input: rows, DB, table: {table}, {settings}}}"
        flow = self.flow(f"nodes:\n  rows: {source}\n  out: {output}", rows=rows)
        counts = prepline.run(flow).outputs[0].counts
        return {name: count for name, count in vars(counts).items() if count}

    def refusal(self, *arguments, **options):
        with pytest.raises(prepline.PreplineError) as caught:
            self.write(*arguments, **options)
        return str(caught.value)

    def read(self, table="t", settings="", **options):
        self.flow(f"nodes:\n  rows: {{type: source, DB, table: {table}, {settings}}}")
        return self.folder.preview("rows", **options)


@pytest.fixture
def sqlite(folder):
    path = folder.path / "shop.sqlite"
    return Database(
        folder, "sqlite", "path: shop.sqlite", lambda: sqlite3.connect(path, isolation_level=None)
    )


@pytest.fixture
def duck(folder):
    path = folder.path / "shop.duckdb"
    return Database(folder, "duck", "path: shop.duckdb", lambda: duckdb.connect(path))


@pytest.fixture(scope="session")
def server_url():
    initdb = needs("initdb", "install PostgreSQL's server", *FOLDERS)
    with postgres_server(initdb, "fsync = off", "autovacuum = off") as url:
        yield url


@pytest.fixture
def postgres(folder, server_url, monkeypatch):
    """Each test has a schema of its own."""
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)
    schema = f"test_{next(_numbers)}"
    url = f"{server_url}?options=-csearch_path%3D{schema}"
    monkeypatch.setenv("SHOP_URL", url)
    folder.write("prepline.toml", '[connections.shop]\ntype = "postgres"\nurl_env = "SHOP_URL"\n')
    database = Database(
        folder, "postgres", "connection: shop", lambda: psycopg.connect(url, autocommit=True)
    )
    database.do(f"CREATE SCHEMA {schema}")
    return database


@pytest.fixture(params=["sqlite", "duck", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)
