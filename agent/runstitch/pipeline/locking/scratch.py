"""The writer's folder on local disk. Its name says whose it is, so that a killed writer's can be removed."""

import contextlib
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from runstitch.pipeline.locking.processes import Process, is_running, pid_namespace


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    remove_scratch()
    me = Process.current()
    name = f"{_prefix()}{me.pid}-{me.started}-"
    with tempfile.TemporaryDirectory(prefix=name, ignore_cleanup_errors=True) as scratch:
        yield Path(scratch)


def remove_scratch(of_this_process: bool = False) -> None:
    """Remove the folders of this user's dead writers on this node."""
    prefix = _prefix()
    for folder in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        if not (owner := re.match(r"([0-9]+)-([0-9]+)-", folder.name.removeprefix(prefix))):
            continue
        pid, started = map(int, owner.groups())
        is_spent = is_running(pid, started) is False or (of_this_process and pid == os.getpid())
        with contextlib.suppress(OSError):
            if is_spent and folder.lstat().st_uid == os.getuid():
                shutil.rmtree(folder)


def _prefix() -> str:
    """TMPDIR may be shared with other nodes and containers, whose pids mean nothing here."""
    return f"runstitch-{zlib.crc32(os.fsencode(os.uname().nodename + pid_namespace())):08x}-"
