"""Reads a stretch of lines in bulk, where each is the last one again with the next step and other values.

Two such lines that went the long way show which of their numbers are the step and the values. Nothing else
that a listener keeps can change along the stretch, and its last line goes the long way again. Lines that
were seen to have no effect may stand in between.
"""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import zip_longest

from msgspec import Struct

from runstitch.formats.console.listener import Listener
from runstitch.formats.console.log import Log
from runstitch.formats.console.times import ISO_TIME, TIME_OF_DAY
from runstitch.formats.events import Record
from runstitch.formats.vocabulary import counter_in

_NUMBER = re.compile(r"((?:(?<![\w.])-)?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)")
_ANY_NUMBER = r"-?\d++(?:\.\d++)?+(?:[eE][-+]?\d{1,3})?+"
_LONGEST_LINE = 2000
_LINES_BETWEEN_LESSONS = 64
_MOST_IGNORED = 2000
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_DIGIT_IN_WORD = re.compile(rb"(?<!\d)[A-Za-z]\d")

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
    ignored: set[bytes] = set()
    """Lines that may stand in between, with zeros for their digits."""

    def is_of(self, data: bytes, start: int, record: Record) -> bool:
        found = self.pattern.match(data, start) if record.keys == self.keys else None
        return found is not None and int(found[self.step_group]) + self.offset == record.step

    def read(
        self, data: bytes, position: int, last: Record, stride: int, accepts: Callable[[bytes], object] | None
    ) -> tuple[list[Record], int]:
        """The records of the stretch that starts at `position`, less its last line; and where that starts."""
        records: list[Record] = []
        match, groups, ignored = self.pattern.match, (self.step_group, *self.value_groups), self.ignored
        line, step, start, fixed = last.line, last.step, position, [last.values[it] for it in self.counts]
        before_time = last.format, False, last.is_sample, last.counter
        after_time = last.step_source, None, None, last.time_units
        while True:
            line += 1
            if (found := match(data, position)) is None:
                end = data.find(b"\n", position, position + _LONGEST_LINE) + 1
                if data[position:end].translate(_ZEROS) not in ignored:
                    break
                position = end
                continue
            count, *values = map(float, found.group(*groups))
            if count + self.offset != (step := step + stride):
                break
            if (fixed and fixed != [values[it] for it in self.counts]) or (accepts and not accepts(found[0])):
                break
            try:
                time = datetime.fromisoformat(found[1].decode()).timestamp() if self.is_dated else None
            except ValueError:
                break
            start, position = position, found.end()
            records.append(Record(line, step, last.keys, values, *before_time, time, *after_time))
        return records[:-1], start

    def ignore(self, lines: bytes) -> None:
        """A date may be lent to the next record, and a digit in a word may be part of a marker."""
        for line in lines.split(b"\n")[: min(_MOST_IGNORED - len(self.ignored), lines.count(b"\n"))]:
            lends_time = not self.is_dated and TIME_OF_DAY.search(line.decode(errors="replace"))
            if not (lends_time or _DIGIT_IN_WORD.search(line)):
                self.ignored.add(line.translate(_ZEROS) + b"\n")


class Repeats:
    """Is shown each line that gave a step, and told of any other that had an effect."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._last: tuple[Example, int] | None = None
        """With where its line ends."""
        self._repeat: Repeat | None = None
        self._next_lesson = 0

    def interrupt(self) -> None:
        self._last = None

    def read_on(self, data: bytes, start: int, end: int, record: Record, taker: Listener) -> int:
        """Read what repeats the line from `start` to `end`, and return where that ends."""
        end += data.startswith(b"\r\n", end)
        example = data[start:end].decode(errors="surrogateescape"), record
        last, self._last = self._last, (example, end + 1)
        if last is None or (stride := record.step - last[0][1].step) != self._log.memory.stride:
            return end
        if not (self._repeat and self._repeat.is_of(data, start, record)):
            if record.line < self._next_lesson:
                return end
            self._next_lesson = record.line + _LINES_BETWEEN_LESSONS
            self._repeat = learn_repeat(last[0], example)
            if not (self._repeat and self._repeat.is_of(data, start, record)):
                return end
        if record.keys != last[0][1].keys:
            return end
        self._repeat.ignore(data[last[1] : start])
        records, position = self._repeat.read(data, end + 1, record, stride, taker.accepts())
        if records:
            self._log.emit_repeats(records)
            taker.skip(len(records) * stride)
            self._last = None
        return position - 1 if records else end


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
