"""A Spark session for one run: quiet, interruptible, and gone when the run is."""

import logging
import os
import re
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from prepline.engines.jobs import current_job
from prepline.engines.spark.cluster import Cluster
from prepline.engines.spark.dialect import SETTINGS
from prepline.errors import Cancelled, PreplineError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

SECONDS_BETWEEN_INTERRUPTS = 0.2
SECONDS_TO_EXIT = 10
SECONDS_TO_SEE_TASKS = 10
# Below this, compiling hot code well takes longer than it saves.
MOST_BYTES_WITH_A_QUICK_START = 32_000_000
BYTES_IN_A_PARTITION = 32 << 20
_PARTITIONS = "spark.sql.shuffle.partitions"
_SPLIT = str(64 << 20)
FILE_SETTINGS = {
    # Each task reads one piece of one file, so that a row's number in its task tells its place.
    "spark.sql.files.maxPartitionBytes": _SPLIT,
    "spark.sql.files.openCostInBytes": _SPLIT,
    "spark.sql.files.maxPartitionNum": str(2**31 - 1),
    "spark.sql.files.maxRecordsPerFile": "0",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    **{
        f"spark.sql.parquet.{kind}RebaseModeIn{way}": "CORRECTED"
        for kind in ("datetime", "int96")
        for way in ("Read", "Write")
    },
}
# Java never compiles a larger method, and a CSV file's checks make one. Spark then divides it.
_FOR_SPEED = {"spark.sql.codegen.hugeMethodLimit": "8000"}
_WRAPPERS = ("TASK_WRITE_FAILED", "STAGE_MATERIALIZATION", "FAILED_READ_FILE.NO_HINT")
_ONE_JVM = threading.Lock()  # PySpark has room for one in a process


class SparkError(PreplineError):
    """Spark refused a query, or failed while running it."""

    def __init__(self, details: str) -> None:
        found = re.findall(r"\[([A-Z_.]{6,})\] (.*?)(?: SQLSTATE|\n\s*at |$)", details, re.DOTALL)
        causes = [cause for cause in found if not cause[0].startswith(_WRAPPERS)] or found
        plain = "Spark failed: " + details.partition("\n\tat ")[0]
        condition, message = causes[0] if causes else ("", plain)
        self.condition: str = condition  # none where Spark itself is in trouble
        # The last line of what a worker's Python raised, or why it did not start.
        raised = re.split(r"[\w.]*(?:Error|Exception): ", details.partition("\n\tat ")[0])
        self.last_words: str = raised[-1].strip().partition("\n")[0][:300]
        # Its advice is about Spark's own SQL and settings.
        message = re.split(r" (?:Use [`']try_|If necessary set)", message)[0]
        super().__init__(" ".join(message.split())[:600])


