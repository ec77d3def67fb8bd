"""The designer in Chromium, for the benchmarks that measure the page."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.harness import Failed
from prepline.project import Project
from prepline.server.local import LocalServer
from tests.browsing import launch_chromium


@contextmanager
def chromium() -> Iterator[Browser]:
    if not (program := shutil.which("chromium")):
        raise Failed("install Chromium, and put `chromium` on the PATH")
    with sync_playwright() as playwright:
        yield launch_chromium(playwright, program)


@contextmanager
def designer(folder: Path) -> Iterator[tuple[LocalServer, Browser]]:
    server = LocalServer(Project.at(folder), port=0)
    thread = threading.Thread(target=server.serve)
    thread.start()
    try:
        with chromium() as browser:
            yield server, browser
    finally:
        server.stop()
        thread.join()
        server.studio.close()


def new_page(browser: Browser) -> Page:
    """With nothing in its cache."""
    return browser.new_page(viewport={"width": 1600, "height": 1000})
