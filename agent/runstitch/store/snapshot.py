"""The reader's side of the store."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from runstitch.errors import UserError
from runstitch.store import head, models, segments
from runstitch.store.engine import Connection, connect


@contextlib.contextmanager
def open_snapshot(out: Path) -> Iterator[Connection]:
    """The views as of the last commit. It writes nothing to `out`, and holds no daemon up."""
    if not (out / head.FILE_NAME).exists():
        raise UserError(f"There is no store in {out}; run `runstitch scan PATH` first, or give its --out.")
    with tempfile.TemporaryDirectory(prefix="runstitch-") as scratch, connect(scratch) as connection:
        meta = head.attach(connection, out)
        if meta.get("folder") == str(out) and meta.get("views") == models.digest("view"):
            connection.execute("use head")
        else:
            # The head's views are another release's, or name its segments by their paths before a move.
            models.define_tables(connection)
            head.load(connection)
            segments.define_views(connection, out)
            models.define_views(connection)
        yield connection
