"""Gives each series its own axis, where every value brings a step of its own, as in an event file.

The steps belong to the series that is logged most often. One that moves in line with them shares them.
"""

from msgspec import Struct
from msgspec.structs import replace

from runstitch.formats.events import OPTIMIZER, Record
from runstitch.formats.vocabulary import EPISODE, EPOCH, is_validation_key, other_axis_of, plain_name

_OUT_OF_LINE = 3
"""A series that advances this many times less, or more, than the steps do counts something else."""
_MAX_WAITING = 2000
_LONGEST_WAIT = 200_000


class _First(Struct, array_like=True):
    """A series' first value, which waits for the second to show how the series moves."""

    record: Record
    step_then: int | None
    placed_then: int


class SeriesAxes(Struct, omit_defaults=True):
    counters: dict[str, str] = {}
    waiting: dict[str, _First] = {}
    step: int | None = None
    """Where the series that share the optimizer's axis stand."""
    first_step: int = 0
    placed: int = 0

    def place(self, record: Record) -> list[Record]:
        """The record's values under their counters, after any earlier ones that it settles."""
        self.placed += 1
        counters = set(map(self.counters.get, record.keys))
        if not self.waiting and counters == {OPTIMIZER}:
            record.is_validation = all(map(is_validation_key, record.keys))
            self.step = self.step if record.is_validation else record.step
            return [record]
        released: list[Record] = []
        for key, value in zip(record.keys, record.values, strict=True):
            if key in self.counters:
                continue
            if axis := other_axis_of(key):
                self.counters[key] = axis
            elif (first := self.waiting.get(key)) and first.record.step != record.step:
                # What is logged in one breath with the steps, and at the same number, shares them.
                counter = OPTIMIZER if OPTIMIZER in counters else self._judge(key, first, record.step)
                released += self._settle(key, counter)
                counters.add(counter)
            elif first or len(self.waiting) >= _MAX_WAITING:
                released += self._settle(key, self._judge_alone(key, record.step, self.step))
            else:
                only = replace(record, keys=(key,), values=[value])
                self.waiting[key] = _First(only, self.step, self.placed)
        oldest = next(iter(self.waiting.values()), None)
        late = self.close() if oldest and self.placed - oldest.placed_then > _LONGEST_WAIT else []
        own = self._by_counter([record])
        if any(it.counter == OPTIMIZER and not it.is_validation for it in own):
            self.step = record.step
        return self._by_counter(released) + late + own

    def close(self) -> list[Record]:
        """The series that have one value."""
        released: list[Record] = []
        for key, first in list(self.waiting.items()):
            released += self._settle(key, self._judge_alone(key, first.record.step, first.step_then))
        return self._by_counter(released)

    def _settle(self, key: str, counter: str) -> list[Record]:
        self.counters[key] = counter
        first = self.waiting.pop(key, None)
        if first and self.step is None and counter == OPTIMIZER:
            self.step = self.first_step = first.record.step
        return [first.record] if first else []

    def _judge(self, key: str, first: _First, step: int) -> str:
        if self.step is None:
            return _named_unit(key) if step - first.record.step == 1 and self._has_rival() else OPTIMIZER
        own = step - first.record.step
        shared = self.step - (self.first_step if first.step_then is None else first.step_then)
        if step * _OUT_OF_LINE > self.step * 2 and step < (self.step + 1) * _OUT_OF_LINE:
            return OPTIMIZER
        if own * _OUT_OF_LINE < shared or step * _OUT_OF_LINE < self.step - shared:
            return _named_unit(key) or (EPOCH if own == 1 else f"{key} step")
        return f"{key} step" if own > max(shared, 1) * _OUT_OF_LINE else OPTIMIZER

    def _has_rival(self) -> bool:
        return len({first.record.step for first in self.waiting.values()}) > 1

    def _judge_alone(self, key: str, step: int, step_then: int | None) -> str:
        if step_then is None or step_then < step * _OUT_OF_LINE < (step_then + 1) * _OUT_OF_LINE**2:
            return OPTIMIZER
        return _named_unit(key) or (f"{key} step" if step else OPTIMIZER)

    def _by_counter(self, records: list[Record]) -> list[Record]:
        """A record for the values that were logged together and share a counter, less those that wait."""
        groups: dict[tuple[int, int, str], tuple[Record, dict[str, float]]] = {}
        for record in records:
            for key, value in zip(record.keys, record.values, strict=True):
                if (counter := self.counters.get(key)) is not None:
                    groups.setdefault((record.line, record.step, counter), (record, {}))[1][key] = value
        joined = []
        for (*_, counter), (record, own) in groups.items():
            joined.append(replace(record, keys=tuple(own), values=[*own.values()], counter=counter))
            joined[-1].is_validation = all(map(is_validation_key, own))
        return joined


def _named_unit(key: str) -> str:
    return next((unit for unit in (EPOCH, EPISODE) if unit in plain_name(key).split("_")), OPTIMIZER)
