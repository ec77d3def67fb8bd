"""What the cluster's workers read and write with Prepline's own connectors."""

import gzip
import json
import os
from contextlib import closing

import boto3
import psycopg
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from moto.server import ThreadedMotoServer
from support import needs

import prepline
from benchmarks._postgres import FOLDERS, postgres_server
from prepline.connectors.databases import delta_read, delta_write, postgres_read, s3_store
from prepline.connectors.readers import afar, nested
from prepline.runs.spark.workers import Workers

COPY = "nodes:\n  rows: {type: source, %s}\n  out: {type: output, input: rows, %s}"


def never_here(monkeypatch, owner, *names):
    """The workers are other processes, which keep the real ones."""
    for name in names:
        monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail("the driver moved the rows"))


@pytest.fixture
def alike(folder, on_spark, monkeypatch):
    """Runs a flow on both engines, and gives the files of the folder `out`, which must be equal."""

    def taken():
        files = {path.name: path.read_bytes() for path in (folder.path / "out").iterdir()}
        for name in files:
            (folder.path / "out" / name).unlink()
        return files

    def run(source, output="path: out/rows.csv", never=(None,)):
        flow = folder.flow(COPY % (source, output))
        expected = prepline.run(flow), taken()
        never_here(monkeypatch, *never)
        result = on_spark(flow)
        assert taken() == expected[1]
        assert (result.outputs, result.notices) == (expected[0].outputs, expected[0].notices)
        return expected[1]

    return run


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_split_by_gives_each_file_its_rows_in_order(folder, alike, suffix):
    shops = ["a/b", "", "é 'x'", "z"]
    rows = "".join(f"{shops[n * n % 7 % 4]},{-n},{n / 3:.1e},1:0{n % 10}:00\n" for n in range(300))
    folder.write("in/1.csv", f"shop,n,share,at\n{rows}")
    folder.write("in/2.csv", "shop,n,share,at\nz,1,nan,\n,2,,\n")
    files = alike("path: in", f"path: 'out/{{shop}}.{suffix}', split_by: shop")
    assert sorted(files) == [f"{name}.{suffix}" for name in ("(blank)", "a%2Fb", "z", "é 'x'")]


def test_json_lines_are_read_in_pieces(folder, alike, monkeypatch):
    monkeypatch.setattr(afar, "BYTES_IN_A_PIECE", 200_000)
    records = ({"id": -n, "to": {"city": f"é{n}"}, "tags": ["a", "x" * 40]} for n in range(7000))
    folder.write("in/1.jsonl", "".join(f"{json.dumps(record)}\n" for record in records))
    folder.write("in/2.jsonl", '{"id": 1, "tags": []}\n')
    lines = '{"id": 2, "tags": null}\n' * 20_000 + '{"id": 3, "late": 0.10}\n'
    folder.write("in/3.jsonl.gz", gzip.compress(lines.encode()))
    files = alike("path: in, file_column: file", "path: out/rows.json", never=(nested, "in_place"))
    assert json.loads(files["rows.json"])[-1]["late"] == 0.1


def test_compressed_and_irregular_csv(folder, alike):
    folder.write("in/1.csv.gz", gzip.compress('\ufeffk,v\n1,"a\nb"\n2,\n'.encode()))
    folder.write("in/2.csv", ("A title\n\nk,v\n" + f"3,café{'e' * 60}\n" * 20_000).encode("cp1252"))
    folder.write("in/3.csv", 'k,v\n4,"a" b\n')
    assert alike("path: in")["rows.csv"].endswith(b'eee\n4,"""a"" b"\n')


def test_a_delta_table_is_read_a_few_files_at_a_time(folder, alike, monkeypatch):
    monkeypatch.setattr(delta_read, "BYTES_IN_A_SHARE", 1)
    table = folder.path / "sales"
    write_deltalake(table, pa.table({"n": [9], "shop": ["gone"]}), partition_by=["shop"])
    write_deltalake(table, pa.table({"n": [3, 2], "shop": ["a b", None]}), mode="overwrite")
    more = pa.table({"n": [1], "shop": ["c"], "late": [True]})
    write_deltalake(table, more, mode="append", schema_mode="merge")
    files = alike("path: sales", never=(delta_read, "stored"))
    assert sorted(files["rows.csv"].split(b"\n")[1:]) == [b"", b"1,c,true", b"2,,", b"3,a b,"]


