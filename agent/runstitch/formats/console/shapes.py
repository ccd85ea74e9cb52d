"""Finds curves by their shape, in the lines that no format claims.

`syntax` gives rows. Here each learns what stands around it; `believing` decides which kinds are curves.
"""

import re
from collections.abc import Callable

from msgspec import field
from msgspec.structs import replace

from runstitch.formats import vocabulary as words
from runstitch.formats.console.believing import Kinds
from runstitch.formats.console.kinds import RECENT_ROWS
from runstitch.formats.console.leftovers import leftover
from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Listener
from runstitch.formats.console.log import Log, Memory
from runstitch.formats.console.loop import NAME
from runstitch.formats.console.row import BORROWED, UNNAMED, Row
from runstitch.formats.console.syntax import Syntax
from runstitch.formats.epochs import Position
from runstitch.formats.events import OPTIMIZER
from runstitch.formats.vocabulary import STEP

_NEIGHBOURING_LINES = 4
_LINES_UNDER_A_STEP = 200
_LABEL = f"{UNNAMED}0"
_CENTRED = " " * 8
"""A heading that is indented less belongs to a quotation, and heads only what is indented too."""
_WHOLE_NUMBERS = re.compile(r"[-\d\s|,+=]*+")
_ARM = re.compile(r"(?:fold|seed|trial)(?<!\wfold)(?<!\wseed)(?<!\wtrial)[ :=#]{1,3}\d+")


