import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def test_every_dependency_is_pinned_within_its_range():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    groups = [
        settings["project"]["dependencies"],
        *settings["project"]["optional-dependencies"].values(),
        *settings["dependency-groups"].values(),
    ]
    pins = list(map(Requirement, (ROOT / "constraints.txt").read_text("utf-8").splitlines()))
    unpinned = [
        str(wanted)
        for group in groups
        for wanted in map(Requirement, group)
        if wanted.name != "prepline"
        and not any(
            pin.name == canonicalize_name(wanted.name)
            and str(pin.specifier).removeprefix("==") in wanted.specifier
            for pin in pins
        )
    ]
    assert not unpinned, "Run: make lock"


@pytest.mark.parametrize(
    ("name", "address"), [("constraints.txt", "://"), ("web/package-lock.json", '"resolved"')]
)
def test_a_lock_file_holds_no_download_address(name, address):
    assert (ROOT / name).read_text("utf-8").count(address) == 0
