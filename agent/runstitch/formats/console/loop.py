"""Puts the rows of believed kinds on their axes. The first kind that is believed sets the job's steps."""

import re
from itertools import pairwise

from msgspec import Struct, field

from runstitch.formats import events
from runstitch.formats import vocabulary as words
from runstitch.formats.console.kinds import Kind
from runstitch.formats.console.log import Log
from runstitch.formats.console.numbers import SECONDS
from runstitch.formats.console.row import BAR_COUNT, BORROWED, HEADING, NEIGHBOUR, NUMBERED, UNNAMED, Row
from runstitch.formats.counting import named_as_test
from runstitch.formats.epochs import EpochCounter, Position, opens_late_epoch
from runstitch.formats.events import OPTIMIZER, Ended, Plan, Problem, Restarted
from runstitch.formats.vocabulary import STEP

NAME = "loop"
_MAX_TIME_UNITS = 24
_FINE_TUNING = re.compile(r"(?<![a-z])(?:sft|dpo|fine.?tun)", re.IGNORECASE)
_SOURCES = {NUMBERED: events.RECORD_NUMBER, NEIGHBOUR: events.LATEST_STEP}


class Loop(Struct, omit_defaults=True):
    main: str = ""
    """The kind that sets the steps, unless a known trainer does. The next five fields are about it."""
    key: str = ""
    first: Position = field(default_factory=lambda: Position(0))
    total: int | None = None
    names_results: bool = False
    epochs: EpochCounter = field(default_factory=EpochCounter)
    first_epoch_ended_at: int | None = None
    """How many steps had been logged when the first epoch gave its results."""
    arm: str = ""
    """The fold, seed or trial that was named last."""
    trained_arm: str = ""
    has_validated: bool = False
    time_units: dict[str, str] = {}

    def has_steps(self, log: Log) -> bool:
        return bool(self.main or log.memory.claimed_by)

    def shared_counter(self, row: Row, log: Log) -> str | None:
        """The field by which a row keeps step with the main loop, for which one row is proof enough."""
        meaning = row.meaning
        key = next(iter(meaning.counters), self.key)
        if key not in row.numbers or key == BAR_COUNT or not (position := row.position(key)):
            return None
        is_anonymous = key[0] == UNNAMED and key != self.key and not meaning.split
        may_be_chance = meaning.may_be_settings and (position.count <= 10 or log.memory.last_step is None)
        return key if not (is_anonymous or may_be_chance) and self._keeps_step(position, row, log) else None

    def _keeps_step(self, position: Position, row: Row, log: Log, slack: int = 1) -> bool:
        first, last_step, stride = self.first, log.memory.last_step, log.memory.stride
        if position.unit != first.unit or not self.has_steps(log):
            return False
        if last_step is None:
            is_alike = position.epoch in (None, first.epoch) and position.total in (None, first.total)
            is_at_start = 0 <= first.count - position.count <= stride and not position.is_within_epoch
            return bool(self.main) and is_alike and is_at_start
        if row.meaning.split and (position.is_within_epoch or position.total not in (None, self.total)):
            return False
        return -1 <= (self.epochs.step_of(position) - last_step) / (slack * stride) <= 2

    def counter_for(self, kind: Kind, key: str, log: Log) -> str | None:
        """The axis of a kind whose `key` rises; None for a validation that counts its own batches."""
        if key == NUMBERED:
            return events.RECORD
        row, positions, memory = kind.waiting[-1], kind.positions(key), log.memory
        last, is_in_between = positions[-1], kind.logged_before == memory.logged
        if self.main and is_in_between and self._is_next_training(row, last, log):
            self.main = ""
        # A validation that goes through batches of its own has no training between them.
        follows_step = kind.waiting[-2:][0].line < memory.last_line and last.total in (None, self.total)
        is_at_step = last.unit == self.first.unit and self.epochs.step_of(last) == memory.last_step
        if self._keeps_step(last, row, log) or (follows_step and is_at_step):
            return OPTIMIZER
        if self._has_batches_for_epochs(kind, key, log):
            return None
        if not row.meaning.split:
            if self.has_steps(log):
                return self._own_counter(last, row)
            self._begin(row, key, positions, log)
            return OPTIMIZER
        if last.unit == STEP and key != NEIGHBOUR:
            stride = last.count - positions[-2:][0].count
            is_of_batches = stride == 1 or key[0] == UNNAMED
            has_own_total = last.total and (last.total != self.total if self.main else is_of_batches)
            is_off_the_steps = is_in_between or last.count > (memory.last_step or last.count)
            if (
                last.is_within_epoch
                or last.goes_in_laps
                or has_own_total
                or (self.has_steps(log) and is_off_the_steps)
            ):
                return None
        is_on_the_steps = last.unit == self.first.unit and (self.main or memory.last_step is not None)
        return OPTIMIZER if is_on_the_steps or not self.has_steps(log) else self._own_counter(last, row)

    def _has_batches_for_epochs(self, kind: Kind, key: str, log: Log) -> bool:
        """A test may print `Epoch: [11/79]` through the statement that gave `Epoch: [3][11/704]`."""
        row, stride = kind.waiting[-1], log.memory.stride
        is_alike = key in row.totals and self.first.total and set(row.meaning.metrics) & set(log.memory.keys)
        if not is_alike or words.unit_of(key) != words.EPOCH or self.epochs.epoch is None:
            return False
        neighbours = ((a, b) for a, b in pairwise(kind.waiting) if b.line == a.line + 1)
        return any(b.numbers.get(key, 0) - a.numbers.get(key, 0) == stride > 1 for a, b in neighbours)

    def _is_next_training(self, row: Row, last: Position, log: Log) -> bool:
        """Whether a loop that starts when the main one has gone quiet takes its place."""
        meaning = row.meaning
        is_loop = meaning.names_results and meaning.counters and not (meaning.split or row.is_bar)
        if not is_loop or last.unit != self.first.unit:
            return False
        keeps_step = self._keeps_step(last, row, log)
        has_ended = not log.memory.is_training or any(map(_FINE_TUNING.search, meaning.metrics))
        if not set(meaning.metrics).isdisjoint(log.memory.keys):
            return has_ended or not keeps_step
        only_prepared_data = not (self.names_results or keeps_step)
        if is_new := (has_ended or only_prepared_data) and any(map(words.is_loss_key, meaning.metrics)):
            log.emit(Restarted(is_new_training=True))
        return is_new

    def _own_counter(self, position: Position, row: Row) -> str:
        unit = position.unit
        return f"{row.meaning.metrics[0][:40]} {unit}" if unit == self.first.unit else unit

    def _begin(self, row: Row, key: str, positions: list[Position], log: Log) -> None:
        first = positions[0]
        self.main, self.names_results = row.meaning.kind, row.meaning.names_results
        self.key, self.first, self.total = key, first, first.total
        # With one row and no resume, nothing says that it is not the first of its training.
        unknown = 1 if log.resume_step or len(positions) > 1 else max(first.count, 1)
        strides = [each.count - first.count for each in positions if each.count > first.count]
        log.memory.stride = min(strides, default=unknown)
        first.is_from_zero |= first.epoch == log.memory.epochs_done
        self.epochs = EpochCounter.at(first, log.memory.stride, log.resume_step)
        if opens_late_epoch(positions) and not self.epochs.offset:
            self.epochs.place_by_length(positions)
            if positions[-1].epoch == first.epoch:
                doubt = f"Steps are counted from the start of epoch {first.epoch}: its length is not known."
                log.emit(Problem(row.line, doubt))

    def emit(self, kind: Kind, row: Row, log: Log) -> None:
        last, is_main = kind.last, row.meaning.kind == self.main and not log.memory.claimed_by
        if (position := self._position(kind, row, log, is_main=is_main)) is None:
            kind.unread += 1
            return
        if row.is_redrawn and last and position.order == last.order:
            return
        source = "progress bar" if row.is_bar else "logged" if position.unit == STEP else position.unit
        source = _SOURCES.get(kind.key, source)
        if is_main:
            step, self.total = self._main_step(position, log), position.total
            if self.epochs.restarts and position.epoch is not None and not row.is_bar:
                source = events.ACROSS_EPOCHS
        else:
            step = self._side_step(kind, row, position, log)
        kind.last, metrics = position, self._metrics(kind, row, is_main=is_main)
        if not is_main:
            metrics = self._named_apart(metrics, kind, row, log)
        record = log.build(row.line, NAME, min(step, 10**15), metrics, is_validation=bool(row.meaning.split))
        if record is None:
            return
        record.counter, record.step_source = kind.counter, source
        record.time, record.estimated_time = row.time, row.estimated_time
        record.time_units = self.time_units if row.time_units else None
        total = position.total if is_main and position.epoch is None and not row.is_bar else None
        tells_total = total and log.is_new_total(total, step)
        log.emit(record, sets_pace=is_main)
        if tells_total:
            log.emit(Plan(total))
        if self.first.count == 0 and log.memory.stride == 1 and step + 1 == total:
            log.emit(Ended("completed", f"It logged step {step} of {total}, counting from 0."))

    def _position(self, kind: Kind, row: Row, log: Log, *, is_main: bool) -> Position | None:
        """Where a row stands, given the rows of its kind before it."""
        last = kind.last or Position(0)
        if kind.key == NUMBERED:
            return Position(last.count + 1)
        if (position := row.position(kind.key)) is None or kind.key in BORROWED:
            return position
        has_ended_epoch = row.heading and position.epoch == last.epoch and last.count == last.total
        if has_ended_epoch and (position.total or last.count) < last.count:
            return None  # A shorter count under the same heading goes through the validation's batches.
        has_other_total = last.total and position.total not in (None, last.total) and log.memory.is_training
        is_same_epoch = last.epoch is not None and position.epoch == last.epoch
        if has_other_total and is_same_epoch and position.count > log.memory.stride:
            return None  # So does one that breaks into an epoch with a total of its own.
        expected, precision = last.count + log.memory.stride, row.rounded_to.get(kind.key, 0)
        if kind.last and position.count - precision / 2 <= expected < position.count + precision:
            position.count = expected
        if position.total and position.epoch is None and position.unit == STEP:
            # A count that starts again is in its next epoch, if its wording or an epoch's results say so.
            starts_again = position.count < last.count > 0.6 * position.total
            follows_results = is_main and starts_again and self.first_epoch_ended_at == log.memory.logged
            if position.goes_in_laps or follows_results or (is_main and last.epoch):
                position.epoch = (last.epoch or 1) + starts_again
                if is_main and self.epochs.epoch is None:
                    self.epochs.epoch, self.epochs.restarts = 1, True
        return position

    def _main_step(self, position: Position, log: Log) -> int:
        memory = log.memory
        if self.trained_arm != self.arm:
            # A count that starts over under another fold or seed is another training, not a restart.
            is_low = (position.epoch or 0) <= 1 and position.count <= memory.stride
            if is_low and self.trained_arm and memory.stride < (memory.last_step or 0):
                log.emit(Restarted(is_new_training=True))
            self.trained_arm = self.arm
        self.epochs.stride = memory.stride  # It has not seen the lines that were read in bulk.
        return self.epochs.advance(position)

    def _side_step(self, kind: Kind, row: Row, position: Position, log: Log) -> int:
        if kind.counter == OPTIMIZER:
            has_risen = kind.last and position.order > kind.last.order and kind.key not in BORROWED
            is_counting = has_risen and log.memory.is_training and not row.meaning.split
            if not (is_counting and self.has_steps(log)) or self._keeps_step(position, row, log, slack=5):
                return self.epochs.step_of(position)
            kind.counter = self._own_counter(position, row)  # It only seemed to keep step.
        if position.epoch is None:
            return position.count
        kind.epochs = kind.epochs or EpochCounter.at(position)
        return kind.epochs.advance(position)

    def _metrics(self, kind: Kind, row: Row, *, is_main: bool) -> dict[str, float]:
        metrics: dict[str, float] = {}
        if (outer := row.meaning.epoch_key) and outer != kind.key:
            if not row.is_bar:
                metrics[outer if "/" in outer or "_" in outer else words.unit_of(outer)] = row.numbers[outer]
        elif is_main and kind.key == HEADING and row.heading and row.heading.epoch is not None:
            metrics[words.EPOCH] = row.heading.epoch
        metrics |= {key: row.numbers[key] for key in row.meaning.recorded if key != kind.key}
        for key, unit in row.time_units.items():
            if key in metrics:
                if key not in self.time_units and len(self.time_units) < _MAX_TIME_UNITS:
                    self.time_units = {key: unit} | self.time_units
                metrics[key] *= SECONDS[unit] / SECONDS[self.time_units.get(key, unit)]  # `980ms`, `1.02s`
        return metrics

    def _named_apart(self, metrics: dict[str, float], kind: Kind, row: Row, log: Log) -> dict[str, float]:
        """Keep another kind's metrics from running into those of the main one."""
        if split := row.meaning.split:
            self.has_validated |= split == words.VALIDATION
            return named_as_test(metrics) if split == words.TEST and self.has_validated else metrics
        is_labelled = log.memory.claimed_by or kind.key in BORROWED  # `Averaged stats: loss 0.3`
        taken, prefix = log.memory.keys, kind.counter or (row.label if is_labelled else "")
        if row.is_bar and self.first.unit == STEP:  # Lines are more exact than the bar beside them.
            return {key: value for key, value in metrics.items() if key not in taken}
        return {f"{prefix}/{key}" if prefix and key in taken else key: it for key, it in metrics.items()}
