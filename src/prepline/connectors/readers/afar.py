"""Text files in a run on a cluster, whose crew makes the passes over them and their copies."""

import copy
import os
import shutil
from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from prepline import trees
from prepline.connectors.crew import Done, folder_for_copies, share_out
from prepline.connectors.readers.delimited import Delimited
from prepline.connectors.readers.files import File, literal
from prepline.connectors.readers.json_flat import Flat
from prepline.connectors.readers.nested import Nested
from prepline.connectors.readers.parts import Copy, Part, Scan, option
from prepline.connectors.readers.rewriting import Findings
from prepline.connectors.readers.settings import Format, ReadSettings
from prepline.connectors.rows import Selected, copy_to
from prepline.connectors.source import Site

BYTES_IN_A_PIECE = 64 << 20
Sent = TypeVar("Sent", Delimited, Nested)


class DistantPart(Part):
    _site: Site

    @abstractmethod
    def scan_for_a_cluster(self) -> Scan:
        """Of CSV or Parquet files in its reach. It must fail on a line that is no regular row."""

    def _afar(self, work: Callable[[Any, Path, Site], Done]) -> Done:
        return self._all_afar([work])[0]

    def _all_afar(self, works: Iterable[Callable[[Any, Path, Site], Done]]) -> list[Done]:
        """Each is given a copy of this part, and the folder for what it makes."""
        sent = copy.copy(self)
        vars(sent).update(_site=None, _copying=None, sample=[])
        chores = [partial(work, sent, folder_for_copies(self._site)) for work in works]
        if self.is_whole:  # so it is small, and has been read here already
            return [chore(self._site) for chore in chores]
        return share_out(self._site, f"read {self.file}", chores)


def _at(site: Site, part: Sent) -> Sent:
    part = copy.copy(part)
    part._site = site
    return part


def _moved(made: Copy, folder: Path) -> Copy:
    made.path = Path(shutil.move(made.path, folder))
    return made


def distant_part(
    file: File, settings: ReadSettings, site: Site, budget: int, format: Format
) -> Part:
    if format in ("json", "jsonl"):
        return DistantNested(file, settings, site, budget, format=format)
    return DistantDelimited(file, settings, site, budget, is_tsv=format == "tsv")


class DistantDelimited(Delimited, DistantPart):
    def scan_for_a_cluster(self) -> Scan:
        text = self.text
        # A cluster tells gzip by the name alone.
        is_named_well = text.is_gzip == (self.file.path.suffix == ".gz")
        is_regular = self._starts_simply and not self._is_rewritten
        if text.encoding == "utf-8" and is_regular and is_named_well:
            return self._scan_of(literal(self.file.path), skip=self.header_row)
        return self.scan(None)

    def _recoded(self) -> Copy:
        return self._afar(_recoded)

    def _rewritten(self, rows: int | None) -> tuple[Copy, Findings]:
        return super()._rewritten(rows) if rows is not None else self._afar(_rewritten)


def _recoded(part: Delimited, folder: Path, site: Site) -> Copy:
    return _moved(Delimited._recoded(_at(site, part)), folder)


def _rewritten(part: Delimited, folder: Path, site: Site) -> tuple[Copy, Findings]:
    made, found = Delimited._rewritten(_at(site, part), None)
    return _moved(made, folder), found


class DistantNested(Nested, DistantPart):
    is_whole = False  # until its sample has been read

    def scan_for_a_cluster(self) -> Scan:
        scan = self.scan(None)
        if scan.function != "read_json":
            return scan
        return _scan_of([self._afar(partial(_as_parquet, scan))])

    def can_share_a_scan(self) -> bool:
        return not self._in_place or len(self._in_place.paths) == 1

    def _flatten(self, **limits: Any) -> Flat:
        return super()._flatten(**limits) if any(limits.values()) else self._afar(_flattened)

    def _checked_in_place(self) -> Scan | None:
        text, size = self._text, self.file.size
        is_plain = text.encoding == "utf-8" and not text.bom and not text.is_gzip
        pieces: list[range | None] = [None]
        if size > BYTES_IN_A_PIECE and is_plain and text.head(1000)[0].startswith("{"):
            pieces = [range(at, at + BYTES_IN_A_PIECE) for at in range(0, size, BYTES_IN_A_PIECE)]
        found = self._all_afar(partial(_records_in, piece) for piece in pieces)
        return _scan_of(list(filter(None, found))) if all(found) else None


def _flattened(part: Nested, folder: Path, site: Site) -> Flat:
    flat = Nested._flatten(_at(site, part))
    _moved(flat.copy, folder)
    return flat


def _records_in(piece: range | None, part: Nested, folder: Path, site: Site) -> Path | None:
    """Those in the lines that start in this piece. None if they are unlike the sample."""
    part, lines = _at(site, part), Copy(site)
    if piece:
        content = _lines_in(piece, part.file.path)
        if content.lstrip().startswith(b"["):  # which would be taken for a list of records
            return None
        lines.path.write_bytes(content)
        part.file = File.at(lines.path, part.file.shown)
        part._text = replace(part._text, file=part.file)
    scan = Nested._checked_in_place(part)
    return _as_parquet(scan, part, folder, site) if scan else None


def _lines_in(piece: range, path: Path) -> bytes:
    with path.open("rb") as file:
        if piece.start:
            file.seek(piece.start - 1)
            file.readline()
        content = file.read(max(piece.stop - file.tell(), 0))
        return content + file.readline() if content and not content.endswith(b"\n") else content


def _as_parquet(scan: Scan, _: Part, folder: Path, site: Site) -> Path:
    path, rows = folder / f"{os.urandom(8).hex()}.parquet", Selected(trees.to_sql(scan.rows(None)))
    copy_to(rows, path, {"format": trees.text("parquet")}, site.engine)
    return path


def _scan_of(paths: list[Path]) -> Scan:
    return Scan("read_parquet", tuple(map(literal, paths)), (option("hive_partitioning", False),))
