"""Finds the steps of Trainer dicts that cannot be matched to steps one by one.

The Trainer logs at multiples of an interval, so its steps are a `range`, here called a grid. One that starts
at 0 stands for `logging_first_step`, which adds a dict at step 1. All grids are tried against what the job
shows, and an answer is given only if one is left.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from math import ceil, gcd, inf, isclose, isfinite

from msgspec import Struct

from runstitch.formats.counting import USUAL_INTERVALS
from runstitch.formats.trainer_clues import COMPARED_KEYS, Clue, StepHints, Summary

_BUFFER_BYTES = 2 * 8192
"""What Python may hold back of a redirected stdout, and lose when the job is killed."""
_MAX_INTERVAL = 5000
_MAX_PLACES = 50
_RATE = COMPARED_KEYS.index("learning_rate")


def epochs_per_step(dicts: Sequence[Clue], steps: Iterable[int], slack: int) -> tuple[float, float]:
    """The least and the most that fit, if each step may be off by `slack`. They cross if none does."""
    least, most = 0.0, inf
    for clue, step in zip(dicts, steps, strict=True):
        if clue.epoch is not None:
            # One step is too short to measure an epoch by.
            step, error = step or 1, clue.epoch_error + (1e-12 if step else 0.1 * clue.epoch)
            least = max(least, (clue.epoch - error) / (step + slack))
            most = min(most, (clue.epoch + error) / (step - slack) if step > slack else inf)
            if least > most:
                break
    return least, most


def _fits_epochs(dicts: Sequence[Clue], grid: range, slack: int) -> bool:
    least, most = epochs_per_step(dicts, grid, slack)
    return least <= most


def _places(dicts: Sequence[Clue]) -> range:
    """How many intervals into the training the first dict may be, by its epoch and the last one's."""
    first, last = dicts[0].epoch or 0, dicts[-1].epoch or 0
    error, strides = dicts[0].epoch_error + dicts[-1].epoch_error + 1e-12, len(dicts) - 1
    earliest = max(int((first - dicts[0].epoch_error) * strides / (abs(last - first) + error)) - 1, 1)
    latest = (first + error) * strides / (last - first - error) if last - first > error else inf
    if latest - earliest > _MAX_PLACES and strides > 100:
        # Too many to try on so many dicts. A few still show whether a fresh start is the only answer.
        return range(1, 4) if earliest == 1 else range(0)
    return range(earliest, ceil(min(latest + 2, earliest + _MAX_PLACES)))


def first_place(dicts: Sequence[Clue]) -> int | None:
    """The same, if the epochs leave one answer."""
    places = _places(dicts) if len(dicts) > 1 else ()
    fitting = [place for place in places if _fits_epochs(dicts, range(place, place + len(dicts)), 0)]
    return fitting[0] if len(fitting) == 1 else None