def launch_settings(cluster: Cluster, folder: Path, size: int) -> dict[str, str]:
    """For a driver that starts here, and reads about `size` bytes."""
    java = "-Xss16m -XX:+UseParallelGC"
    settings = {
        "spark.master": cluster.master or "local[*]",
        "spark.app.name": "Prepline",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": (folder / "warehouse").as_uri(),
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.driver.memory": "4g",
    }
    if cluster.is_local:
        java += " -XX:TieredStopAtLevel=1" * (size < MOST_BYTES_WITH_A_QUICK_START)
        settings |= {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.local.dir": str(folder),
            "spark.executorEnv.TMPDIR": str(folder),
            _PARTITIONS: str(max(os.cpu_count() or 1, size // BYTES_IN_A_PARTITION)),
        }
    return settings | {"spark.driver.defaultJavaOptions": java} | cluster.conf


class Session:
    """It starts when it is first used, so that a flow's own problems are reported at once."""

    def __init__(self, cluster: Cluster, scratch: Path) -> None:
        self.cluster, self._scratch = cluster, scratch
        self.expected_bytes = MOST_BYTES_WITH_A_QUICK_START
        self._spark: SparkSession | None = None
        self._usual_partitions, self._sized_for = 0, -1
        self._starting = threading.Lock()
        self._closing = ExitStack()
        self._has_tasks = threading.Event()  # set whenever a Connect server reports some

    @property
    def has_started(self) -> bool:
        return self._spark is not None

    def close(self) -> None:
        self._closing.close()

    @contextmanager
    def working(self) -> Iterator["SparkSession"]:
        """Cancelling the current job interrupts what is done inside."""
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException

        job, wakes, is_done = current_job(), threading.Event(), threading.Event()
        tag = f"prepline-{os.urandom(8).hex()}"

        def interrupt(spark: "SparkSession") -> None:
            wakes.wait()
            if self.cluster.is_connect and not is_done.is_set():
                # A server cancels only once, and misses a stage that it is just about to start.
                self._has_tasks.clear()
                self._has_tasks.wait(SECONDS_TO_SEE_TASKS)
            while not is_done.wait(SECONDS_BETWEEN_INTERRUPTS):
                with suppress(Py4JError, PySparkException, ConnectionError):
                    if self.cluster.is_connect:
                        spark.interruptAll()  # the session is this run's alone
                    else:  # where a session's own interrupt misses a write
                        spark.sparkContext.cancelJobsWithTag(tag)

        try:
            job.check()
            with self._starting:
                spark = self._spark = self._spark or self._start()
                self._fit_partitions(spark)
            threading.Thread(target=interrupt, args=[spark], daemon=True).start()
            with job.task(wakes.set), ExitStack() as tags:
                if not self.cluster.is_connect:
                    spark.sparkContext.addJobTag(tag)
                    tags.callback(spark.sparkContext.removeJobTag, tag)
                yield spark
        except (Py4JError, PySparkException, ConnectionError) as error:
            if job.is_cancelled:
                raise Cancelled from None
            raise SparkError(str(error)) from None
        finally:
            is_done.set()
            wakes.set()

    def _start(self) -> "SparkSession":
        from pyspark.logger import PySparkLogger

        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
            PySparkLogger.getLogger(name).disabled = True  # they repeat each error, with its stack
        logging.getLogger("py4j").setLevel(logging.CRITICAL)
        logging.getLogger().addFilter(_is_not_from_py4j)
        self.cluster.require_an_answer()
        spark = self._connected() if self.cluster.is_connect else self._driven_from_here()
        given = {**self.cluster.conf} if self.cluster.is_connect else {}
        given |= {key: self.cluster.conf.get(key, value) for key, value in _FOR_SPEED.items()}
        for key, value in (given | SETTINGS | FILE_SETTINGS).items():
            spark.conf.set(key, value)
        self._usual_partitions = int(spark.conf.get(_PARTITIONS) or 1)
        return spark

    def _fit_partitions(self, spark: "SparkSession") -> None:
        """Opening a source may have started Spark, before the size of all of them was known."""
        size, count = self.expected_bytes, self._usual_partitions
        if size == self._sized_for or _PARTITIONS in self.cluster.conf:
            return
        if size < MOST_BYTES_WITH_A_QUICK_START:
            count = min(count, 8)
        elif self.cluster.is_local:
            count = max(count, size // BYTES_IN_A_PARTITION)
        spark.conf.set(_PARTITIONS, str(count))
        self._sized_for = size

    def _connected(self) -> "SparkSession":
        from pyspark.sql.connect.session import SparkSession as Remote

        spark = Remote(self.cluster.master or "")
        spark.client.set_retry_policies([_few_retries()])
        spark.registerProgressHandler(self._on_progress)  # type: ignore[arg-type]
        self._closing.callback(spark.stop)
        return cast("SparkSession", spark)

    def _on_progress(self, *_: Any, **report: Any) -> None:
        if report["inflight_tasks"]:
            self._has_tasks.set()

    def _driven_from_here(self) -> "SparkSession":
        from pyspark import SparkConf, SparkContext
        from pyspark.errors import PySparkRuntimeError
        from pyspark.java_gateway import launch_gateway
        from pyspark.sql import SparkSession

        while not _ONE_JVM.acquire(timeout=SECONDS_BETWEEN_INTERRUPTS):
            current_job().check()
        self._closing.callback(_ONE_JVM.release)
        if SparkContext._gateway:
            if self.cluster.master or not SparkContext._active_spark_context:
                raise PreplineError(
                    "this program has started Spark already, and can have no other. Run with no "
                    "master while its session is open."
                )
            return SparkSession.builder.getOrCreate().newSession()  # with settings of its own
        settings = launch_settings(self.cluster, self._scratch, self.expected_bytes)
        conf, log = SparkConf(loadDefaults=False).setAll([*settings.items()]), self._scratch / "log"
        try:
            with log.open("wb") as file:
                gateway = launch_gateway(conf, {"stdout": file, "stderr": file})  # type: ignore[no-untyped-call]
        except PySparkRuntimeError:
            said = log.read_text(errors="replace").partition("\n\tat ")[0].split()
            raise PreplineError(
                f"Spark did not start: {' '.join(said)[-400:]} It needs Java 17 or later."
            ) from None
        self._closing.callback(_end, gateway)
        current_job().check()
        with current_job().task(gateway.proc.stdin.close):
            context = SparkContext(gateway=gateway, conf=conf)
            if self.cluster.is_local and "PYSPARK_PYTHON" not in os.environ:
                context.pythonExec = sys.executable
            return SparkSession(context)


def _is_not_from_py4j(record: logging.LogRecord) -> bool:
    """When the JVM dies, it logs a traceback to the root logger."""
    return "py4j" not in record.pathname


def _few_retries() -> Any:
    """By default, a server that has gone is tried for ten minutes."""
    from pyspark.sql.connect.client.retries import DefaultPolicy

    return DefaultPolicy(max_retries=8, max_backoff=5000)


def _end(gateway: Any) -> None:
    """PySpark would keep the JVM, and its memory, for as long as this process lives."""
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    context = SparkContext._active_spark_context
    if listener := getattr(context, "_accumulatorServer", None):
        listener.handle_error = lambda *_: None  # it would print a traceback when the JVM hangs up
    gateway.close()
    gateway.proc.stdin.close()  # on which it stops its context, and exits
    if context:
        context._jsc = None  # which leaves only Python's half to stop, in the meantime
        context.stop()
    try:
        gateway.proc.wait(SECONDS_TO_EXIT)
    except subprocess.TimeoutExpired:
        gateway.proc.kill()
    SparkContext._gateway = SparkContext._jvm = SparkContext._active_spark_context = None
    SparkSession._instantiatedSession = SparkSession._activeSession = None
