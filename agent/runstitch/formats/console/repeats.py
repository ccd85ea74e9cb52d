"""Reads a stretch of lines in bulk, where each is the last one again with the next step and other values.

Two such lines that went the long way show which of their numbers are the step and the values. Nothing else
that a listener keeps can change along the stretch, and its last line goes the long way again. Lines that
were seen to have no effect may stand in between.
"""

import re
from collections.abc import Callable

from runstitch.formats.console.log import Log
from runstitch.formats.console.times import TIME_OF_DAY, find_time
from runstitch.formats.events import Record
from runstitch.formats.vocabulary import counter_in

_NUMBER = re.compile(r"((?:(?<![\w.])-)?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)")
_ANY_NUMBER = r"-?\d++(?:\.\d++)?+(?:[eE][-+]?\d{1,3})?+"
_LONGEST_LINE = 2000
_LINES_BETWEEN_LESSONS = 64
_MOST_IDLE_LINES = 2000
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_DIGIT_IN_WORD = re.compile(rb"(?<!\d)[A-Za-z]\d")
_Test = Callable[[bytes], object]


class Repeats:
    """Is shown each line that gave a step. The reader sets `last` to None after any other with an effect."""

    def __init__(self, log: Log) -> None:
        self.last: tuple[str, Record, int] | None = None
        """A line, its record, and where it ends."""
        self._log, self._next_lesson = log, 0
        self._pattern: re.Pattern[bytes] | None = None
        self._keys: tuple[str, ...] = ()
        self._idle: set[bytes] = set()
        """Lines that may stand in between, with zeros for their digits."""

    def read_on(self, data: bytes, start: int, end: int, record: Record, accepts: _Test) -> int:
        """Read what repeats the line from `start` to `end`, and return where that ends."""
        end += data.startswith(b"\r\n", end)
        text = data[start:end].decode(errors="surrogateescape")
        last, self.last = self.last, (text, record, end + 1)
        if (
            last is None
            or record.keys != last[1].keys
            or record.step - last[1].step != self._log.memory.stride
        ):
            return end
        found = self._pattern.match(data, start) if self._pattern and self._keys == record.keys else None
        if found is None and record.line >= self._next_lesson:
            self._pattern, self._keys = _pattern_for(last[0], last[1], text, record), record.keys
            self._idle, self._next_lesson = set(), record.line + _LINES_BETWEEN_LESSONS
            found = self._pattern and self._pattern.match(data, start)
        if found is None:
            return end
        for line in data[last[2] : start].split(b"\n")[:-1]:
            # A date may be lent to the next record, and a digit in a word may be part of a marker.
            lends_time = not record.time and TIME_OF_DAY.search(line.decode(errors="replace"))
            if len(self._idle) < _MOST_IDLE_LINES and not (lends_time or _DIGIT_IN_WORD.search(line)):
                self._idle.add(line.translate(_ZEROS) + b"\n")
        return self._read_stretch(data, found, record, accepts) - 1

    def _read_stretch(self, data: bytes, first: re.Match[bytes], last: Record, accepts: _Test) -> int:
        """Report the lines after `first` but for the last of them, and return where that starts."""
        records: list[Record] = []
        match, stride, offset = first.re.match, self._log.memory.stride, last.step - int(first["step"])
        groups = [first.re.groupindex[name] for name in ("step", *(f"v{n}" for n in range(len(last.keys))))]
        counts = [
            (n, last.values[n]) for n, key in enumerate(last.keys) if counter_in(key)
        ]  # such as `epoch`
        before_time = last.format, False, last.is_sample, last.counter
        after_time = last.step_source, None, None, last.time_units
        line, step, start, position = last.line, last.step, first.end(), first.end()
        while True:
            line += 1
            if (found := match(data, position)) is None:
                end = data.find(b"\n", position, position + _LONGEST_LINE) + 1
                if data[position:end].translate(_ZEROS) not in self._idle:
                    break
                position = end
                continue
            count, *values = map(float, found.group(*groups))
            step, time = step + stride, last.time and find_time(found[0][:120].decode(errors="replace"))
            is_alike = accepts(found[0]) and (not counts or all(values[n] == it for n, it in counts))
            if count + offset != step or not is_alike or (last.time and not time):
                break
            start, position = position, found.end()
            records.append(Record(line, step, last.keys, values, *before_time, time, *after_time))
        if len(records) < 2:
            return first.end()
        self._log.emit_repeats(records[:-1])
        self.last = None
        return start


def _pattern_for(earlier: str, before: Record, text: str, record: Record) -> re.Pattern[bytes] | None:
    """What two lines have in common, with a group for the step and each value. None if these are in doubt."""
    clock = TIME_OF_DAY.search(text, 0, 120)
    if record.estimated_time or (clock and not record.time) or len(text) > _LONGEST_LINE or "\r" in text[:-1]:
        return None
    parts, old_parts = _NUMBER.split(text), _NUMBER.split(earlier)
    if [gap.rstrip(" ") for gap in parts[::2]] != [gap.rstrip(" ") for gap in old_parts[::2]]:
        return None
    pieces = [re.escape(part.rstrip(" ")) + " +" * part.endswith(" ") for part in parts]
    after_date = len(_NUMBER.split(text[: clock.end()])) if clock else 1
    printed = {n: (float(old_parts[n]), float(parts[n])) for n in range(after_date, len(parts), 2)}
    for n in range(1, len(parts), 2):
        if n < after_date or parts[n] != old_parts[n] or "." in parts[n]:
            pieces[n] = _ANY_NUMBER
    values = list(zip(before.values, record.values, strict=True))
    for index, value in enumerate(values):
        places = [n for n in printed if printed[n] == value]
        if len(places) != values[index:].count(value):  # Equal values are taken in their order.
            return None
        pieces[places[0]] = f"(?P<v{index}>{_ANY_NUMBER})"
        del printed[places[0]]
    steps = [n for n, (old, new) in printed.items() if new - old == record.step - before.step]
    if len(steps) != 1:
        return None
    pieces[steps[0]] = r"(?P<step>\d{1,15}+)"
    return re.compile("".join([*pieces, "\n"]).encode(errors="surrogateescape"))
