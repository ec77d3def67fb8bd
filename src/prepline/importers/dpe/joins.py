"""Join nodes. DPE lists and renames each output field, where a flow's join gives all columns."""

from dataclasses import replace

from prepline.columns import EMPTY, Column
from prepline.errors import PreplineError
from prepline.importers.dpe.draft import Step
from prepline.importers.dpe.fields import LIST, Field, Table, free_name
from prepline.importers.dpe.values import of_field
from prepline.operators.matching import JoinKey, Sides
from prepline.operators.relation import Order, Relation

_HOW = {
    "Inner": "inner",
    "LeftOuter": "left",
    "RightOuter": "right",
    "Outer": "full",
    "Lookup": "lookup",
}


def join(step: Step) -> Table:
    record, how = step.record, step.record.choice("type", _HOW)
    left, right = step.input("primarySourceName"), step.input("secondarySourceName")
    keys = [
        (
            left.get(k.needed("primarySourceFieldName")),
            right.get(k.needed("secondarySourceFieldName")),
        )
        for k in record.records("joinKeys")
    ]
    if not keys:
        raise PreplineError("the join has no joinKeys.")
    for pair in keys:
        step.match_types(*pair)
    step.assume("Join keys are case-sensitive, and a null key matches nothing.")
    wanted = _wanted(step, left, right)
    pairs = [(own.column, other.column) for own, other in keys]
    if how == "lookup" and record.flag("hasLookUpMultipleValues"):
        step.assume(
            "A multi-value lookup gives each field as a list of its matches, without nulls."
        )
        wanted = _gather(step, right, [key for _, key in pairs], wanted)
    elif how == "lookup":
        step.assume("A lookup takes the first match, in the order of its second input.")

    # A flow shows a key once if both sides name it alike, which would hide a missing match.
    asked = {(is_left, found.column) for _, is_left, found in wanted}
    apart = [
        own
        for own, other in pairs
        if own == other
        if (how in ("left", "lookup", "full") and (False, own) in asked)
        or (how in ("right", "full") and (True, own) in asked)
    ]
    taken = [*left.columns, *right.columns]
    renamed = {key: free_name(f"{key}_right", taken) for key in apart}
    if renamed:
        step.then(right, "keys", "select", rename=renamed)
    pairs = [(own, renamed.get(other, other)) for own, other in pairs]
    seconds = [renamed.get(column, column) for column in right.columns]
    joined, names = add_join(
        step, left, Table(right.node, {c: Field(c) for c in seconds}), pairs, how
    )
    joined.is_open = left.is_open or right.is_open
    for index, (alias, is_left, found) in enumerate(wanted):
        if not is_left:
            column = names[renamed.get(found.column, found.column)]
            wanted[index] = (alias, is_left, replace(found, column=column))
    return choose(step, joined, [(alias, found) for alias, _, found in wanted])


def _wanted(step: Step, left: Table, right: Table) -> list[tuple[str, bool, Field]]:
    """Each output field's name, whether it is from the left, and what it is there."""
    sides = step.record.text("primarySourceName"), step.record.text("secondarySourceName")
    if sides[0] == sides[1]:
        step.assume("One node is on both sides, so every field is taken from the first.")
    wanted = []
    for item in step.record.records("fields"):
        name, side = item.needed("sourceFieldName"), item.needed("sourceName")
        if side not in sides:
            raise PreplineError(f'the field "{name}" is from "{side}", which is not an input.')
        found = (left if side == sides[0] else right).get(name)
        wanted.append((item.text("alias") or name, side == sides[0], found))
    if not wanted:
        raise PreplineError("the join has no fields.")
    return wanted


def _gather(
    step: Step, right: Table, keys: list[str], wanted: list[tuple[str, bool, Field]]
) -> list[tuple[str, bool, Field]]:
    """Makes the right side one row for each key, with lists of its values."""
    grouped = Table(right.node, {key: Field(key) for key in keys})
    columns = dict.fromkeys(found.column for _, is_left, found in wanted if not is_left)
    lists = {column: grouped.spare(column, LIST) for column in columns}
    measures = [{"name": f.column, "function": "list", "column": c} for c, f in lists.items()]
    step.then(right, "lists", "aggregate", group_by=list(dict.fromkeys(keys)), measures=measures)
    right.fields = grouped.fields
    return [(alias, is_left, f if is_left else lists[f.column]) for alias, is_left, f in wanted]


def add_join(
    step: Step, left: Table, right: Table, keys: list[tuple[str, str]], how: str
) -> tuple[Table, dict[str, str]]:
    """The joined rows by their column names, and the name there of each right column."""
    pairs = [{"left": own, "right": other} for own, other in keys]
    first, second = (
        Relation(side.node, tuple(Column(name, EMPTY) for name in side.columns), Order())
        for side in (left, right)
    )
    sides = Sides(first, second, [JoinKey(**pair) for pair in pairs], ignore_case=False)
    names = sides.right_names()
    node = step.add("join", "join", left=left.node, right=right.node, how=how, keys=pairs)
    fields = {found.column: found for found in left.fields.values()}
    fields |= {name: Field(name) for name in names.values()}
    return Table(node, fields, left.is_open), names | {key: key for key in sides.shared}


def choose(
    step: Step, rows: Table, wanted: list[tuple[str, Field]], types: dict[str, str] | None = None
) -> Table:
    """Exactly these fields, under these names."""
    result, picked, copies = Table(rows.node), dict[str, str](), {}
    for alias, found in wanted:
        column = found.column
        if column in picked:  # a select takes each column once
            column = rows.spare(alias).column
            copies[column] = of_field(found).text
        picked[column] = result.add(alias, found).column
    if copies:
        step.then(result, "copies", "formula", columns=copies)
    rename = {old: new for old, new in picked.items() if old != new}
    if rename or types or list(picked) != rows.columns or rows.is_open:
        step.then(result, "fields", "select", columns=list(picked), types=types, rename=rename)
    return result
