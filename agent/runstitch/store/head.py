"""The head, `runstitch.duckdb`: recent rows, offsets, the list of segments, and the views.

Each commit renames a new head into place. So readers never block the writer, and see one commit or the next.
"""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import duckdb

from runstitch.errors import UserError
from runstitch.store import models, segments
from runstitch.store.engine import Connection, quote

FILE_NAME = "runstitch.duckdb"
FORMAT_VERSION = 1

# Older clients cannot open DuckDB 2's default format. Small blocks keep a small head small.
PORTABLE = "storage_version 'v1.0.0', block_size 16384"


class Damaged(UserError):
    """The file is not a whole head."""


def spares(out: Path) -> tuple[Path, Path]:
    """Copies of the last commit's head and of the one before. Without a head, segments mean nothing."""
    return out / "spare" / "latest.duckdb", out / "spare" / "previous.duckdb"


def attach(connection: Connection, out: Path) -> dict[str, str]:
    return attach_file(connection, out / FILE_NAME)


def verify(connection: Connection) -> None:
    try:
        for table in table_names(connection, "head"):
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
        raise Damaged(
            f"{path} cannot be opened as a runstitch store ({cause}); restore it, or choose another --out."
        ) from error
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {version}, newer than this runstitch's {FORMAT_VERSION};"
            " upgrade runstitch, or choose another --out."
        )
    return meta


def table_names(connection: Connection, database: str) -> list[str]:
    rows = connection.execute("select table_name from duckdb_tables() where database_name = ?", [database])
    return [name for (name,) in rows.fetchall()]


def load(connection: Connection) -> None:
    """Copy the attached head into memory and let go of it. A table or column that it lacks stays empty."""
    for table in set(table_names(connection, "memory")) & set(table_names(connection, "head")):
        connection.execute(f"insert into memory.{table} by name from head.{table}")
    connection.execute("detach head")


class HeadWriter:
    """Builds heads on local disk, from a template that already has the views: binding them is slow.

    A head is renamed into place from `staging`. The daemon gives a folder inside its lock, which whoever
    takes the lock over removes: a process that froze mid-commit then finds nothing to rename.
    """

    def __init__(self, connection: Connection, out: Path, scratch: Path, staging: Path) -> None:
        self._connection, self._out, self._staged = connection, out, staging / f"{FILE_NAME}.new"
        self._template, self._draft = scratch / "template.duckdb", scratch / "draft.duckdb"
        self._template_segments: dict[str, list[str]] | None = None

    def write(self) -> None:
        self._build_draft()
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

    def write_spare(self) -> None:
        """Copy the head just written. A hard link would share its damage."""
        latest, previous = spares(self._out)
        latest.parent.mkdir(exist_ok=True)
        try:
            segments.sync(shutil.copyfile(self._draft, self._staged))
            with contextlib.suppress(FileNotFoundError):
                os.replace(latest, previous)
            os.replace(self._staged, latest)
        finally:
            self._staged.unlink(missing_ok=True)

    def _build_draft(self) -> None:
        listed = segments.listed(self._connection)
        # Login nodes clean their /tmp.
        self._template.parent.mkdir(mode=0o700, exist_ok=True)
        if listed != self._template_segments or not self._template.exists():
            self._update_template(listed)
        shutil.copyfile(self._template, self._draft)
        tables = table_names(self._connection, "memory")
        with self._editing(self._draft) as draft:
            draft.execute("".join(f"insert into {table} from memory.{table};" for table in tables))

    def _update_template(self, listed: dict[str, list[str]]) -> None:
        is_new = self._template_segments is None or not self._template.exists()
        self._template_segments = None
        if is_new:
            self._template.unlink(missing_ok=True)
        with self._editing(self._template) as template:
            if is_new:
                models.define_tables(template)
            segments.define_views(template, self._out, listed)
            if is_new:
                models.define_views(template)
        self._template_segments = listed

    @contextlib.contextmanager
    def _editing(self, file: Path) -> Iterator[Connection]:
        """On a spare connection: one that is using a database when its disk fills can never leave it."""
        try:
            with self._connection.cursor() as spare:
                spare.execute(f"attach {quote(file)} as edited ({PORTABLE}, recovery_mode no_wal_writes)")
                spare.execute("use edited; begin")
                yield spare
                spare.execute("commit; checkpoint edited")
        except BaseException:
            with contextlib.suppress(duckdb.Error):
                self._connection.execute("detach database if exists edited")
            raise
        self._connection.execute("detach edited")
