"""Works out the logging interval of a Trainer that shows no bar, from its opening and closing figures.

`epoch` gives the distance between dicts in epochs, so what is wanted is the number of steps in an epoch.
Every figure is rounded; an interval is reported only if they leave one answer.
"""

import re
from math import ceil, floor, isclose, isfinite, nan

from msgspec import Struct

from runstitch.formats.counting import USUAL_INTERVALS
from runstitch.formats.events import Plan
from runstitch.formats.trainer_clues import Clue, Rates

OPENING_FIGURES = ("Num examples", "Num Epochs", "Num update steps per epoch", "Total train batch size")
_FIGURE = re.compile(rf"({'|'.join(OPENING_FIGURES)})(?: \([^)]{{0,80}}\))? = ([1-9][\d,]{{0,18}})\s*$")


class Span(Struct, frozen=True):
    """A figure that is known only between two bounds."""

    low: float
    high: float

    @classmethod
    def around(cls, value: float, error: float) -> "Span":
        return cls(value - error, value + error)

    def whole_numbers(self) -> set[int]:
        """The first few are enough to tell one from many."""
        first = max(ceil(self.low), 1)
        return set(range(first, min(floor(self.high), first + 50) + 1))


class Tally(Struct, omit_defaults=True):
    """The training dicts of one attempt, summed up."""

    count: int = 0
    first: Clue | None = None
    second: Clue | None = None
    last: Clue | None = None
    rates: Rates = Rates()

    @property
    def last_epoch(self) -> float:
        return (self.last.epoch or 0) if self.last else 0

    def add(self, clue: Clue) -> None:
        self.count += 1
        self.last = Clue(epoch=clue.epoch, epoch_error=clue.epoch_error)
        self.second = self.last if self.count == 2 else self.second
        self.first = self.first or self.last
        self.rates = self.rates.after(clue)

    def interval_from_opening(self, figures: dict[str, int], total: int | None) -> int | None:
        steps = _steps_per_epoch(figures, total)
        if steps is None or (stride := self._stride()) is None:
            return None
        # An epoch whose last batch is short bends the line by up to a step.
        bend = 1 / max(self.count - 2, 1)
        intervals = Span(stride.low * steps - bend, stride.high * steps + bend).whole_numbers()
        return _only(intervals) or _only({each for each in intervals if self._is_on_grid(each, steps)})

    def _is_on_grid(self, interval: int, steps_per_epoch: int) -> bool:
        """Whether the second and the last dict can both lie on multiples of the interval."""

        def multiples(clue: Clue | None, dicts_since_second: int) -> set[int]:
            epoch = _epoch(clue)
            low, high = epoch.low * (steps_per_epoch - 1), epoch.high * (steps_per_epoch + 1)
            return {k - dicts_since_second for k in Span(low / interval, high / interval).whole_numbers()}

        return bool(multiples(self.second, 0) & multiples(self.last, self.count - 2))

    def plan_from_summary(self, metrics: dict[str, float], text: str, start: int | None) -> Plan:
        """What the closing dict settles. `start` is the resume step, if the log names it."""
        end = _epoch(Clue.of(metrics, text, is_training=False))
        is_version_5 = "'train_runtime': '" in text
        steps_run = _steps_run(metrics, is_version_5)
        if steps_run is None or self.rates.is_cut_short or end.low <= 0:
            return Plan()
        if not start and self._is_from_the_start():
            return Plan(_only(steps_run.whole_numbers()), _only(self._intervals_from_zero(steps_run, end)))
        total = None if is_version_5 else _only(steps_run.whole_numbers())
        interval = _only(self._intervals_after_resume(steps_run, end, start, is_version_5))
        # One dict too many is `logging_first_step`'s, which only a total would place.
        has_room = total or (interval or 0) * self.count <= steps_run.high + (interval or 0) / 2
        return Plan(total, interval) if interval and (has_room or start) else Plan()

    def _intervals_after_resume(
        self, steps_run: Span, end: Span, start: int | None, is_version_5: bool
    ) -> set[int]:
        if (stride := self._stride()) is None:
            return set()
        # The speed counts all steps; later releases of version 5 count only this job's.
        fitting = self._intervals_until(steps_run, end, stride, start)
        if is_version_5 and start:
            total = Span(steps_run.low + start, steps_run.high + start)
            fitting |= self._intervals_until(total, end, stride, start)
        elif is_version_5:
            tail = Span(max(end.low - _epoch(self.last).high, 0), end.high - _epoch(self.last).low)
            fewest, most = self.count - 1 + tail.low / stride.high, self.count + tail.high / stride.low
            fitting |= Span(steps_run.low / most, steps_run.high / fewest).whole_numbers()
        return fitting if len(fitting) < 2 else self._likeliest(fitting, end, start)

    def _likeliest(self, intervals: set[int], end: Span, start: int | None) -> set[int]:
        """For version 5, whose speed can be read in two ways."""
        peak, previous, last = self.rates.peak, self.rates.previous, self.rates.last
        fall = previous - last
        is_straight = fall > 0 and isclose(peak - last, fall * (self.count - 1), rel_tol=0.01)
        if is_straight and end == _epoch(self.last):
            # The last step's rate is what a straight line falls by in one step.
            return {each for each in intervals if isclose(each * last, fall, rel_tol=0.01)}
        likely = {each for each in intervals if each in USUAL_INTERVALS or (start and start % each == 0)}
        return likely if start and all(start % each == 0 for each in likely) else intervals

    def _is_from_the_start(self) -> bool:
        """A resumed job has only some of the dicts, which shows where epochs are fine enough."""
        if self.last is None or self.last_epoch <= 16 * self.last.epoch_error:
            return False
        return _epoch(self.first).low <= 1.2 * self.last_epoch / self.count and self.count > 1

    def _intervals_from_zero(self, total: Span, end: Span) -> set[int]:
        mean_stride = self.last_epoch / self.count
        # With `logging_first_step`, one dict is not at a multiple of the interval.
        count = self.count - (_epoch(self.first).high < 0.8 * mean_stride)
        last = _epoch(self.last)
        share = Span(last.low / end.high, min(last.high / end.low, 1))
        low = max(total.low * share.low / count, (floor(total.low) + 1) / (count + 1))
        return Span(low, total.high * share.high / count).whole_numbers()

    def _intervals_until(self, total: Span, end: Span, stride: Span, start: int | None) -> set[int]:
        steps = Span(total.low / end.high, total.high / end.low)
        intervals = Span(stride.low * steps.low, stride.high * steps.high).whole_numbers()
        if not start:
            return intervals
        first = Span(_epoch(self.first).low * steps.low - 1, _epoch(self.first).high * steps.high + 1)
        return {each for each in intervals if first.low <= (start // each + 1) * each <= first.high}

    def _stride(self) -> Span | None:
        """Epochs from one dict to the next. The first is left out, as it may be `logging_first_step`'s."""
        if self.count < 3:
            return None
        second, last, strides = _epoch(self.second), _epoch(self.last), self.count - 2
        stride = Span((last.low - second.high) / strides, (last.high - second.low) / strides)
        return stride if stride.low > 0 else None


def opening_figure(text: str) -> dict[str, int]:
    """The figure on a line below `***** Running training *****`, if it has one."""
    found = _FIGURE.search(text, 0, 400)
    return {found[1]: int(found[2].replace(",", ""))} if found else {}


def _steps_run(summary: dict[str, float], is_version_5: bool) -> Span | None:
    """Speed times runtime. The speed has three decimals, and version 5 cuts both to four digits."""
    runtime, speed = summary["train_runtime"], summary.get("train_steps_per_second", nan)
    if not isfinite(runtime * speed) or runtime <= 0 or not 0 < runtime * speed < 1e12:
        return None
    cut = runtime * speed * 0.001 if is_version_5 else speed * 0.0001
    return Span.around(runtime * speed, runtime * 0.0005 + cut)


def _steps_per_epoch(figures: dict[str, int], total: int | None) -> int | None:
    examples, epochs, stated, batch = map(figures.get, OPENING_FIGURES)
    if stated or not (epochs and total):
        return stated
    # `max_steps` or a part of an epoch spoils the one quotient, and GRPO's repeats the other.
    is_at_odds = examples and batch and abs(total / epochs - examples / batch) >= 1
    return None if total % epochs or is_at_odds else total // epochs


def _epoch(clue: Clue | None) -> Span:
    if clue is None or clue.epoch is None:
        return Span(0, 0)
    return Span.around(clue.epoch, clue.epoch_error + 1e-12)


def _only(intervals: set[int]) -> int | None:
    return min(intervals) if len(intervals) == 1 else None
