"""What the script needs from each engine's way of writing SQL."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, kind_of
from prepline.connectors.readers.text_source import TextSource
from prepline.errors import PreplineError
from prepline.expressions.reading import Reading
from prepline.operators.relation import Relation
from prepline.plan.planner import Plan
from prepline.plan.step import Step


class Writer(ABC):
    """A method for a source gives statements that end with the one which defines its step."""

    title: ClassVar[str]

    def __init__(self, plan: Plan, spell_path: Callable[[Path], str]) -> None:
        self.plan, self.spell_path = plan, spell_path
        self._converters: dict[Reading, tuple[str, str]] = {}  # each one's name and definition

    def converted(self, reading: Reading, text: exp.Expr) -> exp.Expr:
        """A call of the function that reads text in this way."""
        if reading not in self._converters:
            stem = "as_empty" if reading.type == EMPTY else f"as_{kind_of(reading.type)}"
            earlier = sum(name.startswith(stem) for name, _ in self._converters.values())
            name = f"{stem}_{earlier + 1}" if earlier else stem
            self._converters[reading] = name, self.converter(name, reading)
        return trees.call(self._converters[reading][0], text)

    def converters(self) -> list[str]:
        remark = comment(
            "These read a file's text as a type, and stop at a value that would change."
        )
        definitions = (definition for _, definition in self._converters.values())
        return [remark * (number == 0) + one for number, one in enumerate(definitions)]

    @abstractmethod
    def converter(self, function: str, reading: Reading) -> str:
        """The statement that defines it."""

    @abstractmethod
    def opening(self) -> list[str]:
        """The settings and helpers that the steps written so far rely on."""

    @abstractmethod
    def query(self, tree: exp.Query, inputs: Sequence[Relation] = ()) -> str: ...

    def result(self, rows: Relation) -> str:
        """The SELECT that gives them as a user gets them."""
        return self.query(rows.visible(), [rows])

    @abstractmethod
    def define(self, step: str, query: str, *, is_stored: bool = False) -> list[str]:
        """`is_stored`: its rows are computed once, however often they are read."""

    @abstractmethod
    def check(self, failing: exp.Query, inputs: Sequence[Relation], message: str) -> str:
        """A statement that stops the script if the query has a row."""

    @abstractmethod
    def csv(self, step: Step, source: TextSource) -> list[str]: ...

    @abstractmethod
    def parquet(self, step: Step, query: exp.Query) -> list[str]: ...

    @abstractmethod
    def table(self, step: Step, table: str) -> list[str]:
        """A table that the engine has, in place of the source."""

    def duckdb_file(self, step: Step, path: Path, table: str) -> list[str]:
        raise self.cannot_read(step.node, "a DuckDB file")

    def cannot_read(self, node: str, what: str) -> PreplineError:
        return PreplineError(
            f"{self.title} alone cannot read {what} as Prepline does. Write its rows to Parquet "
            f"with an output node and read that, or name a table that has them: "
            f'--table "{node}=TABLE".',
            node=node,
        )


def case_of(test: str, value: str, otherwise: str) -> str:
    return f"CASE\n  WHEN {test}\n  THEN {value}\n  ELSE {otherwise}\nEND"


def comment(*paragraphs: str | None) -> str:
    """Whatever the text holds, no engine takes any of it for SQL."""
    lines = (line for text in paragraphs if text for line in text.splitlines())
    printable = ("".join(c if c.isprintable() else " " for c in line).rstrip() for line in lines)
    # Spark fills in `${name}` even in a comment, and goes on to the next line after a backslash.
    inert = (line.replace("${", "$ {") + "." * line.endswith("\\") for line in printable)
    return "".join(f"-- {line}".rstrip() + "\n" for line in inert)
