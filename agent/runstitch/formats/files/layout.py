"""Where a file's rows of named values keep their steps, their times and their split."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache

from msgspec import Struct

from runstitch.formats import counting
from runstitch.formats import vocabulary as words
from runstitch.formats.counting import is_step
from runstitch.formats.epochs import EpochCounter, Position
from runstitch.formats.events import ACROSS_EPOCHS, LATEST_STEP, OPTIMIZER, RECORD, RECORD_NUMBER, Record
from runstitch.formats.files.base import MAX_KEY_LENGTH, PassedOver, Unreadable, quoted
from runstitch.formats.files.cells import time_from_number, time_from_text

NO_STEP = "no field counts steps, epochs or episodes"
_DAY_ZERO, _SERIAL_DAYS = datetime(1899, 12, 30), frozenset(range(42_000, 51_000))
_CURVE_FILE = re.compile("metric|log|histor|progress|loss|reward", re.IGNORECASE)


class Row(Struct):
    line: int
    numbers: dict[str, float]
    texts: dict[str, str] = {}


class _Roles(Struct, frozen=True):
    """What the keys of one shape of row are for."""

    counters: dict[str, words.Counter]
    """The likeliest first."""
    epoch: str | None
    times: list[str]
    is_validation: bool


class Layout(Struct, omit_defaults=True):
    """Turns the rows of one file into records, in their order."""

    step_key: str | None = None
    """None where rows can only be numbered."""
    rivals: list[str] = []
    """Keys that look like the step but count something else."""
    serial_key: str | None = None
    """A date that a spreadsheet has turned into its count of days."""
    counter: str | None = None
    """Set where the format, not the step's name, says what is counted."""
    next_number: int = 1
    last_step: int | None = None
    epochs: EpochCounter | None = None
    has_validated: bool = False

    def to_record(self, row: Row, format: str) -> Record | None:
        """None for a row with no step or no values, such as settings or a summary. Uses the row up."""
        if counting.is_closing_summary(row.numbers):
            return None
        split = _take_labels(row) if row.texts else ""
        roles = _roles_of(tuple(row.numbers), self.step_key)
        record = Record(row.line, self.next_number, (), (), format, roles.is_validation or bool(split))
        record.time = self._take_time(row, roles.times)
        if self.step_key is None:
            record.counter, record.step_source = self.counter or RECORD, RECORD_NUMBER
            self.next_number += bool(row.numbers)
        elif key := self._step_key_of(row, roles):
            self._take_step(row, key, roles, record)
        else:
            return None
        numbers = row.numbers
        if not numbers:
            return None
        if split == words.TEST and self.has_validated:
            numbers = counting.named_as_test(numbers)
        self.has_validated |= split == words.VALIDATION
        record.keys, record.values = tuple(numbers), list(numbers.values())
        return record

    def _take_time(self, row: Row, keys: Sequence[str]) -> float | None:
        """Remove the row's dates. A `time` too small to be a date is a duration, and stays a metric."""
        time = None
        for key in keys:
            value = row.numbers[key]
            if key == self.serial_key and value // 1 in _SERIAL_DAYS:
                value = (_DAY_ZERO + timedelta(value)).timestamp()
            if found := time_from_number(value):
                del row.numbers[key]
                time = time or found
        for key, text in row.texts.items():
            if time is None and words.is_time_key(key):
                time = time_from_text(text)
        return time

    def _step_key_of(self, row: Row, roles: _Roles) -> str | None:
        """A row that lacks the file's step may have a counter of its own, such as the epoch."""
        if self.step_key in roles.counters:
            return self.step_key
        certain = (key for key, it in roles.counters.items() if it.is_certain and key not in self.rivals)
        return next((key for key in certain if is_step(row.numbers[key])), None)

    def _take_step(self, row: Row, key: str, roles: _Roles, record: Record) -> None:
        value, unit = row.numbers.pop(key), roles.counters[key].unit
        if not is_step(value):
            raise Unreadable(
                f"the row is left out: {value:g} in {quoted(key)} is not a whole number from 0 up"
            )
        record.step, record.counter = int(value), self.counter or (OPTIMIZER if unit == words.STEP else unit)
        if key == self.step_key and roles.epoch and is_step(row.numbers[roles.epoch]):
            self._count_across_epochs(record, Position(record.step, int(row.numbers[roles.epoch])))
        if key == "iter" and _is_openmmlab_validation(row) and not self._is_next(record.step):
            record.step, record.step_source = self.last_step or record.step, LATEST_STEP
        # The epoch is told once for each step, so that sparse rows do not look like repeats.
        if record.is_validation or record.step == self.last_step:
            for other in roles.counters:
                row.numbers.pop(other, None)
        if not record.is_validation:
            self.last_step = record.step

    def _count_across_epochs(self, record: Record, position: Position) -> None:
        epochs = self.epochs = self.epochs or EpochCounter.at(position)
        record.step = epochs.step_of(position) if record.is_validation else epochs.advance(position)
        if not is_step(record.step):
            raise Unreadable("the row is left out: its step, counted across epochs, is too large")
        if epochs.offset:
            record.step_source = ACROSS_EPOCHS

    def _is_next(self, step: int) -> bool:
        return not self.epochs or self.last_step is None or 0 <= step - self.last_step <= self.epochs.stride


