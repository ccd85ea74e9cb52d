"""Sealed rows: Parquet files that are written once. A segment counts from the commit that lists it."""

import glob
import hashlib
import os
import shutil
import uuid
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple

from runstitch.store import derived, models
from runstitch.store.engine import Connection, quote, transaction

FOLDER = "segments"
BOOKKEEPING = frozenset({"segments", "segment_contents", "step_maps"})
"""Tables that the `stored_*` views are made from. A copy of those views' rows must leave them out."""
MAP_BLOCK = 64
KEEP_DROPPED_SECONDS = 7 * 86400
"""A reader keeps the head that it opened, and needs the segments which that head lists."""

_LONG_LOG_STRETCHES = 100
_LOOSE_ENDS = "uncommitted.txt"
_CONTENTS = {
    "points": "lot, count(*), min(step), max(step)",
    "cursors": "file_id, count(*), min(lot), max(lot)",
}
_MAPPED = f"""
    select logged.* replace (
        coalesce(base + stride * logged.step, logged.step) as step,
        coalesce(step_maps.step_source, logged.step_source) as step_source
    )
    from ({{}}) as logged
    left join step_maps on step_maps.lot = logged.lot and block = logged.step // {MAP_BLOCK}
        and logged.line between from_line and to_line
"""


class Segment(NamedTuple):
    table: str
    file: str
    columns: str | None
    stretches: int
    """How many rows of `step_maps` give steps to its points."""
    highest_step: int | None


class Listing:
    """The segments that count, and the SQL that reads them. Paths are absolute: a client may be anywhere."""

    def __init__(self, connection: Connection, out: Path) -> None:
        self._connection = connection
        self._out = out
        rows = connection.execute(
            "select table_name, file, columns from segments"
            " where dropped_at is null and fault is null order by rowid"
        ).fetchall()
        self._has_maps = bool(connection.execute("from step_maps limit 1").fetchall())
        steps = models.graph()["segment_steps"].definition.partition(" as\n")[2].rstrip(";\n")
        by_file = f"select file, (max(stretches), max(highest)) from ({steps}) group by file"
        mapped = dict(connection.execute(by_file).fetchall()) if self._has_maps else {}
        self._segments = [Segment(*row, *mapped.get(row[1], (0, None))) for row in rows]

    def has_segments(self, table: str) -> bool:
        return bool(self._chosen(table, None))

    def rows(self, table: str, files: Container[str] | None = None) -> str:
        """A query for the recent rows and the sealed ones, or only those sealed in `files`."""
        chosen, recent = self._chosen(table, files), f"from recent_{table}"
        if table != "points" or not self._has_maps:
            return _union(recent, *self._scans(chosen))
        # The map hides steps from a scan. So that a query for recent steps can skip a segment, those that
        # need no map go around it, and those of a long log say where they end.
        short = self._scans(one for one in chosen if 0 < one.stretches < _LONG_LOG_STRETCHES)
        long = (
            f"from ({_MAPPED.format(scan(self._out, [one.file]))}) as it where it.step <= {one.highest_step}"
            for one in chosen
            if one.stretches >= _LONG_LOG_STRETCHES
        )
        unmapped = self._scans(one for one in chosen if not one.stretches)
        return _union(_MAPPED.format(_union(recent, *short)), *long, *unmapped)

    def as_logged(self, table: str) -> str:
        return _union(f"from recent_{table}", *self._scans(self._chosen(table, None)))

    def sealed(self, table: str, files: Container[str]) -> str:
        return _union(f"from recent_{table} where false", *self._scans(self._chosen(table, files)))

    def views(self, tables: Iterable[str]) -> dict[str, str]:
        """All that the published views read and that is no file of `sql/`."""
        views = {table: f"create or replace view stored_{table} as {self.rows(table)};" for table in tables}
        return views | {"derived": derived.macro_definition(self._connection)}

    def _chosen(self, table: str, files: Container[str] | None) -> list[Segment]:
        return [one for one in self._segments if one.table == table and (files is None or one.file in files)]

    def _scans(self, segments: Iterable[Segment]) -> list[str]:
        """One for each set of columns: `union_by_name` would open every file for every query."""
        alike = defaultdict(list)
        for segment in segments:
            alike[segment.columns].append(segment.file)
        return [scan(self._out, files) for files in alike.values()]


def growing_tables(connection: Connection) -> list[str]:
    """The names `x` for which there is a table `recent_x`."""
    rows = connection.execute(
        "select table_name[8:] from duckdb_tables()"
        " where database_name = current_database() and starts_with(table_name, 'recent_') order by 1"
    )
    return [name for (name,) in rows.fetchall()]


def define_views(connection: Connection, out: Path) -> None:
    connection.execute("".join(Listing(connection, out).views(growing_tables(connection)).values()))


