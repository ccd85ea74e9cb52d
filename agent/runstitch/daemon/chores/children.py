"""Runs other programs: never through a shell, never for ever, and not beyond the daemon's own end."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from runstitch.formats.masking import excerpt
from runstitch.pipeline.locking.lock import Lock, LockLost

_TIDY_UP_SECONDS = 1


class Children:
    def __init__(self, folder: Path, lock: Lock) -> None:
        """Programs run in `folder`, that of the configuration, and only while `lock` is held."""
        self._folder, self._lock = folder, lock
        self._running: set[int] = set()
        self._is_closed = False

    def run(self, command: Sequence[str], stdin: bytes, timeout: float) -> str | None:
        """Return why the command failed, or None if it did not."""
        with contextlib.suppress(OSError, LockLost):
            self._lock.check()
        if self._is_closed or self._lock.is_lost:
            return "runstitch is stopping"
        try:
            child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd=self._folder,
                start_new_session=True,
            )
        except OSError as error:
            return f"it cannot be started ({error.strerror})"
        self._running.add(child.pid)
        complaints = b""
        with child:
            try:
                _, complaints = child.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                # One that has ended may have left a helper, such as ssh's master, holding its stderr.
                if child.poll() is None:
                    return f"it did not end within {timeout:g} s"
            finally:
                if child.returncode is None:
                    _signal_group(child.pid, signal.SIGKILL)
                self._running.discard(child.pid)
        return _failure(child.returncode, complaints)

    def close(self) -> None:
        self._is_closed = True
        for number in (signal.SIGTERM, signal.SIGKILL):
            for pid in list(self._running):
                _signal_group(pid, number)
            deadline = time.monotonic() + _TIDY_UP_SECONDS
            while self._running and time.monotonic() < deadline:
                time.sleep(0.02)


def _failure(status: int, complaints: bytes) -> str | None:
    if not status:
        return None
    ending = f"exit status {status}" if status > 0 else f"killed by signal {-status}"
    last_line = complaints.strip().rpartition(b"\n")[2].decode(errors="replace")
    return f"{excerpt(last_line).rstrip('.')} ({ending})" if last_line else ending


def _signal_group(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, number)
