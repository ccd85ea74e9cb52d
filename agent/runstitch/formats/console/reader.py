"""Reads a console log in pieces, and hands its lines to the formats that want them."""

import re

import msgspec
from msgspec import Struct

from runstitch.formats.console.catalog import LISTENERS
from runstitch.formats.console.endings import Endings, endings_for
from runstitch.formats.console.huggingface import HuggingFace
from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Listener
from runstitch.formats.console.log import Log, Memory
from runstitch.formats.console.patterns import trainer_listener
from runstitch.formats.console.repeats import Repeats
from runstitch.formats.console.scanner import Scanner, scanner_for
from runstitch.formats.events import Event, Problem
from runstitch.formats.reader import ReadSettings

MAX_LINE_BYTES = 1 << 20
_WINDOW_BYTES = 1 << 17
_FIRST_WINDOW_BYTES = 1 << 11
"""A window is searched whole before it is read, so it grows only while none of that work is wasted."""
_LINE_END = re.compile(rb"[\r\n]")
_PLAIN_BAR = rb"[^|\r\n=]{0,80}+\|[^|\r\n]{0,1200}+\| *+[1-9]\d*+/%b \[[^\]\r\n=]{0,60}+\]"
_REDRAWS = re.compile(_PLAIN_BAR % rb"(\d++)" + rb"(?:(\r)%b(?=\r))+" % (_PLAIN_BAR % rb"\1"))
"""A bar that shows no results, and its redraws, of which only the last matters."""
_LOOKS_LIKE_METRICS = re.compile(rb"""step["']?[ :=]{1,3}\d|iteration +\d|["']loss["']: """, re.IGNORECASE)


class _State(Struct):
    line: int = 1
    is_skipping: bool = False
    """Inside a line that is too long to read."""
    has_skipped: bool = False
    memory: Memory = msgspec.field(default_factory=Memory)
    listeners: dict[str, msgspec.Raw] = {}


