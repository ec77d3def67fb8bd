"""The example flows, and copying them to a folder with the data that they read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from prepline.errors import PreplineError, unknown
from prepline.examples import generate
from prepline.files import replace_text
from prepline.flow.document import SUFFIX, load

FLOWS = Path(__file__).parent / "flows"
DATA_FOLDER = "generated-data"


@dataclass(frozen=True)
class Example:
    name: str
    title: str
    description: str
    file_name: str


@cache
def list_examples() -> list[Example]:
    flows = {path.name: load(path) for path in sorted(FLOWS.glob(f"*{SUFFIX}"))}
    return [
        Example(name.removesuffix(SUFFIX), flow.name, flow.header.description or "", name)
        for name, flow in flows.items()
    ]


def copy_examples(folder: Path, names: Iterable[str] | None = None) -> list[Path]:
    """Copy these examples, or all, and give their paths. A file that is there already is kept."""
    files = {example.name: example.file_name for example in list_examples()}
    chosen = list(files if names is None else names)
    for name in chosen:
        if name not in files:
            raise PreplineError(unknown("example", name, files))
    for name, make in generate.FILES.items():
        _add(folder / DATA_FOLDER / name, make)
    for name in chosen:
        _add(folder / files[name], partial((FLOWS / files[name]).read_text, encoding="utf-8"))
    return [folder / files[name] for name in chosen]


def _add(path: Path, make: Callable[[], str]) -> None:
    if not (path.is_symlink() or path.exists()):
        replace_text(path, make())
