"""Finds the header among a table's first rows, and gives every column a name of its own."""

from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from statistics import median_high

from prepline.columns import HIDDEN
from prepline.connectors.readers.guess import is_moment, is_number
from prepline.errors import Notice, PreplineError, plural

Row = Sequence[str]
ROWS_LOOKED_AT = 40
COLUMNS_LOOKED_AT = 100
YEARS = {str(year) for year in range(1900, 2101)}
BLANKS = " \t\x1a"  # older programs end a file with Ctrl-Z


def is_empty(row: Row) -> bool:
    return not "".join(row).strip(BLANKS)


def extent(row: Row) -> int:
    """The number of fields up to the last that has a value."""
    length = len(row)
    while length and not row[length - 1].strip(BLANKS):
        length -= 1
    return length


def _filled(row: Row) -> list[str]:
    return [value for cell in row if (value := cell.strip())]


def _sort_of(cell: str) -> str | None:
    if not cell.strip():
        return None
    return "number" if is_number(cell) else "moment" if is_moment(cell) else "word"


def _sorts_below(rows: Sequence[Row], index: int) -> set[str | None]:
    return {_sort_of(row[index]) for row in rows[:8] if index < len(row)} - {None}


def _heads_values(row: Row, below: Sequence[Row]) -> bool:
    """Whether a cell of the row stands above numbers or dates, and is not one of them."""
    for index, cell in enumerate(row):
        sorts = _sorts_below(below, index)
        if cell.strip() and sorts and "word" not in sorts and _sort_of(cell) not in sorts:
            return True
    return False


def _is_labels(row: Row) -> bool:
    return all(_sort_of(cell) == "word" or cell in YEARS for cell in _filled(row))


def _is_table(rows: Sequence[Row], is_set_off: bool) -> bool:
    """Whether rows above a wider one are a header and its values, rather than a title."""
    if len(rows) > 1:
        is_list = len(rows) > 2 or _sort_of(_filled(rows[1])[0]) != "word"  # unlike `Year,2025`
        return is_list and _heads_values(rows[0], rows[1:])
    return not is_set_off and _is_labels(rows[0]) and len(_filled(rows[0])) == extent(rows[0])


def _follows_title(above: Sequence[Row], row: Row, below: Sequence[Row], has_gap: bool) -> bool:
    """Whether the row is a header, and those above it are not part of its table."""
    title_width, width = max(len(_filled(title)) for title in above), len(_filled(row))
    first = above[0]
    is_phrase = " " in first[0].strip()
    if width == title_width == len(above) == len(row) == 1:
        return has_gap and is_phrase and _is_labels(row) and _heads_values(row, below)
    if width <= title_width or not (below or has_gap or (is_phrase and len(first) > 1)):
        return False
    if below and median_high(len(_filled(other)) for other in below) <= title_width:
        is_sparse = median_high(map(len, below)) >= width and title_width == 1
        if not is_sparse or not (has_gap or (is_phrase and _is_labels(row))):
            return False
    if not _is_labels(row):
        return has_gap and title_width == 1
    heads_values = _heads_values(row, below)
    is_wide = title_width > 1 and 2 * title_width >= width
    if is_wide and _is_table(above, has_gap or (is_phrase and heads_values)):
        return False
    if has_gap or heads_values:
        return True
    # All text: a lone word above it may as well be the header of one column, or one of several.
    is_narrow = title_width == 1 or 2 * title_width < width
    is_regular = width > 2 and len(below) > 1 and all(len(other) == len(row) for other in below)
    is_titled = is_phrase or len(above) > 1 or len(first) > 2 or (is_regular and first[0].istitle())
    return is_narrow and bool(first[0].strip()) and is_titled


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether a first row is made of values, which a header would swallow."""
    values = [cell for cell in _filled(row) if _sort_of(cell) != "word"]
    if not values or _heads_values(row, below):
        return False
    typed = [index for index, cell in enumerate(row) if _sort_of(cell) not in (None, "word")]
    if any("word" in _sorts_below(below, index) for index in typed):
        return False
    if YEARS.issuperset(values):
        return any(other[typed[0]].strip() in YEARS for other in below if typed[0] < len(other))
    has_label = len(values) < len(_filled(row))
    counts_up = all(a.isdecimal() and b == str(int(a[:18]) + 1) for a, b in pairwise(values))
    return not (has_label and (not below or (len(values) > 1 and counts_up)))


def find_header(rows: Sequence[Row]) -> int:
    """The header's row, from 1. Zero if there is none."""
    numbered = ((n, row[:COLUMNS_LOOKED_AT]) for n, row in enumerate(rows, 1) if not is_empty(row))
    looked_at = list(islice(numbered, ROWS_LOOKED_AT))
    if not looked_at:
        return 0
    numbers, filled = [number for number, _ in looked_at], [row for _, row in looked_at]
    found = 0
    widths = [len(_filled(row)) for row in filled]
    for index in range(1, len(filled)):
        if index > 1 and widths[index] <= max(widths[:index]):
            continue
        has_gap = numbers[index] > numbers[index - 1] + 1
        if _follows_title(filled[:index], filled[index], filled[index + 1 :], has_gap):
            found = index
    return 0 if not found and _is_data(filled[0], filled[1:]) else numbers[found]


