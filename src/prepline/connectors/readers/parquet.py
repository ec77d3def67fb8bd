"""Parquet files, united by column name. Structs become dotted columns."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, MOST_DIGITS, POSITION, Column, common_type, family, kind_of
from prepline.connectors.readers import header, stacking
from prepline.connectors.readers.files import PARTITION, File, literal, short_names
from prepline.connectors.readers.parts import option
from prepline.connectors.readers.settings import ReadSettings
from prepline.connectors.readers.verdicts import united_names, widest
from prepline.connectors.source import Site, Source
from prepline.engines.duckdb import EngineError
from prepline.errors import Notice, PreplineError
from prepline.expressions.reading import case, equal
from prepline.expressions.spellings import matcher

_VIRTUAL = {"file_index", "file_row_number"}  # the engine offers these, unless the file has its own
_MADE_UP = re.compile(r"_\d+$|^C\d+$")
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class _Schema:
    fields: tuple[tuple[str, tuple[str, ...], str], ...]  # each column's name, path and type
    notices: tuple[Notice, ...] = field(compare=False)

    @property
    def hides_positions(self) -> bool:
        return any(path[0].lower() in _VIRTUAL for _, path, _ in self.fields)


def _reader(files: list[File]) -> exp.Expr:
    paths = exp.Array(expressions=[trees.text(literal(file.path)) for file in files])
    return trees.call("read_parquet", paths, option("hive_partitioning", False))


def _leaves(path: tuple[str, ...], type: Any) -> Iterator[tuple[tuple[str, ...], str]]:
    if type.id == "struct" and type.children:
        for name, child in type.children:
            yield from _leaves((*path, name), child)
    else:
        yield path, str(type)


def _about(file: File, function: str, *columns: str) -> str:
    table = trees.call(function, trees.text(literal(file.path)))
    return trees.to_sql(trees.select(map(trees.column, columns), table))


def _schema(file: File, site: Site) -> _Schema:
    try:
        with site.engine.connection(progress=False) as connection:
            relation = connection.sql(trees.to_sql(trees.select([exp.Star()], _reader([file]))))
            tops = list(zip(relation.columns, relation.types, strict=True))
            stored = [(name, None) for name, _ in tops]
            # The engine gives a long decimal as a float, and renames a blank or repeated name.
            if any("DOUBLE" in str(type) or _MADE_UP.search(name) for name, type in tops):
                asked = _about(file, "parquet_schema", "name", "precision")
                stored = connection.execute(asked).fetchall()
    except EngineError as error:
        raise PreplineError(
            f"{file} is not a Parquet file, or is damaged. Get it again, or set format. "
            f"({error.message.replace(str(file.path), file.shown)})"
        ) from None
    for name, precision in stored:
        if precision and precision > MOST_DIGITS:
            raise PreplineError(
                f'the column "{name}" of {file} is a decimal of {precision} digits, and '
                f"{MOST_DIGITS} is the most that is read without rounding. Save it as text."
            )
    leaves = [leaf for name, type in tops for leaf in _leaves((name,), type)]
    dotted = [".".join(path) for path, _ in leaves]
    names, notices = header.name_columns(dotted, len(dotted), str(file))
    written = {name for name, _ in stored}
    notices += [
        Notice(f'a column of {file} has no name of its own, letter case aside, so it is "{name}".')
        for name, _ in tops
        if name not in written
    ]
    fields = tuple((name, *leaf) for name, leaf in zip(names, leaves, strict=True))
    return _Schema(fields, tuple(notices))


class Parquet(Source):
    def __init__(self, files: list[File], shown: str, settings: ReadSettings, site: Site) -> None:
        self.shown, self._files, self.part_count = shown, files, len(files)
        self.identity = repr((files, settings.file_column, settings.sheet_column))
        self.size = sum(file.size for file in files)
        self._schemas = [site.remember(("parquet", f), lambda f=f: _schema(f, site)) for f in files]  # type: ignore[misc]
        self._engine = site.engine
        names = united_names((name for name, _, _ in schema.fields) for schema in self._schemas)
        types: dict[str, dict[str, File]] = {key: {} for key in names}
        for file, schema in zip(files, self._schemas, strict=True):
            for name, _, type in schema.fields:
                types[name.lower()].setdefault(type, file)
        columns = [_united(name, types[key]) for key, name in names.items()]
        self._labels = _partitions(files, names, shown)
        columns += [Column(name, _label_type(values)) for name, values in self._labels.items()]
        taken = {column.name.lower(): column.name for column in columns}
        for setting, name in stacking.label_columns(settings, taken, shown).items():
            is_file = setting == "file_column"
            self._labels[name] = [*short_names(files)] if is_file else [None] * len(files)
            columns.append(Column(name, "VARCHAR"))
        self.columns = tuple(columns)
        doubts = (Notice(column.doubt, "types") for column in columns if column.doubt)
        self.notices = (*(n for schema in self._schemas for n in schema.notices), *doubts)
        self.detected = {"format": "parquet"}

    @cached_property
    def _rows(self) -> list[int]:
        """Of each file."""
        asked = (_about(file, "parquet_file_metadata", "num_rows") for file in self._files)
        return [self._engine.rows(sql)[0][0] for sql in asked]

    @property
    def estimated_rows(self) -> int:  # type: ignore[override]
        return sum(self._rows)

    def query(self, used: Collection[str], first: int | None = None) -> exp.Query:
        numbers = range(len(self._files))
        if first is not None and len(numbers) > 1:
            numbers = numbers[: 1 + bisect_left(list(accumulate(self._rows)), first)]

        def likeness(number: int) -> object:
            return number if self._schemas[number].hides_positions else self._schemas[number]

        runs = [list(run) for _, run in groupby(numbers, likeness)]
        has_position = POSITION in used or (first is not None and len(runs) > 1)
        return stacking.stacked([self._arm(run, has_position, first) for run in runs], first)

    def _arm(self, numbers: list[int], has_position: bool, first: int | None) -> exp.Select:
        schema = self._schemas[numbers[0]]
        fields = {name.lower(): (path, type) for name, path, type in schema.fields}
        values = []
        for column in self.columns:
            if column.name in self._labels:
                labels = [self._labels[column.name][number] for number in numbers]
                value = trees.cast(stacking.by_file(labels), column.type)
            elif column.name.lower() in fields:
                value = _as_type(*fields[column.name.lower()], column)
            else:
                value = trees.null(column.type)
            values.append(trees.named(value, column.name))
        within: exp.Expr = trees.column("file_row_number")
        if not has_position:
            within = trees.number(0)
        elif schema.hides_positions:
            within = trees.row_number()
        elif len(numbers) > 1:
            within += trees.cast(trees.column("file_index"), "BIGINT") * stacking.ROWS_IN_A_FILE
        files = [self._files[number] for number in numbers]
        query = trees.select([*values, stacking.position(numbers[0], within)], _reader(files))
        if first is not None and not schema.hides_positions:
            # With only a limit, other threads read later groups of rows for nothing.
            query = query.where(trees.column("file_row_number") < first, copy=False)
        return query if first is None else query.limit(first, copy=False)


def _as_type(path: tuple[str, ...], type: str, column: Column) -> exp.Expr:
    value: exp.Expr = trees.column(path[0])
    for name in path[1:]:
        value = trees.call("struct_extract", value, trees.text(name))
    if type == column.type:
        return value
    wider = trees.cast(value, column.type)
    if column.type != "DOUBLE" or type in ("FLOAT", EMPTY):
        return wider
    is_rounded = trees.negated(equal(trees.try_cast(wider.copy(), type), value.copy()))
    message = (
        f'the column "{column.name}" holds floats in one file, and in another a number that a '
        "float would round. Read the files with separate sources: "
    )
    refusal = trees.call("error", trees.call("concat", trees.text(message), value.copy()))
    return case((is_rounded, refusal), otherwise=wider)


def _united(name: str, files_by_type: dict[str, File]) -> Column:
    types = {type: file for type, file in files_by_type.items() if type != EMPTY}
    if type := widest(types):
        return Column(name, type)
    if {family(type) for type in types} == {"number"}:
        return Column(name, common_type(types) or "DOUBLE")
    (one, first), (other, second), *_ = types.items()
    kinds = (kind_of(one), kind_of(other))
    one, other = (one, other) if kinds[0] == kinds[1] else kinds
    doubt = f'"{name}" is text, because it is {one} in {first} and {other} in {second}.'
    return Column(name, "VARCHAR", f"{doubt} Give it one type, with types on the source.")


def _partitions(
    files: list[File], names: dict[str, str], shown: str
) -> dict[str, list[str | None]]:
    """Columns that writers leave out of the files, and put in folders like `year=2025`."""
    by_file = [
        {
            unquote(match[1]): unquote(match[2])
            for folder in Path(file.shown).parts[:-1]
            if folder not in Path(shown).parts and (match := PARTITION.fullmatch(folder))
        }
        for file in files
    ]
    found = united_names(by_file)
    return {
        name: [None if (v := values.get(name)) in ("", _NO_PARTITION) else v for values in by_file]
        for key, name in found.items()
        if key not in names
    }


def _label_type(values: list[str | None]) -> str:
    is_integer = matcher(r"0|-?[1-9]\d{0,17}")
    return "BIGINT" if all(is_integer(value) for value in values if value) else "VARCHAR"
