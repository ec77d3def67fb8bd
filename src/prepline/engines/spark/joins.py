"""Joins, among them those that DuckDB makes of subqueries."""

from dataclasses import replace
from typing import TYPE_CHECKING

from prepline.engines.spark.blocks import Block, Slot, nested, use
from prepline.engines.spark.expressions import compared, key, rank
from prepline.engines.spark.types import BOOLEAN, Json, Refused
from prepline.engines.spark.values import Value

if TYPE_CHECKING:
    from prepline.engines.spark.queries import Translator

KINDS = (
    "LOGICAL_CROSS_PRODUCT",
    "LOGICAL_COMPARISON_JOIN",
    "LOGICAL_ANY_JOIN",
    "LOGICAL_ASOF_JOIN",
)
_WORDS = {
    "INNER": "JOIN",
    "LEFT": "LEFT JOIN",
    "RIGHT": "RIGHT JOIN",
    "FULL": "FULL JOIN",
    "OUTER": "FULL JOIN",
    "SEMI": "LEFT SEMI JOIN",
    "ANTI": "LEFT ANTI JOIN",
}
_EQUALITIES = ("COMPARE_EQUAL", "COMPARE_NOT_DISTINCT_FROM")


def joined(query: "Translator", plan: Json) -> Block:
    left, right = (query.block(child).closed() for child in plan["children"])
    kind = plan.get("join_type", "INNER")
    if kind == "MARK":
        return _marked(query, plan, left, right)
    if kind not in _WORDS:
        raise Refused(f"a {kind.lower().replace('_', ' ')} join")
    both = [*left.columns, *right.columns]
    tests = [query.needed(both, plan["condition"]).sql] if plan.get("condition") else []
    for condition in plan.get("conditions") or ():
        if not condition.get("right"):
            tests.append(query.needed(both, condition["left"]).sql)
            continue
        own = query.needed(left.columns, condition["left"])
        other = query.needed(right.columns, condition["right"])
        tests.append(compared(condition["comparison"], own, other))
        if plan["type"] == "LOGICAL_ASOF_JOIN" and condition["comparison"] not in _EQUALITIES:
            right, beyond = _with_next(query, plan, right, other, condition["comparison"])
            is_beyond = compared(condition["comparison"], own, beyond.value)
            tests.append(f"NOT coalesce({is_beyond}, FALSE)")
    block = _join(left, _WORDS[kind], right, tests)
    return replace(block, columns=left.columns) if kind in ("SEMI", "ANTI") else block


def _join(left: Block, words: str, right: Block, tests: list[str]) -> Block:
    def source() -> str:
        other = right.source()
        other = nested(right.select(["*"])) if "\nON " in other else other
        return f"{left.source()}\n{words} {other}\nON {' AND '.join(tests) or 'TRUE'}"

    return Block(source, [*left.columns, *right.columns])


def _with_next(
    query: "Translator", plan: Json, right: Block, value: Value, comparison: str
) -> tuple[Block, Slot]:
    """A right row is the nearest if it matches, and the one after it does not."""
    if any(not condition.get("right") for condition in plan["conditions"]):
        raise Refused("an ASOF JOIN with other conditions")
    keys = [
        key(query.needed(right.columns, condition["right"]))
        for condition in plan["conditions"]
        if condition["comparison"] in _EQUALITIES
    ]
    within = f"PARTITION BY {', '.join(keys)} " if keys else ""
    direction = "ASC" if "GREATER" in comparison else "DESC"
    sql = f"lead({value}) OVER ({within}ORDER BY {rank(value)} {direction} NULLS LAST)"
    beyond = query.slot("next", value.type, sql)
    use([beyond])
    return right.adding([beyond]).closed(), beyond


def _marked(query: "Translator", plan: Json, left: Block, right: Block) -> Block:
    """`x IN (SELECT ...)`, which is null where a null could have been the match."""
    conditions = plan["conditions"]
    if [condition["comparison"] for condition in conditions] != ["COMPARE_EQUAL"]:
        raise Refused("a subquery after ANY or ALL, or with several columns")
    own = query.needed(left.columns, conditions[0]["left"])

    def others() -> tuple[Block, Value]:
        block = query.block(plan["children"][1]).closed()
        return block, query.needed(block.columns, conditions[0]["right"])

    (listed, other), (counted, again) = others(), others()
    match, has_null = query.slot("match", own.type), query.slot("has_null", BOOLEAN)
    distinct = Block(lambda: nested(listed.select([f"DISTINCT {key(other)} AS {match.value}"])), ())
    # Over no rows this is null, and then nothing is in them.
    summary = f"bool_or({again} IS NULL) AS {has_null.value}"
    block = _join(left, "LEFT JOIN", distinct, [f"{key(own)} = {match.value}"])
    block = _join(block, "JOIN", Block(lambda: nested(counted.select([summary])), ()), [])
    mark = query.slot(
        "is_in",
        BOOLEAN,
        f"CASE WHEN {match.value} IS NOT NULL THEN TRUE WHEN {has_null.value} IS NULL THEN FALSE "
        f"WHEN NOT {has_null.value} AND {own} IS NOT NULL THEN FALSE END",
    )
    return replace(block.adding([mark]), columns=[*left.columns, mark], order=left.order)
