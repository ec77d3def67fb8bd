"""The examples in the docs hold: tutorials run from top to bottom, and the rest are well formed."""

import ast
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import prepline
from prepline.cli import prepline as commands
from prepline.examples import copy_examples
from prepline.flow.node import read_node
from prepline.operators.registry import all_operators

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIALS = ["getting-started.md", "previews.md", "variables.md", "results.md"]
FENCE = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    found = FENCE.findall(page.read_text(encoding="utf-8"))
    return [block for block in found if not languages or block[0] in languages]


@pytest.mark.parametrize("name", TUTORIALS)
def test_a_tutorial_works_as_written(folder, name):
    copy_examples(folder.path)
    steps = 0
    for language, info, text in blocks(ROOT / "docs" / name):
        if title := re.search(r'title="(.+)"', info):
            folder.write(title[1], text)
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], cwd=folder.path, check=True)
            steps += 1
        elif language == "console":
            for line, shown in re.findall(r"^\$ prepline (.*)\n((?:[^$].*\n)*)", text, re.M):
                done = folder.command(*shlex.split(line))
                assert done.returncode == 0, done.stderr
                assert done.stdout == shown or not shown
                steps += 1
    assert steps


@every_page
def test_flows_and_nodes_are_valid(folder, page):
    for _, _, text in blocks(page, "yaml"):
        data = prepline.load(folder.write("x.yaml", _as_flow(text))).data["nodes"]
        nodes = {"it": data} if isinstance(data.get("type"), str) else data
        for name, settings in nodes.items():
            if isinstance(settings, dict) and settings.get("type") in all_operators():
                assert not read_node(name, settings).problems, text
        if text.startswith("prepline:"):
            flow = prepline.load(folder.path / "x.yaml")
            assert not flow.header_problems
            assert not any(map(flow.problems_of, flow.nodes))


def _as_flow(text):
    if text.startswith("prepline:"):
        return text
    return "prepline: 1\nnodes:\n" + "".join(f"  {line}\n" for line in text.splitlines())


@every_page
def test_commands_and_their_options_exist(page):
    for _, _, text in blocks(page, "sh", "console"):
        for line in re.findall(r"^(?:\$ )?prepline (.*)", text.replace("\\\n", " "), re.M):
            name, *words = shlex.split(line, comments=True)
            command = commands.get_command(None, name)
            assert command, line
            parts = [command, *getattr(command, "commands", {}).values()]
            known = {o for part in parts for p in part.params for o in p.opts + p.secondary_opts}
            assert {word.partition("=")[0] for word in words if word[:2] == "--"} <= known, line


@every_page
def test_python_imports_resolve_and_settings_parse(page):
    for _, _, text in blocks(page, "python"):
        imports = [s for s in ast.parse(text).body if isinstance(s, ast.Import | ast.ImportFrom)]
        exec(compile(ast.Module(imports, []), page.name, "exec"), {})
        for name in re.findall(r"\bprepline\.(\w+)\(", text):
            assert hasattr(prepline, name)
    for _, _, text in blocks(page, "toml"):
        assert tomllib.loads(text)


@every_page
def test_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{path}#{anchor}"
