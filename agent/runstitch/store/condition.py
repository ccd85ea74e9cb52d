"""What a user should know about the state of a store. Nothing here writes to it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from runstitch.store import integrity, recovery, segments
from runstitch.store.engine import Connection
from runstitch.store.snapshot import open_snapshot

_SCRATCH = re.compile(r"(?i)(?!from)[a-z]{0,8}[-_]?scratch[-_]?[a-z0-9]{0,8}|ptmp|nobackup")
_NAMED_LOSSES = 5


class Verdict(NamedTuple):
    segments: int
    faults: list[str]
    remarks: list[str]


def check(out: Path) -> Verdict:
    """Read the head and every segment in full."""
    if fault := recovery.head_fault(out):
        return Verdict(0, [fault], [])
    with open_snapshot(out, verify=integrity.Everything()) as connection:
        listed = connection.execute("select file, dropped_at is null, fault from segments").fetchall()
        faults = [f"{segments.FOLDER}/{file} {fault}." for file, counts, fault in listed if counts and fault]
        faults += _losses(connection)
    remarks = [scratch_warning(out)]
    if strays := segments.committed_files(out) - {file for file, *_ in listed}:
        remarks.append(
            f"{len(strays):,} of the files in {out / segments.FOLDER}, such as {min(strays)}, are not in"
            " the store. They are kept, in case they belong to a head that was lost."
        )
    return Verdict(sum(counts for _, counts, _ in listed), faults, list(filter(None, remarks)))


def warnings(connection: Connection, out: Path) -> list[str]:
    """What is known to be lost, and whether more may be."""
    lost = _losses(connection)
    if (more := len(lost) - _NAMED_LOSSES) > 1:
        lost[_NAMED_LOSSES:] = [f"Rows of {more:,} more logs are lost; `runstitch check` names them."]
    return list(filter(None, [*lost, scratch_warning(out)]))


def scratch_warning(out: Path) -> str | None:
    named = os.environ.get("SCRATCH")
    if any(map(_SCRATCH.fullmatch, out.parts)) or (named and out.is_relative_to(os.path.realpath(named))):
        return (
            f"{out} looks like scratch space, which is purged, and it may be the only copy of old runs;"
            " move it to a folder that is kept."
        )
    return None


def _losses(connection: Connection) -> list[str]:
    return [text for (text,) in connection.execute("select message from store_faults order by 1").fetchall()]
