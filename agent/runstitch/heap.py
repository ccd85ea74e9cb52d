"""Asks the allocators to be frugal and quick. What is for glibc does nothing under another C library."""

import contextlib
import ctypes
import importlib
import os

_M_ARENA_MAX = -8
_RESTARTED = "_RUNSTITCH_RESTARTED"
_CACHES = {
    # Planning a query makes and frees thousands of small objects, and glibc keeps seven of each size at hand.
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=2000:glibc.malloc.hugetlb=1",
    # DuckDB's own allocator would give its pages back after a second, and fault them in at the next update.
    "DUCKDB_JE_MALLOC_CONF": "dirty_decay_ms:120000",
}


def restart_with_caches(command: list[str]) -> None:
    """Become `command` again, in the same process: these settings are read only as a program starts.

    A user who has set any of them keeps them all as they are.
    """
    if os.environ.pop(_RESTARTED, None):
        importlib.import_module("duckdb")  # It reads its setting as it loads.
        for name in _CACHES:  # They are not for `after_publish` and other children.
            os.environ.pop(name, None)
    elif not _CACHES.keys() & os.environ.keys():
        with contextlib.suppress(OSError):
            os.execve(command[0], command, os.environ | _CACHES | {_RESTARTED: "1"})


def share_between_threads() -> None:
    """Call it before any thread starts. Each would reserve 64 MB or more of what `ulimit -v` allows."""
    _call("mallopt", _M_ARENA_MAX, 1)


def give_back() -> None:
    """glibc keeps freed memory for itself unless asked."""
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if function := getattr(ctypes.CDLL(None), name, None):
        function(*arguments)
