"""Spare copies of the head, and putting one back when the head is lost or damaged."""

import os
import shutil
import time
from pathlib import Path

from runstitch.store import head, segments
from runstitch.store.engine import connect


def restore_head(out: Path) -> str | None:
    """Leave `out` with a head that can be read, or none. Return what the user should know, if anything."""
    path = out / head.FILE_NAME
    if _is_whole(path):
        return None
    spare = next(filter(_is_whole, head.spares(out)), None)
    fault = "was missing"
    if spare is None:
        if not path.exists() and any((out / segments.FOLDER).glob("*.parquet")):
            return f"{path} {fault} and has no spare copy; the files in {segments.FOLDER}/ are kept."
        return None
    if path.exists():
        aside = path.rename(spare.with_name(f"damaged-{time.time_ns()}.duckdb"))
        fault = f"was damaged (it is kept as {aside})"
    staged = shutil.copy(spare, spare.with_name(f"restoring-{time.time_ns()}"))
    segments.sync(staged)
    os.replace(staged, path)
    return f"{path} {fault}, and was recovered from {spare}."


def _is_whole(path: Path) -> bool:
    """DuckDB verifies each block's checksum as it reads it."""
    if not path.exists():
        return False
    try:
        with connect() as connection:
            head.attach_file(connection, path)
            head.verify(connection)
    except head.Damaged:
        return False
    return True
