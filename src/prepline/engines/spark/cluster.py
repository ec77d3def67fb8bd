"""Where Spark runs, and whether it can be had. Nothing here loads PySpark."""

import os
import re
import shutil
import socket
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from prepline.errors import PreplineError, missing_extra
from prepline.project import SETTINGS_FILE, Project
from prepline.settings import Model, as_written

SECONDS_TO_ANSWER = 10
_USUAL_PORTS = {"spark": 7077, "sc": 15002}
_MASTER = re.compile(r"local(\[(\*|[1-9]\d*)(,\d+)?\])?|yarn|(spark|sc|k8s)://\S+")


class Cluster(Model):
    """The table `[spark]` of the settings file."""

    master: str | None = Field(None, description="A master or a Spark Connect address.")
    conf: dict[str, Annotated[str, BeforeValidator(as_written)]] = Field(
        {}, description="Spark's own settings."
    )

    @property
    def is_connect(self) -> bool:
        return (self.master or "").startswith("sc://")

    @property
    def is_local(self) -> bool:
        return (self.master or "local").startswith("local")

    @property
    def shown(self) -> str:
        """A Connect address may end in a token."""
        return (self.master or "local").partition(";")[0].rstrip("/")

    def problem(self) -> PreplineError | None:
        """What this machine lacks."""
        if not find_spec("pyspark") or (self.is_connect and not find_spec("grpc")):
            return missing_extra("spark", "the engine spark")
        home = os.environ.get("JAVA_HOME")
        if self.is_connect or shutil.which("java", path=home and Path(home, "bin")):
            return None
        where = f' in JAVA_HOME ("{home}")' if home else ""
        return PreplineError(
            f"the engine spark needs Java 17 or later, and there is none{where}. Install it and "
            "set JAVA_HOME, or give a Spark Connect address (sc://HOST) as the master."
        )

    def require_an_answer(self) -> None:
        """Spark itself would go on trying for minutes."""
        scheme, _, listed = self.shown.partition("://")
        if scheme not in _USUAL_PORTS:
            return
        for address in listed.split(","):
            host, port, *_ = *re.split(r":(?=\d{1,5}$)", address), _USUAL_PORTS[scheme]
            try:
                socket.create_connection(
                    (str(host).strip("[]"), int(port)), SECONDS_TO_ANSWER
                ).close()
                return
            except (OSError, OverflowError, UnicodeError) as error:
                cause = getattr(error, "strerror", None) or error
        raise PreplineError(
            f"Spark does not answer at {self.shown} ({cause}). Start it, or correct the master."
        )


def cluster_of(project: Project, master: str | None = None) -> Cluster:
    cluster = project.section("spark", Cluster)
    cluster = cluster.model_copy(update={"master": master}) if master else cluster
    if cluster.master and not _MASTER.fullmatch(cluster.master):
        raise PreplineError(
            f'"{cluster.shown}" is no Spark master. Write local, local[4], spark://HOST:7077, '
            "sc://HOST:15002, yarn or k8s://ADDRESS.",
            setting="master" if master else f"{SETTINGS_FILE}: spark.master",
        )
    return cluster
