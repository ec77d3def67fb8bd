"""Visual data preparation with instant previews that say how true they are."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prepline.errors import PreplineError as PreplineError
    from prepline.exporting.script import export_sql as export_sql
    from prepline.flow.document import Flow as Flow
    from prepline.flow.document import load as load
    from prepline.plan.check import check as check
    from prepline.preview.answer import Preview as Preview
    from prepline.preview.compare import compare as compare
    from prepline.preview.compare import compare_nodes as compare_nodes
    from prepline.preview.compare.answer import Comparison as Comparison
    from prepline.preview.lineage import lineage as lineage
    from prepline.preview.previewer import Previewer as Previewer
    from prepline.preview.trace import trace as trace
    from prepline.preview.trace.answer import Trace as Trace
    from prepline.runs.run import run as run
    from prepline.testing.pinning import pin_test as pin_test
    from prepline.testing.running import run_tests as run_tests

# Imported on first use, so that `prepline --help` loads no engine.
_HOMES = {
    "PreplineError": "errors",
    "Flow": "flow.document",
    "load": "flow.document",
    "check": "plan.check",
    "Preview": "preview.answer",
    "Previewer": "preview.previewer",
    "run": "runs.run",
    "compare": "preview.compare",
    "compare_nodes": "preview.compare",
    "Comparison": "preview.compare.answer",
    "trace": "preview.trace",
    "Trace": "preview.trace.answer",
    "lineage": "preview.lineage",
    "export_sql": "exporting.script",
    "pin_test": "testing.pinning",
    "run_tests": "testing.running",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'prepline' has no attribute {name!r}")
    return getattr(import_module(f"prepline.{_HOMES[name]}"), name)
