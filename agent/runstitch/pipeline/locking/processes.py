"""Names a process in a way that outlasts it: a pid alone is given out again."""

import os
from pathlib import Path

from msgspec import Struct


class Process(Struct, frozen=True):
    host: str
    pid: int
    started: int = 0
    """In clock ticks since boot; 0 where there is no /proc."""
    pid_space: str = ""
    """The boot and the pid namespace in which `pid` has a meaning."""

    @staticmethod
    def current() -> "Process":
        fields = _stat_fields(os.getpid())
        return Process(os.uname().nodename, os.getpid(), int(fields[_START]) if fields else 0, _pid_space())

    @property
    def is_local(self) -> bool:
        return (self.host, self.pid_space) == (os.uname().nodename, _pid_space())

    def is_alive(self) -> bool | None:
        """None if that cannot be told from here."""
        return is_running(self.pid, self.started) if self.is_local else None


_STATE, _START = 0, 19


def is_running(pid: int, started: int) -> bool | None:
    """Whether the process of this node that started then still runs; None if /proc hides it."""
    if fields := _stat_fields(pid):
        return fields[_STATE] not in "ZX" and int(fields[_START]) == started
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return None


def pid_namespace() -> str:
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return ""


def _pid_space() -> str:
    return f"{_read('/proc/sys/kernel/random/boot_id').strip()} {pid_namespace()}"


def _stat_fields(pid: int) -> list[str]:
    """The fields after the program's name, which may itself hold spaces and brackets."""
    return _read(f"/proc/{pid}/stat").rpartition(")")[2].split()


def _read(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""