def test_a_delta_table_gets_one_version_from_a_task_that_is_done_twice(
    folder, on_spark, monkeypatch
):
    table = folder.path / "sales"
    write_deltalake(table, pa.table({"n": [9], "shop": ["old"], "note": ["x"]}))
    flow = folder.flow(COPY % ("path: t.csv", "path: sales, mode: append"), t="shop,n\nb,2\na,1\n")
    never_here(monkeypatch, delta_write, "_write")
    do = Workers.do
    monkeypatch.setattr(Workers, "do", lambda *given: do(*given) and do(*given))
    result = on_spark(flow)
    assert (str(result.outputs[0]), result.notices) == ("2 rows appended to sales", [])
    assert DeltaTable(table).version() == 1
    folder.flow("nodes: {rows: {type: source, path: sales}}")
    assert folder.rows("rows")[1:] == [["9", "old", "x"], ["2", "b", None], ["1", "a", None]]


def test_postgres_is_read_in_ranges_of_one_snapshot(folder, alike, monkeypatch, same_environment):
    monkeypatch.setattr(postgres_read, "PAGES_IN_A_LOT", 4)
    monkeypatch.setattr(postgres_read, "MOST_SHARES", 2)
    initdb = needs("initdb", "install PostgreSQL's server", *FOLDERS)
    with (
        postgres_server(initdb, "fsync = off") as url,
        closing(psycopg.connect(url, autocommit=True)) as database,
    ):
        database.execute(
            "CREATE TABLE t AS SELECT -n AS n, md5(n::text)::uuid AS id, n * interval '1h' AS took,"
            " CASE n WHEN 1500 THEN 0.125 ELSE 1 END AS amount FROM generate_series(1, 1500) n"
        )
        database.execute(f"ALTER USER owner PASSWORD '{os.environ['SHOP_PASSWORD']}'")
        at = database.info
        folder.write(
            "prepline.toml",
            f'[connections.shop]\ntype = "postgres"\nhost = "{at.host}"\nport = {at.port}\n'
            f'user = "{at.user}"\ndatabase = "{at.dbname}"\npassword_env = "SHOP_PASSWORD"\n',
        )
        files = alike("connection: shop, table: t", never=(postgres_read.PostgresReader, "fetch"))
    lines = files["rows.csv"].splitlines()
    assert (len(lines), lines[-1].rpartition(b",")[2]) == (1501, b"0.125")


@pytest.fixture
def lake(folder, same_environment):
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    folder.write(
        "prepline.toml",
        "".join(
            f'[connections.{name}]\ntype = "s3"\nendpoint = "{endpoint}"\n'
            f'access_key_env = "LAKE_KEY"\nsecret_key_env = "{name.upper()}_SECRET"\n'
            for name in ("lake", "mine")
        ),
    )
    keys = {"aws_access_key_id": "key", "aws_secret_access_key": "any"}
    client = boto3.client("s3", "us-east-1", endpoint_url=endpoint, **keys)
    client.create_bucket(Bucket="spark")
    for number in (1, 2):
        client.put_object(Bucket="spark", Key=f"in/{number}.csv", Body=f"n,v\n{number},a\n")
    yield lambda key: client.get_object(Bucket="spark", Key=key)["Body"].read()
    server.stop()


def test_objects_are_moved_by_the_workers(folder, lake, on_spark, monkeypatch):
    never_here(monkeypatch, s3_store.Store, "download", "upload")
    at = "connection: lake, path: 's3://spark/%s'"
    result = on_spark(folder.flow(COPY % (at % "in/", at % "all.csv")))
    assert (lake("all.csv"), result.notices) == (b"n,v\n1,a\n2,a\n", [])


def test_no_secret_is_sent_so_this_machine_stands_in(folder, lake, on_spark, monkeypatch):
    monkeypatch.setenv("MINE_SECRET", "only-here")
    flow = folder.flow(COPY % ("connection: mine, path: 's3://spark/in/1.csv'", "path: out.csv"))
    (notice,) = on_spark(flow).notices
    assert notice.message.startswith('the cluster could not download "s3://spark/in/1.csv"')
    assert "needs the environment variable MINE_SECRET" in notice.message
    assert folder.read_csv("out.csv") == [["n", "v"], ["1", "a"]]
