"""The head, `runstitch.duckdb`: recent rows, offsets, the list of segments, and the views.

Each commit renames a new head into place. So readers never block the writer, and see one commit or the next.
"""

import contextlib
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import duckdb

from runstitch.errors import UserError
from runstitch.store import models, reference, segments
from runstitch.store.engine import Connection, filled_tables, quote, run_script

FILE_NAME = "runstitch.duckdb"
FORMAT_VERSION = 2
REPAIR = "`runstitch check --repair` recovers it from a spare copy"

# Older clients cannot open DuckDB 2's default format. Small blocks keep a small head small.
PORTABLE = "storage_version 'v1.0.0', block_size 16384"
_HEAD_OPTIONS = "storage_version 'v1.2.0', block_size 16384, recovery_mode no_wal_writes"
"""The oldest format gives each column 3 kB of statistics, which would be half of a head."""

_COMMON_COLUMNS = """
    select table_name, string_agg('"' || column_name || '"'), bool_or(ours.data_type <> theirs.data_type)
    from (from duckdb_columns() where database_name = 'memory' and not internal) as ours
    join (from duckdb_columns() where database_name = 'head') as theirs using (table_name, column_name)
    semi join (from duckdb_tables() where database_name = 'head') using (table_name)
    group by table_name
"""


class Damaged(UserError):
    """The file is not a whole head."""


class Spares(NamedTuple):
    """Without a head, segments mean nothing. These are newest first."""

    linked: Path
    """A second name for the head, which costs nothing. It outlasts deletion, but shares any damage."""
    latest: Path
    previous: Path


def spares(out: Path) -> Spares:
    return Spares(*(out / "spare" / f"{name}.duckdb" for name in Spares._fields))


def attach(connection: Connection, out: Path) -> dict[str, str]:
    return attach_file(connection, out / FILE_NAME)


def verify(connection: Connection) -> None:
    try:
        for table in filled_tables(connection, "head"):
            connection.execute(f"select max(hash(t)) from head.{table} t").fetchall()
    except duckdb.Error as error:
        raise Damaged(str(error)) from error


def attach_file(connection: Connection, path: Path) -> dict[str, str]:
    """Attach a head read-only as `head`, and return its `meta` table."""
    try:
        connection.execute(f"attach {quote(path)} as head (read_only)")
        meta: dict[str, str] = dict(connection.execute("select key, value from head.meta").fetchall())
        version = int(meta["format_version"])
    except (duckdb.Error, KeyError, ValueError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        has_spare = any(spare.exists() for spare in spares(path.parent))
        fix = REPAIR if has_spare else "restore it, or choose another --out"
        raise Damaged(f"{path} cannot be opened as a runstitch store ({cause}); {fix}.") from error
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {version}, newer than this runstitch's {FORMAT_VERSION};"
            " upgrade runstitch, or choose another --out."
        )
    return meta


def load(connection: Connection, is_ours: bool = False) -> None:
    """Copy the attached head into memory and let go of it. A table that it lacks stays as it is.

    `is_ours` says that its tables are this release's.
    """
    if is_ours:
        tables = filled_tables(connection, "head")
        connection.execute("".join(f"insert into memory.{table} from head.{table};" for table in tables))
    else:
        for table, columns, is_retyped in connection.execute(_COMMON_COLUMNS).fetchall():
            # A derived table is about to be rebuilt, so it may change as it likes.
            if not (is_retyped and models.graph()[table].update):
                connection.execute(
                    f"delete from memory.{table};"
                    f"insert into memory.{table} by name select {columns} from head.{table}"
                )
    connection.execute("detach head")


class HeadWriter:
    """Copies the in-memory database, with its views, into a head on local disk, and then publishes that.

    A head is renamed into place from `staging`. The daemon gives a folder inside its lock, which whoever
    takes the lock over removes: a process that froze mid-commit then finds nothing to rename.
    """

    def __init__(self, connection: Connection, out: Path, scratch: Path, staging: Path) -> None:
        self._connection, self._out, self._staged = connection, out, staging / f"{FILE_NAME}.new"
        self._draft, self._has_comments = scratch / "draft.duckdb", False
        # Trying these on each column takes half of a commit's time, and saves next to nothing in a head.
        connection.execute("set disabled_compression_methods = 'fsst, zstd, alprd, dict_fsst'")

    def write(self) -> None:
        if not self._has_comments:
            reference.write_comments(self._connection)
            self._has_comments = True
        self._build_draft()
        # From here on the segments may be the only copy, which this folder tells a start that finds no head.
        linked = spares(self._out).linked
        linked.parent.mkdir(exist_ok=True)
        try:
            self._staged.unlink(missing_ok=True)
            segments.sync(shutil.copyfile(self._draft, self._staged))
            # A client that opened it for writing would leave a WAL, to be replayed onto the next head.
            self._staged.chmod(self._staged.stat().st_mode & ~0o222)
            (self._out / f"{FILE_NAME}.wal").unlink(missing_ok=True)
            os.replace(self._staged, self._out / FILE_NAME)
        finally:
            self._staged.unlink(missing_ok=True)
        segments.sync(self._out)
        linked.unlink(missing_ok=True)
        # Not every file system has hard links.
        with contextlib.suppress(OSError):
            os.link(self._out / FILE_NAME, linked)

    def _build_draft(self) -> None:
        # Login nodes clean their /tmp.
        self._draft.parent.mkdir(mode=0o700, exist_ok=True)
        self._draft.unlink(missing_ok=True)
        tables = filled_tables(self._connection, "memory")
        try:
            # On a spare connection: one that is using a database when its disk fills can never leave it.
            with self._connection.cursor() as spare:
                spare.execute("set session enable_optimizer = false")  # It has nothing to add to a copy.
                spare.execute(f"attach {quote(self._draft)} as draft ({_HEAD_OPTIONS})")
                spare.execute("begin; copy from database memory to draft (schema)")
                for table in tables:
                    run_script(spare, f"insert into draft.{table} from memory.{table}")
                spare.execute("commit; checkpoint draft")
        except BaseException:
            with contextlib.suppress(duckdb.Error):
                self._connection.execute("detach database if exists draft")
            raise
        self._connection.execute("detach draft")
