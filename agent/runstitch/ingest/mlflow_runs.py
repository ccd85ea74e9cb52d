"""Brings MLflow's runs up to date. Each in a database gets a row of `files`, like an archive's member."""

import bisect
import contextlib
import os
import re
from collections.abc import Callable, Iterator, Sequence

import msgspec
from msgspec import Struct, field

from runstitch.formats.events import Event
from runstitch.formats.trackers.mlflow import KIND, MlflowRun, RunInfo
from runstitch.ingest import mlflow_folders
from runstitch.ingest.cursor import PARSER_VERSION, Cursor
from runstitch.ingest.event_sink import EventSink
from runstitch.ingest.ledger import FileRow, Ledger
from runstitch.ingest.mlflow_database import Database, ListedRun
from runstitch.tail.hang_guard import HangGuard
from runstitch.tail.stat import Stat

_BATCH = 20_000
_RUN_ID = re.compile(r"/([0-9a-f]{32})/[^/]+$")


class _RunState(Struct):
    run: MlflowRun = field(default_factory=MlflowRun)
    offsets: dict[str, int] = {}
    """In a folder: how much of each metric's file was read."""
    rowid: int = 0
    """In a database: the last row that was read."""
    rows: int = 0
    last_time: int = 0


class _DatabaseState(Struct):
    rowid: int = 0
    row: str = "[]"
    listed: dict[str, ListedRun] = {}
    """The runs as they were when last read. One that is absent is read from its start."""


class _Reading:
    """One run, from its cursor or anew."""

    def __init__(self, ledger: Ledger, file: FileRow, mtime: float, now: float, is_anew: bool) -> None:
        self._ledger, self._file, cursor = ledger, file, ledger.cursor(file)
        self._replaced: list[int] = []
        if cursor is None or is_anew or cursor.parser_version != PARSER_VERSION:
            self._replaced = list(ledger.parts_by_file[file.file_id])
            cursor = Cursor(0, cursor.seen_at, cursor.first_mtime) if cursor else Cursor(0, now, mtime)
        self._cursor = cursor
        self.state = msgspec.msgpack.decode(cursor.reader, type=_RunState) if cursor.reader else _RunState()
        self.sink = EventSink(ledger, file, cursor, mtime)

    def add(self, events: list[Event]) -> None:
        self.sink.add(events, KIND, msgspec.msgpack.encode(self.state))

    @contextlib.contextmanager
    def until_finished(self, info: RunInfo) -> Iterator[None]:
        """What was read before stands unless a new reading is complete."""
        try:
            self.sink.shared_settings = MlflowRun().settings(info)
            self.add([*self.state.run.settings(info)])
            yield
            self.sink.finish(self.state.run.close(info), KIND)
        except BaseException:
            self.sink.break_off()
            if self._replaced:
                self._replaced, self._cursor = (
                    self._cursor.part_ids,
                    self._ledger.cursor(self._file) or self._cursor,
                )
            raise
        finally:
            for part_id in self._replaced:
                self._ledger.withdraw_part(part_id)
            self._file.root = os.path.dirname(self._file.path)
            self._ledger.save_cursor(self._file, self._cursor)


