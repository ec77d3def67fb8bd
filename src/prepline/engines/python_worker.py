"""The process that runs users' Python: one JSON request a line in, one JSON answer a line out."""

import base64
import io
import json
import os
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout, suppress
from importlib import import_module
from typing import Any

import pyarrow as pa

FILE_NAME = "<node>"
FUNCTION = "transform"
MOST_PRINTED = 10_000
MOST_SHOWN = 20_000_000


class Mistake(Exception):
    """The code ran, but did not do what a node needs."""


class Printed(io.TextIOBase):
    """Collects what is printed, under the number of the line that printed it."""

    def __init__(self) -> None:
        self.parts: list[list[Any]] = []
        self._room = MOST_PRINTED

    def write(self, text: str) -> int:
        if self._room > 0:
            frames = traceback.walk_stack(sys._getframe())
            line = next((n for frame, n in frames if frame.f_code.co_filename == FILE_NAME), None)
            if not self.parts or self.parts[-1][0] != line:
                self.parts.append([line, ""])
            self.parts[-1][1] += text[: self._room] + ("…" if len(text) >= self._room else "")
            self._room -= len(text)
        return len(text)


def save(table: pa.Table, path: str) -> str:
    options = pa.ipc.IpcWriteOptions(unify_dictionaries=True)
    with pa.ipc.new_file(path, table.schema, options=options) as file:
        file.write_table(table)
    return path


def load(path: str) -> pa.Table:
    """Without a copy. Windows cannot remove the file while anything refers to the table."""
    with pa.memory_map(path) as file:
        return pa.ipc.open_file(file).read_all()


def _given(path: str, library: str) -> Any:
    table = load(path)
    if library == "arrow":
        return table
    try:
        module = import_module(library)
    except ImportError:
        raise Mistake(f"{library} is not installed. Run: pip install {library}") from None
    # Arrow-backed columns, since NumPy's would turn integers with nulls into floats.
    is_pandas = library == "pandas"
    return (
        table.to_pandas(types_mapper=module.ArrowDtype) if is_pandas else module.from_arrow(table)
    )


def _as_table(result: Any) -> pa.Table | None:
    if type(result).__module__.startswith("pandas") and hasattr(result, "reset_index"):
        frame = result.to_frame() if result.ndim == 1 else result
        is_named = any(name is not None for name in frame.index.names)
        return pa.Table.from_pandas(frame.reset_index(drop=not is_named), preserve_index=False)
    if hasattr(result, "collect"):  # a lazy Polars frame
        result = result.collect()
    if isinstance(result, list) and all(isinstance(row, dict) for row in result):
        names = dict.fromkeys(name for row in result for name in row)
        result = {name: [row.get(name) for row in result] for name in names}
    is_table = isinstance(result, dict) or hasattr(result, "__arrow_c_stream__")
    return pa.table(result) if is_table else None


def _as_display(result: Any) -> list[str]:
    figure = getattr(result, "figure", result)
    if hasattr(figure, "savefig"):
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=144, bbox_inches="tight")
        result = image.getvalue()
    elif hasattr(result, "_repr_png_"):
        result = result._repr_png_()
    elif hasattr(result, "_repr_html_"):
        result = result._repr_html_()
    if isinstance(result, str | bytes) and len(result) > MOST_SHOWN:
        raise Mistake(f"the result is larger than {MOST_SHOWN // 10**6} MB, which is the limit.")
    if isinstance(result, str):
        return ["html", result]
    if isinstance(result, bytes) and result.startswith(b"\x89PNG"):
        return ["image", base64.b64encode(result).decode()]
    raise Mistake(
        f"{FUNCTION} returned {'nothing' if result is None else type(result).__name__}. "
        "Return a table, a plot, a PNG image or HTML text."
    )


def _call(request: dict[str, Any]) -> dict[str, Any]:
    os.chdir(request["folder"])
    variables = load(request["variables"]).to_pylist() if request["variables"] else [{}]
    names = {"__name__": "node", "is_preview": request["is_preview"], "variables": variables[0]}
    exec(compile(request["code"], FILE_NAME, "exec"), names)
    if not callable(names.get(FUNCTION)):
        raise Mistake(f"define a function {FUNCTION}, which takes one table for each input.")
    result = names[FUNCTION](*(_given(path, request["library"]) for path in request["inputs"]))
    table = _as_table(result)
    if table is None:
        return {"display": _as_display(result)}
    save(table, request["output"])
    return {}


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    printed: Any = Printed()
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            answer = _call(request)
    except Mistake as error:
        answer = {"error": str(error), "line": None}
    except SyntaxError as error:
        answer = {"error": f"SyntaxError: {error.msg}", "line": error.lineno}
    except BaseException as error:  # noqa: BLE001 - the user's code may raise anything
        own = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == FILE_NAME]
        answer = {
            "error": f"{type(error).__name__}: {error}",
            "line": own[-1].lineno if own else None,
        }
    if plots := sys.modules.get("matplotlib.pyplot"):
        plots.close("all")
    os.chdir(os.path.abspath(os.sep))  # noqa: PTH100 - Windows cannot remove a folder in use
    return answer | {"printed": printed.parts}


def main() -> None:
    # The pipes get descriptors of their own, so that `input()` or a C library cannot touch them.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):
        os.dup2(nowhere, descriptor)
    os.environ.setdefault("MPLBACKEND", "agg")
    with suppress(BrokenPipeError, KeyboardInterrupt):
        for line in requests:
            answers.write(json.dumps(_answer(json.loads(line))).encode() + b"\n")
            answers.flush()


if __name__ == "__main__":
    main()