def seal(connection: Connection, out: Path, table: str) -> None:
    """Move the table's recent rows into a new segment."""
    with transaction(connection):
        add(connection, out, table, f"from recent_{table}")
        # Unlike `delete`, this gives the memory back.
        connection.execute(f"create or replace table recent_{table} as from recent_{table} limit 0")


def add(connection: Connection, out: Path, table: str, query: str) -> str:
    """Make the query's rows a new segment of the table, and return its name. Call it in a transaction."""
    (out / FOLDER).mkdir(exist_ok=True)
    name = f"{table}-{uuid.uuid4().hex[:16]}.parquet"
    path = out / FOLDER / name
    _note_loose_ends(out, [name])
    try:
        connection.execute(
            f"copy ({query}) to {quote(path)} (format parquet, compression zstd, compression_level 1,"
            " parquet_version v2, use_tmp_file false)"
        )
        sync(path)
        sync(path.parent)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    connection.execute("insert into segments (table_name, file) values (?, ?)", [table, name])
    describe(connection, out, table, name)
    return name


def replace(connection: Connection, out: Path, table: str, file: str, query: str, now: float) -> None:
    """Put the query's rows in the place of a segment's. `overwrite_replaced` takes those off the disk."""
    with transaction(connection):
        name = add(connection, out, table, query)
        is_empty = not connection.execute("from segment_contents where file = ?", [name]).fetchall()
        drop(connection, [file, name] if is_empty else [file], now)
        connection.execute("update segments set replaced_by = ? where file = ?", [name, file])


def overwrite_replaced(connection: Connection, out: Path, staging: Path) -> None:
    """Once no head lists them. A reader of an older head still finds the file, with the kept rows."""
    replaced = connection.execute("select file, replaced_by from segments where replaced_by is not null")
    for old, new in replaced.fetchall():
        if (out / FOLDER / new).exists():
            os.replace(shutil.copyfile(out / FOLDER / new, staging / "segment.new"), out / FOLDER / old)
        else:
            (out / FOLDER / old).unlink(missing_ok=True)
    connection.execute("update segments set replaced_by = null")


def describe(connection: Connection, out: Path, table: str, file: str) -> None:
    """Record a listed segment's checksum, and what it holds."""
    path, rows = out / FOLDER / file, scan(out, [file])
    contents = _CONTENTS.get(table, "lot, count(*), null, null")
    connection.execute("delete from segment_contents where file = ?", [file])
    connection.execute(f"insert into segment_contents select {quote(file)}, {contents} {rows} group by 2")
    columns = ",".join(name for name, *_ in connection.execute(f"{rows} limit 0").description)
    connection.execute(
        "update segments set bytes = ?, checksum = ?, columns = ? where file = ?",
        [path.stat().st_size, checksum(path), columns, file],
    )


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def drop(connection: Connection, files: list[str], now: float) -> None:
    connection.execute("update segments set dropped_at = ? where list_contains(?, file)", [now, files])
    connection.execute("delete from segment_contents where list_contains(?, file)", [files])


def expire(connection: Connection, out: Path, dropped_before: float, tables: Iterable[str]) -> None:
    """Have the sweep that follows the next commit delete the segments that were dropped before then."""
    expired = connection.execute(
        "delete from segments where dropped_at < ? and list_contains(?, table_name) returning file",
        [dropped_before, list(tables)],
    )
    if names := [name for (name,) in expired.fetchall()]:
        (out / FOLDER).mkdir(exist_ok=True)
        _note_loose_ends(out, names)


def sweep(connection: Connection, out: Path) -> None:
    """Delete the files that the writer noted as its own loose ends, unless the head lists them.

    Any other file stays even if unlisted: the head may be an old one, and the file the only copy.
    """
    if loose := _loose_ends(out):
        loose -= {name for (name,) in connection.execute("select file from segments").fetchall()}
        for path in (out / FOLDER).glob("*.parquet") if loose else ():
            if path.name in loose:
                path.unlink()
        (out / FOLDER / _LOOSE_ENDS).unlink()


def committed_files(out: Path) -> set[str]:
    return {path.name for path in (out / FOLDER).glob("*.parquet")} - _loose_ends(out)


def keep_loose_ends(out: Path) -> None:
    """After a recovery there is no telling which of them the lost head listed."""
    (out / FOLDER / _LOOSE_ENDS).unlink(missing_ok=True)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _loose_ends(out: Path) -> set[str]:
    journal = out / FOLDER / _LOOSE_ENDS
    return set(journal.read_text(errors="replace").split()) if journal.is_file() else set()


def _note_loose_ends(out: Path, names: list[str]) -> None:
    with (out / FOLDER / _LOOSE_ENDS).open("a") as journal:
        print(*names, sep="\n", file=journal)


def _union(*queries: str) -> str:
    return " union all by name ".join(queries)


def scan(out: Path, files: list[str]) -> str:
    paths = ", ".join(quote(glob.escape(str(out / FOLDER / name))) for name in files)
    return f"from read_parquet([{paths}], hive_partitioning = false)"
