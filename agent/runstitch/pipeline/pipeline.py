"""The whole flow for one output folder: logs, store, lineage, site."""

import contextlib
import logging
import math
import os
import time
from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path
from typing import Literal, TypeVar

import duckdb

from runstitch.config.schema import Config
from runstitch.ingest.intake import Change, Intake
from runstitch.ingest.ledger import Ledger
from runstitch.ingest.mending import marked_paths, mend
from runstitch.ingest.stitching import stitch
from runstitch.notify.destinations import destinations
from runstitch.notify.outbox import Outbox
from runstitch.pipeline.clock import Clock
from runstitch.pipeline.locking.lock import Lock
from runstitch.pipeline.locking.output_folder import locked
from runstitch.pipeline.locking.scratch import scratch_folder
from runstitch.pipeline.progress import progress_bar
from runstitch.render.site import Pulse, Site
from runstitch.slurm.polling import Report
from runstitch.slurm.recording import record, wanted_ids
from runstitch.store import head, integrity, recovery
from runstitch.store.planning import planned_for_size
from runstitch.store.store import Store
from runstitch.tail.hang_guard import HangGuard

T = TypeVar("T")

READ_SLICE_SECONDS = 3.0
"""A long read is published after this much CPU time, so that a kill or a limit on the node costs little."""
_LONGEST_SLICE_SECONDS = 30
_FULL_CHECK_SECONDS = 600


class Halted(KeyboardInterrupt):
    """Work was cut short on request. As with Ctrl-C, no handler takes it for the fault of a file."""


class HaltingGuard(HangGuard):
    """Every look at a log comes through here, which makes it the place to cut a long read short."""

    is_halted = False

    def each(self, paths: Sequence[str], call: Callable[[str], T]) -> list[T | Exception]:
        if self.is_halted:
            raise Halted
        return super().each(paths, call)


