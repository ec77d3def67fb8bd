"""The fields that each node gives, with the types that loose formulas are translated by."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import count

from prepline.columns import Kind
from prepline.errors import PreplineError, unknown


@dataclass(frozen=True)
class Type:
    kind: Kind | None  # None where only the data will tell; every number is "decimal"
    places: int | None = None  # a number has no more decimal places than this
    is_float: bool = False  # the number may be a float
    is_inexact: bool = False  # it is one, so its last digits are noise


UNKNOWN = Type(None)
TEXT, BOOLEAN, LIST = Type("text"), Type("boolean"), Type("list")
DATE, DATETIME = Type("date"), Type("timestamp")
NUMBER, WHOLE, ANY_NUMBER = Type("decimal"), Type("decimal", 0), Type("decimal", is_float=True)
FLOAT = Type("decimal", is_float=True, is_inexact=True)
DATA_TYPES = {
    "Text": TEXT,
    "Numeric": NUMBER,
    "Number": NUMBER,
    "Date": DATE,
    "DateTime": DATETIME,
    "MultiValue": LIST,
    "Boolean": BOOLEAN,
}


def shared_type(types: Iterable[Type]) -> Type:
    """The type of a value that may come from any of these. Unknown where they disagree."""
    listed = list(types)
    kinds = {type.kind for type in listed} - {None}
    if kinds == {"date", "timestamp"}:
        return DATETIME
    if kinds != {"decimal"}:
        return Type(kinds.pop()) if len(kinds) == 1 else UNKNOWN
    places = [type.places for type in listed if type.places is not None]
    is_float = any(type.is_float or type.kind is None for type in listed)
    most = max(places) if len(places) == len(listed) else None
    return Type("decimal", most, is_float, any(type.is_inexact for type in listed))


Origin = tuple[str, str]  # an object and one of its fields


@dataclass(frozen=True)
class Field:
    column: str  # its name in the flow: the definition's, unless another differs only in case
    type: Type = UNKNOWN
    guessed_from: frozenset[Origin] = frozenset()  # the source fields with no declared type


def free_name(wanted: str, taken: Collection[str]) -> str:
    """Nodes and columns must differ in more than letter case."""
    folded = {name.lower() for name in taken}
    names = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    return next(name for name in names if name.lower() not in folded)


@dataclass
class Table:
    node: str  # the node of the flow that gives these rows
    fields: dict[str, Field] = field(default_factory=dict)  # by their names in the definition
    is_open: bool = False  # a node to fill in above it may add fields

    @property
    def columns(self) -> list[str]:
        return [found.column for found in self.fields.values()]

    def copy(self) -> "Table":
        return replace(self, fields=dict(self.fields))

    def find(self, name: str) -> Field | None:
        def folded(text: str) -> str:
            return text.lower().replace(" ", "_")

        alike = (found for other, found in self.fields.items() if folded(other) == folded(name))
        return self.fields.get(name) or next(alike, None)

    def get(self, name: str) -> Field:
        if found := self.find(name):
            return found
        if self.is_open:
            return self.put(name, Field(name))
        raise PreplineError(f'"{self.node}" has {unknown("field", name, self.fields)}')

    def put(self, name: str, like: Field) -> Field:
        """Adds a field, or replaces the one of that name."""
        old = self.fields.get(name)
        column = old.column if old else free_name(name, self.columns)
        self.fields[name] = replace(like, column=column)
        return self.fields[name]

    def add(self, name: str, like: Field) -> Field:
        if name in self.fields:
            raise PreplineError(f'two fields have the name "{name}".')
        return self.put(name, like)

    def spare(self, wanted: str, type: Type = UNKNOWN) -> Field:
        """Adds a working column."""
        name = free_name(wanted, [*self.fields, *self.columns])
        return self.put(name, Field(name, type))
