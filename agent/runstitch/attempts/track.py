"""A running summary of the records that one attempt logged against one counter."""

from collections import Counter
from operator import sub

from msgspec import Struct

from runstitch.formats.events import Record

_DISTINCT_STRIDES = 32
_REMEMBERED_SHAPES = 4096


class Track(Struct):
    counter: str
    is_stray: bool = False
    """Holds records that are out of place. They are stored, and stay off every curve."""
    step_source: str = "logged"
    records: int = 0
    repeats: int = 0
    """Records that logged the same thing as the one before, at the same step."""
    has_samples: bool = False
    has_duplicates: bool = False
    """Some metric may have two values at one step."""
    min_step: int | None = None
    max_step: int | None = None
    lowest_steps: list[int] = []
    last_step: int | None = None
    first_time: float | None = None
    last_time: float | None = None
    strides: dict[int, int] = {}
    latest_by_shape: dict[int, int] = {}
    """The latest step of each kind of record. Kinds advance apart: a sampler runs ahead of its trainer."""
    keys_at_max_step: frozenset[int] = frozenset()

    @property
    def interval(self) -> int | None:
        """The most common distance between steps; the shortest, if several are as common."""
        return min(self.strides, key=lambda stride: (-self.strides[stride], stride), default=None)

    @property
    def is_averaged(self) -> bool:
        """Whether several rows to a step are the rule, so that none of them is *the* value."""
        return self.has_samples or (self.repeats >= 2 and self.repeats * 3 >= self.records)

    def first_step(self, says_fresh: bool, resume_step: int | None) -> int | None:
        """The first training step, passing over a step 0 that a resumed job logs before it carries on."""
        lowest = self.lowest_steps
        if not lowest or lowest[0] != 0 or says_fresh:
            return lowest[0] if lowest else None
        if len(lowest) == 1:
            return None if resume_step else 0
        follows_resume = bool(resume_step) and lowest[1] >= (resume_step or 0)
        leaps = len(lowest) == 3 and lowest[1] > 2 * max(lowest[2] - lowest[1], self.interval or 1)
        return lowest[1] if follows_resume or leaps else 0

    def add(self, step: int, shape: int, keys: frozenset[int], is_training: bool, time: float | None) -> bool:
        """Count a record; return whether it repeats the step of the last record of its shape."""
        self.records += 1
        previous = self.latest_by_shape.get(shape)
        self._note_keys(step, keys)
        if previous is None and len(self.latest_by_shape) >= _REMEMBERED_SHAPES:
            del self.latest_by_shape[next(iter(self.latest_by_shape))]
        if previous is None or step > previous:
            self.latest_by_shape[shape] = step
        if is_training:
            self._note_training(step, previous, time)
            self.repeats += step == previous
        return step == previous

    def add_rising(self, records: list[Record], shape: int) -> None:
        """Count training records of the last one's shape, each at a step beyond all before it."""
        steps = [self.latest_by_shape[shape], *(record.step for record in records)]
        for stride, count in Counter(map(sub, steps[1:], steps)).items():
            self._note_stride(stride, count)
        self.records += len(records)
        self.max_step = self.last_step = self.latest_by_shape[shape] = steps[-1]
        if times := [record.time for record in records if record.time is not None]:
            self.first_time, self.last_time = self.first_time or times[0], times[-1]

    def _note_stride(self, stride: int, count: int) -> None:
        if stride > 0 and (stride in self.strides or len(self.strides) < _DISTINCT_STRIDES):
            self.strides[stride] = self.strides.get(stride, 0) + count

    def _note_keys(self, step: int, keys: frozenset[int]) -> None:
        self.min_step = step if self.min_step is None else min(step, self.min_step)
        if self.max_step is None or step > self.max_step:
            self.max_step, self.keys_at_max_step = step, keys
        elif step < self.max_step or not keys.isdisjoint(self.keys_at_max_step):
            self.has_duplicates = True
        elif not self.has_duplicates:
            self.keys_at_max_step |= keys

    def _note_training(self, step: int, previous: int | None, time: float | None) -> None:
        if len(self.lowest_steps) < 3 or step < self.lowest_steps[-1]:
            self.lowest_steps = sorted({step, *self.lowest_steps})[:3]
        self.last_step = step if self.last_step is None else max(step, self.last_step)
        self._note_stride(0 if previous is None else step - previous, 1)
        if time is not None:
            self.first_time = self.first_time or time
            self.last_time = time
