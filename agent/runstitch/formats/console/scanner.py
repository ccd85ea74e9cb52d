"""Finds the few lines worth reading, without a Python loop over the rest."""

import math
from functools import cache

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

_MARKERS_PER_AUTOMATON = 48
"""So few are searched for with SIMD instructions. Several such passes are quicker than one for all."""


class Scanner:
    """Searches for the markers of all listeners at once. A listener is known by its place among them."""

    def __init__(self, wanted: tuple[tuple[str, ...], ...]) -> None:
        # Matches do not overlap, so the longest marker must win, and stand for those inside it.
        markers = sorted(dict.fromkeys(text for texts in wanted for text in texts), key=len, reverse=True)
        self._owners = [
            {place for place, texts in enumerate(wanted) for text in texts if text in marker}
            for marker in markers
        ]
        size = math.ceil(len(markers) / math.ceil(len(markers) / _MARKERS_PER_AUTOMATON))
        encoded = [marker.encode() for marker in markers]
        self._automata = {
            first: BytesAhoCorasick(
                encoded[first : first + size], MatchKind.LeftmostFirst, Implementation.DFA
            )
            for first in range(0, len(markers), size)
        }

    def search(self, data: bytes) -> tuple[list[int], list[set[int]]]:
        """Where each marker starts, and the listeners that it belongs to."""
        matches = sorted(
            (start, first + marker)
            for first, automaton in self._automata.items()
            for marker, start, _ in automaton.find_matches_as_indexes(data)
        )
        return [start for start, _ in matches], [self._owners[marker] for _, marker in matches]


scanner_for = cache(Scanner)
