"""Where a run's points lie in the site: in sealed ranges of steps, and a short tail that the head carries.

A new step reads and rewrites only the tail. A range has files of its points and, if any series is long,
of their outlines, so that a chart loads what it shows. Each comes in two packs: the headline metrics,
which the first charts need, and the rest.
"""

from collections.abc import Callable, Collection, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from runstitch.render.outline import bucket_size, outline
from runstitch.render.series import AFTER_ALL, BEFORE_ALL, PIECE_POINTS, Floats, Key, Reading, Series
from runstitch.render.tally import Tally

TAIL_POINTS = 4_000
"""So many points may gather in a tail after they have settled."""


class Block(Struct):
    arrays: list[bytes]
    """Of float64. Equal arrays are stored once: most series of a run share their steps and times."""
    parts: dict[int, list[int]]
    """For the series at each place in the layout, the arrays of its steps, times, values and so on."""


class Placed(Struct, frozen=True, omit_defaults=True):
    metric: str
    kind: str
    job: str
    counter: str
    pack: int
    bucket: int
    tally: Tally = Tally()
    sealed: Tally = Tally()
    """Up to the end of the last range."""
    older: Tally = Tally()
    """Up to its start."""

    @property
    def key(self) -> Key:
        return self.metric, self.kind, self.job


class Range(Struct, frozen=True):
    end: int
    """It holds the steps below this, from the end of the range before."""
    size: int
    points: list[str | None]
    outlines: list[str | None]
    """The names of files, by pack."""


class Layout(Struct, frozen=True, omit_defaults=True):
    series: list[Placed] = []
    ranges: list[Range] = []
    unsettled: list[Range] = []
    """At most one: the older part of a tail too long for the head. It is made anew, but seldom differs."""
    tail: Block | None = None
    tail_outline: Block | None = None

    @property
    def start_of_tail(self) -> int:
        return self.ranges[-1].end if self.ranges else BEFORE_ALL

    @property
    def is_long(self) -> bool:
        return any(placed.bucket > 1 for placed in self.series)

    @property
    def files(self) -> set[str]:
        return {
            name for one in (*self.ranges, *self.unsettled) for name in (*one.points, *one.outlines) if name
        }


