"""Decides which kinds of line are curves.

A kind waits until one of its fields, or the lines around it, are seen to rise. What looks like results and is
never believed is reported.
"""

import re

from msgspec import Struct, field

from runstitch.formats import vocabulary as words
from runstitch.formats.console.kinds import (
    HEADING,
    NEIGHBOUR,
    NUMBERED,
    RECENT_ROWS,
    Kind,
    Meaning,
    Seen,
    is_borrowed,
)
from runstitch.formats.console.line import Line
from runstitch.formats.console.log import Log
from runstitch.formats.console.loop import Loop, restore_rounded_counts
from runstitch.formats.console.pairs import UNNAMED, Row
from runstitch.formats.console.syntax import BAR_COUNT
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
_LONGEST_LIST = 64
_UNREADABLE_RESULTS, _UNREADABLE = "?results ", "?numbers "


class Kinds(Struct, omit_defaults=True):
    by_name: dict[str, Kind] = {}
    loop: Loop = field(default_factory=Loop)
    prefixes: dict[str, str] = {}
    """By label, for rows of one kind that share their steps."""

    def named(self, name: str, row: Row) -> Kind:
        if (kind := self.by_name.get(name)) is None:
            if len(self.by_name) >= _MAX_KINDS:
                older = [each for each in list(self.by_name)[: -_MAX_KINDS // 4] if each != self.loop.main]
                del self.by_name[min(older, key=lambda each: self.by_name[each].worth)]
            kind = self.by_name[name] = Kind(row.line)
        return kind

    def count_unreadable(self, row: Row, line: Line, name: str, *, names_results: bool) -> None:
        name = (_UNREADABLE_RESULTS if names_results else _UNREADABLE) + name[:60]
        self.count_unread(self.named(name, row), row, line)

    def qualify(self, row: Row) -> None:
        if prefix := self.prefixes.get(row.label):
            _prefix_metrics(row, prefix)

    def count_unread(self, kind: Kind, row: Row, line: Line) -> None:
        kind.unread += 1
        total = sum(value for key, value in row.numbers.items() if value % 1 or words.is_result_key(key))
        kind.first_sum = total if kind.first_sum is None else kind.first_sum
        kind.varies |= total != kind.first_sum
        if kind.unread == 2:
            kind.first_line = row.line
            key = next(filter(words.is_result_key, row.numbers), next(iter(row.numbers)))
            is_at_hand = row.line == line.number == row.last_line
            kind.sample = excerpt(line.text if is_at_hand else f"{key}: {row.numbers[key]:g}")

    def add(self, seen: Seen, kind: Kind, meaning: Meaning, log: Log) -> bool:
        row = seen.row
        if row.totals and kind.part_epoch_from_step(row, meaning):
            meaning = seen.meaning
        is_relabelled = row.label != kind.label and (kind.waiting or kind.last)
        if is_relabelled and self._shares_a_step(seen, kind, meaning):
            self.qualify(row)
            kind.unread -= kind.key is None
            meaning = seen.meaning
            kind = self.named(meaning.name, row)
        kind.label = row.label
        if kind.key:
            self.loop.emit(kind, seen, meaning, log)
            return True
        if not kind.waiting:
            kind.logged_before = log.memory.logged
        kind.waiting.append(seen)
        is_worth_more = meaning.is_trained and meaning.counters and not meaning.split
        most = _MAX_WAITING_RESULTS if is_worth_more else _MAX_WAITING_VALUES
        is_full = len(kind.waiting) >= RECENT_ROWS and (
            len(kind.waiting) * len(row.numbers) > most or not meaning.is_telling
        )
        if is_full or len(kind.waiting) <= RECENT_ROWS or kind.is_news(meaning):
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
        if not (words.counter_in(key) or is_borrowed(key)) and self._lists_samples(kind, key, log, must):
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

    def _lists_samples(self, kind: Kind, key: str, log: Log, must: bool) -> bool:
        """A short list between two steps, such as `gen[0] reward=1`, counts that step's samples."""
        others = (it.waiting[0].meaning for it in self.by_name.values() if it.waiting and it is not kind)
        has_steps = not must and any(it.is_trained and it.name.startswith(STEP) for it in others)
        row = kind.waiting[-1].row
        is_short = not row.totals and row.numbers.get(key, 0) < min(len(kind.waiting) + 1, _LONGEST_LIST)
        return (has_steps or log.memory.is_training) and is_short and kind.logged_before == log.memory.logged

    def _key_beside_main(self, kind: Kind, meaning: Meaning, log: Log) -> str | None:
        """One row is enough, if it keeps step with the main loop."""
        seen = kind.waiting[-1]
        key, position = self._shared_counter(seen, meaning)
        if not self.loop.has_steps(log) or key == BAR_COUNT:
            return None
        is_plain = position and (meaning.is_telling or position.count > 10 or not meaning.counters)
        return key if position and is_plain and self.loop.is_near(position, meaning, log) else None

    def _shared_counter(self, seen: Seen, meaning: Meaning) -> tuple[str, Position | None]:
        """The field by which a row could follow the main loop. A count with no name may be of anything."""
        key = next(iter(meaning.counters), self.loop.key)
        is_fit = key in seen.row.numbers and (key[0] != UNNAMED or key == self.loop.key or meaning.split)
        return key, seen.position(key, meaning) if is_fit else None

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
        has_loss = any("loss" in name.lower() for name in meaning.metrics)
        return NUMBERED if has_loss and not meaning.counters else None

    def _release(self, kind: Kind, meaning: Meaning, log: Log) -> None:
        """Report a kind's rows and, with the main loop's, those of the other kinds that keep step with it."""
        others = list(self.by_name.values()) if meaning.name == self.loop.main else [kind]
        waiting = sorted(
            ((it, each) for each in others for it in each.waiting), key=lambda it: it[0].row.line
        )
        first = kind.positions(kind.key or NUMBERED)[0]
        for each in others:
            each.waiting = []
        for seen, each in waiting:
            own = seen.meaning
            key, position = self._shared_counter(seen, own)
            if each.key is None and position and not seen.row.is_bar and (own.is_telling or not own.counters):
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
        for kind in sorted(self.by_name.values(), key=lambda each: -len(each.waiting)):
            if kind.waiting and (len(kind.waiting) > 2 or not kind.waiting[-1].row.is_bar):
                self._judge(kind, kind.waiting[-1].meaning, log, must=True)
        for name, kind in self.by_name.items():
            if kind.unread > 2 and kind.varies and self._looks_like_results(name, kind, log):
                log.emit(Problem(kind.first_line, f"{kind.unread:,} lines {UNREAD}{kind.sample}"))

    def _looks_like_results(self, name: str, kind: Kind, log: Log) -> bool:
        """In a log with no curve, any table of numbers may be the one that was meant."""
        if kind.key:
            return True
        is_other_work = words.says_other_work(kind.sample) and not words.is_trained_key(kind.sample)
        if is_other_work or re.search(r"\w\(\w+=", kind.sample):
            return False
        if name.startswith(_UNREADABLE_RESULTS):
            return True
        has_curve = log.memory.claimed_by or any(each.key for each in self.by_name.values())
        is_telling = bool(kind.waiting) and kind.waiting[-1].meaning.is_telling
        return is_telling or (not has_curve and kind.unread >= _ROWS_TO_NUMBER)


def _prefix_metrics(row: Row, prefix: str) -> None:
    metrics = Seen(row).meaning.metrics
    row.numbers = {f"{prefix}/{key}" if key in metrics else key: it for key, it in row.numbers.items()}
