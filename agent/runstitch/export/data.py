"""The numbers as CSV or Parquet that `scan` reads back, or as one portable DuckDB file."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from runstitch.ingest.exported_parquet import MARK, copy_as_csv
from runstitch.store import head, models, reference, segments
from runstitch.store.engine import Connection, quote, table_names
from runstitch.store.scripts import scripts


def export_rows(
    connection: Connection, destination: Path, runs: Sequence[str] | None, all_rows: bool, as_parquet: bool
) -> None:
    connection.execute(
        f"create or replace temp table exported_rows as {scripts('export')['rows.sql']}",
        {"all": all_rows, "runs": list(runs) if runs else None},
    )
    with _written_whole(destination) as staged:
        if as_parquet:
            connection.execute(
                f"copy exported_rows to {quote(staged)}"
                f" (format parquet, compression zstd, use_tmp_file false, kv_metadata {{{MARK}: '1'}})"
            )
        else:
            copy_as_csv(connection, "exported_rows", staged)


def export_database(connection: Connection, destination: Path) -> None:
    """A head with no segments: it needs no other file, and is itself a store."""
    [(source,)] = connection.execute("select current_database()").fetchall()
    growing = segments.growing_tables(connection)
    with _written_whole(destination) as staged:
        connection.execute(f"attach {quote(staged)} as portable ({head.PORTABLE}); use portable")
        try:
            models.define_tables(connection)
            tables = set(table_names(connection, "portable")) & set(table_names(connection, source))
            for table in tables - segments.BOOKKEEPING:
                rows = f"{source}.{table}"
                if (name := table.removeprefix("recent_")) in growing:
                    counting = "" if name == "cursors" else f" where lot in (select lot from {source}.lots)"
                    rows = f"{source}.stored_{name}{counting}"
                connection.execute(f"insert into portable.{table} by name from {rows}")
            segments.define_views(connection, destination.parent)
            models.define_views(connection)
            reference.write_comments(connection)
        finally:
            connection.execute(f"use {source}; detach portable")


@contextlib.contextmanager
def _written_whole(destination: Path) -> Iterator[Path]:
    destination.parent.mkdir(parents=True, exist_ok=True)
    staged = destination.with_name(f".{destination.name}.{os.getpid()}.tmp")
    try:
        yield staged
        os.replace(staged, destination)
    finally:
        staged.unlink(missing_ok=True)
