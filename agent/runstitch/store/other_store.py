"""Another output folder, opened only to be read. It may be of an earlier release, or a copy under way."""

import contextlib
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import duckdb
from msgspec import Struct

from runstitch.store import head, integrity, migration, models, remasking, segments
from runstitch.store.engine import Connection, connect, quote
from runstitch.store.scripts import scripts
from runstitch.store.tables import insert

Row = dict[str, Any]


class OtherPart(Struct):
    part: Row
    file: Row
    tracks: list[Row]
    lots: dict[bool, int]
    """By whether the lot is provisional."""
    version: int
    """Changes whenever the part does."""

    @property
    def key(self) -> tuple[str, int, int]:
        return self.file["path"], self.part["generation"], self.part["ordinal"] or 0


class OtherStore:
    def __init__(self, connection: Connection, out: Path, scratch: Path) -> None:
        self._connection, self._out, self._scratch = connection, out, scratch
        models.define_tables(connection)
        meta = head.attach(connection, out)
        head.load(connection)
        self.last_id = int(meta.get("last_id", 0))
        self._verified: set[str] = set()
        integrity.record(connection, integrity.verify(connection, out))
        migration.describe_segments(connection, out)
        if remasking.is_due(meta):
            remasking.mask_in_memory(connection, out)
        self.tables = [name for name in segments.growing_tables(connection) if name != "cursors"]

    def parts(self) -> list[OtherPart]:
        """The newest first."""
        rows = self._connection.execute(scripts("other_store")["parts.sql"]).fetchall()
        return [
            OtherPart(part, file, tracks, dict(lots), version) for part, file, tracks, lots, version in rows
        ]

    def forgotten(self) -> set[int]:
        return {row["part_id"] for row in self.rows("from forgotten_parts")}

    def faults(self, lots: Collection[int]) -> dict[int, str]:
        """For those of these lots that cannot be read whole, what is wrong."""
        holding = (
            "from segments left join segment_contents using (file) where dropped_at is null"
            f" and table_name <> 'cursors' and (id is null or {_is_among('id', lots)})"
        )
        unverified = {row["file"] for row in self.rows(f"select file {holding}")} - self._verified
        integrity.record(self._connection, integrity.verify(self._connection, self._out, unverified))
        self._verified |= unverified
        return {
            lot: f"{row['file']} {row['fault']}"
            for row in self.rows(f"select id, file, fault {holding} and fault is not null")
            for lot in ([row["id"]] if row["id"] else lots)
        }

    def point_counts(self, lots: Collection[int]) -> dict[int, int]:
        query = scripts("other_store")["point_counts.sql"]
        return defaultdict(int, self._connection.execute(query, [list(lots)]).fetchall())

    def export_points(self, after_lines: Mapping[int, int]) -> tuple[str, dict[int, Row]]:
        """Write each lot's points after that line to a file. Return a query for them, and their extent."""
        self._connection.execute("create or replace temp table wanted (lot integer, after bigint)")
        insert(self._connection, "wanted", [{"lot": lot, "after": line} for lot, line in after_lines.items()])
        path, earliest = quote(self._scratch / "points.parquet"), min(after_lines.values(), default=0)
        self._connection.execute(
            f"copy (select points.* from ({self._stored('points', after_lines)}) as points"
            f" join wanted using (lot) where line > {earliest} and line > after) to {path} (format parquet)"
        )
        points = f"from read_parquet({path}, hive_partitioning = false)"
        extents = f"select lot, count(*) as count, max(line) as line, min(step) as step {points} group by lot"
        return points, {row["lot"]: row for row in self.rows(extents)}

    def rows_of(self, table: str, lots: Collection[int]) -> list[Row]:
        return self.rows(self._stored(table, lots))

    def rows(self, query: str) -> list[Row]:
        return [row for (row,) in self._connection.execute(f"select it from ({query}) as it").fetchall()]

    def _stored(self, table: str, lots: Collection[int]) -> str:
        """Steps are as they were logged. The store that takes them works out the others for itself."""
        holding = self.rows(f"select distinct file from segment_contents where {_is_among('id', lots)}")
        sealed = segments.Listing(self._connection, self._out).sealed(table, {row["file"] for row in holding})
        return f"from ({sealed} union all by name from recent_{table}) where {_is_among('lot', lots)}"


def _is_among(column: str, ids: Collection[int]) -> str:
    return f"{column} in (select unnest({list(ids)}::integer[]))"


@contextlib.contextmanager
def open_other_store(out: Path) -> Iterator[OtherStore]:
    """What DuckDB cannot read raises OSError, since the next copy may mend it."""
    with tempfile.TemporaryDirectory(prefix="runstitch-") as scratch, connect(scratch) as connection:
        try:
            yield OtherStore(connection, out, Path(scratch))
        except (duckdb.IOException, duckdb.InvalidInputException, head.Damaged) as error:
            raise OSError("it is not a whole runstitch store") from error
