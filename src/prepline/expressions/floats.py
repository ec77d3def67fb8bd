"""Where an exact number meets a float, which DuckDB would round it to."""

from sqlglot import exp

from prepline import trees
from prepline.columns import DIGITS_OF_A_FLOAT, LARGEST_EXACT, digits, kind_of

_DIGITS_HELD = {"FLOAT": 7, "DOUBLE": DIGITS_OF_A_FLOAT}


def may_round(integer: str, to: str) -> bool:
    """Whether the first type is of integers, some of which the second, a float, cannot hold."""
    size = digits(integer) if kind_of(integer) == "integer" else None
    return size is not None and size[0] > _DIGITS_HELD.get(to, size[0])


def equal_as_integers(left: exp.Expr, right: exp.Expr, types: tuple[str, str]) -> exp.Expr | None:
    """What must hold besides `=`, where that would take two long integers for the same float."""
    if may_round(*reversed(types)):
        left, right, types = right, left, (types[1], types[0])
    if not may_round(*types):
        return None
    return exp.EQ(
        this=trees.grouped(left.copy()), expression=trees.try_cast(right.copy(), types[0])
    )


def as_a_float(integer: exp.Expr, shown: str) -> exp.Expr:
    """It fails on an integer that a float could round. `shown` names it for the user."""
    is_long = trees.negated(
        exp.Between(
            this=trees.grouped(integer.copy()),
            low=trees.number(-LARGEST_EXACT),
            high=trees.number(LARGEST_EXACT),
        )
    )
    words = (
        trees.text(f"{shown} shares a column with floats, and a float cannot tell "),
        trees.cast(integer.copy(), "VARCHAR"),
        trees.text(" from the next number. Give both one type first, in a select node."),
    )
    refusal = trees.call("error", trees.call("concat", *words))
    return exp.Case(ifs=[exp.If(this=is_long, true=refusal)], default=trees.cast(integer, "DOUBLE"))