class Pipeline:
    intake: Intake
    site: Site
    paths: Sequence[str]
    config: Config

    def __init__(self, store: Store, lock: Lock, guard: HaltingGuard, is_live: bool) -> None:
        self.store, self.ledger, self.outbox = store, Ledger(store), Outbox(store.connection)
        self.lock, self.guard, self.is_live = lock, guard, is_live
        self.clock = Clock(store.connection)
        self._rounds, self._fully_checked_at = integrity.Rounds(store.connection), -math.inf
        self.published_at: float | None = None
        self._published_revisions: dict[str, str] = {}
        self._is_resolved = self._is_uncommitted = self._is_site_behind = False

    def configure(self, paths: Sequence[str], config: Config) -> None:
        """If this raises UserError, call it again with a configuration that is known to be good."""
        self.outbox.configure(paths, config.paths, [found.digest for found in destinations(config.notify)])
        self.store.configure(config)
        self.intake = Intake(self.ledger, paths, config, self.guard, self.is_live)
        self.site = Site(self.store.out / "site", config)
        self.paths, self.config, self._is_resolved = paths, config, False

    @property
    def has_news(self) -> bool:
        is_behind = self._is_uncommitted or self._is_site_behind or bool(self.store.unmended)
        return is_behind or self.ledger.has_changes or self.store.is_outdated or self.outbox.has_changes

    def read_all(self, refresh: bool = False) -> None:
        """Find the files, and read what is new in them or, with `refresh`, all of them."""
        self.check_segments()
        self.intake.discover()
        self.read(self.intake.changes(list(self.intake.findings.files), refresh), refresh)

    def read(self, changes: Sequence[Change], refresh: bool = False) -> None:
        """Read these files, and if that takes long, publish on the way."""
        seconds = READ_SLICE_SECONDS
        with progress_bar(changes) as on_bytes:
            while changes:
                self.ledger.pause_at = time.process_time() + seconds
                before, changes = _bytes(changes), self.intake.read(changes, refresh, on_bytes)
                # A publish has a fixed cost, which is not worth paying when the end is near.
                if 3 * _bytes(changes) > before:
                    # Half a chain of jobs is no ground for an alert.
                    self.publish([_still_reading(len(changes))], notes_alerts=False)
                    self.beat("watching", next_within=10 * _LONGEST_SLICE_SECONDS)
                    self.store.release_memory()
                    seconds = min(2 * seconds, _LONGEST_SLICE_SECONDS)

    def check_segments(self, read: Container[str] | None = None) -> list[str]:
        """Verify the sizes of all, and the checksums of a few. Return the logs to read again."""
        self.store.verify(self._rounds.next_files() if read is None else read)
        if not self.store.unmended:
            return []
        mend(self.ledger)
        return marked_paths(self.ledger)

    def check_head(self) -> None:
        if not self.published_at or self.has_news:
            return
        if recovery.is_whole(self.store.out / head.FILE_NAME):
            self.store.back_up()
        else:
            logging.getLogger("runstitch").warning(
                f"{head.FILE_NAME} was lost or damaged, and is written again."
            )
            self._is_uncommitted = True

    def slurm_ids(self) -> list[str] | None:
        """The jobs to ask Slurm about, or None if it ran none. With none open, a next one may be queued."""
        connection = self.store.connection
        has_jobs = connection.execute("from stitched_jobs where slurm_id is not null limit 1").fetchall()
        return wanted_ids(connection) if has_jobs else None

    def take_slurm_report(self, report: Report) -> bool:
        has_changed = record(self.store.connection, report)
        self.ledger.has_changes |= has_changed
        return has_changed

    def check_clock(self) -> None:
        """Time alone makes news: a run that logs nothing comes to be stalled."""
        if not self.has_news and self.published_at:
            self.clock.try_to_catch_up()
            self._is_site_behind = self.store.revisions() != self._published_revisions

    def check_custom_alerts(self) -> None:
        """The user's own queries may ask the time too. News runs them anyway."""
        self.clock.now()
        if self.config.alerts and not self.has_news and self.store.raise_custom_alerts():
            self._is_uncommitted = self._is_site_behind = True

    def resolve(self) -> None:
        """Bring the views in memory up to date with what was read."""
        mend(self.ledger)
        if self.ledger.has_changes or (self.store.is_outdated and not self._is_resolved):
            self._despite_damage(lambda: stitch(self.ledger))
            self.ledger.has_changes = False
            self._is_resolved = self._is_uncommitted = self._is_site_behind = True
        self.store.define_views()

    def publish(self, notices: Sequence[str] = (), notes_alerts: bool = True) -> None:
        """Commit what was read, then bring the site up to date. A failure is mended by calling it again."""
        self._despite_damage(lambda: self._publish(notices, notes_alerts))

    def _publish(self, notices: Sequence[str], notes_alerts: bool) -> None:
        self._check_may_write()
        self._is_site_behind = True
        self.resolve()
        with planned_for_size(self.store.connection):
            self._publish_resolved(notices, notes_alerts)

    def _publish_resolved(self, notices: Sequence[str], notes_alerts: bool) -> None:
        now, revisions = self.clock.now(), self.store.revisions()
        if notes_alerts:
            self.outbox.note(revisions, now)
        try:
            self.commit()
        except Exception:
            # The site may still have room to say what is wrong.
            if notices:
                with contextlib.suppress(OSError):
                    self._publish_site(revisions, notices)
            raise
        self._publish_site(revisions, notices)
        self._published_revisions, self._is_site_behind, self.published_at = revisions, False, time.time()

    def commit(self) -> None:
        """Write the store, if it has changed. Rows and offsets agree only once they are resolved."""
        if self._is_uncommitted or self.outbox.has_changes:
            self.resolve()
            self._check_may_write()
            self.store.commit()
            self._is_uncommitted = self.outbox.has_changes = False

    def beat(self, mode: Literal["scan", "watching", "stopped"], next_within: float = 0) -> None:
        self.lock.check()
        self.site.beat(Pulse(mode, time.time(), next_within, os.uname().nodename))

    def halt(self) -> None:
        """From any thread: cut short the work in hand, and commit no more. The next start redoes it."""
        self.guard.is_halted = True

    def _despite_damage(self, work: Callable[[], None]) -> None:
        """If a segment makes the work fail, read its logs again and do the work without it."""
        try:
            work()
        except duckdb.Error:
            self._check_may_write()
            self.store.verify()
            if not self.store.unmended and time.monotonic() - self._fully_checked_at > _FULL_CHECK_SECONDS:
                self._fully_checked_at = time.monotonic()
                self.store.verify(integrity.Everything())
            if not self.store.unmended:
                raise
            self.read(self.intake.changes(self.check_segments(())))
            work()

    def _publish_site(self, revisions: dict[str, str], notices: Sequence[str]) -> None:
        self._check_may_write()
        self.site.publish(self.store.connection, revisions, notices)

    def _check_may_write(self) -> None:
        self.lock.check()
        if self.guard.is_halted:
            raise Halted


def _bytes(changes: Sequence[Change]) -> int:
    return sum(change.unread_bytes for change in changes)


def _still_reading(files: int) -> str:
    return f"Still reading, with {files:,} of the files to go. Runs may be missing, and curves incomplete."


@contextlib.contextmanager
def open_pipeline(out: Path, paths: Sequence[str], config: Config, is_live: bool) -> Iterator[Pipeline]:
    with open_writer(out, is_live) as pipeline:
        pipeline.configure(paths, config)
        yield pipeline


@contextlib.contextmanager
def open_writer(out: Path, is_live: bool) -> Iterator[Pipeline]:
    """Hold the folder's lock and open its store, or raise UserError. The pipeline is yet to be configured."""
    with (
        locked(out, "watch" if is_live else "scan") as lock,
        scratch_folder() as scratch,
        contextlib.closing(Store(out, scratch, lock.claim)) as store,
        contextlib.closing(HaltingGuard()) as guard,
    ):
        for notice in store.notices:
            logging.getLogger("runstitch").warning(notice)
        yield Pipeline(store, lock, guard, is_live)
