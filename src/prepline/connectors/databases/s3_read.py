"""Reads objects by copying them into a working folder, for the file readers."""

import glob
import hashlib
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from prepline.connectors.crew import folder_for_copies, share_out
from prepline.connectors.databases.local import format_by_name, open_local, refuse_table
from prepline.connectors.databases.s3_store import Address, Store
from prepline.connectors.readers.formats import DATABASES, named_format
from prepline.connectors.readers.settings import ReadSettings
from prepline.connectors.source import Place, Site, Source
from prepline.errors import Notice, PreplineError, plural

MOST_OBJECTS = 10_000
_WILDCARD = re.compile(r"[*?[]")


@dataclass(frozen=True)
class _Copies:
    files: dict[str, Path]  # by their addresses; empty for a Delta table
    read_at: datetime
    notices: tuple[Notice, ...]


def local_path(site: Site, address: Address, *state: object) -> Path:
    """Of the key, only a plain suffix reaches the name, so any key is safe on any disk."""
    name = hashlib.blake2b(repr((address, state)).encode(), digest_size=12).hexdigest()
    suffix = re.search(r"(\.[A-Za-z0-9]{1,8}){0,2}\Z", address.key)
    return folder_for_copies(site) / f"{name}{suffix[0] if suffix else ''}"


def copy_of(site: Site, store: Store, address: Address, version: str) -> Path:
    return _copies_of(site, store, {address: version}, str(address))[str(address)]


def _copies_of(
    site: Site, store: Store, versions: dict[Address, str], shown: str
) -> dict[str, Path]:
    paths = {one: local_path(site, one, store.name, tag) for one, tag in versions.items()}
    missing = [one for one, path in paths.items() if not path.exists()]
    chores = [partial(_download, store, one, versions[one], paths[one]) for one in missing]
    share_out(site, f'download "{shown}"', chores)
    return {str(one): path for one, path in paths.items()}


def _download(store: Store, address: Address, version: str, to: Path, _: Site) -> None:
    store.download(address, version, to)


def open_objects(
    settings: ReadSettings, site: Site, store: Store, place: Place, table: str | None
) -> Source:
    address = Address.of(place.text)

    def copy() -> _Copies:
        now = datetime.now(UTC)
        found, skipped = _find(store, address, place, settings)
        told = f'skipped {plural(skipped, "object")} in "{place.text}". A pattern picks others.'
        files = _copies_of(site, store, found, place.text)
        return _Copies(files, now, (Notice(told, "path"),) if skipped else ())

    copies = site.remember(("objects", store.name, place, settings.format), copy)
    if not copies.files:
        from prepline.connectors.databases.delta_read import DeltaPlace, open_delta

        refuse_table(place.text, table)
        return open_delta(site, DeltaPlace(str(address), str(address), store))
    source = None
    if len(copies.files) == 1 and (table or format_by_name(address.key, settings.format)):
        ((shown, path),) = copies.files.items()
        source = open_local(site, path, shown, table, settings.format)
    if source is None:
        from prepline.connectors.read import open_files

        refuse_table(place.text, table)
        source = open_files(copies.files, settings, site)
    source.read_at = copies.read_at
    source.notices = tuple(dict.fromkeys((*source.notices, *copies.notices)))
    return source


def _find(
    store: Store, address: Address, place: Place, settings: ReadSettings
) -> tuple[dict[Address, str], int]:
    """The objects to read, with their versions, and how many others a folder has."""
    if settings.format == "delta":
        return {}, 0
    if address.key and not address.key.endswith("/") and (version := store.version(address)):
        return {address: version}, 0
    pattern = Address.of(place.pattern).key
    is_folder = pattern == glob.escape(address.key)
    if is_folder and not settings.format and store.has_delta_log(address):
        return {}, 0
    if is_folder:
        pattern = f"{pattern.rstrip('/')}/*".lstrip("/")
    listing = store.listing(Address(address.bucket, _WILDCARD.split(pattern)[0]))
    visible = [key for key in listing if not _is_bookkeeping(key)]
    keys = sorted(key for key in visible if _matches(key.split("/"), pattern.split("/")))
    if is_folder:
        data = [key for key in keys if named_format(key) not in (None, *DATABASES)]
        keys = [key for key in data if named_format(key) == settings.format] or data or keys
    if not keys:
        raise PreplineError(f'there is no object or folder "{place.text}".', setting="path")
    if len(keys) > MOST_OBJECTS:
        raise PreplineError(
            f'"{place.text}" names {plural(len(keys), "object")}, and at most {MOST_OBJECTS:,} '
            "are read. Use a narrower pattern.",
            setting="path",
        )
    return {Address(address.bucket, key): listing[key] for key in keys}, len(visible) - len(
        keys
    ) if is_folder else 0


def _is_bookkeeping(key: str) -> bool:
    name = key.rpartition("/")[2]
    return not name or name.startswith((".", "~$")) or (name[0] == "_" and not named_format(name))


def _matches(parts: list[str], patterns: list[str]) -> bool:
    if not patterns or not parts:
        return not patterns and not parts
    if patterns[0] == "**":
        return any(_matches(parts[skip:], patterns[1:] or ["*"]) for skip in range(len(parts)))
    is_match = bool(parts[0]) and fnmatchcase(parts[0], patterns[0])
    return is_match and _matches(parts[1:], patterns[1:])
