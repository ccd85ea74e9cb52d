"""Looks for checkpoints once a minute, on a thread that a slow file system may hold up."""

import functools
import time
from collections.abc import Callable

from runstitch.config.schema import Config
from runstitch.daemon.chores.background_call import BackgroundCall
from runstitch.ingest.checkpoint_search import CheckpointSearch, Sighting
from runstitch.pipeline.pipeline import Pipeline

_INTERVAL_SECONDS = 60


class CheckpointChecks:
    notices: tuple[str, ...] = ()

    def __init__(self, pipeline: Pipeline, wake: Callable[[], None]) -> None:
        self._pipeline, self._wake, self._search = pipeline, wake, CheckpointSearch(pipeline.ledger)
        self._call: BackgroundCall[dict[int, Sighting]] = BackgroundCall("checkpoints", wake)
        self._due_at = 0.0

    def configure(self, config: Config) -> None:
        """It has no settings."""

    def tend(self, now: float) -> None:
        if self._call.is_done and self._search.record(self._call.collect()):
            self._wake()
        if self._call.is_idle and now >= self._due_at and self._pipeline.published_at:
            self._due_at = now + _INTERVAL_SECONDS
            if saves := self._search.plan(time.time()):
                self._call.start(functools.partial(self._search.look, saves))
