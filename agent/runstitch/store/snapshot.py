"""The reader's side of the store."""

import contextlib
import tempfile
from collections.abc import Container, Iterator
from pathlib import Path

from runstitch.config.remembered import recall
from runstitch.errors import UserError
from runstitch.store import head, integrity, migration, models, recovery, reference, remasking, segments
from runstitch.store.changes import build_changed
from runstitch.store.engine import Connection, connect
from runstitch.store.placing import place_parts
from runstitch.store.settings import write_settings


@contextlib.contextmanager
def open_snapshot(out: Path, verify: Container[str] = ()) -> Iterator[Connection]:
    """The views as of the last commit. It writes nothing to `out`, and holds no daemon up.

    They leave out a segment that is missing or cut short, or that is in `verify` and fails its checksum.
    """
    with tempfile.TemporaryDirectory(prefix="runstitch-") as scratch, connect(scratch) as connection:
        use_snapshot(connection, out, verify)
        yield connection


def use_snapshot(connection: Connection, out: Path, verify: Container[str] = ()) -> None:
    """The same, on a new connection that the caller closes."""
    if not (out / head.FILE_NAME).exists():
        raise UserError(
            recovery.head_fault(out)
            or f"There is no store in {out}; run `runstitch scan PATH` first, or give its --out."
        )
    meta = head.attach(connection, out)
    connection.execute("use head")
    ours = {"folder": str(out), "tables": models.digest("table"), "views": models.digest("view")}
    if not (ours | remasking.META).items() <= meta.items() or integrity.verify(connection, out, verify):
        connection.execute("use memory")
        _load(connection, out, meta, verify)


def _load(connection: Connection, out: Path, meta: dict[str, str], verify: Container[str]) -> None:
    """Do in memory what the next scan will do, for a store that is another release's, moved or damaged."""
    is_ours = meta.get("tables") == models.digest("table")
    models.define_tables(connection)
    if not is_ours:
        write_settings(connection, recall(meta.get("config", "{}")))
    head.load(connection, is_ours)
    integrity.record(connection, integrity.verify(connection, out, verify))
    migration.describe_segments(connection, out)
    if remasking.is_due(meta):
        remasking.mask_in_memory(connection, out)
    segments.define_views(connection, out)
    migration.guess_contents(connection)
    models.define_views(connection)
    reference.write_comments(connection)
    if not is_ours or remasking.is_due(meta):
        # The models go by this to tell whether what they worked out before still holds.
        connection.execute("update meta set value = uuid() where key = 'derived_from'")
        build_changed(connection, out, dict.fromkeys(place_parts(connection, is_everything=True)))
