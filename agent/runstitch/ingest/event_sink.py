"""Takes one file's events through its tracker into the ledger, keeping the cursor in step with the rows."""

from collections.abc import Container, Sequence

from runstitch.attempts import tracker as tracking
from runstitch.attempts.filing import Filed, History
from runstitch.formats.detect import CONSOLE
from runstitch.formats.events import Event, Params
from runstitch.ingest.cursor import Cursor
from runstitch.ingest.ledger import FileRow, Ledger
from runstitch.ingest.recording import record_parts, record_rows


class EventSink:
    def __init__(
        self, ledger: Ledger, file: FileRow, cursor: Cursor, mtime: float, known: Container[History] = ()
    ) -> None:
        self.retold: set[History] = set()
        """Those of the `known` histories that this file begins with."""
        self.has_advanced = False
        self.shared_settings: Sequence[Params] = ()
        """Settings that are stored once for a run, and hold for each later attempt at it too."""
        self._ledger, self._file, self._cursor, self.mtime, self._known = ledger, file, cursor, mtime, known
        self._tracker = tracking.decode(cursor.tracker) if cursor.tracker else tracking.Tracker()
        parts = self._tracker.parts
        self._finished_parts = 0 if not parts or parts[0].declared else self._tracker.current

    def add(self, events: list[Event], kind: str | None, reader_state: bytes, share: float = 1) -> None:
        """`share` is how much of the file has been read."""
        filed, earlier = Filed(), len(self._tracker.parts)
        self._tracker.accept(events, filed, kind == CONSOLE, self._known, self.mtime, share)
        self._share_settings(filed, earlier)
        self._cursor.reader, self._cursor.tracker = reader_state, tracking.encode(self._tracker)
        self.has_advanced = True
        self._record_rows(filed, kind, is_provisional=False)

    def finish(self, events: list[Event], kind: str | None) -> None:
        """Record what the file would say if it ended here. The cursor keeps the state from before."""
        filed, earlier = Filed(), len(self._tracker.parts)
        self._tracker.accept(events, filed, kind == CONSOLE, self._known, self.mtime)
        self._tracker.close(filed, kind == CONSOLE, self._known)
        self._share_settings(filed, earlier)
        self._record_rows(filed, kind, is_provisional=True)
        self._record_parts(self._tracker)

    def break_off(self) -> None:
        """In place of `finish`, after an error or for a pause: what was added stands."""
        if self.has_advanced:
            self._record_parts(tracking.decode(self._cursor.tracker))

    def _share_settings(self, filed: Filed, earlier_parts: int) -> None:
        for part in self._tracker.parts[max(earlier_parts, 1) :]:
            for settings in self.shared_settings:
                part.learn(settings)
                filed.params.append((part.ordinal, settings.values))

    def _record_rows(self, filed: Filed, kind: str | None, is_provisional: bool) -> None:
        self._file.kind, self._cursor.ending_digest = kind, None
        for part_id in self._cursor.part_ids:
            self._ledger.withdraw_lot(part_id, is_provisional=True)
        record_rows(self._ledger, self._file, self._cursor, filed, is_provisional)
        self.retold |= filed.retold

    def _record_parts(self, tracker: tracking.Tracker) -> None:
        parts = tracker.parts if self._file.kind or tracker.problems else []
        self._file.is_finished = bool(parts and parts[-1].ending)
        record_parts(self._ledger, self._file, self._cursor, parts, self.mtime, self._finished_parts)
