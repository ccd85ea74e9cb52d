"""The writer's side of the store: an in-memory database that is published as a head and its segments."""

import gc
import hashlib
import time
from pathlib import Path

import msgspec

from runstitch import __version__, heap
from runstitch.config.alerting import CustomAlert
from runstitch.config.schema import Config
from runstitch.store import custom_alerts, head, models, recovery, segments
from runstitch.store.engine import connect
from runstitch.store.settings import write_settings
from runstitch.store.tables import delete

SEAL_AT_ROWS = {"points": 125_000, "cursors": 100}
"""Each commit rewrites the head, and each segment costs an inode."""
_SEAL_OTHERS_AT_ROWS = 20_000
_TIDY_AT_CLUTTER = 10
_BULK_SHARE = 5
"""A commit that adds a fifth of a segment seals it early, so that live updates start from a small head."""


def fills_a_segment(points: int) -> bool:
    """The points of a long read bypass the head, and so can wait for a larger segment."""
    return points >= 2 * SEAL_AT_ROWS["points"]


class Store:
    """One process at a time may have a Store open on a folder; the daemon's lock sees to that."""

    def __init__(self, out: Path, scratch: Path, staging: Path | None = None) -> None:
        self.out = out
        self.connection = connect(str(scratch / "spill"))
        models.define_tables(self.connection)
        self._meta = {"format_version": str(head.FORMAT_VERSION), "last_id": "0"}
        notice = recovery.restore_head(out)
        self.notices = [notice] if notice else []
        """What the user should know about the state of the store."""
        if (out / head.FILE_NAME).exists():
            self._meta |= head.attach(self.connection, out)
            head.load(self.connection)
            if not notice:
                segments.sweep(self.connection, out)
        if notice:
            segments.keep_loose_ends(out)
        self._committed_meta = dict(self._meta)
        self._meta |= {"folder": str(out), "views": models.digest("view")}
        self._last_id = int(self._meta["last_id"])
        self._writer = head.HeadWriter(self.connection, out, scratch, staging or out)
        self._growing = segments.growing_tables(self.connection)
        self._committed_rows = self._recent_rows()
        self._has_views = False
        self._clutter = _TIDY_AT_CLUTTER  # loading leaves some
        self.needs_full_stitch = False
        """Set where a change is not confined to the files that were read."""
        self._alerts: tuple[CustomAlert, ...] = ()
        self._define_stored_views()

    @property
    def is_outdated(self) -> bool:
        """Whether the head was written in another place, by other code or under another configuration."""
        return self._meta != self._committed_meta or not head.spares(self.out)[0].exists()

    def configure(self, config: Config) -> None:
        if config.alerts:
            self.define_views()
            custom_alerts.check_alerts(self.connection, config.alerts)
        self._alerts = config.alerts
        write_settings(self.connection, config)
        derived_from = msgspec.json.encode([__version__, models.digest("table", "step", "view"), config])
        digest = hashlib.sha256(derived_from).hexdigest()[:16]
        self.needs_full_stitch |= digest != self._meta.get("derived_from")
        self._meta["derived_from"] = digest
        self._write_meta()

    def new_id(self) -> int:
        """A number never used before in this store, for a file, a part or a lot."""
        self._last_id += 1
        return self._last_id

    def define_views(self) -> None:
        """Put off until they are needed, since a scan with nothing new needs none."""
        if not self._has_views:
            models.define_views(self.connection)
            self._has_views = True

    def withdraw(self, lots: list[int]) -> None:
        """Make the rows of these lots count no more."""
        delete(self.connection, "lots", "lot", lots)
        for table in self._growing:
            delete(self.connection, f"recent_{table}", "lot", lots)

    def seal(self, is_committing: bool = False) -> None:
        """Seal each table that has grown enough."""
        for table, rows in self._recent_rows().items():
            limit = SEAL_AT_ROWS.get(table, _SEAL_OTHERS_AT_ROWS)
            is_bulk = is_committing and (rows - self._committed_rows[table]) * _BULK_SHARE >= limit
            if rows >= limit or is_bulk:
                segments.seal(self.connection, self.out, table)
                self._committed_rows[table] = 0

    def drop_withdrawn_segments(self) -> None:
        self.define_views()
        segments.drop_withdrawn(self.connection, self.out, time.time())
        self._define_stored_views()

    def commit(self) -> None:
        """Publish everything so far. If this fails, the last commit stands and it can be tried again."""
        self.seal(is_committing=True)
        self._meta["last_id"] = str(self._last_id)
        self._write_meta()
        self._writer.write()
        segments.sweep(self.connection, self.out)
        self._writer.write_spare()
        self._committed_meta, self._committed_rows = dict(self._meta), self._recent_rows()

    def note_clutter(self, is_much: bool) -> None:
        self._clutter += _TIDY_AT_CLUTTER if is_much else 1

    def release_memory(self) -> None:
        """Drop intermediate results and deleted rows, once enough have gathered."""
        if self._clutter < _TIDY_AT_CLUTTER:
            return
        self._clutter = 0
        drops = (f"drop table temp.{table};" for table in head.table_names(self.connection, "temp"))
        # Left on, these settings triple the cost of every query.
        thresholds = ("allocator_flush_threshold", "allocator_bulk_deallocation_flush_threshold")
        self.connection.execute(
            "".join(f"set {name} = '0B';" for name in thresholds)
            + f"{''.join(drops)} checkpoint;"
            + "".join(f"reset {name};" for name in thresholds)
        )
        gc.collect()
        heap.give_back()

    def revisions(self) -> dict[str, str]:
        """For each run, a token that changes when the run does: by its logs, Slurm or the clock."""
        self.define_views()
        return dict(self.connection.execute("select run, version from run_versions").fetchall())

    def raise_custom_alerts(self) -> bool:
        """Run the configuration's own alert queries. Return whether there is something new to commit."""
        return custom_alerts.raise_alerts(self.connection, self._alerts)

    def close(self) -> None:
        self.connection.close()

    def _write_meta(self) -> None:
        self.connection.execute("delete from meta")
        self.connection.execute(
            "insert into meta select unnest(?), unnest(?)", [list(self._meta), list(self._meta.values())]
        )

    def _recent_rows(self) -> dict[str, int]:
        counts = " union all ".join(
            f"select '{table}', count(*) from recent_{table}" for table in self._growing
        )
        return dict(self.connection.execute(counts).fetchall())

    def _define_stored_views(self) -> None:
        segments.define_views(self.connection, self.out, segments.listed(self.connection))
