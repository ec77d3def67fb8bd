"""Outcomes as text, and as JUnit XML for a CI server."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

from rich.cells import cell_len

from prepline.errors import plural
from prepline.testing import places
from prepline.testing.difference import Mismatch
from prepline.testing.fixture import Row, scalar
from prepline.testing.running import Outcome

MOST_ROWS_SHOWN = 20


def tally(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    said = (plural(n, "error") if s == "error" else f"{n:,} {s}" for s, n in counts.items())
    return ", ".join(said)


def shown_flow(outcome: Outcome) -> str:
    flow, here = places.flow_of(outcome.path.parent), Path.cwd()
    return (flow.relative_to(here) if flow.is_relative_to(here) else flow).as_posix()


def diff_lines(found: Mismatch) -> Iterator[str]:
    """An expected row starts with -, an actual one with +. Values are spelt as in the test."""
    if not found.rows:
        return
    table = [["", "row", *map(scalar, found.columns)]]
    for row in found.rows[:MOST_ROWS_SHOWN]:
        sides = (("-", row.expected), ("+", row.actual))
        table += [[sign, str(row.number), *map(scalar, r)] for sign, r in sides if r is not None]
        if row.kind == "changed":
            table.append(["", "", *_marks(row.expected or [], row.actual or [])])
    widths = [max(map(cell_len, cells)) for cells in zip(*table, strict=True)]
    for line in table:
        padded = (cell + " " * (w - cell_len(cell)) for cell, w in zip(line, widths, strict=True))
        yield "  ".join(padded).rstrip()
    if (more := len(found.rows) - MOST_ROWS_SHOWN) > 0:
        yield f"and {more:,} more"


def _marks(expected: Row, actual: Row) -> list[str]:
    pairs = zip(expected, actual, strict=True)
    return ["^" * cell_len(scalar(new)) * (old != new) for old, new in pairs]


def junit_xml(outcomes: Sequence[Outcome]) -> str:
    root = ElementTree.Element("testsuites", _totals("prepline", outcomes))
    for flow, group in groupby(outcomes, shown_flow):
        own = list(group)
        suite = ElementTree.SubElement(root, "testsuite", _totals(flow, own))
        for outcome in own:
            about = {"classname": flow, "name": outcome.name, "time": f"{outcome.seconds:.3f}"}
            case = ElementTree.SubElement(suite, "testcase", {k: _fit(v) for k, v in about.items()})
            if not outcome.is_good:
                tag = "failure" if outcome.status == "failed" else "error"
                lines = diff_lines(outcome.difference) if outcome.difference else ()
                said = ElementTree.SubElement(case, tag, message=_fit(outcome.message))
                said.text = "\n".join(map(_fit, [*outcome.message.splitlines(), *lines]))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _totals(name: str, outcomes: Sequence[Outcome]) -> dict[str, str]:
    counts = Counter(outcome.status for outcome in outcomes)
    return {
        "name": _fit(name),
        "tests": str(len(outcomes)),
        "failures": str(counts["failed"]),
        "errors": str(counts["error"]),
        "time": f"{sum(outcome.seconds for outcome in outcomes):.3f}",
    }


def _fit(text: str) -> str:
    """XML has no way to hold most control characters."""
    return "".join(c if c.isprintable() else " " for c in text)
