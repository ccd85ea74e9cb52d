"""Finds curves by their shape, in the lines that no format claims.

`syntax` gives rows. Here each learns what stands around it; `believing` decides which kinds are curves.
"""

import re

from msgspec import field

from runstitch.formats import vocabulary as words
from runstitch.formats.console.believing import Kinds
from runstitch.formats.console.kinds import (
    RECENT_ROWS,
    Kind,
    Meaning,
    Seen,
    is_borrowed,
)
from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Listener
from runstitch.formats.console.log import Log, Memory
from runstitch.formats.console.loop import NAME
from runstitch.formats.console.pairs import UNNAMED, Row
from runstitch.formats.console.syntax import Syntax
from runstitch.formats.epochs import Position
from runstitch.formats.events import OPTIMIZER
from runstitch.formats.vocabulary import STEP

_NEIGHBOURING_LINES = 4
_LINES_UNDER_A_STEP = 200
_LABEL = f"{UNNAMED}0"
_CENTRED = 8
"""A heading that is indented less belongs to a quotation, and heads only what is indented too."""
_ARM = re.compile(r"\b(?:fold|seed|trial)[ :=#]{1,3}\d+")


class Shapes(Listener):
    name = NAME
    markers = words.markers("result_markers")

    syntax: Syntax = field(default_factory=Syntax)
    kinds: Kinds = field(default_factory=Kinds)
    followed: tuple[int, int] | None = None
    """The number and length of the line that a block took. Other listeners may want it too."""
    redrawn: Seen | None = None
    """A bar, until its count moves on: the last redraw is the one that is up to date."""
    heading: Position | None = None
    heading_line: int = 0
    is_heading_indented: bool = False
    is_below_heading: bool = False
    latest: Position | None = None
    latest_line: int = 0
    """Where the last row with a counter ended, or the last of its neighbours."""
    unplaced: list[Seen] = field(default_factory=list)
    """Rows that the next line with a counter may claim."""
    last_label: int | None = -1
    """None once the labels in front of lines are known to be ranks."""

    @classmethod
    def markers_for(cls, memory: Memory) -> tuple[str, ...]:
        if memory.claimed_by:
            return cls.markers
        fractions = tuple(f".{digit}" for digit in range(10))
        return (*cls.markers, *fractions, *words.markers("other_markers"), "{\n")

    @property
    def is_open(self) -> bool:
        return self.syntax.block is not None or bool(self.unplaced) or self.is_below_heading

    def follow(self, line: Line, log: Log) -> bool:
        self._follow_the_trainer(log)
        if self.is_below_heading:
            self.is_below_heading = False
            self.syntax.open_yaml(line)
        row, belongs = self.syntax.follow(line)
        if row:
            self._take(row, line, log)
        if self.unplaced and line.number > self.unplaced[-1].row.last_line + _NEIGHBOURING_LINES:
            self._place_earlier_rows(None, log)
        self.followed = (line.number, len(line.text)) if belongs else None
        return belongs and line.text.endswith(":")  # It is no section of a configuration.

    def read(self, line: Line, log: Log) -> bool:
        if self.followed == (line.number, len(line.text)):
            return False
        opening = line.text[:120].lower()
        if arm := ("fold" in opening or "seed" in opening or "trial" in opening) and _ARM.search(opening):
            self.kinds.loop.arm = arm[0]
        row = self.syntax.read(line)
        log.ignored = None if arm or (self.syntax.title and self.syntax.title[0] == line.number) else line
        if row is None:
            return False
        if log.memory.claimed_by:
            self._follow_the_trainer(log)
        elif line.may_be_numbered and self._is_numbered(row, int(line.label)):
            row.numbers, line = {_LABEL: int(line.label), **row.numbers}, Line(line.number, line.text)
        is_read = self._take(row, line, log)
        log.memory.last_tail = len(line.text) - line.text.rfind(".") - 1
        if is_read and row.is_cut:
            log.problem(line, NAME, "other output cuts a value short")
        return is_read

    def _is_numbered(self, row: Row, label: int) -> bool:
        """Whether `100: loss 0.3` is step 100. A rank comes again, or has a step of its own."""
        if self.last_label is None or not Seen(row).meaning.is_telling:
            return False
        is_rank = Seen(row).meaning.counters or (label <= self.last_label and self.kinds.loop.key != _LABEL)
        self.last_label = None if is_rank else label
        return not is_rank

    def repeats(self) -> bool:
        kind = self.kinds.by_name.get(self.kinds.loop.main or "")
        if kind is None or not kind.key or is_borrowed(kind.key):
            return False
        return bool(kind.last and kind.last.count == (self.latest and self.latest.count) and not self.redrawn)

    def skip(self, steps: int) -> None:
        if last := self.kinds.by_name[self.kinds.loop.main or ""].last:
            last.count, self.kinds.loop.epochs.count = (
                last.count + steps,
                self.kinds.loop.epochs.count + steps,
            )

    def _take(self, row: Row, line: Line, log: Log) -> bool:
        if self.kinds.prefixes:
            self.kinds.qualify(row)
        seen = Seen(row, estimated_time=None if row.time else log.time_near(line))
        meaning = seen.meaning
        may_tell = meaning.is_telling or meaning.is_trained or meaning.counters or meaning.split
        if may_tell or row.is_opaque or row.is_terse or _opens_with_a_counter(row):
            log.ignored = None
        if row.is_opaque or (log.memory.claimed_by and (row.is_bar or not meaning.is_telling)):
            is_telling = meaning.is_telling or words.is_result_key(row.label)
            if row.is_opaque or (meaning.is_telling and not meaning.split and not log.is_bystander(line)):
                self.kinds.count_unreadable(row, line, row.label, names_results=is_telling)
            return False
        if not meaning.metrics:
            self._take_heading(seen, meaning, line, log)
            return False
        opens_epoch = meaning.counters[:1] == (meaning.epoch_key,) and not (meaning.split or row.label)
        if opens_epoch and all(map(words.is_schedule_key, meaning.metrics)):  # `Epoch 3/90, lr 0.1`
            self._take_heading(Seen(row), meaning, line, log)
        if self.heading and (self.heading.unit != STEP or row.line - self.heading_line < _LINES_UNDER_A_STEP):
            seen.heading = None if self.is_heading_indented > row.is_indented else self.heading
        if not (meaning.is_telling or row.is_terse):
            self._take_mention(seen, meaning, line, log)
            return False
        kind = self.kinds.named(meaning.name, row)
        if kind.key is None:
            self.kinds.count_unread(kind, row, line)
        count = row.numbers.get(meaning.counters[0], 0) if meaning.counters else row.line
        if log.is_echo(line, meaning.name, count):
            return True
        if self.redrawn and not (row.is_redrawn and _counts(self.redrawn) == _counts(seen)):
            self._flush_redrawn(log)
        if row.is_redrawn:
            self.redrawn = seen
            return False
        return self._place(seen, kind, meaning, log)

    def _flush_redrawn(self, log: Log) -> None:
        if seen := self.redrawn:
            self.redrawn = None
            self._place(seen, self.kinds.named(seen.meaning.name, seen.row), seen.meaning, log)

    def _take_heading(self, seen: Seen, meaning: Meaning, line: Line, log: Log) -> None:
        row = seen.row
        if not meaning.counters or not all(map(words.is_heading_word, row.label.split())):
            self._take_mention(seen, meaning, line, log)
            return
        seen.heading = self.heading
        position = seen.position(meaning.counters[0], meaning)
        if position and meaning.split and position.unit == STEP and position.total:
            return  # a validation's own batches
        if position and not line.is_repeat and not log.is_echo(line, "heading", position.count):
            self._flush_redrawn(log)
            self._stand_at(
                position, row.last_line, log, is_first=not self.heading or self.heading == position
            )
            self.heading, self.heading_line, self.is_heading_indented = position, row.line, row.is_indented
            self.is_below_heading = position.unit == STEP
            self.is_heading_indented &= len(line.text) - len(line.text.lstrip()) < _CENTRED

    def _take_mention(self, seen: Seen, meaning: Meaning, line: Line, log: Log) -> None:
        """A wordy line is no curve, but may lend its step to results. `Step 2: GRPO` says too little."""
        row = seen.row
        has_hint = meaning.split or _opens_with_a_counter(row)
        if meaning.is_trained or (has_hint and any(value % 1 for value in row.numbers.values())):
            self.kinds.count_unreadable(row, line, meaning.name, names_results=False)
        if (
            meaning.counters
            and len(row.numbers) > 1
            and (not self.kinds.loop.main or is_borrowed(self.kinds.loop.key))
        ):
            position = seen.position(meaning.counters[0], meaning)
            if position and not meaning.split and not log.memory.claimed_by:
                self._stand_at(position, row.last_line, log, is_first=self.latest is None)

    def _follow_the_trainer(self, log: Log) -> None:
        memory = log.memory
        if memory.claimed_by and memory.last_step is not None and memory.last_line > self.latest_line:
            self._stand_at(Position(memory.last_step), memory.last_line, log, is_first=memory.logged == 1)

    def _stand_at(self, position: Position, line: int, log: Log, *, is_first: bool) -> None:
        """Rows that come before the first of the steps come before theirs."""
        if self.unplaced:
            self._place_earlier_rows(position, log, is_first=is_first)
        self.latest, self.latest_line = position, line

    def _place_earlier_rows(self, position: Position | None, log: Log, *, is_first: bool = False) -> None:
        unplaced, self.unplaced = self.unplaced, []
        is_ahead = is_first and any(not each.meaning.split for each in unplaced)
        for seen in unplaced:
            kind = self.kinds.named(seen.meaning.name, seen.row)
            kind.is_ahead |= is_ahead and kind.key is None
            seen.neighbour = position if kind.is_ahead else None
            self.kinds.add(seen, kind, seen.meaning, log)

    def _place(self, seen: Seen, kind: Kind, meaning: Meaning, log: Log) -> bool:
        """Tell a row what stands around it, and the next rows where it stands."""
        row = seen.row
        key = kind.key or (meaning.counters[0] if meaning.counters else None)
        if key is None and self.kinds.loop.key in row.numbers:
            key = self.kinds.loop.key
        if key and not is_borrowed(key) and (own := seen.position(key, meaning)):
            if own.unit == words.EPOCH:
                is_first = own.count <= 1 and own.total != 1
                self.kinds.loop.first_epoch_ended_at = log.memory.logged if is_first else None
            is_aside = own.unit == STEP and (meaning.split or row.is_bar or kind.counter != OPTIMIZER)
            if not is_aside or meaning.name == self.kinds.loop.main:
                self._stand_at(own, row.last_line, log, is_first=not (kind.waiting or kind.key))
            if kind.key or meaning.counters:
                return self.kinds.add(seen, kind, meaning, log)
        is_close = self.latest is not None and row.line - self.latest_line <= _NEIGHBOURING_LINES
        if is_close and not kind.is_ahead and self.is_heading_indented <= row.is_indented:
            seen.neighbour, self.latest_line = self.latest, row.last_line
        elif meaning.split and not kind.is_ahead and log.memory.last_step is not None:
            seen.neighbour = Position(log.memory.last_step, unit=self.kinds.loop.unit)
        elif (kind.is_ahead or not seen.heading) and meaning.is_telling and len(self.unplaced) < RECENT_ROWS:
            self.unplaced.append(seen)
            return False
        if log.memory.claimed_by and seen.neighbour is None:
            seen.heading = None  # Generated text has headings too.
        return self.kinds.add(seen, kind, meaning, log)

    def close(self, log: Log) -> None:
        self._follow_the_trainer(log)
        if block := self.syntax.block:
            row = self.syntax.close()
            if row:
                self._take(row, block.first, log)
        self._flush_redrawn(log)
        self._place_earlier_rows(None, log)
        self.kinds.close(log)


def _opens_with_a_counter(row: Row) -> bool:
    return words.counter_of(row.label.partition(" ")[0]) is not None


def _counts(seen: Seen) -> tuple[object, ...]:
    return seen.heading, *(seen.row.numbers[key] for key in seen.meaning.counters[:2])
