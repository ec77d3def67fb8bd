"""Functions of lists."""

from prepline.expressions.catalogue.entry import Entry

ENTRIES: tuple[Entry, ...] = (
    (
        "list_value(value, ...)",
        "A list of these values. Also written [a, b].",
        "list_value(1, 2, 3)",
        "[1, 2, 3]",
    ),
    (
        "string_split(text, separator)",
        "The parts of the text between separators.",
        "string_split('red;blue', ';')",
        "[red, blue]",
    ),
    (
        "string_split_regex(text, pattern)",
        "The parts of the text between matches of a regular expression.",
        "string_split_regex('a, b;c', '[,;] *')",
        "[a, b, c]",
    ),
    (
        "regexp_extract_all(text, pattern, [group])",
        "Every match of a regular expression.",
        "regexp_extract_all('3 of 12', '[0-9]+')",
        "[3, 12]",
    ),
    (
        "generate_series(start, end, [step])",
        "The integers from start to end.",
        "generate_series(1, 7, 3)",
        "[1, 4, 7]",
    ),
    (
        "array_to_string(list, separator)",
        "The items as one text. Nulls are skipped.",
        "array_to_string(['red', 'blue'], ' and ')",
        "red and blue",
    ),
    ("len(list)", "The number of items.", "len([4, NULL, 6])", "3"),
    (
        "list_extract(list, position)",
        "One item, counting from 1, or from the end if negative. Also written list[2].",
        "list_extract([4, 5, 6], 2)",
        "5",
    ),
    ("list_first(list)", "The first item.", "list_first([4, 5, 6])", "4"),
    ("list_last(list)", "The last item.", "list_last([4, 5, 6])", "6"),
    (
        "list_slice(list, first, last)",
        "The items from one position to another.",
        "list_slice([4, 5, 6], 2, 3)",
        "[5, 6]",
    ),
    (
        "list_contains(list, item)",
        "Whether the list holds the item.",
        "list_contains(['red', 'blue'], 'red')",
        "true",
    ),
    (
        "list_position(list, item)",
        "Where the item first occurs, counting from 1, or null.",
        "list_position(['red', 'blue'], 'blue')",
        "2",
    ),
    (
        "list_has_any(list, other)",
        "Whether the lists share an item.",
        "list_has_any([1, 2], [2, 3])",
        "true",
    ),
    (
        "list_has_all(list, other)",
        "Whether the list holds every item of the other.",
        "list_has_all([1, 2], [2, 3])",
        "false",
    ),
    (
        "list_append(list, item)",
        "The list with one more item at its end.",
        "list_append([1, 2], 3)",
        "[1, 2, 3]",
    ),
    (
        "list_concat(list, ...)",
        "The items of all the lists.",
        "list_concat([1, 2], [2, 3])",
        "[1, 2, 2, 3]",
    ),
    (
        "list_intersect(list, other)",
        "The items that both lists hold, in no set order.",
        "list_intersect([1, 2], [2, 3])",
        "[2]",
    ),
    (
        "list_distinct(list)",
        "Each item once, without nulls, in no set order.",
        "list_sort(list_distinct([2, 1, 2, NULL]))",
        "[1, 2]",
    ),
    ("list_sort(list)", "The items from smallest to largest.", "list_sort([3, 1, 2])", "[1, 2, 3]"),
    ("list_reverse(list)", "The items from last to first.", "list_reverse([3, 1, 2])", "[2, 1, 3]"),
    (
        "list_filter(list, lambda x: condition)",
        "The items that meet a condition.",
        "list_filter([1, 5, 9], lambda x: x > 4)",
        "[5, 9]",
    ),
    (
        "list_transform(list, lambda x: expression)",
        "The expression's value for each item.",
        "list_transform([1, 2], lambda x: x * 10)",
        "[10, 20]",
    ),
    ("flatten(lists)", "One list from a list of lists.", "flatten([[1, 2], [3]])", "[1, 2, 3]"),
    ("list_sum(list)", "The total of the items.", "list_sum([1.10, 2.25])", "3.35"),
    ("list_avg(list)", "The mean of the items.", "list_avg([1, 2])", "1.5"),
    ("list_min(list)", "The smallest item.", "list_min([3, 1, 2])", "1"),
    ("list_max(list)", "The largest item.", "list_max([3, 1, 2])", "3"),
)