def find_layout(rows: Sequence[Row], file_name: str) -> Layout:
    """The layout that a file's first rows show. Raises `PassedOver` if they are not training output."""
    numbers = [row.numbers for row in [row for row in rows if not _is_openmmlab_validation(row)] or rows]
    keys = {key for row in rows for key in (*row.numbers, *row.texts)}
    named = [text for row in rows for key, text in row.texts.items() if words.is_metric_name_key(key)]
    is_training = any(words.is_training_key(key[:MAX_KEY_LENGTH]) for key in (*keys, *named))
    step_key = counting.named_counter(numbers)
    if step_key is None or (counter := words.counter_of(step_key)) is None:
        return _layout_by_values(rows, is_training)
    is_named_so = (counter.is_certain and counter.unit == words.STEP) or _CURVE_FILE.search(file_name)
    if not is_training and not (is_named_so and (len(rows) == 1 or counting.rises(step_key, numbers))):
        raise PassedOver(f"it has {quoted(step_key)}, but nothing else in it looks like training")
    rivals = {
        key
        for row in numbers
        if step_key in row
        for other, key in words.counters_among(row)
        if row[key] != row[step_key] and (other.unit == counter.unit or other < counter)
    }
    dates = (key for key in sorted(keys) if words.is_time_key(key) and re.search("(?i)date|stamp", key))
    serials = (key for key in dates if all(row.get(key, 0) // 1 in _SERIAL_DAYS for row in numbers))
    return Layout(step_key, sorted(rivals), next(serials, None))


def _layout_by_values(rows: Sequence[Row], is_training: bool) -> Layout:
    """With no name for a step, it takes a loss or the like to tell a curve from any other table."""
    curve = [row.numbers for row in rows if any(map(words.is_trained_key, row.numbers))]
    step_key = counting.rising_field(curve)
    has_epoch = any(words.plain_name(key) == words.EPOCH for row in rows for key in row.numbers)
    is_bare = all(
        all(map(words.is_time_key, row.texts)) and any(map(words.is_objective_key, row.numbers))
        for row in rows
    )
    if step_key or (has_epoch and is_training) or (is_bare and len(rows) > 1):
        return Layout(step_key)
    raise PassedOver(NO_STEP)


@lru_cache(maxsize=32)
def _roles_of(keys: tuple[str, ...], step_key: str | None) -> _Roles:
    counters = {key: counter for counter, key in words.counters_among(keys)}
    if step_key and step_key in keys:
        counters.setdefault(step_key, words.counter_of(step_key) or words.Counter(0, words.STEP, True))
    epoch = counting.outer_key(counters, step_key) if step_key else None
    split = counting.split_of_row(tuple(key for key in keys if key != step_key))
    return _Roles(counters, epoch, list(filter(words.is_time_key, keys)), bool(split))


def _take_labels(row: Row) -> str:
    """File the value of a long table (`step,metric,value`) under its metric. Return the row's split."""
    split = ""
    for key, text in row.texts.items():
        if words.is_split_key(key):
            split = split or words.split_of(text[:40])
        elif words.is_metric_name_key(key) and len(text) <= MAX_KEY_LENGTH and text not in row.numbers:
            value_key = next((each for each in ("value", "Value", "VALUE") if each in row.numbers), None)
            if value_key:
                row.numbers[text] = row.numbers.pop(value_key)
    return split


def _is_openmmlab_validation(row: Row) -> bool:
    """The `iter` of such a row is the number of its own batches."""
    return row.texts.get("mode") == "val" and "epoch" in row.numbers
