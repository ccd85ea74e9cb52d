"""Gets hold of the output folder, and says in one sentence why it cannot be written."""

import contextlib
import errno
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from runstitch.errors import UserError
from runstitch.ingest.intake import StoreFailure
from runstitch.pipeline.locking.lock import Lock
from runstitch.store import head
from runstitch.store.engine import connect

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NOT_ALLOWED = (errno.EACCES, errno.EPERM, errno.EROFS)


@contextlib.contextmanager
def locked(out: Path, command: str) -> Iterator[Lock]:
    """Hold the folder's lock. A failure to write, here or in the block, becomes a UserError."""
    try:
        _prepare(out)
        lock = Lock(out, command)
        try:
            yield lock
        except BaseException:
            # Work that ended because the lock was lost should say that.
            with contextlib.suppress(OSError):
                lock.check()
            raise
        finally:
            lock.release()
    except (OSError, duckdb.Error, StoreFailure) as error:
        if sentence := write_failure(error, out):
            raise UserError(sentence) from error
        raise


def write_failure(error: Exception, out: Path) -> str | None:
    """Cause and fix, if the file system refused a write. DuckDB gives the cause only as text."""
    if not isinstance(error, OSError | duckdb.Error | StoreFailure):
        return None
    text, scratch = str(error), tempfile.gettempdir()
    is_scratch = f"{scratch}/runstitch-" in text and str(out) not in text
    place, choice = (scratch, "TMPDIR") if is_scratch else (out, "--out")
    for number in (*_NO_ROOM, *_NOT_ALLOWED, errno.EIO, errno.ESTALE, errno.EBUSY):
        if (cause := os.strerror(number)) in text:
            fix = "free some space" if number in _NO_ROOM else "check its permissions and its mount"
            return f"Cannot write to {place} ({cause}); {fix}, or choose another {choice}."
    return None


def _prepare(out: Path) -> None:
    """Touches nothing in a folder whose store this version must not write."""
    nearest = next(path for path in (out, *out.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise UserError(f"{nearest} is not a folder; choose another --out.")
    if (out / head.FILE_NAME).exists():
        has_spare = any(path.exists() for path in head.spares(out))
        with connect() as connection, contextlib.suppress(*([head.Damaged] if has_spare else [])):
            head.attach(connection, out)
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise UserError(f"{nearest} is not a folder that you can write to; choose another --out.")
    out.mkdir(parents=True, exist_ok=True)
