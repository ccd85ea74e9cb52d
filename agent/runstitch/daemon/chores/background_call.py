"""Slow work that must hold up neither the worker nor the daemon's end."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

T = TypeVar("T")


class BackgroundCall(Generic[T]):
    """One call at a time, on a thread that lasts only as long. The call must not touch the database."""

    def __init__(self, name: str, on_done: Callable[[], None]) -> None:
        self._name, self._on_done = name, on_done
        self._future: Future[T] | None = None

    @property
    def is_idle(self) -> bool:
        """Whether no call is running or waiting to be collected."""
        return self._future is None

    @property
    def is_done(self) -> bool:
        return self._future is not None and self._future.done()

    def start(self, call: Callable[[], T]) -> None:
        future: Future[T] = Future()
        threading.Thread(target=self._run, args=[call, future], name=self._name, daemon=True).start()
        self._future = future

    def wait(self, seconds: float | None = None) -> bool:
        """Return whether there is a result to collect."""
        if self._future:
            wait([self._future], seconds)
        return self.is_done

    def collect(self) -> T:
        """The call's result, or its exception."""
        future, self._future = self._future, None
        assert future is not None
        return future.result()

    def _run(self, call: Callable[[], T], future: Future[T]) -> None:
        try:
            future.set_result(call())
        except Exception as error:  # noqa: BLE001 - raised by `collect`
            future.set_exception(error)
        self._on_done()
