"""Moves the daemon into the background. The command waits to hear whether it came up."""

import contextlib
import json
import os
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from runstitch.daemon.start_listener import Console, StartListener
from runstitch.errors import UserError

_FIRST_READ_SECONDS = 10


class _Pipe:
    """Passes what the daemon has to say to the command, for as long as that listens."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def started(self) -> None:
        self.send("started", None)

    def ready(self, summary: str, warnings: list[str]) -> None:
        self.send("ready", [summary, warnings])

    def send(self, kind: str, content: object) -> None:
        with contextlib.suppress(BrokenPipeError):
            os.write(self._descriptor, json.dumps([kind, content]).encode() + b"\n")


def detach(work: Callable[[StartListener], None]) -> int:
    """Run `work` in a session of its own and return its pid. It forks: call it before any thread starts."""
    sys.stdout.flush()
    sys.stderr.flush()
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        _be_daemon(work, writing)
    os.close(writing)
    try:
        for kind, content in _messages(reading):
            if kind == "failed":
                os.waitpid(pid, 0)
                raise UserError(content)
            if kind == "ready":
                Console().ready(*content)
                return pid
        print("The first read goes on; `runstitch status` shows when it is done.", file=sys.stderr)
        return pid
    finally:
        os.close(reading)


def _messages(descriptor: int) -> Iterator[tuple[str, Any]]:
    """Ends when the daemon has been up for a while, but is still reading."""
    deadline, unread = None, b""
    while select.select([descriptor], [], [], deadline and max(deadline - time.monotonic(), 0))[0]:
        if not (received := os.read(descriptor, 1 << 16)):
            raise UserError("The daemon ended as it started; run it without --detach to see why.")
        *lines, unread = (unread + received).split(b"\n")
        deadline = deadline or time.monotonic() + _FIRST_READ_SECONDS
        yield from map(json.loads, lines)


def _be_daemon(work: Callable[[StartListener], None], descriptor: int) -> NoReturn:
    pipe, status = _Pipe(descriptor), 1
    try:
        os.setsid()
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        # ssh, and any pipeline that started us, would wait for these to close.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard in range(3):
            os.dup2(nowhere, standard)
        for inherited in map(int, os.listdir("/dev/fd")):
            if inherited > 2 and inherited != descriptor:
                with contextlib.suppress(OSError):
                    os.dup2(nowhere, inherited, inheritable=False)
        work(pipe)
        status = 0
    except UserError as error:
        pipe.send("failed", str(error))
        status = 2
    finally:
        os._exit(status)
