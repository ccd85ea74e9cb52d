"""Reads back the Parquet form of an export, by way of its CSV form."""

import contextlib
import glob
import tempfile
from collections.abc import Iterator
from typing import BinaryIO

from runstitch import inert
from runstitch.store.engine import Connection, connect, quote
from runstitch.tail.position import ReadAt

MARK = "runstitch_export"
"""A key in the file's footer, which tells it from a dataset at the cost of one small read."""
TEXT_COLUMNS = ("run", "job", "root", "slurm_id", "resumes", "counter", "metric")
_FOOTER_BYTES = 2048


def is_export(read_at: ReadAt, size: int) -> bool:
    return MARK.encode() in read_at(max(0, size - _FOOTER_BYTES), _FOOTER_BYTES)


def copy_as_csv(connection: Connection, rows: str, destination: object) -> None:
    """Text that a spreadsheet would run as a formula gets a quote in front, which the reader takes off."""
    pictures = f"{quote(inert.CONTROLS + inert.WIDE_CONTROLS)}, {quote(inert.PICTURES)}"
    guarded = ", ".join(
        rf"regexp_replace(if(regexp_matches({c}, '\pC'), translate({c}, {pictures}), {c}),"
        rf" '^([=+@\t\r''-])', '''\1') as {c}"
        for c in TEXT_COLUMNS
    )
    connection.execute(
        f"copy (select * replace ({guarded}) from {rows}) to {quote(destination)}"
        " (format csv, compression none, use_tmp_file false)"
    )


@contextlib.contextmanager
def as_csv(path: str) -> Iterator[BinaryIO]:
    with tempfile.TemporaryDirectory(prefix="runstitch-") as scratch, connect(scratch) as connection:
        source = f"read_parquet({quote(glob.escape(path))}, hive_partitioning = false)"
        copy_as_csv(connection, source, f"{scratch}/export.csv")
        with open(f"{scratch}/export.csv", "rb") as stream:
            yield stream
