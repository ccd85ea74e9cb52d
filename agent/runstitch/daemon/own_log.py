"""The daemon's own log, which never grows beyond a few megabytes."""

import contextlib
import logging
import os
from collections.abc import Iterator
from logging.handlers import RotatingFileHandler

from runstitch.pipeline.locking.lock import Lock

FILE_NAME = "runstitch.log"
_FILE_BYTES = 1 << 20
_OLD_FILES = 2


class _LogFile(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """On a full disk the line is lost. Open the file anew for the next, in case the handle is stale."""
        with contextlib.suppress(OSError):
            self._close_stream()

    def _close_stream(self) -> None:
        stream, self.stream = self.stream, None
        if stream:
            stream.close()


@contextlib.contextmanager
def own_log(lock: Lock) -> Iterator[None]:
    """Log to the output folder for as long as `lock` is held, and warnings to stderr too."""
    file = _LogFile(
        lock.out / FILE_NAME, "a", _FILE_BYTES, _OLD_FILES, "utf-8", delay=True, errors="backslashreplace"
    )
    host = os.uname().nodename.replace("%", "%%")
    file.setFormatter(logging.Formatter(f"%(asctime)s {host}[%(process)d] %(levelname)s %(message)s"))
    file.addFilter(lambda _: not lock.is_lost)
    console = logging.StreamHandler()
    console.setLevel(logging.WARNING)
    console.setFormatter(logging.Formatter("warning: %(message)s"))
    logger = logging.getLogger("runstitch")
    logger.setLevel(logging.INFO)
    logger.addHandler(file)
    logger.addHandler(console)
    try:
        yield
    finally:
        logger.removeHandler(file)
        logger.removeHandler(console)
        with contextlib.suppress(OSError):
            file.close()
