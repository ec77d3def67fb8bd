import pytest
from producing import PROMPT

from prepline.project import Project
from prepline.runs.production.service import Production
from prepline.runs.state import State


@pytest.fixture
def production(folder, monkeypatch):
    """Nothing starts until it is entered."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder.write("prepline.toml", PROMPT)
    return Production(Project.at(folder.path), State(folder.path))
