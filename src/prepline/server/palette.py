"""The operators that the palette offers."""

import inspect
from typing import get_args

from fastapi import APIRouter

from prepline.flow.edits.draft import slots_of
from prepline.operators.base import Category
from prepline.operators.registry import all_operators
from prepline.server.access import needs
from prepline.server.messages import Message

router = APIRouter(prefix="/api")
# Those that most flows use lead their categories.
_FIRST = ("source", "filter", "sort", "formula", "select", "join", "aggregate", "sql", "output")


class PaletteEntry(Message):
    type: str
    title: str
    summary: str
    category: Category
    icon: str
    takes_input: bool
    other_ports: dict[str, str]


@router.get("/operators")
@needs("viewer")
def list_operators() -> list[PaletteEntry]:
    entries = [
        PaletteEntry(
            type=type,
            title="SQL" if type == "sql" else type.replace("_", " ").capitalize(),
            summary=" ".join(inspect.cleandoc(kind.__doc__ or "").split("\n\n")[0].split()),
            category=kind.category,
            icon=kind.icon,
            takes_input=bool(slots_of(kind)),
            other_ports=kind.other_ports,
        )
        for type, kind in all_operators().items()
    ]
    return sorted(
        entries,
        key=lambda entry: (
            get_args(Category).index(entry.category),
            _FIRST.index(entry.type) if entry.type in _FIRST else len(_FIRST),
            entry.type,
        ),
    )
