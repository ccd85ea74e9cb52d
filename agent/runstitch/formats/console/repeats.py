"""Reads a stretch of lines in bulk, where each is the last one again with the next step and other values.

Two such lines that went the long way show which of their numbers are the step and the values. Nothing else
that a listener keeps can change along the stretch, and its last line goes the long way again.
"""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import zip_longest

from msgspec import Struct

from runstitch.formats.console.times import ISO_TIME, TIME_OF_DAY
from runstitch.formats.events import Record
from runstitch.formats.vocabulary import counter_in

_NUMBER = re.compile(r"((?:(?<![\w.])-)?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)")
_ANY_NUMBER = r"-?\d++(?:\.\d++)?+(?:[eE][-+]?\d{1,3})?+"
_LONGEST_LINE = 2000

Example = tuple[str, Record]


class Repeat(Struct):
    pattern: re.Pattern[bytes]
    keys: tuple[str, ...]
    offset: int
    """From the printed count to the step."""
    step_group: int
    value_groups: list[int]
    is_dated: bool
    counts: list[int]
    """The places among the values of such as `epoch`, which must stay as they are."""

    def is_of(self, window: bytes, start: int, record: Record) -> bool:
        found = self.pattern.match(window, start) if record.keys == self.keys else None
        return found is not None and int(found[self.step_group]) + self.offset == record.step

    def read(
        self,
        window: bytes,
        position: int,
        last: Record,
        stride: int,
        accepts: Callable[[bytes], object] | None,
    ) -> tuple[list[Record], int]:
        """The records of the stretch that starts at `position`, less its last line; and where that starts."""
        records: list[Record] = []
        match, step_group, groups = self.pattern.match, self.step_group, self.value_groups
        line, step, start, fixed = last.line, last.step, position, [last.values[it] for it in self.counts]
        common = last.format, False, last.is_sample, last.counter
        while (found := match(window, position)) and int(found[step_group]) + self.offset == step + stride:
            values = [float(found[group]) for group in groups]
            if (fixed and fixed != [values[it] for it in self.counts]) or (accepts and not accepts(found[0])):
                break
            try:
                time = datetime.fromisoformat(found[1].decode()).timestamp() if self.is_dated else None
            except ValueError:
                break
            line, step, start, position = line + 1, step + stride, position, found.end()
            record = Record(line, step, last.keys, values, *common, time, last.step_source)
            record.time_units = last.time_units
            records.append(record)
        return records[:-1], start


def learn_repeat(first: Example, second: Example) -> Repeat | None:
    (earlier, before), (text, record) = first, second
    date = ISO_TIME.search(text, 0, 120) if record.time else None
    is_plain = record.estimated_time is None and (date or not TIME_OF_DAY.search(text, 0, 120))
    if not is_plain or record.keys != before.keys or len(text) > _LONGEST_LINE or "\r" in text.rstrip("\r"):
        return None
    start = date.end() if date else 0
    parts, old_parts = _NUMBER.split(text[start:]), _NUMBER.split(earlier[start:])
    gaps, numbers, old_numbers = parts[::2], [*map(float, parts[1::2])], [*map(float, old_parts[1::2])]
    if [gap.rstrip(" ") for gap in gaps] != [gap.rstrip(" ") for gap in old_parts[::2]]:
        return None
    pairs = list(zip(old_numbers, numbers, strict=True))
    places = _places(pairs, list(zip(before.values, record.values, strict=True)))
    stride = record.step - before.step
    steps = [n for n, (old, new) in enumerate(pairs) if new - old == stride and parts[2 * n + 1].isdigit()]
    steps = [place for place in steps if place not in (places or ())]
    if not places or len(steps) != 1:
        return None
    pattern = (
        f"{re.escape(text[: date.start()])}({re.sub(r'[0-9]', '[0-9]', re.escape(date[0]))})" if date else ""
    )
    for place, (gap, printed) in enumerate(zip_longest(gaps, parts[1::2], fillvalue="")):
        pattern += re.escape(gap.rstrip(" ")) + (" +" if gap.endswith(" ") else "")
        if place in steps:
            pattern += r"(\d{1,15}+)"
        elif place in places:
            pattern += f"({_ANY_NUMBER})"
        elif printed:
            pattern += (
                r"\d++\.\d++"
                if re.fullmatch(r"\d+\.\d+", printed) and gap.endswith("(")
                else re.escape(printed)
            )
    groups = {place: group for group, place in enumerate(sorted([*places, *steps]), 1 + bool(date))}
    return Repeat(
        re.compile(f"{pattern}\n".encode(errors="surrogateescape")),
        record.keys,
        record.step - int(numbers[steps[0]]),
        groups[steps[0]],
        [groups[place] for place in places],
        bool(date),
        [index for index, key in enumerate(record.keys) if counter_in(key)],
    )


def _places(
    printed: Sequence[tuple[float, float]], values: Sequence[tuple[float, float]]
) -> list[int] | None:
    """Where each value was printed, if there is no doubt of it. Equal ones are taken in their order."""
    places = []
    for index, value in enumerate(values):
        found = [place for place, each in enumerate(printed) if each == value]
        if len(found) != values.count(value):
            return None
        places.append(found[values[:index].count(value)])
    return places
