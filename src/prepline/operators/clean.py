import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.columns import Column
from prepline.errors import PreplineError, about
from prepline.expressions.conversions import convert_all
from prepline.operators.base import Built, Context, Guard, Operator
from prepline.operators.cleaning import PARSED_AS, Cleaned, Step
from prepline.operators.completeness import EachRow, Rule
from prepline.operators.relation import Relation
from prepline.operators.snippets import aliased, as_text, listed, working
from prepline.settings import NodeRef

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NAME_STYLES: dict[str, Callable[[list[str]], str]] = {
    "snake_case": lambda words: "_".join(words).lower(),
    "title_case": lambda words: " ".join(word[0].upper() + word[1:] for word in words),
}

# On more columns, planning the quick way to trim takes longer than it saves.
MOST_TRIMMED_WITH_CARE = 30


class Clean(Operator):
    """Tidy many columns at once: spaces, letter case, spellings, nulls, dates, numbers and names.

    The steps apply in order, and each changes its columns in place.
    """

    category = "Columns"
    icon = "wash"
    example = (
        "input: orders\ncolumn_names: snake_case\n"
        "steps: [{action: trim}, {action: map, columns: [region], values: {N: North}}]"
    )

    input: NodeRef = Field(description="The rows to clean.")
    steps: list[Step] = Field([], description="What to do, in order.")
    column_names: Literal["snake_case", "title_case", "single_spaces"] | None = Field(
        None, description="After the steps, respell every name: order_id, Order Id, or just spaces."
    )
    on_error: Literal["fail", "blank"] = Field(
        "fail", description="What to do with a value that does not parse, or has no match."
    )

    @model_validator(mode="after")
    def _parses_named_columns(self) -> Self:
        for number, step in enumerate(self.steps, 1):
            if step.action in (*PARSED_AS, "extract") and not step.columns:
                raise ValueError(f"step {number}, {step.action}, needs the setting `columns`.")
        return self

    def summary(self) -> str:
        parts = [step.summary() for step in self.steps]
        if self.column_names:
            parts.append(f"names in {self.column_names.replace('_', ' ')}")
        line = listed(parts) or "no steps yet"
        return line[0].upper() + line[1:]

    def rule(self, port: str) -> Rule:
        return EachRow()

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        work = _Work(node, rows, is_strict=self.on_error == "fail")
        for number, step in enumerate(self.steps, 1):
            with about(setting=f"steps.{number}"):
                work.apply(step, f"steps.{number}")
        names = self._new_names(rows.names)
        doubts = {new: doubt for new, old in names.items() if (doubt := work.columns[old].doubt)}
        columns = [
            *(Column(new, work.columns[old].type) for new, old in names.items()),
            *rows.hidden,
        ]
        known = columns if work.knows_the_types else []
        query = work.query(names, rows.order.columns)
        return Built(query, rows.order, tuple(work.guards), doubts=doubts, columns=known)

    def _new_names(self, names: list[str]) -> dict[str, str]:
        """Each new name, with the old."""
        result: dict[str, str] = {}
        taken: dict[str, str] = {}
        for old in names:
            new = self._respelt(old) or old
            if (twin := taken.setdefault(new.lower(), old)) != old:
                raise PreplineError(
                    f'"{twin}" and "{old}" would both be named "{new}". Rename one first.',
                    setting="column_names",
                )
            result[new] = old
        return result

    def _respelt(self, name: str) -> str:
        if self.column_names in _NAME_STYLES:
            return _NAME_STYLES[self.column_names](list(filter(None, _WORD_BREAK.split(name))))
        return " ".join(name.split()) if self.column_names else name


