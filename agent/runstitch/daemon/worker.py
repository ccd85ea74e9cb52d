"""The one thread on which the daemon's scheduled work runs, so that the work itself needs no locks."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.jobstores.base import JobLookupError
from apscheduler.schedulers.background import BackgroundScheduler

from runstitch.pipeline.clock import Steps

Work = Callable[[], None]

_FINISH_SECONDS = 1.5
_HALT_SECONDS = 2
_SPARING_CPU_SHARE = 0.001


class Worker:
    def __init__(self, attempt: Callable[[Work], None]) -> None:
        """Each piece of work is run through `attempt`, which deals with its errors."""
        # A job that overruns its interval is normal here.
        logging.getLogger("apscheduler").setLevel(logging.ERROR)
        self._scheduler = BackgroundScheduler(
            executors={"default": ThreadPoolExecutor(1)},
            job_defaults={"coalesce": True, "misfire_grace_time": None},
            timezone=UTC,
        )
        self._attempt, self._steps = attempt, Steps()
        self._busy = threading.Lock()
        self._is_stopping = False

    def start(self) -> None:
        self._scheduler.start()

    def every(self, seconds: float, work: Work) -> None:
        self._scheduler.add_job(self._run, "interval", [work], seconds=seconds)

    def sparingly(self, seconds: float, work: Work) -> None:
        """Like `every`, but work that proves costly waits longer, so that an idle daemon stays unnoticed."""

        def run_and_repeat() -> None:
            started = time.thread_time()
            self._attempt(work)
            self.after(max(seconds, (time.thread_time() - started) / _SPARING_CPU_SHARE), run_and_repeat)

        self.after(seconds, run_and_repeat)

    def after(self, seconds: float, work: Work) -> None:
        """May be called from any thread."""
        if not self._is_stopping:
            at = datetime.now(UTC) + timedelta(seconds=seconds)
            self._scheduler.add_job(self._run, "date", [work], run_date=at)

    def mind_clock(self) -> None:
        """The scheduler goes by the wall clock, and would wait for as long as that was set back."""
        if self._steps.take() < 0:
            for job in self._scheduler.get_jobs():
                with contextlib.suppress(JobLookupError):
                    job.modify(next_run_time=datetime.now(UTC))

    def stop(self, halt: Callable[[], None]) -> bool:
        """Give the work in hand a moment, then call `halt` until it ends. Return whether it did."""
        self._is_stopping = True
        self._scheduler.pause()
        has_ended = self._busy.acquire(timeout=_FINISH_SECONDS)
        deadline = time.monotonic() + _HALT_SECONDS
        while not has_ended and time.monotonic() < deadline:
            halt()
            has_ended = self._busy.acquire(timeout=0.005)
        if has_ended:
            self._busy.release()
            self._scheduler.shutdown()
        return has_ended

    def _run(self, work: Work) -> None:
        with self._busy:
            if not self._is_stopping:
                self._attempt(work)
