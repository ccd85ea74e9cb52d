"""What the lock looks like on disk, for anyone to read from any node.

`OUT/.lock/` holds one folder with a unique name: the writer's claim. In it, `holder.json` says who and how
the writer is, and its mtime is the heartbeat. A file named `stop` asks the writer to end.
"""

import os
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Struct

from runstitch.pipeline.locking.processes import Process

LOCK_FOLDER = ".lock"
HOLDER_FILE = "holder.json"
STOP_FILE = "stop"
DEAD_AFTER_SECONDS = 60


class Holder(Struct, frozen=True):
    process: Process
    command: str
    started_at: float
    inode: int
    """Of the claim. A copy of the output folder has another, and no writer."""
    published_at: float | None = None
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Claim:
    folder: Path
    holder: Holder | None
    """None if the file is damaged; the heartbeat still counts."""
    beat_at: float
    inode: int

    def is_alive(self, now: float) -> bool:
        if self.holder and (is_alive := self.holder.process.is_alive()) is not None:
            return is_alive and self.holder.inode == self.inode
        return now - self.beat_at < DEAD_AFTER_SECONDS

    def __str__(self) -> str:
        if not self.holder:
            return "another runstitch"
        process = self.holder.process
        return f"`runstitch {self.holder.command}` (pid {process.pid} on {process.host})"


def read_claims(out: Path) -> list[Claim]:
    """One or none, unless something else has put files there."""
    try:
        names = os.listdir(out / LOCK_FOLDER)
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [_read_claim(out / LOCK_FOLDER / name) for name in sorted(names)]


def _read_claim(folder: Path) -> Claim:
    try:
        # NFS answers `stat` from a cache that can be a minute old, but asks the server at each `open`.
        with open(folder / HOLDER_FILE, "rb") as file:
            text, beat_at, inode = file.read(), os.fstat(file.fileno()).st_mtime, folder.stat().st_ino
    except (FileNotFoundError, NotADirectoryError):
        return Claim(folder, None, 0, 0)
    try:
        return Claim(folder, msgspec.json.decode(text, type=Holder), beat_at, inode)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return Claim(folder, None, beat_at, inode)
