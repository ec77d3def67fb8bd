"""Functions of choices, nulls and types."""

from prepline.expressions.catalogue.entry import Entry

ENTRIES: tuple[Entry, ...] = (
    (
        "if(condition, then, otherwise)",
        "One value where the condition is true, and the other where it is false or null.",
        "if(120 > 100, 'large', 'small')",
        "large",
    ),
    (
        "case when condition then value ... [else value] end",
        "The value of the first condition that is true.",
        "CASE WHEN 7 > 10 THEN 'high' WHEN 7 > 5 THEN 'middle' ELSE 'low' END",
        "middle",
    ),
    (
        "coalesce(value, ...)",
        "The first value that is not null.",
        "coalesce(NULL, 'unknown')",
        "unknown",
    ),
    (
        "ifnull(value, otherwise)",
        "The value, or the other where it is null.",
        "ifnull(NULL, 0)",
        "0",
    ),
    (
        "nullif(value, other)",
        "Null where the two are equal, and otherwise the first.",
        "nullif('n/a', 'n/a')",
        None,
    ),
    ("greatest(value, ...)", "The largest value. Nulls are skipped.", "greatest(3, NULL, 7)", "7"),
    ("least(value, ...)", "The smallest value. Nulls are skipped.", "least(3, NULL, 7)", "3"),
    (
        "cast(value AS type)",
        "The value as another type, rounded if need be. One that does not convert is an error.",
        "CAST('42' AS INTEGER) + 1",
        "43",
    ),
    (
        "try_cast(value AS type)",
        "Like cast, but a value that does not convert gives null.",
        "TRY_CAST('n/a' AS INTEGER)",
        None,
    ),
    (
        "try(expression)",
        "The expression's value, or null for a row where it fails.",
        "try(make_date(2025, 2, 30))",
        None,
    ),
    (
        "error(message)",
        "Stops the run with this message, if any row reaches it.",
        "if(5 >= 0, 'fine', error('negative amount'))",
        "fine",
    ),
)
