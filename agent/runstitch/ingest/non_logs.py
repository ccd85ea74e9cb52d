"""Drops captions, labels and transcripts after one look. A dataset has them by the ten thousand."""

import itertools
import os
import re
from collections.abc import Container, Sequence

from runstitch.formats.decoding import file_to_text
from runstitch.tail.hang_guard import HangGuard

_SUFFIXES = (".txt", ".caption", ".captions", ".tags", ".lab")
_LARGEST = 8192
_RECHECKS_PER_WALK = 500
_NAMED_LIKE_A_LOG = re.compile(
    r"(?<![a-z])(logs?|slurm|std(out|err)|rewards?|loss(es)?|metrics)(?![a-z])", re.I
)
_SIGN_OF_A_JOB = re.compile(
    r"\w['\"]? *[:=] *[-'\"]?\d|Error|Traceback|slurm|(?i:step|iter|epoch|checkpoint)\S* +\d"
)
_LETTER = re.compile(r"[A-DF-Za-df-z]")
_ROW = re.compile(r"^[^\d\n]*+\d", re.MULTILINE)


class NonLogs:
    """Nothing is stored about these. A log can begin like one, so a few are checked again at each walk."""

    def __init__(self, given: Sequence[str], guard: HangGuard) -> None:
        self._given, self._guard = frozenset(given), guard
        self._sizes: dict[str, int] = {}
        """In the order in which they are due to be checked."""

    def drop_from(self, found: dict[str, str], followed: Container[str]) -> int:
        """Take them out of `found`, and return their number."""
        self._sizes = {path: size for path, size in self._sizes.items() if path in found}
        due = list(itertools.islice(self._sizes, _RECHECKS_PER_WALK))
        for path, size_now in zip(due, self._guard.each(due, os.path.getsize), strict=True):
            if (size := self._sizes.pop(path)) == size_now:
                self._sizes[path] = size
        new = [path for path in found if path not in self._sizes and path not in followed]
        new = [path for path in new if _may_be_dropped(path) and path not in self._given]
        for path, answer in zip(new, self._guard.each(new, _size_unless_log), strict=True):
            if isinstance(answer, int):
                self._sizes[path] = answer
        for path in self._sizes:
            del found[path]
        return len(self._sizes)


def _may_be_dropped(path: str) -> bool:
    return path.lower().endswith(_SUFFIXES) and not _NAMED_LIKE_A_LOG.search(path.rpartition("/")[2])


def _size_unless_log(path: str) -> int | None:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        content = os.read(descriptor, _LARGEST)
    finally:
        os.close(descriptor)
    text = file_to_text(content)
    has_rows = _LETTER.search(text) and len(_ROW.findall(text)) > 1
    return None if len(content) == _LARGEST or has_rows or _SIGN_OF_A_JOB.search(text) else len(content)
