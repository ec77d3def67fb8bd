from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import prepline

SCHEMA = pa.schema(
    [
        pa.field("id", pa.int16(), nullable=False),
        ("price", pa.decimal128(5, 2)),
        ("seen", pa.timestamp("ms")),
        ("kind", pa.dictionary(pa.int32(), pa.string())),
        ("exact", pa.timestamp("ns", "UTC")),
        ("address", pa.struct([("city", pa.string())])),
        ("later", pa.null()),
    ],
    metadata={"owner": "finance"},
)


@pytest.fixture
def path(folder):
    columns = {
        "id": [1, 2, 3],
        "price": [Decimal("1.00")] * 3,
        "seen": [None] * 3,
        "kind": ["a", "b", "a"],
        "exact": [1_700_000_000_123_456_789] * 3,
        "address": [{"city": "Oslo"}] * 3,
        "later": [None] * 3,
    }
    path = folder.path / "t.parquet"
    pq.write_table(pa.table(columns, SCHEMA), path, compression="zstd", row_group_size=2)
    return path


def test_a_change_keeps_the_schema_and_all_else(writing, path):
    before = pq.read_table(path)
    writing.run("id,price,kind\n3,2.5,z\n4,7,y\n", "path: t.parquet, mode: upsert, keys: [id]")
    after = pq.read_table(path)
    assert after.schema.equals(SCHEMA, check_metadata=True)
    assert pq.read_metadata(path).row_group(0).column(0).compression == "ZSTD"
    assert after["price"].to_pylist() == [1, 1, Decimal("2.5"), 7]
    assert after["kind"].to_pylist() == ["a", "b", "z", "y"]
    assert after.select(["exact", "address"])[:3] == before.select(["exact", "address"])


def computed(folder, value, settings=""):
    return folder.flow(
        f"""
        nodes:
          src: {{type: source, path: a.csv}}
          made: {{type: formula, input: src, columns: {{v: "{value}"}}}}
          out: {{type: output, input: made, path: new.parquet, {settings}}}
        """,
        a="id\n1\n",
    )


@pytest.mark.parametrize(
    "value",
    [
        "[CAST('9007199254740993' AS HUGEINT)]",
        "CAST('59c4c6d9-85cc-4b16-9f6a-3eef13f87ce3' AS UUID)",
        "CAST('2025-03-01 09:30:00.123456789' AS TIMESTAMP_NS)",
        "CAST('2025-03-01 09:30:00+02' AS TIMESTAMPTZ)",
        "CAST('09:30:00.000001' AS TIME)",
        "['a', NULL]",
        "to_json([1])",
    ],
)
def test_a_value_survives_being_written_and_appended(writing, value):
    flow = computed(writing.folder, value, "mode: append")
    header, row = writing.folder.rows("made")
    for _ in range(2):
        prepline.run(flow)
    assert writing.read("new.parquet") == [header, row, row]


@pytest.mark.parametrize("value", ["to_microseconds(id)", "to_days(-id)"])
def test_an_interval_that_parquet_lacks_is_refused(folder, value):
    with pytest.raises(prepline.PreplineError, match='column "v"'):
        prepline.run(computed(folder, value))


def test_a_type_that_a_copy_would_lose_is_refused(writing):
    prepline.run(computed(writing.folder, "to_days(id)"))
    assert "INTERVAL" in writing.refusal("id\n2\n", "path: new.parquet, mode: append")


def test_a_column_that_had_no_nulls_at_first_can_get_some(writing):
    for given in ("id,a\n1,x\n", "id,a\n2,\n"):
        writing.run(given, "path: new.parquet, mode: upsert, keys: [id]")
    assert writing.read("new.parquet")[1:] == [["1", "x"], ["2", None]]


def test_a_column_with_no_type_takes_one(writing, path):
    writing.run("id,later\n1,2025-03-01 09:30:00Z\n", "path: t.parquet, mode: update, keys: [id]")
    assert pq.read_table(path)["later"][0].as_py() == datetime(2025, 3, 1, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("id,price\n4,2.755\n", ["price", "2.755"]),
        ("id,price\n4,1000\n", ["price", "1000"]),
        ("id\n40000\n", ["id", "40000"]),
        ("id\n00420\n", ["id", "00420"]),
        ("id,seen\n4,2025-03-01 09:30:00.1234\n", ["seen", ".1234"]),
        ("price\n1\n", ["id", "needs a value"]),
    ],
)
def test_what_the_schema_would_change_is_refused(writing, path, given, words):
    message = writing.refusal(given, "path: t.parquet, mode: append")
    assert all(word in message for word in words), message
