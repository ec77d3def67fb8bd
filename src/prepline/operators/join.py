from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.columns import Column, common_type
from prepline.errors import about, each, plural
from prepline.expressions.scope import clash
from prepline.operators.base import MAIN, Built, Context, Guard, Operator
from prepline.operators.completeness import Everything, Level, Matching, Rule
from prepline.operators.relation import Order, OrderKey, Relation, order_name
from prepline.operators.unique import first_of_each
from prepline.settings import Model, NodeRef, Refers

LEFT, RIGHT = "l", "r"
KEYS_SHOWN = 3
_OUTER_SIDES = {"left": "LEFT", "lookup": "LEFT", "right": "RIGHT", "full": "FULL"}


class JoinKey(Model):
    left: Annotated[str, Refers("column", "left")] = Field(
        description="A column of the left input."
    )
    right: Annotated[str, Refers("column", "right")] = Field(
        description="The column of the right input that must equal it."
    )


class Join(Operator):
    """Put the columns of two inputs side by side, where their keys match."""

    category = "Combine"
    icon = "arrows-join"
    example = "left: orders\nright: customers\nhow: left\nkeys: [{left: customer, right: id}]"
    other_ports: ClassVar = {
        "left_unmatched": "The left rows that match nothing.",
        "right_unmatched": "The right rows that match nothing.",
    }

    left: NodeRef = Field(description="The input whose columns come first.")
    right: NodeRef = Field(description="The input whose columns are added.")
    how: Literal["inner", "left", "right", "full", "lookup", "semi", "anti", "cross"] = Field(
        "inner",
        description="Which rows to keep. A lookup is a left join to the first match only; semi "
        "and anti keep the left rows with and without a match.",
    )
    keys: list[JoinKey] = Field([], description="Pairs of columns that must be equal.")
    expect: Literal["one_to_one", "many_to_one"] | None = Field(
        None, description="Fail if keys repeat on the right, or for one_to_one on either side."
    )

    @model_validator(mode="after")
    def _has_keys_unless_cross(self) -> Self:
        if self.how == "cross" and (self.keys or self.expect):
            raise ValueError("a cross join takes no keys, and no expect.")
        if self.how != "cross" and not self.keys:
            raise ValueError("a join needs keys, like [{left: id, right: id}].")
        return self

    def summary(self) -> str:
        pairs = (k.left if k.left == k.right else f"{k.left} = {k.right}" for k in self.keys)
        return f"{self.how.capitalize()} join" + (f" on {', '.join(pairs)}" if self.keys else "")

    def rule(self, port: str) -> Rule:
        pairs = tuple((key.left, key.right) for key in self.keys)
        match port or self.how:
            case "inner" | "cross":
                return Matching(pairs, (0, 1), keeps_matches_only=True)
            case "semi":
                return Matching(pairs, (0,), keeps_matches_only=True)
            case "left":
                return Matching(pairs, (0,), matches_are_real_from=Level.SUBSET)
            case "lookup":
                return Matching(pairs, (0,), matches_are_real_from=Level.PREFIX)
            case "right":
                return Matching(pairs, (1,), matches_are_real_from=Level.SUBSET)
            case "anti" | "left_unmatched":
                return Matching(pairs, (0,))
            case "right_unmatched":
                return Matching(pairs, (1,))
        return Everything()

    def build(self, node: Context, port: str) -> Built:
        left, right = node.input(self.left), node.input(self.right)
        on = trees.all_of(each(enumerate(self.keys, 1), lambda key: _equal(*key, left, right)))
        guards = tuple(self._guards(left, right))
        if port == "right_unmatched":
            return Built(_one_side(right, RIGHT, left, LEFT, on, "ANTI"), right.order, guards)
        if port == "left_unmatched" or self.how in ("semi", "anti"):
            kind = "ANTI" if port else self.how.upper()
            return Built(_one_side(left, LEFT, right, RIGHT, on, kind), left.order, guards)
        hidden, order = _joined_order(left, right)
        query = trees.select([*self._columns(left, right), *hidden], left.table(LEFT))
        matches: exp.Expr = right.table(RIGHT)
        if self.how == "lookup":
            keys = [trees.column(key.right) for key in self.keys]
            matches = first_of_each(right, keys).subquery(trees.name(RIGHT), copy=False)
        side = None if node.wants_matches_only else _OUTER_SIDES.get(self.how)
        query.set("joins", [exp.Join(this=matches, on=on, side=side)])
        return Built(query, order, guards)

    def _columns(self, left: Relation, right: Relation) -> Iterator[exp.Expr]:
        shared = {key.left for key in self.keys if key.left == key.right}
        for column in left.columns:
            value: exp.Expr = trees.column(column.name, LEFT)
            if column.name in shared and self.how in ("right", "full"):
                value = self._shared_key(column, right.column(column.name))
            yield trees.named(value, column.name)
        on_the_left = {name.lower() for name in left.names}
        taken = on_the_left | {name.lower() for name in right.names}
        for name in right.names:
            if name not in shared:
                free = _free_name(name, taken) if name.lower() in on_the_left else name
                taken.add(free.lower())
                yield trees.named(trees.column(name, RIGHT), free)

    def _shared_key(self, left: Column, right: Column) -> exp.Expr:
        if self.how == "right":
            return trees.column(right.name, RIGHT)
        type = common_type([left.type, right.type]) or left.type
        first, second = (
            trees.column(key.name, side)
            if key.type == type
            else trees.cast(trees.column(key.name, side), type)
            for key, side in ((left, LEFT), (right, RIGHT))
        )
        return exp.Coalesce(this=first, expressions=[second])

    def _guards(self, left: Relation, right: Relation) -> Iterator[Guard]:
        if self.expect == "one_to_one":
            yield self._no_repeats(left, [key.left for key in self.keys])
        if self.expect:
            yield self._no_repeats(right, [key.right for key in self.keys])

    def _no_repeats(self, rows: Relation, keys: list[str]) -> Guard:
        def explain(found: Sequence[object]) -> str:
            *values, count = found
            key = ", ".join(f'{name} = "{value}"' for name, value in zip(keys, values, strict=True))
            return (
                f'{self.expect} is expected, but "{rows.name}" has {count} rows with {key}. '
                "Remove the repeats with a unique node, or change expect."
            )

        has_key = trees.all_of(trees.negated(trees.is_null(trees.column(name))) for name in keys)
        query = (
            rows.select(*map(trees.column, keys), trees.count_rows())
            .where(has_key)
            .group_by(*map(trees.column, keys))
            .having(exp.GT(this=trees.count_rows(), expression=trees.number(1)))
        )
        return Guard(query, explain, "expect")

    def why_empty(self, node: Context, port: str) -> str:
        if port != MAIN or self.how == "anti":
            return "every row has a match"
        left = _some_keys(node, node.input(self.left), [key.left for key in self.keys])
        right = _some_keys(node, node.input(self.right), [key.right for key in self.keys])
        return f"no keys match: the left has {left}, and the right has {right}"

    def remarks(self, inputs: Sequence[int], ports: Mapping[str, int]) -> Iterator[str]:
        if self.how == "cross":
            return
        left_alone, right_alone = ports["left_unmatched"], ports["right_unmatched"]
        matched = inputs[0] - left_alone
        yield (
            f"{matched:,} of {plural(inputs[0], 'left row')} matched, and {left_alone:,} did not; "
            f"{inputs[1] - right_alone:,} of {plural(inputs[1], 'right row')} matched, and "
            f"{right_alone:,} did not."
        )
        alone = {
            "inner": 0,
            "left": left_alone,
            "right": right_alone,
            "full": left_alone + right_alone,
        }
        if self.how in alone and (pairs := ports[MAIN] - alone[self.how]) > matched:
            yield (
                f'Keys repeat in "{self.right}", so {plural(matched, "matched left row")} became '
                f"{pairs:,}. For one match each, use a lookup join."
            )


