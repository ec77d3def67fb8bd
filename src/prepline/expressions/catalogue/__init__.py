"""The functions that completion offers and the reference lists. Their names are DuckDB's own."""

from prepline.expressions.catalogue import dates, lists, logic, numbers, text
from prepline.expressions.catalogue.entry import Function

__all__ = ["CATEGORIES", "FUNCTIONS", "Function"]

_MODULES = {"Text": text, "Number": numbers, "Date": dates, "Logic": logic, "List": lists}

CATEGORIES = tuple(_MODULES)
FUNCTIONS = tuple(
    Function(category, *entry) for category, module in _MODULES.items() for entry in module.ENTRIES
)
