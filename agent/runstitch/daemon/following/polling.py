"""When to look at each file again. On a shared file system every `stat` is a round trip to a busy server."""

import heapq
import math
from dataclasses import dataclass

from runstitch.ingest.ledger import FileRow

_LIVE_FOR_SECONDS = 3600
_QUIET_STATS_PER_SECOND = 20


@dataclass(frozen=True)
class Intervals:
    """Seconds between looks."""

    live: float = 2
    discovery: float = 30
    quietest: float = 600

    @staticmethod
    def capped_at(seconds: float | None) -> "Intervals":
        usual = Intervals()
        if seconds is None:
            return usual
        return Intervals(
            min(usual.live, seconds), min(usual.discovery, seconds), min(usual.quietest, seconds)
        )

    def for_file(self, file: FileRow | None, now: float, file_count: int) -> float:
        if file is None:
            return self.live
        quiet_for = now - max(file.mtime_ns / 1e9, file.grew_at or 0)
        interval = quiet_for / 300
        # A log with an ending may yet be rewritten by a requeue, but there can be thousands of them.
        if file.is_finished or file.passed_over or quiet_for > _LIVE_FOR_SECONDS:
            interval = max(interval, file_count / _QUIET_STATS_PER_SECOND)
        if file.needs_retry:
            interval = min(interval, self.discovery)
        # Doubling in steps, so that a file's interval holds still long enough for it to keep a rhythm.
        doublings = round(math.log2(max(interval / self.live, 1)))
        return min(self.live * 2.0**doublings, self.quietest)


class PollSchedule:
    """Paths by the time that they are next due."""

    def __init__(self) -> None:
        self._due_at: dict[str, float] = {}
        self._queue: list[tuple[float, str]] = []

    def schedule(self, path: str, at: float) -> None:
        if at < self._due_at.get(path, float("inf")):
            self._due_at[path] = at
            heapq.heappush(self._queue, (at, path))

    def take_due(self, now: float) -> list[str]:
        due = []
        while self._queue and self._queue[0][0] <= now:
            at, path = heapq.heappop(self._queue)
            if self._due_at.get(path) == at:
                del self._due_at[path]
                due.append(path)
        return due
