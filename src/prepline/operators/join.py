from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.errors import about, each, plural
from prepline.operators.aggregate import is_unique_on
from prepline.operators.base import MAIN, Built, Context, Guard, Operator
from prepline.operators.completeness import Everything, Level, Matching, Rule
from prepline.operators.matching import LEFT, RIGHT, JoinKey, Nearest, Sides
from prepline.operators.relation import (
    MOST_KEYS_CARRIED,
    Order,
    Relation,
    order_name,
    ranked,
)
from prepline.operators.snippets import as_text, snippet, values_in, working
from prepline.operators.unique import first_of_each
from prepline.settings import NodeRef, Refers

KEYS_SHOWN = 3
_OUTER_SIDES = {"left": "LEFT", "lookup": "LEFT", "right": "RIGHT", "full": "FULL"}


class Join(Operator):
    """Put the columns of two inputs side by side, where their keys match.

    Rows can also match on an expression, or on the nearest earlier date or number.
    """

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
    ignore_case: bool = Field(False, description="Match text keys whatever their letter case.")
    where: Annotated[str, Refers("expression", None)] | None = Field(
        None,
        description="What else a match must meet, such as `day BETWEEN starts AND ends`. Name a "
        "column as the result does, or as left.NAME or right.NAME.",
    )
    nearest: Nearest | None = Field(
        None, description="Of the rows with equal keys, match only the nearest; of ties, the first."
    )
    expect: Literal["one_to_one", "many_to_one"] | None = Field(
        None, description="Fail if keys repeat on the right, or for one_to_one on either side."
    )

    @model_validator(mode="after")
    def _says_what_matches(self) -> Self:
        has_a_test = bool(self.keys or self.where or self.nearest)
        if self.how == "cross" and (has_a_test or self.expect):
            raise ValueError("a cross join takes no keys, and no where, nearest or expect.")
        if self.how != "cross" and not has_a_test:
            raise ValueError("a join needs keys, like [{left: id, right: id}].")
        if (self.expect or self.ignore_case) and not self.keys:
            raise ValueError("expect and ignore_case are about keys. Give keys, or remove them.")
        if self.nearest and (self.where or self.how in ("right", "full")):
            raise ValueError(
                "nearest finds one match for each left row, so it does not go with a right or full "
                "join, or with where. Use the port right_unmatched, or a filter after the join."
            )
        return self

    def summary(self) -> str:
        tests = [*(key.summary() for key in self.keys), self.where]
        on = ", ".join(filter(None, [*tests, self.nearest.summary() if self.nearest else None]))
        case = ", in any case" if self.ignore_case else ""
        return f"{self.how.capitalize()} join" + (f" on {on}{case}" if on else "")

    def rule(self, port: str) -> Rule:
        pairs = () if self.ignore_case else tuple((key.left, key.right) for key in self.keys)
        if self.nearest and (port or self.how) != "semi":  # an unread row could be nearer
            return Everything() if port == "right_unmatched" else Matching(pairs, (0,))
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
        sides = Sides(left, right, self.keys, self.ignore_case)
        guards = tuple(self._guards(sides))
        join = exp.Join(
            this=right.table(RIGHT),
            on=self._condition(node, sides),
            method="ASOF" if self.nearest else None,
        )
        if port == "right_unmatched":
            return Built(self._right_unmatched(sides, join), right.order, guards)
        if port == "left_unmatched" or self.how in ("semi", "anti"):
            join.set("kind", "ANTI" if port else self.how.upper())
            return Built(_one_side(left, LEFT, join), left.order, guards)
        hidden, order = _joined_order(
            left.order, Order() if self._is_to_one(right) else right.order
        )
        query = trees.select([*self._columns(sides), *hidden], left.table(LEFT))
        if self.how == "lookup" and self.where:
            _keep_first_matches(query, sides)
        elif self.how == "lookup" or self.nearest:
            join.set("this", self._candidates(sides))
        join.set("side", None if node.wants_matches_only else _OUTER_SIDES.get(self.how))
        query.set("joins", [join])
        return Built(query, order, guards)

    def _is_to_one(self, right: Relation) -> bool:
        """Then the left's order is enough. Forty joins that each add a key are slow to plan."""
        if self.how not in ("inner", "left") or self.ignore_case:
            return self.how == "lookup"
        return is_unique_on(right, [key.right for key in self.keys])

    def _condition(self, node: Context, sides: Sides) -> exp.Expr:
        def check(numbered: tuple[int, JoinKey]) -> None:
            with about(setting=f"keys.{numbered[0]}"):
                sides.pair(numbered[1])

        each(enumerate(self.keys, 1), check)
        tests = sides.equal_keys()
        if self.where:
            with about(setting="where"):
                tests.append(sides.condition(self.where, node))
        if self.nearest:
            tests.append(self.nearest.condition(sides))
        return trees.all_of(tests)

    def _candidates(self, sides: Sides) -> exp.Subquery:
        """Of the right rows that would match equally well, the first."""
        near = [trees.column(self.nearest.right)] if self.nearest else []
        first = first_of_each(sides.right, [*sides.compared(RIGHT), *near])
        return first.subquery(trees.name(RIGHT), copy=False)

    def _right_unmatched(self, sides: Sides, join: exp.Join) -> exp.Select:
        if not self.nearest:
            join.set("this", sides.left.table(LEFT))
            join.set("kind", "ANTI")
            return _one_side(sides.right, RIGHT, join)
        names = [*(key.right for key in self.keys), self.nearest.right]
        marks = list(dict.fromkeys([*names, *sides.right.order.columns]))
        join.set("this", self._candidates(sides))
        taken = trees.select((trees.column(name, RIGHT) for name in marks), sides.left.table(LEFT))
        taken.set("joins", [join])
        same = trees.all_of(
            exp.NullSafeEQ(this=trees.column(name, RIGHT), expression=trees.column(name, "taken"))
            for name in marks
        )
        others = exp.Join(this=taken.subquery("taken", copy=False), on=same, kind="ANTI")
        return _one_side(sides.right, RIGHT, others)

    def _columns(self, sides: Sides) -> Iterator[exp.Expr]:
        shared = sides.shared
        for column in sides.left.columns:
            value: exp.Expr = trees.column(column.name, LEFT)
            if column.name in shared and self.how == "right":
                value = trees.column(column.name, RIGHT)
            elif column.name in shared and self.how == "full":
                value = sides.shared_key(column.name)
            yield trees.named(value, column.name)
        for old, new in sides.right_names().items():
            yield trees.named(trees.column(old, RIGHT), new)

    def _guards(self, sides: Sides) -> Iterator[Guard]:
        if self.expect == "one_to_one":
            yield self._no_repeats(sides.left, [k.left for k in self.keys], sides.compared(LEFT))
        if self.expect:
            yield self._no_repeats(sides.right, [k.right for k in self.keys], sides.compared(RIGHT))

    def _no_repeats(self, rows: Relation, keys: list[str], compared: list[exp.Expr]) -> Guard:
        def explain(found: Sequence[object]) -> str:
            *values, count = found
            key = ", ".join(f'{name} = "{value}"' for name, value in zip(keys, values, strict=True))
            return (
                f'{self.expect} is expected, but "{rows.name}" has {count} rows with {key}. '
                "Remove the repeats with a unique node, or change expect."
            )

        has_key = trees.all_of(trees.negated(trees.is_null(trees.column(name))) for name in keys)
        query = (
            rows.select(*map(as_text, compared), trees.count_rows())
            .where(has_key, copy=False)
            .group_by(*compared, copy=False)
            .having(exp.GT(this=trees.count_rows(), expression=trees.number(1)), copy=False)
        )
        return Guard(query, explain, "expect")

    def why_empty(self, node: Context, port: str) -> str:
        if port != MAIN or self.how == "anti":
            return "every row has a match"
        if self.where or self.nearest:
            return f"no pair of rows meets `{self.summary()}`"
        left = _some_keys(node, node.input(self.left), [key.left for key in self.keys])
        right = _some_keys(node, node.input(self.right), [key.right for key in self.keys])
        return f"no keys match: the left has {left}, and the right has {right}"

    def why_dropped(self, node: Context, port: str, row: Relation, side: int) -> str:
        other = self.left if side else self.right
        if port or self.how == "anti":
            if bool(side) != (port == "right_unmatched"):
                return f'only rows of "{other}" that match nothing are kept'
            return f'it has a match in "{other}"'
        pairs = [(key.right, key.left) if side else (key.left, key.right) for key in self.keys]
        values = values_in(node, row, (own for own, _ in pairs))
        if "null" in values:
            return f"its {pairs[values.index('null')][0]} is null, and a null key matches nothing"
        equal = " and ".join(f"{name} = {v}" for (_, name), v in zip(pairs, values, strict=True))
        tests = [equal and f"has {equal}", self.where and f"meets `{self.where}`"]
        if side and (self.nearest or self.how == "lookup"):
            tests.append(f"takes it as its {'nearest' if self.nearest else 'first'} match")
        elif self.nearest:
            tests.append(
                f"has a {self.nearest.right} {self.nearest.direction} than its {self.nearest.left}"
            )
        return f'no row of "{other}" {" and ".join(filter(None, tests)) or "is there"}'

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
            cause = "Several rows match" if self.where else "Keys repeat"
            yield (
                f'{cause} in "{self.right}", so {plural(matched, "matched left row")} became '
                f"{pairs:,}. For one match each, use a lookup join."
            )


