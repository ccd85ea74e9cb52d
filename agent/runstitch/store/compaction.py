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


class Use(NamedTuple):
    """How much of a segment still counts."""

    table: str
    file: str
    rows: int
    live_rows: int
    is_damaged: bool

    @property
    def is_wasteful(self) -> bool:
        return 2 * self.live_rows < self.rows


def uses(connection: Connection) -> list[Use]:
    return [Use(*row) for row in connection.execute(scripts("upkeep")["segment_use.sql"]).fetchall()]


def next_merge(listed: list[Use]) -> list[Use]:
    """Segments of one table that together fill at most two; none if there is nothing to gain."""
    candidates = defaultdict(list)
    for use in listed:
        if use.live_rows and not use.is_damaged and (use.is_wasteful or 2 * use.rows < _full_rows(use.table)):
            candidates[use.table].append(use)
    for table, found in candidates.items():
        if len(found) >= MERGE_AT_SEGMENTS or any(use.is_wasteful for use in found):
            chosen, total = [], 0
            for use in sorted(found, key=lambda use: not use.is_wasteful):
                if total < _full_rows(table):
                    chosen.append(use)
                    total += use.live_rows
            return chosen
    return []


def merge(connection: Connection, out: Path, table: str, files: list[str], now: float) -> None:
    with transaction(connection):
        rows = segments.Listing(connection, out).sealed(table, files)
        segments.add(connection, out, table, still_counting(table, rows))
        segments.drop(connection, files, now)


def still_counting(table: str, rows: str) -> str:
    counted = "select bookmark[1] from files" if table == "cursors" else "select lot from lots"
    return f"from ({rows}) where lot in ({counted})"


def _full_rows(table: str) -> int:
    return FULL_ROWS.get(table, _OTHERS_FULL_ROWS)
