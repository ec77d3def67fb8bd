import itertools
import os
from datetime import UTC, datetime
from decimal import Decimal

import boto3
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from moto.server import ThreadedMotoServer
from support import cells

import prepline

SECRET = "s3cr3t-k3y"
_numbers = itertools.count()


@pytest.fixture(scope="module")
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


class Bucket:
    def __init__(self, endpoint):
        self.name = f"bucket-{next(_numbers)}"
        self.client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=endpoint,
            aws_access_key_id="key",
            aws_secret_access_key=SECRET,
        )
        self.client.create_bucket(Bucket=self.name)

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read().decode()

    def at(self, key):
        return f"connection: lake, path: 's3://{self.name}/{key}'"


@pytest.fixture
def bucket(folder, endpoint, monkeypatch):
    """No client may look for keys, or for a server, anywhere else."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": endpoint,
        "AWS_METADATA_ENDPOINT": endpoint,
        "AWS_CONFIG_FILE": str(folder.path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(folder.path / "none"),
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
        "LAKE_KEY": "key",
        "LAKE_SECRET": SECRET,
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    folder.write(
        "prepline.toml",
        f'[connections.lake]\ntype = "s3"\nendpoint = "{endpoint}"\n'
        'access_key_env = "LAKE_KEY"\nsecret_key_env = "LAKE_SECRET"\n',
    )
    return Bucket(endpoint)


def read(folder, where, **options):
    folder.flow(f"nodes: {{rows: {{type: source, {where}}}}}")
    return folder.rows("rows", **options)


def write(folder, where, rows, **options):
    output = f"{{type: output, input: rows, {where}}}"
    flow = folder.flow(f"nodes: {{rows: {{type: source, path: in.csv}}, out: {output}}}")
    folder.write("in.csv", rows)
    return prepline.run(flow, **options)


STEPS = [
    ("mode: overwrite", "id,price\n9,9.99\n", "9|9.99"),
    ("mode: overwrite", "id,price\n1,1.10\n2,2.20\n", "1|1.10\n2|2.20"),
    ("mode: append", "price,id\n3.30,3\n", "1|1.10\n2|2.20\n3|3.30"),
    ("mode: update, keys: [id]", "id,price\n2,0.25\n7,0.75\n", "1|1.10\n2|0.25\n3|3.30"),
    ("mode: delete, keys: [id]", "id\n1\n", "2|0.25\n3|3.30"),
    ("mode: upsert, keys: [id]", "id,price\n3,0.35\n4,4.40\n", "2|0.25\n3|0.35\n4|4.40"),
]


@pytest.mark.parametrize("name", ["local", "t", "t.csv", "t.parquet"])
def test_every_mode(folder, bucket, name):
    where = "path: events" if name == "local" else bucket.at(f"a b/{name}")
    format = "" if "." in name else ", format: delta"
    for mode, rows, expected in STEPS:
        write(folder, f"{where}{format}, {mode}", rows)
        assert read(folder, where) == cells(f"id|price\n{expected}")


def test_a_delta_table_keeps_its_definition(folder):
    path = folder.path / "events"
    schema = pa.schema(
        [pa.field("id", pa.int32(), False), ("day", pa.string()), ("v", pa.decimal128(5, 1))]
    )
    rows = pa.table({"id": [1, 2], "day": ["a b", "c"], "v": [Decimal("1.5"), None]}, schema)
    write_deltalake(path, rows, partition_by=["day"], description="Kept")
    for text, words in [("id,v\n3,1.25\n", "1.25"), ("day\nd\n", "takes no nulls")]:
        with pytest.raises(prepline.PreplineError, match=words):
            write(folder, "path: events, mode: append", text)
    write(folder, "path: events, mode: upsert, keys: [id]", "id,v\n2,2.5\n")
    table = DeltaTable(path)
    assert (table.version(), pa.schema(table.schema().to_arrow())) == (1, schema)
    assert (table.metadata().partition_columns, table.metadata().description) == (["day"], "Kept")
    assert sorted(read(folder, "path: events")[1:]) == cells("1|a b|1.5\n2|c|2.5")


def test_a_delta_table_with_deletion_vectors_is_read(folder):
    path = folder.path / "events"
    features = {"delta.enableDeletionVectors": "true"}
    write_deltalake(path, pa.table({"id": [1, 2, 3], "v": list("abc")}), configuration=features)
    DeltaTable(path).delete("id = 2")
    assert read(folder, "path: events") == cells("id|v\n1|a\n3|c")


def test_a_new_delta_version_is_seen(folder):
    flow = folder.flow("nodes: {rows: {type: source, path: events}}")
    with prepline.Previewer() as previewer:
        for count in (1, 2):
            write_deltalake(folder.path / "events", pa.table({"id": [1]}), mode="append")
            assert previewer.preview(flow, "rows").row_count == count


def test_a_delta_log_reaches_no_other_file(folder):
    write_deltalake(folder.path / "events", pa.table({"id": [1]}))
    (log,) = (folder.path / "events" / "_delta_log").glob("*.json")
    log.write_text(log.read_text().replace('"path":"', '"path":"../'))
    with pytest.raises(prepline.PreplineError, match="outside its folder"):
        read(folder, "path: events")


@pytest.mark.parametrize(
    ("key", "values"),
    [("m/2.csv", "2"), ("m", "12"), ("m/", "12"), ("m/*.csv", "12"), ("**/[13].csv", "13")],
)
def test_objects_folders_and_patterns(folder, bucket, key, values):
    for name in ("m/2.csv", "m/1.csv", "m/old/3.csv", "more/4.csv"):
        bucket.put(name, f"v\n{name[-5]}\n")
    bucket.put("m/_SUCCESS", "")
    bucket.put("m/notes.pdf", "%PDF")
    assert read(folder, bucket.at(key)) == [["v"], *([value] for value in values)]
    assert folder.preview("rows").readings[0].read_at


def test_a_database_file_in_a_bucket_is_read(folder, bucket, sqlite):
    sqlite.do("CREATE TABLE t AS SELECT 1 AS v")
    bucket.put("shop.sqlite", (folder.path / "shop.sqlite").read_bytes())
    assert read(folder, f"{bucket.at('shop.sqlite')}, table: t") == [["v"], ["1"]]


def test_an_object_that_changes_during_a_run_is_not_replaced(folder, bucket):
    bucket.put("t.csv", "v\n1\n")

    def interfere(progress):
        if progress.text == "Committing":
            bucket.put("t.csv", "v\n1\n7\n")

    with pytest.raises(prepline.PreplineError, match="changed by something else"):
        write(folder, f"{bucket.at('t.csv')}, mode: append", "v\n2\n", on_progress=interfere)
    assert bucket.get("t.csv") == "v\n1\n7\n"


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("connection: lake, path: 's3://{}/none.csv'", "no object or folder"),
        ("connection: lake, path: 's3://no-bucket/a.csv'", 'no bucket "no-bucket"'),
        ("connection: lake, path: a.csv", "should be like s3://"),
        (f"connection: lake, path: 's3://key:{SECRET}@{{}}/a.csv'", "no key or password"),
        ("connection: lak, path: 's3://{}/a.csv'", 'Did you mean "lake"'),
        ("path: 's3://{}/a.csv'", "only through a connection"),
    ],
)
def test_wrong_addresses_are_explained(folder, bucket, where, words):
    with pytest.raises(prepline.PreplineError, match=words) as caught:
        read(folder, where.format(bucket.name))
    assert SECRET not in str(caught.value)


def test_keys_are_never_looked_for_elsewhere(folder, bucket, monkeypatch):
    monkeypatch.delenv("LAKE_SECRET")
    with pytest.raises(prepline.PreplineError, match="LAKE_SECRET, which is not set"):
        read(folder, bucket.at("a.csv"))


def test_a_delta_table_keeps_the_order_of_many_rows(folder):
    rows = "".join(f"{n}\n" for n in range(160_000))
    write(folder, "path: events, format: delta", f"id\n{rows}")
    write(folder, "path: events, mode: delete, keys: [id]", "id\n0\n")
    folder.flow("nodes: {rows: {type: source, path: events}}")
    ids = folder.preview("rows", limit=160_000).table["id"].to_pylist()
    assert ids == list(range(1, 160_000))


def test_moments_keep_their_instant_in_any_time_zone(folder):
    flow = folder.flow(
        """
        time_zone: Asia/Kolkata
        nodes:
          rows:
            type: sql
            query: >-
              SELECT due, [due] AS listed, {'due': due} AS nested, MAP {1: due} AS mapped
              FROM (SELECT TIMESTAMPTZ '2025-03-01 09:30:00+00' AS due)
          out: {type: output, input: rows, path: events, format: delta, mode: append}
        """
    )
    prepline.run(flow)
    prepline.run(flow)
    at = datetime(2025, 3, 1, 9, 30, tzinfo=UTC)
    row = {"due": at, "listed": [at], "nested": {"due": at}, "mapped": [(1, at)]}
    assert DeltaTable(folder.path / "events").to_pyarrow_table(engine="datafusion").to_pylist() == [
        row,
        row,
    ]


def test_a_late_wider_value_reaches_a_delta_table_unchanged(folder):
    write(folder, "path: events, format: delta", "qty\n" + "1000000\n" * 150_000 + "2.5\n")
    qty = DeltaTable(folder.path / "events").to_pyarrow_table(engine="datafusion")["qty"]
    assert (len(qty), min(qty.to_pylist())) == (150_001, Decimal("2.5"))
