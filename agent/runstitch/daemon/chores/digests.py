"""Sends what `status --since` would say, at the times of `notify.digest`."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from apscheduler.triggers.cron import CronTrigger

from runstitch.config.schema import Config
from runstitch.pipeline.pipeline import Pipeline
from runstitch.query import Reader
from runstitch.query.changes import changes_since
from runstitch.render.digest import as_message

_KEY = "digest at "


class Digests:
    notices: tuple[str, ...] = ()

    def __init__(
        self, pipeline: Pipeline, wake: Callable[[], None], clock: Callable[[], float] = time.time
    ) -> None:
        self._pipeline, self._wake, self._clock = pipeline, wake, clock
        self._schedule: str | None = None
        self._due_at: datetime | None = None

    def configure(self, config: Config) -> None:
        if config.notify.digest == self._schedule:
            return
        self._schedule, self._due_at = config.notify.digest, None
        if self._schedule:
            days, _, at = self._schedule.rpartition(" ")
            hour, minute = map(int, at.split(":"))
            self._trigger = CronTrigger(day_of_week=days or "*", hour=hour, minute=minute)
            now = datetime.fromtimestamp(self._clock(), UTC)
            # One that fell due while the daemon was down goes out at once.
            sent_at = self._last_sent_at()
            self._since = sent_at or self._turn_before(now)
            self._due_at = self._turn_after(sent_at or now)

    def tend(self, _: float) -> None:
        now = datetime.fromtimestamp(self._clock(), UTC)
        if not self._due_at or now < self._due_at:
            return
        store = self._pipeline.store
        store.define_views()
        changes = changes_since(Reader(store.connection, self._pipeline.config), self._since, now)
        self._pipeline.outbox.post(f"{_KEY}{now.isoformat()}", as_message(changes, now), now.timestamp())
        self._since, self._due_at = now, self._turn_after(now)
        self._wake()

    def _last_sent_at(self) -> datetime | None:
        query = "select max(noted_at) from sent_alerts where starts_with(key, ?)"
        [(epoch,)] = self._pipeline.store.connection.execute(query, [_KEY]).fetchall()
        return datetime.fromtimestamp(epoch, UTC) if epoch else None

    def _turn_after(self, moment: datetime) -> datetime:
        turn: datetime = self._trigger.get_next_fire_time(None, moment + timedelta(seconds=1))
        return turn.astimezone(UTC)

    def _turn_before(self, moment: datetime) -> datetime:
        turns = (self._turn_after(moment - timedelta(days=days)) for days in range(1, 9))
        return next(turn for turn in turns if turn <= moment + timedelta(seconds=1))