class Packer:
    """Lays out one run. `save` writes a block to a file and returns its name.

    Points from the step `settled_before` on may yet be corrected, and so stay in the tail.
    """

    def __init__(
        self,
        read: Callable[[int], Reading],
        save: Callable[[Block], str],
        headline: Collection[str],
        settled_before: int,
    ) -> None:
        self._read, self._save, self._headline, self._settled_before = read, save, headline, settled_before
        self._series: dict[Key, Placed] = {}
        self._ranges: list[Range] = []

    def update(self, earlier: Layout, unchanged_below: int, reading: Reading) -> Layout:
        """`reading` has the points from the start of its tail on."""
        if unchanged_below >= earlier.start_of_tail:
            if not earlier.ranges:
                return self.lay_out(reading)
            is_last_full = earlier.ranges[-1].size > PIECE_POINTS / 2
            if (is_last_full or self._fits_a_tail(reading)) and _keeps_buckets(earlier, reading):
                return self.lay_out(reading, earlier)
        # The last range is sealed again, so that small ones do not pile up.
        shorter = Layout([replace(one, sealed=one.older) for one in earlier.series], earlier.ranges[:-1])
        if shorter.ranges and unchanged_below >= shorter.start_of_tail:
            reading = self._read(shorter.start_of_tail)
            if not self._fits_a_tail(reading) and _keeps_buckets(shorter, reading):
                return self.lay_out(reading, shorter)
        return self.lay_out(self._read(BEFORE_ALL))

    def lay_out(self, reading: Reading, sealed: Layout | None = None) -> Layout:
        """`reading` has the points that follow the ranges of `sealed`."""
        if not sealed and not reading.lengths:
            return Layout()
        if sealed:
            self._series, self._ranges = {one.key: one for one in sealed.series}, list(sealed.ranges)
        for key, length in sorted(reading.lengths.items()):
            if key not in self._series:
                self._series[key] = Placed(*key, "", int(key[0] not in self._headline), bucket_size(length))
        pieces = filter(None, reading.pieces)
        tail = next(pieces, [])
        for piece in pieces:
            self._seal(tail)
            tail = piece
        if not self._fits_a_tail(reading):
            self._seal([one.between(BEFORE_ALL, self._settled_before) for one in tail])
            tail = [one.between(self._settled_before, AFTER_ALL) for one in tail]
        settled, ranges = dict(self._series), list(self._ranges)
        cut = _end_of_whole_tails(tail)
        self._seal([one.between(BEFORE_ALL, cut) for one in tail])
        tail = [one.between(cut, AFTER_ALL) for one in tail if len(one.steps) and one.steps[-1] >= cut]
        points, outlines = self._block(tail), self._block(tail, as_outline=True) if self._is_long else None
        self._series = {key: replace(one, tally=one.sealed) for key, one in self._series.items()}
        for one in tail:
            placed = self._series[one.key]
            self._series[one.key] = replace(placed, counter=one.counter, tally=placed.sealed.extended(one))
        series = [
            replace(settled[key], counter=one.counter, tally=one.tally) for key, one in self._series.items()
        ]
        return Layout(series, ranges, self._ranges[len(ranges) :], points, outlines)

    def _fits_a_tail(self, reading: Reading) -> bool:
        if (points := reading.lengths.total()) <= TAIL_POINTS or points >= PIECE_POINTS:
            return points <= TAIL_POINTS
        settled = (one.steps.searchsorted(self._settled_before) for piece in reading.pieces for one in piece)
        return bool(sum(settled) <= TAIL_POINTS)

    @property
    def _is_long(self) -> bool:
        return any(placed.bucket > 1 for placed in self._series.values())

    def _seal(self, series: Sequence[Series]) -> None:
        if not (series := [one for one in series if len(one.steps)]):
            return
        packs = [[one for one in series if self._series[one.key].pack == pack] for pack in (0, 1)]
        self._ranges.append(
            Range(
                end=int(max(one.steps[-1] for one in series)) + 1,
                size=sum(len(one.steps) for one in series),
                points=[self._save(self._block(pack)) if pack else None for pack in packs],
                outlines=[
                    self._save(self._block(pack, as_outline=True)) if pack and self._is_long else None
                    for pack in packs
                ],
            )
        )
        self._series = {key: replace(one, older=one.sealed) for key, one in self._series.items()}
        for one in series:
            placed = self._series[one.key]
            self._series[one.key] = replace(placed, counter=one.counter, sealed=placed.sealed.extended(one))

    def _block(self, series: Iterable[Series], as_outline: bool = False) -> Block:
        places = {key: place for place, key in enumerate(self._series)}
        arrays: dict[bytes, int] = {}
        parts = {}
        for one in series:
            placed = self._series[one.key]
            columns: Sequence[Floats] = outline(
                one, placed.bucket if as_outline else 1, placed.sealed.last_step
            )
            parts[places[one.key]] = [arrays.setdefault(array.tobytes(), len(arrays)) for array in columns]
        return Block(list(arrays), parts)


def _end_of_whole_tails(series: Sequence[Series]) -> float:
    """The step by which a multiple of `TAIL_POINTS` has gathered. A new step seldom moves it."""
    import numpy as np

    whole = (sum(len(one.steps) for one in series) - 1) // TAIL_POINTS * TAIL_POINTS
    return float(np.sort(np.concatenate([one.steps for one in series]))[whole]) if whole > 0 else BEFORE_ALL


def _keeps_buckets(sealed: Layout, reading: Reading) -> bool:
    """A series that has doubled needs larger buckets, and so the run is laid out afresh."""
    known = {one.key for one in sealed.series}
    is_same = (
        bucket_size(one.sealed.points + reading.lengths[one.key]) == one.bucket for one in sealed.series
    )
    return all(is_same) and all(
        bucket_size(reading.lengths[key]) == 1 for key in reading.lengths.keys() - known
    )
