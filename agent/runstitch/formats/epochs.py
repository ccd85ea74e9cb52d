"""Turns a count that starts again with each epoch into one that goes on."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from runstitch.formats.vocabulary import STEP


class Position(Struct, array_like=True):
    """Where a row says that the training stands."""

    count: int
    epoch: int | None = None
    total: int | None = None
    unit: str = STEP
    epochs: int | None = None
    """How many there will be."""
    is_from_zero: bool = False
    """The line is worded as those are whose first epoch is 0."""
    is_within_epoch: bool = False
    """The wording alone suggests that the count starts again with each epoch."""
    goes_in_laps: bool = False
    """It counts something that is done many times over, so that reaching `total` is not the end."""

    @property
    def order(self) -> tuple[int, int]:
        return self.epoch or 0, self.count

    @property
    def has_total_of_training(self) -> bool:
        """A total that is large and round, or in step with the epochs, is not that of one epoch."""
        total, epoch, epochs = self.total or 0, self.epoch or 0, self.epochs or 0
        is_in_step = epochs >= 10 and (epoch - 1) * total <= self.count * epochs <= (epoch + 1) * total
        return self.count < total and (total % 100_000 == 0 or (is_in_step and epoch > 1))

    def starts_lap_after(self, last: "Position") -> bool:
        return self.goes_in_laps and self.epoch is None and self.count < last.count


def opens_late_epoch(positions: Sequence[Position]) -> bool:
    """Whether a count starts at the bottom in an epoch that is not the first, and gives no length for it."""
    first, second = positions[0], positions[:2][-1]
    return (first.epoch or 0) > 1 and not first.total and 2 * first.count <= second.count > 0


class EpochCounter(Struct, omit_defaults=True):
    """Is shown the training rows of one loop, in order.

    A resume cannot be taken for a new epoch: there, the count never falls while the epoch rises.
    """

    restarts: bool = False
    first_epoch: int = 1
    epoch: int | None = None
    count: int = 0
    first_count: int = 0
    stride: int = 1
    offset: int = 0
    """The steps of the epochs before `epoch`."""
    length: int = 0

    @classmethod
    def at(cls, first: Position, stride: int = 1, resume_step: int | None = None) -> "EpochCounter":
        """Judge from a job's first row, since a resumed job must number its steps as its parent did."""
        self = cls(epoch=first.epoch, count=first.count, first_count=first.count, stride=stride)
        self.length = first.total or 0
        if first.epoch is None:
            return self
        resumed_beyond = resume_step is not None and resume_step > first.count + stride
        is_late = first.epoch > 1 and first.count <= stride < (first.total or 0) / 2
        is_of_training = 2 * stride < first.count and first.has_total_of_training
        self.restarts = (first.is_within_epoch and not is_of_training) or resumed_beyond or is_late
        seems_from_zero = first.epoch > 1 and first.count == 0 and not first.epochs
        if first.epoch == 0 or first.is_from_zero or seems_from_zero:
            self.first_epoch = 0
        if self.restarts and first.total:
            if resume_step:
                self.first_epoch = int(first.epoch * first.total + first.count > resume_step + first.total)
            self.offset = max(first.epoch - self.first_epoch, 0) * first.total
        elif resumed_beyond:
            self.offset = resume_step or 0
        return self

    def place_by_length(self, positions: Sequence[Position]) -> None:
        """Add the epochs that another job did, if these first rows show how long one is."""
        for last, new in pairwise(positions):
            if last.epoch is not None and new.epoch == last.epoch + 1 and new.count <= last.count:
                self.restarts, self.length = True, self._length(last.count, new.count)
                self.offset = max((self.epoch or 0) - self.first_epoch, 0) * self.length
                return

    def advance(self, new: Position) -> int:
        """The step of a training row."""
        if new.epoch == self.epoch:
            self.stride = new.count - self.count if new.count > self.count else self.stride
            if new.total and new.total != self.length:
                self.length = 0  # Another job or another bar has come in between.
        elif new.epoch is not None and self.epoch is not None:
            self._change_epoch(new, new.epoch, self.epoch)
        self.epoch, self.count = new.epoch, new.count
        return self.step_of(new)

    def _change_epoch(self, new: Position, epoch: int, last_epoch: int) -> None:
        is_at_bottom = bool(new.total) or new.count <= max(self.first_count, self.stride)
        falls = is_at_bottom and (new.count < self.count or new.count == self.count == self.first_count)
        if epoch > last_epoch and falls:
            self.restarts = True
        elif epoch > last_epoch and not self.offset and self.stride >= new.count - self.count > 0:
            self.restarts = False  # Whatever the wording suggested, the count goes on.
        if self.restarts and new.total:
            if epoch == last_epoch + 1 and self.length:  # Epochs may differ in length.
                self.offset = (self.offset or (last_epoch - self.first_epoch) * self.length) + self.length
            else:
                self.offset = max(epoch - self.first_epoch, 0) * new.total
            self.length = new.total
        elif epoch < last_epoch:
            self.offset = max(self.offset - (last_epoch - epoch) * self.length, 0)
        elif self.restarts and new.count <= self.count:
            self.length = self._length(self.count, new.count)
            self.offset += self.length

    def _length(self, last: int, first: int) -> int:
        """That of an epoch, by its last count and the next one's first: the stride goes on across them."""
        has_shifted = first != self.first_count and first < self.stride < last
        return last + (self.stride - first if has_shifted or not first else 0)

    def step_of(self, position: Position) -> int:
        """A row that had to wait may be of an earlier epoch."""
        if position.epoch is None:
            return position.count
        behind = max((self.epoch or 0) - position.epoch, 0) * (position.total or self.length)
        return position.count + max(self.offset - behind, 0)
