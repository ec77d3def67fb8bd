"""Joins, among them those that DuckDB makes of subqueries."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from prepline.engines.spark.blocks import Block, Slot, nested, picked, use
from prepline.engines.spark.expressions import compared, key, rank
from prepline.engines.spark.types import BIGINT, BOOLEAN, Json, Refused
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
    "SINGLE": "LEFT JOIN",
    "RIGHT": "RIGHT JOIN",
    "FULL": "FULL JOIN",
    "OUTER": "FULL JOIN",
    "SEMI": "LEFT SEMI JOIN",
    "ANTI": "LEFT ANTI JOIN",
}
_EQUALITIES = ("COMPARE_EQUAL", "COMPARE_NOT_DISTINCT_FROM")


def joined(query: "Translator", plan: Json) -> Block:
    left, kind = query.block(plan["children"][0]).closed(), plan.get("join_type", "INNER")
    if kind == "MARK":
        return _marked(query, plan, left)
    right = query.block(plan["children"][1]).closed()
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
    checks = []
    if kind == "SINGLE":
        right, check = _only_one(query, plan, right)
        checks.append(check)
    columns = [*picked(left.columns, plan.get("left_projection_map"))]
    if kind not in ("SEMI", "ANTI"):
        columns += picked(right.columns, plan.get("right_projection_map"))
    return replace(_join(left, _WORDS[kind], right, tests), columns=columns, where=checks)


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


def _only_one(query: "Translator", plan: Json, right: Block) -> tuple[Block, str]:
    """A subquery that stands for a value may have just one row for each outer row."""
    if any(condition["comparison"] not in _EQUALITIES for condition in plan["conditions"]):
        raise Refused("a subquery that depends on the outer row in this way")
    keys = (key(query.needed(right.columns, c["right"])) for c in plan["conditions"])
    count = query.slot("rows", BIGINT, f"count(*) OVER (PARTITION BY {', '.join(keys)})")
    use([count])
    refusal = "raise_error('More than one row returned by a subquery used as an expression')"
    return right.adding([count]).closed(), f"IF({count.value} > 1, {refusal}, TRUE)"


def _marked(query: "Translator", plan: Json, left: Block) -> Block:
    """`EXISTS`, or `x IN (SELECT ...)`, which is null where a null could have been the match.

    The conditions that take nulls for equal say which of the subquery's rows are an outer row's.
    """
    conditions = plan["conditions"]
    links = [c for c in conditions if c["comparison"] == "COMPARE_NOT_DISTINCT_FROM"]
    tested = [c for c in conditions if c not in links]
    if [c["comparison"] for c in tested] not in ([], ["COMPARE_EQUAL"]):
        raise Refused("a subquery after ANY or ALL, or with several columns")

    def with_summary(
        block: Block, by: list[Json], summary: Callable[[Block], str]
    ) -> tuple[Block, Value]:
        rows = query.block(plan["children"][1]).closed()
        values = [query.needed(rows.columns, c["right"]) for c in by]
        if any(key(value) != value.sql for value in values):
            raise Refused("a subquery that matches intervals")
        keys = [query.slot("key", value.type, value.sql) for value in values]
        found = query.slot("found", BOOLEAN, summary(rows))
        ending = "GROUP BY " + ", ".join(str(n + 1) for n in range(len(keys))) if keys else ""
        listed = [slot.definition for slot in (*keys, found)]
        tests = [
            compared(c["comparison"], query.needed(left.columns, c["left"]), slot.value)
            for c, slot in zip(by, keys, strict=True)
        ]
        grouped = Block(lambda: nested(rows.select(listed, ending)), ())
        return _join(block, "LEFT JOIN", grouped, tests), found.value

    block, match = with_summary(left, conditions, lambda _: "bool_or(TRUE)")
    sql = f"({match} IS NOT NULL)"
    if tested:
        block, has_null = with_summary(
            block,
            links,
            lambda rows: f"bool_or({query.needed(rows.columns, tested[0]['right'])} IS NULL)",
        )
        own = query.needed(left.columns, tested[0]["left"])
        sql = (
            f"CASE WHEN {match} THEN TRUE WHEN {has_null} IS NULL THEN FALSE "
            f"WHEN NOT {has_null} AND {own} IS NOT NULL THEN FALSE END"
        )
    mark = query.slot("is_in", BOOLEAN, sql)
    columns = [*picked(left.columns, plan.get("left_projection_map")), mark]
    return replace(block.adding([mark]), columns=columns, order=left.order)
