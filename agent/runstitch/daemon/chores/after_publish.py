"""Runs the user's command after a publish: one at a time, not too often, and always after the last."""

import functools
import math
import os
from collections.abc import Callable
from pathlib import Path

from runstitch.config.operations import AfterPublishSettings
from runstitch.config.schema import Config
from runstitch.daemon.chores.background_call import BackgroundCall
from runstitch.daemon.chores.children import Children

_QUIET_SECONDS = 300
"""It runs this often with nothing published too, or a copy of the site would take the daemon for dead."""


class AfterPublish:
    def __init__(self, site: Path, children: Children, wake: Callable[[], None]) -> None:
        self.is_owed = False
        """Whether the site has changed since the command last started."""
        self._site, self._children = site, children
        self._call: BackgroundCall[str | None] = BackgroundCall("after-publish", wake)
        self._settings = AfterPublishSettings()
        self._started_at = -math.inf
        self._failure: str | None = None

    @property
    def notices(self) -> list[str]:
        if not self._failure or not self._settings.command:
            return []
        return [
            f"after_publish.command ({os.path.basename(self._settings.command[0])}) failed: {self._failure}."
        ]

    @property
    def longest_pause(self) -> float:
        return max(self._settings.every_seconds, _QUIET_SECONDS) if self._settings.command else 0

    def configure(self, config: Config) -> None:
        self._settings = config.after_publish

    def tend(self, now: float) -> None:
        self._collect(0)
        pause = self._settings.every_seconds if self.is_owed or self._failure else self.longest_pause
        if now - self._started_at >= pause and self._start():
            self._started_at = now

    def finish(self, wait_seconds: float | None = None) -> None:
        """Let a run end, then run once more whatever the rate; wait this long for each."""
        self._collect(wait_seconds)
        if self._start():
            self._collect(wait_seconds)

    def _start(self) -> bool:
        if not self._settings.command or not self._call.is_idle:
            return False
        command = [word.replace("{site}", str(self._site)) for word in self._settings.command]
        self._call.start(functools.partial(self._children.run, command, b"", self._settings.timeout_seconds))
        self.is_owed = False
        return True

    def _collect(self, wait_seconds: float | None) -> None:
        if self._call.wait(wait_seconds):
            self._failure = self._call.collect()
