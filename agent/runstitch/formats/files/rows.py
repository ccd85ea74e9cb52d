"""Rows of named values, from a table or from JSON, to records."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache

from msgspec import Struct

from runstitch.formats import vocabulary as words
from runstitch.formats.counting import (
    is_closing_summary,
    is_step,
    named_as_test,
    named_counter,
    outer_key,
    rises,
    rising_field,
    split_of_row,
)
from runstitch.formats.epochs import EpochCounter, Position
from runstitch.formats.events import ACROSS_EPOCHS, OPTIMIZER, RECORD, RECORD_NUMBER, Record
from runstitch.formats.files.base import MAX_KEY_LENGTH, Unreadable, quoted
from runstitch.formats.files.cells import time_from_number, time_from_text

NO_STEP = "no field counts steps, epochs or episodes"
_DAY_ZERO, _SERIAL_DAYS = datetime(1899, 12, 30), frozenset(range(42_000, 51_000))


class Row(Struct):
    line: int
    numbers: dict[str, float]
    texts: dict[str, str] = {}


class _Roles(Struct, frozen=True):
    """What the keys of one shape of row are for."""

    counters: list[tuple[words.Counter, str]]
    outer_keys: dict[str, str | None]
    times: list[str]
    is_validation: bool


class Layout(Struct, omit_defaults=True):
    """Where one file keeps its steps, and how far it has got."""

    step_key: str | None = None
    """None where rows can only be numbered."""
    rivals: list[str] = []
    """Keys that look like the step but count something else."""
    counter: str | None = None
    """Set where the format, not the step's name, says what is counted."""
    next_number: int = 1
    last_step: int | None = None
    epochs: EpochCounter | None = None
    has_validated: bool = False
    serial_key: str | None = None
    """A date that a spreadsheet has turned into its count of days."""

    def to_record(self, row: Row, format: str) -> Record | None:
        """None for a row with no step or no values, such as settings or a summary. Uses the row up."""
        numbers = row.numbers
        if is_closing_summary(numbers):
            return None
        _name_the_value(row)
        if self.serial_key and numbers.get(self.serial_key, 0) // 1 in _SERIAL_DAYS:
            numbers[self.serial_key] = (_DAY_ZERO + timedelta(numbers[self.serial_key])).timestamp()
        roles = _roles_of(tuple(numbers), self.step_key)
        time = _take_time(row, roles.times)
        label = _split_named(row.texts) if row.texts else ""
        is_validation = roles.is_validation or bool(label)
        if self.step_key is None:
            if not numbers:
                return None
            step, counter, source = self.next_number, RECORD, RECORD_NUMBER
            self.next_number += 1
        elif found := self._find_step(numbers, roles):
            key, counter = found
            step, source = self._take_step(numbers, key, roles, is_validation)
            if _is_openmmlab_validation(row) and key == "iter" and not self._is_next(step):
                step, source = self.last_step or step, "latest step"
            # The epoch is told once for each step, so that sparse rows do not look like repeats.
            if is_validation or step == self.last_step:
                for _, other in roles.counters:
                    numbers.pop(other, None)
            if not is_validation:
                self.last_step = step
        else:
            return None
        if not numbers:
            return None
        if label == words.TEST and self.has_validated:
            numbers = named_as_test(numbers)
        self.has_validated |= label == words.VALIDATION
        return Record(
            row.line,
            step,
            tuple(numbers),
            list(numbers.values()),
            format,
            is_validation=is_validation,
            counter=self.counter or counter,
            time=time,
            step_source=source,
        )

    def _is_next(self, step: int) -> bool:
        if self.epochs is None or self.last_step is None:
            return True
        return 0 <= step - self.last_step <= self.epochs.stride

    def _find_step(self, numbers: Mapping[str, float], roles: _Roles) -> tuple[str, str] | None:
        stand_in = None
        for counter, key in roles.counters:
            name = OPTIMIZER if counter.unit == words.STEP else counter.unit
            if key == self.step_key:
                return key, name
            if not stand_in and counter.is_certain and key not in self.rivals and is_step(numbers[key]):
                stand_in = key, name
        return stand_in

    def _take_step(
        self, numbers: dict[str, float], key: str, roles: _Roles, is_validation: bool
    ) -> tuple[int, str]:
        value = numbers.pop(key)
        if not is_step(value):
            raise Unreadable(
                f"the row is left out: {value:g} in {quoted(key)} is not a whole number from 0 up"
            )
        step = int(value)
        outer = roles.outer_keys[key]
        if outer is None or key != self.step_key or not is_step(numbers[outer]):
            return step, "logged"
        position = Position(step, int(numbers[outer]))
        self.epochs = self.epochs or EpochCounter.at(position)
        step = self.epochs.step_of(position) if is_validation else self.epochs.advance(position)
        if not is_step(step):
            raise Unreadable("the row is left out: its step, counted across epochs, is too large")
        return step, ACROSS_EPOCHS if self.epochs.offset else "logged"