class Search(Struct):
    """For the grid of one attempt's training dicts."""

    dicts: Sequence[Clue]
    hints: StepHints
    start: int
    total: int | None

    def steps(self) -> list[int]:
        """A step for each dict, or none at all."""
        summary, bar = Summary.of(self.hints.last_words or ""), self.hints.progress
        end = min(self.total or inf, 1.02 * bar.step if bar else inf, summary.most_steps if summary else inf)
        longest = int(min(end / max(len(self.dicts) - 2, 1), _MAX_INTERVAL))
        shown = (self._possible(self._grids([interval])) for interval in self._shown_intervals(longest))
        grids, tests = next(filter(None, shown), []), list(self._tests(summary))
        every_grid = self._grids(range(1, longest + 1)) if tests and not grids else []
        for test in tests:
            # A test that no grid passes rests on something that is not so in this job.
            if len(grids) != 1:
                grids = self._possible(filter(test, grids or every_grid)) or grids
        return [step or 1 for step in (grids[0] if len(set(grids)) == 1 else self._likeliest(grids, summary))]

    def _likeliest(self, grids: list[range], summary: Summary | None) -> range:
        """Most resumes are announced, and most trainings do without `logging_first_step`."""
        likely = [grid for grid in grids if grid[0] <= self.start + grid.step]
        if len({grid.step for grid in grids}) > 1:
            likely = [grid for grid in likely if self._is_likely(grid.step)]
        if len({grid.step for grid in likely}) != 1:
            return range(0)
        # But most also end at a step that is logged, which may speak for another grid.
        rivals = [
            grid for grid in grids if summary and summary.fewest_steps <= grid[-1] <= summary.most_steps
        ]
        return range(0) if rivals and likely[0] not in rivals else likely[0]

    def _is_likely(self, interval: int) -> bool:
        if self.start:  # A checkpoint is usually saved at a step that is logged.
            return interval in USUAL_INTERVALS and self.start % interval == 0
        return interval in USUAL_INTERVALS or (self.total or 1) % interval == 0

    def _shown_intervals(self, longest: int) -> Iterator[int]:
        logs_by_epoch = all(clue.epoch and clue.epoch % 1 == 0 for clue in self.dicts)
        if self.hints.logging_steps and not logs_by_epoch:
            yield self.hints.logging_steps
        redraws = [step for step in self.dicts[0].redraws if step > 1 and step != self.total]
        if len(redraws) > 1 or (redraws and not self.start):
            yield gcd(*redraws)
        # Dicts that are on time, give or take a stale bar, are a steady stride apart.
        for bars in ([clue.bar_after for clue in self.dicts], [clue.bar_before for clue in self.dicts]):
            strides = Counter(later - earlier for earlier, later in pairwise(bars) if earlier and later)
            yield from (each for each, count in strides.items() if each > 0 and 2 * count >= len(bars))
        if longest == 1:
            yield 1  # No longer interval leaves room for so many dicts.

    def _grids(self, intervals: Iterable[int]) -> list[range]:
        first, count = self.dicts[0], len(self.dicts)
        grids: list[range] = []
        has_first_step = self.hints.logs_first_step or 1 in (first.bar_before, *first.redraws[:1])
        unsaid_resumes = [place for place in _places(self.dicts) if place > 1]
        for interval in intervals:
            if first.redraws and first.redraws[0] % interval == 0:
                # A bar that moves many times a second may not show where a resume began, but its redraws do.
                places = [first.redraws[0] // interval]
            elif self.start:
                places = [self.start // interval + 1]
            else:
                places = [1] if interval == 1 else [0] if has_first_step else [1, 0]
                places += unsaid_resumes
            grids += (range(place * interval, (place + count) * interval, interval) for place in places)
        return [grid for grid in grids if grid[-1] <= (self.total or inf)]

    def _possible(self, grids: Iterable[range]) -> list[range]:
        allowed = list(grids)
        # An epoch whose last batch is short bends the line by up to a step.
        for slack in (0, 1):
            if fitting := [grid for grid in allowed if _fits_epochs(self.dicts, grid, slack)]:
                return list(filter(self._fits_bars, fitting))
        return []

    def _fits_bars(self, grid: range) -> bool:
        """No dict comes before its step, and where they reach the file, few are still missing."""
        losable = 0 if self.hints.completed else _BUFFER_BYTES // max(self.dicts[-1].length, 20)
        beside = [(step or 1, clue) for step, clue in zip(grid, self.dicts, strict=True) if clue.bar_before]
        if not beside:
            if self.hints.progress is None:
                return True
            # The bar in another file may be a little stale.
            reached = self.hints.progress.step
            is_reached = grid[-1] <= reached + max(grid.step, reached // 50)
            return is_reached and (reached - grid[-1]) // grid.step <= max(losable, len(grid)) + 1
        if any(clue.bar_after is not None and step > clue.bar_after for step, clue in beside):
            return False
        first, (step, last) = self.dicts[0], beside[-1]
        if first.was_wiped and not first.redraws and first.bar_after not in (None, grid[0] or 1):
            return False  # It came on time, so the bar after it shows its step.
        burst = max(Counter(clue.bar_before for _, clue in beside).values())
        missing = max(burst, losable if first.redraws else 0) + 1
        return -max(grid.step, step // 10) <= (last.bar_before or 0) - step <= missing * grid.step

    def _tests(self, summary: Summary | None) -> Iterator[Callable[[range], bool]]:
        """What else the job shows, best evidence first."""
        hints, start, total, count, last = self.hints, self.start, self.total, len(self.dicts), self.dicts[-1]
        rates = [clue.values[_RATE] or 0.0 for clue in self.dicts]
        rates = rates if all(map(isfinite, rates)) else [0.0]
        reached = hints.progress.step if hints.progress else None
        place = first_place(self.dicts) or 1
        has_run_out = hints.completed and (reached == total if reached else count > 1 and _has_run_out(rates))

        if redraws := self.dicts[0].redraws:
            yield lambda grid: (grid[0] or 1) == redraws[0]
        if length := self.dicts[0].steps_per_epoch:
            yield lambda grid: _overlap(self._step_at(Clue(epoch=1, epoch_error=0), grid), length, length)
        if start and place > 1:
            yield lambda grid: grid[0] == place * grid.step
        if has_run_out and total:
            yield lambda grid: _overlap(self._end(grid, summary), total, total)
        elif has_run_out and summary:
            yield lambda grid: self._fits_speed(grid, summary)
        if line := _straight_fall(rates, is_from_the_top=bool(start) or place == 1):
            soonest, latest = line
            if total:
                yield lambda grid: soonest * grid.step - 1 <= total - grid[-1] <= latest * grid.step
            elif has_run_out and summary and summary.is_version_5 and summary.end.epoch == last.epoch:
                # The last step's rate is what a straight line falls by in one step.
                yield lambda grid: soonest * grid.step <= 1 <= latest * grid.step
        # The dicts in the file are all that had been logged where the bar stands, or nearly.
        if bar := last.bar_before:
            yield lambda grid: -1 <= bar // grid.step - start // grid.step - count <= 2
        if reached and count > 2:
            yield lambda grid: -1 <= reached // grid.step - start // grid.step - count <= 0

    def _step_at(self, clue: Clue, grid: range) -> tuple[float, float]:
        """The earliest and the latest step that the clue's epoch may be at."""
        least, most = epochs_per_step(self.dicts[-1:], grid[-1:], slack=1)
        if clue.epoch is None or not least:
            return 0, inf
        return (clue.epoch - clue.epoch_error) / most, (clue.epoch + clue.epoch_error) / least

    def _end(self, grid: range, summary: Summary | None) -> tuple[float, float]:
        """Likewise for the end of a completed training, which came before another dict was due."""
        earliest, latest = self._step_at(summary.end if summary else Clue(), grid)
        return max(earliest, grid[-1]), min(latest, grid[-1] + grid.step - 1)

    def _fits_speed(self, grid: range, summary: Summary) -> bool:
        end, fewest, most = self._end(grid, summary), summary.fewest_steps, summary.most_steps
        earliest, latest = self.start or grid[0] - grid.step, self.start or grid[0] - 1
        may_count_own = summary.is_version_5 and earliest > 0
        return _overlap(end, fewest, most) or (
            may_count_own and _overlap(end, earliest + fewest, latest + most)
        )


def _overlap(span: tuple[float, float], low: float, high: float) -> bool:
    return max(span[0], low) <= min(span[1], high) + 1e-6


def _has_run_out(rates: list[float]) -> bool:
    """A training that stops early ends as any other does, but its rate is still on the way down."""
    peak, last = max(rates), rates[-1]
    fall = rates[-2:][0] - last
    # Many schedules end at a tenth of the peak.
    has_levelled_off = last < 0.12 * peak and fall * len(rates) < 0.3 * peak
    return has_levelled_off or not 1.02 * fall < last < peak


def _straight_fall(rates: list[float], is_from_the_top: bool) -> tuple[float, float] | None:
    """If the rate falls in a straight line: in how many more intervals it is zero, at least and at most."""
    rates = rates[len(rates) - rates[::-1].index(max(rates)) :]
    # The middle of a cosine is nearly straight too, and only a known start would show it up.
    if len(rates) < 3 or not 0 < rates[-1] <= (0.99 if is_from_the_top else 0.6) * rates[0]:
        return None
    drop, rounding = rates[0] - rates[-1], 6e-4 * rates[0]
    fall = drop / (len(rates) - 1)
    if not all(isclose(rate, rates[0] - fall * index, abs_tol=rounding) for index, rate in enumerate(rates)):
        return None
    left, error = rates[-1] / fall, 2 * rounding / drop
    return left * (1 - error), left * (1 + error)
