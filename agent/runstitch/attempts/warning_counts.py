"""Counts a job's warning and error lines by kind and step, in a bounded number of rows."""

import zlib
from typing import Any

from msgspec import Struct

from runstitch.formats.console.times import find_time
from runstitch.formats.events import Warned
from runstitch.formats.masking import excerpt

MAX_KINDS = 200
MAX_ROWS = 20_000
"""After these, each kind has one last row for the rest of the job."""
_ROWS_PER_DOUBLING = 128
"""After so many rows of a kind, each of its rows covers twice as many steps."""
_OTHER_KINDS = 0
_PUNCTUATION = ".,:;!?()[]|"


def kind_of(message: str) -> int:
    """Lines are of one kind if their first words agree, leaving out numbers, ids, paths and quotes."""
    words = (word.strip(_PUNCTUATION) for word in message[:300].split())
    return zlib.crc32(" ".join([word for word in words if word.isalpha()][:10]).encode())


class Count(Struct, array_like=True):
    """The lines of one kind over a stretch of steps. With no step to go by, a stretch is one of minutes."""

    step: int | None
    time: float | None
    example: str | None
    """Only a kind's first row has one."""
    width: int
    last_step: int | None = None
    count: int = 0

    def covers(self, step: int | None, time: float | None = None) -> bool:
        if self.step is not None:
            return step is None or step < self.step + self.width
        return step is None and not (time and self.time and time >= self.time + 60 * self.width)


class WarningCounts(Struct):
    rows_by_kind: dict[int, int] = {}
    open: dict[int, Count] = {}
    closed: list[tuple[int, Count]] = []

    def add(self, line: Warned, step: int | None) -> None:
        kind = kind_of(line.text[line.start :])
        if kind not in self.rows_by_kind and len(self.rows_by_kind) >= MAX_KINDS:
            kind = _OTHER_KINDS
        time = find_time(line.text[:120]) if step is None else None
        count = self.open.get(kind)
        if count is None or not count.covers(step, time):
            if count:
                self.closed.append((kind, count))
            rows = self.rows_by_kind.get(kind, 0)
            self.rows_by_kind[kind] = rows + 1
            doublings = rows // _ROWS_PER_DOUBLING if sum(self.rows_by_kind.values()) < MAX_ROWS else 60
            example = None if rows else excerpt(line.text[line.start if line.start > 160 else 0 :])
            count = self.open[kind] = Count(step, time, example, width=2 ** min(doublings, 60))
        count.count += 1
        count.last_step = count.last_step if step is None else step

    def take_rows(self, step: int | None, is_over: bool) -> list[dict[str, Any]]:
        """The rows of `recent_log_events` that no line can be added to, now that `step` is under way."""
        past = [kind for kind, count in self.open.items() if is_over or not count.covers(step)]
        counts, self.closed = self.closed + [(kind, self.open.pop(kind)) for kind in past], []
        columns = ("step", "last_step", "time", "count", "example")
        return [{"kind": kind} | {name: getattr(count, name) for name in columns} for kind, count in counts]
