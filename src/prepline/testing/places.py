"""Where a flow's tests are: `sales.flow.yaml` has `sales.tests/NAME.test.yaml`."""

import re
from contextlib import suppress
from pathlib import Path

from prepline.errors import PreplineError, unknown
from prepline.files import folders_under
from prepline.flow.document import SUFFIX as FLOW_SUFFIX
from prepline.project import Project

SUFFIX = ".test.yaml"
FOLDER_SUFFIX = ".tests"
LONGEST_NAME = 100
_NAME = re.compile(r"\w[\w-]*( [\w-]+)*")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def folder_of(flow_file: Path) -> Path:
    return flow_file.with_name(flow_file.name.removesuffix(FLOW_SUFFIX) + FOLDER_SUFFIX)


def flow_of(folder: Path) -> Path:
    stem = folder.name.removesuffix(FOLDER_SUFFIX)
    return folder.with_name(stem if stem.endswith((".yaml", ".yml")) else stem + FLOW_SUFFIX)


def name_of(test: Path) -> str:
    return test.name.removesuffix(SUFFIX)


def tests_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob(f"*{SUFFIX}") if not path.name.startswith("."))


def tests_of(flow_file: Path, project: Project) -> dict[str, Path]:
    """By name. A link that leads out of the project is refused."""
    found = {name_of(path): path for path in tests_in(folder_of(flow_file))}
    for path in found.values():
        project.resolve(path)
    return found


def named_test(flow_file: Path, name: str, project: Project) -> Path:
    tests = tests_of(flow_file, project)
    if name not in tests:
        raise PreplineError(unknown("test", name, tests))
    return tests[name]


def new_test(flow_file: Path, node: str, name: str | None, project: Project) -> Path:
    """A path that no test has. Without a name, it is called after its node."""
    taken = {other.casefold() for other in tests_of(flow_file, project)}
    if name is None:
        stem = re.sub(r"\W+", "_", node)[: LONGEST_NAME - 10]
        choices = (stem, *(f"{stem}_{number}" for number in range(2, len(taken) + 3)))
        name = next(c for c in choices if c.casefold() not in taken and _is_usable(c))
    elif not _is_usable(name):
        raise PreplineError(
            f'"{name}" cannot name a test. Use up to {LONGEST_NAME} letters, digits, _, - and '
            "single spaces."
        )
    elif name.casefold() in taken:
        raise PreplineError(f'there is a test "{name}" already. Choose another name.')
    path = folder_of(flow_file) / f"{name}{SUFFIX}"
    project.resolve(path)
    return path


def _is_usable(name: str) -> bool:
    is_short = len(name) <= LONGEST_NAME and len(name.encode()) <= 2 * LONGEST_NAME
    return is_short and bool(_NAME.fullmatch(name)) and not _RESERVED_ON_WINDOWS.fullmatch(name)


def tests_under(top: Path) -> list[Path]:
    """Whether or not their flows are there."""
    folders = (folder for folder, _ in folders_under(top) if folder.name.endswith(FOLDER_SUFFIX))
    return [test for folder in folders for test in tests_in(folder)]


def orphans_beside(flow_file: Path) -> list[Path]:
    """The folders of tests whose flow has been renamed, moved or deleted."""
    folders = sorted(flow_file.parent.glob(f"[!.]*{FOLDER_SUFFIX}"))
    return [folder for folder in folders if not flow_of(folder).exists() and tests_in(folder)]


def about_an_orphan(folder: Path) -> str:
    return (
        f'the tests in "{folder.name}" have no flow "{flow_of(folder).name}" beside them. If the '
        "flow was renamed or moved, do the same to that folder."
    )


def adopt(flow_file: Path, orphan: str, project: Project) -> None:
    """Make the tests of a flow that is gone this flow's."""
    orphans = {folder.name: folder for folder in orphans_beside(flow_file)}
    if orphan not in orphans:
        raise PreplineError(unknown("folder of tests", orphan, orphans))
    folder = project.resolve(orphans[orphan])
    moves = {test: new_test(flow_file, "", name_of(test), project) for test in tests_in(folder)}
    try:
        folder_of(flow_file).mkdir(exist_ok=True)
        for old, new in moves.items():
            old.rename(new)
    except OSError as error:
        raise PreplineError(f'cannot move the tests in "{orphan}": {error.strerror}.') from None
    _remove_if_empty(folder)


def delete_test(flow_file: Path, name: str, project: Project) -> None:
    path = named_test(flow_file, name, project)
    try:
        path.unlink()
    except OSError as error:
        raise PreplineError(f'cannot delete the test "{name}": {error.strerror}.') from None
    _remove_if_empty(path.parent)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
