"""Recognises a known file under a new path, so that it is not read a second time."""

import os
from collections import defaultdict
from collections.abc import Container

from runstitch.config.layout import LayoutSettings
from runstitch.ingest.ledger import FileRow, Ledger
from runstitch.layout.places import place_of
from runstitch.tail.hang_guard import HangGuard
from runstitch.tail.opening import open_log
from runstitch.tail.stat import Stat


class Moves:
    def __init__(self, ledger: Ledger, found: Container[str], guard: HangGuard) -> None:
        self._ledger, self._guard = ledger, guard
        self._unseen: defaultdict[str | int | None, list[FileRow]] = defaultdict(list)
        for file in ledger.files.values():
            if file.real_path and file.size > 0 and file.path not in found:
                for key in (file.real_path, os.path.basename(file.path), file.inode):
                    self._unseen[key].append(file)
        self._taken: set[int] = set()

    def earlier_self(self, path: str, real_path: str, stat: Stat) -> FileRow | None:
        for key in (real_path, stat.inode, os.path.basename(path)):
            for file in self._unseen.get(key, ()):
                if file.file_id not in self._taken and (
                    key == real_path or self._has_moved(file, path, stat)
                ):
                    self._taken.add(file.file_id)
                    return file
        return None

    def _has_moved(self, file: FileRow, path: str, stat: Stat) -> bool:
        """Inodes are reused and names are common, so it takes two signs, and then the content."""
        has_name = os.path.basename(path) == os.path.basename(file.path)
        is_untouched = (stat.size, stat.mtime_ns // 10**9) == (file.size, file.mtime_ns // 10**9)
        has_job_id = has_name and place_of(path, LayoutSettings()).slurm_id is not None
        signs = has_name + (stat.inode == file.inode) + is_untouched + has_job_id
        try:
            if signs < 2 or self._guard.call(file.path, lambda: os.path.lexists(file.path)):
                return False
            cursor = self._ledger.cursor(file)
            if cursor is None or cursor.position.offset == 0 or path.endswith((".gz", ".tgz")):
                return is_untouched
            with open_log(path, self._guard) as read_at:
                return cursor.position.compare(read_at) == "same"
        except OSError:
            return False
