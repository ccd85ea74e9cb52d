"""Guesses when undated records were logged, from the durations that they hold."""

from collections.abc import Sequence

from msgspec import Struct

from runstitch.formats.console.numbers import SECONDS
from runstitch.formats.events import OPTIMIZER, Clock, Declared, Event, Record
from runstitch.formats.vocabulary import duration_among

_FIRST_DATE = 1e9
"""An estimate below this is in seconds from the start of a log that has shown no date yet."""
_LONGEST_PAUSE = 30 * 86400


class Timing(Struct, omit_defaults=True):
    time: float = 0.0
    step: int | None = None
    elapsed: float = 0.0
    has_many_jobs: bool = False

    def date(self, events: Sequence[Event], modified_at: float | None, share: float) -> None:
        """Fill in `estimated_time`. In a log with no date, the last record is as old as the file.

        `share` is how much of the file has been read.
        """
        floating: list[Record] = []
        for event in events:
            if isinstance(event, Record) and not self.has_many_jobs:
                known = event.time or event.estimated_time
                if known is not None and known >= _FIRST_DATE:
                    self._anchor(floating, known)
                    self.time, self.step = known, event.step if event.counter == OPTIMIZER else self.step
                    continue
                self._estimate(event, known)
                if event.estimated_time is not None and self.time < _FIRST_DATE:
                    floating.append(event)
            elif isinstance(event, Clock):
                self._anchor(floating, event.time)
                self.time = max(self.time, event.time)
            elif isinstance(event, Declared):
                self.has_many_jobs = True
        if floating and modified_at:
            self._anchor(floating, modified_at + self.time - self.time / share)
        for record in floating:
            record.estimated_time = None

    def _anchor(self, floating: list[Record], now: float) -> None:
        if floating:
            for record in floating:
                record.estimated_time = (record.estimated_time or 0) + now - self.time
            floating.clear()
            self.time = now

    def _estimate(self, record: Record, known: float | None) -> None:
        if known is not None:
            record.estimated_time = self._after(self._since_last(known))
        elif record.counter != OPTIMIZER or record.clue is not None:
            return
        elif record.step == self.step:
            record.estimated_time = self.time
        elif not record.is_validation and (duration := duration_among(record.keys)):
            index, seconds, is_total = duration
            unit = record.time_units.get(record.keys[index], "") if record.time_units else ""
            value = record.values[index] * SECONDS.get(unit, seconds)
            steps = record.step - self.step if self.step is not None and record.step > self.step else 1
            if 0 < value < _LONGEST_PAUSE:
                record.estimated_time = self._after(self._since_last(value) if is_total else value * steps)
                self.step = record.step

    def _since_last(self, elapsed: float) -> float:
        """A total that falls is another attempt's."""
        last, self.elapsed = self.elapsed, elapsed
        return elapsed - last if elapsed >= last else elapsed

    def _after(self, seconds: float) -> float:
        self.time += min(seconds, _LONGEST_PAUSE)
        return self.time
