"""What the daemon does, and when."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path

from runstitch import heap
from runstitch.config.schema import Config
from runstitch.daemon.chores.after_publish import AfterPublish
from runstitch.daemon.chores.alert_sender import AlertSender
from runstitch.daemon.chores.checkpoint_checks import CheckpointChecks
from runstitch.daemon.chores.children import Children
from runstitch.daemon.chores.digests import Digests
from runstitch.daemon.chores.harvests import Harvests
from runstitch.daemon.chores.slurm_news import SlurmNews
from runstitch.daemon.following.follower import Follower
from runstitch.daemon.following.hints import Hints
from runstitch.daemon.following.polling import Intervals
from runstitch.daemon.own_log import FILE_NAME as LOG_FILE
from runstitch.daemon.worker import Work, Worker
from runstitch.errors import UserError
from runstitch.formats.masking import excerpt
from runstitch.ingest.intake import is_wanted
from runstitch.pipeline.config_source import ConfigSource
from runstitch.pipeline.locking.lock import LockLost
from runstitch.pipeline.locking.output_folder import write_failure
from runstitch.pipeline.pipeline import Halted, Pipeline

log = logging.getLogger(__name__)

PULSE_SECONDS = 30
_CLOCK_SECONDS = 30
_CUSTOM_ALERTS_SECONDS = 60
_GATHER_SECONDS = 0.05
_HINTED_WALK_SECONDS = 2
_LAST_SEND_SECONDS = 3
_LAST_COMMAND_SECONDS = 15


class Watcher:
    def __init__(
        self,
        pipeline: Pipeline,
        source: ConfigSource | None,
        intervals: Intervals,
        use_events: bool,
        notices: Sequence[str] = (),
    ) -> None:
        self._pipeline, self._source, self._intervals = pipeline, source, intervals
        self._use_events, self._fixed_notices = use_events, notices
        self._worker = Worker(self._attempt)
        self._follower = Follower(pipeline, intervals)
        self._children = Children(source.file.parent if source else Path.cwd(), pipeline.lock)
        self._sender = AlertSender(pipeline.outbox, self._children, self._wake)
        self._after_publish = AfterPublish(pipeline.store.out / "site", self._children, self._wake)
        harvests, slurm = Harvests(self._children, self._wake), SlurmNews(pipeline, self._wake)
        checkpoints = CheckpointChecks(pipeline, self._wake)
        digests = Digests(pipeline, self._wake)
        self._chores = (self._sender, self._after_publish, harvests, slurm, checkpoints, digests)
        self._hints: Hints | None = None
        self._hinted: set[str] = set()
        self._is_woken = self._wants_walk = False
        self._walked_at = 0.0
        self._on_ready: Work | None = None
        self._config_error: str | None = None
        self._refused: tuple[list[str], Config] | None = None
        """Remembered, since each try to adopt it looks at every file again."""
        self._failures: dict[str, str] = {}
        self._logged_notices: Sequence[str] = notices

    def start(self, on_ready: Work) -> None:
        """`on_ready` is called on the worker's thread, after the first publish."""
        self._on_ready = on_ready
        self._worker.after(0, self._begin)
        self._worker.start()

    def mind_clock(self) -> None:
        """Call it every second or so, from any thread."""
        self._worker.mind_clock()

    def stop(self) -> bool:
        """Return False if the worker is stuck, and so still uses the pipeline."""
        has_ended = self._worker.stop(self._halt)
        if self._hints:
            self._hints.close()
        if has_ended and not self._pipeline.guard.is_halted:
            self._attempt(self._record_last_send)
        if self._pipeline.published_at:
            self._attempt(self._sign_off)
        self._children.close()
        return has_ended

    def _begin(self) -> None:
        for work in (self._configure_chores, self._listen, self._check_store, self._discover, self._poll):
            self._attempt(work)
        self._worker.every(self._intervals.discovery, self._discover)
        self._worker.every(self._intervals.live, self._tick)
        self._worker.every(PULSE_SECONDS, self._beat)
        self._worker.sparingly(min(_CLOCK_SECONDS, self._intervals.discovery), self._pipeline.check_clock)
        self._worker.sparingly(_CUSTOM_ALERTS_SECONDS, self._pipeline.check_custom_alerts)
        self._worker.sparingly(_CLOCK_SECONDS, heap.give_back)
        self._worker.sparingly(self._intervals.quietest, self._check_store)

    def _check_store(self) -> None:
        self._pipeline.check_head()
        self._hinted.update(self._pipeline.check_segments())

    def _tick(self) -> None:
        for work in (self._reload_if_edited, self._poll):
            self._attempt(work)

    def _discover(self) -> None:
        if self._source and self._walked_at:
            # A pattern may match a new experiment, and a path that was missing may have come.
            self._reload(self._source)
        self._walk()

    def _walk(self) -> None:
        self._wants_walk, self._walked_at = False, time.monotonic()
        self._follower.discover()

    def _poll(self) -> None:
        self._is_woken = False
        hinted = [self._hinted.pop() for _ in range(len(self._hinted))]
        if self._wants_walk and time.monotonic() - self._walked_at > _HINTED_WALK_SECONDS:
            self._walk()
        try:
            has_published = self._follower.poll(hinted, self._notices())
            if has_published and self._on_ready:
                on_ready, self._on_ready = self._on_ready, None
                self._attempt(self._beat)
                self._attempt(on_ready)
            self._after_publish.is_owed |= has_published
        finally:
            # Alerts must go out on a full disk too.
            self._attempt(self._tend_chores)

    def _tend_chores(self) -> None:
        if self._pipeline.guard.is_halted:
            return
        # Until there is a site, only alerts cannot wait.
        for chore in self._chores if self._pipeline.published_at else [self._sender]:
            chore.tend(time.monotonic())
        if self._pipeline.outbox.has_changes and not self._failures:
            # At once, whatever the pace: a crash before this commit would send an alert twice.
            self._pipeline.commit()

    def _beat(self) -> None:
        self._pipeline.beat("watching", max(3 * PULSE_SECONDS, self._after_publish.longest_pause))

    def _reload_if_edited(self) -> None:
        if self._source and self._source.has_changed():
            self._reload(self._source)

    def _reload(self, source: ConfigSource) -> None:
        try:
            loaded = self._pipeline.guard.call(str(source.file), source.load)
            if loaded == self._refused:
                return
            self._refused = loaded
            if loaded != (self._pipeline.paths, self._pipeline.config):
                self._adopt(*loaded)
            self._refused = self._config_error = None
        except (UserError, OSError) as error:
            self._config_error = f"The last good configuration stays in use. {error}"

    def _adopt(self, paths: Sequence[str], config: Config) -> None:
        pipeline, last_good = self._pipeline, (self._pipeline.paths, self._pipeline.config)
        try:
            pipeline.configure(paths, config)
        except Exception:
            pipeline.configure(*last_good)
            raise
        finally:
            self._follower = Follower(pipeline, self._intervals)
            self._walk()
        log.info("Reloaded the configuration; watching %s.", ", ".join(paths))
        self._configure_chores()
        if paths != last_good[0]:
            self._listen()

    def _configure_chores(self) -> None:
        for chore in self._chores:
            chore.configure(self._pipeline.config)

    def _listen(self) -> None:
        if self._hints:
            self._hints.close()
        self._hints = Hints(self._pipeline.paths, self._on_hint) if self._use_events else None

    def _on_hint(self, path: str, is_folder: bool) -> None:
        if path in self._pipeline.intake.findings.files:
            self._hinted.add(path)
        elif (is_folder or is_wanted(path)) and not path.startswith(f"{self._pipeline.store.out}/"):
            self._wants_walk = True
        else:
            return
        self._wake()

    def _wake(self) -> None:
        if not self._is_woken:
            self._is_woken = True
            self._worker.after(_GATHER_SECONDS, self._poll)

    def _halt(self) -> None:
        self._pipeline.halt()
        self._pipeline.store.connection.interrupt()

    def _record_last_send(self) -> None:
        self._sender.settle(time.monotonic(), _LAST_SEND_SECONDS)
        self._pipeline.commit()

    def _sign_off(self) -> None:
        self._pipeline.beat("stopped")
        self._after_publish.finish(_LAST_COMMAND_SECONDS)

    def _attempt(self, work: Work) -> None:
        """A failure is shown until the same work succeeds."""
        name, pipeline = work.__name__, self._pipeline
        try:
            work()
        except Halted:
            return
        except LockLost:
            pipeline.lock.on_end()
            return
        except Exception as error:  # noqa: BLE001 - logged and shown
            if pipeline.guard.is_halted:
                return
            self._note_failure(name, error)
        else:
            # A poll that the pace held back proves nothing.
            if work != self._poll or not pipeline.has_news:
                self._failures.pop(name, None)
        self._report()

    def _note_failure(self, name: str, error: Exception) -> None:
        if sentence := write_failure(error, self._pipeline.store.out):
            self._failures[name] = sentence
            return
        sentence = f"runstitch failed, and keeps trying ({type(error).__name__}); {LOG_FILE} has more."
        if self._failures.get(name) != sentence:
            log.info("%s", excerpt(str(error)), exc_info=error)
        self._failures[name] = sentence

    def _notices(self) -> list[str]:
        troubles = [self._config_error, *self._failures.values()]
        troubles += (notice for chore in self._chores for notice in chore.notices)
        return list(dict.fromkeys(filter(None, [*self._fixed_notices, *troubles])))

    def _report(self) -> None:
        notices = self._notices()
        for notice in notices:
            if notice not in self._logged_notices:
                log.warning("%s", notice)
        for notice in self._logged_notices:
            if notice not in notices:
                log.info("No longer so: %s", notice)
        self._logged_notices = notices
        self._pipeline.lock.report(self._pipeline.published_at, notices)
