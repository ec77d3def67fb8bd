"""How true a step's rows are, in the contract's terms and in plain words."""

from prepline.errors import plural
from prepline.operators.completeness import Level
from prepline.plan.step import Step, upstream
from prepline.preview.answer import Fidelity, Next, Reading


def fidelity_of(step: Step) -> Fidelity:
    level = step.completeness.level
    return "exact" if level is Level.EXACT else "partial" if level is Level.PARTIAL else "subset"


def readings_of(step: Step) -> tuple[Reading, ...]:
    return tuple(
        Reading(
            other.node,
            other.table.rows if other.table and not other.is_exact else None,
            other.source.estimated_rows,
            other.source.read_at,
        )
        for other in upstream([step])
        if other.source
    )


def part_read(step: Step) -> str:
    """`10,000 of 6.0 M rows`, for the largest source that was cut."""
    cut = [reading for reading in readings_of(step) if reading.rows is not None]
    largest = max(cut, key=lambda reading: reading.of_rows or 0, default=None)
    if largest is None or largest.rows is None:
        return "part of the rows"
    if not largest.of_rows or largest.of_rows <= largest.rows:
        return plural(largest.rows, "row")
    total = largest.of_rows
    rounded = round(total, 2 - len(str(total)))  # it may be an estimate
    few = f"{total:,}" if rounded == total or rounded <= largest.rows else f"about {rounded:,}"
    return f"{largest.rows:,} of {f'{total / 1e6:.1f} M' if total >= 1e6 else few} rows"


def statement_of(step: Step, row_count: int | None = None, next: Next = "nothing") -> str:
    match fidelity_of(step):
        case "exact":
            return "Exact" if row_count is None else f"Exact: {plural(row_count, 'row')}"
        case "partial":
            return f"Estimate from {part_read(step)}"
    if step.completeness.is_order_provisional:
        return "Real rows, order not final"
    if next == "computing":
        return "Real rows, counting the rest"
    return f"Real rows, from {part_read(step)}"
