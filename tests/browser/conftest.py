"""One server and one browser for all tests. Each test has a folder and a page of its own."""

import itertools
import threading

import pytest
from browsing import Designer, launch_chromium
from playwright.sync_api import expect, sync_playwright
from support import Folder, needs

from prepline.project import Project
from prepline.server.local import LocalServer
from prepline.server.page import build_folder

expect.set_options(timeout=30_000)
_numbers = itertools.count(1)


@pytest.fixture(scope="session")
def browser():
    program = needs("chromium", "install Chromium, and put `chromium` on the PATH")
    assert (build_folder() / "index.html").is_file(), "run `npm run build` in web/ first"
    with sync_playwright() as playwright:
        yield launch_chromium(playwright, program)


@pytest.fixture(scope="session")
def start_server(tmp_path_factory):
    """Starts a server on a project folder."""
    started = []

    def start(root):
        server = LocalServer(Project.at(root), 0, tmp_path_factory.mktemp("trust"))
        thread = threading.Thread(target=server.serve, daemon=True)
        thread.start()
        started.append((server, thread))
        return server

    yield start
    for server, thread in started:
        server.stop()
        thread.join()
        server.studio.close()


@pytest.fixture(scope="session")
def server(start_server, tmp_path_factory):
    return start_server(tmp_path_factory.mktemp("project"))


@pytest.fixture
def folder(server):
    """A folder inside the shared server's project."""
    path = server.studio.project.root / f"case{next(_numbers)}"
    path.mkdir()
    return Folder(path)


@pytest.fixture(scope="session")
def context(browser):
    """Shared, so that the scripts are compiled once."""
    permissions = ["clipboard-read", "clipboard-write"]
    size = {"width": 1600, "height": 1000}
    context = browser.new_context(viewport=size, permissions=permissions, reduced_motion="reduce")
    context.set_default_timeout(30_000)
    return context


@pytest.fixture
def page(context):
    """A script error, or anything that the content security policy blocks, fails the test."""
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.stack or error.message))
    page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    yield page
    if page.url.startswith("http"):
        page.evaluate("localStorage.clear()")
    for opened in context.pages:
        opened.close()
    assert not faults


@pytest.fixture
def designer(page, server, folder):
    return Designer(page, server, folder)
