"""Feeds one file's new bytes through its reader, into the ledger.

After every piece the cursor matches the rows recorded, so an error part-way loses and doubles nothing.
"""

import zlib
from collections.abc import Callable, Container
from dataclasses import dataclass

from runstitch.attempts.filing import History
from runstitch.attempts.tracker import TooMuch
from runstitch.formats.detect import BINARY, FileReader, is_framed
from runstitch.formats.events import Event, Problem, Record
from runstitch.formats.reader import ReadSettings
from runstitch.ingest.cursor import Cursor
from runstitch.ingest.event_sink import EventSink
from runstitch.ingest.ledger import FileRow, Ledger
from runstitch.tail.holes import blank_holes, first_hole
from runstitch.tail.unread import Unread

PIECE_BYTES = 2 << 20
_READ_WHOLE = ("trainer_state", "json", "tensorboard", "wandb")
"""Kinds in which reading cannot pick up again at the next line."""
_TEXT_SUFFIXES = (".out", ".err", ".log", ".jsonl", ".csv", ".tsv")
_MAY_GO_ON = b"0123456789.,eE+-"


@dataclass(frozen=True)
class Source:
    name: str
    read: Callable[[int], bytes]
    """Continues from the cursor's `consumed`."""
    mtime: float
    size: int = 0
    """Zero if it is not known."""
    holes_may_fill: bool = False
    last_line_may_grow: bool = False
    """It is being followed, and was written to just now."""
    may_pause: bool = False
    """Reading may stop part-way for a commit, and go on from the cursor."""
    unsettled: bytes = b""
    """What follows all that `read` gives, and may yet be rewritten."""


class Feeding:
    def __init__(
        self,
        ledger: Ledger,
        file: FileRow,
        cursor: Cursor,
        source: Source,
        settings: ReadSettings,
        known: Container[History],
    ) -> None:
        self.sink = EventSink(ledger, file, cursor, source.mtime, known)
        self._ledger, self._file, self._cursor, self._source = ledger, file, cursor, source
        self._reader = FileReader(source.name, settings, cursor.reader or None)
        self._losses: list[Event] = []
        self._is_arriving = source.last_line_may_grow and cursor.position.offset > 0

    def run(self, on_piece: Callable[[int], None]) -> None:
        try:
            rest = self._consume(on_piece)
        except BaseException:
            self.sink.break_off()
            raise
        if rest is None:
            self.sink.break_off()
            self._file.needs_retry = True
            return
        self._file.passed_over = self._reader.passed_over
        if self._reader.kind == BINARY and self._source.name.endswith(_TEXT_SUFFIXES):
            self._file.problem = "Not read: it is named like a log, but holds binary data."
        self._finish(b"" if self._file.passed_over else rest + self._source.unsettled)

    def _consume(self, on_piece: Callable[[int], None]) -> bytes | None:
        """Feed every complete record; return the bytes after them, or None to pause."""
        unread = Unread(self._cursor.consumed, self._cursor.is_skipping_line)
        while not self._reader.passed_over and (
            piece := self._source.read(max(PIECE_BYTES, len(unread.data)))
        ):
            hole = None if is_framed(self._source.name) else first_hole(piece)
            is_last = len(piece) < PIECE_BYTES
            if hole is not None and is_last and (self._source.holes_may_fill or piece.endswith(b"\0")):
                # Left unread, to be tried again. What follows it is shown meanwhile.
                self._file.needs_retry = self._source.holes_may_fill
                self._take(unread, piece[:hole], has_hole=False)
                return blank_holes(unread.data + piece[hole:])
            self._take(unread, piece, has_hole=hole is not None)
            on_piece(len(piece))
            if (
                self._source.may_pause
                and self.sink.has_advanced
                and not is_last
                and self._ledger.is_pause_due
            ):
                return None
        return unread.data

    def _take(self, unread: Unread, piece: bytes, has_hole: bool) -> None:
        cursor, reader = self._cursor, self._reader
        cursor.position.advance(memoryview(piece)[cursor.position.offset - unread.end :])
        if has_hole and not unread.data and piece.count(0) == len(piece):
            unread.skip(len(piece))
            return
        unread.extend(piece)
        if has_hole:
            unread.data = blank_holes(unread.data)
            self._losses.append(Problem(None, f"NUL bytes before byte {unread.end:,} were skipped."))
        events, used = reader.feed(unread.data)
        unread.consume(used)
        if len(unread.data) > reader.max_record_bytes:
            limit = f"{reader.max_record_bytes >> 20} MB"
            if reader.kind in _READ_WHOLE or not unread.drop_last_line():
                raise TooMuch(f"it has a record of more than {limit}")
            self._losses.append(Problem(None, f"A line of more than {limit} was skipped."))
        if unread.start > cursor.consumed:
            if len(piece) < PIECE_BYTES:
                self._date_by_arrival(events)
            share = unread.end / max(self._source.size, unread.end)
            self.sink.add(events + self._losses, reader.kind, reader.state(), share)
            self._losses = []
            cursor.consumed, cursor.is_skipping_line = unread.start, unread.starts_mid_line

    def _finish(self, rest: bytes) -> None:
        if self._source.last_line_may_grow and rest and rest[-1] in _MAY_GO_ON:
            # Buffered output stops mid-number. A page must not show 0.1 for 0.19, even for a moment.
            rest, self._file.needs_retry = rest[: max(rest.rfind(b"\n"), rest.rfind(b"\r")) + 1], True
        digest = zlib.crc32(rest)
        if digest != self._cursor.ending_digest:
            events = self._reader.finish(rest)
            self._date_by_arrival(events)
            self.sink.finish(events + self._losses, self._reader.kind)
            self._cursor.ending_digest = digest

    def _date_by_arrival(self, events: list[Event]) -> None:
        """The newest step was logged about now. Those before it may have waited in a buffer for hours."""
        records = [event for event in events if isinstance(event, Record)] if self._is_arriving else []
        for record in records:
            if record.step == records[-1].step and record.time is None and record.estimated_time is None:
                record.estimated_time = self._source.mtime
