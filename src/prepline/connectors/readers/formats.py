"""Tells what kind of file something is."""

from pathlib import Path

from prepline.connectors.readers.files import File
from prepline.connectors.readers.settings import Format
from prepline.connectors.readers.text import opened
from prepline.errors import PreplineError

_SUFFIXES: dict[Format, tuple[str, ...]] = {
    "csv": (".csv", ".psv"),
    "tsv": (".tsv", ".tab"),
    "excel": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "parquet": (".parquet", ".parq", ".pq"),
    "json": (".json",),
    "jsonl": (".jsonl", ".ndjson"),
    "sqlite": (".sqlite", ".sqlite3", ".db"),
    "duckdb": (".duckdb", ".ddb"),
}
_BY_SUFFIX = {suffix: format for format, suffixes in _SUFFIXES.items() for suffix in suffixes}
_BY_START: dict[bytes, Format] = {
    b"PAR1\x15": "parquet",
    b"PK\x03\x04": "excel",
    b"\xd0\xcf\x11\xe0": "excel",
    b"SQLite format 3\0": "sqlite",
}
_FOREIGN = {
    b"%PDF-": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard",
    b"\xfd7zXZ": "packed with xz",
    b"7z\xbc\xaf": "packed with 7-Zip",
    b"<?xml": "XML",
    b"<!doctype html": "a web page",
    b"<html": "a web page",
}
DATABASES = ("sqlite", "duckdb", "delta")
DELTA_LOG = "_delta_log"  # the folder that makes its parent a Delta table


def named_format(name: str) -> Format | None:
    """The format that a file's name suggests."""
    return _BY_SUFFIX.get(Path(name.lower().removesuffix(".gz")).suffix)


def format_of(path: Path, declared: Format | None = None, shown: str | None = None) -> Format:
    """The first bytes win over the name, since programs export text as .xls, and the reverse."""
    if declared:
        return declared
    named = named_format(shown or path.name)
    if not path.is_file():
        return named or "csv"
    file = File.at(path, shown or path.name)
    with opened(file) as stream:
        start = stream.read(64)
    if found := next((f for mark, f in _BY_START.items() if start.startswith(mark)), None):
        return found
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    for mark, what in _FOREIGN.items():
        if text.lower().startswith(mark.lower()):
            raise PreplineError(
                f"{file} is {what}, which Prepline does not read. Save it as CSV, Excel, Parquet "
                "or JSON.",
                setting="path",
            )
    if named and Path(file.shown).suffix.lower() != ".xls":
        return named
    return "json" if text.removeprefix(b"[").lstrip().startswith(b"{") else "csv"
