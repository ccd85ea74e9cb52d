"""Decides which kinds of line are curves, and reports those that look like results and never became one."""

import re

from msgspec import Struct, field

from runstitch.formats import vocabulary as words
from runstitch.formats.console.kinds import RECENT_ROWS, Kind, once_an_epoch
from runstitch.formats.console.log import Log
from runstitch.formats.console.loop import Loop
from runstitch.formats.console.row import BORROWED, HEADING, NEIGHBOUR, NUMBERED, UNNAMED, Row
from runstitch.formats.epochs import opens_late_epoch
from runstitch.formats.events import OPTIMIZER, Problem
from runstitch.formats.vocabulary import STEP

UNREAD = " read, such as: "

_MAX_KINDS = 40
_MAX_WAITING_VALUES = 300
_MAX_WAITING_RESULTS = 3000
_ROWS_OF_A_BAR = 40
_ROWS_TO_NUMBER = 8
_LONGEST_LIST = 64
_FEWEST_OTHER_LINES = 6
_MOST_LISTED = 6
_LINES_OF_A_STEP = 20
_CALL = re.compile(r"\w\(\w+=")
"""How a model's layers and settings are printed."""
_OTHER = "other"
"""The prefix of a line that only lacks some names of another line at the same step."""


class Kinds(Struct, omit_defaults=True):
    by_name: dict[str, Kind] = {}
    loop: Loop = field(default_factory=Loop)
    prefixes: dict[str, str] = {}
    """By wording, for rows of one kind that share their steps."""

    def named(self, name: str) -> Kind:
        if name not in self.by_name:
            if len(self.by_name) >= _MAX_KINDS:
                older = [it for it in self.by_name.items() if it[0] != self.loop.main][: -_MAX_KINDS // 4]
                del self.by_name[min(older, key=lambda it: _worth(it[1]))[0]]
            self.by_name[name] = Kind()
        return self.by_name[name]

    def add(self, row: Row, log: Log) -> bool:
        """Report a row, or let it wait. Return whether its kind is believed."""
        kind = self.named(row.meaning.kind)
        row = kind.part_epoch_from_step(row)
        if (wording := row.wording) != kind.label and (prefix := self._new_prefix(row, kind, log)):
            self.prefixes[wording], row = prefix, row.prefixed(prefix)
            kind, wording = self.named(row.meaning.kind), row.wording
        kind.label, kind.line = wording, row.last_line
        if kind.key:
            self.loop.emit(kind, row, log)
        else:
            self._wait(kind, row, log)
        return bool(kind.key)

    def _new_prefix(self, row: Row, kind: Kind, log: Log) -> str:
        """The words that tell a row from the last one at the same step, such as an environment's name."""
        if row.is_bar or row.wording in self.prefixes or len(self.prefixes) >= _MAX_KINDS // 2:
            return ""
        key = kind.key or next(iter(row.meaning.counters), NEIGHBOUR)
        last, new = kind.waiting[-1].position(key) if kind.waiting else kind.last, row.position(key)
        if not (last and new and new.order == last.order) or row.line - kind.line > _LINES_OF_A_STEP:
            return ""
        own, others = row.wording.split(), kind.label.split()
        if row.label or new.unit != STEP or key in BORROWED:
            return " ".join(it for it in row.label.split() if it not in others)
        if set(own) > set(others) and kind.waiting and not kind.waiting[-1].label:
            self.prefixes[kind.label] = _OTHER
            self.add(kind.waiting.pop().prefixed(_OTHER), log)
        return _OTHER if set(own) < set(others) else ""

    def _wait(self, kind: Kind, row: Row, log: Log) -> None:
        rows, meaning = kind.waiting, row.meaning
        if not rows:
            kind.logged_before = log.memory.logged
        has_moved = not rows or any(rows[-1].numbers.get(key) != row.numbers[key] for key in meaning.counters)
        rows.append(row)
        is_worth_more = meaning.names_training and meaning.counters and not meaning.split
        room = (_MAX_WAITING_RESULTS if is_worth_more else _MAX_WAITING_VALUES) * meaning.names_results
        is_full = len(rows) >= RECENT_ROWS and len(rows) * len(row.numbers) > room
        # A long wait is looked at again only now and then.
        if is_full or has_moved or len(rows) < RECENT_ROWS or len(rows) % RECENT_ROWS == 0:
            self._judge(kind, log, self.loop.shared_counter(row, log), can_wait=not is_full)
        if is_full and not kind.key:
            kind.dropped += len(rows) // 2 * meaning.names_results
            del rows[: len(rows) // 2]

    def _judge(self, kind: Kind, log: Log, key: str | None = None, *, can_wait: bool) -> None:
        key = key or kind.find_counter() or (None if can_wait else self._last_resort(kind, log))
        if key is None:
            return
        is_exact = kind.make_counts_exact(key, log.resume_step)
        if can_wait and (not is_exact or self._is_too_early(kind, key, log)):
            return
        if self._lists_samples(kind, key, log, can_wait=can_wait):
            return
        if (counter := self.loop.counter_for(kind, key, log)) is not None:
            kind.key, kind.counter, kind.unread = key, counter, kind.dropped
            is_main = kind.waiting[-1].meaning.kind == self.loop.main
            self._release(list(self.by_name.values()) if is_main else [kind], log)

    def _is_too_early(self, kind: Kind, key: str, log: Log) -> bool:
        """Whether a kind should show more before it sets the job's steps."""
        if self.loop.has_steps(log):
            return False
        row = kind.waiting[-1]
        if row.is_bar and len(kind.waiting) < _ROWS_OF_A_BAR:
            return True  # Lines beside a bar are more exact, so they get time to show up.
        positions = kind.positions(key)
        if len(positions) < _ROWS_TO_NUMBER and once_an_epoch(positions):
            return True
        # A job that opens at `epoch 21 step 10` has no steps until it shows how long an epoch is.
        is_late = opens_late_epoch(positions) and positions[-1].epoch == positions[0].epoch
        return is_late and row.meaning.names_training and not log.resume_step

    def _lists_samples(self, kind: Kind, key: str, log: Log, *, can_wait: bool) -> bool:
        """A short list between two steps, such as `gen[0] reward=1`, counts that step's samples."""
        if key in BORROWED or words.counter_in(key) or kind.logged_before != log.memory.logged:
            return False
        row = kind.waiting[-1]
        is_short = not row.totals and row.numbers.get(key, 0) < min(len(kind.waiting) + 1, _LONGEST_LIST)
        others = (it.waiting[0].meaning for it in self.by_name.values() if it.waiting and it is not kind)
        expects_steps = can_wait and any(it.names_training and it.kind.startswith(STEP) for it in others)
        return is_short and (log.memory.is_training or expects_steps)

    def _last_resort(self, kind: Kind, log: Log) -> str | None:
        """The counter of results in which nothing was seen to rise."""
        row = kind.waiting[-1]
        meaning, key = row.meaning, next(iter(row.meaning.counters), HEADING)
        if meaning.split or log.memory.claimed_by or not meaning.names_results:
            return None
        if (last := row.position(key)) and not self.loop.main:
            start = log.resume_step or 0
            if last.unit == STEP and start < last.count <= 2 * start and not row.is_bar:
                return key
            # The only row of a training. A setting or a checkpoint's summary has no total, and is no first.
            if len(kind.waiting) == 1 and _gives_loss(row) and (last.total or last.count <= 1):
                return key
        if not (kind.varies and len(kind.waiting) >= _ROWS_TO_NUMBER):
            return None
        if not meaning.counters:
            return NUMBERED if any(map(words.is_numbered_key, meaning.metrics)) else None
        is_batch_of_long_epoch = last and last.unit != STEP and key[0] != UNNAMED and meaning.names_training
        return key if is_batch_of_long_epoch and not key.endswith("s") else None

    def _release(self, kinds: list[Kind], log: Log) -> None:
        """Report the waiting rows of a believed kind, and those of the others that keep step with it."""
        rows = sorted(((row, kind) for kind in kinds for row in kind.waiting), key=lambda it: it[0].line)
        for kind in kinds:
            kind.waiting = []
        for row, kind in rows:
            may_join = not (kind.key or row.is_bar or row.meaning.may_be_settings)
            if may_join and (key := self.loop.shared_counter(row, log)):
                kind.key, kind.counter, kind.unread, kind.waiting = key, OPTIMIZER, len(kind.waiting), []
            if kind.key:
                self.loop.emit(kind, row, log)
            else:
                kind.waiting.append(row)

    def close(self, log: Log) -> None:
        # Lines go before bars that were only glimpsed, which count only if there is nothing else.
        for kind in sorted(self.by_name.values(), key=lambda it: (_is_glimpse(it), -len(it.waiting))):
            if kind.waiting and not (_is_glimpse(kind) and self.loop.has_steps(log)):
                self._judge(kind, log, can_wait=False)
        has_curve = bool(log.memory.claimed_by) or any(
            it.key and it.names_results for it in self.by_name.values()
        )
        missed = [it for it in self.by_name.values() if _is_missed(it, has_curve=has_curve)]
        for kind in sorted(missed, key=_worth, reverse=True)[:_MOST_LISTED]:
            count, (line, sample) = kind.unread, kind.sample
            lines = f"{count:,} lines look like results and were"
            lines = lines if count > 1 else "1 line looks like results and was"
            log.emit(Problem(line, f"{lines} not{UNREAD}{sample}"))


def _worth(kind: Kind) -> tuple[bool, bool, bool, int]:
    return bool(kind.key), _has_counter(kind), kind.names_results, kind.unread


def _has_counter(kind: Kind) -> bool:
    return bool(kind.waiting and kind.waiting[-1].meaning.counters)


def _is_glimpse(kind: Kind) -> bool:
    return 0 < len(kind.waiting) <= 2 and kind.waiting[-1].is_bar


def _gives_loss(row: Row) -> bool:
    """Whether a row gives a measured loss or reward, and not such as `loss_weight: 0.5`."""
    return any(words.is_outcome_key(key) and value % 1 for key, value in row.numbers.items())


def _is_missed(kind: Kind, *, has_curve: bool) -> bool:
    """In a log with no curve, a single loss or any table of numbers may be what was meant."""
    recurs, sample = kind.unread > 2 and kind.varies, kind.sample[1]
    if kind.key:
        return recurs
    if (words.says_other_work(sample) and not words.is_trained_key(sample)) or _CALL.search(sample):
        return False
    if not (has_curve or recurs) and kind.names_results:
        return any(_gives_loss(row) and (kind.varies or not row.meaning.split) for row in kind.waiting)
    may_be_curve = kind.unread >= _FEWEST_OTHER_LINES or _has_counter(kind)
    return recurs and (kind.names_results or (may_be_curve and not has_curve))
