"""Sealed rows: Parquet files that are written once. A segment counts from the commit that lists it."""

import glob
import os
import uuid
from pathlib import Path

from runstitch.store.engine import Connection, quote, transaction

FOLDER = "segments"
_UNCOMMITTED = "uncommitted.txt"
KEEP_DROPPED_SECONDS = 7 * 86400
"""A reader keeps the head that it opened, and needs the segments which that head lists."""


def growing_tables(connection: Connection) -> list[str]:
    """The names `x` for which there is a table `recent_x`."""
    rows = connection.execute(
        "select table_name[8:] from duckdb_tables()"
        " where database_name = current_database() and starts_with(table_name, 'recent_') order by 1"
    )
    return [name for (name,) in rows.fetchall()]


def listed(connection: Connection) -> dict[str, list[str]]:
    rows = connection.execute(
        "select table_name, list(file order by file) from segments where dropped_at is null group by 1"
    )
    return dict(rows.fetchall())


def define_views(connection: Connection, out: Path, files_by_table: dict[str, list[str]]) -> None:
    for table in growing_tables(connection):
        _define_view(connection, out, table, files_by_table.get(table))


def _define_view(connection: Connection, out: Path, table: str, files: list[str] | None) -> None:
    """Paths are absolute, since a client's working folder could be anywhere."""
    sealed = f" union all by name from {_reader(out, files)}" if files else ""
    connection.execute(f"create or replace view stored_{table} as from recent_{table}{sealed}")


def seal(connection: Connection, out: Path, table: str) -> None:
    """Move the table's recent rows into a new segment."""
    with transaction(connection):
        add(connection, out, table, f"from recent_{table}")
        # Unlike `delete`, this gives the memory back.
        connection.execute(f"create or replace table recent_{table} as from recent_{table} limit 0")


def add(connection: Connection, out: Path, table: str, query: str) -> None:
    """Make the query's rows a new segment of the table. Call it in a transaction."""
    (out / FOLDER).mkdir(exist_ok=True)
    name = f"{table}-{uuid.uuid4().hex[:16]}.parquet"
    path = out / FOLDER / name
    with (out / FOLDER / _UNCOMMITTED).open("a") as journal:
        print(name, file=journal)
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
    connection.execute("insert into segments values (?, ?, null)", [table, name])
    _define_view(connection, out, table, listed(connection)[table])


def drop_withdrawn(connection: Connection, out: Path, now: float) -> None:
    """Unlist the segments of points that hold no lot that counts, and forget those unlisted long ago."""
    if files := listed(connection).get("points"):
        connection.execute(
            "update segments set dropped_at = ? where table_name = 'points' and dropped_at is null"
            f" and file not in (select distinct base_name(filename) from {_reader(out, files)} semi join lots"
            " using (lot))",
            [now],
        )
    expired = "delete from segments where dropped_at < ? returning file"
    for (name,) in connection.execute(expired, [now - KEEP_DROPPED_SECONDS]).fetchall():
        with (out / FOLDER / _UNCOMMITTED).open("a") as journal:
            print(name, file=journal)


def sweep(connection: Connection, out: Path) -> None:
    """Delete the files that the writer noted as its own loose ends, unless the head lists them.

    Any other file stays even if unlisted: the head may be an old one, and the file the only copy.
    """
    journal = out / FOLDER / _UNCOMMITTED
    if journal.is_file():
        wanted = {name for (name,) in connection.execute("select file from segments").fetchall()}
        loose = set(journal.read_text(errors="replace").split()) - wanted
        for path in (out / FOLDER).glob("*.parquet"):
            if path.name in loose:
                path.unlink()
        journal.unlink()


def keep_loose_ends(out: Path) -> None:
    """After a recovery there is no telling which of them the lost head listed."""
    (out / FOLDER / _UNCOMMITTED).unlink(missing_ok=True)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _reader(out: Path, files: list[str]) -> str:
    paths = ", ".join(quote(glob.escape(str(out / FOLDER / name))) for name in files)
    return f"read_parquet([{paths}], hive_partitioning = false)"
