"""Writes an object: the file writers change a copy, and the commit uploads it in one request."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from prepline.connectors.crew import share_out
from prepline.connectors.databases.local import format_by_name
from prepline.connectors.databases.s3_read import copy_of, local_path
from prepline.connectors.databases.s3_store import Address, Store, changed_meanwhile
from prepline.connectors.source import Place, Site, Source
from prepline.connectors.target import Field, Mode, Staged, Target, Transaction, Write
from prepline.errors import PreplineError

MOST_BYTES = 5 * 2**30  # in one request
FileTargets = Callable[[Path, str], Target]


def open_object_target(
    site: Site,
    store: Store,
    place: Place,
    table: str | None,
    format: str | None,
    file_target: FileTargets,
) -> Target:
    address = Address.of(place.text)
    kind = format_by_name(address.key, format)
    if kind in ("sqlite", "duckdb") or table:
        raise PreplineError(
            "a database file in object storage can be read, but not written. Write a local one, "
            "or a Delta table.",
            setting="path",
        )
    if kind == "delta":
        from prepline.connectors.databases.delta_read import DeltaPlace
        from prepline.connectors.databases.delta_write import DeltaTarget

        return DeltaTarget(site, DeltaPlace(str(address), str(address), store))
    if not address.key or address.key.endswith("/"):
        raise PreplineError(
            f'"{address}" is a folder. Name a file in it, or set format: delta.', setting="path"
        )
    is_workbook = format == "excel" or PurePosixPath(address.key).suffix.lower().startswith(".xls")
    return _ObjectTarget(site, store, address, file_target, is_workbook=is_workbook)


class _ObjectTarget(Target):
    stages_aside = True
    fits_rows = True

    def __init__(
        self,
        site: Site,
        storage: Store,
        address: Address,
        file_target: FileTargets,
        *,
        is_workbook: bool,
    ) -> None:
        self.site, self.storage, self.address = site, storage, address
        self.is_workbook = is_workbook
        self._file_target = file_target
        self.name = self.at(local_path(site, address)).name
        self.store = f"{storage.settings.endpoint} {address}"

    def at(self, path: Path) -> Target:
        return self._file_target(path, str(self.address))

    def _copy(self) -> Target:
        def copy() -> Path:
            if version := self.storage.version(self.address):
                return copy_of(self.site, self.storage, self.address, version)
            return local_path(self.site, self.address)

        return self.at(self.site.remember(("object", self.store), copy))

    def begin(self) -> Transaction:
        return _Upload(self)

    def fields(self, mode: Mode) -> Sequence[Field] | None:
        return None if mode == "overwrite" else self._copy().fields(mode)

    def current(self) -> Source | None:
        return self._copy().current()


def _upload(store: Store, file: Path, address: Address, replaces: str | None, _: Site) -> None:
    store.upload(file, address, replaces)


class _Upload(Transaction):
    """Object stores have no locks. Of two runs that overlap, the later upload is refused."""

    def __init__(self, target: _ObjectTarget) -> None:
        self._site, self._storage, self._address = target.site, target.storage, target.address
        self._version = self._storage.version(self._address)
        if self._version is None:
            self._storage.listing(self._address, most=1)  # fails now if the bucket is missing
        self._file = local_path(target.site, self._address, os.urandom(8))
        self._local: Transaction | None = None
        self._downloaded: int | None = None

    def stage(self, write: Write) -> Staged:
        target = write.target
        assert isinstance(target, _ObjectTarget)
        local = target.at(self._file)
        if self._local is None:
            if self._version and (write.mode != "overwrite" or target.is_workbook):
                self._storage.download(self._address, self._version, self._file)
                self._downloaded = self._file.stat().st_ino
            self._local = local.begin()
        return self._local.stage(replace(write, target=local))

    def prepare(self) -> None:
        if self._local:
            self._local.commit()
            self._local.close()
            self._local = None
        if self._file.exists() and self._file.stat().st_size > MOST_BYTES:
            raise PreplineError(
                f'"{self._address}" would be over 5 GB, the most that can be replaced at once. '
                "Write Parquet, or a Delta table."
            )
        if self._storage.version(self._address) != self._version:
            raise changed_meanwhile(self._address)

    def commit(self) -> None:
        if self._local:
            self.prepare()
        if self._file.exists() and self._file.stat().st_ino != self._downloaded:
            upload = partial(_upload, self._storage, self._file, self._address, self._version)
            share_out(self._site, f'upload "{self._address}"', [upload])

    def close(self) -> None:
        if self._local:
            self._local.close()
        with suppress(OSError):
            self._file.unlink()
