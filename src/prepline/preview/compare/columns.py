"""The columns of two sides, and how the values of each pair are compared."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from prepline import trees
from prepline.columns import MOST_DIGITS, Column, common_type, digits, family
from prepline.operators.snippets import as_text, snippet
from prepline.preview.compare.answer import ColumnChange


@dataclass(frozen=True)
class Pair:
    old: Column
    new: Column

    @property
    def name(self) -> str:
        return self.new.name

    @property
    def type(self) -> str | None:
        """The type that holds the values of both without rounding. Else they compare as text."""
        types = self.old.type, self.new.type
        common = common_type(types)
        if not common or (common in types[:1] and common in types[1:]):
            return common
        sizes = [size for type in types if (size := digits(type))]
        is_too_wide = sum(map(max, zip(*sizes, strict=True))) > MOST_DIGITS
        return None if sizes and (common == "DOUBLE" or is_too_wide) else common

    def value(self, own: Column) -> exp.Expr:
        value = trees.column(own.name)
        if self.type:
            return value if own.type == self.type else trees.cast(value, self.type)
        if family(self.old.type) == family(self.new.type) == "number":  # 2.50 is 2.5, 2.0 is 2
            zeros = r"\.0*$|(\.\d*[1-9])0+$"
            return snippet(r"regexp_replace($text, $zeros, '\1')", text=as_text(value), zeros=zeros)
        return as_text(value)


def pairs_of(old: Sequence[Column], new: Sequence[Column]) -> list[Pair]:
    by_name = {column.name: column for column in old}
    return [Pair(by_name[column.name], column) for column in new if column.name in by_name]


def column_changes(old: Sequence[Column], new: Sequence[Column]) -> tuple[ColumnChange, ...]:
    olds, news = ({column.name: column for column in side} for side in (old, new))
    changes = (ColumnChange(name, olds.get(name), news.get(name)) for name in news | olds)
    return tuple(change for change in changes if _matters(change))


def _matters(change: ColumnChange) -> bool:
    """Not the width of a number, or the type of a column without values: nobody sees those."""
    old, new = change.old, change.new
    if not old or not new:
        return True
    if old.is_empty or new.is_empty:
        return False
    if old.kind == new.kind and (sizes := [digits(old.type), digits(new.type)]) and all(sizes):
        return len({size[1] for size in sizes if size}) > 1
    return old.type != new.type
