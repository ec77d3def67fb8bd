"""Aggregates, over a group or a window, and the functions that only a window has."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from prepline.engines.spark import zones
from prepline.engines.spark.expressions import Scope, key, name_of, typed
from prepline.engines.spark.types import Json, Refused, Type
from prepline.engines.spark.values import Value, bound_constant, let, text

_SAME = {
    **dict.fromkeys(("stddev_samp", "stddev"), "stddev_samp"),
    **dict.fromkeys(("var_samp", "variance"), "var_samp"),
    **{name: name for name in ("stddev_pop", "var_pop", "bool_and", "bool_or")},
}
_LISTS = ("list", "array_agg")
_TEXTS = ("string_agg", "group_concat", "listagg")
IN_ORDER = ("first", "last", "arbitrary", "any_value", *_LISTS, *_TEXTS)
_BY_PEERS = {
    "WINDOW_RANK": "rank",
    "WINDOW_RANK_DENSE": "dense_rank",
    "WINDOW_PERCENT_RANK": "percent_rank",
    "WINDOW_CUME_DIST": "cume_dist",
}
_BY_ROWS = {
    "WINDOW_ROW_NUMBER": "row_number",
    "WINDOW_NTILE": "ntile",
    "WINDOW_LAG": "lag",
    "WINDOW_LEAD": "lead",
}
_IN_A_FRAME = {
    "WINDOW_FIRST_VALUE": "first_value",
    "WINDOW_LAST_VALUE": "last_value",
    "WINDOW_NTH_VALUE": "nth_value",
}
_ENDS = {
    "UNBOUNDED_PRECEDING": "UNBOUNDED PRECEDING",
    "UNBOUNDED_FOLLOWING": "UNBOUNDED FOLLOWING",
    "CURRENT_ROW_RANGE": "CURRENT ROW",
    "CURRENT_ROW_ROWS": "CURRENT ROW",
    "EXPR_PRECEDING_ROWS": "{} PRECEDING",
    "EXPR_FOLLOWING_ROWS": "{} FOLLOWING",
}


@dataclass(frozen=True)
class Measure:
    bound: Json
    scope: Scope
    place: str = "0"  # rises from row to row, for those that heed the order
    over: str = ""

    def value(self) -> Value:
        type = Type.of(self.bound["return_type"])
        return typed(self._sql(name_of(self.bound), type), type)

    @property
    def _is_distinct(self) -> bool:
        return self.bound.get("aggregate_type") == "DISTINCT" or bool(self.bound.get("distinct"))

    def _kept(self, value: Value | str) -> str:
        """Null where the filter drops the row, since Spark's windows take no filter."""
        test = self.bound.get("filter") or self.bound.get("filter_expr")
        return f"IF({self.scope.value(test)}, {value}, NULL)" if test else str(value)

    def _call(self, function: str, value: Value | str) -> str:
        if self._is_distinct and self.over:
            raise Refused(f"{name_of(self.bound)}(DISTINCT) over a window")
        return f"{function}({'DISTINCT ' * self._is_distinct}{self._kept(value)}){self.over}"

    def _sql(self, name: str, type: Type) -> str:
        values = self.scope.values(self.bound.get("children"))
        if name in ("count_star", "count") and not values:
            return self._call("count", "1")
        value = values[0]
        kind = value.type.kind
        match name:
            case "count" if self._is_distinct and self.over:
                return f"size(collect_set({self._kept(_normalised(value))}){self.over})"
            case "count":
                return self._call("count", key(value) if self._is_distinct else value)
            case "count_if" | "countif":
                return self._call("sum", f"CAST({value} AS INT)")
            case "sum" | "avg" | "mean" if kind in ("integer", "decimal", "float", "boolean"):
                return self._total(value, is_mean=name != "sum")
            case "min" | "max" if len(values) == 1 and not value.type.parts and kind != "interval":
                return self._call(name, value)
            case "arg_min" | "arg_max" | "min_by" | "max_by" if len(values) == 2:
                by = self._kept(f"IF({value} IS NULL, NULL, {key(values[1])})")
                return f"{'min' if 'min' in name else 'max'}_by({value}, {by}){self.over}"
            case "median" | "quantile_cont" if type.kind in ("decimal", "float", "timestamp"):
                return self._quantile(value, type)
            case _ if name in _SAME:
                return self._call(_SAME[name], value)
            case _ if name in IN_ORDER:
                return self._in_order(name, value)
        raise Refused(f"the aggregate {name}({', '.join(v.type.kind for v in values)})")

    def _total(self, value: Value, *, is_mean: bool) -> str:
        # Spark adds integers in 64 bits, and DuckDB in 128.
        wide = {"BIGINT": "DECIMAL(20,0)", "BOOLEAN": "INT"}.get(value.type.id)
        total = self._call("sum", f"CAST({value} AS {wide})" if wide else value)
        if not is_mean:
            return total
        # DuckDB divides a decimal's whole digits, so the quotient is rounded only once.
        unit = 10**value.type.scale
        total = f"CAST({total} * {unit} AS DOUBLE)" if unit > 1 else f"CAST({total} AS DOUBLE)"
        return f"try_divide({total}, {self._call('count', value)} * {unit}D)"

    def _quantile(self, value: Value, type: Type) -> str:
        """Spark's own would pass decimals through floats."""
        details = self.bound["function_data"]
        (stored,) = details["quantiles"]
        share = Decimal(str(bound_constant(stored, Type.of(stored["type"])).constant))
        share = 1 - share if details.get("desc") else share
        item = zones.micros(value) if type.kind == "timestamp" else value.sql
        item = f"CAST({item} AS DOUBLE)" if type.kind == "float" else item

        def between(items: str) -> str:
            at = f"((size({items}) - 1) * {share:f}{'D' if type.kind == 'float' else 'BD'})"
            low, high = (f"get({items}, CAST({end}({at}) AS INT))" for end in ("floor", "ceil"))
            part = f"({at} % 1)"
            if type.kind == "float":
                return f"IF({part} = 0, {low}, {low} * (1 - {part}) + {high} * {part})"
            if type.kind == "decimal":
                return f"{low} + floor(({high} - {low}) * {part}, {type.scale})"
            return zones.from_micros(f"{low} + CAST(round(({high} - {low}) * {part}) AS BIGINT)")

        return let(f"sort_array({self._call('collect_list', item)})", between)

    def _in_order(self, name: str, value: Value) -> str:
        if name not in (*_LISTS, *_TEXTS):
            place = (
                f"IF({value} IS NULL, NULL, {self.place})" if name == "any_value" else self.place
            )
            if self.over:
                raise Refused(f"{name}() over a window")
            return f"{'max' if name == 'last' else 'min'}_by({value}, {self._kept(place)})"
        rows = f"collect_list({self._kept(f'struct({self.place} AS place, {value} AS item)')})"
        # Over a window, rows come in its order already.
        rows = f"{rows}{self.over}" if self.over else f"array_sort({rows})"
        items = f"array_distinct({rows}.item)" if self._is_distinct else f"({rows}).item"
        if name in _LISTS:
            return let(items, lambda listed: f"IF(size({listed}) = 0, NULL, {listed})")
        separator = text(self.bound["function_data"].get("separator", ""))
        return let(
            f"array_compact({items})",
            lambda listed: f"IF(size({listed}) = 0, NULL, array_join({listed}, {separator}))",
        )


