"""Values that are logged one at a time, each with a step of its own, to records."""

from collections.abc import Iterable

from msgspec import Struct, field

from runstitch.formats.events import Event, Record
from runstitch.formats.files.base import MAX_KEYS
from runstitch.formats.files.cells import time_from_number
from runstitch.formats.series_axes import SeriesAxes

Scalar = tuple[int, float, int, str, float]
"""Line, time, step, key and value. A plain tuple, because there are millions."""


class ScalarRecords(Struct):
    """Neighbouring scalars of one step make a record, which then finds its axis."""

    format: str
    axes: SeriesAxes = field(default_factory=SeriesAxes)
    line: int = 0
    time: float = 0
    step: int | None = None
    values: dict[str, float] = {}

    def add(self, scalars: Iterable[Scalar]) -> list[Event]:
        events: list[Event] = []
        values, last = self.values, self.step
        for line, time, step, key, value in scalars:
            if step != last or key in values or len(values) == MAX_KEYS:
                if step == last and key.endswith("epoch") and values.get(key) == value:
                    continue  # A Trainer adds it to each evaluation, and to its summary.
                events += self._place()
                self.line, self.time, self.step, values, last = line, time, step, self.values, step
            values[key] = value
        return events

    def close(self) -> list[Event]:
        return [*self._place(), *self.axes.close()]

    def take_back(self, key: str) -> tuple[list[Event], Record | None]:
        """The records that are whole, and the first value of this series if it has yet to be placed."""
        events = list(self._place())
        first = self.axes.waiting.pop(key, None)
        return events, first.record if first else None

    def _place(self) -> Iterable[Event]:
        values, self.values = self.values, {}
        values.pop("hp_metric", None)  # Lightning's placeholder for the hyper-parameter tab
        if self.step is None or not values:
            return ()
        keys, time = tuple(values), time_from_number(self.time)
        return self.axes.place(Record(self.line, self.step, keys, [*values.values()], self.format, time=time))
