"""One Spark for all these tests. PREPLINE_TEST_SPARK may name a Spark Connect server to use."""

import csv
import os
import sys

import pytest
from support import needs

import prepline
from prepline.engines.spark.cluster import Cluster
from prepline.engines.spark.session import launch_settings

ADDRESS = os.environ.get("PREPLINE_TEST_SPARK")
FOR_THE_WORKERS = {
    "SHOP_PASSWORD": "pa55",
    "LAKE_KEY": "key",
    "LAKE_SECRET": "s3cr3t-k3y",
    # No client may look for keys, or for a server, anywhere else.
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """While it lives, a run with no master of its own takes a new session of it."""
    from pyspark.sql import SparkSession

    needs("java", "install Java 17 or later")
    settings = launch_settings(Cluster(master="local[2]"), tmp_path_factory.mktemp("spark"), 0)
    settings |= {f"spark.executorEnv.{name}": value for name, value in FOR_THE_WORKERS.items()}
    builder = SparkSession.builder
    session = (builder.remote(ADDRESS) if ADDRESS else builder.config(map=settings)).getOrCreate()
    if not ADDRESS:
        session.sparkContext.pythonExec = sys.executable
    yield session
    session.stop()


@pytest.fixture
def on_spark(spark):
    return lambda flow, variables=None, **options: prepline.run(
        flow, variables, engine="spark", master=ADDRESS, **options
    )


@pytest.fixture
def same_environment(monkeypatch):
    for name, value in FOR_THE_WORKERS.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def both(on_spark):
    """What a flow writes to a file on DuckDB and on Spark, and the result of the second."""

    def run(flow, name="out.csv", read=lambda path: path.read_bytes()):
        path = flow.folder / name
        before = path.read_bytes() if path.exists() else None
        prepline.run(flow)
        expected = read(path)
        path.write_bytes(before) if before else path.unlink()
        result = on_spark(flow)
        return expected, read(path), result

    return run


@pytest.fixture
def rows():
    def read(path):
        with path.open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))

    return read
