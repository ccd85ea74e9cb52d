"""The store's record of files, parts and lots: mirrored in Python for look-ups, and written back in bulk."""

import sys
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from runstitch.attempts.filing import History, Row
from runstitch.ingest.batch import PointBatch
from runstitch.ingest.cursor import Cursor
from runstitch.store import segments
from runstitch.store.engine import transaction
from runstitch.store.store import Store, fills_a_segment
from runstitch.store.tables import delete, insert

_BATCH_ROWS = 50_000
_BATCH_FILES = 500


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
    job_name: str | None = None
    slurm_id: str | None = None
    launch: str | None = None
    is_generic: bool = False
    is_dated: bool = False

    def share_text(self) -> None:
        """Keep one copy of what many files have in common: there can be tens of thousands of these."""
        self.real_path = self.path if self.real_path == self.path else self.real_path
        self.kind, self.root, self.job_name = (
            text and sys.intern(text) for text in (self.kind, self.root, self.job_name)
        )


@dataclass(slots=True)
class PartEntry:
    file_id: int
    generation: int
    kind: str | None = None
    history: History = (0, 0)
    lot: int | None = None
    provisional_lot: int | None = None


class Ledger:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.files: dict[str, FileRow] = {}
        self.parts: dict[int, PartEntry] = {}
        self.parts_by_file: defaultdict[int, list[int]] = defaultdict(list)
        self.changed_parts: set[int] = set()
        """Parts written or withdrawn since the lineage was last resolved."""
        self.changed_files: set[int] = set()
        """The files of those parts."""
        self.has_changes = False
        """Whether there is anything to commit."""
        self.is_pause_due = False
        """Whether a long read should stop for a commit."""
        self._points = PointBatch()
        self._appended: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        self._withdrawn_lots: list[int] = []
        self._saved_files: dict[int, FileRow] = {}
        self._saved_parts: dict[int, tuple[dict[str, Any], list[dict[str, Any]]] | None] = {}
        self._saved_cursors: dict[int, str] = {}
        self._load()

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
            return Cursor.decode(self._saved_cursors[file.file_id])
        if file.size < 0:
            return None
        query = "select arg_max(state, lot) from stored_cursors where file_id = ?"
        [(state,)] = self.store.connection.execute(query, [file.file_id]).fetchall()
        return Cursor.decode(state) if state else None

    def save_cursor(self, file: FileRow, cursor: Cursor) -> None:
        self._saved_cursors[file.file_id] = cursor.encode()

    def new_part(self, file: FileRow, generation: int) -> int:
        part_id = self.store.new_id()
        self.parts[part_id] = PartEntry(file.file_id, generation)
        self.parts_by_file[file.file_id].append(part_id)
        return part_id

    def save_part(self, part: dict[str, Any], tracks: list[dict[str, Any]]) -> None:
        entry = self.parts[part["part_id"]]
        entry.kind, entry.history = part["kind"], (part["records"], part["digest"])
        self._saved_parts[part["part_id"]] = part, tracks
        self.mark_changed(part["part_id"])

    def withdraw_part(self, part_id: int) -> None:
        self.withdraw_lot(part_id, is_provisional=False)
        self.withdraw_lot(part_id, is_provisional=True)
        self.mark_changed(part_id)
        self.parts_by_file[self.parts.pop(part_id).file_id].remove(part_id)
        self._saved_parts[part_id] = None

    def mark_changed(self, part_id: int) -> None:
        self.changed_parts.add(part_id)
        self.changed_files.add(self.parts[part_id].file_id)

    def lot(self, part_id: int, is_provisional: bool) -> int:
        """The lot that the part's rows go to; a new one if it has none."""
        entry, slot = self.parts[part_id], _slot(is_provisional)
        lot: int | None = getattr(entry, slot)
        if lot is None:
            lot = self.store.new_id()
            setattr(entry, slot, lot)
            self.append("lots", {"lot": lot, "part_id": part_id, "is_provisional": is_provisional})
        return lot

    def withdraw_lot(self, part_id: int, is_provisional: bool) -> None:
        entry, slot = self.parts[part_id], _slot(is_provisional)
        if (lot := getattr(entry, slot)) is not None:
            self._withdrawn_lots.append(lot)
            setattr(entry, slot, None)

    def add_point(self, lot: int, row: Row) -> None:
        self._points.add(lot, row)

    def append(self, table: str, row: dict[str, Any]) -> None:
        self._appended[table].append(row)

    def make_room(self) -> None:
        """Keep memory flat over a long read."""
        if sum(map(len, self._appended.values())) >= _BATCH_ROWS or len(self._saved_files) >= _BATCH_FILES:
            self.flush()
            self.store.seal()
        elif fills_a_segment(len(self._points)):
            connection = self.store.connection
            with self._points.as_query(connection) as points, transaction(connection):
                segments.add(connection, self.store.out, "points", points)
            self._points = PointBatch()

    def flush(self) -> None:
        """Write to the in-memory database, all or nothing. Nothing is on disk before the store commits."""
        with transaction(self.store.connection):
            self._write()
        self._points = PointBatch()
        for pending in (self._appended, self._saved_files, self._saved_parts, self._saved_cursors):
            pending.clear()
        self._withdrawn_lots.clear()

    def _write(self) -> None:
        connection = self.store.connection
        if len(self._points):
            with self._points.as_query(connection) as points:
                connection.execute(f"insert into recent_points by name {points}")
        for table, rows in self._appended.items():
            insert(connection, table, rows)
        self.store.withdraw(self._withdrawn_lots)

        parts = [saved for saved in self._saved_parts.values() if saved]
        cursors = [
            {"lot": self.store.new_id(), "file_id": file_id, "state": state}
            for file_id, state in self._saved_cursors.items()
        ]
        replacements: list[tuple[str, str, Any, list[Any]]] = [
            ("files", "file_id", self._saved_files, list(self._saved_files.values())),
            ("parts", "part_id", self._saved_parts, [part for part, _ in parts]),
            ("tracks", "part_id", self._saved_parts, [track for _, tracks in parts for track in tracks]),
            ("recent_cursors", "file_id", self._saved_cursors, cursors),
        ]
        for table, key, ids, rows in replacements:
            delete(connection, table, key, ids)
            insert(connection, table, rows)

    def _load(self) -> None:
        execute = self.store.connection.execute
        for row in execute(f"select {', '.join(FileRow.__struct_fields__)} from files").fetchall():
            file = self.files[row[1]] = FileRow(*row)
            file.share_text()
        parts = execute(
            "select part_id, file_id, generation, kind, records, digest,"
            " max(lot) filter (not is_provisional), max(lot) filter (is_provisional)"
            " from parts left join lots using (part_id) group by all"
        )
        for part_id, file_id, generation, kind, records, digest, *lots in parts.fetchall():
            self.parts[part_id] = PartEntry(file_id, generation, kind, (records, digest), *lots)
            self.parts_by_file[file_id].append(part_id)


def _slot(is_provisional: bool) -> str:
    return "provisional_lot" if is_provisional else "lot"
