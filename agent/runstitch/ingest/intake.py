"""Finds files, notices which have changed, and has them read. An error in one file stops no other."""

import logging
import os
import re
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import duckdb
from msgspec.structs import astuple

from runstitch.attempts.tracker import TooMuch
from runstitch.config.schema import DEFAULT_EXCLUDE, Config
from runstitch.errors import UserError
from runstitch.formats.names import may_hold_metrics
from runstitch.formats.reader import ReadSettings
from runstitch.formats.trackers.paths import (
    is_mlflow_database,
    is_wandb_config,
    is_wandb_file,
    mlflow_folder_of,
)
from runstitch.ingest.ledger import FileRow, Ledger
from runstitch.ingest.log_files import LogFiles
from runstitch.ingest.mlflow_database import database_stat
from runstitch.ingest.mlflow_folders import folder_stat
from runstitch.ingest.mlflow_runs import MlflowRuns
from runstitch.ingest.moves import Moves
from runstitch.ingest.non_logs import NonLogs
from runstitch.ingest.ordering import newest_first
from runstitch.ingest.other_stores import follow_store, is_store
from runstitch.ingest.rereading import Rereading
from runstitch.ingest.rollout_files import RolloutFiles
from runstitch.ingest.wandb_settings import read_wandb_settings
from runstitch.rollouts.layout import may_hold_rollouts
from runstitch.store.tables import as_text, insert
from runstitch.tail.discovery import Discovery, Findings
from runstitch.tail.hang_guard import HangGuard
from runstitch.tail.opening import ARCHIVE_SUFFIXES, DAMAGED, ExpandsTooFar, open_log
from runstitch.tail.position import ReadAt
from runstitch.tail.stat import Stat

log = logging.getLogger(__name__)


class Change(NamedTuple):
    path: str
    stat: Stat
    unread_bytes: int


class StoreFailure(Exception):
    """The store could not take more rows. It is no fault of the file being read."""


def is_wanted(path: str) -> bool:
    tests = _may_be_log, may_hold_rollouts, is_mlflow_database, mlflow_folder_of, is_wandb_config
    return any(test(path) for test in tests)


def _may_be_log(path: str) -> bool:
    name = os.path.basename(path).removesuffix(".gz")
    # An export may have any name that a CSV may have.
    return (
        path.endswith(ARCHIVE_SUFFIXES)
        or is_wandb_file(name)
        or may_hold_metrics(re.sub(r"\.parquet$", ".csv", name))
    )