class MlflowRuns:
    def __init__(self, ledger: Ledger, guard: HangGuard) -> None:
        self.on_piece: Callable[[int], None] = lambda _: None
        self._ledger, self._guard = ledger, guard
        self._by_id = {
            found[1]: file
            for file in ledger.files.values()
            if file.kind == KIND and not file.origin and ledger.parts_by_file[file.file_id]
            if (found := _RUN_ID.search(file.path))
        }
        """The one copy of each run that counts."""

    def read_folder(self, file: FileRow, folder: str, stat: Stat, now: float, refresh: bool) -> None:
        info = self._guard.call(folder, lambda: mlflow_folders.run_info(folder))
        other = self._by_id.get(os.path.basename(folder), file)
        file.passed_over = None if info else "the run was deleted in MLflow"
        if other is not file and (not other.real_path or other.size >= stat.size):
            file.passed_over = f"the same run is in {other.path}"
        if info is None or file.passed_over:
            return
        reading = _Reading(self._ledger, file, stat.mtime, now, refresh or other is not file)
        offsets = reading.state.offsets
        files = self._guard.call(folder, lambda: mlflow_folders.MetricFiles(folder, offsets))
        with reading.until_finished(info):
            while any(batch := self._guard.call(folder, lambda: files.take(_BATCH))):
                reading.add([*reading.state.run.add(batch[0]), *batch[1]])
                self.on_piece(0)
        self._settle_on(info.run_id, file)

    def read_database(self, file: FileRow, path: str, stat: Stat, now: float, refresh: bool) -> None:
        database, cursor = Database(path, self._guard), self._ledger.cursor(file)
        file.passed_over = None if database.is_mlflow() else "a database that is not MLflow's"
        if file.passed_over:
            return
        state = _DatabaseState()
        if cursor and cursor.parser_version == PARSER_VERSION and not refresh:
            state = msgspec.msgpack.decode(cursor.reader, type=_DatabaseState)
        if database.row(state.rowid) != state.row:
            state = _DatabaseState()
        last = database.last_rowid()
        row, new_rows = database.row(last), database.rows_by_run(state.rowid, last)
        listed = {run.run_id: run for run in database.runs()}
        for run in sorted(listed.values(), key=lambda run: -(run.started or 0)):
            known = state.listed.get(run.run_id)
            if run.run_id in new_rows or run != known:
                rows = new_rows.get(run.run_id, ()) if known or not state.rowid else None
                self._read_listed(database, file, run, rows, now, is_anew=known is None)
                state.listed[run.run_id] = run
            if known is None and self._ledger.is_pause_due:
                file.needs_retry = True
                break
        else:
            state = _DatabaseState(last, row, listed)
        self._ledger.save_cursor(file, Cursor(0, now, stat.mtime, reader=msgspec.msgpack.encode(state)))

    def _read_listed(
        self,
        database: Database,
        holder: FileRow,
        run: ListedRun,
        new_rows: Sequence[int] | None,
        now: float,
        is_anew: bool,
    ) -> None:
        """`new_rows` is None where the run may have earlier rows that were not read."""
        file = self._by_id.get(run.run_id)
        if file is None or not file.path.startswith(f"{holder.path}/"):
            if file and not file.real_path and file.size >= len(database.rows_of(run.run_id)):
                return  # This is a backup of another database.
            folder = run.experiment.strip("/.").replace("/", "-") or "experiment"
            file = self._ledger.file(f"{holder.path}/{folder}/{run.run_id}/metrics")
        file.passed_over, file.reread_at = None, holder.reread_at
        reading = _Reading(self._ledger, file, now, now, is_anew)
        state = reading.state
        file.size = state.rows
        if new_rows is None or not (is_anew or state.rowid):
            new_rows = database.rows_of(run.run_id)
        with reading.until_finished(database.info(run)):
            for last, metrics in database.metrics(new_rows[bisect.bisect_right(new_rows, state.rowid) :]):
                state.rowid, state.last_time = last, max([state.last_time, *(time for time, *_ in metrics)])
                file.size = state.rows = state.rows + len(metrics)
                reading.add(state.run.add(metrics))
                self.on_piece(0)
            # The database's own time is that of its newest run.
            reading.sink.mtime = min(now, max(state.last_time, run.started or 0, run.ended or 0) / 1000)
        self._settle_on(run.run_id, file)

    def _settle_on(self, run_id: str, file: FileRow) -> None:
        """A run that was copied, or migrated to a database, keeps its id."""
        other = self._by_id.get(run_id, file)
        self._by_id[run_id] = file
        if other is not file:
            for part_id in list(self._ledger.parts_by_file[other.file_id]):
                self._ledger.withdraw_part(part_id)
            other.bookmark, other.passed_over = None, f"the same run is in {file.path}"
            self._ledger.save_file(other)
