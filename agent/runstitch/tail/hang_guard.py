"""Runs file-system calls on a thread that can be left behind: a dead NFS server blocks them for ever."""

import errno
import queue
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")

MAX_STUCK_THREADS = 8


@dataclass
class _Calls:
    call: Callable[[str], Any]
    paths: Sequence[str]
    results: list[Any] = field(default_factory=list)
    done: threading.Event = field(default_factory=threading.Event)
    is_abandoned: bool = False


class HangGuard:
    def __init__(self, seconds: float = 10) -> None:
        self._seconds = seconds
        self._inbox: queue.SimpleQueue[_Calls | None] | None = None
        self._stuck: dict[str, threading.Event] = {}

    def call(self, path: str, call: Callable[[], T]) -> T:
        """Return `call()`, which touches `path`, or raise OSError."""
        [result] = self.each([path], lambda _: call())
        if isinstance(result, Exception):
            raise result
        return result

    def each(self, paths: Sequence[str], call: Callable[[str], T]) -> list[T | Exception]:
        """Return `call(path)` or its error for each path. One that hangs fails at once until it returns."""
        self._stuck = {path: done for path, done in self._stuck.items() if not done.is_set()}
        waiting = [path for path in paths if path not in self._stuck]
        results: dict[str, T | Exception] = {}
        while waiting and len(self._stuck) < MAX_STUCK_THREADS:
            answers = self._run(_Calls(call, waiting))
            results.update(zip(waiting, answers, strict=False))
            waiting = waiting[len(answers) + 1 :]
        return [results[path] if path in results else _no_answer() for path in paths]

    def close(self) -> None:
        if self._inbox:
            self._inbox.put(None)
            self._inbox = None

    def _run(self, calls: _Calls) -> list[Any]:
        if self._inbox is None:
            self._inbox = queue.SimpleQueue()
            threading.Thread(target=_serve, args=[self._inbox], name="file-system", daemon=True).start()
        self._inbox.put(calls)
        answered = 0
        while not calls.done.wait(self._seconds):
            if len(calls.results) == answered < len(calls.paths):
                calls.is_abandoned = True
                self._stuck[calls.paths[answered]] = calls.done
                self.close()
                return calls.results[:answered]
            answered = len(calls.results)
        return calls.results


def _no_answer() -> OSError:
    return OSError(errno.ETIMEDOUT, "the file system does not answer")


def _serve(inbox: "queue.SimpleQueue[_Calls | None]") -> None:
    while calls := inbox.get():
        for path in calls.paths:
            if calls.is_abandoned:
                break
            try:
                calls.results.append(calls.call(path))
            except Exception as error:  # noqa: BLE001 - handed to the caller
                calls.results.append(error)
        calls.done.set()
        del calls  # or its results would stay in memory until the next
