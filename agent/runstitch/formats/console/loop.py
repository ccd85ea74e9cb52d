"""Puts the rows of believed kinds on their axes. The first kind that is believed sets the job's steps."""

import re

from msgspec import Struct, field

from runstitch.formats import vocabulary as words
from runstitch.formats.console.kinds import HEADING, NEIGHBOUR, NUMBERED, Kind, Meaning, Seen, is_borrowed
from runstitch.formats.console.log import Log
from runstitch.formats.console.numbers import MULTIPLES, SECONDS
from runstitch.formats.console.pairs import UNNAMED
from runstitch.formats.counting import is_step, named_as_test, unrounded
from runstitch.formats.epochs import EpochCounter, Position, opens_late_epoch
from runstitch.formats.events import (
    ACROSS_EPOCHS,
    LATEST_STEP,
    OPTIMIZER,
    RECORD,
    RECORD_NUMBER,
    Ended,
    Plan,
    Problem,
    Restarted,
)
from runstitch.formats.vocabulary import STEP

NAME = "loop"
_MAX_KEYS_KEPT = 24
_FINE_TUNING = re.compile(r"(?<![a-z])(?:sft|dpo|fine.?tun)", re.IGNORECASE)


class Loop(Struct, omit_defaults=True):
    main: str | None = None
    """The kind that sets the steps, unless a known trainer does."""
    unit: str = STEP
    key: str = ""
    total: int | None = None
    is_telling: bool = False
    counts_from_zero: bool = False
    epochs: EpochCounter = field(default_factory=EpochCounter)
    has_laps: bool = False
    first_epoch_ended_at: int | None = None
    """How many steps had been logged when the first epoch gave its results."""
    arm: str = ""
    """The fold, seed or trial that was named last."""
    trained_arm: str = ""
    has_validated: bool = False
    time_units: dict[str, str] = {}

    def has_steps(self, log: Log) -> bool:
        return self.main is not None or log.memory.claimed_by is not None

    def is_near(self, position: Position, meaning: Meaning, log: Log, slack: int = 1) -> bool:
        """Whether a row keeps step with the main loop."""
        memory = log.memory
        if memory.last_step is None or position.unit != self.unit:
            return False
        if meaning.split and (position.is_within_epoch or position.total not in (None, self.total)):
            return False
        return -1 <= (self.epochs.step_of(position) - memory.last_step) / (slack * memory.stride) <= 2

    def counter_for(self, kind: Kind, key: str, meaning: Meaning, log: Log) -> str | None:
        """The axis of a kind whose `key` rises; None for a validation that counts its own batches."""
        positions = kind.positions(key)
        last, is_in_between = positions[-1], kind.logged_before == log.memory.logged
        is_next = is_in_between and last.unit == self.unit and not meaning.split and meaning.is_telling
        if key == NUMBERED:
            return RECORD
        if self.main and is_next and not kind.waiting[-1].row.is_bar and meaning.counters:
            # A loop that starts when the last one has stopped is the next training.
            has_ended = not log.memory.is_training or any(map(_FINE_TUNING.search, meaning.metrics))
            has_ended |= not (self.is_telling or self.is_near(last, meaning, log))  # It prepared the data.
            if not set(meaning.metrics).isdisjoint(log.memory.keys):
                self.main = None if not self.is_near(last, meaning, log) or has_ended else self.main
            elif has_ended and any("loss" in name.lower() for name in meaning.metrics):
                log.emit(Restarted(is_new_training=True))
                self.main = None
        if self.has_steps(log) and self.is_near(last, meaning, log):
            return OPTIMIZER
        if meaning.split and last.unit == STEP and key != NEIGHBOUR:
            stride = last.count - positions[max(len(positions) - 2, 0)].count
            has_own_total = last.total and (last.total != self.total if self.main else stride == 1)
            if last.is_within_epoch or has_own_total:
                return None
            if self.has_steps(log) and (is_in_between or last.count > (log.memory.last_step or last.count)):
                return None
        if not self.has_steps(log):
            if not meaning.split:
                self._begin(kind, key, positions, meaning, log)
            return OPTIMIZER
        if meaning.split and last.unit == self.unit and (log.memory.last_step is not None or self.main):
            return OPTIMIZER
        return self.own_counter(last, meaning)

    def own_counter(self, position: Position, meaning: Meaning) -> str:
        return position.unit if position.unit != self.unit else f"{meaning.metrics[0][:40]} {position.unit}"

    def _begin(self, kind: Kind, key: str, positions: list[Position], meaning: Meaning, log: Log) -> None:
        first, memory = positions[0], log.memory
        stride = min((each.count - first.count for each in positions if each.count > first.count), default=1)
        self.main, self.key, self.unit, self.is_telling = meaning.name, key, first.unit, meaning.is_telling
        self.total, self.counts_from_zero, self.has_laps = (
            first.total,
            first.count == 0 and stride == 1,
            False,
        )
        self.epochs = EpochCounter.at(first, stride, log.resume_step)
        if len(positions) > 1 and opens_late_epoch(*positions[:2]) and not self.epochs.offset:
            self.epochs.place_by_length(positions)
            if positions[-1].epoch == first.epoch:
                doubt = f"Steps are counted from the start of epoch {first.epoch}: its length is not known."
                log.emit(Problem(kind.waiting[-1].row.line, doubt))
        memory.stride = stride

    def emit(self, kind: Kind, seen: Seen, meaning: Meaning, log: Log) -> None:
        row, key = seen.row, kind.key or NUMBERED
        if (position := seen.position(key, meaning)) is None:
            kind.unread += 1
            return
        last, is_main = kind.last, meaning.name == self.main and not log.memory.claimed_by
        source = "progress bar" if row.is_bar else "logged" if position.unit == STEP else position.unit
        if is_borrowed(key):
            source = RECORD_NUMBER if key == NUMBERED else LATEST_STEP if key == NEIGHBOUR else source
            position = Position(last.count + 1 if last else 1) if key == NUMBERED else position
        elif row.units and last and row.units.get(key, " ")[-1] in MULTIPLES:
            expected, half = last.count + log.memory.stride, precision_of(row.units[key]) / 2
            if position.count - half <= expected < position.count + 2 * half:
                position.count = expected
        if position.total and position.epoch is None and not is_borrowed(key):
            self._count_laps(position, last, is_main, log)
        if row.is_redrawn and last and position.order == last.order:
            return
        kind.last, step = position, position.count
        if is_main:
            self._follow_the_arm(position, log)
            step = self.epochs.advance(position)
            if self.epochs.restarts and position.epoch is not None and not row.is_bar:
                source = ACROSS_EPOCHS
        elif kind.counter == OPTIMIZER:
            has_risen = last is not None and position.order > last.order and not is_borrowed(key)
            is_counting = has_risen and log.memory.is_training and not meaning.split and self.has_steps(log)
            if is_counting and not self.is_near(position, meaning, log, slack=5):
                kind.counter = self.own_counter(position, meaning)  # It only seemed to keep step.
            else:
                step = self.epochs.step_of(position)
        if kind.counter != OPTIMIZER and position.epoch is not None and position.unit == STEP:
            kind.epochs = kind.epochs or EpochCounter.at(position)
            step = kind.epochs.advance(position)
        metrics = self._metrics(kind, seen, meaning, is_main, log)
        if record := log.build(row.line, NAME, min(step, 10**15), metrics, is_validation=bool(meaning.split)):
            record.counter, record.step_source = kind.counter, source
            record.time, record.estimated_time = row.time, seen.estimated_time
            record.time_units = self.time_units if row.units else None
            total = position.total if is_main and position.epoch is None and not row.is_bar else None
            tells_total = total and log.is_new_total(total, step)
            log.emit(record, sets_pace=is_main)
            if is_main:
                self.total = position.total
            if tells_total:
                log.emit(Plan(total))
            if self.counts_from_zero and step + 1 == total:
                log.emit(Ended("completed", f"It logged step {step} of {total}, counting from 0."))

    def _metrics(self, kind: Kind, seen: Seen, meaning: Meaning, is_main: bool, log: Log) -> dict[str, float]:
        metrics = seen.row.numbers.copy()
        for name in (*meaning.unmeasured, kind.key or ""):
            metrics.pop(name, None)
        if meaning.epoch_key and meaning.epoch_key != kind.key:
            metrics.pop(meaning.epoch_key, None)
            if not seen.row.is_bar:
                metrics = {meaning.epoch_name: seen.row.numbers[meaning.epoch_key], **metrics}
        elif is_main and kind.key == HEADING and seen.heading and seen.heading.epoch is not None:
            metrics = {words.EPOCH: seen.heading.epoch, **metrics}
        for name, unit in seen.row.units.items():
            # After `980ms`, `1.02s` is 1020.
            if unit in SECONDS and name in metrics:
                if name not in self.time_units and len(self.time_units) < _MAX_KEYS_KEPT:
                    self.time_units = {name: unit} | self.time_units
                metrics[name] *= SECONDS[unit] / SECONDS[self.time_units.get(name, unit)]
        if meaning.split:
            self.has_validated |= meaning.split == words.VALIDATION
            return named_as_test(metrics) if meaning.split == words.TEST and self.has_validated else metrics
        if is_main:
            return metrics
        taken = log.memory.keys
        if kind.counter == OPTIMIZER and log.memory.claimed_by and (label := seen.row.label):
            return {f"{label}/{name}" if name in taken else name: it for name, it in metrics.items()}
        if seen.row.is_bar and self.unit == STEP:
            # Lines are more exact than the bar beside them.
            return {name: it for name, it in metrics.items() if name not in taken}
        if kind.counter == OPTIMIZER:
            return metrics
        # One name cannot run along two counters.
        return {f"{kind.counter}/{name}" if name in taken else name: it for name, it in metrics.items()}

    def _count_laps(self, position: Position, last: Position | None, is_main: bool, log: Log) -> None:
        """Give an epoch to a count that starts again, if its wording or an epoch's results explain that."""
        is_new_lap = last is not None and position.count < last.count > 0.6 * (position.total or 0)
        if is_main and is_new_lap and self.first_epoch_ended_at == log.memory.logged:
            self.has_laps = True
        if position.unit == STEP and (position.goes_in_laps or (is_main and self.has_laps)):
            position.epoch = ((last and last.epoch) or 1) + is_new_lap
            if is_main and self.epochs.epoch is None:
                self.epochs.epoch, self.epochs.restarts = 1, True

    def _follow_the_arm(self, position: Position, log: Log) -> None:
        """A count that starts over under another fold or seed is another training, not a restart."""
        if self.trained_arm != self.arm:
            is_low = (position.epoch or 0) <= 1 and position.count <= log.memory.stride
            if is_low and self.trained_arm and log.memory.stride < (log.memory.last_step or 0):
                log.emit(Restarted(is_new_training=True))
            self.trained_arm = self.arm


def precision_of(unit: str) -> float:
    """What a count that is printed with `K`, or with `0.1K` if it has a decimal, is rounded to."""
    return MULTIPLES[unit[-1]] * float(unit[:-1] or 1)


def restore_rounded_counts(kind: Kind, key: str, resume_step: int | None, *, must: bool) -> bool:
    """Make `20K 20K 21K` exact, if only one usual interval would print so. False means: wait for more."""
    units = [each.row.units.get(key, " ") for each in kind.waiting[:2]]
    if is_borrowed(key) or key[0] == UNNAMED or units[-1][-1] not in MULTIPLES:
        return True
    shown = [each.row.numbers.get(key, -1) for each in kind.waiting]
    fitting = unrounded(shown, precision_of(units[-1])) if all(map(is_step, shown)) else []
    fitting = [it for it in fitting if it.start - it.step == resume_step] or fitting
    if len(fitting) == 1:
        for each, step in zip(kind.waiting, fitting[0], strict=True):
            each.row.numbers[key] = step
            each.row.units.pop(key, None)
    return len(fitting) < 2 or must