class Intake:
    def __init__(
        self, ledger: Ledger, paths: Sequence[str], config: Config, guard: HangGuard, is_live: bool
    ) -> None:
        self.findings = Findings()
        self._ledger, self._guard, self._is_live = ledger, guard, is_live
        exclude = (*DEFAULT_EXCLUDE, *config.exclude)
        self._discovery = Discovery(paths, exclude, str(ledger.store.out), is_wanted, guard)
        settings = ReadSettings(config.formats, config.columns, config.signatures)
        self._logs = LogFiles(ledger, settings, is_live, self._discovery.is_excluded)
        self._rereading = Rereading(ledger, self._logs.settings_digest)
        self._non_logs = NonLogs(paths, guard)
        self._mlflow = MlflowRuns(ledger, guard)
        self._rollouts = RolloutFiles(ledger, guard)
        self._unreachable = dict(ledger.store.connection.execute("from unreachable_paths").fetchall())

    def discover(self) -> list[str]:
        """Walk the folders; return the files that the last walk did not find."""
        before, self.findings = self.findings.files, self._discovery.walk()
        self.findings.passed_over += self._non_logs.drop_from(self.findings.files, before)
        unreachable = {as_text(path): message for path, message in self.findings.errors.items()}
        if unreachable != self._unreachable:
            connection = self._ledger.store.connection
            connection.execute("delete from unreachable_paths")
            insert(
                connection, "unreachable_paths", [{"path": p, "message": m} for p, m in unreachable.items()]
            )
            self._unreachable, self._ledger.has_changes = unreachable, True
        return [path for path in self.findings.files if path not in before]

    def file(self, path: str) -> FileRow | None:
        return self._ledger.files.get(as_text(path))

    def changes(self, paths: Iterable[str], refresh: bool = False) -> list[Change]:
        """Which of these files need reading, by `stat` alone, and under `watch` some to read again."""
        again = self._rereading.due(self.findings.files) if self._is_live else set()
        paths, changes = [*{*paths, *again}], []
        for path, stat in zip(paths, self._guard.each(paths, _stat), strict=True):
            file = self.file(path)
            if isinstance(stat, FileNotFoundError):
                self.findings.files.pop(path, None)
                if file and file.needs_retry:
                    file.problem, file.needs_retry = None, False
                    self._ledger.save_file(file)
            elif isinstance(stat, Exception):
                self._note_failure(self._ledger.file(as_text(path)), stat)
            elif file is None or refresh or path in again or self._is_outdated(file):
                changes.append(Change(path, stat, stat.size))
            elif file.needs_retry or _signature(stat) != (file.size, file.mtime_ns, file.inode):
                changes.append(Change(path, stat, max(stat.size - file.size, 0)))
        order = newest_first({change.path: change.stat.mtime for change in changes})
        return sorted(changes, key=lambda change: order[change.path])

    def _is_outdated(self, file: FileRow) -> bool:
        waits_its_turn = self._is_live and self._rereading.is_waiting(file)
        return file.read_with != self._logs.settings_digest and not waits_its_turn

    def read(
        self, changes: Sequence[Change], refresh: bool = False, on_bytes: Callable[[int], object] = int
    ) -> Sequence[Change]:
        """Read until the ledger wants a commit, and return the changes that are left."""

        def on_piece(size: int) -> None:
            on_bytes(size)
            self._make_room()

        self._logs.on_piece = self._mlflow.on_piece = on_piece
        self._follow_moves([change for change in changes if self.file(change.path) is None])
        now = time.time()
        for done, change in enumerate(changes, 1):
            self._read_file(change, now, refresh)
            self._make_room()
            if self._ledger.is_pause_due:
                file = self._ledger.file(as_text(change.path))
                is_midway = file.needs_retry and not file.problem
                return changes[done - is_midway :]
        return []

    def _follow_moves(self, new: list[Change]) -> None:
        moves = Moves(self._ledger, self.findings.files, self._guard) if new else None
        for path, stat, _ in new:
            if moves and (file := moves.earlier_self(path, self._real_path(path), stat)):
                self._logs.rename(file, as_text(path))

    def _read_file(self, change: Change, now: float, refresh: bool) -> None:
        file, stat = self._ledger.file(as_text(change.path)), change.stat
        before, has_changed = astuple(file), (stat.size, stat.mtime_ns) != (file.size, file.mtime_ns)
        if file.size >= 0 and not has_changed and not refresh and self._logs.is_retold(file):
            file.read_with, file.inode = self._logs.settings_digest, stat.inode
            self._ledger.save_file(file)
            return
        refresh = refresh or file.read_with != self._logs.settings_digest
        if file.size >= 0 and refresh:
            file.reread_at = now
        if file.size >= 0 and has_changed:
            file.grew_at = now
        file.real_path = self._real_path(change.path)
        had_problem, file.needs_retry = file.problem, False
        try:
            with open_log(change.path, self._guard) as read_at:
                file.problem = file.problem if file.passed_over and stat.size > file.size else None
                self._read_by_kind(file, change, read_at, now, refresh)
            file.read_with = self._logs.settings_digest
        except StoreFailure:
            file.needs_retry, file.size = True, max(file.size, 0)
            raise
        except Exception as error:  # noqa: BLE001 - shown in `problems`
            self._note_failure(file, error, had_problem)
            if not file.needs_retry:
                file.read_with = self._logs.settings_digest
        file.size, file.mtime_ns, file.inode = _signature(stat)
        if astuple(file) != before:
            self._ledger.save_file(file)

    def _read_by_kind(
        self, file: FileRow, change: Change, read_at: ReadAt, now: float, refresh: bool
    ) -> None:
        path, stat, _ = change
        if is_store(path):
            follow_store(self._ledger, file, path, stat, refresh)
        elif is_mlflow_database(path):
            self._mlflow.read_database(file, path, stat, now, refresh)
        elif folder := mlflow_folder_of(path):
            self._mlflow.read_folder(file, folder, stat, now, refresh)
        elif is_wandb_config(path):
            read_wandb_settings(self._ledger, file, read_at, stat, now)
        elif self._rollouts.read(file, read_at, stat, refresh):
            return
        elif _may_be_log(path) or not may_hold_rollouts(path):
            self._logs.read(file, read_at, stat, now, refresh)

    def _note_failure(self, file: FileRow, error: Exception, had_problem: str | None = None) -> None:
        had_problem = had_problem or file.problem
        if isinstance(error, TooMuch | ExpandsTooFar):
            file.passed_over, file.problem = str(error), f"Not read further: {error}."
        elif isinstance(error, UserError):
            file.problem = str(error)
        elif isinstance(error, DAMAGED):
            file.problem = f"The archive is damaged or still being written ({error})."
        elif isinstance(error, OSError):
            file.problem = f"Cannot be read ({error.strerror or error}); it will be tried again."
            file.needs_retry = True
        else:
            file.problem = f"runstitch failed on this file ({type(error).__name__}); please report it."
            log.debug("Failed on %s", file.path, exc_info=error)
        if file.problem != had_problem:
            self._ledger.save_file(file)

    def _real_path(self, path: str) -> str:
        return as_text(self.findings.files.get(path, path))

    def _make_room(self) -> None:
        try:
            self._ledger.make_room()
        except (OSError, duckdb.Error) as error:
            raise StoreFailure(str(error)) from error


def _stat(path: str) -> Stat:
    if folder := mlflow_folder_of(path):
        return folder_stat(folder)
    return database_stat(path) if is_mlflow_database(path) else Stat.of(path)


def _signature(stat: Stat) -> tuple[int, int, int]:
    return stat.size, stat.mtime_ns, stat.inode
