"""Helpers for tests that use the product as a user would."""

import csv
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import prepline
from prepline.engines.jobs import Job


def needs(program, how_to_get_it, *also_in):
    """The program's path. Without it the test skips, or fails under CI."""
    found = shutil.which(program, path=os.pathsep.join([os.environ["PATH"], *map(str, also_in)]))
    if found:
        return found
    message = f"{program} is not installed: {how_to_get_it}"
    if os.environ.get("CI") == "true":
        pytest.fail(message)
    pytest.skip(message)


def cells(table):
    """`a|b` lines as rows, with ∅ for null."""
    lines = textwrap.dedent(table).strip("\n").split("\n")
    return [[None if cell == "∅" else cell for cell in line.split("|")] for line in lines]


class Statements:
    """An observer that notes the SQL of each query over steps."""

    def __init__(self):
        self.sql = []

    def on_statement(self, statement):
        self.sql.append(statement.sql)

    def on_profile(self, profile):
        pass


def statements_of_a_run(flow):
    seen = Statements()
    with Job(observer=seen).active():
        prepline.run(flow)
    return seen.sql


class Folder:
    """A project folder with one flow, `flow.yaml`."""

    def __init__(self, path):
        self.path = path

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def flow(self, text, **csv_files):
        """Write the flow, and each keyword as NAME.csv."""
        for name, content in csv_files.items():
            self.write(f"{name}.csv", content)
        return prepline.load(self.write("flow.yaml", "prepline: 1\n" + textwrap.dedent(text)))

    def load(self):
        return prepline.load(self.path / "flow.yaml")

    def preview(self, node, scan="all", limit=1000, **variables):
        with prepline.Previewer() as previewer:
            return previewer.preview(self.load(), node, variables=variables, scan=scan, limit=limit)

    def rows(self, node, **options):
        """The header and rows of a preview, as text or None. Compare with `cells`."""
        preview = self.preview(node, **options)
        return [[column.name for column in preview.columns], *preview.text_rows()]

    def refusal(self, node, **options):
        """The message with which a preview is refused."""
        with pytest.raises(prepline.PreplineError) as caught:
            self.preview(node, **options)
        return str(caught.value)

    def read_csv(self, name):
        with (self.path / name).open(encoding="utf-8", newline="") as file:
            return [[cell or None for cell in row] for row in csv.reader(file)]

    def command(self, *arguments, cwd: Path | None = None):
        return subprocess.run(
            [sys.executable, "-m", "prepline", *arguments],
            cwd=cwd or self.path,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
