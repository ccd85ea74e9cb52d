"""The order in which files are read."""

import re
from collections.abc import Mapping

from runstitch.tail.opening import ARCHIVE_SUFFIXES

_WHAT_COPIES_DIFFER_IN = re.compile(r"/checkpoint-\d+(?=/trainer_state)|\.(gz|zst)$")


def newest_first(mtimes: Mapping[str, float]) -> dict[str, tuple[bool, float, str, bool, str]]:
    """A sort key for each path. A file that may repeat another comes after it, so as to replace its rows.

    That is a later checkpoint's history, a compressed copy, or an archive.
    """
    originals = {path: _WHAT_COPIES_DIFFER_IN.sub("", path) for path in mtimes}
    newest: dict[str, float] = {}
    for path, original in originals.items():
        newest[original] = max(mtimes[path], newest.get(original, 0))
    return {
        path: (
            path.endswith(ARCHIVE_SUFFIXES),
            -newest[original],
            _natural_order(original),
            path == original and "/trainer_state" in path,
            _natural_order(path),
        )
        for path, original in originals.items()
    }


def _natural_order(path: str) -> str:
    return re.sub(r"\d+", lambda digits: f"\0{digits[0]:0>20}", path)
