"""Reads MLflow's SQLite database. Each query is short, since a training must wait for it to write."""

import contextlib
import math
import os
import sqlite3
import sys
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from runstitch.formats.trackers.mlflow import Metric, RunInfo
from runstitch.tail.hang_guard import HangGuard
from runstitch.tail.stat import Stat

_BATCH = 20_000
_IN_WAL_MODE = b"\x02"
_RUNS = """
    select run_uuid, experiments.name, status, end_time, start_time,
        coalesce(
            (select value from tags where tags.run_uuid = runs.run_uuid and key = 'mlflow.runName'), runs.name
        ),
        (select count(*) from params where params.run_uuid = runs.run_uuid)
    from runs join experiments using (experiment_id)
    where runs.lifecycle_stage <> 'deleted'
"""
_METRICS = "select timestamp, step, key, value, is_nan from metrics"


class ListedRun(NamedTuple):
    run_id: str
    experiment: str
    status: str
    ended: int | None
    started: int | None
    name: str | None
    settings: int


def database_stat(path: str) -> Stat:
    """With a write-ahead log, the database itself changes only now and then."""
    stat = Stat.of(path)
    with contextlib.suppress(FileNotFoundError):
        log = Stat.of(f"{path}-wal")
        return Stat(stat.size + log.size, max(stat.mtime_ns, log.mtime_ns), stat.inode, log.mtime)
    return stat


class Database:
    def __init__(self, path: str, guard: HangGuard) -> None:
        self._path, self._guard = path, guard

    def is_mlflow(self) -> bool:
        tables = {name for (name,) in self._rows("select name from sqlite_master")}
        return {"experiments", "runs", "metrics", "params", "tags"} <= tables

    def runs(self) -> list[ListedRun]:
        return [*map(ListedRun._make, self._rows(_RUNS))]

    def info(self, run: ListedRun) -> RunInfo:
        params = self._rows("select key, value from params where run_uuid = ?", run.run_id)
        return RunInfo(run.run_id, run.name, run.status, dict(params))

    def row(self, rowid: int) -> str:
        """Tells whether a number still means the same row: after a `vacuum` it may not."""
        return repr(self._rows(f"{_METRICS} where rowid = ?", rowid))

    def last_rowid(self) -> int:
        return int(self._rows("select coalesce(max(rowid), 0) from metrics")[0][0])

    def rows_by_run(self, after: int, last: int) -> dict[str, "array[int]"]:
        """The numbers of each run's rows in this range. Runs that train at once have theirs interleaved."""
        found: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        for start in range(after, last, _BATCH):
            query = "select rowid, run_uuid from metrics where rowid > ? and rowid <= ? order by rowid"
            for rowid, run_id in self._rows(query, start, min(start + _BATCH, last)):
                found[run_id].append(rowid)
        return found

    def rows_of(self, run_id: str) -> list[int]:
        return sorted(
            rowid for (rowid,) in self._rows("select rowid from metrics where run_uuid = ?", run_id)
        )

    def metrics(self, rowids: Sequence[int]) -> Iterator[tuple[int, list[Metric]]]:
        """In batches, each with the number of its last row."""
        for start in range(0, len(rowids), _BATCH):
            batch = rowids[start : start + _BATCH]
            rows = self._rows(f"{_METRICS} where rowid in ({','.join(map(str, batch))}) order by rowid")
            yield batch[-1], [(time or 0, step, key, _value(*value)) for time, step, key, *value in rows]

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        try:
            return self._guard.call(self._path, lambda: self._ask(query, parameters))
        except sqlite3.DatabaseError as error:
            raise OSError(str(error)) from error

    def _ask(self, query: str, parameters: tuple[object, ...]) -> list[Any]:
        with open(self._path, "rb") as file:
            is_at_rest = file.read(19)[18:] == _IN_WAL_MODE and not os.path.exists(f"{self._path}-wal")
        # Even a reader would leave a write-ahead log beside such a database.
        uri = f"{Path(self._path).as_uri()}?mode=ro{'&immutable=1' if is_at_rest else ''}"
        with contextlib.closing(sqlite3.connect(uri, uri=True, timeout=2)) as connection:
            return connection.execute(query, parameters).fetchall()


def _value(stored: float, is_nan: bool) -> float:
    """MLflow stores an infinity as the largest number."""
    return math.nan if is_nan else stored * math.inf if abs(stored) == sys.float_info.max else stored
