"""Finds curves by their shape, in the lines that no format claims.

Rows are sorted into kinds by their names. A kind waits until one of its fields, or the lines around it, are
seen to rise. What looks like results and is never believed is reported.
"""

import re

from msgspec import field

from runstitch.formats import vocabulary as words
from runstitch.formats.console.kinds import HEADING, NEIGHBOUR, NUMBERED, Kind, Meaning, Seen
from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Listener
from runstitch.formats.console.log import Log, Memory
from runstitch.formats.console.loop import NAME, Loop, restore_rounded_counts
from runstitch.formats.console.pairs import UNNAMED, Row
from runstitch.formats.console.syntax import BAR_COUNT, Syntax
from runstitch.formats.epochs import Position, opens_late_epoch
from runstitch.formats.events import OPTIMIZER, Problem
from runstitch.formats.masking import excerpt
from runstitch.formats.vocabulary import STEP

UNREAD = "look like results and were not read, such as: "

_MAX_KINDS = 40
_MAX_WAITING_VALUES = 300
_MAX_WAITING_RESULTS = 3000
_ROWS_OF_A_BAR = 40
"""Lines that are logged beside a bar are more exact, so they get time to show up."""
_ROWS_TO_NUMBER = 8
_NEIGHBOURING_LINES = 4
_LINES_UNDER_A_STEP = 200
_ARM = re.compile(r"\b(?:fold|seed|trial)[ :=#]{1,3}\d+", re.IGNORECASE)


