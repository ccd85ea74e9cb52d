"""Finds the few lines worth reading, without a Python loop over the rest."""

import math
from bisect import bisect_left
from functools import cache

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

Wanted = tuple[tuple[str, tuple[str, ...]], ...]
"""The name and the markers of each listener."""

_MARKERS_PER_AUTOMATON = 48
"""So few are searched for with SIMD instructions. Several such passes are quicker than one for all."""


class Markers:
    """Where markers lie in some bytes, and which listeners they belong to."""

    def __init__(self, matches: list[tuple[int, int]], owners: list[frozenset[str]]) -> None:
        self._starts = [start for start, _ in matches]
        self._owners = [owners[marker] for _, marker in matches]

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
        size = math.ceil(len(markers) / math.ceil(len(markers) / _MARKERS_PER_AUTOMATON))
        self._automata = {
            first: BytesAhoCorasick(
                markers[first : first + size], MatchKind.LeftmostFirst, Implementation.DFA
            )
            for first in range(0, len(markers), size)
        }

    def search(self, data: bytes) -> Markers:
        matches = [
            (start, first + marker)
            for first, automaton in self._automata.items()
            for marker, start, _ in automaton.find_matches_as_indexes(data)
        ]
        return Markers(sorted(matches), self._owners)


@cache
def scanner_for(wanted: Wanted) -> Scanner:
    return Scanner(wanted)