def _one_side(kept: Relation, alias: str, join: exp.Join) -> exp.Select:
    query = trees.select([exp.Column(this=exp.Star(), table=trees.name(alias))], kept.table(alias))
    query.set("joins", [join])
    return query


def _keep_first_matches(query: exp.Select, sides: Sides) -> None:
    """Where an expression decides, the first match can be a different row for each left row."""
    number = working("left_row").name
    numbered = sides.left.all(trees.named(trees.row_number(), number))
    query.from_(numbered.subquery(trees.name(LEFT), copy=False), copy=False)
    place = trees.row_number(sides.right.order.terms(RIGHT), [trees.column(number, LEFT)])
    query.qualify(snippet("$place = 1", place=place), copy=False)


def _joined_order(left: Order, right: Order) -> tuple[list[exp.Expr], Order]:
    sides = [(key, LEFT) for key in left.keys] + [(key, RIGHT) for key in right.keys]
    if len(sides) > MOST_KEYS_CARRIED:
        return ranked([*left.terms(LEFT), *right.terms(RIGHT)], is_promised=False)
    columns = [
        trees.named(trees.column(key.column, side), order_name(number))
        for number, (key, side) in enumerate(sides)
    ]
    keys = (replace(key, column=order_name(n)) for n, (key, _) in enumerate(sides))
    return columns, Order(tuple(keys), is_promised=False)


def _some_keys(node: Context, rows: Relation, keys: list[str]) -> str:
    """In quotes, so that spaces and leading zeros show."""
    spelt = (as_text(trees.column(name)) for name in keys)
    found = dict.fromkeys(node.rows(rows.sorted(rows.select(*spelt)).limit(10 * KEYS_SHOWN)))
    shown = (" + ".join("null" if v is None else f'"{v}"' for v in key) for key in found)
    return f"{' + '.join(keys)} such as {', '.join(list(shown)[:KEYS_SHOWN])}"


OPERATOR = Join