class Shapes(Listener):
    name = NAME
    markers = words.markers("result_markers")

    syntax: Syntax = field(default_factory=Syntax)
    loop: Loop = field(default_factory=Loop)
    kinds: dict[str, Kind] = field(default_factory=dict)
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
    prefixes: dict[str, str] = field(default_factory=dict)
    """By label, for rows of one kind that share their steps."""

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
        if ("old" in line.text or "eed" in line.text or "rial" in line.text or "OLD" in line.text) and (
            arm := _ARM.search(line.text, 0, 120)
        ):
            self.loop.arm = arm[0]
        row = self.syntax.read(line)
        if row is None:
            return False
        if log.memory.claimed_by:
            self._follow_the_trainer(log)
        is_read = self._take(row, line, log)
        log.memory.last_tail = len(line.text) - line.text.rfind(".") - 1
        if is_read and row.is_cut:
            log.problem(line, NAME, "other output cuts a value short")
        return is_read

    def repeats(self) -> bool:
        kind = self.kinds.get(self.loop.main or "")
        if kind is None or (kind.key or "^")[0] == "^":
            return False
        return bool(kind.last and kind.last.count == (self.latest and self.latest.count) and not self.redrawn)

    def skip(self, steps: int) -> None:
        if last := self.kinds[self.loop.main or ""].last:
            last.count, self.loop.epochs.count = last.count + steps, self.loop.epochs.count + steps

    def _take(self, row: Row, line: Line, log: Log) -> bool:
        if prefix := self.prefixes.get(row.label):
            _prefix_metrics(row, prefix)
        seen = Seen(row, estimated_time=None if row.time else log.time_near(line))
        meaning = seen.meaning
        if row.is_opaque or (log.memory.claimed_by and (row.is_bar or not meaning.is_telling)):
            is_telling = meaning.is_telling or words.is_result_key(row.label)
            if row.is_opaque or (meaning.is_telling and not meaning.split and not log.is_bystander(line)):
                self._note(self._kind(f"?{is_telling:d}{row.label[:60]}", row), row, line)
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
        kind = self._kind(meaning.name, row)
        if kind.key is None:
            self._note(kind, row, line)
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
            self._place(seen, self._kind(seen.meaning.name, seen.row), seen.meaning, log)

    def _kind(self, name: str, row: Row) -> Kind:
        if (kind := self.kinds.get(name)) is None:
            if len(self.kinds) >= _MAX_KINDS:
                older = [each for each in list(self.kinds)[: -_MAX_KINDS // 4] if each != self.loop.main]
                del self.kinds[min(older, key=lambda each: self.kinds[each].worth)]
            kind = self.kinds[name] = Kind(row.line)
        return kind

    def _note(self, kind: Kind, row: Row, line: Line) -> None:
        kind.unread += 1
        total = sum(value for key, value in row.numbers.items() if value % 1 or words.is_result_key(key))
        kind.first_sum = total if kind.first_sum is None else kind.first_sum
        kind.varies |= total != kind.first_sum
        if kind.unread == 2:
            kind.first_line = row.line
            key = next(filter(words.is_result_key, row.numbers), next(iter(row.numbers)))
            is_at_hand = row.line == line.number == row.last_line
            kind.sample = excerpt(line.text if is_at_hand else f"{key}: {row.numbers[key]:g}")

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
            self.is_heading_indented &= len(line.text) - len(line.text.lstrip()) < 8

    def _take_mention(self, seen: Seen, meaning: Meaning, line: Line, log: Log) -> None:
        """A wordy line is no curve, but may lend its step to results. `Step 2: GRPO` says too little."""
        row = seen.row
        if meaning.is_trained or (meaning.split and any(value % 1 for value in row.numbers.values())):
            self._note(self._kind(f"?0{meaning.name}", row), row, line)
        if meaning.counters and len(row.numbers) > 1 and not (self.loop.main and self.loop.key[0] != "^"):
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
            kind = self._kind(seen.meaning.name, seen.row)
            kind.is_ahead |= is_ahead and kind.key is None
            seen.neighbour = position if kind.is_ahead else None
            self._add(seen, kind, seen.meaning, log)

    def _place(self, seen: Seen, kind: Kind, meaning: Meaning, log: Log) -> bool:
        """Tell a row what stands around it, and the next rows where it stands."""
        row = seen.row
        key = kind.key or (meaning.counters[0] if meaning.counters else None)
        if key is None and self.loop.key in row.numbers:
            key = self.loop.key
        if key and key[0] != "^" and (own := seen.position(key, meaning)):
            if own.unit == words.EPOCH:
                is_first = own.count <= 1 and own.total != 1
                self.loop.first_epoch_ended_at = log.memory.logged if is_first else None
            is_aside = own.unit == STEP and (meaning.split or row.is_bar or kind.counter != OPTIMIZER)
            if not is_aside or meaning.name == self.loop.main:
                self._stand_at(own, row.last_line, log, is_first=not (kind.waiting or kind.key))
            if kind.key or meaning.counters:
                return self._add(seen, kind, meaning, log)
        is_close = self.latest is not None and row.line - self.latest_line <= _NEIGHBOURING_LINES
        if is_close and not kind.is_ahead and self.is_heading_indented <= row.is_indented:
            seen.neighbour, self.latest_line = self.latest, row.last_line
        elif meaning.split and not kind.is_ahead and log.memory.last_step is not None:
            seen.neighbour = Position(log.memory.last_step, unit=self.loop.unit)
        elif (kind.is_ahead or not seen.heading) and meaning.is_telling and len(self.unplaced) < 12:
            self.unplaced.append(seen)
            return False
        if log.memory.claimed_by and seen.neighbour is None:
            seen.heading = None  # Generated text has headings too.
        return self._add(seen, kind, meaning, log)

    def _add(self, seen: Seen, kind: Kind, meaning: Meaning, log: Log) -> bool:
        row = seen.row
        if (
            row.label != kind.label
            and (kind.waiting or kind.last)
            and self._shares_a_step(seen, kind, meaning)
        ):
            _prefix_metrics(row, self.prefixes[row.label])
            kind.unread -= kind.key is None
            meaning = seen.meaning
            kind = self._kind(meaning.name, row)
        kind.label = row.label
        if kind.key:
            self.loop.emit(kind, seen, meaning, log)
            return True
        if not kind.waiting:
            kind.logged_before = log.memory.logged
        kind.waiting.append(seen)
        is_worth_more = meaning.is_trained and meaning.counters and not meaning.split
        most = _MAX_WAITING_RESULTS if is_worth_more else _MAX_WAITING_VALUES
        is_full = len(kind.waiting) > 11 and (
            len(kind.waiting) * len(row.numbers) > most or not meaning.is_telling
        )
        if is_full or len(kind.waiting) <= 12 or kind.is_news(meaning):
            self._judge(kind, meaning, log, self._key_beside_main(kind, meaning, log), must=is_full)
        if is_full and kind.waiting:
            kind.dropped += len(kind.waiting) // 2 * meaning.is_telling
            del kind.waiting[: len(kind.waiting) // 2]
        return kind.key is not None

    def _shares_a_step(self, seen: Seen, kind: Kind, meaning: Meaning) -> bool:
        """Whether this is the same step again under another label, such as an environment's name."""
        key, label = kind.key or (meaning.counters[0] if meaning.counters else NEIGHBOUR), seen.row.label
        last = kind.waiting[-1].position(key, kind.waiting[-1].meaning) if kind.waiting else kind.last
        new, own = seen.position(key, meaning), [it for it in label.split() if it not in kind.label.split()]
        if not (own and last and new and new.order == last.order) or label in self.prefixes:
            return False
        if len(self.prefixes) < _MAX_KINDS // 2 and not seen.row.is_bar:
            self.prefixes[label] = " ".join(own)
        return label in self.prefixes

    def _judge(self, kind: Kind, meaning: Meaning, log: Log, key: str | None = None, *, must: bool) -> None:
        """Believe a kind if its rows allow it. With `must`, no more of them can be waited for."""
        loop, row = self.loop, kind.waiting[-1].row
        key = key or kind.find_counter(meaning)
        if key is None and must:
            key = self._last_resort(kind, meaning, log)
        if key is None or not restore_rounded_counts(kind, key, log.resume_step, must=must):
            return
        if not (must or loop.has_steps(log)):
            positions = kind.positions(key)
            is_late = len(positions) > 1 and opens_late_epoch(*positions[:2]) and not log.resume_step
            # A job that opens at `epoch 21 step 10` has no steps until it shows how long an epoch is.
            if (is_late and positions[-1].epoch == positions[0].epoch and meaning.is_trained) or (
                row.is_bar and len(kind.waiting) < _ROWS_OF_A_BAR
            ):
                return
        if (counter := loop.counter_for(kind, key, meaning, log)) is not None:
            kind.believe(key, counter)
            self._release(kind, meaning, log)

    def _key_beside_main(self, kind: Kind, meaning: Meaning, log: Log) -> str | None:
        """One row is enough, if it keeps step with the main loop."""
        seen = kind.waiting[-1]
        key = next(iter(meaning.counters), self.loop.key)
        if not self.loop.has_steps(log) or key not in seen.row.numbers or key == BAR_COUNT:
            return None
        position = seen.position(key, meaning)
        is_plain = position and (meaning.is_telling or position.count > 10 or not meaning.counters)
        return key if position and is_plain and self.loop.is_near(position, meaning, log) else None

    def _last_resort(self, kind: Kind, meaning: Meaning, log: Log) -> str | None:
        """A lone row counts if it follows on a resume. A loss that nothing counts is numbered."""
        if meaning.split or log.memory.claimed_by or not meaning.is_telling:
            return None
        key, start = next(iter(meaning.counters), HEADING), log.resume_step
        last = kind.waiting[-1].position(key, meaning)
        if last and start and not self.loop.main and last.unit == STEP and start < last.count <= 2 * start:
            return None if key == BAR_COUNT else key
        if not (kind.varies and len(kind.waiting) >= _ROWS_TO_NUMBER):
            return None
        if last and meaning.counters and key[0] != UNNAMED and meaning.is_trained and last.unit != STEP:
            return key  # Each batch of a long epoch
        return (
            NUMBERED
            if not meaning.counters and any("loss" in name.lower() for name in meaning.metrics)
            else None
        )

    def _release(self, kind: Kind, meaning: Meaning, log: Log) -> None:
        """Report a kind's rows and, with the main loop's, those of the other kinds that keep step with it."""
        others = list(self.kinds.values()) if meaning.name == self.loop.main else [kind]
        waiting = sorted(
            ((it, each) for each in others for it in each.waiting), key=lambda it: it[0].row.line
        )
        first = kind.positions(kind.key or NUMBERED)[0]
        for each in others:
            each.waiting = []
        for seen, each in waiting:
            own = seen.meaning
            key = own.counters[0] if own.counters else self.loop.key
            position = seen.position(key, own) if key in seen.row.numbers and not seen.row.is_bar else None
            if each.key is None and position and (own.is_telling or not own.counters):
                is_start = (
                    position.unit == first.unit and 0 <= first.count - position.count <= log.memory.stride
                )
                is_start &= position.epoch in (None, first.epoch) and position.total in (None, first.total)
                if (is_start and not position.is_within_epoch) or self.loop.is_near(position, own, log):
                    each.believe(key, OPTIMIZER)
                    each.unread, each.waiting = len(each.waiting), []
            if each.key:
                self.loop.emit(each, seen, own, log)
            else:
                each.waiting.append(seen)

    def close(self, log: Log) -> None:
        self._follow_the_trainer(log)
        if block := self.syntax.block:
            row = self.syntax.close()
            if row:
                self._take(row, block.first, log)
        self._flush_redrawn(log)
        self._place_earlier_rows(None, log)
        for kind in sorted(self.kinds.values(), key=lambda each: -len(each.waiting)):
            if kind.waiting and (len(kind.waiting) > 2 or not kind.waiting[-1].row.is_bar):
                self._judge(kind, kind.waiting[-1].meaning, log, must=True)
        for name, kind in self.kinds.items():
            if kind.unread > 2 and kind.varies and self._looks_like_results(name, kind, log):
                log.emit(Problem(kind.first_line, f"{kind.unread:,} lines {UNREAD}{kind.sample}"))

    def _looks_like_results(self, name: str, kind: Kind, log: Log) -> bool:
        """In a log with no curve, any table of numbers may be the one that was meant."""
        if kind.key or words.says_other_work(kind.sample) or re.search(r"\w\(\w+=", kind.sample):
            return kind.key is not None
        if name.startswith("?1"):
            return True
        has_curve = log.memory.claimed_by or any(each.key for each in self.kinds.values())
        is_telling = bool(kind.waiting) and kind.waiting[-1].meaning.is_telling
        return is_telling or (not has_curve and kind.unread >= _ROWS_TO_NUMBER)


def _counts(seen: Seen) -> tuple[object, ...]:
    return seen.heading, *(seen.row.numbers[key] for key in seen.meaning.counters[:2])


def _prefix_metrics(row: Row, prefix: str) -> None:
    metrics = Seen(row).meaning.metrics
    row.numbers = {f"{prefix}/{key}" if key in metrics else key: it for key, it in row.numbers.items()}
