"""Opens what a source's settings name. Opening it again costs a look at each file's identity."""

import glob
from collections.abc import Sequence
from pathlib import Path

from prepline.columns import Column, common_type
from prepline.connectors.crew import side_by_side
from prepline.connectors.readers import files as listing
from prepline.connectors.readers.delimited import Delimited
from prepline.connectors.readers.files import File
from prepline.connectors.readers.formats import DATABASES, DELTA_LOG, format_of, named_format
from prepline.connectors.readers.parts import Part, latest
from prepline.connectors.readers.settings import Format, ReadSettings
from prepline.connectors.readers.settling import Knowledge
from prepline.connectors.readers.text_source import Newest, TextSource
from prepline.connectors.readers.typed import declaring
from prepline.connectors.readers.verdicts import Learnt, Verdicts
from prepline.connectors.source import Place, Site, Source
from prepline.errors import Notice, PreplineError, about
from prepline.expressions.spellings import format_pattern

__all__ = ["ReadSettings", "declaring", "open_checked", "open_files", "open_source"]

SAMPLE_BYTES = 1 << 20  # sources up to this size are typed from all their rows
LEAST_SAMPLE_BYTES = 1 << 12
_ABOUT_LAYOUT = (
    "format",
    "delimiter",
    "encoding",
    "header_row",
    "sheet",
    "decimal",
    "records",
    "null_values",
)
_ABOUT_COLUMNS = ("date_format", "types", "file_column", "sheet_column")


def open_source(
    settings: ReadSettings, site: Site, place: Place | None, table: str | None
) -> Source:
    """`place` and `table` have their variables filled in."""
    if _may_be_a_database(settings, place, table):
        from prepline.connectors.databases import open_database

        if source := open_database(settings, site, place, table):
            return source
    if place is None:
        raise PreplineError("give a path, or a connection and a table.", setting="path")
    if table:
        raise PreplineError(
            f'"{place.text}" is not a database, so it has no tables. For a workbook, set sheet.',
            setting="table",
        )
    with about(setting="path"):
        found, notices = _files_at(place, settings, site)
    return _open(found, place.text, settings, site, notices)


def open_files(files: dict[str, Path], settings: ReadSettings, site: Site) -> Source:
    """These files, by the names that users know them by."""
    shown = next(iter(files)) if len(files) == 1 else settings.path or "the files"
    return _open(files, shown, settings, site, ())


def open_checked(files: dict[str, Path], settings: ReadSettings, site: Site) -> Source:
    """Like `open_files`, with the guessed types checked on every row."""
    while (source := open_files(files, settings, site)).unchecked:
        source.settle(source.unchecked)
    return source


def to_compare_with(columns: Sequence[Column], source: Source, site: Site) -> Source:
    """The source, with its own text wherever a guessed type is unlike that of these columns."""
    if not isinstance(source, TextSource):
        return source
    guessed = {column.name: column.type for column in source.columns if column.kind != "text"}
    unlike = [c.name for c in columns if not common_type([c.type, guessed.get(c.name, c.type)])]
    if not unlike:
        return source
    settings = source.verdicts.settings.model_copy(update={"types": dict.fromkeys(unlike, "text")})
    return open_checked({part.file.shown: part.file.path for part in source.parts}, settings, site)


def _may_be_a_database(settings: ReadSettings, place: Place | None, table: str | None) -> bool:
    if table or settings.connection or settings.format in DATABASES or place is None:
        return True
    named = named_format(place.text)
    if "://" in place.text or named in DATABASES:
        return True
    return named is None and (place.base / place.text / DELTA_LOG).is_dir()


def _files_at(
    place: Place, settings: ReadSettings, site: Site
) -> tuple[dict[str, Path], tuple[Notice, ...]]:
    is_pattern = place.pattern != glob.escape(place.text)
    # A name such as `sales [old].csv` is itself, where it exists.
    if is_pattern and not (place.base / place.text).exists():
        if found := listing.matching(place, site.project):
            return found, ()
        raise PreplineError(f'no file matches "{place.text}".')
    path = site.project.resolve(place.text, place.base)
    if not path.is_dir():
        if not path.exists():
            raise listing.not_found(place, path, site.project)
        return {place.text: path}, ()
    found, subfolders = listing.inside(place, site.project)
    found = {
        name: path
        for name, path in found.items()
        if not path.name.startswith("_") or named_format(name)
    }
    data = [name for name in found if named_format(name) not in (None, *DATABASES)]
    chosen = [name for name in data if named_format(name) == settings.format] or data or list(found)
    if not chosen:
        hint = f' For those in its subfolders, use "{place.text}/**/*".' if subfolders else ""
        raise PreplineError(f'the folder "{place.text}" has no files.{hint}')
    skipped = [*(Path(name).name for name in found.keys() - chosen), *(f"{s}/" for s in subfolders)]
    listed = ", ".join(f'"{name}"' for name in sorted(skipped)[:5]) + (
        " and more" * (len(skipped) > 5)
    )
    notice = Notice(
        f'skipped {listed} in "{place.text}". A pattern, such as *.txt, picks other files.', "path"
    )
    return {name: found[name] for name in chosen}, (notice,) if skipped else ()


