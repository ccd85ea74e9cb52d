"""Walks the watched folders. A folder is listed again only when its mtime says that it changed."""

import fnmatch
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from runstitch.formats.names import is_skipped_folder
from runstitch.formats.trackers.paths import CLUTTER, MLFLOW_META, MLFLOW_OWN, is_mlflow_folder
from runstitch.tail.hang_guard import HangGuard

RELIST_SECONDS = 600
"""Every folder is listed this often, whatever its mtime says."""
_SETTLED_SECONDS = 5
"""A folder modified more recently could change again within its mtime's resolution."""
_STORE = "runstitch.duckdb"
_NOT_LOG_FOLDERS = frozenset({"pyvenv.cfg", "conda-meta", _STORE})


@dataclass
class _Listing:
    mtime_ns: int = -1
    listed_at: float = 0
    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    passed_over: int = 0


@dataclass
class Findings:
    files: dict[str, str] = field(default_factory=dict)
    """The real path of each file, by the path that it was reached by."""
    errors: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    passed_over: int = 0


class Discovery:
    def __init__(
        self,
        paths: Sequence[str],
        exclude: Sequence[str],
        out: str,
        is_wanted: Callable[[str], bool],
        guard: HangGuard,
    ) -> None:
        self._paths, self._out, self._is_wanted, self._guard = paths, out, is_wanted, guard
        self._excluded = re.compile("|".join([*map(_glob_to_regex, exclude), CLUTTER]))
        self._listings: dict[str, _Listing] = {}

    def walk(self) -> Findings:
        """Find the files. Links are followed last, so that a file is known by its own path if it has one."""
        findings, seen = Findings(), {self._out}
        previous, self._listings = self._listings, {}
        starts, is_given = list(self._paths), True
        while starts:
            level = list(self._resolve(starts, is_given, seen, findings))
            starts, is_given = [], False
            while level:
                level = list(self._descend(level, previous, seen, findings, starts))
        return findings

    def is_excluded(self, path: str) -> bool:
        return self._excluded.search(path) is not None

    def _resolve(
        self, paths: list[str], is_given: bool, seen: set[str], findings: Findings
    ) -> Iterator[tuple[str, str]]:
        """Sort given paths and links into files and folders; yield the folders."""
        for path, answer in zip(paths, self._guard.each(paths, _inspect), strict=True):
            if isinstance(answer, Exception):
                if is_given or not isinstance(answer, FileNotFoundError):
                    findings.errors[path] = _reason(answer)
                continue
            real, is_folder = answer
            if real in seen:
                continue
            if is_folder and (is_given or self._may_follow(path, real)):
                seen.add(real)
                yield path, real
            elif not is_folder and (is_given or self._is_wanted(path)):
                seen.add(real)
                findings.files[path] = real

    def _may_follow(self, link: str, real: str) -> bool:
        leads_up = os.path.realpath(os.path.dirname(link)).startswith(real.rstrip("/") + "/")
        return not (leads_up or is_skipped_folder(os.path.basename(link)) or real.startswith(self._out + "/"))

    def _descend(
        self,
        level: list[tuple[str, str]],
        previous: dict[str, _Listing],
        seen: set[str],
        findings: Findings,
        links: list[str],
    ) -> Iterator[tuple[str, str]]:
        answers = self._guard.each([path for path, _ in level], lambda p: self._list(p, previous.get(p)))
        for (path, real), listing in zip(level, answers, strict=True):
            if isinstance(listing, Exception):
                if not isinstance(listing, FileNotFoundError):
                    findings.errors[path] = _reason(listing)
                continue
            self._listings[path] = listing
            findings.folders.append(path)
            findings.passed_over += listing.passed_over
            links.extend(listing.links)
            findings.files.update(_unseen(listing.files, path, real, seen))
            yield from _unseen(listing.folders, path, real, seen)

    def _list(self, folder: str, previous: _Listing | None) -> _Listing:
        mtime_ns, now = os.stat(folder).st_mtime_ns, time.time()
        if previous and previous.mtime_ns == mtime_ns and now - previous.listed_at < RELIST_SECONDS:
            return previous
        listing = _Listing(mtime_ns if now - mtime_ns / 1e9 > _SETTLED_SECONDS else -1, now)
        with os.scandir(folder) as found:
            entries = {entry.name: entry for entry in found}
        is_given = folder in self._paths
        if not is_given and not _NOT_LOG_FOLDERS.isdisjoint(entries):
            return listing
        if _STORE in entries:
            listing.files.append(entries[_STORE].path)
            return listing
        if is_mlflow_folder(folder, entries):
            listing.files.append(entries[MLFLOW_META].path)
            entries = {name: entry for name, entry in entries.items() if name not in MLFLOW_OWN}
        for entry in entries.values():
            if self.is_excluded(entry.path):
                listing.passed_over += 1
            elif entry.is_symlink():
                listing.links.append(entry.path)
            elif entry.is_dir() and not is_skipped_folder(entry.name):
                listing.folders.append(entry.path)
            elif entry.is_file() and self._is_wanted(entry.path):
                listing.files.append(entry.path)
            else:
                listing.passed_over += 1
        listing.links.sort()
        return listing


def _unseen(children: list[str], folder: str, real_folder: str, seen: set[str]) -> Iterator[tuple[str, str]]:
    for child in children:
        real = child if folder == real_folder else real_folder + child[len(folder) :]
        if real not in seen:
            seen.add(real)
            yield child, real


def _glob_to_regex(pattern: str) -> str:
    """A pattern with no slash is for a name, and one with a slash for the end of a path."""
    pattern = pattern.rstrip("/")
    if "/" not in pattern:
        return rf"/(?=[^/]*\Z){fnmatch.translate(pattern)}"
    return rf"(?:^|/){fnmatch.translate(pattern)}"


def _inspect(path: str) -> tuple[str, bool]:
    return os.path.realpath(path, strict=True), os.path.isdir(path)


def _reason(error: Exception) -> str:
    return f"Cannot be read ({getattr(error, 'strerror', None) or error}); it will be tried again."
