"""The store's record of files, parts and lots: mirrored in Python for look-ups, and written back in bulk."""

import math
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from runstitch.attempts.filing import History, Row
from runstitch.formats.masking import mask_secrets
from runstitch.ingest import bookmarks
from runstitch.ingest.batch import PointBatch
from runstitch.ingest.cursor import Cursor
from runstitch.store.changes import NO_STEP
from runstitch.store.engine import transaction
from runstitch.store.scripts import scripts
from runstitch.store.store import Store, fills_a_segment
from runstitch.store.tables import delete, insert

if TYPE_CHECKING:
    from runstitch.ingest.finding_steps import Tail

_BATCH_ROWS = 50_000
_BATCH_FILES = 500
_FORGOTTEN_COLUMNS = ("part_id", "file_id", "generation", "ordinal", "kind", "records", "digest")
_NOWHERE = 0
"""The lot of a forgotten part."""


class FileRow(Struct, gc=False):
    """A row of `files`."""

    file_id: int
    path: str
    real_path: str | None = None
    size: int = -1
    mtime_ns: int = 0
    inode: int = 0
    kind: str | None = None
    passed_over: str | None = None
    problem: str | None = None
    needs_retry: bool = False
    is_finished: bool = False
    read_with: int = 0
    grew_at: float | None = None
    reread_at: float | None = None
    origin: str | None = None
    root: str | None = None
    bookmark: Sequence[int] | None = None

    def share_text(self) -> None:
        """Keep one copy of what many files have in common: there can be tens of thousands of these."""
        self.real_path = self.path if self.real_path == self.path else self.real_path
        self.kind, self.root = (text and sys.intern(text) for text in (self.kind, self.root))


@dataclass(slots=True)
class PartEntry:
    file_id: int
    generation: int
    kind: str | None = None
    history: History = (0, 0)
    lot: int | None = None
    provisional_lot: int | None = None
    provisional_from: int = NO_STEP
    """The first step in the provisional lot."""
    is_forgotten: bool = False