def header_of(rows: Sequence[Row], given: int | None, shown: str) -> tuple[int, list[Notice]]:
    """The header's row, and what to tell the user about it. `rows` reach past it, if any do."""
    if given is not None:
        if given > len(rows) or (given and is_empty(rows[given - 1])):
            problem = f"has only {plural(len(rows), 'row')}" if given > len(rows) else None
            raise PreplineError(
                f"{shown} {problem or f'has nothing in row {given}'}, so row {given} cannot be "
                "its header.",
                setting="header_row",
            )
        return given, []
    found = find_header(rows)
    if not found:
        message = f"{shown} has no header: its first row holds values. If that row is the header, "
        first = next(number for number, row in enumerate(rows, 1) if not is_empty(row))
        return 0, [Notice(f"{message}set header_row: {first}.", "header_row")]
    if found == 1:
        return 1, []
    title = next((_filled(row)[0] for row in rows[: found - 1] if _filled(row)), None)
    quoted = f' ("{title[:60]}")' if title else ""
    message = f"skipped {plural(found - 1, 'row')}{quoted} above the header of {shown}."
    return found, [Notice(f"{message} To read from another row, set header_row.", "header_row")]


def unique_names(wanted: Iterable[str]) -> list[str]:
    """The engine ignores letter case in names, so `a` and `A` cannot both stay."""
    names = [name.replace("\0", "").strip() for name in wanted]
    names = [name.lstrip("_") if name.lower().startswith(HIDDEN) else name for name in names]
    spoken_for, given = {name.lower() for name in names}, set()
    tries: dict[str, int] = {}
    for index, name in enumerate(names):
        base = name or f"column{index + 1}"
        choice = base
        while choice.lower() in given or (choice != name and choice.lower() in spoken_for):
            tries[base] = tries.get(base, 1) + 1
            choice = f"{base}_{tries[base]}"
        given.add(choice.lower())
        names[index] = choice
    return names


def name_columns(header: Row, width: int, shown: str) -> tuple[list[str], list[Notice]]:
    cells = [*header[:width], *[""] * (width - len(header))]
    names = unique_names(cells)
    changes = [
        f'"{name}" repeats "{cell.strip()}"' if cell.strip() else f'"{name}" has no header'
        for cell, name in zip(cells, names, strict=True)
        if header and name != cell.strip()
    ]
    more = f", and {len(changes) - 5} more" if len(changes) > 5 else ""
    message = f"named some columns of {shown}: {', '.join(changes[:5])}{more}."
    return names, [Notice(message)] if changes else []


def notices_about_rows(empty_rows: int, last: Row, shown: str) -> list[Notice]:
    notices = [Notice(f"skipped {plural(empty_rows, 'empty row')} in {shown}.")] * bool(empty_rows)
    label = next(iter(_filled(last)), "")
    if label.lower().rstrip(":") in ("total", "totals", "grand total", "sum"):
        message = f'the last row of {shown} starts with "{label}", and is read like any other.'
        notices.append(Notice(f"{message} If it holds totals, leave it out with a filter."))
    return notices
