"""One round of the daemon's work: look at the files that are due, and publish if the pace allows."""

import time
from collections.abc import Iterable, Sequence

from runstitch.daemon.following.pacing import Pacer
from runstitch.daemon.following.polling import Intervals, PollSchedule
from runstitch.ingest.intake import Change
from runstitch.pipeline.pipeline import Pipeline


class Follower:
    def __init__(self, pipeline: Pipeline, intervals: Intervals) -> None:
        self._pipeline, self._intervals = pipeline, intervals
        self._polls, self._pacer = PollSchedule(), Pacer(time.monotonic())
        self._unread: dict[str, Change] = {}
        self._published_notices: Sequence[str] | None = None

    def discover(self) -> None:
        for path in self._pipeline.intake.discover():
            self._polls.schedule(path, 0)

    def poll(self, hinted: Iterable[str] = (), notices: Sequence[str] = ()) -> bool:
        """Return whether anything was published. After an error, the next call takes up what is left."""
        self._look(hinted)
        pipeline = self._pipeline
        is_due = self._unread or pipeline.has_news or notices != self._published_notices
        if not is_due or not self._pacer.allows(time.monotonic()):
            return False
        started, is_first = time.process_time(), self._published_notices is None
        try:
            self._read()
            if not pipeline.has_news and notices == self._published_notices:
                return False
            self._published_notices = None
            pipeline.publish(notices)
            self._published_notices = notices
            pipeline.store.release_memory()
            return True
        finally:
            # The first read is a one-off: the line that follows it should not wait for it to be paid off.
            if not is_first or self._published_notices is None:
                self._pacer.spend(time.process_time() - started, time.monotonic())

    def _look(self, hinted: Iterable[str]) -> None:
        intake, now = self._pipeline.intake, time.monotonic()
        # Half a tick of slack, or a file due just after this tick would wait for two.
        due = {*self._polls.take_due(now + self._intervals.live / 2), *hinted} & intake.findings.files.keys()
        for change in intake.changes(due):
            earlier = self._unread.get(change.path)
            is_known = intake.file(change.path) is not None
            if is_known and change.unread_bytes > (earlier.unread_bytes if earlier else 0):
                self._pacer.note_arrival(now)
            self._unread[change.path] = change
        self._schedule(path for path in due if intake.file(path) or path not in self._unread)

    def _read(self) -> None:
        intake = self._pipeline.intake
        try:
            self._pipeline.read(intake.changes(self._unread))
        finally:
            self._schedule(self._unread)
        self._unread.clear()

    def _schedule(self, paths: Iterable[str]) -> None:
        intake, now, wall_time = self._pipeline.intake, time.monotonic(), self._pipeline.clock.now()
        for path in paths:
            interval = self._intervals.for_file(intake.file(path), wall_time, len(intake.findings.files))
            # Each file keeps to a phase of its own, so that old files are not all looked at in one second.
            earliest = now + self._intervals.live
            wait = earliest - now + (hash(path) % 9973 - earliest) % interval
            self._polls.schedule(path, now + (wait if interval > self._intervals.discovery else interval))