def survey(rows: Sequence[Row], name: str) -> Layout | str:
    """The layout that a file's first rows show, or the reason why they are not training output."""
    counted = [row for row in rows if not _is_openmmlab_validation(row)] or rows
    numbers = [row.numbers for row in counted]
    keys = {key for row in rows for key in (*row.numbers, *row.texts)}
    named = [text for row in rows for key, text in row.texts.items() if words.is_metric_name_key(key)]
    is_training = any(words.is_training_key(key[:MAX_KEY_LENGTH]) for key in (*keys, *named))
    step_key = named_counter(numbers)
    if step_key is None or (counter := words.counter_of(step_key)) is None:
        return _layout_by_values(rows, is_training)
    is_plain_step = counter.is_certain and counter.unit == words.STEP
    is_named_so = any(
        word in name.lower() for word in ("metric", "log", "histor", "progress", "loss", "reward")
    )
    is_curve = len(rows) == 1 or rises(step_key, numbers)
    if not is_training and not (is_curve and (is_plain_step or is_named_so)):
        return f"it has {quoted(step_key)}, but nothing else in it looks like training"
    rivals = {
        key
        for row in numbers
        if step_key in row
        for other, key in words.counters_among(row)
        if row[key] != row[step_key] and (other.unit == counter.unit or other < counter)
    }
    dates = (key for key in sorted(keys) if words.is_time_key(key) and re.search("(?i)date|stamp", key))
    serials = (key for key in dates if all(row.get(key, 0) // 1 in _SERIAL_DAYS for row in numbers))
    return Layout(step_key, sorted(rivals), serial_key=next(serials, None))


def _layout_by_values(rows: Sequence[Row], is_training: bool) -> Layout | str:
    """With no name for a step, it takes a loss or the like to tell a curve from any other table."""
    curve = [row.numbers for row in rows if any(map(words.is_trained_key, row.numbers))]
    if step_key := rising_field(curve):
        return Layout(step_key)
    has_epoch = any(words.plain_name(key) == words.EPOCH for row in rows for key in row.numbers)
    is_bare_loss = len(rows) > 2 and all(
        not it.texts and "loss" in "".join(it.numbers).lower() for it in rows
    )
    return Layout() if (has_epoch and is_training) or is_bare_loss else NO_STEP


@lru_cache(maxsize=32)
def _roles_of(keys: tuple[str, ...], step_key: str | None) -> _Roles:
    counters = words.counters_among(keys)
    if step_key in keys and step_key and not words.counter_of(step_key):
        counters.insert(0, (words.Counter(0, words.STEP, is_certain=True), step_key))
    names = [key for _, key in counters]
    times = [key for key in keys if words.is_time_key(key)]
    split = split_of_row(tuple(key for key in keys if key != step_key))
    return _Roles(counters, {key: outer_key(names, key) for key in names}, times, bool(split))


def _name_the_value(row: Row) -> None:
    """In a long table (`step,metric,value`), file the value under its metric."""
    for key, name in row.texts.items():
        if words.is_metric_name_key(key) and len(name) <= MAX_KEY_LENGTH and name not in row.numbers:
            for value_key in ("value", "Value", "VALUE"):
                if value_key in row.numbers:
                    row.numbers[name] = row.numbers.pop(value_key)
                    return


def _take_time(row: Row, keys: Sequence[str]) -> float | None:
    """Remove the row's dates. A `time` that is too small to be a date is a duration, and stays a metric."""
    time = None
    for key in keys:
        if found := time_from_number(row.numbers[key]):
            del row.numbers[key]
            time = time or found
    for key, text in row.texts.items():
        if time is None and words.is_time_key(key):
            time = time_from_text(text)
    return time


def _split_named(texts: Mapping[str, str]) -> str:
    """What a field such as `split` calls the row, if it is not of training."""
    labels = (text[:40] for key, text in texts.items() if words.is_split_key(key))
    return next(filter(None, map(words.split_of, labels)), "")


def _is_openmmlab_validation(row: Row) -> bool:
    """The `iter` of such a row is the number of its own batches."""
    return row.texts.get("mode") == "val" and "epoch" in row.numbers
