"""The part of a source's conditions that another database reads with the very same meaning."""

import re
from collections.abc import Iterable, Iterator, Mapping

from sqlglot import exp

from prepline import trees
from prepline.columns import DIGITS_OF_A_FLOAT, ZONED, family

_NUMBER = re.compile(r"\d+(\.\d+)?", re.ASCII)
_DAY = r"\d{4}-\d\d-\d\d"
_TIME = r"\d\d:[0-5]\d:[0-5]\d(\.\d{1,6})?"
_SPELLINGS = {
    "DATE": _DAY,
    "TIME": _TIME,
    "TIMESTAMP": f"{_DAY} {_TIME}",
    ZONED: rf"{_DAY} {_TIME}[-+]\d\d(:\d\d)?",
}
_ORDERING = (exp.GT, exp.GTE, exp.LT, exp.LTE)


class _Differs(Exception):
    """The other database might not give the same answer."""


def portable(conditions: Iterable[exp.Expr], types: Mapping[str, str], dialect: str) -> str | None:
    """As SQL. `types` has the columns that the other database compares as the engine does."""
    kept = []
    for part in (part for condition in conditions for part in _conjuncts(condition)):
        try:
            kept.append(_condition(part, types))
        except _Differs:
            continue
    return trees.all_of(kept).sql(dialect, copy=False, comments=False) if kept else None


def _conjuncts(condition: exp.Expr) -> Iterator[exp.Expr]:
    node = condition.unnest()
    if isinstance(node, exp.And):
        for part in node.flatten():
            yield from _conjuncts(part)
    elif _counts_null_as_false(node):  # as WHERE does; without it an index can be used
        yield from _conjuncts(node.this)
    else:
        yield node


def _counts_null_as_false(node: exp.Expr) -> bool:
    return isinstance(node, exp.Coalesce) and node.expressions == [exp.false()]


def _condition(condition: exp.Expr, types: Mapping[str, str]) -> exp.Expr:
    node = condition.unnest()
    if isinstance(node, exp.And | exp.Or):
        join = exp.and_ if isinstance(node, exp.And) else exp.or_
        return join(*(_condition(part, types) for part in node.flatten()), copy=False)
    if isinstance(node, exp.Not):
        return trees.negated(_condition(node.this, types))
    if _counts_null_as_false(node):
        return trees.is_true(_condition(node.this, types))
    if isinstance(node, exp.Boolean):
        return node.copy()
    if isinstance(node, exp.Column) and types.get(node.name) == "BOOLEAN":
        return trees.column(node.name)
    subject = node.this.unnest() if isinstance(node.this, exp.Expr) else None
    if not isinstance(subject, exp.Column) or subject.name not in types:
        raise _Differs
    return _test(node, trees.column(subject.name), types[subject.name])


def _test(node: exp.Expr, column: exp.Expr, type_: str) -> exp.Expr:
    is_text = type_ == "VARCHAR"
    if is_text and not isinstance(node, exp.EQ | exp.NEQ | exp.In | exp.Is):
        column = exp.Collate(this=column, expression=trees.name("C"))  # by bytes, as the engine
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
        test = trees.is_null(column)
        return trees.negated(test) if node.args.get("negate") else test
    if isinstance(node, (exp.EQ, exp.NEQ, *_ORDERING)):
        return type(node)(this=column, expression=_value(node.expression, type_))
    if isinstance(node, exp.In) and node.expressions:
        return exp.In(this=column, expressions=[_value(item, type_) for item in node.expressions])
    if isinstance(node, exp.Between) and not node.args.get("symmetric"):
        low, high = (_value(node.args[end], type_) for end in ("low", "high"))
        return exp.Between(this=trees.grouped(column), low=low, high=high)
    if is_text and isinstance(node, exp.StartsWith | exp.Contains | exp.EndsWith):
        part = _value(node.expression, type_)
        if isinstance(node, exp.EndsWith):
            return exp.EQ(
                this=trees.call("right", column, trees.number(len(part.name))), expression=part
            )
        if isinstance(node, exp.StartsWith):
            return trees.call("starts_with", column, part)
        return exp.GT(this=trees.call("strpos", column, part), expression=trees.number(0))
    raise _Differs


def _value(value: exp.Expr, type_: str) -> exp.Expr:
    node = value.unnest()
    if family(type_) == "number":
        unsigned = node.this.unnest() if isinstance(node, exp.Neg) else node
        # Longer numbers may become different floats in the two databases.
        is_short = type_ != "DOUBLE" or len(unsigned.name) <= DIGITS_OF_A_FLOAT
        is_number = isinstance(unsigned, exp.Literal) and unsigned.is_number
        if is_number and _NUMBER.fullmatch(unsigned.name) and is_short and type_ != "FLOAT":
            number = exp.Literal(this=unsigned.name, is_string=False)
            return number if unsigned is node else exp.Neg(this=number)
    elif type_ == "VARCHAR" and node.is_string:
        return trees.text(node.name)
    elif type_ == "BOOLEAN" and isinstance(node, exp.Boolean):
        return node.copy()
    elif type(node) is exp.Cast and node.this.is_string:
        # A zoned and a plain moment compare in the flow's time zone, which the database lacks.
        alike = ("DATE", "TIMESTAMP") if type_ in ("DATE", "TIMESTAMP") else (type_,)
        for other in set(alike).intersection(_SPELLINGS):
            same = trees.cast(trees.text(node.this.name), other)
            if same.args["to"] == node.to and re.fullmatch(_SPELLINGS[other], node.this.name):
                return same
    raise _Differs
