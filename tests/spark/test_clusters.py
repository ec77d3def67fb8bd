"""`prepline run` on a standalone master with two workers, and through Spark Connect."""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyspark
import pytest
from support import needs

import prepline

HERE = "127.0.0.1"
HOME = Path(pyspark.__file__).parent
FLOW = """
    nodes:
      orders: {type: source, path: orders}
      regions: {type: source, path: regions.csv}
      placed: {type: join, left: orders, right: regions, keys: [{left: shop, right: shop}]}
      totals:
        type: aggregate
        input: placed
        group_by: [region]
        measures:
          - {name: total, function: sum, column: amount}
          - {name: first, function: first, column: amount}
      ranked: {type: sort, input: totals, by: [{column: total, descending: true}]}
      out: {type: output, input: ranked, path: out/totals.csv}
    """
TOTALS = [["region", "total", "first"], ["South", "40.40", "0.20"], ["North", "36.40", "0.10"]]


@pytest.fixture
def flow(folder):
    for number in range(4):
        folder.write(f"orders/{number}.csv", f"shop,amount\n1,{number * 6}.10\n2,{number}.20\n")
    folder.write("orders/4.csv", "shop,amount\n2,33.60\n")
    return folder.flow(FLOW, regions="shop,region\n1,North\n2,South\n")


def free_port():
    with socket.create_server((HERE, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def java(folder, name, main, *arguments, until, **settings):
    """Runs a class of Spark's, and waits for these words in its log."""
    log, home = folder / f"{name}.log", folder / name
    home.mkdir()
    options = [f"-D{key}={value}" for key, value in settings.items()]
    command = [needs("java", "install Java 17 or later"), "-cp", HOME / "jars" / "*", *options]
    command += [
        "-Xmx700m",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-Dspark.ui.enabled=false",
    ]
    command += [f"--add-opens=java.base/{p}=ALL-UNNAMED" for p in ("java.nio", "sun.nio.ch")]
    names = {"SPARK_HOME": HOME, "SPARK_LOCAL_IP": HERE, "SPARK_SCALA_VERSION": "2.13"}
    names |= {"SPARK_LOCAL_DIRS": home}
    with log.open("wb") as file:
        process = subprocess.Popen(
            [*command, main, *map(str, arguments)],
            cwd=home,
            env=os.environ | {key: str(value) for key, value in names.items()},
            stdout=file,
            stderr=file,
        )
    try:
        deadline = time.monotonic() + 300
        while until not in log.read_text(errors="replace"):
            assert process.poll() is None, log.read_text(errors="replace")
            assert time.monotonic() < deadline, log.read_text(errors="replace")
            time.sleep(0.1)
        yield
    finally:
        process.terminate()
        process.wait(60)


def test_a_standalone_master_with_two_workers(folder, flow, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    folder.flow(FLOW + "  by_a_worker: {type: output, input: regions, path: regions.jsonl}")
    servers, port = tmp_path_factory.mktemp("cluster"), free_port()
    master, deploy = f"spark://{HERE}:{port}", "org.apache.spark.deploy"
    folder.write(
        "prepline.toml",
        f"""
        [spark]
        master = "{master}"
        [spark.conf]
        "spark.driver.host" = "{HERE}"
        "spark.driver.bindAddress" = "{HERE}"
        "spark.driver.extraJavaOptions" = "-XX:TieredStopAtLevel=1"
        "spark.executor.extraJavaOptions" = "-XX:TieredStopAtLevel=1"
        "spark.executor.memory" = "512m"
        "spark.cores.max" = 2
        "spark.scheduler.minRegisteredResourcesRatio" = 1
        "spark.scheduler.maxRegisteredResourcesWaitingTime" = "300s"
        """,
    )
    local = ("--host", HERE, "--webui-port", 0)
    with ExitStack() as stack:
        main, no_rest = f"{deploy}.master.Master", {"spark.master.rest.enabled": "false"}
        stack.enter_context(
            java(servers, "master", main, *local, "--port", port, until="ALIVE", **no_rest)
        )
        for name in ("one", "two"):
            size = ("--cores", 1, "--memory", "1g", "--work-dir", servers / name)
            main, ready = f"{deploy}.worker.Worker", "Successfully registered"
            stack.enter_context(java(servers, name, main, *local, *size, master, until=ready))
        done = folder.command("run", "flow.yaml", "--engine", "spark")
    assert (done.returncode, done.stderr) == (0, "")
    assert folder.read_csv("out/totals.csv") == TOTALS
    assert (folder.path / "regions.jsonl").read_text().startswith('{"shop":1,"region":"North"}\n')
    for name in ("one", "two"):
        (log,) = (servers / name).glob("app-*/*/stderr")
        assert "Finished task" in log.read_text(errors="replace")
    assert [path.name for path in folder.path.rglob(".*")] == []


def test_spark_connect(folder, flow, tmp_path_factory):
    port = free_port()
    settings = {
        "spark.master": "local[2]",
        "spark.app.name": "server",
        "spark.driver.host": HERE,
        "spark.connect.grpc.binding.address": HERE,
        "spark.connect.grpc.binding.port": port,
    }
    main = "org.apache.spark.sql.connect.service.SparkConnectServer"
    servers = tmp_path_factory.mktemp("connect")
    with java(servers, "server", main, until="Spark Connect server started", **settings):
        done = folder.command("run", "flow.yaml", "--master", f"sc://{HERE}:{port}")
    assert (done.returncode, done.stderr) == (0, "")
    assert folder.read_csv("out/totals.csv") == TOTALS
    assert [path.name for path in folder.path.rglob(".*")] == []
    prepline.run(flow)
    assert folder.read_csv("out/totals.csv") == TOTALS
