"""Publishes a lone line at once, and a stream of them in batches that keep to a share of one core."""

from collections import deque

CPU_SHARE = 0.09
MAX_WAIT_SECONDS = 15
_BURST_CPU_SECONDS = 8
_BUSY_WINDOW_SECONDS = 10
_BUSY_ARRIVALS = 12
_AVERAGED_UPDATES = 8
"""An update is charged the mean of the last few, so that a costly one makes no long pause."""


class Pacer:
    """A token bucket of CPU seconds. Times are monotonic."""

    def __init__(self, now: float) -> None:
        self._credit: float = _BURST_CPU_SECONDS
        self._counted_at = now
        self._costs: deque[float] = deque(maxlen=_AVERAGED_UPDATES)
        self._arrivals: deque[float] = deque(maxlen=_BUSY_ARRIVALS)

    def note_arrival(self, now: float) -> None:
        self._arrivals.append(now)

    def allows(self, now: float) -> bool:
        self._accrue(now)
        return self._credit >= 0

    def spend(self, cpu_seconds: float, now: float) -> None:
        self._accrue(now)
        self._costs.append(cpu_seconds)
        charge = sum(self._costs) / len(self._costs)
        self._credit = max(self._credit - charge, -MAX_WAIT_SECONDS * CPU_SHARE)

    def _accrue(self, now: float) -> None:
        is_busy = len(self._arrivals) == _BUSY_ARRIVALS and now - self._arrivals[0] < _BUSY_WINDOW_SECONDS
        earned = (now - self._counted_at) * CPU_SHARE
        self._credit, self._counted_at = min(self._credit + earned, 0 if is_busy else _BURST_CPU_SECONDS), now
