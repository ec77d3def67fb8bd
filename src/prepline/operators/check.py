from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.errors import PreplineError, about, each
from prepline.expressions.conditions import Condition
from prepline.expressions.literals import read_number
from prepline.operators.base import MAIN, Built, Context, Guard, Operator
from prepline.operators.choices import WithChoices, only_for
from prepline.operators.completeness import EachGroup, EachRow, Rule
from prepline.operators.relation import Relation
from prepline.operators.snippets import (
    aliased,
    as_text,
    listed,
    require_new,
    require_pattern,
    snippet,
    steady_condition,
    text_of,
    unchanged,
    working,
)
from prepline.settings import ColumnName, Expression, NewColumnName, NodeRef

Outcome = Literal["stop", "warn"]
_BOUNDED = ["range", "row_count"]


class Requirement(WithChoices):
    rule: Literal[
        "not_null", "unique", "range", "allowed_values", "pattern", "expression", "row_count"
    ] = Field(description="What must hold. A null breaks no rule but not_null.")
    columns: list[ColumnName] = only_for(
        "rule",
        ["not_null", "unique"],
        "None may be null; or together they must differ from every other row's.",
        [],
        needed=True,
    )
    column: ColumnName | None = only_for(
        "rule", ["range", "allowed_values", "pattern"], "The column to check.", needed=True
    )
    min: str | None = only_for("rule", _BOUNDED, "The least that is allowed.")
    max: str | None = only_for("rule", _BOUNDED, "The most that is allowed.")
    values: list[str] = only_for(
        "rule", ["allowed_values"], "The values that are allowed.", [], needed=True
    )
    pattern: str | None = only_for(
        "rule", ["pattern"], "A regular expression that the whole text must match.", needed=True
    )
    expression: Expression | None = only_for(
        "rule", ["expression"], "A condition that no row may make false.", needed=True
    )
    message: str | None = Field(None, description="The reason to give, in your own words.")
    on_failure: Outcome | None = Field(None, description="For this rule, in place of the node's.")

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.rule in _BOUNDED and self.min is None and self.max is None:
            raise ValueError(f"{self.rule} needs `min`, `max` or both.")
        return self

    @property
    def bounds(self) -> str:
        if self.min is not None and self.max is not None:
            return f"from {self.min} to {self.max}"
        return f"at most {self.max}" if self.min is None else f"at least {self.min}"

    def failures(self, node: Context, rows: Relation) -> list["Failure"]:
        """The ways in which one row can break this rule."""
        value: exp.Expr = trees.column(self.column or "")
        holds: exp.Expr
        match self.rule:
            case "not_null":
                nulls = ((name, trees.is_null(trees.column(name))) for name in self.columns)
                return [Failure(self.message or f"{name} is null", test) for name, test in nulls]
            case "unique":
                keys = [trees.column(name) for name in self.columns]
                peers = exp.Window(this=trees.count_rows(), partition_by=keys)
                test = snippet("$peers = 1", peers=peers)
                holds = exp.or_(test, *(trees.is_null(key.copy()) for key in keys))
                texts = [trees.text(", "), *map(as_text, keys)]
                value = exp.ConcatWs(expressions=texts, coalesce=True)
                reason = f"{' + '.join(self.columns)} is not unique"
            case "range":
                bounds = {"greater_or_equal": self.min, "less_or_equal": self.max}
                given = [(test, bound) for test, bound in bounds.items() if bound is not None]
                holds = trees.all_of(self._compared(node, rows, *pair) for pair in given)
                reason = f"{self.column} is not {self.bounds}"
            case "allowed_values":
                holds = self._compared(node, rows, "in", self.values)
                reason = f"{self.column} is not one of {listed(self.values)}"
            case "pattern":
                require_pattern(node, self.pattern or "")
                text = text_of(rows.column(self.column or ""), "a pattern")
                holds = snippet("regexp_full_match($t, $p)", t=text, p=self.pattern or "")
                reason = f"{self.column} does not match {self.pattern}"
            case "expression":
                holds = steady_condition(self.expression or "", node.scope(rows.columns))
                test = trees.is_true(trees.negated(holds))
                return [Failure(self.message or f"{self.expression} is false", test)]
            case "row_count":
                return []
        return [Failure(self.message or reason, trees.is_true(trees.negated(holds)), value)]

    def _compared(self, node: Context, rows: Relation, test: str, value: object) -> exp.Expr:
        settings = {"column": self.column, "operator": test, "value": value}
        return Condition.model_validate(settings).build(node.scope(rows.columns))

    def wrong_count(self, rows: Relation) -> exp.Select:
        tests = [
            operation(this=trees.count_rows(), expression=trees.number(_count(bound)))
            for operation, bound in ((exp.LT, self.min), (exp.GT, self.max))
            if bound is not None
        ]
        return rows.select(trees.count_rows()).having(exp.or_(*tests), copy=False)


def _count(text: str) -> int:
    number = read_number(text)
    if number < 0 or number % 1:
        raise PreplineError(f'"{text}" is not a number of rows. Give a whole number, 0 or more.')
    return int(number)


@dataclass(frozen=True)
class Failure:
    reason: str
    test: exp.Expr  # true for a row that fails, and never null
    value: exp.Expr | None = None  # to show in a message


