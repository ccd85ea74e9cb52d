"""The writer's side of the store: an in-memory database that is published as a head and its segments."""

import contextlib
import gc
import hashlib
import math
import time
from collections.abc import Container, Iterable
from pathlib import Path

import msgspec

from runstitch import __version__, heap
from runstitch.config.alerting import CustomAlert
from runstitch.config.remembered import remember
from runstitch.config.schema import Config
from runstitch.store import (
    compaction,
    custom_alerts,
    head,
    integrity,
    migration,
    models,
    recovery,
    remasking,
    segments,
)
from runstitch.store.engine import connect, filled_tables, transaction
from runstitch.store.planning import plan_quickly
from runstitch.store.settings import write_settings
from runstitch.store.tables import delete

SEAL_AT_ROWS = {"points": 60_000, "cursors": 100}
"""Each commit rewrites the head, and each segment costs an inode."""
_SEAL_OTHERS_AT_ROWS = 20_000
_BULK_SHARE = 3
"""A commit that adds a third of a segment seals it early, so that live updates start from a small head."""
_BACK_UP_SECONDS = 60
_TIDY_AT_CLUTTER = 16


def fills_a_segment(points: int) -> bool:
    """The points of a long read bypass the head, and so can wait for a larger segment."""
    return points >= 5 * SEAL_AT_ROWS["points"]


