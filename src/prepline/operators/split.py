from typing import Literal

from pydantic import Field
from sqlglot import exp

from prepline import trees
from prepline.columns import Column
from prepline.errors import about
from prepline.operators.base import Built, Context, Guard, Operator
from prepline.operators.choices import WithChoices, only_for
from prepline.operators.completeness import EachRow, Rule
from prepline.operators.relation import Relation
from prepline.operators.repetition import Repetition
from prepline.operators.snippets import (
    aliased,
    as_text,
    has_breaks,
    listed,
    require_new,
    require_pattern,
    snippet,
    text_of,
    trimmed,
    typed,
    working,
)
from prepline.settings import ColumnName, NewColumnName, NodeRef

_BREAKS = working("breaks").name


class Split(Operator, WithChoices):
    """Split text at a separator, or a list into its items, giving columns or rows.

    No part is lost. The last column takes the rest of the text; with a pattern or a list, more
    parts than columns are an error. An empty part is null.
    """

    category = "Columns"
    icon = "arrows-split"
    example = "input: orders\ncolumn: customer\nseparator: ' '\ninto: [first_name, last_name]"

    input: NodeRef = Field(description="The rows to split.")
    column: ColumnName = Field(description="A text or list column.")
    to: Literal["columns", "rows"] = Field("columns", description="What each part becomes.")
    separator: str = Field(",", min_length=1, description="What stands between the parts of text.")
    is_pattern: bool = Field(False, description="The separator is a regular expression.")
    into: list[NewColumnName] = only_for(
        "to", ["columns"], "The new columns. By default two, numbered after the column.", []
    )
    keep_original: bool = only_for("to", ["columns"], "Keep the column that is split.", False)
    position: NewColumnName | None = only_for(
        "to", ["rows"], "A new column that numbers each row's parts from 1."
    )
    drop_empty: bool = only_for(
        "to", ["rows"], "Give no row for an empty part, nor for a null or an empty list.", False
    )
    trim: bool = Field(True, description="Remove the spaces around each part of text.")

    def summary(self) -> str:
        return f"{self.column} into {'rows' if self.to == 'rows' else listed(self._new_names)}"

    def rule(self, port: str) -> Rule:
        return EachRow()

    @property
    def _new_names(self) -> list[str]:
        return self.into or [f"{self.column} 1", f"{self.column} 2"]

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        column = rows.column(self.column)
        if self.to != "rows" and self._can_rejoin(column):  # quicker without the list
            with about(setting="column"):
                made = self._leading_parts(text_of(column, "split"))
        else:
            made = {working("parts").name: self._parts(node, column)}
        if self.trim and column.kind != "list":
            made[_BREAKS] = has_breaks(text_of(column, "split"))
        split = rows.all(*aliased(made))
        build = self._to_rows if self.to == "rows" else self._to_columns
        return build(rows, column, split)

    def _can_rejoin(self, column: Column) -> bool:
        return column.kind != "list" and not self.is_pattern

    def _parts(self, node: Context, column: Column) -> exp.Expr:
        if column.kind == "list":
            return trees.column(column.name)
        with about(setting="column"):
            text = text_of(column, "split")
        if not self.is_pattern:
            return snippet("string_split($text, $at)", text=text, at=self.separator)
        with about(setting="separator"):
            require_pattern(node, self.separator)
        return snippet("string_split_regex($text, $at)", text=text, at=self.separator)

    def _tidy(self, part: exp.Expr, column: Column) -> exp.Expr:
        if column.kind == "list":
            return part
        if self.trim:
            part = trimmed(part, trees.column(_BREAKS))
        return exp.Nullif(this=part, expression=trees.text(""))

    def _to_rows(self, rows: Relation, column: Column, split: exp.Select) -> Built:
        parts = working("parts")
        count = snippet("len($parts)", parts=parts)
        copies = Repetition(split, rows.order, count)
        part = self._tidy(_item(copies.number), column)
        columns: dict[str, exp.Expr] = {}
        for name in rows.names:
            columns[name] = part if name == column.name else trees.column(name)
            if name == column.name and self.position:
                require_new([self.position], rows.names, "position")
                columns[self.position] = snippet(
                    "CASE WHEN $number <= $count THEN $number END",
                    number=copies.number,
                    count=count,
                )
        is_filled = snippet("$part IS NOT NULL", part=part) if self.drop_empty else None
        types = {column.name: "VARCHAR"} | ({self.position: "BIGINT"} if self.position else {})
        known = [] if column.kind == "list" else typed(rows, columns, types)
        return copies.built(columns, is_filled, known=known)

    def _to_columns(self, rows: Relation, column: Column, split: exp.Select) -> Built:
        names = self._new_names
        others = [name for name in rows.names if name != column.name or self.keep_original]
        require_new(names, others, "into")
        can_rejoin = self._can_rejoin(column)
        if can_rejoin:
            items = self._first_parts_and_rest(text_of(column, "split"), len(names))
        else:
            items = [_item(trees.number(number)) for number in range(1, len(names) + 1)]
        columns: dict[str, exp.Expr] = {}
        for name in rows.names:
            if name != column.name or self.keep_original:
                columns[name] = trees.column(name)
            if name == column.name:
                columns |= {n: self._tidy(i, column) for n, i in zip(names, items, strict=True)}
        query = trees.select([*aliased(columns), *map(trees.column, rows.order.columns)], split)
        keeps_all = can_rejoin or self.keep_original
        guards = () if keeps_all else (self._has_room(split),)
        known = (
            [] if column.kind == "list" else typed(rows, columns, dict.fromkeys(names, "VARCHAR"))
        )
        return Built(query, rows.order, guards, columns=known)

    def _leading_parts(self, text: exp.Expr) -> dict[str, exp.Expr]:
        return {
            working(f"part_{number}").name: snippet(
                "split_part($text, $at, $number)", text=text, at=self.separator, number=number
            )
            for number in range(1, len(self._new_names))
        }

    def _first_parts_and_rest(self, text: exp.Expr, count: int) -> list[exp.Expr]:
        parts = [working(f"part_{number}") for number in range(1, count)]
        taken = exp.Concat(expressions=[trees.text(""), *(part.copy() for part in parts)])
        start = len(parts) * len(self.separator) + 1
        rest = snippet("substring($text, length($taken) + $n)", text=text, taken=taken, n=start)
        return [*parts, rest]

    def _has_room(self, split: exp.Select) -> Guard:
        room, count = len(self._new_names), snippet("len($parts)", parts=working("parts"))
        query = trees.select([as_text(trees.column(self.column)), count], split.copy())
        has_more = snippet("$count > $room", count=count, room=room)
        return Guard(
            query.where(has_more, copy=False),
            lambda row: (
                f'"{row[0]}" in "{self.column}" has {row[1]} parts, but there is room for {room}. '
                "Name more columns, split to rows, or set `keep_original: true`."
            ),
            "into",
            sign=has_more,
        )


def _item(number: exp.Expr) -> exp.Expr:
    return snippet("list_extract($parts, $number)", parts=working("parts"), number=number)


OPERATOR = Split