def _equal(number: int, key: JoinKey, left: Relation, right: Relation) -> exp.Expr:
    sides = left.column(key.left), right.column(key.right)
    if common_type(side.type for side in sides) is None:
        with about(setting=f"keys.{number}"):
            raise clash("join", *(Column(f'"{s.name}"', s.type, s.doubt) for s in sides))
    return exp.EQ(this=trees.column(key.left, LEFT), expression=trees.column(key.right, RIGHT))


def _one_side(
    kept: Relation, alias: str, other: Relation, other_alias: str, on: exp.Expr, kind: str
) -> exp.Select:
    query = trees.select([exp.Column(this=exp.Star(), table=trees.name(alias))], kept.table(alias))
    query.set("joins", [exp.Join(this=other.table(other_alias), on=on, kind=kind)])
    return query


def _joined_order(left: Relation, right: Relation) -> tuple[list[exp.Expr], Order]:
    sides = [(key, LEFT) for key in left.order.keys] + [(key, RIGHT) for key in right.order.keys]
    columns = [
        trees.named(trees.column(key.column, side), order_name(number))
        for number, (key, side) in enumerate(sides)
    ]
    keys = (OrderKey(order_name(n), key.descending) for n, (key, _) in enumerate(sides))
    return columns, Order(tuple(keys), is_promised=False)


def _free_name(name: str, taken: set[str]) -> str:
    free, number = f"{name}_right", 1
    while free.lower() in taken:
        number += 1
        free = f"{name}_right{number}"
    return free


def _some_keys(node: Context, rows: Relation, keys: list[str]) -> str:
    """In quotes, so that spaces and leading zeros show."""
    spelt = (trees.cast(trees.column(name), "VARCHAR") for name in keys)
    found = dict.fromkeys(node.rows(rows.sorted(rows.select(*spelt)).limit(10 * KEYS_SHOWN)))
    shown = (" + ".join("null" if v is None else f'"{v}"' for v in key) for key in found)
    return f"{' + '.join(keys)} such as {', '.join(list(shown)[:KEYS_SHOWN])}"


OPERATOR = Join