class Store:
    """One process at a time may have a Store open on a folder; the pipeline's lock sees to that."""

    def __init__(self, out: Path, scratch: Path, staging: Path | None = None) -> None:
        self.out, self._staging = out, staging or out
        self.connection = connect(str(scratch / "spill"))
        plan_quickly(self.connection)
        models.define_tables(self.connection)
        self.notices: list[str] = []
        """What the user should know about how the store was found."""
        self._committed_meta = self._load()
        self._last_id = int(self._committed_meta.get("last_id", 0))
        self._meta = self._committed_meta | {
            "format_version": str(head.FORMAT_VERSION),
            "folder": str(out),
            "views": models.digest("view"),
            **remasking.META,
        }
        self._writer = head.HeadWriter(self.connection, out, scratch, self._staging)
        self._growing = segments.growing_tables(self.connection)
        self._committed_rows = self._recent_rows()
        self._stored_views: dict[str, str] = {}
        self._has_views = False
        self._must_erase = bool(
            self.connection.execute("from segments where replaced_by is not null").fetchall()
        )
        """Whether the spare heads, and the segments that were replaced, hold something that must go."""
        self._may_compact = True
        self._backed_up_at = -math.inf
        self._clutter = _TIDY_AT_CLUTTER  # loading leaves some
        self._alerts: tuple[CustomAlert, ...] = ()
        self.needs_full_stitch = False
        """Set where a change is not confined to the files that were read."""
        self.unmended = set(self._meta.get("unmended", "").split())
        """Segments that were found damaged, or whole again, and that the ledger has yet to answer for."""
        self.verify()

    @property
    def is_outdated(self) -> bool:
        """Whether the head was written in another place, by other code or under another configuration."""
        return self._meta != self._committed_meta

    @property
    def remembered_config(self) -> str:
        return self._meta.get("config", "{}")

    @property
    def has_old_masks(self) -> bool:
        return remasking.is_due(self._committed_meta)

    def configure(self, config: Config) -> None:
        if config.alerts:
            self.define_views()
            custom_alerts.check_alerts(self.connection, config.alerts)
        self._alerts = config.alerts
        write_settings(self.connection, config)
        self.list_segments()
        code = [__version__, models.digest("table", "step", "view")]
        digest = hashlib.sha256(msgspec.json.encode([*code, config])).hexdigest()[:16]
        self.needs_full_stitch |= digest != self._meta.get("derived_from")
        self._meta |= {"derived_from": digest, "tables": models.digest("table"), "config": remember(config)}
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

    def list_segments(self) -> None:
        """Bring the `stored_*` views up to date with the segments and the step maps."""
        views = segments.Listing(self.connection, self.out).views(self._growing)
        if changed := "".join(view for table, view in views.items() if view != self._stored_views.get(table)):
            self.connection.execute(changed)
        self._stored_views = views

    def verify(self, read: Container[str] = ()) -> None:
        """Take damaged segments out of use, and restored ones back. Those in `read` are read in full."""
        faults = integrity.verify(self.connection, self.out, read)
        integrity.record(self.connection, faults)
        self.unmended.update(faults, migration.describe_segments(self.connection, self.out))
        self.list_segments()
        if self.unmended:
            migration.guess_contents(self.connection)

    def has_sealed(self, lot: int) -> bool:
        return bool(self.connection.execute(f"from segment_contents where id = {lot} limit 1").fetchall())

    def empty(self, lots: list[int]) -> None:
        """Delete the rows of these lots that are not sealed."""
        for table in self._growing:
            delete(self.connection, f"recent_{table}", "lot", lots)

    def withdraw(self, lots: list[int]) -> None:
        """Make the rows of these lots count no more."""
        for table in ("lots", "step_maps"):
            delete(self.connection, table, "lot", lots)
        self.empty(lots)
        self._may_compact |= bool(lots)

    def add_segment(self, table: str, query: str) -> None:
        with transaction(self.connection):
            segments.add(self.connection, self.out, table, query)
        self._may_compact, self._backed_up_at = True, -math.inf

    def seal(self, is_committing: bool = False) -> dict[str, int]:
        """Seal each table that has grown enough. Return how many rows each has left."""
        left = self._recent_rows()
        for table, rows in left.items():
            limit = SEAL_AT_ROWS.get(table, _SEAL_OTHERS_AT_ROWS)
            is_bulk = is_committing and (rows - self._committed_rows[table]) * _BULK_SHARE >= limit
            if rows >= limit or is_bulk:
                segments.seal(self.connection, self.out, table)
                self._committed_rows[table], left[table], self._may_compact = 0, 0, True
                self._backed_up_at = -math.inf
                self.list_segments()
        return left

    def compact(self) -> bool:
        """Drop unused segments, and do a segment's worth of merging. Return whether more may be left."""
        if self.unmended:
            return True
        listed = compaction.uses(self.connection)
        segments.drop(self.connection, [use.file for use in listed if not use.live_rows], time.time())
        merged = compaction.next_merge(listed)
        if files := [use.file for use in merged]:
            # A copy of a damaged segment would get a good checksum.
            self.verify(files)
            if not self.unmended:
                compaction.merge(self.connection, self.out, merged[0].table, files, time.time())
        self.list_segments()
        return bool(merged)

    def erase_withdrawn_rows(self) -> None:
        """Have the next commit take them off the disk."""
        segments.expire(self.connection, self.out, math.inf, self._growing)
        holding = {use.file for use in compaction.uses(self.connection) if use.live_rows < use.rows}
        self.verify(holding)
        self._replace(
            (use.table, use.file, compaction.still_counting(use.table, segments.scan(self.out, [use.file])))
            for use in compaction.uses(self.connection)
            if use.file in holding and not use.is_damaged
        )

    def mask_again(self) -> None:
        """Apply today's rules to stored text, and empty the cursors, whose state quotes logs too."""
        tables = ["cursors", *remasking.GROWING_TABLES]
        segments.expire(self.connection, self.out, math.inf, tables)
        listed = self.connection.execute("select table_name, file from segments where dropped_at is null")
        texts = {file: table for table, file in listed.fetchall() if table in tables}
        self.verify(texts)
        self.connection.execute("delete from recent_cursors")
        self._replace(remasking.mask(self.connection, self.out))
        self._replace((t, file, "from recent_cursors") for file, t in texts.items() if t == "cursors")
        self.needs_full_stitch = True

    def commit(self) -> None:
        """Publish everything so far. If this fails, the last commit stands and it can be tried again."""
        recent_rows = self.seal(is_committing=True)
        if self._may_compact:
            self._may_compact = self.compact()
            segments.expire(
                self.connection, self.out, time.time() - segments.KEEP_DROPPED_SECONDS, self._growing
            )
        self._meta |= {"last_id": str(self._last_id), "unmended": " ".join(self.unmended)}
        self._write_meta()
        self.define_views()
        self._writer.write()
        self._committed_meta, self._committed_rows = dict(self._meta), recent_rows
        if self._must_erase or time.monotonic() - self._backed_up_at > _BACK_UP_SECONDS:
            self.back_up()
        segments.sweep(self.connection, self.out)

    def back_up(self) -> None:
        """Until this is done, a damaged head costs what was read since the last time, which the logs have.

        Call it only on a head that was just written or verified.
        """
        recovery.back_up(self.out, self._staging, keep_previous=not self._must_erase, is_checked=True)
        if self._must_erase:
            segments.overwrite_replaced(self.connection, self.out, self._staging)
        self._backed_up_at, self._must_erase = time.monotonic(), False

    def note_clutter(self, changed_parts: int) -> None:
        self._clutter += 1 + changed_parts // 4

    def release_memory(self) -> None:
        """Drop intermediate results and deleted rows, once enough have gathered."""
        if self._clutter < _TIDY_AT_CLUTTER:
            return
        self._clutter = 0
        drops = (f"drop table temp.{table};" for table in filled_tables(self.connection, "temp"))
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
        with contextlib.suppress(OSError):
            recovery.back_up(self.out, self._staging)

    def _replace(self, replacements: Iterable[tuple[str, str, str]]) -> None:
        self._must_erase = True
        for table, file, rows in replacements:
            segments.replace(self.connection, self.out, table, file, rows, time.time())
        self.list_segments()

    def _load(self) -> dict[str, str]:
        """Fill the tables from the last commit, if there is one, and return its `meta`."""
        if notice := recovery.restore_head(self.out):
            self.notices.append(notice)
            segments.keep_loose_ends(self.out)
        meta = {}
        if (self.out / head.FILE_NAME).exists():
            meta = head.attach(self.connection, self.out)
            head.load(self.connection, is_ours=meta.get("tables") == models.digest("table"))
        segments.sweep(self.connection, self.out)
        return meta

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
