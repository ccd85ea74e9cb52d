"""Feeds one file's new bytes through its reader and tracker, into the ledger.

After every piece the cursor matches the rows recorded, so an error part-way loses and doubles nothing.
"""

import zlib
from collections.abc import Callable, Container
from dataclasses import dataclass

from runstitch.attempts import tracker as tracking
from runstitch.attempts.filing import Filed, History
from runstitch.formats.detect import BINARY, CONSOLE, FileReader
from runstitch.formats.events import Event, Problem
from runstitch.formats.names import is_event_file
from runstitch.formats.reader import ReadSettings
from runstitch.ingest.cursor import Cursor
from runstitch.ingest.ledger import FileRow, Ledger
from runstitch.ingest.recording import record_parts, record_rows
from runstitch.tail.holes import blank_holes, first_hole
from runstitch.tail.unread import Unread

PIECE_BYTES = 2 << 20
_READ_WHOLE = ("trainer_state", "json", "tensorboard")
"""Kinds in which reading cannot pick up again at the next line."""
_TEXT_SUFFIXES = (".out", ".err", ".log", ".jsonl", ".csv", ".tsv")
_MAY_GO_ON = b"0123456789.,eE+-"


@dataclass(frozen=True)
class Source:
    name: str
    read: Callable[[int], bytes]
    """Continues from the cursor's `consumed`."""
    mtime: float
    holes_may_fill: bool = False
    last_line_may_grow: bool = False
    may_pause: bool = False
    """Reading may stop part-way for a commit, and go on from the cursor."""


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
        self.retold: set[History] = set()
        self._ledger, self._file, self._cursor, self._source = ledger, file, cursor, source
        self._settings, self._known = settings, known
        self._reader = FileReader(source.name, settings, cursor.reader or None)
        self._tracker = tracking.decode(cursor.tracker) if cursor.tracker else tracking.Tracker()
        self._losses: list[Event] = []
        parts = self._tracker.parts
        self._finished_parts = 0 if not parts or parts[0].declared else self._tracker.current

    def run(self, on_piece: Callable[[int], None]) -> None:
        start = self._cursor.consumed
        try:
            rest = self._consume(on_piece)
        except BaseException:
            if self._cursor.consumed > start:
                self._record(tracking.decode(self._cursor.tracker))
            raise
        if rest is None:
            self._record(self._tracker)
            self._file.needs_retry = True
            return
        self._file.passed_over = self._reader.passed_over
        if self._reader.kind == BINARY and self._source.name.endswith(_TEXT_SUFFIXES):
            self._file.problem = "Not read: it is named like a log, but holds binary data."
        self._finish(b"" if self._file.passed_over else rest, has_advanced=self._cursor.consumed > start)

    def _consume(self, on_piece: Callable[[int], None]) -> bytes | None:
        """Feed every complete record; return the bytes after them, or None to pause."""
        start = self._cursor.consumed
        unread = Unread(self._cursor.consumed, self._cursor.is_skipping_line)
        while not self._reader.passed_over and (
            piece := self._source.read(max(PIECE_BYTES, len(unread.data)))
        ):
            hole = None if is_event_file(self._source.name) else first_hole(piece)
            is_last = len(piece) < PIECE_BYTES
            if hole is not None and is_last and (self._source.holes_may_fill or piece.endswith(b"\0")):
                # Left unread, to be tried again. What follows it is shown meanwhile.
                self._file.needs_retry = self._source.holes_may_fill
                self._take(unread, piece[:hole], has_hole=False)
                return blank_holes(unread.data + piece[hole:])
            self._take(unread, piece, has_hole=hole is not None)
            on_piece(len(piece))
            may_pause = self._source.may_pause and self._cursor.consumed > start and not is_last
            if may_pause and self._ledger.is_pause_due:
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
                raise tracking.TooMuch(f"it has a record of more than {limit}")
            self._losses.append(Problem(None, f"A line of more than {limit} was skipped."))
        if unread.start > cursor.consumed:
            filed = Filed()
            self._tracker.accept(events + self._losses, filed, reader.kind == CONSOLE, self._known)
            self._losses = []
            cursor.reader, cursor.tracker = reader.state(), tracking.encode(self._tracker)
            cursor.consumed, cursor.is_skipping_line = unread.start, unread.starts_mid_line
            self._file.kind = reader.kind
            self._withdraw_provisional()
            record_rows(self._ledger, self._file, cursor, filed, is_provisional=False)
            self.retold |= filed.retold

    def _finish(self, rest: bytes, has_advanced: bool) -> None:
        """Record what the file would say if it ended here. The cursor keeps the state from before."""
        if self._source.last_line_may_grow and rest and rest[-1] in _MAY_GO_ON:
            # Buffered output stops mid-number. A page must not show 0.1 for 0.19, even for a moment.
            rest, self._file.needs_retry = rest[: max(rest.rfind(b"\n"), rest.rfind(b"\r")) + 1], True
        digest = zlib.crc32(rest)
        if not has_advanced and digest == self._cursor.ending_digest:
            return
        filed, events = Filed(), self._reader.finish(rest) + self._losses
        is_console = self._reader.kind == CONSOLE
        self._tracker.accept(events, filed, is_console, self._known)
        self._tracker.close(filed, is_console, self._known)
        self._file.kind = self._reader.kind
        self._withdraw_provisional()
        record_rows(self._ledger, self._file, self._cursor, filed, is_provisional=True)
        self._record(self._tracker)
        self._cursor.ending_digest = digest
        self.retold |= filed.retold

    def _withdraw_provisional(self) -> None:
        self._cursor.ending_digest = None
        for part_id in self._cursor.part_ids:
            self._ledger.withdraw_lot(part_id, is_provisional=True)

    def _record(self, tracker: tracking.Tracker) -> None:
        parts = tracker.parts if self._file.kind or tracker.problems else []
        self._file.is_finished = bool(parts and parts[-1].ending)
        record_parts(self._ledger, self._file, self._cursor, parts, self._source.mtime, self._finished_parts)
