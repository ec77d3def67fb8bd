"""The output operator."""

from collections.abc import Callable
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.columns import Column
from prepline.connectors.source import Place, Site
from prepline.connectors.target import KEYED_MODES, Mode, Rows, Target, Write
from prepline.connectors.write import open_target
from prepline.connectors.writers.settings import WriteSettings
from prepline.errors import Notice, PreplineError, about, each, unknown
from prepline.expressions.variables import Values
from prepline.operators.base import MAIN, Built, Category, Context, Operator
from prepline.operators.completeness import EachRow, Everything, Rule
from prepline.operators.parentage import Parent
from prepline.operators.relation import Relation
from prepline.settings import ColumnName, NewColumnName, NodeRef, OwnColumnName

CHANGES = "changes"


class _Wiring(Operator):
    """Apart, so that forms show `input` before the settings of the target."""

    input: NodeRef = Field(description="The rows to write.")


class Output(WriteSettings, _Wiring):
    """Write rows to a file or a table. Only a run writes; a preview shows what it would."""

    category: ClassVar[Category] = "Results"
    icon: ClassVar = "file-export"
    example: ClassVar = "input: totals\npath: stock.csv\nmode: upsert\nkeys: [id]"
    other_ports: ClassVar = {CHANGES: "What a run would insert, update, delete and skip."}

    type: Literal["output"]
    mode: Mode = Field(
        "overwrite",
        description="Replace all rows, add rows, or update, upsert or delete rows by their keys.",
    )
    keys: list[OwnColumnName] = Field(
        default_factory=list, description="The written columns that identify a row of the target."
    )
    columns: dict[NewColumnName, ColumnName] = Field(
        default_factory=dict,
        description="The target's columns, each with the input column that fills it. "
        "By default all are written under their own names.",
    )
    only_changed: bool = Field(
        False, description="In an update or upsert, leave rows alone whose values are the same."
    )
    order: Annotated[int, Field(ge=0, le=1_000_000)] | None = Field(
        None, description="Outputs are written from the lowest order up, then as the flow has them."
    )
    split_by: OwnColumnName | None = Field(
        None, description="Write one file for each value of this column, named in place of {}."
    )
    generated_key: NewColumnName | None = Field(
        None, description="A key column that new rows get a value for, to pass to their children."
    )
    parent: Parent | None = Field(
        None, description="Write these rows as the children of another output's, all or nothing."
    )

    @model_validator(mode="after")
    def _check_mode(self) -> Self:
        if self.mode in KEYED_MODES and not self.keys:
            raise ValueError(f"the mode {self.mode} needs `keys`, such as keys: [id].")
        if self.only_changed and self.mode not in ("update", "upsert"):
            raise ValueError("only_changed needs the mode update or upsert.")
        if self.mode == "delete" and (self.generated_key or self.parent):
            raise ValueError("the mode delete takes neither generated_key nor parent.")
        if self.split_by and self.generated_key:
            raise ValueError("a generated_key needs one target, so it does not go with split_by.")
        return self

    def summary(self) -> str:
        where = ", ".join(filter(None, (self.connection or self.path, self.table, self.sheet)))
        keys = f" by {', '.join(self.keys)}" if self.mode in KEYED_MODES else ""
        split = f", one file for each {self.split_by}" if self.split_by else ""
        return f"{self.mode.capitalize()} {where or 'nowhere yet'}{keys}{split}"

    @property
    def rank(self) -> tuple[bool, int]:
        """Outputs are written in the order of this."""
        return self.order is None, self.order or 0

    def counted_ports(self) -> tuple[str, ...]:
        return ()  # `changes` reads the whole target, so it is computed only when asked for

    def rule(self, port: str) -> Rule:
        needs_all_rows = self.mode == "overwrite" or self.parent
        return Everything() if port != MAIN and needs_all_rows else EachRow()

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        self._check_columns(rows)
        target = self.target(node.site, node.values, node.place)
        if port == MAIN:
            unused = Notice(f"the mode {self.mode} does not use keys. Did you mean upsert?", "keys")
            notices = (unused,) if self.keys and self.mode not in KEYED_MODES else ()
            is_whole = not self.columns and len(self.mapping(rows)) == len(rows.columns)
            query = rows.all() if is_whole else rows.keeping_order(*self.values(rows))
            return Built(query, rows.order, notices=notices)

        from prepline.operators.output_changes import build_port

        return build_port(self, node, target, port)

    def target(self, site: Site, values: Values, place: Callable[[str], Place]) -> Target:
        with about(setting="path"):
            where = place(self.path) if self.path else None
        with about(setting="table"):
            table = self.table and values.fill(self.table)
        with about(setting="sheet"):
            sheet = self.sheet and values.fill(self.sheet)
        return open_target(self, site, where, table=table, sheet=sheet, split_by=self.split_by)

    def mapping(self, rows: Relation) -> dict[str, Column]:
        """Each written column's name, with the input column that fills it."""
        names = self.columns or {name: name for name in rows.names}
        is_needed = {*self.keys, self.split_by}.__contains__
        return {
            name: rows.column(source)
            for name, source in names.items()
            if self.mode != "delete" or is_needed(name) or not set(self.keys) <= set(names)
            if not (self.parent and name == self.parent.into)
        }

    def values(self, rows: Relation) -> list[exp.Expr]:
        return [trees.named(trees.column(c.name), name) for name, c in self.mapping(rows).items()]

    def write(self, target: Target, columns: tuple[Column, ...], rows: Rows) -> Write:
        """The write of these columns, not yet fitted to the target."""
        keys = tuple(dict.fromkeys(self.keys)) if self.mode in KEYED_MODES else ()
        return Write(target, self.mode, columns, rows, keys, self.only_changed, self.generated_key)

    def _check_columns(self, rows: Relation) -> None:
        names = [*self.mapping(rows), *([self.parent.into] if self.parent else [])]

        def check(named: tuple[str, str]) -> None:
            if named[1] not in names:
                raise PreplineError(unknown("column", named[1], names), setting=named[0])

        keys = [(f"keys.{number}", key) for number, key in enumerate(self.keys, 1)]
        each([*keys, *([("split_by", self.split_by)] if self.split_by else [])], check)


OPERATOR = Output
