"""Spare copies of the head, and putting one back when the head is lost or damaged."""

import contextlib
import os
import shutil
import time
from pathlib import Path

from runstitch.store import head, segments
from runstitch.store.engine import connect


def back_up(out: Path, staging: Path, keep_previous: bool = True, is_checked: bool = False) -> None:
    """Make the latest spare a copy of the head, unless it is one, or the head is damaged."""
    path, (_, latest, previous) = out / head.FILE_NAME, head.spares(out)
    if _stamp(path) not in (None, _stamp(latest)):
        staged = staging / "spare.duckdb.new"
        latest.parent.mkdir(exist_ok=True)
        try:
            staged.unlink(missing_ok=True)
            segments.sync(Path(shutil.copy2(path, staged)))
            if not is_checked and not is_whole(staged):
                return
            with contextlib.suppress(FileNotFoundError):
                os.replace(latest, previous)
            os.replace(staged, latest)
        finally:
            staged.unlink(missing_ok=True)
    if not keep_previous:
        previous.unlink(missing_ok=True)


def restore_head(out: Path) -> str | None:
    """Leave `out` with a head that can be read, or none. Return what the user should know, if anything."""
    path = out / head.FILE_NAME
    if is_whole(path):
        return None
    spare = whole_spare(out)
    fault = "was missing"
    if spare is None:
        if not path.exists() and _has_had_head(out):
            return f"{path} {fault} and has no spare copy; the files in {segments.FOLDER}/ are kept."
        return None
    if path.exists():
        aside = path.rename(spare.with_name(f"damaged-{time.time_ns()}.duckdb"))
        fault = f"was damaged (it is kept as {aside})"
    staged = shutil.copy(spare, spare.with_name(f"restoring-{time.time_ns()}"))
    segments.sync(Path(staged))
    os.replace(staged, path)
    return f"{path} {fault}, and was recovered from {spare}."


def head_fault(out: Path) -> str | None:
    """A sentence, if the head is damaged, or is missing from a folder that had one."""
    path = out / head.FILE_NAME
    if is_whole(path):
        return None
    fault = f"{path} is {'damaged' if path.exists() else 'missing'}"
    if whole_spare(out):
        return f"{fault}; {head.REPAIR}."
    return f"{fault} and has no spare copy; restore it." if path.exists() or _has_had_head(out) else None


def whole_spare(out: Path) -> Path | None:
    return next(filter(is_whole, head.spares(out)), None)


def is_whole(path: Path) -> bool:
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


def _has_had_head(out: Path) -> bool:
    has_committed = head.spares(out).latest.parent.exists() and (out / segments.FOLDER).exists()
    return has_committed or bool(segments.committed_files(out))


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        stat = path.stat()
    except FileNotFoundError:
        return None
    return stat.st_size, stat.st_mtime_ns
