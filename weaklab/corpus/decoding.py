"""Opening users' files."""

from __future__ import annotations

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import IO, Any

from weaklab.core.errors import InputError

_SAMPLE = 32 << 20  # bytes from which the encoding is told
_FREE_BYTES, _MOST_EXPANSION = 64 << 20, 200  # text expands 3 to 20 times


def format_suffix(path: Path) -> str:
    """The suffix that names the format: ".csv" for "Data.CSV.gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def parsed_as(path: Path, kind: str) -> Iterator[None]:
    """Around a library that reads a binary format: damage makes those raise errors of any type."""
    from polars.exceptions import PanicException

    try:
        yield
    except InputError:
        raise
    except (Exception, PanicException) as error:
        reason = str(error).partition("\n")[0][:200] or type(error).__name__
        raise InputError(f"Cannot read {path} as {kind} ({reason}). Save it again.") from None


def _most_bytes(path: Path) -> int:
    return max(_FREE_BYTES, _MOST_EXPANSION * path.stat().st_size)


def _expands_hugely(path: Path) -> InputError:
    return InputError(
        f"{path} unpacks to more than {_MOST_EXPANSION} times its size, which real data hardly "
        "does. If it is sound, give its content uncompressed."
    )


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _most_bytes(path):
            raise _expands_hugely(path)
        yield archive


def require_modest_zlib(path: Path, data: bytes) -> None:
    stream, most, step = zlib.decompressobj(), _most_bytes(path), 1 << 14
    sizes = (len(stream.decompress(data[n : n + step])) for n in range(0, len(data), step))
    if any(total > most for total in accumulate(sizes)):
        raise _expands_hugely(path)


class _ModestGzip(gzip.GzipFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "rb")
        self._path, self._most = path, _most_bytes(path)

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(lambda: self.read(1 << 20), b""))
        return self._checked(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._checked(super().read1(size))

    def _checked(self, data: bytes) -> bytes:
        if self.tell() > self._most:
            raise _expands_hugely(self._path)
        return data


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """Open a file, gzipped or not."""
    try:
        with _ModestGzip(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from None


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open UTF-8, UTF-16 or Windows-1252. Line ends stay as they are."""
    try:
        with open_bytes(path) as file:
            encoding = _encoding(file.read(_SAMPLE))
            file.seek(0)
            yield io.TextIOWrapper(file, encoding, newline="")
    except UnicodeError:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."
        ) from None


def _encoding(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    if len(sample) == _SAMPLE:  # it may end inside a character
        if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "utf_16"
        sample = sample.rstrip(bytes(range(128, 256)))
    # The first encoding that fits is wanted. Judged by looks, odd UTF-8 loses to Windows-1252.
    match = from_bytes(
        sample,
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None or str(match).count("\0", 0, 1000) > max(8, min(len(sample), 1000) // 4):
        raise UnicodeError
    return match.encoding.replace("utf_8", "utf_8_sig")


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()
