"""A time of day that does not jump when the node's clock is set."""

import time

from runstitch.store.engine import Connection

_LEAST_STEP_SECONDS = 2
_STATES = "select run, state from run_states order by run"


class Steps:
    """Notices when the wall clock is set, by comparing it with the monotonic one."""

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()

    def take(self) -> float:
        """By how many seconds the clock was set forward since the last call. Drift counts as 0."""
        earlier, self._offset = self._offset, time.time() - time.monotonic()
        step = self._offset - earlier
        return step if abs(step) >= _LEAST_STEP_SECONDS else 0


class Clock:
    """After a step forward it stays behind, and holds `epoch_now()` back, until catching up stalls no run.

    The logs then either carry the new time too, or have been silent for long enough by the old one.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection, self._steps, self._lag = connection, Steps(), 0.0

    def now(self) -> float:
        if step := self._steps.take():
            self._set_lag(max(self._lag + step, 0))
        return time.time() - self._lag

    def try_to_catch_up(self) -> None:
        self.now()
        if lag := self._lag:
            states = self._connection.execute(_STATES).fetchall()
            self._set_lag(0)
            if self._connection.execute(_STATES).fetchall() != states:
                self._set_lag(lag)

    def _set_lag(self, seconds: float) -> None:
        self._connection.execute(f"set variable clock_lag = {seconds}::double")
        self._lag = seconds
