"""Tells whole segments from damaged ones."""

import random
from collections.abc import Container
from pathlib import Path

from runstitch.store import segments
from runstitch.store.engine import Connection

UNDECODABLE = "cannot be decoded"
"""The fault of a segment that was damaged before it had a checksum."""
_BYTES_AT_A_TIME = 64 << 20


class Everything:
    def __contains__(self, _: object) -> bool:
        return True


class Rounds:
    """Goes round the segments, a few at a time, so that each has its checksum checked now and then."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._waiting: list[tuple[str, int]] = []

    def next_files(self) -> set[str]:
        if not self._waiting:
            listed = "select file, coalesce(bytes, 0) from segments where dropped_at is null"
            self._waiting = self._connection.execute(listed).fetchall()
            # Each scan is a new process, and must not begin with the same ones.
            random.shuffle(self._waiting)
        files, total = set(), 0
        while self._waiting and total < _BYTES_AT_A_TIME:
            file, size = self._waiting.pop()
            files.add(file)
            total += size
        return files


def verify(connection: Connection, out: Path, read: Container[str] = ()) -> dict[str, str | None]:
    """The segments whose fault is not the one on record, each with its fault now. It changes nothing.

    Every segment's size is looked at. Those in `read`, and those on record as damaged, are read in full.
    """
    rows = connection.execute("select file, bytes, checksum, fault from segments where dropped_at is null")
    found = {}
    for file, size, checksum, recorded in rows.fetchall():
        if recorded == UNDECODABLE and file not in read:
            continue
        fault = _fault(out / segments.FOLDER / file, size, checksum if recorded or file in read else None)
        if fault != recorded:
            found[file] = fault
    return found


def record(connection: Connection, faults: dict[str, str | None]) -> None:
    for file, fault in faults.items():
        connection.execute("update segments set fault = ? where file = ?", [fault, file])


def _fault(path: Path, size: int | None, checksum: str | None) -> str | None:
    try:
        if size is None:
            # It is from before there were checksums, so only the end of the format can be checked.
            with path.open("rb") as file:
                file.seek(max(path.stat().st_size - 4, 0))
                return None if file.read() == b"PAR1" else "is cut short"
        if (found := path.stat().st_size) != size:
            return "is cut short" if found < size else "has been altered"
        return "fails its checksum" if checksum and segments.checksum(path) != checksum else None
    except FileNotFoundError:
        return "is missing"
    except OSError as error:
        return f"cannot be read ({error.strerror})"
