"""A part is one file or sheet, with every value still text. Its columns are c0, c1 and so on."""

import gzip
import os
import weakref
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeVar

from sqlglot import exp

from prepline import trees
from prepline.connectors.readers.files import File
from prepline.connectors.readers.guess import Origin
from prepline.connectors.source import Site
from prepline.engines.duckdb import EngineError
from prepline.errors import Notice, PreplineError
from prepline.expressions.reading import case, trimmed

Kept = TypeVar("Kept")
MOST_COLUMNS = 20_000


def field_name(index: int) -> str:
    return f"c{index}"


def option(name: str, value: exp.Expr | str | int | bool) -> exp.Expr:
    """A named argument of one of the engine's functions."""
    tree = value if isinstance(value, exp.Expr) else exp.convert(value)
    return exp.EQ(this=exp.var(name), expression=tree)


def columns_option(types: Iterable[tuple[str, str]]) -> exp.Expr:
    pairs = [exp.PropertyEQ(this=trees.text(name), expression=trees.text(t)) for name, t in types]
    return option("columns", exp.Struct(expressions=pairs))


def each_of(values: Iterable[exp.Expr], name: str, result: exp.Expr) -> exp.Expr:
    """A list of `result`, with each value as the column `name`. It is planned only once."""
    function = exp.Lambda(this=result, expressions=[trees.name(name)], colon=True)
    return trees.call("list_transform", exp.Array(expressions=list(values)), function)


def failure(message: str) -> exp.Expr:
    return trees.call("error", trees.text(message))


@dataclass(frozen=True)
class Scan:
    """How the engine gets a part's rows. Neighbours that differ only in `paths` are read as one."""

    function: str | None  # without one, the only path is a table, as SQL spells it
    paths: tuple[str, ...] = field(compare=False)
    options: tuple[exp.Expr, ...] = ()
    keep: exp.Expr | None = None  # leaves out empty rows
    check: exp.Expr | None = None  # fails where the sample did not show how the rest is laid out

    def table(self) -> exp.Expr:
        if self.function is None:
            return exp.Table(this=exp.var(self.paths[0]))
        paths = exp.Array(expressions=list(map(trees.text, self.paths)))
        return trees.call(self.function, paths, *(option.copy() for option in self.options))

    def rows(self, first: int | None, *, with_file: bool = False) -> exp.Select:
        query = trees.select([exp.Star(), *[trees.column("file_index")] * with_file], self.table())
        query = query.where(self.keep.copy(), copy=False) if self.keep else query
        return query if first is None else query.limit(first, copy=False)


def mismatch(width: int, lists: Iterable[int] = ()) -> Scan:
    """A scan that fails, because the file turned out to be laid out in another way."""
    nulls = [trees.named(trees.null("VARCHAR"), field_name(index)) for index in range(width)]
    nulls += [trees.named(trees.null("VARCHAR[]"), f"l{index}") for index in lists]
    failing = trees.select(nulls).where(failure("later rows are laid out in another way"))
    return Scan(None, (f"({trees.to_sql(failing)})",))


class Part(ABC):
    file: File
    sheet: str | None = None
    names: list[str]
    sample: list[Counter[str]]  # for each column, how often each value occurs
    sampled_rows: int
    is_whole: bool  # the sample has every row
    estimated_rows: int
    notices: list[Notice]
    detected: dict[str, Any]
    # Parts that share this spell their numbers and dates alike.
    habit: str
    origins: dict[int, Origin]
    list_types: dict[int, str]  # the columns that hold lists, which need no guess
    may_gain_columns = False  # it is usual for later rows to have more
    null_values: Sequence[str] = ()
    revision = ""  # says how it differs from what the sample suggested

    @abstractmethod
    def scan(self, first: int | None) -> Scan:
        """With `first`, it need give no more rows than that."""

    def can_share_a_scan(self) -> bool:
        """Whether the engine may read all of it in one go with other files."""
        return True

    def cell(self, index: int) -> exp.Expr:
        return trees.column(field_name(index))

    def text_of(self, index: int) -> exp.Expr:
        """The cell, or null if it is one of `null_values`."""
        cell = self.cell(index)
        if not self.null_values or index in self.list_types:
            return cell
        is_null = trimmed(cell).isin(*map(trees.text, self.null_values))
        return case((is_null, exp.Null()), otherwise=cell)

    def mended(self, error: EngineError) -> "Part":
        """The part as it really is, now that reading all of it has failed. Itself if it was."""
        return self


def tally(
    columns: Iterable[Sequence[str | None]], nulls: Iterable[str | None]
) -> list[Counter[str]]:
    counts: list[Counter[Any]] = [Counter(column) for column in columns]
    for null in nulls:
        for count in counts:
            count.pop(null, None)
    return counts


def check_width(width: int, shown: object) -> None:
    if width > MOST_COLUMNS:
        raise PreplineError(
            f"{shown} has over {MOST_COLUMNS:,} columns, which is the most that Prepline reads. "
            "Check its format and delimiter."
        )


class Copy:
    """A file in the engine's scratch folder. It is removed once nothing refers to this object."""

    def __init__(self, site: Site) -> None:
        self.path = site.engine.scratch / f"copy-{os.urandom(8).hex()}"
        weakref.finalize(self, _remove, self.path)

    @contextmanager
    def writing(self, original: File) -> Iterator[IO[str]]:
        try:
            with self.path.open("w", encoding="utf-8", newline="") as target:
                yield target
        except gzip.BadGzipFile:  # about the original
            raise
        except OSError as error:
            raise PreplineError(
                f"cannot make a working copy of {original}: {error.strerror}."
            ) from None


def _remove(path: Path) -> None:
    with suppress(OSError):  # the whole folder goes with the engine
        path.unlink()


def latest(site: Site, key: object, state: object, make: Callable[[], Kept]) -> Kept:
    """Like `site.remember`, but a new state replaces the old, which frees its copies."""
    slot: list[tuple[object, Kept]] = site.remember(key, list)
    for known, value in slot[:]:
        if known == state:
            return value
    value = make()
    slot[:] = [(state, value)]
    return value
