"""Reads runs' points as arrays, in pieces of a bounded size."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, TypeAlias

from runstitch.render.queries import filled, source
from runstitch.store.engine import Connection

# numpy and Jinja are imported where they are used: a scan with nothing new needs neither.
if TYPE_CHECKING:
    import numpy as np

Origin = Literal["curves", "aside", "rollouts"]
Floats: TypeAlias = "np.typing.NDArray[np.float64]"
Key = tuple[str, str, str]
"""Metric, kind and job. The job is empty unless the series is one job's retired or abandoned part."""

PIECE_POINTS = 400_000
BEFORE_ALL, AFTER_ALL = -(2**63), 2**63 - 1
_SAMPLES_PER_PIECE = 400
_NEARBY_STEPS = 1024


@dataclass(frozen=True)
class Series:
    key: Key
    counter: str
    steps: Floats
    times: Floats
    """Seconds since 1970; NaN where the log gives no time."""
    values: Floats

    def between(self, start: float, end: float) -> "Series":
        span = slice(*self.steps.searchsorted([start, end]))
        return replace(self, steps=self.steps[span], times=self.times[span], values=self.values[span])


@dataclass(frozen=True)
class Reading:
    """The points of a run from some step on."""

    lengths: Counter[Key]
    pieces: Iterable[list[Series]]
    """In the order of their steps. From `PIECE_POINTS` on, they are read one at a time, and only once."""


class Points:
    def __init__(self, connection: Connection, origin: Origin) -> None:
        self._connection, self._points = connection, source(f"points_of_{origin}")

    def read_whole(self, runs: Sequence[str]) -> Iterator[tuple[str, Reading]]:
        """Short runs share a query, since planning it is most of its cost."""
        if len(runs) < 2:
            yield from ((run, self.read(run, BEFORE_ALL)) for run in runs)
            return
        sizes = dict(self._execute("sizes", runs=runs).fetchall())
        for batch in _batches(runs, sizes):
            if sizes.get(batch[0], 0) >= PIECE_POINTS:
                yield batch[0], self._read_in_pieces(batch[0], BEFORE_ALL)
            else:
                found = self._fetch([run for run in batch if run in sizes], BEFORE_ALL)
                yield from ((run, _in_one_piece(found.get(run, []))) for run in batch)

    def read_tails(self, starts: Mapping[str, int]) -> Iterator[tuple[str, Reading]]:
        """Each run from its own step on. Runs that are about as far along share a query."""
        ordered = sorted(starts, key=starts.__getitem__)
        for _, alike in itertools.groupby(ordered, lambda run: starts[run] // _NEARBY_STEPS):
            runs = list(alike)
            found = self._fetch(runs, starts[runs[0]], limit=PIECE_POINTS)
            is_whole = sum(len(one.steps) for series in found.values() for one in series) < PIECE_POINTS
            for run in runs:
                own = [one.between(starts[run], AFTER_ALL) for one in found.get(run, ())]
                yield run, _in_one_piece(own) if is_whole else self.read(run, starts[run])

    def read(self, run: str, start: int) -> Reading:
        reading = _in_one_piece(self._fetch([run], start, limit=PIECE_POINTS).get(run, []))
        return reading if reading.lengths.total() < PIECE_POINTS else self._read_in_pieces(run, start)

    def _read_in_pieces(self, run: str, start: int) -> Reading:
        one_in = max(PIECE_POINTS // _SAMPLES_PER_PIECE, 1)
        found = self._execute("survey", run=[run], start=start, one_in=one_in).fetchall()
        samples = sorted(step for *_, steps in found for step in steps or ())
        cuts = sorted({start, *samples[_SAMPLES_PER_PIECE::_SAMPLES_PER_PIECE], AFTER_ALL})
        return Reading(
            Counter({(metric, kind, job): length for metric, kind, job, length, _ in found}),
            (self._fetch([run], *span).get(run, []) for span in itertools.pairwise(cuts)),
        )

    def _fetch(
        self, runs: Sequence[str], start: int, end: int = AFTER_ALL, limit: int = 2**40
    ) -> dict[str, list[Series]]:
        import numpy as np

        found: dict[str, list[Series]] = {}
        if not runs:
            return found
        columns = self._execute("series", runs=runs, start=start, end=end, limit=limit).fetchnumpy()
        names = (columns[name].tolist() for name in ("run", "metric", "kind", "job", "counter"))
        for run, metric, kind, job, counter, index in sorted(zip(*names, itertools.count())):
            # Sorting here is several times quicker than an ordered aggregate.
            order = np.argsort(columns["steps"][index], kind="stable")
            arrays = (np.asarray(columns[name][index], "<f8")[order] for name in ("steps", "times", "values"))
            found.setdefault(run, []).append(Series((metric, kind, job), counter, *arrays))
        return found

    def _execute(self, name: str, **arguments: int | Sequence[str]) -> Connection:
        return self._connection.execute(filled(source(name), points=self._points, **arguments))


def _in_one_piece(series: list[Series]) -> Reading:
    series = [one for one in series if len(one.steps)]
    return Reading(Counter({one.key: len(one.steps) for one in series}), [series])


def _batches(runs: Sequence[str], sizes: dict[str, int]) -> Iterator[list[str]]:
    batch: list[str] = []
    points = 0
    for run in runs:
        if batch and points + sizes.get(run, 0) >= PIECE_POINTS:
            yield batch
            batch, points = [], 0
        batch.append(run)
        points += sizes.get(run, 0)
    yield batch
