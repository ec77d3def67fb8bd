"""How DuckDB reads a CSV file by itself, and the check that its header is still the same."""

from collections.abc import Iterator

from sqlglot import exp

from prepline import trees
from prepline.connectors.readers.delimited import LINE_SIZE, Delimited
from prepline.connectors.readers.files import literal
from prepline.connectors.readers.parts import Scan, columns_option, option
from prepline.errors import Notice
from prepline.exporting.sources import field_names
from prepline.exporting.writer import Writer
from prepline.plan.step import Step

# Latin-1 fails on the few letters that Windows-1252 has besides, so nothing is misread.
_ENCODINGS = {"cp1252": "latin-1", "iso8859-1": "latin-1", "utf-16-le": "utf-16"}


def rows_of(part: Delimited, paths: exp.Expr, scan: Scan, *, is_lenient: bool) -> exp.Expr:
    """The fields as text, from files that are laid out like this one."""
    is_padded = is_lenient or option("null_padding", True) in scan.options
    own = [option("null_padding", True)] if is_padded else []
    return _reader(part, paths, scan, option("header", part.header_row > 0), *own)


def header_of(part: Delimited, path: exp.Expr) -> exp.Expr:
    """The same fields, with the header as their first row."""
    forgiving = option("null_padding", True), option("parallel", False)
    return _reader(part, path, part.scan(None), option("header", False), *forgiving)


def header_check(
    writer: Writer, step: Step, part: Delimited, rows: exp.Expr
) -> tuple[exp.Select, str]:
    """A query that has a row if the first of `rows` is not today's header, and what to say then.

    The script takes fields by position, so with another header their values would be wrong.
    """
    bar = trees.text("|")
    pieces = [piece for name in field_names(part) for piece in (bar.copy(), trees.column(name))]
    line = trees.call("concat", *pieces[1:])
    today = trees.select([line.copy()], header_of(part, trees.text(literal(part.file.path))))
    [(expected,)] = writer.plan.workspace.engine.rows(trees.to_sql(today.limit(1)))
    first = trees.select([trees.named(line, "header")], rows).limit(1)
    failing = trees.select([exp.Star()], first).where(trees.column("header").neq(expected))
    cause = f"the header of {part.file} has changed. Export the flow again."
    return failing, str(Notice(cause, node=step.node))


def _reader(part: Delimited, paths: exp.Expr, scan: Scan, *options: exp.Expr) -> exp.Expr:
    columns = columns_option((name, "VARCHAR") for name in field_names(part))
    return trees.call("read_csv", paths, columns, *options, *_options(part, scan))


def _options(part: Delimited, scan: Scan) -> Iterator[exp.Expr]:
    """Those that differ from DuckDB's defaults, and the few that a reader looks for."""
    used = {given.name: given.expression for given in scan.options}
    yield option("auto_detect", False)
    yield option("delim", part.delimiter)
    yield from (option(name, '"') for name in ("quote", "escape"))
    if part.header_row > 1:
        yield option("skip", part.header_row - 1)
    if part.text.is_gzip or part.file.path.suffix.lower() in (".gz", ".zst"):
        yield option("compression", "gzip" if part.text.is_gzip else "none")
    if part.text.encoding in _ENCODINGS:
        yield option("encoding", _ENCODINGS[part.text.encoding])
    if len(part.names) == 1:
        yield option("allow_quoted_nulls", False)
    if "=" in str(part.file.path):
        yield option("hive_partitioning", False)
    if (longest := used.get("max_line_size")) and int(longest.name) > LINE_SIZE:
        yield option("max_line_size", longest.copy())