class _Work:
    """The rows and their columns after the steps so far.

    The latest changes wait for a SELECT until a step needs their results as columns.
    """

    def __init__(self, node: Context, rows: Relation, *, is_strict: bool) -> None:
        self.node = node
        self.columns = {column.name: column for column in rows.columns}
        self.guards: list[Guard] = []
        self.knows_the_types = True  # then the engine need not be asked
        self._rows: exp.Expr = rows.table()
        self._waiting: dict[str, exp.Expr] = {}
        self._working: list[exp.Column] = []
        self._is_strict = is_strict

    def query(self, names: dict[str, str], hidden: list[str]) -> exp.Select:
        """`names` has each new name, with the old."""
        if all(new == old for new, old in names.items()):
            star = exp.Star(except_=self._working, replace=aliased(self._waiting))
            return trees.select([star], self._rows)
        values = {new: self._waiting.get(old) or trees.column(old) for new, old in names.items()}
        return trees.select([*aliased(values), *map(trees.column, hidden)], self._rows)

    def apply(self, step: Step, setting: str) -> None:
        chosen = [self.columns[name] for name in dict.fromkeys(step.columns)] or [
            column for column in self.columns.values() if column.type == "VARCHAR"
        ]
        if step.action in (*PARSED_AS, "extract"):
            self._make_columns_of(column.name for column in chosen)
        if step.action in PARSED_AS:
            results = self._parsed(step, chosen, setting)
        else:
            chosen = [c for c in chosen if not c.is_empty or step.action == "fill_nulls"]
            are_many = len(chosen) > MOST_TRIMMED_WITH_CARE
            results = {c.name: step.cleaned(self.node, c, is_one_of_many=are_many) for c in chosen}
            self.knows_the_types &= all(result.type == "VARCHAR" for result in results.values())
        for column in chosen if step.action == "extract" and self._is_strict else ():
            sign = None if self.node.is_preview else step.misfit(column)
            self._refuse(column, step.misfit(column), sign, _no_match(step, column), setting)
        self._change({name: result.value for name, result in results.items()})
        for name, result in results.items():
            is_still_in_doubt = result.type == "VARCHAR" and step.action != "extract"
            doubt = self.columns[name].doubt if is_still_in_doubt else None
            self.columns[name] = Column(name, result.type, doubt)

    def _change(self, values: dict[str, exp.Expr]) -> None:
        # A column that is of the wanted type already is given back as it is.
        changed = {n: v for n, v in values.items() if not (type(v) is exp.Column and v.name == n)}
        uses = {
            name: [node for node in trees.nodes(value) if type(node) is exp.Column]
            for name, value in changed.items()
            if name in self._waiting
        }
        self._make_columns_of(name for name, found in uses.items() if len(found) != 1)
        for name in uses.keys() & self._waiting.keys():
            uses[name][0].replace(self._waiting[name])
        self._waiting |= changed

    def _make_columns_of(self, names: Iterable[str]) -> None:
        if self._waiting.keys().isdisjoint(names):
            return
        signs = []
        for number, guard in enumerate(self.guards):
            if guard.sign and type(guard.sign) is not exp.Column:  # it reads the old values
                signs.append(self._kept(guard.sign))
                self.guards[number] = replace(guard, sign=trees.column(signs[-1].alias))
        star = exp.Star(replace=aliased(self._waiting))
        self._rows, self._waiting = trees.select([star, *signs], self._rows), {}

    def _kept(self, value: exp.Expr) -> exp.Expr:
        """The value as one more working column."""
        self._working.append(working(f"kept_{len(self._working)}"))
        return trees.named(value, self._working[-1].name)

    def _parsed(self, step: Step, chosen: list[Column], setting: str) -> dict[str, Cleaned]:
        conversions = convert_all(
            dict.fromkeys(chosen, PARSED_AS[step.action]),
            lambda parts: self.node.rows(trees.select(parts, self._rows.copy()))[0],
            decimal=step.decimal,
            date_format=step.date_format,
        )
        results, kept = {}, []
        for column in chosen:
            found = conversions[column.name]
            value, sign = found.value, None
            if self._is_strict and not self.node.is_preview and found.misfit_beside:
                kept.append(self._kept(found.result(is_guarded=True)))
                value = trees.column(kept[-1].alias)
                sign = found.misfit_beside(value)
            if self._is_strict and found.misfit:
                self._refuse(column, found.misfit, sign, found.explain, setting)
            results[column.name] = Cleaned(value, found.type)
        if kept:
            self._rows = trees.select([exp.Star(), *kept], self._rows)
        return results

    def _refuse(
        self,
        column: Column,
        misfit: exp.Expr,
        sign: exp.Expr | None,
        explain: Callable[[str], str],
        setting: str,
    ) -> None:
        def message(row: Sequence[Any]) -> str:
            return f"{explain(row[0])} To make such values null, set `on_error: blank`."

        values = trees.select([as_text(trees.column(column.name))], self._rows.copy())
        self.guards.append(Guard(values.where(misfit, copy=False), message, setting, sign=sign))


def _no_match(step: Step, column: Column) -> Callable[[str], str]:
    return lambda value: f'"{value}" in "{column.name}" has no match for {step.pattern}.'


OPERATOR = Clean
