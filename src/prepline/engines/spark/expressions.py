"""Bound expressions in Spark's SQL. Whatever is not listed here is refused by name."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from prepline.engines.spark import dates, lists, numbers, patterns, text
from prepline.engines.spark.binding import Binder
from prepline.engines.spark.casts import cast
from prepline.engines.spark.types import BOOLEAN, Json, Refused, Type
from prepline.engines.spark.values import Call, Form, Value, bound_constant, fill, variable

_COMPARISONS = {
    "COMPARE_EQUAL": "({} = {})",
    "COMPARE_NOTEQUAL": "({} <> {})",
    "COMPARE_LESSTHAN": "({} < {})",
    "COMPARE_GREATERTHAN": "({} > {})",
    "COMPARE_LESSTHANOREQUALTO": "({} <= {})",
    "COMPARE_GREATERTHANOREQUALTO": "({} >= {})",
    "COMPARE_NOT_DISTINCT_FROM": "({} <=> {})",
    "COMPARE_DISTINCT_FROM": "(NOT {} <=> {})",
}
_PREFIXES_AND_SUFFIXES = {
    "OPERATOR_NOT": "(NOT {})",
    "OPERATOR_IS_NULL": "({} IS NULL)",
    "OPERATOR_IS_NOT_NULL": "({} IS NOT NULL)",
}
_AS_USERS_KNOW_THEM = {
    "hash": "hash(), on which a seeded random sample rests",
    "->>": "json_extract_string()",
    "->": "json_extract()",
    "array_intersect": "list_intersect()",
}


def key(value: Value) -> str:
    """What Spark has to compare, so that the same values are equal."""
    if value.type.kind == "interval":
        return dates.length_of(value)
    if "days:" in value.type.spark.replace("`days`:", ""):
        raise Refused("comparing lists or structs of intervals")
    return value.sql


def rank(value: Value) -> str:
    """What Spark has to put in order. Inside a list, it would put nulls first."""
    if value.type.kind == "list" and not value.type.item.parts:
        item = Value(variable(), value.type.item)
        return f"transform({value}, {item} -> struct({item} IS NULL, {key(item)} AS item))"
    if value.type.parts:
        raise Refused("putting structs or nested lists in order")
    return key(value)


def compared(comparison: str, left: Value, right: Value) -> str:
    if comparison not in _COMPARISONS:
        raise Refused(comparison.lower().replace("_", " "))
    by = key if comparison.endswith(("_EQUAL", "_NOTEQUAL", "_FROM")) else rank
    return _COMPARISONS[comparison].format(by(left), by(right))


def _extreme(call: Call) -> str:
    if call.type.parts or call.type.kind == "interval":
        raise call.refusal()
    listed = ", ".join(map(str, call.arguments))
    return f"{call.name}({listed})" if len(call.arguments) > 1 else listed


def _between(call: Call) -> str:
    return fill("(@0 >= @1 AND @0 <= @2)", *map(rank, call.arguments))


_GENERAL = {"greatest|least(any, ...)": _extreme, "__between(any, any, any)": _between}


@cache
def _forms() -> dict[str, list[tuple[re.Pattern[str], Form]]]:
    """By name: the kinds of arguments that each form takes, with a comma after each."""
    found: dict[str, list[tuple[re.Pattern[str], Form]]] = {}
    for forms in (_GENERAL, text.FORMS, patterns.FORMS, numbers.FORMS, dates.FORMS, lists.FORMS):
        for signature, form in forms.items():
            names, _, listed = signature[:-1].partition("(")
            general = {"...": ".*", "any": "[^,]+,", "": ""}
            kinds = "".join(general.get(kind, f"(?:{kind}),") for kind in listed.split(", "))
            for name in [names] if names == "||" else names.split("|"):
                found.setdefault(name, []).append((re.compile(kinds), form))
    return found


def name_of(bound: Json) -> str:
    return str(bound["qname"]["path"][-1]).lower()


def typed(sql: str, type: Type) -> Value:
    """Spark's functions give numbers of other widths than DuckDB's."""
    is_number = type.kind in ("integer", "decimal", "single")
    return Value(f"CAST({sql} AS {type.spark})" if is_number else sql, type)


@dataclass(frozen=True)
class Scope:
    binder: Binder
    column: Callable[[int], Value]  # by its place in the input

    def value(self, bound: Json) -> Value:
        match bound["expression_class"]:
            case "BOUND_REF":
                value = self.column(bound["index"])
                if value.type != Type.of(bound["return_type"]):
                    raise Refused("a query of this shape")  # whose columns have been misread
                return value
            case "BOUND_CONSTANT":
                return bound_constant(bound["value"], Type.of(bound["value"]["type"]))
            case "BOUND_CONJUNCTION":
                word = bound["type"].removeprefix("CONJUNCTION_")
                parts = map(str, self.values(bound["children"]))
                return Value(f"({f' {word} '.join(parts)})", BOOLEAN)
            case "BOUND_CASE":
                return self._case(bound)
            case "BOUND_OPERATOR":
                return self._operator(bound)
            case "BOUND_FUNCTION":
                return self._function(bound)
        raise Refused(bound["expression_class"].removeprefix("BOUND_").lower())

    def values(self, listed: Sequence[Json] | None) -> list[Value]:
        return [self.value(bound) for bound in listed or ()]

    def _case(self, bound: Json) -> Value:
        branches = " ".join(
            f"WHEN {self.value(check['when_expr'])} THEN {self.value(check['then_expr'])}"
            for check in bound["case_checks"]
        )
        sql = f"CASE {branches} ELSE {self.value(bound['else_expr'])} END"
        return Value(sql, Type.of(bound["return_type"]))

    def _operator(self, bound: Json) -> Value:
        kind, type = bound["type"], Type.of(bound["return_type"])
        if kind == "OPERATOR_TRY":
            raise Refused("try()")
        first, *others = self.values(bound["children"])
        if kind in _PREFIXES_AND_SUFFIXES:
            return Value(_PREFIXES_AND_SUFFIXES[kind].format(first), type)
        if kind == "OPERATOR_COALESCE":
            return Value(f"coalesce({', '.join(map(str, (first, *others)))})", type)
        if kind in ("COMPARE_IN", "COMPARE_NOT_IN"):
            word = "IN" if kind == "COMPARE_IN" else "NOT IN"
            return Value(f"({key(first)} {word} ({', '.join(map(key, others))}))", type)
        raise Refused(kind.lower().replace("_", " "))

    def _function(self, bound: Json) -> Value:
        type, details = Type.of(bound["return_type"]), bound.get("function_data") or {}
        if bound["type"] == "OPERATOR_CAST":
            (value,) = self.values(bound["children"])
            is_tried = bool(details.get("try_cast"))
            known = self.binder.read(value, type) if value.type.kind == "text" else None
            return known or cast(value, type, self.binder.zone, is_tried=is_tried)
        if bound["type"] in _COMPARISONS:
            return Value(compared(bound["type"], *self.values(bound["children"])), type)
        name = name_of(bound)
        if name not in _forms():
            usual = f"the function {name}()" if name[0].isalpha() else f"the operator {name}"
            raise Refused(_AS_USERS_KNOW_THEM.get(name, usual))
        call = Call(name, self._arguments(bound), type, self.binder.zone, details)
        kinds = "".join(f"{value.type.kind}," for value in call.arguments)
        for takes, form in _forms()[name]:
            if takes.fullmatch(kinds) and type.spark:
                sql = fill(form, *call.arguments) if isinstance(form, str) else form(call)
                items = [value.constant for value in call.arguments]
                is_constant = name == "list_value" and None not in items
                return Value(sql, type, items) if is_constant else typed(sql, type)
        raise call.refusal()

    def _arguments(self, bound: Json) -> list[Value]:
        children = bound.get("children") or []
        if len(children) < 2 or children[1]["expression_class"] != "BOUND_LAMBDA":
            return self.values(children)
        items, function, *captured = children
        if function["parameter_count"] != 1:
            raise Refused(f"{name_of(bound)}() with a lambda of several parameters")
        listed = self.value(items)
        # The body reads the item, and then the values that it takes from outside.
        seen = [Value(variable(), listed.type.item), *self.values(captured)]
        body = Scope(self.binder, seen.__getitem__).value(bound["function_data"]["lambda_expr"])
        return [listed, Value(f"{seen[0]} -> {body}", Type("LAMBDA"))]
