"""A private PostgreSQL server on the loopback address, for benchmarks and tests."""

import getpass
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FOLDERS = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)


@contextmanager
def postgres_server(initdb: str, *settings: str) -> Iterator[str]:
    """Gives its URL. The server and its data are gone afterwards."""
    programs = Path(initdb).resolve().parent
    user = "nobody" if getpass.getuser() == "root" else None  # it refuses to run as root
    password = secrets.token_hex(12)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="postgres-") as name:
        folder, data = Path(name), str(Path(name, "data"))
        (folder / "password").write_text(password)
        if user:
            shutil.chown(folder, user)
            shutil.chown(folder / "password", user)

        def call(program: str, *arguments: str) -> None:
            command = [programs / program, "-D", data, *arguments]
            environment = os.environ | {"LC_ALL": "C"}
            subprocess.run(
                command,
                user=user,
                cwd=folder,
                env=environment,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        call("initdb", "-U", "owner", "--pwfile=password", "-A", "password", "-E", "UTF8", "-N")
        lines = ["listen_addresses = '127.0.0.1'", f"port = {port}", "unix_socket_directories = ''"]
        with Path(data, "postgresql.conf").open("a") as file:
            file.write("\n".join([*lines, *settings, ""]))
        call("pg_ctl", "start", "--wait", "-l", "log")
        try:
            yield f"postgresql://owner:{password}@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "--wait", "-m", "immediate")
