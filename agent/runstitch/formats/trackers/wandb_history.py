"""Finds the steps of W&B's history rows.

`_step` counts calls to `log`, unless the script passes its own step there. So a trainer's step in the row
comes first: the key that `define_metric` names, or else one that is called like a step.
"""

from functools import lru_cache

from msgspec import Struct, field

from runstitch.formats import vocabulary as words
from runstitch.formats.counting import is_step
from runstitch.formats.events import OPTIMIZER, Record
from runstitch.formats.files.base import MAX_KEYS
from runstitch.formats.files.cells import time_from_number
from runstitch.formats.files.layout import Layout, Row
from runstitch.formats.series_axes import SeriesAxes

FORMAT = "wandb"
STEP, TIME = "_step", "_timestamp"
_CALLS = "wandb step"
"""The counter of series that have only `_step`, in a run whose other series have the trainer's."""
_ROWS_TO_DECIDE = 50


class History(Struct):
    defined: dict[str, str] = {}
    """The key that holds the step, by the metric's name."""
    prefixes: dict[str, str] = {}
    """Likewise for a glob, which W&B allows only at the end of a name."""
    waiting: list[Row] = []
    has_own_steps: bool | None = None
    """None until the first rows have shown it."""
    layouts: dict[str, Layout] = {}
    latest: dict[str, float] = {}
    """The last value of each key that holds a step."""
    main_key: str | None = None
    borrowed: dict[str, float] = {}
    """The last step that each series took from an earlier row."""
    axes: SeriesAxes = field(default_factory=SeriesAxes)

    def define(self, pattern: str, step_key: str) -> None:
        if len(self.defined) + len(self.prefixes) < MAX_KEYS and not step_key.startswith("_"):
            (self.prefixes if pattern.endswith("*") else self.defined)[pattern.removesuffix("*")] = step_key

    def add(self, row: Row) -> list[Record]:
        if self.has_own_steps is not None:
            return self._records(row)
        self.waiting.append(row)
        groups = self._by_step_key(row.numbers)
        keys = [key for key, values in groups.items() if not all(map(words.is_validation_key, values))]
        steps = [row.numbers[key] for key in keys if key in row.numbers and words.unit_of(key) == words.STEP]
        is_own = any(step != row.numbers.get(STEP) for step in steps)
        return self._decide(is_own) if is_own or len(self.waiting) >= _ROWS_TO_DECIDE else []

    def close(self) -> list[Record]:
        return (self._decide(has_own_steps=False) if self.waiting else []) + self.axes.close()

    def _decide(self, has_own_steps: bool) -> list[Record]:
        self.has_own_steps, rows, self.waiting = has_own_steps, self.waiting, []
        return [record for row in rows for record in self._records(row)]

    def _step_key(self, key: str, numbers: dict[str, float], named: str | None) -> str:
        prefix = max(filter(key.startswith, self.prefixes), key=len, default="")
        for step_key in (self.defined.get(key) or self.prefixes.get(prefix), named):
            if step_key and is_step(numbers.get(step_key, self.latest.get(step_key, -1))):
                return step_key
        is_validation = self.has_own_steps and words.is_validation_key(key)
        return (is_validation and self.main_key) or STEP

    def _records(self, row: Row) -> list[Record]:
        numbers, time = row.numbers, time_from_number(row.numbers.get(TIME, 0))
        groups = self._by_step_key(numbers)
        records: list[Record] = []
        for step_key, values in groups.items():
            if step_key in numbers:
                self.latest[step_key] = step = numbers[step_key]
            elif (step := self.latest.get(step_key, -1)) >= 0:
                values = {key: value for key, value in values.items() if self.borrowed.get(key) != step}
                self.borrowed |= dict.fromkeys(values, step)
            layout = self.layouts.get(step_key) or self.layouts.setdefault(step_key, Layout(step_key))
            if record := layout.to_record(Row(row.line, values | {step_key: step}), FORMAT):
                record.time = time
                records += self._place(record, step_key)
        return records

    def _by_step_key(self, numbers: dict[str, float]) -> dict[str, dict[str, float]]:
        values = {key: value for key, value in numbers.items() if not key.startswith("_")}
        named = _named_step(tuple(values))
        keys = {key: self._step_key(key, numbers, named) for key in values}
        step_keys = {*keys.values(), *self.layouts, *self.prefixes.values(), *self.defined.values()}
        if self.has_own_steps is not None:
            self.latest |= {key: values[key] for key in step_keys if key in values}
        groups: dict[str, dict[str, float]] = {}
        for key, step_key in keys.items():
            if key not in step_keys or not is_step(values[key]):
                groups.setdefault(step_key, {})[key] = values[key]
        return groups

    def _place(self, record: Record, step_key: str) -> list[Record]:
        if step_key == STEP and self.has_own_steps:
            record.counter = _CALLS
        if record.counter != OPTIMIZER or not self.has_own_steps:
            return [record]
        self.main_key = self.main_key or (None if record.is_validation else step_key)
        return self.axes.place(record)


@lru_cache(maxsize=64)
def _named_step(keys: tuple[str, ...]) -> str | None:
    counters = words.counters_among(keys)
    return next((key for it, key in counters if it.is_certain and it.unit == words.STEP), None)
