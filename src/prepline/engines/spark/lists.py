"""Functions of lists and structs."""

from prepline.engines.spark.spelling import as_text
from prepline.engines.spark.types import name
from prepline.engines.spark.values import Call, Forms, Value, fill, variable


def _of_items(call: Call) -> str:
    """`list_sum` and its kin are all `list_aggr` with the name of an aggregate."""
    items, function = call.arguments[0], call.constant(1, "a function").lower()
    total, item = variable(), Value(variable(), items.type.item)
    is_number = item.type.kind in ("integer", "decimal", "float")
    match function:
        case "min" | "max" if item.type.kind not in ("interval", "list", "struct"):
            return f"array_{function}({items})"
        case "first" | "last":
            return f"try_element_at({items}, {1 if function == 'first' else -1})"
        case "count":
            return f"size(array_compact({items}))"
        case "sum" if is_number:
            type = call.type.spark
            added = f"CAST(coalesce({total} + {item}, {total}, {item}) AS {type})"
            return f"aggregate({items}, CAST(NULL AS {type}), ({total}, {item}) -> {added})"
        case "string_agg":
            separator = call.arguments[2] if len(call.arguments) > 2 else "','"
            texts = f"transform(array_compact({items}), {item} -> {as_text(item, call.zone)})"
            return fill("IF(size(@0) = 0, NULL, array_join(@0, @1))", texts, separator)
    raise call.refusal(f"for list_{function}()")


def _slice(call: Call) -> str:
    value, *ends = call.arguments
    if len(ends) == 3 and ends[2].constant == -1 and {e.type.kind for e in ends[:2]} == {"list"}:
        return f"reverse({value})"
    if len(ends) > 2:
        raise call.refusal("with a step")
    # An end that is left out is bound as an empty list.
    start, end = (
        own if e.type.kind == "list" else e for e, own in zip(ends, ("1", "-1"), strict=True)
    )
    size, cut = ("length", "substring") if value.type.kind == "text" else ("size", "slice")
    first = f"CAST(IF(@1 < -{size}(@0) OR @1 = 0, 1, IF(@1 < 0, {size}(@0) + @1 + 1, @1)) AS INT)"
    count = f"IF(@2 < 0, {size}(@0) + @2 + 1, least(@2, {size}(@0))) - {first} + 1"
    template = f"IF(@2 IS NULL, NULL, {cut}(@0, {first}, CAST(greatest({count}, 0) AS INT)))"
    return fill(template, value, start, end)


def _position(call: Call) -> str:
    """DuckDB finds a null too."""
    item = variable()
    found = f"array_position(transform(@0, {item} -> {item} <=> @1), TRUE)"
    return fill(f"nullif({found}, 0)", *call.arguments)


def _joined(call: Call) -> str:
    return f"concat({', '.join(f'coalesce({value}, array())' for value in call.arguments)})"


def _sorted(call: Call) -> str:
    if call.arguments[0].type.item.kind in ("interval", "list", "struct"):
        raise call.refusal("of such items")
    return f"array_sort({call.arguments[0]})"


def _series(call: Call) -> str:
    given = ["0"] * (len(call.arguments) == 1) + [value.sql for value in call.arguments]
    start, end, step, *_ = *given, "1"
    last = "@1" if call.name == "generate_series" else "(@1 - CAST(signum(@2) AS INT))"
    is_empty = f"@2 = 0 OR signum({last} - @0) = -signum(@2)"
    series = f"sequence(CAST(@0 AS BIGINT), {last}, @2)"
    template = f"IF(@1 - @0 IS NOT NULL AND ({is_empty}), array(), {series})"
    return fill(template, start, end, step)


def _field(call: Call) -> str:
    value, key = call.arguments[0], call.constant(1, "a name")
    return f"{value}.{name(key)}"


FORMS: Forms = {
    "list_value|list_pack(...)": lambda call: (
        f"CAST(array({', '.join(map(str, call.arguments))}) AS {call.type.spark})"
    ),
    "length|len|array_length(list)": "size(@0)",
    "list_extract|array_extract|list_element(list, integer)": (
        "try_element_at(@0, CAST(nullif(@1, 0) AS INT))"
    ),
    "array_slice|list_slice(list|text, ...)": _slice,
    "array_contains|list_contains|list_has|array_has|contains(list, any)": (
        "IF(size(@0) = 0, FALSE, array_contains(array_compact(@0), @1))"
    ),
    "list_position|array_position|list_indexof(list, any)": _position,
    "&&|list_has_any|array_has_any(list, list)": (
        "arrays_overlap(array_compact(@0), array_compact(@1))"
    ),
    "list_has_all|array_has_all|@>(list, list)": "(size(array_except(array_compact(@1), @0)) = 0)",
    "list_concat|array_concat|list_cat|array_cat(list, ...)": _joined,
    "||(list, list)": "concat(@0, @1)",
    "list_sort|array_sort(list)": _sorted,
    "flatten(list)": "flatten(array_compact(@0))",
    "list_filter|array_filter|filter(list, lambda)": "filter(@0, @1)",
    "list_transform|array_transform|list_apply|apply(list, lambda)": "transform(@0, @1)",
    "list_aggr|list_aggregate|array_aggr|array_aggregate(list, text, ...)": _of_items,
    "generate_series|range(integer, ...)": _series,
    "struct_extract(struct, text)": _field,
}
