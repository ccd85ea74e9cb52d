"""Keeps each `[[harvests]]` dataset fresh, one at a time. Nothing here uploads."""

import functools
import logging
import os
import sys
import time
from collections.abc import Callable

import msgspec

from runstitch.config.harvesting import HarvestSettings
from runstitch.config.schema import Config
from runstitch.daemon.chores.background_call import BackgroundCall
from runstitch.daemon.chores.children import Children

log = logging.getLogger(__name__)

_COMMAND = (sys.executable, "-P", "-m", "runstitch.daemon.chores.harvester")
_TIMEOUT_SECONDS = 6 * 3600


class Harvests:
    def __init__(self, children: Children, wake: Callable[[], None]) -> None:
        self._children = children
        self._call: BackgroundCall[tuple[HarvestSettings, str | None]] = BackgroundCall("harvest", wake)
        self._due_at: dict[HarvestSettings, float] = {}
        self._failures: dict[HarvestSettings, str | None] = {}
        self._is_configured = False

    @property
    def notices(self) -> list[str]:
        return [
            f"The dataset in {harvest.dataset} was not refreshed: {failure}."
            for harvest in self._due_at
            if (failure := self._failures.get(harvest))
        ]

    def configure(self, config: Config) -> None:
        """A restart keeps to the schedule; an entry that is added or edited is harvested at once."""
        self._due_at = {
            harvest: self._due_at.get(harvest, 0) if self._is_configured else _next_by_age(harvest)
            for harvest in config.harvests
        }
        self._is_configured = True

    def tend(self, now: float) -> None:
        if self._call.is_done:
            harvest, self._failures[harvest] = self._call.collect()
            if harvest in self._due_at:
                self._due_at[harvest] = now + 60 * harvest.every_minutes
            if not self._failures[harvest]:
                log.info("Refreshed the dataset in %s.", harvest.dataset)
        due = [harvest for harvest, at in self._due_at.items() if at <= now]
        if due and self._call.is_idle:
            self._call.start(functools.partial(self._run, min(due, key=self._due_at.__getitem__)))

    def _run(self, harvest: HarvestSettings) -> tuple[HarvestSettings, str | None]:
        return harvest, self._children.run(_COMMAND, msgspec.json.encode(harvest), _TIMEOUT_SECONDS)


def _next_by_age(harvest: HarvestSettings) -> float:
    try:
        age = time.time() - os.path.getmtime(os.path.join(harvest.dataset, "train.parquet"))
    except OSError:
        return 0
    return time.monotonic() + 60 * harvest.every_minutes - max(age, 0)