class ConsoleReader:
    """Implements `Reader` for anything that a job prints."""

    def __init__(self, settings: ReadSettings, state: bytes | None = None) -> None:
        saved = msgspec.msgpack.decode(state, type=_State) if state else _State()
        self._line = saved.line
        self._is_skipping = saved.is_skipping
        self._has_skipped = saved.has_skipped
        self._log = Log(saved.memory)
        self._kinds = tuple(endings_for(settings.signatures) if k is Endings else k for k in LISTENERS)
        if settings.formats:
            own = trainer_listener("own formats", msgspec.json.encode(settings.formats))
            self._kinds = (self._kinds[0], own, *self._kinds[1:])
        self._listeners = [
            msgspec.msgpack.decode(saved.listeners[kind.name], type=kind)
            if kind.name in saved.listeners
            else kind()
            for kind in self._kinds
        ]
        self._open = [listener for listener in self._listeners if listener.is_open]
        self._scanners: dict[tuple[object, ...], Scanner] = {}
        # The user's formats come first, so with them every line goes the long way.
        [trainer] = (each for each in self._listeners if isinstance(each, HuggingFace))
        self._trainer = None if settings.formats else trainer
        self._repeats = Repeats(self._log)
        self._window_bytes = _FIRST_WINDOW_BYTES
        self._called: dict[frozenset[str], list[Listener]] = {}

    def feed(self, data: bytes) -> tuple[list[Event], int]:
        position = 0
        self._repeats.last = None
        while (advanced := self._advance(data, position)) > position:
            position = advanced
        for listener in self._listeners:
            listener.pause(self._log)
        return self._log.take_events(), position

    def finish(self, rest: bytes) -> list[Event]:
        events, used = self.feed(rest)
        if last := rest[used:]:
            self._repeats.last = None
            self._read_lines(last + b"\n", 0, len(last) + 1, is_unfinished=True)
        for listener in self._listeners:
            listener.close(self._log)
        return events + self._log.take_events()

    def state(self) -> bytes:
        listeners = {
            listener.name: msgspec.Raw(msgspec.msgpack.encode(listener))
            for listener in self._listeners
            if listener != type(listener)()
        }
        state = _State(self._line, self._is_skipping, self._has_skipped, self._log.memory, listeners)
        return msgspec.msgpack.encode(state)

    def _advance(self, data: bytes, start: int) -> int:
        """Deal with some whole lines from `start`, or with one that is too long; return where they end."""
        if self._is_skipping:
            has_end = data.find(b"\n", start) >= 0 or data.find(b"\r", start) >= 0  # far quicker than `re`
            line_end = _LINE_END.search(data, start) if has_end else None
            self._is_skipping = line_end is None
            return self._read_lines(data, *line_end.span()) if line_end else len(data)
        if self._trainer and not self._open:
            position, self._line = self._trainer.read_in_bulk(data, start, self._line, self._log)
            if position > start:
                self._window_bytes = _FIRST_WINDOW_BYTES
                self._repeats.last = None
                return position
        limit = start + self._window_bytes
        end = data.rfind(b"\n", start, limit)
        end = max(end, data.rfind(b"\r", max(end, start), limit))
        if end < 0 and (line_end := _LINE_END.search(data, limit, start + MAX_LINE_BYTES + 1)):
            end = line_end.start()
        if end >= 0:
            return self._read_lines(data, start, end + 1)
        if len(data) - start <= MAX_LINE_BYTES:
            return start
        if (hole := data.rfind(b"\0", start, start + MAX_LINE_BYTES)) >= 0:
            return hole + 1
        self._report_long_line(data[start : start + 1000])
        self._is_skipping = self._has_skipped = True
        self._repeats.last = None
        return start + MAX_LINE_BYTES

    def _report_long_line(self, opening: bytes) -> None:
        reason = "the line is longer than the limit of 1 MiB"
        if _LOOKS_LIKE_METRICS.search(opening):
            self._log.emit(Problem(self._line, f"Skipped metrics: {reason}."))
        elif not self._has_skipped:
            later = "Later ones are listed only if they start like metrics."
            self._log.emit(Problem(self._line, f"Skipped: {reason}. {later}"))

    def _phase(self) -> tuple[object, ...]:
        memory = self._log.memory
        return memory.claimed_by, memory.is_training, memory.wants_clock, memory.is_opening

    def _read_lines(self, data: bytes, start: int, stop: int, *, is_unfinished: bool = False) -> int:
        """Read the lines from `start` to `stop`, which follows a line end. Return where reading ended.

        That is earlier if what to search for has changed, and later if lines were read in bulk.
        """
        window, phase, log = data[start:stop], self._phase(), self._log
        if phase not in self._scanners:
            wanted = tuple((kind.name, kind.markers_for(log.memory)) for kind in self._kinds)
            self._scanners[phase] = scanner_for(wanted)
        markers, ends = self._scanners[phase].search(window), window.replace(b"\r", b"\n")
        log.unsearched = data, start, start
        position = counted = 0
        while position < len(window) and phase == self._phase():
            if not self._open:
                if (found := markers.first_from(position)) is None:
                    position = len(window)
                    break
                position = max(ends.rfind(b"\n", position, found) + 1, position)
            end = ends.index(b"\n", position)
            if end > position:
                self._line += _count_newlines(window, counted, position)
                counted = end
                line = Line.parse(self._line, window[position:end])
                line.is_unfinished = is_unfinished
                log.unsearched = data, log.unsearched[1], start + position
                count, owners = len(log.events), markers.owners_between(position, end)
                taker = self._dispatch(line, owners)
                accepts = taker and not self._open and taker.repeats()
                if accepts and (record := log.only_record_since(count)):
                    end = self._repeats.read_on(data, start + position, start + end, record, accepts) - start
                elif line.text.endswith("]") and not (log.wants_next_bar or self._open):
                    end = redraws.start(2) if (redraws := _REDRAWS.match(window, position)) else end
                    self._repeats.last = None
                elif self._open or len(owners) > 1 or not line.is_idle:
                    self._repeats.last = None
            position = end + 1
        log.unsearched = data, log.unsearched[1], start + position
        log.clock()
        self._line += _count_newlines(data, start + counted, start + position)
        is_used_whole = position == len(window)
        self._window_bytes = (
            min(2 * self._window_bytes, _WINDOW_BYTES) if is_used_whole else _FIRST_WINDOW_BYTES
        )
        return start + position

    def _dispatch(self, line: Line, owners: frozenset[str]) -> Listener | None:
        """Return the listener that took the line."""
        if Endings.name in owners:
            line.part_from_banner(self._log.memory.last_tail)
        is_taken, has_opened, taker = False, False, None
        for listener in self._open:
            is_taken = is_taken or listener.follow(line, self._log)
        if (called := self._called.get(owners)) is None:
            called = self._called[owners] = [each for each in self._listeners if each.name in owners]
        for listener in called:
            if is_taken and not listener.sees_taken_lines:
                continue
            if listener.read(line, self._log) or any(it.read(line, self._log) for it in listener.messages):
                is_taken, taker = True, taker or listener
            has_opened = has_opened or listener.is_open
        if self._open or has_opened:
            names = owners.union(listener.name for listener in self._open)
            self._open = [each for each in self._listeners if each.name in names and each.is_open]
        return taker


def _count_newlines(data: bytes, start: int, end: int) -> int:
    if end - start < 4096:
        return data.count(b"\n", start, end)
    import numpy as np  # five times quicker on the long stretches between metrics

    return int(np.count_nonzero(np.frombuffer(data, np.uint8, end - start, start) == ord("\n")))