class Shapes(Listener):
    name = NAME
    markers = words.markers("result_markers")

    syntax: Syntax = field(default_factory=Syntax)
    kinds: Kinds = field(default_factory=Kinds)
    redrawn: Row | None = None
    """A bar, until its count moves on: the last redraw is the one that is up to date."""
    heading: Position | None = None
    heading_line: int = 0
    is_heading_quoted: bool = False
    latest: Position | None = None
    latest_line: int = 0
    """Where the last row with a counter ended, or the last of its neighbours."""
    unplaced: list[Row] = field(default_factory=list)
    """Rows that the next line with a counter may claim."""
    last_label: int | None = -1
    """None once the labels in front of lines are known to be ranks."""

    @classmethod
    def markers_for(cls, memory: Memory) -> tuple[str, ...]:
        if memory.claimed_by:
            return cls.markers
        return (*cls.markers, *(f".{digit}" for digit in range(10)), *words.markers("other_markers"), "{\n")

    @property
    def is_open(self) -> bool:
        return bool(
            self.syntax.block or self.syntax.is_below_step or self.syntax.awaited_lines or self.unplaced
        )

    def follow(self, line: Line, log: Log) -> bool:
        self._follow_the_trainer(log)
        if self.syntax.is_ended_by(line):
            self._take_block(log)
        if self.syntax.awaited_lines and _WHOLE_NUMBERS.fullmatch(line.text):
            self.read(line, log)
        elif self.syntax.awaited_lines:
            self.syntax.awaited_lines -= 1
        if self.unplaced and line.number > self.unplaced[-1].last_line + _NEIGHBOURING_LINES:
            due = self.latest and replace(self.latest, count=self.latest.count + log.memory.stride)
            self._place_earlier_rows(due if log.memory.is_training else None, log)
        # Other listeners may want the line too, but it is no section of a configuration.
        return line.is_in_block and line.text.endswith(":")

    def read(self, line: Line, log: Log) -> bool:
        if line.is_in_block:
            return False
        if arm := _ARM.search(line.text[:120].lower()):
            self.kinds.loop.arm = arm[0]
        row, left = self.syntax.read(line), None
        if line.is_echo:
            return False
        may_be_curve = row and (row.meaning.names_results or row.is_terse)
        is_listable = not (self.syntax.block or (row and may_be_curve and row.meaning.metrics))
        if is_listable and (left := leftover(line, log, needs_result=self.kinds.loop.has_steps(log))):
            self.kinds.named(f"?{left[0].label}").count_unread(left[0], line, names_results=left[1])
        if line.may_be_numbered and self.last_label == -1 and not (row and row.meaning.names_results):
            self.last_label = None  # It stands before any line, as a rank does.
        if row is None or not (may_be_curve or row.meaning.counters):
            line.is_idle = not (arm or left) and self.syntax.title_line != line.number
            return False
        self._follow_the_trainer(log)
        if line.may_be_numbered and not log.memory.claimed_by and self._is_numbered(row, int(line.label)):
            row = replace(row, numbers={_LABEL: int(line.label), **row.numbers})
            line = Line(line.number, line.text)
        is_read = self._take(row, line, log)
        log.memory.last_tail = len(line.text) - line.text.rfind(".") - 1
        if is_read and row.is_cut:
            log.problem(line, NAME, "other output cuts a value short")
        return is_read

    def _is_numbered(self, row: Row, label: int) -> bool:
        """Whether `100: loss 0.3` is step 100. A rank comes again, or has a step of its own."""
        if self.last_label is None or not row.meaning.names_results:
            return False
        is_rank = row.meaning.counters or (label <= self.last_label and self.kinds.loop.key != _LABEL)
        self.last_label = None if is_rank else label
        return not is_rank

    def repeats(self) -> Callable[[bytes], object] | None:
        kind = self.kinds.by_name.get(self.kinds.loop.main)
        last = kind.last if kind and kind.key not in BORROWED and not self.redrawn else None
        return bool if last and self.latest and last.count == self.latest.count else None

    def _take(self, row: Row, line: Line, log: Log) -> bool:
        """Sort a row into results, a heading or a mention. Return whether it is part of a curve."""
        if self.kinds.prefixes and (prefix := self.kinds.prefixes.get(row.wording)):
            row = row.prefixed(prefix)
        meaning = row.meaning
        row.estimated_time = None if row.time else log.time_near(line)
        if log.memory.claimed_by and (row.is_bar or not meaning.names_results):
            if meaning.names_results and not meaning.split and not log.is_bystander(line):
                self.kinds.named(meaning.kind).count_unread(row, line, names_results=True)
            return False
        opens_epoch = meaning.counters[:1] == (meaning.epoch_key,) and not (meaning.split or row.label)
        # `Epoch 3/90, lr 0.1` is a heading too.
        if not meaning.metrics or (opens_epoch and all(map(words.is_schedule_key, meaning.metrics))):
            self._take_heading(row, line, log)
            if not meaning.metrics:
                return False
        if self._is_heading_a_setting(log):
            self.heading = self.latest = None
        if self.heading and (self.heading.unit != STEP or row.line - self.heading_line < _LINES_UNDER_A_STEP):
            row.heading = self.heading if row.is_indented or not self.is_heading_quoted else None
        if not (meaning.names_results or row.is_terse):
            self._take_mention(row, log)
            return False
        if not (kind := self.kinds.named(meaning.kind)).key:
            kind.count_unread(row, line, names_results=meaning.names_results)
        if log.is_echo(
            line, meaning.kind, row.numbers[meaning.counters[0]] if meaning.counters else row.line
        ):
            return True
        if self.redrawn and not (row.is_redrawn and _counts(self.redrawn) == _counts(row)):
            self._place_redrawn(log)
        self.redrawn = row if row.is_redrawn else None
        return not row.is_redrawn and self._place(row, log)

    def _is_heading_a_setting(self, log: Log) -> bool:
        """With settings below it, a round `epoch: 100` is how many there will be."""
        heading, memory = self.heading, log.memory
        if heading is None or memory.logged or memory.setting_line <= self.heading_line:
            return False
        return heading.unit != STEP and heading.count in range(5, 10**6, 5) and not heading.total

    def _take_block(self, log: Log) -> None:
        if (block := self.syntax.block) and (row := self.syntax.close()):
            self._take(row, block.first, log)

    def _take_heading(self, row: Row, line: Line, log: Log) -> None:
        if not (row.meaning.counters and all(map(words.is_heading_word, row.label.split()))):
            self._take_mention(row, log)
            return
        position = replace(row, heading=self.heading).position()
        if position is None or (row.meaning.split and position.unit == STEP and position.total):
            return  # a validation's own batches
        may_be_size = row.meaning.counters[0].endswith("s") and not position.total
        if may_be_size and position.unit == words.EPOCH:
            return  # `Num Epochs = 112`
        if not (line.is_repeat or log.is_echo(line, "heading", position.count)):
            self._place_redrawn(log)
            if self.heading or not may_be_size:
                self._stand_at(position, row.last_line, log, is_first=self.heading in (None, position))
            self.heading, self.heading_line = position, row.line
            self.is_heading_quoted = row.is_indented and not line.text.startswith(_CENTRED)
            self.syntax.is_below_step = position.unit == STEP

    def _take_mention(self, row: Row, log: Log) -> None:
        """A wordy line is no curve, but may lend its step to results. `Step 2: GRPO` says too little."""
        loop, key = self.kinds.loop, next(iter(row.meaning.counters), "")
        if row.is_indented and key.endswith("s") and key not in row.totals:
            return  # A detail of a step, such as a diffusion's random `timesteps`.
        needs_steps = (not loop.main or loop.key in BORROWED) and not log.memory.claimed_by
        if needs_steps and len(row.numbers) > 1 and not row.meaning.split and (position := row.position()):
            self._stand_at(position, row.last_line, log, is_first=self.latest is None)

    def _follow_the_trainer(self, log: Log) -> None:
        memory = log.memory
        if memory.claimed_by and memory.last_step is not None and memory.last_line > self.latest_line:
            self._stand_at(Position(memory.last_step), memory.last_line, log, is_first=memory.logged == 1)

    def _stand_at(self, position: Position, line: int, log: Log, *, is_first: bool) -> None:
        if self.unplaced:
            self._place_earlier_rows(position, log, is_first=is_first)
        self.latest, self.latest_line = position, line

    def _place_earlier_rows(self, position: Position | None, log: Log, *, is_first: bool = False) -> None:
        """Rows that come before the first of the steps always come before theirs."""
        rows, self.unplaced = self.unplaced, []
        is_at_start = position is not None and position.order == (0, 0)
        are_ahead = is_first and (is_at_start or not all(row.meaning.split for row in rows))
        for row in rows:
            kind = self.kinds.named(row.meaning.kind)
            kind.is_ahead |= are_ahead and not kind.key
            row.neighbour = position if kind.is_ahead else None
            self.kinds.add(row, log)

    def _place_redrawn(self, log: Log) -> None:
        row, self.redrawn = self.redrawn, None
        if row:
            self._place(row, log)

    def _place(self, row: Row, log: Log) -> bool:
        """Tell a row what stands around it, and the next rows where it stands."""
        meaning, loop, kind = row.meaning, self.kinds.loop, self.kinds.named(row.meaning.kind)
        key = kind.key or min(meaning.counters, key=lambda it: row.totals.get(it) == 1, default=loop.key)
        if key in row.numbers and (own := row.position(key)):
            if own.unit == words.EPOCH:
                loop.first_epoch_ended_at = log.memory.logged if own.count <= 1 and own.total != 1 else None
            is_aside = own.unit == STEP and (meaning.split or row.is_bar or kind.counter != OPTIMIZER)
            if not is_aside or meaning.kind == loop.main:
                self._stand_at(own, row.last_line, log, is_first=not (kind.waiting or kind.key))
            if kind.key or meaning.counters:
                return self.kinds.add(row, log)
        if meaning.split and log.memory.stride > 1 and self.latest and self.latest.unit == STEP:
            kind.is_ahead = False  # A validation follows a logged step far more often than it precedes one.
        is_close = self.latest and row.line - self.latest_line <= _NEIGHBOURING_LINES
        if is_close and not kind.is_ahead and (row.is_indented or not self.is_heading_quoted):
            row.neighbour, self.latest_line = self.latest, row.last_line
        elif meaning.split and not kind.is_ahead and log.memory.last_step is not None:
            row.neighbour = Position(log.memory.last_step, unit=loop.first.unit)
        elif (kind.is_ahead or meaning.split or self.unplaced or not row.heading) and meaning.names_results:
            self.unplaced.append(row)
            if len(self.unplaced) > RECENT_ROWS:
                self._place_earlier_rows(None, log)
            return False
        elif log.memory.claimed_by:
            row.heading = None  # Generated text has headings too.
        return self.kinds.add(row, log)

    def close(self, log: Log) -> None:
        self._follow_the_trainer(log)
        self._take_block(log)
        self._place_redrawn(log)
        self._place_earlier_rows(None, log)
        self.kinds.close(log)


def _counts(row: Row) -> tuple[object, ...]:
    return row.heading, *(row.numbers[key] for key in row.meaning.counters[:2])
