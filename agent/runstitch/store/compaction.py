"""Merges small segments, and rewrites those that are mostly withdrawn rows. Old files are only dropped."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from runstitch.store import segments
from runstitch.store.engine import Connection, transaction
from runstitch.store.scripts import scripts

FULL_ROWS = {"points": 500_000, "cursors": 2_000}
_OTHERS_FULL_ROWS = 200_000
MERGE_AT_SEGMENTS = 8

_COUNTS = {"cursors": "lot in (select max(lot) from stored_cursors group by file_id)"}


class Merge(NamedTuple):
    table: str
    files: list[str]
    live_rows: int


def next_merge(connection: Connection, tolerated_waste: float) -> Merge | None:
    """At most a segment's worth of work. `tolerated_waste` is the share of a segment that may be dead."""
    candidates: defaultdict[str, list[tuple[str, int, bool]]] = defaultdict(list)
    dead: defaultdict[str, list[str]] = defaultdict(list)
    use = connection.execute(scripts("upkeep")["segment_use.sql"]).fetchall()
    for table, file, rows, live_rows, is_damaged in use:
        is_wasteful = rows - live_rows > tolerated_waste * rows
        if not live_rows:
            dead[table].append(file)
        elif not is_damaged and (is_wasteful or 2 * rows < _full_rows(table)):
            candidates[table].append((file, live_rows, is_wasteful))
    for table, files in dead.items():
        return Merge(table, files, 0)
    for table, found in candidates.items():
        if len(found) >= MERGE_AT_SEGMENTS or any(is_wasteful for *_, is_wasteful in found):
            files, total = [], 0
            for file, live_rows, _ in sorted(found, key=lambda candidate: not candidate[2]):
                if total < _full_rows(table):
                    files.append(file)
                    total += live_rows
            return Merge(table, files, total)
    return None


def carry_out(connection: Connection, out: Path, merge: Merge, now: float) -> None:
    with transaction(connection):
        if merge.live_rows:
            rows = segments.Listing(connection, out).sealed(merge.table, merge.files)
            counts = _COUNTS.get(merge.table, "lot in (select lot from lots)")
            segments.add(connection, out, merge.table, f"from ({rows}) where {counts}")
        segments.drop(connection, merge.files, now)


def _full_rows(table: str) -> int:
    return FULL_ROWS.get(table, _OTHERS_FULL_ROWS)
