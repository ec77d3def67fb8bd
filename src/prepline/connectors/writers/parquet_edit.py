"""Changes rows of a Parquet file through Arrow, which carries every Parquet type unchanged."""

from bisect import bisect_left
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from prepline import trees
from prepline.columns import EMPTY
from prepline.connectors.read import open_files
from prepline.connectors.target import Field
from prepline.connectors.writers.base import Existing, Writer, cannot_keep
from prepline.connectors.writers.edits import Edits
from prepline.engines.jobs import current_job
from prepline.errors import PreplineError

_COMPRESSION = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}
_SECOND_PLACES = {"s": 0, "ms": 3}


class ExistingParquet(Existing):
    def __init__(self, path: Path, name: str, writer: Writer) -> None:
        self._path, self._name = path, name
        self.source = open_files({name: path}, writer.for_reading, writer.site)
        try:
            with pq.ParquetFile(path) as file:
                self._schema = file.schema_arrow
                # DuckDB forbids nulls in any column that happens to have none.
                if (file.metadata.created_by or "").startswith("DuckDB"):
                    fields = [field.with_nullable(True) for field in self._schema]
                    self._schema = pa.schema(fields, self._schema.metadata)
                self._has_int96 = any(column.physical_type == "INT96" for column in file.schema)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise cannot_keep(name, f"not all of it can be read ({error})") from None

    @property
    def fields(self) -> list[Field]:
        types = {column.name: column.type for column in self.source.columns}
        return [
            Field(
                field.name,
                None if types[field.name] == EMPTY else types[field.name],
                str(field.type),
                second_places=_SECOND_PLACES.get(getattr(field.type, "unit", "")),
            )
            for field in self._schema
            if field.name in types  # the parts of a nested object are kept, but not written
        ]

    def edit(self, new: Path, edits: Edits) -> None:
        if self._has_int96:  # Arrow wraps those far from today around without a word
            raise cannot_keep(self._name, "it has timestamps in the old INT96 form")
        inserted = edits.inserted.run(edits.engine.arrow)
        schema = self._schema
        for index, field in enumerate(schema):
            if pa.types.is_null(field.type) and field.name in inserted.column_names:
                schema = schema.set(index, field.with_type(inserted[field.name].type))
        changed = None
        if edits.counts.updated or edits.counts.deleted:
            names = (trees.column(column.name) for column in edits.columns)
            changed = edits.engine.arrow(edits.changed_sql(*names))
        try:
            with (
                pq.ParquetFile(self._path) as file,
                pq.ParquetWriter(new, schema, compression=_compression(file)) as out,
            ):
                self._copy(file, out, changed)
                if inserted.num_rows:
                    self._append(out, inserted)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
            raise cannot_keep(self._name, f"a value does not fit its schema ({error})") from None
        for (column, old), (_, now) in zip(_meanings(self._path), _meanings(new), strict=True):
            if old not in (now, "NONE", "INT", "UNKNOWN"):
                raise cannot_keep(self._name, f'its column "{column}" would lose the type {old}')

    def _copy(self, file: pq.ParquetFile, out: pq.ParquetWriter, changed: pa.Table | None) -> None:
        numbers = changed.column(0).to_pylist() if changed else []
        start = 0
        for group in range(file.num_row_groups):
            current_job().check()
            rows = file.read_row_group(group).cast(out.schema)
            end = start + rows.num_rows
            first, last = bisect_left(numbers, start), bisect_left(numbers, end)
            if changed and first < last:
                rows = _edited(rows, pa.arange(start, end), changed.slice(first, last - first))
            self._put(out, rows.columns)
            start = end

    def _append(self, out: pq.ParquetWriter, rows: pa.Table) -> None:
        columns = [
            _as(rows[field.name], field.type)
            if field.name in rows.column_names
            else pa.nulls(rows.num_rows, field.type)
            for field in out.schema
        ]
        self._put(out, columns)

    def _put(self, out: pq.ParquetWriter, columns: list[pa.Array]) -> None:
        for field, column in zip(out.schema, columns, strict=True):
            if column.null_count and not field.nullable:
                raise PreplineError(
                    f'column "{field.name}" of "{self._name}" needs a value in every row. Fill it.'
                )
        out.write_table(pa.table(columns, schema=out.schema))


def _as(values: pa.ChunkedArray, type: pa.DataType) -> pa.ChunkedArray:
    if type == pa.uuid():  # the engine gives them as text
        binary = [text and UUID(text).bytes for text in values.to_pylist()]
        values = pa.chunked_array([binary], type.storage_type)
    return values.cast(type)


def _meanings(path: Path) -> list[tuple[str, str]]:
    """Each stored column, with what Parquet says its bytes are."""
    schema = pq.read_metadata(path).schema
    return [
        (c.path, "INTERVAL" if c.converted_type == "INTERVAL" else c.logical_type.type)
        for c in schema
    ]


def _edited(rows: pa.Table, numbers: pa.Array, changed: pa.Table) -> pa.Table:
    edit = pc.index_in(numbers, changed.column(0).combine_chunks())
    if changed.column(1)[0].as_py():  # one write either deletes or updates
        return rows.filter(pc.is_null(edit))
    picks = pc.coalesce(pc.add(edit.cast(pa.int64()), rows.num_rows), pa.arange(0, rows.num_rows))
    for name, values in list(zip(changed.column_names, changed.columns, strict=True))[2:]:
        index = rows.schema.get_field_index(name)
        field = rows.schema.field(index)
        both = pa.chunked_array([*rows[name].chunks, *_as(values, field.type).chunks], field.type)
        rows = rows.set_column(index, field, both.take(picks))
    return rows


def _compression(file: pq.ParquetFile) -> str:
    if not file.num_row_groups:
        return "SNAPPY"
    name: str = file.metadata.row_group(0).column(0).compression
    return _COMPRESSION.get(name, name)
