"""The 22 TPC-H queries as flows, and other values for their variables."""

import json
import re
from datetime import date, timedelta
from pathlib import Path

from benchmarks.harness import FLOWS, Bench

NUMBERS = range(1, 23)
_NATIONS = ["FRANCE", "JAPAN", "KENYA", "PERU", "INDIA", "EGYPT", "CHINA", "IRAN", "RUSSIA", "IRAQ"]
_COLOURS = ["red", "blue", "ivory", "khaki", "lemon", "navy", "olive", "pink", "plum", "snow"]
_WORDS = ["pending", "unusual", "express", "special", "final"]
_MODES = ["AIR", "RAIL", "SHIP", "TRUCK", "MAIL"]
_BRANDS = [f"Brand#{maker}{line}" for maker in range(1, 6) for line in (1, 2)]


def _days_after(start: str) -> list[str]:
    return [str(date.fromisoformat(start) + timedelta(days)) for days in range(1, 11)]


# For each flow: a variable of an early filter, and ten values that are not its default.
EDITS: dict[int, tuple[str, list[str]]] = {
    1: ("shipped_by", _days_after("1998-09-02")),
    2: ("size", [str(size) for size in range(16, 26)]),
    3: ("day", _days_after("1995-03-15")),
    4: ("start", _days_after("1993-07-01")),
    5: ("start", _days_after("1994-01-01")),
    6: ("start", _days_after("1994-01-01")),
    7: ("start", _days_after("1995-01-01")),
    8: ("start", _days_after("1995-01-01")),
    9: ("colour", _COLOURS),
    10: ("start", _days_after("1993-10-01")),
    11: ("nation", _NATIONS),
    12: ("start", _days_after("1994-01-01")),
    13: ("pattern", [f"%{word}%{noun}%" for word in _WORDS for noun in ("packages", "accounts")]),
    14: ("start", _days_after("1995-09-01")),
    15: ("start", _days_after("1996-01-01")),
    16: ("brand", _BRANDS),
    17: ("brand", _BRANDS),
    18: ("quantity", [str(quantity) for quantity in range(290, 300)]),
    19: ("modes", [f"{mode}, {other}" for mode in _MODES for other in ("FOB", "REG AIR")]),
    20: ("start", _days_after("1994-01-01")),
    21: ("nation", _NATIONS),
    22: ("codes", [", ".join(map(str, range(first, first + 7))) for first in range(10, 20)]),
}


def saved_flow(bench: Bench, number: int, scale: float | None = None) -> Path:
    """Save flows/tpch/qNN.flow.yaml in `bench.folder`. Its last node is the output `result`."""
    return bench.flow(flow_text(number, bench.tpch("parquet", scale)), f"q{number:02}")


def flow_text(number: int, data: Path) -> str:
    """The flow, with its sources in the folder `data`."""

    def placed(source: re.Match[str]) -> str:
        return json.dumps((data / source[0]).as_posix(), ensure_ascii=False)

    text = (FLOWS / "tpch" / f"q{number:02}.flow.yaml").read_text(encoding="utf-8")
    return re.sub(r"(?<=type: source, path: )\w+\.parquet", placed, text)