class Check(Operator):
    """Test rows against rules, and stop the run before any write, or warn.

    Rows that break a rule leave by the port `failed`, with the reasons. A preview never stops,
    so that you can look at them.
    """

    category = "Rows"
    icon = "checklist"
    example = (
        "input: orders\non_failure: warn\n"
        "rules: [{rule: unique, columns: [id]}, {rule: range, column: amount, min: 0}]"
    )
    other_ports: ClassVar = {"failed": "Rows that break a rule, with the reasons."}
    always_runs: ClassVar[bool] = True  # in a whole run, even with no output below it

    input: NodeRef = Field(description="The rows to check.")
    rules: list[Requirement] = Field(min_length=1, description="What must hold.")
    on_failure: Outcome = Field("stop", description="What a run does if a rule is broken.")
    reason: NewColumnName = Field("reason", description="The column of reasons in `failed`.")

    def summary(self) -> str:
        rules = dict.fromkeys(rule.rule.replace("_", " ") for rule in self.rules)
        return f"{listed(rules).capitalize()}, or {self.on_failure}"

    def rule(self, port: str) -> Rule:
        keys = [set(rule.columns) for rule in self.rules if rule.rule == "unique"]
        return EachGroup(tuple(sorted(set.intersection(*keys)))) if keys else EachRow()

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        require_new([self.reason], rows.names, "reason")
        failures: dict[Outcome, list[Failure]] = {"stop": [], "warn": []}
        guards: list[Guard] = []

        def read(numbered: tuple[int, Requirement]) -> list[Failure]:
            number, rule = numbered
            outcome = rule.on_failure or self.on_failure
            with about(setting=f"rules.{number}"):
                if rule.rule == "row_count":
                    guards.append(_count_guard(rule, rows, outcome, node.is_preview))
                found = rule.failures(node, rows)
            failures[outcome] += found
            return found

        every = [failure for found in each(enumerate(self.rules, 1), read) for failure in found]
        guards += (_row_guard(node, rows, found, kind) for kind, found in failures.items() if found)
        # A run that gets past the guards has no row that breaks a rule which stops it.
        possible = every if node.is_preview else failures["warn"]
        if port == MAIN and not possible:
            return Built(rows.all(), rows.order, tuple(guards), columns=rows.every_column)
        flags = [_flag(number) for number in range(len(possible))]
        fails = exp.or_(*flags) if flags else exp.false()
        outputs = unchanged(rows)
        if port != MAIN:
            reasons = [
                snippet("CASE WHEN $flag THEN $reason END", flag=flag, reason=failure.reason)
                for flag, failure in zip(flags, possible, strict=True)
            ] or [trees.text("")]
            texts = [trees.text("; "), *reasons]
            outputs[self.reason] = exp.ConcatWs(expressions=texts, coalesce=True)
        query = trees.select(
            [*aliased(outputs), *map(trees.column, rows.order.columns)], _flagged(rows, possible)
        ).where(trees.negated(fails) if port == MAIN else fails, copy=False)
        return Built(query, rows.order, tuple(guards))

    def why_dropped(self, node: Context, port: str, row: Relation, side: int) -> str:
        if port != MAIN:
            return "it breaks no rule"
        found = [(rule, failure) for rule in self.rules for failure in rule.failures(node, row)]
        broken = [f.reason for _, f in found if node.rows(row.select(f.test))[0][0]]
        repeats = [f.reason for rule, f in found if rule.rule == "unique"]  # one row cannot show it
        return f"it breaks a rule: {'; '.join(broken) or ' or '.join(repeats)}"


def _flag(number: int) -> exp.Column:
    return working(f"fails_{number}")


def _flagged(rows: Relation, failures: list[Failure]) -> exp.Select:
    return rows.all(*(trees.named(f.test.copy(), _flag(n).name) for n, f in enumerate(failures)))


def _consequence(outcome: Outcome, is_preview: bool) -> str:
    if outcome == "warn":
        return ""
    stops = "A run will stop here" if is_preview else "Nothing was written"
    return f" {stops}. Mend the data, or set `on_failure: warn`."


def _count_guard(rule: Requirement, rows: Relation, outcome: Outcome, is_preview: bool) -> Guard:
    def explain(row: Sequence[Any]) -> str:
        cause = f"the row count is {row[0]:,}, and should be {rule.bounds}."
        start = f"{rule.message}: " if rule.message else ""
        return start + cause + _consequence(outcome, is_preview)

    stops = outcome == "stop" and not is_preview
    return Guard(rule.wrong_count(rows), explain, "rules", stops, needs_all_rows=True)


def _row_guard(node: Context, rows: Relation, failures: list[Failure], outcome: Outcome) -> Guard:
    """One pass counts the rows that fail in each way, and finds a value to show."""
    name, is_preview = node.name, node.is_preview

    def search() -> exp.Select:
        counts, examples = [], []
        for number, failure in enumerate(failures):
            parts = {"fails": _flag(number), "value": failure.value or exp.Null()}
            counts.append(snippet("count(CASE WHEN $fails THEN 1 END)", **parts))
            examples.append(snippet("min(CASE WHEN $fails THEN CAST($value AS TEXT) END)", **parts))
        query = trees.select([trees.count_rows(), *counts, *examples], _flagged(rows, failures))
        is_broken = exp.or_(*(snippet("$count > 0", count=count) for count in counts), copy=False)
        return query.having(is_broken, copy=False)

    def explain(row: Sequence[Any]) -> str:
        causes = (
            f"{failure.reason} in {count:,} of {row[0]:,} rows checked"
            + ("" if example is None else f', such as "{example}"')
            for failure, count, example in zip(
                failures, row[1:], row[1 + len(failures) :], strict=False
            )
            if count
        )
        where = f'To see them, preview "{name}.failed".'
        return f"{'; '.join(causes)}. {where}{_consequence(outcome, is_preview)}"

    tests = [failure.test for failure in failures]
    looks_at_others = any(type(part) is exp.Window for part in trees.nodes(tests))
    sign = None if looks_at_others else exp.or_(*tests, copy=False)
    return Guard(search, explain, "rules", outcome == "stop" and not is_preview, sign=sign)


OPERATOR = Check
