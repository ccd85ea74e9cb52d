"""Reads a console log in pieces, and hands its lines to the formats that want them."""

import re
from bisect import bisect_left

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
from runstitch.formats.events import Ended, Event, Problem, Record
from runstitch.formats.reader import ReadSettings

MAX_LINE_BYTES = 1 << 20
_WINDOW_BYTES = 1 << 17
_FIRST_WINDOW_BYTES = 1 << 11
"""A window is searched whole before it is read, so it grows only while none of that work is wasted."""
_PLAIN_BAR = rb"[^|\r\n=.]{0,80}+\|[^|\r\n]{0,1200}+\| *+[1-9]\d*+/%b \[(?:,?+[^\]\r\n,]{1,40}+){1,2}\]"
_REDRAWS = re.compile(_PLAIN_BAR % rb"(\d++)" + rb"(?:(\r)%b(?=\r))+" % (_PLAIN_BAR % rb"\1"))
"""A bar that shows no results, and its redraws, of which only the last matters."""
_LOOKS_LIKE_METRICS = re.compile(rb"""step["']?[ :=]{1,3}\d|iteration +\d|["']loss["']: """, re.IGNORECASE)


class _State(Struct):
    line: int = 1
    is_skipping: bool = False
    """Inside a line that is too long to read."""
    has_skipped: bool = False
    ending_line: int = 0
    memory: Memory = msgspec.field(default_factory=Memory)
    listeners: dict[str, msgspec.Raw] = {}


