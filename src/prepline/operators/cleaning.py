"""The steps of the `clean` operator: what each action does to one column."""

from dataclasses import dataclass
from typing import Literal, LiteralString

from pydantic import Field
from sqlglot import exp

from prepline import trees
from prepline.columns import Column, Kind, common_type
from prepline.errors import PreplineError
from prepline.operators.base import Context
from prepline.operators.choices import WithChoices, only_for
from prepline.operators.snippets import (
    SPACES,
    as_text,
    listed,
    require_pattern,
    snippet,
    text_of,
    trimmed,
    value_beside,
    value_for,
)
from prepline.settings import ColumnName

Action = Literal[
    "trim",
    "collapse_spaces",
    "upper",
    "lower",
    "title",
    "strip_accents",
    "empty_to_null",
    "replace",
    "map",
    "fill_nulls",
    "extract",
    "parse_date",
    "parse_timestamp",
    "parse_number",
    "parse_integer",
]
PARSED_AS: dict[str, Kind] = {
    "parse_date": "date",
    "parse_timestamp": "timestamp",
    "parse_number": "decimal",
    "parse_integer": "integer",
}
_PLAIN: dict[str, LiteralString] = {
    "trim": "trim($text, $spaces)",
    "collapse_spaces": "trim(regexp_replace($text, $run_of_spaces, ' ', 'g'))",
    "upper": "upper($text)",
    "lower": "lower($text)",
    "title": (
        "array_to_string(list_transform(regexp_extract_all($text, $word_or_gap), "
        "lambda piece: upper(left(piece, 1)) || lower(substring(piece, 2))), '')"
    ),
    "strip_accents": "strip_accents($text)",
    "empty_to_null": "CASE WHEN trim($text, $spaces) <> '' THEN $text END",
}
_IN_A_WORD = "\\pL\\pM\\pN'\u2019"
_PATTERNS = {
    "spaces": SPACES,
    "run_of_spaces": f"[{SPACES}]+",
    "word_or_gap": f"[\\pL\\pN][{_IN_A_WORD}]*|[^\\pL\\pN]+",
}


@dataclass(frozen=True)
class Cleaned:
    value: exp.Expr
    type: str


class Step(WithChoices):
    action: Action = Field(description="What to do to each value.")
    columns: list[ColumnName] = Field([], description="By default, every text column.")
    find: str | None = only_for(
        "action", ["replace"], "The text to look for.", needed=True, min_length=1
    )
    replacement: str = only_for(
        "action", ["replace"], "What takes its place. With a pattern, \\1 is its first group.", ""
    )
    is_pattern: bool = only_for("action", ["replace"], "`find` is a regular expression.", False)
    values: dict[str, str | None] = only_for(
        "action", ["map"], "Whole values, each with its new one. Others stay.", {}, needed=True
    )
    value: str | None = only_for(
        "action", ["fill_nulls"], "Converted to the column's type.", needed=True
    )
    pattern: str | None = only_for(
        "action", ["extract"], "A regular expression. Its first match is kept.", needed=True
    )
    group: int = only_for(
        "action", ["extract"], "Keep only this bracketed group of the match.", 0, ge=0, le=9
    )
    date_format: str | None = only_for(
        "action", ["parse_date", "parse_timestamp"], "Such as %d/%m/%Y. By default, detected."
    )
    decimal: Literal[".", ","] | None = only_for(
        "action", ["parse_number", "parse_integer"], "The decimal mark. By default, detected."
    )

    def summary(self) -> str:
        return f"{self.action.replace('_', ' ')} {listed(self.columns)}".rstrip()

    def cleaned(self, node: Context, column: Column, *, is_one_of_many: bool) -> Cleaned:
        """For every action but those that parse."""
        if self.action == "trim" and not is_one_of_many:
            return Cleaned(trimmed(text_of(column, self.action)), "VARCHAR")
        if self.action == "map":
            return self._mapped(node, column)
        if self.action == "fill_nulls":
            filler, type = value_for(node, column, self.value or "")
            value = trees.cast(trees.column(column.name), type)
            return Cleaned(exp.Coalesce(this=value, expressions=[filler]), type)
        return Cleaned(self._of_text(node, text_of(column, self.action)), "VARCHAR")

    def misfit(self, column: Column) -> exp.Expr:
        """True where `extract` finds nothing in a value."""
        return snippet(
            "$text <> '' AND NOT regexp_matches($text, $pattern)",
            text=text_of(column, self.action),
            pattern=self.pattern or "",
        )

    def _of_text(self, node: Context, text: exp.Expr) -> exp.Expr:
        if self.action == "extract":
            require_pattern(node, self.pattern or "", f"\\{self.group}")
            return snippet(
                "nullif(regexp_extract($text, $pattern, $group), '')",
                text=text,
                pattern=self.pattern or "",
                group=self.group,
            )
        if self.action != "replace":
            return snippet(_PLAIN[self.action], text=text, **_PATTERNS)
        sides = {"old": self.find or "", "new": self.replacement}
        if not self.is_pattern:
            return snippet("replace($text, $old, $new)", text=text, **sides)
        require_pattern(node, sides["old"], self.replacement)
        return snippet("regexp_replace($text, $old, $new, 'g')", text=text, **sides)

    def _mapped(self, node: Context, column: Column) -> Cleaned:
        """The column keeps its kind if every new value fits it, and otherwise becomes text."""
        value = trees.column(column.name)
        if column.is_empty:
            return Cleaned(value, column.type)
        olds = [value_beside(node, column, old)[0] for old in self.values]
        texts = [new for new in self.values.values() if new is not None]
        try:
            typed = {new: value_for(node, column, new) for new in texts}
            type = common_type([column.type, *(type for _, type in typed.values())]) or column.type
            news, other = {new: tree for new, (tree, _) in typed.items()}, trees.cast(value, type)
        except PreplineError:
            news, other, type = {new: trees.text(new) for new in texts}, as_text(value), "VARCHAR"
        branches = [
            exp.If(this=old, true=exp.Null() if new is None else news[new].copy())
            for old, new in zip(olds, self.values.values(), strict=True)
        ]
        return Cleaned(exp.Case(this=value.copy(), ifs=branches, default=other), type)