def _open(
    paths: dict[str, Path],
    shown: str,
    settings: ReadSettings,
    site: Site,
    notices: tuple[Notice, ...],
) -> Source:
    files = [File.at(path, name) for name, path in paths.items()]
    layout = repr([getattr(settings, name) for name in _ABOUT_LAYOUT])
    key = (shown, files[0].path, layout, repr([getattr(settings, name) for name in _ABOUT_COLUMNS]))

    def make() -> Source | Newest:
        if settings.date_format:
            format_pattern(settings.date_format)
        formats = [format_of(file.path, settings.format, file.shown) for file in files]
        _refuse_mixtures(files, formats)
        if "parquet" in formats:
            from prepline.connectors.readers.parquet import Parquet

            source = Parquet(files, shown, settings, site)
            source.notices += notices
            return declaring(source, settings, site)
        parts, empty = _parts(files, formats, layout, settings, site)
        verdicts = Verdicts(parts, settings, Learnt(notices=(*notices, *empty)))
        known = Knowledge(site.engine, shown, parts, verdicts, is_watched=site.is_for_previews)
        return Newest(known.at_first_sight())

    opened = latest(site, key, (files, notices), make)
    return opened.source if isinstance(opened, Newest) else opened


def _refuse_mixtures(files: Sequence[File], formats: Sequence[Format]) -> None:
    by_format = dict(zip(formats, files, strict=True))
    for format in by_format.keys() & DATABASES:
        raise PreplineError(
            f"{by_format[format]} is a database. Read it alone, and name its table.",
            setting="table",
        )
    if "parquet" in by_format and len(by_format) > 1:
        other = next(file for format, file in by_format.items() if format != "parquet")
        raise PreplineError(
            f"{by_format['parquet']} is Parquet and {other} is not. Pick one kind with a pattern "
            "such as *.parquet, or read each with its own source.",
            setting="path",
        )


def _parts(
    files: Sequence[File],
    formats: Sequence[Format],
    layout: str,
    settings: ReadSettings,
    site: Site,
) -> tuple[list[Part], list[Notice]]:
    """The files and sheets that have columns, and a notice about those that have none."""
    is_small = sum(file.size for file in files) <= SAMPLE_BYTES
    # A power of two, so that one more file seldom means a new sample of the others.
    share = SAMPLE_BYTES // 4 >> (len(files) - 1).bit_length()
    budget = SAMPLE_BYTES if is_small else max(share, LEAST_SAMPLE_BYTES)

    def read(file: File, format: Format) -> list[Part]:
        def make() -> list[Part]:
            if format == "excel":
                from prepline.connectors.readers.excel import read_sheets

                return read_sheets(file, settings, site) if file.size else []
            if site.crew:
                from prepline.connectors.readers.afar import distant_part

                return [distant_part(file, settings, site, budget, format)]
            if format in ("json", "jsonl"):
                from prepline.connectors.readers.nested import Nested

                return [Nested(file, settings, site, budget, format=format)]
            return [Delimited(file, settings, site, budget, is_tsv=format == "tsv")]

        # In JSON, `[]` has the declared columns, and a number that is declared text is read apart.
        state = (file, budget, format in ("json", "jsonl") and list(settings.types.items()))
        found = latest(site, ("parts", file.path, layout), state, make)
        for part in found:
            part.null_values = [value.strip() for value in settings.null_values]
        return [part for part in found if part.names]

    by_file = dict(zip(files, side_by_side(site, read, files, formats), strict=True))
    empty = [file for file, parts in by_file.items() if not parts]
    if len(empty) == len(files):
        raise PreplineError(
            f"{empty[0]} is empty, so its columns are not known. Check the export that made it.",
            setting="path",
        )
    notices = [Notice(f"skipped {file}, which is empty.") for file in empty[:5]]
    return [part for parts in by_file.values() for part in parts], notices
