"""Visual data preparation with instant previews that say how true they are."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prepline.errors import PreplineError as PreplineError
    from prepline.flow.document import Flow as Flow
    from prepline.flow.document import load as load
    from prepline.plan.check import check as check
    from prepline.preview.answer import Preview as Preview
    from prepline.preview.previewer import Previewer as Previewer
    from prepline.runs.run import run as run

# Imported on first use, so that `prepline --help` loads no engine.
_HOMES = {
    "PreplineError": "errors",
    "Flow": "flow.document",
    "load": "flow.document",
    "check": "plan.check",
    "Preview": "preview.answer",
    "Previewer": "preview.previewer",
    "run": "runs.run",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'prepline' has no attribute {name!r}")
    return getattr(import_module(f"prepline.{_HOMES[name]}"), name)