class ConsoleReader:
    """Reads anything that a job prints."""

    def __init__(self, settings: ReadSettings, state: bytes | None = None) -> None:
        self._state = msgspec.msgpack.decode(state, type=_State) if state else _State()
        self._log = Log(self._state.memory)
        kinds = [endings_for(settings.signatures) if kind is Endings else kind for kind in LISTENERS]
        if settings.formats:
            kinds.insert(1, trainer_listener("own formats", msgspec.json.encode(settings.formats)))
        saved = self._state.listeners
        self._listeners = [
            msgspec.msgpack.decode(saved[kind.name], type=kind) if kind.name in saved else kind()
            for kind in kinds
        ]
        self._open = [place for place, listener in enumerate(self._listeners) if listener.is_open]
        self._endings = [kind.name for kind in kinds].index(Endings.name)
        # The user's formats come first, so with them every line goes the long way.
        [trainer] = (each for each in self._listeners if isinstance(each, HuggingFace))
        self._trainer = None if settings.formats else trainer
        self._scanners: dict[tuple[object, ...], Scanner] = {}
        self._repeats = Repeats(self._log)
        self._window_bytes = _FIRST_WINDOW_BYTES

    def feed(self, data: bytes) -> tuple[list[Event], int]:
        data = data.replace(b"\b", b"\r")  # Either draws a line anew.
        position, self._repeats.last = 0, None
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
        held_back = self._log.take_events()
        for record in (event for event in held_back if isinstance(event, Record)):
            record.precedes_ending = record.line < self._state.ending_line
        return events + held_back

    def state(self) -> bytes:
        changed = (listener for listener in self._listeners if listener != type(listener)())
        self._state.listeners = {each.name: msgspec.Raw(msgspec.msgpack.encode(each)) for each in changed}
        return msgspec.msgpack.encode(self._state)

    def _advance(self, data: bytes, start: int) -> int:
        """Deal with some whole lines from `start`, or with one that is too long; return where they end."""
        state = self._state
        if state.is_skipping:
            end = _line_end(data, start, len(data))
            state.is_skipping = end < 0
            return len(data) if end < 0 else self._read_lines(data, end, end + 1)
        if self._trainer and not self._open:
            position, state.line = self._trainer.read_in_bulk(data, start, state.line, self._log)
            if position > start:
                self._window_bytes, self._repeats.last = _FIRST_WINDOW_BYTES, None
                return position
        limit = start + self._window_bytes
        end = data.rfind(b"\n", start, limit)
        end = max(end, data.rfind(b"\r", max(end, start), limit))
        if end >= 0 or (end := _line_end(data, limit, start + MAX_LINE_BYTES + 1)) >= 0:
            return self._read_lines(data, start, end + 1)
        if len(data) - start <= MAX_LINE_BYTES:
            return start
        if (hole := data.rfind(b"\0", start, start + MAX_LINE_BYTES)) >= 0:
            return hole + 1
        reason = "the line is longer than the limit of 1 MiB."
        if _LOOKS_LIKE_METRICS.search(data, start, start + 1000):
            self._log.emit(Problem(state.line, f"Skipped metrics: {reason}"))
        elif not state.has_skipped:
            later = "Later ones are listed only if they start like metrics."
            self._log.emit(Problem(state.line, f"Skipped: {reason} {later}"))
        state.is_skipping, state.has_skipped, self._repeats.last = True, True, None
        return start + MAX_LINE_BYTES

    def _read_lines(self, data: bytes, start: int, stop: int, *, is_unfinished: bool = False) -> int:
        """Read the lines from `start` to `stop`, which follows a line end. Return where reading ended.

        That is earlier if what to search for has changed, and later if lines were read in bulk.
        """
        window, state, log = data[start:stop], self._state, self._log
        if (phase := log.memory.phase) not in self._scanners:
            self._scanners[phase] = scanner_for(tuple(it.markers_for(log.memory) for it in self._listeners))
        (markers, owners), ends = self._scanners[phase].search(window), window.replace(b"\r", b"\n")
        log.unsearched = data, start, start
        position = counted = 0
        while position < len(window) and phase == log.memory.phase:
            first = bisect_left(markers, position)
            if not self._open:
                if first == len(markers):
                    position = len(window)
                    break
                position = max(ends.rfind(b"\n", position, markers[first]) + 1, position)
            end = ends.index(b"\n", position)
            if end > position:
                state.line, counted = state.line + _count_newlines(window, counted, position), end
                line = Line.parse(state.line, window[position:end])
                line.is_unfinished = is_unfinished
                log.unsearched = data, log.unsearched[1], start + position
                count, wanted_by = len(log.events), set().union(*owners[first : bisect_left(markers, end)])
                taker = self._offer(line, wanted_by)
                if Ended in map(type, log.events[count:]):
                    state.ending_line = line.number
                accepts = taker and not self._open and taker.repeats()
                if accepts and (record := log.only_record_since(count)):
                    end = self._repeats.read_on(data, start + position, start + end, record, accepts) - start
                elif line.text.endswith("]") and not (log.wants_next_bar or self._open):
                    end = redraws.start(2) if (redraws := _REDRAWS.match(window, position)) else end
                    self._repeats.last = None
                elif self._open or len(wanted_by) > 1 or not line.is_idle:
                    self._repeats.last = None
            position = end + 1
        log.unsearched = data, log.unsearched[1], start + position
        log.clock()
        state.line += _count_newlines(data, start + counted, start + position)
        grown = min(2 * self._window_bytes, _WINDOW_BYTES)
        self._window_bytes = grown if position == len(window) else _FIRST_WINDOW_BYTES
        return start + position

    def _offer(self, line: Line, wanted_by: set[int]) -> Listener | None:
        """Show a line to the open listeners, then to those whose markers it has. Return the first taker."""
        log, listeners, taker = self._log, self._listeners, None
        if self._endings in wanted_by:
            line.part_from_banner(log.memory.last_tail)
        is_taken = bool(self._open) and any(listeners[place].follow(line, log) for place in self._open)
        for listener in (listeners[place] for place in sorted(wanted_by)):
            if is_taken and not isinstance(listener, Endings):
                continue
            if listener.read(line, log) or any(message.read(line, log) for message in listener.messages):
                is_taken, taker = True, taker or listener
        self._open = [place for place in sorted(wanted_by.union(self._open)) if listeners[place].is_open]
        return taker


def _line_end(data: bytes, start: int, stop: int) -> int:
    """Where the first line ends, or -1. Two searches are far quicker than one pattern."""
    newline = data.find(b"\n", start, stop)
    return (
        carriage if (carriage := data.find(b"\r", start, stop if newline < 0 else newline)) >= 0 else newline
    )


def _count_newlines(data: bytes, start: int, end: int) -> int:
    if end - start < 4096:
        return data.count(b"\n", start, end)
    import numpy as np  # five times quicker on the long stretches between metrics

    return int(np.count_nonzero(np.frombuffer(data, np.uint8, end - start, start) == ord("\n")))
