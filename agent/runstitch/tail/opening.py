"""Opens logs, plain or compressed, without ever blocking on one."""

import contextlib
import errno
import gzip
import os
import posixpath
import stat
import tarfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from runstitch.tail.hang_guard import HangGuard
from runstitch.tail.position import ReadAt

ARCHIVE_SUFFIXES = (".tgz", ".tar.gz")
MAX_EXPANSION = 200
MIN_EXPANSION_LIMIT = 256 << 20
MAX_ARCHIVE_MEMBERS = 100_000

DAMAGED = (EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError)
"""What a compressed file raises if it is corrupt, or still being written."""


class ExpandsTooFar(Exception):
    """An archive passed a limit that no folder of logs comes near."""


class Member(NamedTuple):
    name: str
    mtime: float
    read: Callable[[int], bytes]


@contextlib.contextmanager
def open_log(path: str, guard: HangGuard) -> Iterator[ReadAt]:
    # Opening, unlike stat, makes NFS ask the server. O_NONBLOCK is for a FIFO put in a log's place.
    descriptor = guard.call(path, lambda: os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    try:
        if not stat.S_ISREG(guard.call(path, lambda: os.fstat(descriptor)).st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file")
        yield lambda offset, size: guard.call(path, lambda: os.pread(descriptor, size, offset))
    finally:
        os.close(descriptor)


def sequential(read_at: ReadAt, offset: int = 0) -> Callable[[int], bytes]:
    def read(size: int) -> bytes:
        nonlocal offset
        data = read_at(offset, size)
        offset += len(data)
        return data

    return read


def members(path: str, read_at: ReadAt, size: int, mtime: float) -> Iterator[Member]:
    """The files in a .gz or .tgz, by their path from its folder. Read each before taking the next."""
    expanded = _Expanded(read_at, limit=max(MIN_EXPANSION_LIMIT, MAX_EXPANSION * size))
    if not path.endswith(ARCHIVE_SUFFIXES):
        yield Member(os.path.basename(path).removesuffix(".gz"), mtime, expanded.read)
        return
    with tarfile.open(fileobj=expanded, mode="r|") as archive:  # type: ignore[call-overload]
        for count, entry in enumerate(archive):
            if count >= MAX_ARCHIVE_MEMBERS:
                raise ExpandsTooFar(f"it holds more than {MAX_ARCHIVE_MEMBERS:,} files")
            content: IO[bytes] | None = archive.extractfile(entry) if entry.isfile() else None
            if content:
                yield Member(posixpath.normpath("/" + entry.name).lstrip("/"), entry.mtime, content.read)


class _Sequential:
    def __init__(self, read_at: ReadAt) -> None:
        self.read = sequential(read_at)


class _Expanded:
    def __init__(self, read_at: ReadAt, limit: int) -> None:
        self._stream = gzip.GzipFile(fileobj=_Sequential(read_at), mode="rb")  # type: ignore[call-overload]
        self._limit, self._total = limit, 0

    def read(self, size: int) -> bytes:
        data: bytes = self._stream.read(size)
        self._total += len(data)
        if self._total > self._limit:
            raise ExpandsTooFar(f"it expands to more than {MAX_EXPANSION} times its size")
        return data
