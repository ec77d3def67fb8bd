"""The operators of a bound plan, as Spark's SQL. Any other operator is refused by name."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from prepline.engines.spark import joins
from prepline.engines.spark.binding import INPUT, Binder
from prepline.engines.spark.blocks import Block, Slot, SortKey, aliased, nested, picked, use, used
from prepline.engines.spark.expressions import Scope, key, name_of, rank
from prepline.engines.spark.measures import IN_ORDER, Measure, over_a_window
from prepline.engines.spark.types import BIGINT, Json, Refused, Type, name
from prepline.engines.spark.values import Value, null

# Spark moves no filter past one that it takes for random.
STAYS_IN_PLACE = "spark_partition_id() >= 0"
MOST_ROWS_IN_A_LIMIT = 100_000  # Spark holds so many in memory, for each task
ONE_ROW = "(SELECT 0 AS `#one`)"
_SET_OPERATIONS = {
    "LOGICAL_UNION": "UNION",
    "LOGICAL_EXCEPT": "EXCEPT",
    "LOGICAL_INTERSECT": "INTERSECT",
}
_IN_PLAIN_WORDS = {"LOGICAL_SAMPLE": "USING SAMPLE", "LOGICAL_POSITIONAL_JOIN": "POSITIONAL JOIN"}


class Translator:
    """For one query."""

    def __init__(self, binder: Binder) -> None:
        self._binder = binder
        self._taken: set[str] = set()
        self._parts: dict[int, Callable[[Json], Block]] = {}  # of WITH clauses, by DuckDB's number
        self.read: dict[str, list[tuple[str, Slot]]] = defaultdict(list)

    def slot(self, wish: str, type: Type, sql: str = "", reads: Sequence[Slot] = ()) -> Slot:
        own, number = wish or "value", 1
        while own.lower() in self._taken:
            number += 1
            own = f"{wish or 'value'}_{number}"
        self._taken.add(own.lower())
        return Slot(own, type, sql, reads)

    def computed(
        self, columns: Sequence[Slot], make: Callable[[Scope], Value], wish: str = ""
    ) -> Slot:
        reads: list[Slot] = []

        def column(place: int) -> Value:
            reads.append(columns[place])
            if refusal := columns[place].refusal:
                raise refusal
            return columns[place].value

        try:
            value = make(Scope(self._binder, column))
        except Refused as refusal:
            return replace(self.slot(wish, BIGINT), refusal=refusal)
        return self.slot(wish, value.type, value.sql, reads)

    def needed(self, columns: Sequence[Slot], bound: Json) -> Value:
        """A value that decides which rows there are, so it is always computed."""

        def column(place: int) -> Value:
            use([columns[place]])
            return columns[place].value

        return Scope(self._binder, column).value(bound)

    def block(self, plan: Json) -> Block:
        kind = plan["type"]
        if kind in _SET_OPERATIONS:
            return self._set_operation(plan)
        if kind in joins.KINDS:
            return joins.joined(self, plan)
        known: dict[str, Callable[[Json], Block]] = {
            "LOGICAL_MATERIALIZED_CTE": self._with,
            "LOGICAL_RECURSIVE_CTE": self._recursion,
            "LOGICAL_CTE_REF": lambda plan: self._parts[plan["cte_index"]](plan),
            "LOGICAL_DUMMY_SCAN": lambda _: Block(lambda: ONE_ROW, ()),
            "LOGICAL_EMPTY_RESULT": self._no_rows,
            "LOGICAL_EXPRESSION_GET": self._values,
            "LOGICAL_GET": self._range,
            "LOGICAL_PROJECTION": self._projection,
            "LOGICAL_FILTER": self._filter,
            "LOGICAL_ORDER_BY": self._order,
            "LOGICAL_LIMIT": self._limit,
            "LOGICAL_WINDOW": self._window,
            "LOGICAL_AGGREGATE_AND_GROUP_BY": self._aggregate,
            "LOGICAL_DISTINCT": self._distinct,
            "LOGICAL_UNNEST": self._unnest,
        }
        if kind not in known:
            words = kind.removeprefix("LOGICAL_").lower().replace("_", " ")
            raise Refused(_IN_PLAIN_WORDS.get(kind, words))
        block: Block = known[kind](plan)
        places = plan.get("projection_map") or plan.get("projections")
        return replace(block, columns=picked(block.columns, places))

    def _input(self, plan: Json) -> Block:
        return self.block(plan["children"][0])

    def _with(self, plan: Json) -> Block:
        definition, body = plan["children"]
        spelt = json.dumps(definition)
        if f'"alias": "{INPUT}"' in spelt:
            self._parts[plan["table_index"]] = lambda read: self._table(plan["ctename"], read)
        else:
            reads = json.dumps(body).count(f'"cte_index": {plan["table_index"]},')
            if reads > 1 and any(f'"main", "{random}' in spelt for random in ("random", "uuid")):
                raise Refused("a WITH query that draws random values and is read twice")
            self._parts[plan["table_index"]] = lambda _: self.block(definition)
        return self.block(body)

    def _table(self, table: str, plan: Json) -> Block:
        names = plan["bound_columns"]
        slots = [self.slot(n, Type.of(t)) for n, t in zip(names, plan["chunk_types"], strict=True)]
        self.read[table] += zip(names, slots, strict=True)
        return self._named(name(table), names, slots)

    @staticmethod
    def _named(table: str, names: Sequence[str], slots: Sequence[Slot]) -> Block:
        pairs = list(zip(names, slots, strict=True))
        whole = Block(lambda: table, slots)
        if all(own == slot.name for own, slot in pairs):
            return whole
        return Block(
            lambda: nested(whole.select(aliased(name(n), s.name) for n, s in pairs if s.is_used)),
            slots,
        )

    def with_values(self, block: Block, listed: Sequence[Json]) -> tuple[Block, list[Slot]]:
        """A column for each expression."""
        slots, made = [], []
        for bound in listed:
            if bound["expression_class"] == "BOUND_REF":
                slots.append(block.columns[bound["index"]])
            else:
                wish = bound.get("alias", "")
                made.append(self.computed(block.columns, lambda s, b=bound: s.value(b), wish))  # type: ignore[misc]
                slots.append(made[-1])
        if any(read in block.made for slot in made for read in slot.reads):
            block = block.closed()
        return block.adding(made), slots

    def _projection(self, plan: Json) -> Block:
        block, slots = self.with_values(self._input(plan), plan["expressions"])
        return replace(block, columns=slots)

    def _filter(self, plan: Json) -> Block:
        block = self._input(plan).readable()
        tests = [self.needed(block.columns, bound).sql for bound in plan["expressions"]]
        if '"main", "error"' not in json.dumps(plan["expressions"]):
            return replace(block, where=(*block.where, *tests))
        # It checks every row, so no later filter may come before it.
        return replace(block.closed(), where=(*tests, STAYS_IN_PLACE)).closed()

    def sort_keys(self, block: Block, orders: Sequence[Json]) -> tuple[Block, list[SortKey]]:
        """The block can read the keys by their names."""
        block, values = self.with_values(block, [order["expression"] for order in orders])
        block, keys = block.readable(), []
        for order, slot in zip(orders, values, strict=True):
            if slot.type.parts or slot.type.kind == "interval":
                slot = self.computed([slot], lambda s: Value(rank(s.column(0)), BIGINT))
                block = block.adding([slot])
            direction = "DESC" if order["type"] == "DESCENDING" else "ASC"
            keys.append(SortKey(slot, f"{direction} {order['null_order']}"))
        return block.readable(), keys

    def _order(self, plan: Json) -> Block:
        block, keys = self.sort_keys(self._input(plan), plan["orders"])
        return replace(block, order=keys)

    def _limit(self, plan: Json) -> Block:
        block = self._input(plan).readable()
        amounts = [plan["limit_val"], plan["offset_val"]]
        if any(amount["type"] not in ("CONSTANT_VALUE", "UNSET") for amount in amounts):
            raise Refused("a LIMIT or OFFSET that is not a number of rows")
        rows, skipped = (
            unset if amount["type"] == "UNSET" else amount["constant_integer"]
            for amount, unset in zip(amounts, (2**62, 0), strict=True)
        )
        if rows + skipped > MOST_ROWS_IN_A_LIMIT:
            block, place = self.numbered(block, (), block.order)
            use([place])
            return replace(
                block, where=[f"{place.value} BETWEEN {skipped + 1} AND {skipped + rows}"]
            )
        use(key.slot for key in block.order)
        sort = f"ORDER BY {', '.join(map(str, block.order))}\n" if block.order else ""
        return block.closed(f"{sort}LIMIT {rows}" + (f" OFFSET {skipped}" if skipped else ""))

    def _window(self, plan: Json) -> Block:
        block, stated = self._input(plan).readable(), []
        for bound in plan["expressions"]:
            block, keys = self.sort_keys(block, bound.get("orders") or ())
            stated.append(keys)
        made = []
        for bound, keys in zip(plan["expressions"], stated, strict=True):
            orders = [str(key) for key in keys], [str(key) for key in block.order]
            slot = self.computed(block.columns, lambda s: over_a_window(bound, s, *orders))  # noqa: B023 - called at once
            slot.reads = [*slot.reads, *(key.slot for key in (*keys, *block.order))]
            made.append(slot)
        return replace(block.adding(made), columns=[*block.columns, *made]).closed()

    def numbered(
        self, block: Block, groups: Sequence[Slot], order: Sequence[SortKey]
    ) -> tuple[Block, Slot]:
        """With each row's place in its group, from 1."""
        within = f"PARTITION BY {', '.join(key(s.value) for s in groups)} " if groups else ""
        terms = ", ".join(map(str, order)) or "NULL"
        sql = f"row_number() OVER ({within}ORDER BY {terms})"
        place = self.slot("place", BIGINT, sql, [*groups, *(key.slot for key in order)])
        return block.readable().adding([place]).closed(), place

    def _aggregate(self, plan: Json) -> Block:
        block, groups = self.with_values(self._input(plan), plan.get("groups") or ())
        block = block.readable()
        if len(plan.get("grouping_sets") or ()) > 1 or plan.get("grouping_functions"):
            raise Refused("ROLLUP, CUBE or GROUPING SETS")
        use(groups)
        if any(key(slot.value) != slot.value.sql for slot in groups):
            raise Refused("grouping by an interval")
        places: dict[str, Slot] = {}
        measures = []
        for bound in plan.get("expressions") or ():
            place = None
            if name_of(bound) in IN_ORDER:
                orders = (bound.get("order_bys") or {}).get("orders") or ()
                block, keys = self.sort_keys(block, orders)
                keys += block.order
                if (terms := ", ".join(map(str, keys))) not in places:
                    block, places[terms] = self.numbered(block, groups, keys)
                place = places[terms]
            at = place.value.sql if place else "0"
            slot = self.computed(block.columns, lambda s: Measure(bound, s, at).value())  # noqa: B023 - called at once
            slot.reads = [*slot.reads, *filter(None, [place])]
            measures.append(slot)
        keys_listed = [slot.value.sql for slot in dict.fromkeys(groups)]

        def source() -> str:
            listed = [*keys_listed, *(slot.definition for slot in used(measures))]
            ending = f"GROUP BY {', '.join(keys_listed)}" if groups else ""
            return nested(block.select(listed or ["count(*) AS `#rows`"], ending))

        return Block(source, [*groups, *measures])

    def _distinct(self, plan: Json) -> Block:
        block, targets = self.with_values(self._input(plan), plan["distinct_targets"])
        use(targets)
        orders = (plan.get("order_by") or {}).get("orders") or ()
        block, keys = self.sort_keys(block, orders)
        block, place = self.numbered(block, targets, [*keys, *block.order])
        use([place])
        return replace(block, where=[f"{place.value} = 1"])

    def _unnest(self, plan: Json) -> Block:
        block = self._input(plan).readable()
        if len(plan["expressions"]) > 1:
            raise Refused("more than one unnest() in a SELECT")
        items = self.needed(block.columns, plan["expressions"][0]["child"])
        if items.type.kind != "list":
            raise Refused("unnest() of what is not a list")
        place, item = self.slot("place", BIGINT), self.slot("item", items.type.item)
        exploded = f"posexplode({items}) AS ({place.value}, {item.value})"
        order = [*block.order, SortKey(place, "ASC")] if block.order or not block.columns else ()
        return Block(
            lambda: nested(block.select(["*", exploded])), [*block.columns, item], order=order
        )

    def _no_rows(self, plan: Json) -> Block:
        types = map(Type.of, plan["return_types"])
        slots = [self.slot("", type, null(type).sql) for type in types]
        return Block(lambda: ONE_ROW, slots, ["FALSE"], slots).closed()

    def _values(self, plan: Json) -> Block:
        slots = [self.slot("", Type.of(type)) for type in plan["expr_types"]]
        place = self.slot("place", BIGINT)
        rows = (
            f"({', '.join([str(number), *(self.needed((), bound).sql for bound in row)])})"
            for number, row in enumerate(plan["expressions"])
        )
        names = ", ".join(slot.value.sql for slot in (place, *slots))
        table = nested("SELECT * FROM VALUES\n" + ",\n".join(rows) + f"\nAS listed({names})")
        return Block(lambda: table, slots, order=[SortKey(place, "ASC")])

    def _range(self, plan: Json) -> Block:
        function, given = name_of(plan), plan.get("parameters") or ()
        is_plain = plan["source_ordinality"] == "WITHOUT_ORDINALITY" and not plan.get("children")
        numbers = [part.get("value") for part in given if part["type"]["id"] == "BIGINT"]
        is_plain = is_plain and len(numbers) == len(given) and None not in numbers
        if function not in ("range", "generate_series") or not is_plain:
            raise Refused(f"the table function {function}() with such arguments")
        start, end, step = ([0] * (len(numbers) == 1) + [*numbers, 1])[:3]
        end += (1 if step > 0 else -1) * (function == "generate_series")
        slot = self.slot(function, BIGINT)
        table = f"(SELECT id AS {slot.value} FROM range({start}, {end}, {step}))"
        return Block(lambda: table, [slot], order=[SortKey(slot, "ASC" if step > 0 else "DESC")])

    def _stacked(self, arms: Sequence[Block]) -> list[Slot]:
        by_place = zip(*(arm.columns for arm in arms), strict=True)
        return [self.slot(slots[0].name, slots[0].type, reads=slots) for slots in by_place]

    @staticmethod
    def _arm(arm: Block, slots: Sequence[Slot]) -> str:
        pairs = zip(arm.columns, slots, strict=True)
        return arm.select(
            aliased(arm.sql_of(own), slot.name) for own, slot in pairs if slot.is_used
        )

    def _set_operation(self, plan: Json) -> Block:
        arms = [self.block(child) for child in plan["children"]]
        slots = self._stacked(arms)
        word = _SET_OPERATIONS[plan["type"]] + (" ALL" if plan.get("setop_all") else "")
        if word != "UNION ALL":
            use(slots)
        return Block(lambda: nested(f"\n{word}\n".join(self._arm(a, slots) for a in arms)), slots)

    def _recursion(self, plan: Json) -> Block:
        if not plan.get("union_all") or plan.get("key_targets"):
            raise Refused("a recursive query without UNION ALL")
        start = self.block(plan["children"][0])
        slots, table = self._stacked([start]), self.slot("recursion", BIGINT).value.sql
        names = [slot.name for slot in slots]

        def again(_: Json) -> Block:
            return self._named(table, names, [self.slot(slot.name, slot.type) for slot in slots])

        self._parts[plan["table_index"]] = again
        step = self.block(plan["children"][1])
        use([*slots, *step.columns])

        def source() -> str:
            arms = nested(f"{self._arm(start, slots)}\nUNION ALL\n{self._arm(step, slots)}")
            return nested(f"WITH RECURSIVE {table} AS {arms}\nSELECT * FROM {table}")

        return Block(source, slots)