def _normalised(value: Value) -> str:
    """A set would hold every NaN, and both zeros."""
    is_float = value.type.kind in ("float", "single")
    return f"CAST({value} + 0 AS STRING)" if is_float else key(value)


def over_a_window(bound: Json, scope: Scope, stated: Sequence[str], ties: Sequence[str]) -> Value:
    """`stated` is the window's own order, and `ties` the order in which rows reach it."""
    kind, type = bound["type"], Type.of(bound["return_type"])
    if bound["exclude_clause"] != "NO_OTHER" or bound.get("arg_orders"):
        raise Refused("EXCLUDE or an ordered argument in a window")
    start, end = bound["start"], bound["end"]
    if start not in _ENDS or end not in _ENDS:
        raise Refused("a window frame of a RANGE or of GROUPS")
    keys = ", ".join(map(key, scope.values(bound.get("partitions"))))

    def over(order: Sequence[str], frame: str = "") -> str:
        clauses = (keys and f"PARTITION BY {keys}", order and f"ORDER BY {', '.join(order)}", frame)
        return f" OVER ({' '.join(str(clause) for clause in clauses if clause)})"

    def whole_number(given: Json) -> str:
        if (count := scope.value(given).constant) is None or not 0 <= count < 2**31:
            raise Refused("a window with a number of rows that is not a constant")
        return str(count)

    each_row = [*stated, *ties] or ["monotonically_increasing_id()"]
    if kind in _BY_PEERS:
        return typed(f"{_BY_PEERS[kind]}(){over(stated or ['NULL'])}", type)
    counted_at = 0 if kind == "WINDOW_NTILE" else 1
    arguments = ", ".join(
        whole_number(child) if place == counted_at else scope.value(child).sql
        for place, child in enumerate(
            bound.get("children") or () if "AGGREGATE" not in kind else ()
        )
    )
    nulls = " IGNORE NULLS" if bound.get("ignore_nulls") else ""
    if kind in _BY_ROWS:
        return typed(f"{_BY_ROWS[kind]}({arguments}){nulls}{over(each_row)}", type)
    ends = [
        _ENDS[side].format(whole_number(bound[f"{which}_expr"]) if "EXPR" in side else "")
        for which, side in (("start", start), ("end", end))
    ]
    is_by_peers = "RANGE" in start + end
    if not stated and is_by_peers:  # with no order, every row is a peer
        ends, is_by_peers = ["UNBOUNDED PRECEDING", "UNBOUNDED FOLLOWING"], False
    is_whole = all("UNBOUNDED" in side for side in ends)
    frame = f"{'RANGE' if is_by_peers else 'ROWS'} BETWEEN {' AND '.join(ends)}"
    if kind == "WINDOW_AGGREGATE":
        is_orderless = is_whole and name_of(bound) not in IN_ORDER
        window = over(()) if is_orderless else over(stated if is_by_peers else each_row, frame)
        return Measure(bound, scope, over=window).value()
    if kind not in _IN_A_FRAME:
        raise Refused(f"the window function {kind.removeprefix('WINDOW_').lower()}()")
    is_first = kind == "WINDOW_FIRST_VALUE" and start == "UNBOUNDED_PRECEDING" and not nulls
    window = over(stated if is_by_peers and not is_first else each_row, frame)
    return typed(f"{_IN_A_FRAME[kind]}({arguments}){nulls}{window}", type)
