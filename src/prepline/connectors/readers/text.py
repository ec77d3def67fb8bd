"""A file's bytes as text."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import IO

from prepline.connectors.readers.files import File
from prepline.engines.jobs import current_job
from prepline.errors import Notice, PreplineError

BLOCK = 1 << 20
_PACKING = 4  # about how much gzip shrinks text
# These codecs write a mark of their own, in this machine's byte order.
UNMARKED = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# The library looks at a few stretches only, and takes £ or a short French phrase for noise. So it
# gets just the words with high bytes, and only where a run of them could be another script.
_WORD = re.compile(rb"(?:\b[A-Za-z]++)?[\x80-\xff][A-Za-z\x80-\xff]*")
_RUN = re.compile(rb"[\x80-\x9f\xa1-\xff]{3}")
_WIDE = ["utf_16_le", "utf_16_be"]


@contextmanager
def opened(file: File) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked if they are gzip."""
    try:
        with file.path.open("rb") as stream:
            is_gzip = stream.peek(2).startswith(b"\x1f\x8b")
            yield gzip.GzipFile(fileobj=stream) if is_gzip else stream  # type: ignore[misc]
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise PreplineError(f"{file} is damaged or cut short: {error}. Get it again.") from None
    except OSError as error:
        raise PreplineError(f"cannot read {file}: {error.strerror or error}.") from None


@dataclass(frozen=True)
class Text:
    file: File
    encoding: str  # a Python codec that expects no byte-order mark
    bom: bytes = b""
    is_gzip: bool = False
    is_given: bool = False
    notices: tuple[Notice, ...] = ()

    @classmethod
    def of(cls, file: File, encoding: str | None, size: int = BLOCK) -> "Text":
        """The encoding is decided from the first `size` bytes, unless it is given."""
        with opened(file) as stream:
            head, is_gzip = stream.read(size), isinstance(stream, gzip.GzipFile)
        bom = next((mark for mark in _MARKS if head.startswith(mark)), b"")
        given = encoding and _codec(encoding)
        if bom or given:
            return cls(file, _MARKS[bom] if bom else str(given), bom, is_gzip, is_given=True)
        return cls._detected(file, head, is_gzip, is_cut=len(head) == size)

    @classmethod
    def _detected(cls, file: File, sample: bytes, is_gzip: bool, *, is_cut: bool) -> "Text":
        is_wide = 8 * sample.count(0) > len(sample)  # UTF-16 is half zeros, and also valid UTF-8
        if not is_wide and _is_utf8(sample, is_cut=is_cut):
            return cls(file, "utf-8", is_gzip=is_gzip)
        from charset_normalizer import from_bytes

        lines = [line for line in sample.splitlines() if not line.isascii()]
        words = dict.fromkeys(_WORD.findall(b"\n".join(lines)) if _RUN.search(sample) else ())
        telling = sample if is_wide else b" ".join(words) or b"\xe9"
        best = from_bytes(telling, cp_isolation=_WIDE if is_wide else ["cp1252"]).best()
        if best is None:
            raise _unreadable(file, "is neither Unicode nor Windows-1252 text")
        encoding = codecs.lookup(best.encoding).name
        notices = []
        if encoding == "cp1252":
            if mixed := next((line for line in lines if _is_utf8(line, is_cut=False)), None):
                raise _unreadable(file, f'mixes UTF-8 ("{mixed.decode()[:60]}") with other text')
            values = re.split(r'[,;|\t"\n]', b"\n".join(lines[:20]).decode(encoding, "replace"))
            example = next(value for value in values if not value.isascii()).strip()[:80]
            message = f'{file} is not Unicode, so it is read as Windows-1252, as in "{example}".'
            notices.append(Notice(f"{message} If that looks wrong, set encoding.", "encoding"))
        return cls(file, encoding, is_gzip=is_gzip, notices=tuple(notices))

    @property
    def size(self) -> int:
        """In bytes. For gzip, an estimate of the unpacked size."""
        return self.file.size * (_PACKING if self.is_gzip else 1)

    def checked(self) -> "Text":
        """With an encoding that fits every byte, and not only the first."""
        try:
            for _ in self.blocks():
                pass
        except UnicodeError as error:
            if self.is_given or self.encoding != "utf-8":
                raise self.refusal(error) from None
            with opened(self.file) as stream:
                blocks = iter(lambda: stream.read(BLOCK) + stream.readline(), b"")
                first = next(block for block in blocks if not block.isascii())
                bad = next(b for b in chain([first], blocks) if not _is_utf8(b, is_cut=False))
            return self._detected(self.file, first + bad, self.is_gzip, is_cut=False).checked()
        return self

    def refusal(self, error: UnicodeError) -> PreplineError:
        near = ""
        if isinstance(error, UnicodeDecodeError):
            bytes_near = error.object[max(error.start - 20, 0) : error.end + 20]
            near = f" near {bytes_near.decode(self.encoding, 'replace')!r}"
        return _unreadable(self.file, f"is not {self.encoding} text{near}")

    @contextmanager
    def stream(self) -> Iterator[io.TextIOWrapper]:
        """Line ends are left as they are."""
        with opened(self.file) as stream:
            stream.read(len(self.bom))
            yield io.TextIOWrapper(stream, self.encoding, newline="")

    def blocks(self) -> Iterator[str]:
        with self.stream() as stream:
            while block := stream.read(BLOCK):
                current_job().check()
                yield block

    def head(self, size: int) -> tuple[str, bool]:
        """The text of the first `size` bytes, and whether that is all."""
        with opened(self.file) as stream:
            head = stream.read(size + 1)
        decoder = codecs.getincrementaldecoder(self.encoding)()
        return decoder.decode(head[len(self.bom) : size], len(head) <= size), len(head) <= size


def _is_utf8(sample: bytes, *, is_cut: bool) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(sample, not is_cut)
    except UnicodeDecodeError:
        return False
    return True


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)  # refuses codecs that are not for text
        name = codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise PreplineError(
            f'"{encoding}" is not a known encoding. Try utf-8, utf-16, windows-1252, windows-1251, '
            "shift_jis or gb18030.",
            setting="encoding",
        ) from None
    return UNMARKED.get(name, name)


def _unreadable(file: File, problem: str) -> PreplineError:
    return PreplineError(
        f"{file} {problem}. Set encoding to the one that it was saved in, such as windows-1252, "
        "windows-1251 or shift_jis, or save it again as UTF-8.",
        setting="encoding",
    )
