"""Brings a store from an earlier release up to date, in memory. Its files change only by the next commit."""

from pathlib import Path

import duckdb

from runstitch.store import integrity, segments
from runstitch.store.engine import Connection
from runstitch.store.scripts import scripts


def describe_segments(connection: Connection, out: Path) -> dict[str, str | None]:
    """Format 1 kept no checksums. Return the segments that turn out to be unreadable, with their fault."""
    faults: dict[str, str | None] = {}
    rows = connection.execute(
        "select table_name, file from segments"
        " where checksum is null and dropped_at is null and fault is null"
    )
    for table, file in rows.fetchall():
        try:
            # A checksum must not vouch for a file that is already broken.
            scan = segments.Listing(connection, out).sealed(table, [file])
            connection.execute(f"select max(hash(columns(*))) from ({scan})").fetchall()
            segments.describe(connection, out, table, file)
        except duckdb.Error:
            faults[file] = integrity.UNDECODABLE
    integrity.record(connection, faults)
    return faults


def guess_contents(connection: Connection) -> None:
    """Of the segments that were damaged before they were described. Needs the `stored_*` views."""
    rows = connection.execute(
        "select table_name, file from segments where fault is not null and checksum is null"
        " and dropped_at is null and file not in (select file from segment_contents)"
    )
    for table, file in rows.fetchall():
        connection.execute(scripts("upkeep")["guess_contents.sql"], {"table": table, "file": file})
