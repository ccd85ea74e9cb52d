"""Finds the few lines worth reading, without a Python loop over the rest."""

from bisect import bisect_left
from functools import cache

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

Wanted = tuple[tuple[str, tuple[str, ...]], ...]
"""The name and the markers of each listener."""


class Markers:
    """Where markers lie in some bytes, and which listeners they belong to."""

    def __init__(self, matches: list[tuple[int, int, int]], owners: list[frozenset[str]]) -> None:
        self._starts = [start for _, start, _ in matches]
        self._owners = [owners[marker] for marker, _, _ in matches]

    def first_from(self, position: int) -> int | None:
        index = bisect_left(self._starts, position)
        return self._starts[index] if index < len(self._starts) else None

    def owners_between(self, start: int, end: int) -> frozenset[str]:
        found = self._owners[bisect_left(self._starts, start) : bisect_left(self._starts, end)]
        return frozenset().union(*found)


class Scanner:
    """Searches for the markers of several listeners at once."""

    def __init__(self, wanted: Wanted) -> None:
        owners: dict[bytes, set[str]] = {}
        for name, texts in wanted:
            for text in texts:
                owners.setdefault(text.encode(), set()).add(name)
        # Matches do not overlap, so the longest marker must win, and stand for those inside it.
        markers = sorted(owners, key=len, reverse=True)
        self._owners = [
            frozenset(name for inner in markers if inner in marker for name in owners[inner])
            for marker in markers
        ]
        self._automaton = BytesAhoCorasick(markers, MatchKind.LeftmostFirst, Implementation.DFA)

    def search(self, data: bytes) -> Markers:
        return Markers(self._automaton.find_matches_as_indexes(data), self._owners)


@cache
def scanner_for(wanted: Wanted) -> Scanner:
    return Scanner(wanted)
