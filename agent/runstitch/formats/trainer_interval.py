"""Finds the interval at which a Trainer logged, when its dicts cannot be matched to steps one by one.

The Trainer logs at multiples of the interval, and at step 1 with `logging_first_step`. Every clue
proposes an interval; it is believed only if the epochs and the bars allow it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain, pairwise
from math import gcd, inf, isclose, isfinite

from msgspec import Struct

from runstitch.formats.counting import USUAL_INTERVALS
from runstitch.formats.trainer_clues import Clue, Rates

_BUFFER_BYTES = 2 * 8192
"""What Python may hold back of a redirected stdout, and lose when the job is killed."""


def _slopes(training: Sequence[Clue], steps: Sequence[int], slack: float) -> tuple[float, float]:
    """The range of epochs per step that fits, if each step may be off by `slack`. It may be empty."""
    low, high = 0.0, inf
    for clue, step in zip(training, steps, strict=True):
        if clue.epoch is not None and step > 0:
            error = clue.epoch_error + 1e-12
            low = max(low, (clue.epoch - error) / (step + slack))
            high = min(high, (clue.epoch + error) / (step - slack) if step > slack else inf)
    return low, high


def _fits_epochs(training: Sequence[Clue], steps: Sequence[int], slack: float = 0) -> bool:
    low, high = _slopes(training, steps, slack)
    return low <= high


def epochs_per_step(training: Sequence[Clue], steps: Sequence[int]) -> float | None:
    for slack in (0, 1):
        low, high = _slopes(training, steps, slack)
        if 1e-12 < low <= high < inf:
            return (low + high) / 2
    return None


def first_index(training: Sequence[Clue]) -> int | None:
    """How many intervals into the training the first dict is, if the epochs leave one answer."""
    if len(training) < 2:
        return None
    first, last = training[0].epoch, training[-1].epoch
    if first is None or last is None or last - first < 1e-9:
        return None
    guess = round(first * (len(training) - 1) / (last - first))
    around = range(max(guess - 2, 1), guess + 3)
    fitting = [index for index in around if _fits_epochs(training, range(index, index + len(training)))]
    return fitting[0] if len(fitting) == 1 and fitting[0] not in (guess - 2, guess + 2) else None


class Schedule(Struct):
    """The training dicts of one attempt, and the bounds on their steps."""

    training: Sequence[Clue]
    start: int
    total: int | None
    reached: int | None
    completed: bool
    logs_first_step: bool

    def steps(self, stated_interval: int | None) -> list[int]:
        """A step for each dict, or none at all."""
        if not self.training:
            return []
        for proposals in self._proposals(stated_interval):
            fitting = [steps for interval in set(proposals) if (steps := self._grid(interval))]
            if len(fitting) == 1:
                return fitting[0]
        return []

    def _proposals(self, stated_interval: int | None) -> Iterator[list[int]]:
        """Groups of intervals, best evidence first. A group decides if exactly one of them fits."""
        epochs = [clue.epoch for clue in self.training]
        logs_by_epoch = all(epoch and epoch == round(epoch) for epoch in epochs)
        if stated_interval and not logs_by_epoch:
            yield [stated_interval]
        yield self._from_redraws()
        yield _steady_stride([clue.bar_after for clue in self.training])
        yield _steady_stride([clue.bar_before for clue in self.training])
        index = first_index(self.training)
        if self.start and index and index > 1:
            yield _between(self.start / index, self.start / (index - 1))
        if self.completed and self.total:
            yield from self._filling(self.total, index)
        yield self._from_learning_rate(index)
        if bar := self.training[-1].bar_before:
            yield from self._ending_near(bar, spare=2)
        if self.reached:
            if self._lag(2, self.reached) < -1:
                yield [1]  # No longer interval leaves room for so many dicts.
            if len(self.training) > 2:
                yield from self._ending_near(self.reached)
        if self.start and index and index > 1 and self.start / (index - 1) in USUAL_INTERVALS:
            yield [self.start // (index - 1)]  # A checkpoint is usually saved at a step that is logged.

    def _losable(self) -> int:
        """How many dicts may still be in the job's buffer."""
        return 0 if self.completed else _BUFFER_BYTES // max(self.training[-1].length, 20)

    def _lag(self, interval: int, step: int) -> int:
        """How many dicts had been logged by `step` beyond those in the file."""
        return step // interval - self.start // interval - len(self.training)

    def _filling(self, total: int, index: int | None) -> Iterator[list[int]]:
        """Intervals that bring the last dict of a completed training to its total."""
        count = len(self.training)
        if self.reached != total and (count < 2 or reduce(Rates.after, self.training, Rates()).is_cut_short):
            return
        by_epochs = _between(total / (index + count), total / (index + count - 1)) if index else []
        # Epochs that are too coarse would not show a resume, or a dict for the first step.
        is_placed = bool(self.start or self.reached or index or first_index(self.training[1:]))
        groups = [by_epochs, *self._ending_near(total)]
        for group in groups if is_placed else [[*chain(*groups)]]:
            likely = [each for each in group if is_placed or each in USUAL_INTERVALS or total % each == 0]
            yield [each for each in likely if (steps := self._grid(each)) and steps[-1] + each > total]

    def _ending_near(self, step: int, spare: int = 0) -> Iterator[list[int]]:
        """Intervals at which the dicts in the file are all that was logged by `step`, or nearly."""
        count = len(self.training)
        span = step - self.start
        around = _between(span / (count + spare + 2), span / max(count - 2, 0.5))
        exact = [each for each in around if 0 <= self._lag(each, step) <= spare]
        usual = [each for each in USUAL_INTERVALS if -1 <= self._lag(each, step) <= spare]
        yield usual
        if self.completed or count > 5:
            yield exact
            yield [each for each in exact if step % each == 0 and self.completed]

    def _from_redraws(self) -> list[int]:
        redraws = [step for step in self.training[0].redraws if step > 1 and step != self.total]
        return [gcd(*redraws)] if len(redraws) > 1 or (redraws and not self.start) else []

    def _from_learning_rate(self, index: int | None) -> list[int]:
        """A rate that falls in a straight line reaches zero at the last step."""
        rates = [clue.value("learning_rate") or 0.0 for clue in self.training]
        rates = rates[len(rates) - rates[::-1].index(max(rates)) :] if all(map(isfinite, rates)) else []
        skipped = index - 1 if index and not self.start else 0
        # The middle of a cosine is nearly straight too, and only a known start would show it up.
        least_fall = 0.4 if skipped else 0.01
        if not self.total or len(rates) < 4 or not 0 < rates[-1] <= (1 - least_fall) * rates[0]:
            return []
        fall = (rates[0] - rates[-1]) / (len(rates) - 1)
        if not all(
            isclose(rate, rates[0] - fall * i, abs_tol=6e-4 * rates[0]) for i, rate in enumerate(rates)
        ):
            return []
        has_extra = index is None and first_index(self.training[1:]) == 1  # `logging_first_step`
        intervals = skipped + len(self.training) - has_extra + rates[-1] / fall
        interval = (self.total - self.start) / intervals
        nearest = round(interval)
        is_near = isclose(interval, nearest, rel_tol=0.04)
        is_sharp = rates[-1] < 0.9 * rates[0] and abs(interval - nearest) < 0.15 and nearest < 20
        return [nearest] if is_near and (nearest in USUAL_INTERVALS or is_sharp) else []

    def _grid(self, interval: int) -> list[int]:
        """The steps at this interval, or none if anything speaks against them."""
        if interval < 1:
            return []
        count = len(self.training)
        first = self.start // interval + 1
        # A bar that moves many times a second may not show where a resume began, but its redraws do.
        if (redraws := self.training[0].redraws) and redraws[0] % interval == 0:
            first = redraws[0] // interval
        options = [[(first + i) * interval for i in range(count)]]
        if not self.start and interval > 1:
            from_one = [1, *options[0][:-1]]
            says_so = self.training[0].redraws[:1] == [1] or self.training[0].bar_before == 1
            options = [from_one] if says_so or self.logs_first_step else [*options, from_one]
        if not self.start and (index := first_index(self.training)):
            options.append([(index + i) * interval for i in range(count)])  # A resume that left no word.
        options = [steps for steps in options if steps[-1] <= (self.total or inf)]
        # An epoch whose last batch is short bends the line by up to a step.
        for slack in (0, 1):
            for steps in options:
                if _fits_epochs(self.training, steps, slack):
                    return steps if self._fits_bars(steps, interval) else []
        return []

    def _fits_bars(self, steps: list[int], interval: int) -> bool:
        """No dict comes before its step, and where they reach the file, few are still missing."""
        pairs = [(step, clue) for step, clue in zip(steps, self.training, strict=True) if clue.bar_before]
        if not pairs:
            if self.reached is None:
                return True
            # The bar in another file may be a little stale.
            is_reached = steps[-1] <= self.reached + max(interval, self.reached // 50)
            return (
                is_reached and (self.reached - steps[-1]) // interval <= max(self._losable(), len(steps)) + 1
            )
        if any(clue.bar_after is not None and step > clue.bar_after for step, clue in pairs):
            return False
        first = self.training[0]
        if first.was_wiped and not first.redraws and first.bar_after not in (None, steps[0]):
            return False  # It came on time, so the bar after it shows its step.
        burst = max(Counter(clue.bar_before for _, clue in pairs).values())
        step, last = pairs[-1]
        if first.redraws and last.bar_after is None:
            burst = max(burst, self._losable())  # The file may have been read in the middle of one.
        behind = (last.bar_before or 0) - step
        return -max(interval, step // 10) <= behind <= (burst + 1) * interval


def _steady_stride(bars: list[int | None]) -> list[int]:
    """Dicts that are on time, give or take a stale bar, are a steady stride apart."""
    strides = Counter(later - earlier for earlier, later in pairwise(bars) if earlier and later)
    return [stride for stride, count in strides.most_common(1) if stride > 0 and 2 * count >= len(bars)]


def _between(low: float, high: float) -> list[int]:
    """The whole numbers above `low`, up to `high`. Too many say nothing, so only usual ones stay then."""
    numbers = range(max(int(low) + 1, 1), int(high) + 1)
    return list(numbers) if len(numbers) <= 20 else [each for each in USUAL_INTERVALS if each in numbers]
