"""Asks Slurm once a minute, off the worker's thread, so that a hung controller holds nothing up."""

import functools
from collections.abc import Callable

from runstitch.config.schema import Config
from runstitch.daemon.chores.background_call import BackgroundCall
from runstitch.pipeline.pipeline import Pipeline
from runstitch.slurm.polling import INTERVAL_SECONDS, Report, SlurmPoller


class SlurmNews:
    notices: tuple[str, ...] = ()

    def __init__(self, pipeline: Pipeline, wake: Callable[[], None]) -> None:
        self._pipeline, self._wake = pipeline, wake
        self._call: BackgroundCall[Report] = BackgroundCall("slurm", wake)
        self._settings = pipeline.config.slurm
        self._poller = SlurmPoller(self._settings)
        self._due_at = 0.0

    def configure(self, config: Config) -> None:
        if config.slurm != self._settings:
            self._settings, self._poller = config.slurm, SlurmPoller(config.slurm)

    def tend(self, now: float) -> None:
        if self._call.is_done and self._pipeline.take_slurm_report(self._call.collect()):
            self._wake()
        if self._settings.enabled and self._call.is_idle and now >= self._due_at:
            self._due_at = now + INTERVAL_SECONDS
            if (ids := self._pipeline.slurm_ids()) is not None:
                self._call.start(functools.partial(self._poller.fetch, ids))