class Ledger:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.files: dict[str, FileRow] = {}
        self.parts: dict[int, PartEntry] = {}
        self.parts_by_file: defaultdict[int, list[int]] = defaultdict(list)
        self.changed_parts: dict[int, int | None] = {}
        """Parts written or withdrawn since the last build, each with the first step that changed, if known.

        It is complete after a `flush`.
        """
        self.stepless_tails: dict[int, Tail] = {}
        """By part. It is not stored: a new process looks at each growing part once in full."""
        self.has_changes = False
        """Whether there is anything to commit."""
        self.pause_at = math.inf
        """The CPU time of this process at which a long read should stop, to be committed."""
        self._points = PointBatch()
        self._first_steps: dict[int, int] = {}
        self._filled_lots: dict[int, int] = {}
        """The lots that have been asked for since the last flush, each with its part."""
        self._appended: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        self._withdrawn_lots: list[int] = []
        self._emptied_lots: set[int] = set()
        self._saved_files: dict[int, FileRow] = {}
        self._saved_parts: dict[int, tuple[dict[str, Any], list[dict[str, Any]]] | None] = {}
        self._saved_cursors: dict[int, dict[str, Any]] = {}
        self._forgotten: defaultdict[int, set[tuple[int, int]]] = defaultdict(set)
        """For each file, the generation and ordinal of its forgotten parts."""
        self._load()
        if store.has_old_masks:
            self._give_up_cursors()
            store.mask_again()

    @property
    def is_pause_due(self) -> bool:
        return time.process_time() >= self.pause_at

    def file(self, path: str) -> FileRow:
        if path not in self.files:
            self.files[path] = FileRow(self.store.new_id(), path)
        return self.files[path]

    def save_file(self, file: FileRow) -> None:
        file.share_text()
        self._saved_files[file.file_id] = file
        self.has_changes = True

    def cursor(self, file: FileRow) -> Cursor | None:
        if file.file_id in self._saved_cursors:
            return Cursor.decode(self._saved_cursors[file.file_id]["state"])
        if file.bookmark is None:
            return None
        return bookmarks.cursor_at(self.store.connection, file.file_id, bookmarks.Bookmark(*file.bookmark))

    def save_cursor(self, file: FileRow, cursor: Cursor) -> None:
        lot = self.store.new_id()
        self._saved_cursors[file.file_id] = {"lot": lot, "file_id": file.file_id, "state": cursor.encode()}
        file.bookmark = bookmarks.mark(cursor, lot)
        self.save_file(file)

    def new_part(self, file: FileRow, generation: int, ordinal: int = 0) -> int:
        part_id = self.store.new_id()
        is_forgotten = self._is_forgotten(file, generation, ordinal)
        self.parts[part_id] = PartEntry(file.file_id, generation, is_forgotten=is_forgotten)
        self.parts_by_file[file.file_id].append(part_id)
        return part_id

    def save_part(self, part: dict[str, Any], tracks: list[dict[str, Any]]) -> None:
        part_id = part["part_id"]
        entry = self.parts[part_id]
        entry.kind, entry.history = part["kind"], (part["records"], part["digest"])
        self._saved_parts[part_id] = part, tracks
        self.mark_changed(part_id, NO_STEP)

    def withdraw_part(self, part_id: int) -> None:
        self._withdraw_lots(part_id)
        self.mark_changed(part_id)
        self.parts_by_file[self.parts.pop(part_id).file_id].remove(part_id)
        self._saved_parts[part_id] = None

    def forget_parts(self, part_ids: list[int]) -> None:
        """Withdraw them, and whatever is read from the same place in their files from now on."""
        self.flush()
        query = f"select {', '.join(_FORGOTTEN_COLUMNS)} from parts where list_contains(?, part_id)"
        for row in self.store.connection.execute(query, [part_ids]).fetchall():
            part_id, file_id, generation, ordinal, *_ = row
            self._withdraw_lots(part_id)
            self.mark_changed(part_id)
            self.parts[part_id].is_forgotten = self.has_changes = True
            self._forgotten[file_id].add((generation, ordinal or 0))
            self._saved_parts[part_id] = dict(zip(_FORGOTTEN_COLUMNS, row, strict=True)), []

    def mark_changed(self, part_id: int, from_step: int | None = None) -> None:
        earlier = self.changed_parts.get(part_id, NO_STEP)
        self.changed_parts[part_id] = (
            None if earlier is None or from_step is None else min(earlier, from_step)
        )

    def lot(self, part_id: int, is_provisional: bool) -> int:
        """The lot that the part's rows go to; a new one if it has none."""
        entry, slot = self.parts[part_id], _slot(is_provisional)
        if entry.is_forgotten:
            return _NOWHERE
        lot: int | None = getattr(entry, slot)
        if lot is None:
            lot = self.store.new_id()
            setattr(entry, slot, lot)
            self.append("lots", {"lot": lot, "part_id": part_id, "is_provisional": is_provisional})
        self._filled_lots[lot] = part_id
        return lot

    def withdraw_lot(self, part_id: int, is_provisional: bool) -> None:
        entry, slot = self.parts[part_id], _slot(is_provisional)
        lot = getattr(entry, slot)
        if lot is None or (lot in self._emptied_lots and lot not in self._filled_lots):
            return
        self._note_first_step(lot)
        self.mark_changed(part_id, entry.provisional_from if is_provisional else None)
        # A provisional lot is emptied in place where it can be: a new one would be news to the lineage.
        if is_provisional and lot not in self._filled_lots and not self.store.has_sealed(lot):
            self._emptied_lots.add(lot)
        else:
            self._withdrawn_lots.append(lot)
            setattr(entry, slot, None)
        if is_provisional:
            entry.provisional_from = NO_STEP

    def add_point(self, lot: int, row: Row) -> None:
        if lot != _NOWHERE:
            self._points.add(lot, row)
            record = row.record
            # A record with a clue has only a number so far. Mapping it to a step notes the change.
            if record.step < self._first_steps.get(lot, NO_STEP) and record.clue is None:
                self._first_steps[lot] = record.step

    def append(self, table: str, row: dict[str, Any]) -> None:
        if row.get("lot") != _NOWHERE:
            self._appended[table].append(row)

    def make_room(self) -> None:
        """Keep memory flat over a long read."""
        if sum(map(len, self._appended.values())) >= _BATCH_ROWS or len(self._saved_files) >= _BATCH_FILES:
            self.flush()
            self.store.seal()
        elif fills_a_segment(len(self._points)):
            with self._points.as_query(self.store.connection) as points:
                self.store.add_segment("points", points)
            self._points = PointBatch()
            self.store.list_segments()

    def flush(self) -> None:
        """Write to the in-memory database, all or nothing. Nothing is on disk before the store commits."""
        with transaction(self.store.connection):
            self._write()
        for lot in self._filled_lots:
            self._note_first_step(lot)
        self._points = PointBatch()
        for pending in (
            *(self._appended, self._filled_lots, self._withdrawn_lots, self._emptied_lots),
            *(self._saved_files, self._saved_parts, self._saved_cursors),
        ):
            pending.clear()

    def _give_up_cursors(self) -> None:
        """Keep only their bookmarks. A log that grows is then read from its start."""
        marks = bookmarks.without_cursors(self.store.connection)
        for file in self.files.values():
            file.problem = file.problem and mask_secrets(file.problem)
            file.bookmark = marks.get(file.file_id)
            self.save_file(file)

    def _withdraw_lots(self, part_id: int) -> None:
        entry = self.parts[part_id]
        self._withdrawn_lots += filter(None, (entry.lot, entry.provisional_lot))
        entry.lot = entry.provisional_lot = None

    def _note_first_step(self, lot: int) -> None:
        step = self._first_steps.pop(lot, None)
        if step is not None and (part_id := self._filled_lots[lot]) in self.parts:
            self.mark_changed(part_id, step)
            entry = self.parts[part_id]
            if lot == entry.provisional_lot:
                entry.provisional_from = min(entry.provisional_from, step)

    def _is_forgotten(self, file: FileRow, generation: int, ordinal: int) -> bool:
        plain = self.files.get(file.path.removesuffix(".gz"), file)
        if plain is not file and plain.file_id in self._forgotten:
            return ordinal in {ordinal for _, ordinal in self._forgotten[plain.file_id]}
        return (generation, ordinal) in self._forgotten.get(file.file_id, ())

    def _write(self) -> None:
        connection = self.store.connection
        self.store.empty(list(self._emptied_lots))
        if len(self._points):
            with self._points.as_query(connection) as points:
                connection.execute(f"insert into recent_points by name {points}")
        for table, rows in self._appended.items():
            insert(connection, table, rows)
        self.store.withdraw(self._withdrawn_lots)

        saved = [found for found in self._saved_parts.values() if found]
        forgotten = {part["part_id"]: part for part, _ in saved if self.parts[part["part_id"]].is_forgotten}
        parts = [(part, tracks) for part, tracks in saved if part["part_id"] not in forgotten]
        replacements: list[tuple[str, str, Any, list[Any]]] = [
            ("files", "file_id", self._saved_files, list(self._saved_files.values())),
            ("parts", "part_id", self._saved_parts, [part for part, _ in parts]),
            ("tracks", "part_id", self._saved_parts, [track for _, tracks in parts for track in tracks]),
            ("forgotten_parts", "part_id", forgotten, list(forgotten.values())),
            ("recent_cursors", "file_id", self._saved_cursors, list(self._saved_cursors.values())),
        ]
        for table, key, ids, rows in replacements:
            delete(connection, table, key, ids)
            insert(connection, table, rows)

    def _load(self) -> None:
        execute = self.store.connection.execute
        for row in execute(f"select {', '.join(FileRow.__struct_fields__)} from files").fetchall():
            file = self.files[row[1]] = FileRow(*row)
            file.share_text()
        parts = execute(scripts("upkeep")["ledger_parts.sql"], [NO_STEP]).fetchall()
        for part_id, file_id, generation, ordinal, kind, records, digest, *rest in parts:
            entry = self.parts[part_id] = PartEntry(file_id, generation, kind, (records, digest), *rest)
            self.parts_by_file[file_id].append(part_id)
            if entry.is_forgotten:
                self._forgotten[file_id].add((generation, ordinal or 0))


def _slot(is_provisional: bool) -> str:
    return "provisional_lot" if is_provisional else "lot"
