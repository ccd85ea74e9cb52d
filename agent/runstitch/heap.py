"""Asks glibc's allocator to be frugal and quick. Under another C library these do nothing."""

import contextlib
import ctypes
import os

_M_ARENA_MAX = -8
_CACHES = "glibc.malloc.tcache_count=2000:glibc.malloc.hugetlb=1"
_TUNABLES, _RESTARTED = "GLIBC_TUNABLES", "_RUNSTITCH_RESTARTED"


def restart_with_caches(command: list[str]) -> None:
    """Become `command` again, in the same process. Tunables of the user's own are left as they are.

    Planning a query makes and frees thousands of small objects, and glibc keeps only seven of each size at
    hand. More of them, in huge pages, save a quarter of an update, but can be asked for only at the start.
    """
    if os.environ.pop(_RESTARTED, None):
        os.environ.pop(_TUNABLES, None)  # It is not for `after_publish` and other children.
    elif _TUNABLES not in os.environ:
        added = {_TUNABLES: _CACHES, _RESTARTED: "1"}
        with contextlib.suppress(OSError):
            os.execve(command[0], command, os.environ | added)


def share_between_threads() -> None:
    """Call it before any thread starts. Each would reserve 64 MB or more of what `ulimit -v` allows."""
    _call("mallopt", _M_ARENA_MAX, 1)


def give_back() -> None:
    """glibc keeps freed memory for itself unless asked."""
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if function := getattr(ctypes.CDLL(None), name, None):
        function(*arguments)
