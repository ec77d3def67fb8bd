"""The memory of a designer that has shown an example's rows and is then left alone."""

import os
import subprocess
import sys

from benchmarks._browser import chromium, new_page
from benchmarks.harness import Bench


def idle_megabytes(bench: Bench) -> float:
    command = [sys.executable, "-m", "prepline", "demo", str(bench.folder), "--no-browser"]
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server,
        chromium() as browser,
    ):
        try:
            address = next(w for line in server.stdout for w in line.split() if "://" in w)
            page = new_page(browser)
            page.goto(f"{address}&flow=contacts.flow.yaml")
            page.locator('[data-card="with_account"]').click()
            page.get_by_text("Exact:").last.wait_for()
            page.wait_for_timeout(3000)
            kilobytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.pid)])
        finally:
            server.terminate()
    return int(kilobytes) * 1024 / 1e6


def run(bench: Bench) -> None:
    idle_megabytes(bench)  # compiles the bytecode that an installation comes with
    print("\nAn idle designer")
    bench.judge("The server's memory", idle_megabytes(bench), 200, " MB")
