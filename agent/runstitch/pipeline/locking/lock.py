"""One writer per output folder, across nodes. It rests on `rename` alone: `flock` may stop at the node.

A writer makes its claim inside a new folder and renames that to `.lock`, which succeeds only while `.lock` is
missing or empty. A dead claim is moved out by its unique name, so of two takers neither evicts the other.
Commits are renamed out of the claim: once that is gone, its holder can commit nothing.
"""

import contextlib
import errno
import os
import shutil
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from runstitch.errors import UserError
from runstitch.pipeline.locking.claims import (
    DEAD_AFTER_SECONDS,
    HOLDER_FILE,
    LOCK_FOLDER,
    STOP_FILE,
    Claim,
    Holder,
    read_claims,
)
from runstitch.pipeline.locking.processes import Process

HEARTBEAT_SECONDS = 3
_HOLDER_BYTES = 4096
"""Written once in full and then overwritten in place, which a full disk still allows."""
_AWAY_FOR_GOOD_SECONDS = 600
_TRIES = 20


class LockLost(UserError):
    def __init__(self, out: Path) -> None:
        super().__init__(
            f"The lock on {out} was taken over or removed, so this process stopped writing;"
            " see `runstitch status`."
        )


class Lock:
    def __init__(self, out: Path, command: str) -> None:
        """Take the lock, or raise UserError naming its holder."""
        self.out = out
        self.claim = out / LOCK_FOLDER / uuid.uuid4().hex
        self.is_lost = False
        self.on_end: Callable[[], None] = lambda: None
        """Called from another thread when the holder is asked to stop, or has lost the lock."""
        self._holder = self._acquire(command)
        self._released = threading.Event()
        self._seen_at = time.monotonic()
        # On a thread of its own, so that no read holds it up.
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()

    def check(self) -> list[str]:
        """Return the claim's files. Raise LockLost if it is gone, and OSError while the folder is away."""
        if not self.is_lost:
            try:
                names = os.listdir(self.claim)
            except OSError as error:
                is_away = error.errno != errno.ENOENT or not os.path.exists(self.out)
                if is_away and time.monotonic() - self._seen_at < _AWAY_FOR_GOOD_SECONDS:
                    raise
                self.is_lost = True
            else:
                self._seen_at = time.monotonic()
                return names
        raise LockLost(self.out)

    def report(self, published_at: float | None, notices: Sequence[str]) -> None:
        """Tell `runstitch status` how things are."""
        holder = replace(self._holder, published_at=published_at, notices=tuple(notices))
        while len(_encode(holder)) > _HOLDER_BYTES:
            holder = replace(holder, notices=holder.notices[:-1])
        if holder != self._holder:
            with contextlib.suppress(OSError):
                with open(self.claim / HOLDER_FILE, "r+b") as file:
                    file.write(_encode(holder))
                self._holder = holder

    def release(self) -> None:
        self._released.set()
        with contextlib.suppress(OSError):
            self._evict(self.claim)
            os.rmdir(self.claim.parent)

    def _acquire(self, command: str) -> Holder:
        draft = self.out / f"{LOCK_FOLDER}-{self.claim.name}"
        claim = draft / self.claim.name
        try:
            claim.mkdir(parents=True)
            holder = Holder(Process.current(), command, time.time(), claim.stat().st_ino)
            (claim / HOLDER_FILE).write_bytes(_encode(holder))
            # Heartbeats are timed by the file server's clock, so the nodes' clocks need not agree.
            now = (claim / HOLDER_FILE).stat().st_mtime
            for _ in range(_TRIES):
                if self._move_in(draft):
                    return holder
                for other in read_claims(self.out):
                    if other.is_alive(now):
                        raise UserError(self._refusal(other))
                    self._evict(other.folder)
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY), str(self.claim.parent))
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _move_in(self, draft: Path) -> bool:
        try:
            os.rename(draft, self.claim.parent)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOENT):
                raise
        # NFS can report failure for a rename that it carried out.
        return self.claim.exists()

    def _evict(self, claim: Path) -> None:
        aside = self.out / f"{LOCK_FOLDER}-{uuid.uuid4().hex}"
        with contextlib.suppress(FileNotFoundError):
            try:
                os.rename(claim, aside)
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                    raise
                aside = claim
            shutil.rmtree(aside, ignore_errors=True)

    def _refusal(self, other: Claim) -> str:
        is_scan = other.holder and other.holder.command == "scan"
        fix = "wait for it to end" if is_scan else "end it with `runstitch stop`"
        is_local = other.holder and other.holder.process.is_local
        aside = "" if is_local else f" (if it has died, its lock lapses within {DEAD_AFTER_SECONDS} s)"
        return f"{self.out} is already being written by {other}; {fix}, or choose another --out{aside}."

    def _beat(self) -> None:
        while not self._released.wait(HEARTBEAT_SECONDS):
            try:
                if STOP_FILE in self.check():
                    self.on_end()
                os.utime(self.claim / HOLDER_FILE)
            except LockLost:
                if not self._released.is_set():
                    self.on_end()
                return
            except OSError:
                continue


def _encode(holder: Holder) -> bytes:
    return msgspec.json.encode(holder).ljust(_HOLDER_BYTES)
