"""Curves cut down to what a line of text or a small chart can show."""

import itertools
import math
import statistics
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from runstitch.query.reader import Reader, series_filter
from runstitch.query.records import Run

HEADLINE_ROLES = ("reward", "eval_score", "pass_at_k", "loss")
TREND_SLICES = 24
"""Every front end asks for this many, so that they all tell the same trend."""
Trend = Literal["rising", "falling", "flat"]
_DENSE_POINTS = 20
"""The mean of a slice with this many points is smoother than an average that takes seconds to work out."""


class Slice(Struct, frozen=True):
    """The finite points in one range of steps."""

    first_step: int
    last_step: int
    points: int
    mean: float
    low: float
    high: float
    std: float | None


class Outline(Struct, frozen=True):
    """One run's curve of one metric, in slices of equal length. Empty slices are left out."""

    run: str
    metric: str
    counter: str
    latest: float
    latest_step: int
    non_finite_points: int
    first_non_finite_step: int | None
    slices: list[Slice]

    @property
    def trend(self) -> Trend | None:
        """How the last eighth differs from the quarter before it, if by more than its noise."""
        if len(self.slices) < 8:
            return None
        quarter, eighth = len(self.slices) // 4, max(len(self.slices) // 8, 2)
        earlier, later = self.slices[-quarter - eighth : -eighth], self.slices[-eighth:]
        (before, before_error), (after, after_error) = _level(earlier), _level(later)
        means = [part.mean for part in self.slices]
        least = max(2.5 * math.hypot(before_error, after_error), 0.02 * (max(means) - min(means)))
        if not abs(after - before) > max(least, 1e-6 * abs(before)):
            return "flat"
        return "rising" if after > before else "falling"

    def unbroken(self, gap_intervals: float) -> list[list[Slice]]:
        """The slices between the gaps, over which no line may be drawn."""
        jumps = [right.first_step - left.last_step for left, right in itertools.pairwise(self.slices)]
        longest = gap_intervals * statistics.median_low(jumps or [0])
        pieces = [self.slices[:1]]
        for index, (jump, part) in enumerate(zip(jumps, self.slices[1:], strict=True)):
            # Two equal jumps in a row are a longer logging interval.
            if jump > longest and jumps[max(index - 1, 0) : index + 2].count(jump) == 1:
                pieces.append([])
            pieces[-1].append(part)
        return [piece for piece in pieces if piece]


def _level(slices: Sequence[Slice]) -> tuple[float, float]:
    """The mean of their points, and its standard error."""
    points = sum(part.points for part in slices)
    mean = sum(part.mean * (part.points / points) for part in slices)
    between = (math.sqrt(part.points) * (part.mean - mean) for part in slices)
    within = (math.sqrt(part.points - 1) * (part.std or 0) for part in slices)
    return mean, math.hypot(*between, *within) / math.sqrt(points * (points - 1))


def outlines(
    reader: Reader,
    series: Sequence[tuple[str, str]],
    slices: int,
    *,
    smoothing: float = 0,
    steps: tuple[int | None, int | None] = (None, None),
) -> list[Outline]:
    """For pairs of run and metric, in their order. `smoothing` is the weight of a moving average."""

    def ask(source: str, wanted: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Outline]:
        found = reader.over(
            Outline, "outlines.sql", f"{source} where {series_filter(wanted)}", [slices, *steps]
        )
        return {(outline.run, outline.metric): outline for outline in found}

    found = ask("select *, value as shown from curves", series)
    sparse = [key for key in found if all(part.points < _DENSE_POINTS for part in found[key].slices)]
    if smoothing and sparse:
        smooth = ask(f"select *, ema as shown, '' as counter from ema('{float(smoothing)}'::double)", sparse)
        for key, outline in smooth.items():
            found[key] = replace(found[key], slices=outline.slices)
    return [found[key] for key in series if key in found]


def headline_metrics(reader: Reader, runs: Sequence[Run]) -> dict[str, str]:
    """The metric that stands for each run: the first of `site.headline` or the usual roles that it has."""
    metrics, roles = reader.metrics_by_run(), reader.roles()

    def candidates(run: str) -> Iterator[str]:
        for key in (*reader.config.site.headline, *HEADLINE_ROLES):
            if run in roles.get(key, ()):
                yield roles[key][run]
            elif key in metrics.get(run, ()):
                yield key
        yield from metrics.get(run, ())

    return {run.run: metric for run in runs if (metric := next(candidates(run.run), None))}
