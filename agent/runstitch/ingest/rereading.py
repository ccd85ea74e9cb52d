"""After an upgrade, logs that still exist are read again: by `scan` at once, by `watch` a few at a time."""

import time
from collections.abc import Container

from runstitch.ingest.ledger import FileRow, Ledger

_BATCH_FILES = 200
_BATCH_BYTES = 32 << 20
_CPU_SHARE = 0.1
_LONGEST_WAIT_SECONDS = 300


class Rereading:
    """The files that were read by other code or under other settings than those of `digest`."""

    def __init__(self, ledger: Ledger, digest: int) -> None:
        self._waiting = -digest
        """Stands in `read_with` until the file has been read again."""
        for file in ledger.files.values():
            if file.read_with not in (0, digest, self._waiting):
                file.read_with = self._waiting
                ledger.save_file(file)
        self._queue = sorted(filter(self.is_waiting, ledger.files.values()), key=lambda file: file.mtime_ns)
        self._batch: list[FileRow] = []
        self._began: tuple[float, float] | None = None

    def is_waiting(self, file: FileRow) -> bool:
        return file.read_with == self._waiting

    def due(self, found: Container[str]) -> set[str]:
        """The paths whose turn it is, newest first. The next batch waits until the process has rested."""
        self._batch = [file for file in self._batch if self._is_readable(file, found)]
        if self._queue and not self._batch and self._has_rested():
            self._began, size = (time.monotonic(), time.process_time()), 0
            while self._queue and len(self._batch) < _BATCH_FILES and size < _BATCH_BYTES:
                file = self._queue.pop()
                if self._is_readable(file, found):
                    self._batch.append(file)
                    size += 0 if file.passed_over else file.size
        return {file.path for file in self._batch}

    def _is_readable(self, file: FileRow, found: Container[str]) -> bool:
        """One that failed is tried again at its own pace, and holds no other up."""
        return self.is_waiting(file) and file.path in found and not file.needs_retry

    def _has_rested(self) -> bool:
        if self._began is None:
            return True
        cpu_seconds = time.process_time() - self._began[1]
        return time.monotonic() - self._began[0] >= min(cpu_seconds / _CPU_SHARE, _LONGEST_WAIT_SECONDS)
