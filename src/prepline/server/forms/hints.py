"""Form marks for settings whose names were chosen for a file, not for a form.

A model may carry the same marks itself (see `layout.py`), and then they win. One with neither
still gets a form, labelled from its keys.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from prepline.server.forms.wording import (
    DATE_FORMATS,
    DECIMAL_MARKS,
    ENCODINGS,
    FORMATS,
    SEPARATORS,
)

Marks = dict[str, Any]


@dataclass(frozen=True)
class Hints:
    fields: dict[str, Marks] = field(default_factory=dict)
    alternatives: dict[str, list[str]] = field(default_factory=dict)
    between: str | None = None


def _marks(title: str | None = None, **marks: Any) -> Marks:
    return ({"title": title} if title else {}) | {
        f"x-{key.replace('_', '-')}": mark for key, mark in marks.items()
    }


def _when(setting: str, *values: str) -> dict[str, list[str]]:
    return {setting: list(values)}


# Settings that mean the same in every model.
_BY_KEY = {
    "path": _marks("File", needed=True),
    "format": _marks(labels=FORMATS, folded=True),
    "delimiter": _marks("Separator", suggestions=SEPARATORS, folded=True),
    "encoding": _marks(suggestions=ENCODINGS, folded=True),
    "decimal": _marks("Decimal mark", labels=DECIMAL_MARKS, folded=True, placeholder="Detected"),
    "date_format": _marks(suggestions=DATE_FORMATS, folded=True, placeholder="Detected"),
    "descending": _marks("Direction", labels={"false": "Ascending", "true": "Descending"}),
    "ignore_case": _marks("Ignore letter case"),
    "sort": _marks("Sort by"),
    "where": _marks("Expression", placeholder="amount > 100 AND region = 'North'"),
    "types": _marks("Column types", headings=["Column", "Type"]),
    "on_error": _marks(
        "If a value does not convert", labels={"fail": "Stop", "blank": "Make it null"}, folded=True
    ),
    "group_by": _marks(placeholder="One group of all rows"),
    "disabled": _marks("Disable this node"),
    "disabled_by": _marks("Disable it while this variable is true", types=["boolean"]),
    "is_pattern": _marks("As a regular expression"),
    "left": _marks("Left input"),
    "right": _marks("Right input"),
    "on_failure": _marks("If it fails", labels={"stop": "Stop the run", "warn": "Warn"}),
}
_CRITERIA = {"Conditions": ["conditions", "logic"], "Expression": ["where"]}
_KEYED = ("update", "upsert", "delete")
_JOINS = {
    "inner": "Only rows that match (inner)",
    "left": "All left rows (left)",
    "right": "All right rows (right)",
    "full": "All rows of both (full)",
    "lookup": "All left rows, first match only (lookup)",
    "semi": "Left rows with a match (semi)",
    "anti": "Left rows with no match (anti)",
    "cross": "Every pair of rows (cross)",
}
_ON_KEYS = _when("how", *(how for how in _JOINS if how != "cross"))

BY_MODEL = {
    "SourceNode": Hints(
        {
            "path": _marks("File", placeholder="Choose a file, a folder or a pattern"),
            "sheet": _marks(folded=False, placeholder="The first"),
            "file_column": _marks("Column for the file's name", folded=True),
            "sheet_column": _marks("Column for the sheet's name", folded=True),
            "header_row": _marks(folded=True),
            "records": _marks("List that holds the rows", placeholder="Such as result.items"),
            "null_values": _marks("Cells that mean no value", folded=True),
        }
    ),
    "Sample": Hints(
        {
            "method": _marks(
                "Pick",
                labels={
                    "random": "At random",
                    "chance": "Each row by chance",
                    "first": "The first rows",
                    "last": "The last rows",
                },
            ),
            "rows": _marks("Number of rows", placeholder="Such as 100"),
            "percent": _marks("Percentage of rows", placeholder="Such as 10"),
            "seed": _marks(folded=True),
            "group_by": _marks("Within each group of", placeholder="No groups"),
        },
        {"A number of rows": ["rows"], "A percentage": ["percent"]},
    ),
    "SourceSample": Hints({"rows": _marks("Number of rows")}, _CRITERIA),
    "Filter": Hints(
        {"variable": _marks("Filter variable", types=["filter"], folded=False)},
        _CRITERIA | {"Variable": ["variable"]},
    ),
    "Formula": Hints({"columns": _marks("New columns", placeholder="Formula, such as price * 2")}),
    "Sort": Hints({"by": _marks("Sort by")}),
    "Limit": Hints({"rows": _marks("Rows to keep")}),
    "Unique": Hints({"columns": _marks("Columns to compare", placeholder="All columns")}),
    "JoinKey": Hints({"left": _marks("Left column"), "right": _marks("Right column")}, between="="),
    "Join": Hints(
        {
            "how": _marks("Keep", labels=_JOINS),
            "keys": _marks("Match on", open=True, when=_ON_KEYS),
            "expect": _marks(
                "Check that keys are",
                labels={"one_to_one": "Unique on both sides", "many_to_one": "Unique on the right"},
                placeholder="Not checked",
                folded=True,
            ),
            "ignore_case": _marks("Ignore letter case in keys", folded=True),
            "where": _marks("Also require", placeholder="left.day >= right.starts", folded=True),
            "nearest": _marks("Take the nearest match on", folded=True),
        }
    ),
    "Measure": Hints(
        {
            "separator": _marks(when=_when("function", "concat")),
            "column": _marks(placeholder="Choose"),
        }
    ),
    "Aggregate": Hints({"measures": _marks(open=True)}),
    "Combine": Hints(
        {
            "how": _marks(
                "Keep",
                labels={
                    "union": "All rows, stacked (union)",
                    "intersect": "Rows that are in every input (intersect)",
                    "except": "Rows that only the first has (except)",
                },
            )
        }
    ),
    "Nearest": Hints(
        {
            "left": _marks("Left column"),
            "right": _marks("Right column"),
            "allow_equal": _marks("An equal value matches"),
        }
    ),
    "Select": Hints(
        {
            "keep_matching": _marks("Keep columns by type or name", folded=True),
            "drop_matching": _marks("Remove columns by type or name", folded=True),
        }
    ),
    "Matching": Hints(
        {
            "types": _marks("Types", placeholder="Any type"),
            "names": _marks(placeholder="Any name, or such as sales_*"),
        }
    ),
    "EnterData": Hints(
        {
            "rows": _marks("Table", widget="table"),
            "text": _marks(placeholder="region,target\nNorth,1200"),
            "types": _marks(folded=True),
            "stands_in_for": _marks(folded=True),
        },
        {"Grid": ["rows", "columns"], "Text": ["text"]},
    ),
    "Generate": Hints(
        {
            "name": _marks("New column"),
            "start": _marks("From", placeholder="1 or 2025-03-01"),
            "end": _marks("To", placeholder="10 or 2025-03-31"),
            "unit": _marks("Unit of a step, for dates", folded=False, placeholder="Day"),
            "drop_empty": _marks("Leave out rows whose range is empty"),
        }
    ),
    "Split": Hints(
        {
            "to": _marks("Split into"),
            "into": _marks("New columns", placeholder="Two, numbered. Or type each name"),
            "keep_original": _marks("Keep the original column", folded=True),
            "position": _marks("Column that numbers the parts", folded=True),
            "drop_empty": _marks("Leave out empty parts"),
            "trim": _marks("Trim the spaces around each part"),
        }
    ),
    "Unpivot": Hints(
        {
            "names_to": _marks("Column for their names", narrow=True),
            "values_to": _marks("Column for their values", narrow=True),
            "drop_nulls": _marks("Leave out null values"),
            "as_text": _marks("Make the values text"),
        },
        {"Turn these columns": ["columns"], "Turn all but these": ["keep"]},
    ),
    "Pivot": Hints(
        {
            "group_by": _marks("One row for each", placeholder="One row in all"),
            "names_from": _marks("One column for each value of"),
            "values_from": _marks("Fill the cells from"),
            "function": _marks("Combine a cell's values by", placeholder="Expect one value"),
            "names": _marks("Always make these columns", folded=True, values_of="names_from"),
            "other_names": _marks("Other values", labels={"fail": "Stop", "ignore": "Leave out"}),
            "prefix": _marks("Start each new name with"),
            "fill": _marks("Value of an empty cell", placeholder="Null"),
        }
    ),
    "Window": Hints({"measures": _marks("New columns", noun="column")}),
    "WindowMeasure": Hints(
        {
            "function": _marks(
                labels={
                    "lag": "Previous value",
                    "lead": "Next value",
                    "share": "Share of total",
                    "tile": "Equal parts",
                }
            ),
            "column": _marks(placeholder="Choose"),
            "over": _marks(
                labels={"group": "Whole group", "running": "Rows so far", "moving": "Nearby rows"}
            ),
            "before": _marks("Rows before"),
            "after": _marks("Rows after"),
            "offset": _marks("Rows away"),
            "default": _marks("If there is no such row", placeholder="Null"),
            "tiles": _marks("Number of parts"),
        }
    ),
    "Hierarchy": Hints(
        {
            "id": _marks("ID column", narrow=True),
            "parent": _marks("Parent's ID column", narrow=True),
            "measures": _marks("New columns", noun="column", placeholder="Level, root and path"),
            "missing_parent": _marks(
                "If a parent is missing", labels={"root": "Make it a root", "fail": "Stop"}
            ),
        }
    ),
    "HierarchyMeasure": Hints(
        {
            "include_self": _marks("Include the row itself", folded=True),
            "leading_separator": _marks("Start with a separator", folded=True),
            "root_last": _marks("Put the root last", folded=True),
        }
    ),
    "Clean": Hints(
        {
            "steps": _marks(open=True),
            "column_names": _marks(
                "Tidy the columns' names",
                placeholder="Leave them",
                labels={
                    "snake_case": "Like order_id",
                    "title_case": "Like Order Id",
                    "single_spaces": "Only their spaces",
                },
            ),
        }
    ),
    "Step": Hints(
        {
            "action": _marks(
                labels={
                    "trim": "Trim spaces",
                    "upper": "Upper case",
                    "lower": "Lower case",
                    "title": "Title case",
                    "map": "Map values",
                    "parse_date": "Read as a date",
                    "parse_timestamp": "Read as a date and time",
                    "parse_number": "Read as a number",
                    "parse_integer": "Read as a whole number",
                }
            ),
            "columns": _marks(placeholder="Every text column"),
            "replacement": _marks("Replace with", placeholder="Nothing"),
            "values": _marks(headings=["Value", "Becomes"], values_of="columns"),
            "date_format": _marks(folded=False),
            "decimal": _marks(folded=False),
        }
    ),
    "Chart": Hints(
        {
            "kind": _marks("Chart"),
            "x": _marks("Across", narrow=True),
            "period": _marks("Group dates by", placeholder="Each date", narrow=True),
            "y": _marks("Values", placeholder="Count the rows", narrow=True),
            "function": _marks("Sum them up by", narrow=True),
            "series": _marks("Colour by", narrow=True),
            "bins": _marks("Number of bars", narrow=True),
        }
    ),
    "Forecast": Hints(
        {
            "date": _marks("Date column"),
            "period": _marks("By", narrow=True),
            "horizon": _marks("Periods to predict", folded=False, narrow=True),
            "measures": _marks("What to predict"),
            "group_by": _marks("One forecast for each", placeholder="One for all rows"),
            "model": _marks("Seasons are", labels={"auto": "Detected"}, narrow=True),
            "seasonality": _marks("Periods in a season", narrow=True),
            "interval": _marks(
                "Prediction interval",
                suggestions={"none": "None", "80": "80%", "90": "90%", "95": "95%"},
                folded=False,
            ),
            "ignore_last_period": _marks("Leave out the latest period", folded=False),
            "fiscal_year_starts": _marks("First month of the year", narrow=True),
            "period_name": _marks("Column for the period", narrow=True),
        }
    ),
    "Python": Hints(
        {
            "code": _marks(placeholder="def transform(rows):\n    return rows"),
            "tables": _marks("Give it tables of"),
            "variables": _marks("Variables that it reads", noun="variable"),
        }
    ),
    "Subflow": Hints(
        {
            "path": _marks("Flow", placeholder="Choose a flow"),
            "node": _marks("Take the rows of", placeholder="Its output"),
            "inputs": _marks("Replace its nodes", headings=["Its node", "With"]),
            "variables": _marks("Set its variables", headings=["Variable", "Value"]),
        }
    ),
    "Check": Hints({"reason": _marks("Column for the reason", folded=True)}),
    "Requirement": Hints(
        {
            "on_failure": _marks(placeholder="As for the node"),
            "values": _marks(values_of="column"),
        }
    ),
    "Parent": Hints(
        {
            "output": _marks("Parent output"),
            "match": _marks("Match on", headings=["This column", "Parent's column"]),
            "into": _marks("Column for the parent's key"),
        }
    ),
    "Output": Hints(
        {
            "path": _marks("File", placeholder="out/result.csv"),
            "sheet": _marks(folded=False, placeholder="The first"),
            "mode": _marks(
                "What to do",
                folded=False,
                labels={
                    "overwrite": "Replace all rows",
                    "append": "Add rows",
                    "update": "Update rows that match",
                    "upsert": "Update or add rows (upsert)",
                    "delete": "Delete rows that match",
                },
            ),
            "keys": _marks("Match rows on", when=_when("mode", *_KEYED), needed=True),
            "only_changed": _marks("Only rows that changed", when=_when("mode", *_KEYED[:2])),
            "decimal": _marks(placeholder="Point"),
            "date_format": _marks(placeholder="2025-03-31"),
            "bom": _marks("Start with a byte-order mark", folded=True),
            "columns": _marks(
                "Column mapping", headings=["Target's column", "Filled from"], folded=True
            ),
            "order": _marks("Order among outputs", folded=True),
            "split_by": _marks("One file for each value of", folded=True),
            "generated_key": _marks("Key that the target generates", folded=True),
            "parent": _marks("Write as children of another output", folded=True),
        }
    ),
}


def hints_for(model: str, keys: Collection[str]) -> Hints:
    if model == "Sample" and "method" not in keys:  # a source's has the operator's name
        model = "SourceSample"
    own = BY_MODEL.get(model, Hints())
    fields = {key: _BY_KEY.get(key, {}) | own.fields.get(key, {}) for key in keys}
    alternatives = {label: its for label, its in own.alternatives.items() if its[0] in keys}
    return Hints(fields, alternatives, own.between)
