"""PostgreSQL: an upsert of a million rows, reading the table, and its first preview."""

import os
import shutil

import duckdb
import psycopg

import prepline
from benchmarks._postgres import FOLDERS, postgres_server
from benchmarks.harness import Bench, Target, call

ROWS = """
SELECT i AS id, 'item ' || i AS name, CAST(i % 100000 / 100 AS DECIMAL(12, 2)) AS price,
  DATE '2020-01-01' + CAST(i % 2000 AS INTEGER) AS day
FROM range({start}, {stop}) AS numbers(i)
"""
TABLE = """
DROP TABLE IF EXISTS items;
CREATE TABLE items AS SELECT i::bigint AS id, 'old' AS name, 0::numeric(12, 2) AS price,
  DATE '2019-01-01' AS day FROM generate_series(0, {rows} - 1) AS i;
ALTER TABLE items ADD PRIMARY KEY (id);
ANALYZE items
"""
MERGE = """
MERGE INTO items t USING stage s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET name = s.name, price = s.price, day = s.day
WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.name, s.price, s.day)
"""
FLOW = """
prepline: 1
nodes:
  new: {type: source, path: new.parquet}
  stored: {type: output, input: new, connection: db, table: items, mode: upsert, keys: [id]}
  items: {type: source, connection: db, table: items}
  some: {type: filter, input: items, where: id >= 1000 AND id < 1500}
  copied: {type: output, input: items, path: copied.parquet}
"""
TYPES = {"id": "BIGINT", "name": "VARCHAR", "price": "DECIMAL(12,2)", "day": "DATE"}


def compare_reading(bench: Bench, flow: prepline.Flow, url: str) -> None:
    text, copied = bench.folder / "items.csv", bench.folder / "copied.parquet"

    def by_hand() -> None:
        with (
            psycopg.connect(url) as database,
            database.cursor().copy("COPY items TO STDOUT (FORMAT csv)") as copy,
            text.open("wb") as file,
        ):
            file.writelines(copy)
        with duckdb.connect() as engine:
            query = "COPY (FROM read_csv($1, columns = $2, header = false) ORDER BY id) TO $3"
            engine.execute(f"{query} (FORMAT parquet)", [str(text), TYPES, str(copied)])

    def totals(_: object) -> object:
        found = duckdb.read_parquet(str(copied)).aggregate("sum(hash(id, name, price, day))")
        answer = found.fetchall()
        copied.unlink()
        return answer

    contenders = {
        "prepline": call(lambda: prepline.run(flow, until="copied"), answer=totals),
        "COPY and DuckDB": call(by_hand, answer=totals),
    }
    bench.compare("The table into Parquet, in its key's order", contenders, Target(ratio=2))


def run(bench: Bench) -> None:
    initdb = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *map(str, FOLDERS)]))
    if not initdb:
        raise SystemExit("This benchmark needs PostgreSQL 15 or later, with initdb on the PATH.")
    rows = int(1_000_000 * bench.scale)
    new, text = bench.folder / "new.parquet", bench.folder / "new.csv"
    duckdb.sql(ROWS.format(start=rows // 2, stop=rows // 2 + rows)).write_parquet(str(new))
    flow = prepline.load(bench.flow(FLOW))
    with (bench.folder / "prepline.toml").open("a") as settings:
        settings.write('\n[connections.db]\ntype = "postgres"\nurl_env = "BENCHMARK_URL"\n')

    with postgres_server(initdb, "autovacuum = off") as url:
        os.environ["BENCHMARK_URL"] = url

        def reset() -> None:
            with psycopg.connect(url, autocommit=True) as database:
                database.execute(TABLE.format(rows=rows))
                database.execute("CHECKPOINT")

        def by_hand() -> None:
            duckdb.read_parquet(str(new)).write_csv(str(text), header=False)
            with psycopg.connect(url) as database, text.open("rb") as file:
                database.execute("CREATE TEMP TABLE stage (LIKE items)")
                with database.cursor().copy("COPY stage FROM STDIN (FORMAT csv)") as copy:
                    while block := file.read(2**17):
                        copy.write(block)
                database.execute("ANALYZE stage")
                database.execute(MERGE)

        def stored(_: object) -> object:
            with psycopg.connect(url) as database:
                totals = "SELECT count(*), sum(hashtext(items::text)) FROM items"
                return database.execute(totals).fetchall()

        contenders = {
            "prepline": call(
                lambda: prepline.run(flow, until="stored"), before=reset, answer=stored
            ),
            "COPY and MERGE": call(by_hand, before=reset, answer=stored),
        }
        title = f"Upsert of {rows:,} rows, half of them new"
        bench.compare(title, contenders, Target(ratio=1.5), warm_up=False)

        compare_reading(bench, flow, url)

        with prepline.Previewer() as previewer:

            def first(node: str) -> int:
                return previewer.preview(flow, node, limit=500).table.num_rows

            for node, title in (("items", "the table"), ("some", "a filter on its key")):
                preview = call(lambda node=node: first(node), before=previewer.refresh)
                bench.compare(f"First preview of {title}", {"prepline": preview}, expect=500)
