"""Nested SELECTs whose columns are written only if something uses them.

Every column has a name of its own in the whole query, so a SELECT passes on the others with a *.
A column that Spark cannot compute is refused only once it is used.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from prepline.engines.spark.types import Refused, Type, name
from prepline.engines.spark.values import Value


@dataclass(eq=False)
class Slot:
    name: str
    type: Type
    sql: str = ""  # how it is computed, if not by its block's source
    reads: Sequence["Slot"] = ()
    refusal: Refused | None = None
    is_used: bool = False

    @property
    def value(self) -> Value:
        return Value(name(self.name), self.type)

    @property
    def definition(self) -> str:
        return aliased(self.sql, self.name)


def aliased(sql: str, alias: str) -> str:
    return sql if sql == name(alias) else f"{sql} AS {name(alias)}"


def use(slots: Iterable[Slot]) -> None:
    waiting = list(slots)
    while waiting:
        slot = waiting.pop()
        if not slot.is_used:
            if slot.refusal:
                raise slot.refusal
            slot.is_used = bool(slot.type.spark)
            waiting += slot.reads


def picked(slots: Sequence[Slot], places: Sequence[int] | None) -> Sequence[Slot]:
    """Some of DuckDB's operators pass on only the columns at these places."""
    return [slots[place] for place in places] if places else slots


def used(slots: Iterable[Slot]) -> list[Slot]:
    return [slot for slot in dict.fromkeys(slots) if slot.is_used]


@dataclass(frozen=True)
class SortKey:
    slot: Slot
    direction: str  # such as DESC NULLS LAST

    def __str__(self) -> str:
        return f"{self.slot.value} {self.direction}"


@dataclass(frozen=True)
class Block:
    source: Callable[[], str]  # its FROM clause, to be written once all uses are known
    columns: Sequence[Slot]  # by their places in DuckDB's plan
    where: Sequence[str] = ()
    made: Sequence[Slot] = ()  # in this SELECT, so that nothing else in it can read them
    # DuckDB keeps the order of a sorted subquery. Spark does not, so its keys are carried along.
    order: Sequence[SortKey] = ()

    def select(self, columns: Iterable[str], ending: str = "") -> str:
        listed = list(columns) or ["0 AS `#none`"]
        lines = [
            f"SELECT {listed[0]}" if len(listed) == 1 else "SELECT\n" + inset(",\n".join(listed))
        ]
        lines.append(f"FROM {self.source()}")
        if self.where:
            lines.append("WHERE " + "\n  AND ".join(self.where))
        return "\n".join([*lines, ending] if ending else lines)

    def sql_of(self, slot: Slot) -> str:
        return slot.sql if slot in self.made else slot.value.sql

    def closed(self, ending: str = "") -> "Block":
        """The same rows, as the source of another SELECT."""

        def source() -> str:
            made = [slot.definition for slot in used(self.made)]
            is_bare = not (made or self.where or ending)
            return self.source() if is_bare else nested(self.select(["*", *made], ending))

        return Block(source, self.columns, order=self.order)

    def readable(self) -> "Block":
        """The same rows, where every column can be read by its name."""
        return self.closed() if self.made else self

    def adding(self, slots: Sequence[Slot]) -> "Block":
        return replace(self, made=(*self.made, *slots))


def inset(sql: str) -> str:
    # A name may hold a line break, which has to stay as it is.
    has_break = any(line.count("`") % 2 for line in sql.split("\n"))
    return sql if has_break else "  " + sql.replace("\n", "\n  ")


def nested(sql: str) -> str:
    return f"(\n{inset(sql)}\n)"
