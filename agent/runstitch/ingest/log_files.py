"""Brings one log up to date: carries on, starts a new generation if it was rewritten, or reads it again."""

import os
import zlib
from collections import defaultdict
from collections.abc import Callable

import msgspec

from runstitch.attempts.filing import History
from runstitch.formats.detect import CONSOLE
from runstitch.formats.names import is_skipped_folder, may_hold_metrics
from runstitch.formats.reader import ReadSettings
from runstitch.formats.trackers.paths import is_wandb_console, is_wandb_file
from runstitch.ingest import exported_parquet, rollout_files
from runstitch.ingest.cursor import PARSER_VERSION, Cursor
from runstitch.ingest.feeding import Feeding, Source
from runstitch.ingest.ledger import FileRow, Ledger
from runstitch.layout.copies import unpacked_path
from runstitch.layout.folders import root_of
from runstitch.store.tables import as_text
from runstitch.tail import holes
from runstitch.tail.opening import ARCHIVE_SUFFIXES, members, sequential
from runstitch.tail.position import ReadAt
from runstitch.tail.stat import Stat

_LINE_SETTLE_SECONDS = 60
_REDRAWN_LINES, _REDRAWN_BYTES = 64, 256 << 10
_SNAPSHOTS = ("export",)
"""Kinds that are written anew as a whole, so that a rewrite is no new attempt."""
_SHORTER = "It is shorter than what was read from it, and no different; waiting for it to change."


class LogFiles:
    def __init__(
        self, ledger: Ledger, settings: ReadSettings, is_live: bool, is_excluded: Callable[[str], bool]
    ) -> None:
        self.settings_digest = zlib.crc32(msgspec.json.encode(settings), PARSER_VERSION)
        self.on_piece: Callable[[int], None] = lambda _: None
        self._ledger, self._settings, self._is_live, self._is_excluded = (
            ledger,
            settings,
            is_live,
            is_excluded,
        )
        self._trainer_states: defaultdict[str | None, dict[int, FileRow]] = defaultdict(dict)
        for file in ledger.files.values():
            self._index(file)

    def read(self, file: FileRow, read_at: ReadAt, stat: Stat, now: float, refresh: bool) -> None:
        if file.path.endswith((".gz", *ARCHIVE_SUFFIXES)):
            self._read_compressed(file, read_at, stat, now)
            return
        if file.path.endswith(".parquet"):
            self._read_parquet(file, read_at, stat, now)
            return
        cursor = self._ledger.cursor(file) or Cursor(0, now, stat.mtime)
        continuity = cursor.position.compare(read_at)
        if continuity == "shorter":
            file.problem, file.needs_retry = _SHORTER, True
            return
        replaced: Cursor | None = None
        if continuity == "rewritten" and (file.kind in _SNAPSHOTS or is_wandb_console(file.path)):
            replaced, cursor = cursor, Cursor(cursor.generation, now, stat.mtime)
        elif continuity == "rewritten":
            cursor = Cursor(cursor.generation + 1, now, stat.mtime)
        elif cursor.position.offset == 0:
            cursor.seen_at, cursor.first_mtime = now, stat.mtime
        elif refresh or cursor.parser_version != PARSER_VERSION:
            replaced, cursor = cursor, Cursor(cursor.generation, cursor.seen_at, cursor.first_mtime)
        elif file.passed_over:
            return
        age, unsettled = now - stat.mtime, b""
        if age < _LINE_SETTLE_SECONDS and self._is_live and is_wandb_console(file.path):
            read_at, unsettled = _without_last_lines(read_at, cursor.position.offset, stat.size)
            file.needs_retry = True
        source = Source(
            file.path,
            sequential(read_at, cursor.consumed),
            stat.mtime,
            stat.size,
            holes_may_fill=age < holes.SETTLE_SECONDS,
            last_line_may_grow=self._is_live and age < _LINE_SETTLE_SECONDS,
            may_pause=replaced is None and file.kind != "trainer_state",
            unsettled=unsettled,
        )
        self._feed(file, cursor, source, replaced)

    def is_retold(self, file: FileRow) -> bool:
        """Whether a later checkpoint's copy of this file has taken its rows over."""
        return file.kind == "trainer_state" and not self._ledger.parts_by_file[file.file_id]

    def rename(self, file: FileRow, path: str) -> None:
        self._trainer_states[file.root].pop(file.file_id, None)
        self._ledger.files[path] = self._ledger.files.pop(file.path)
        file.path = path
        if file.kind == rollout_files.KIND:
            file.root = rollout_files.run_folder(path)
        else:
            self._note_root(file, path.removesuffix(".gz"))
        for part_id in self._ledger.parts_by_file[file.file_id]:
            self._ledger.mark_changed(part_id)
        self._ledger.store.needs_full_stitch = True
        self._ledger.save_file(file)

    def _read_compressed(self, archive: FileRow, read_at: ReadAt, stat: Stat, now: float) -> None:
        """Compressed files cannot be continued. Each read is a generation, which replaces what it retells."""
        is_tar = archive.path.endswith(ARCHIVE_SUFFIXES)
        for member in members(archive.path, read_at, stat.size, stat.mtime):
            name = as_text(member.name)
            unpacked = unpacked_path(archive.path, name) if is_tar else archive.path.removesuffix(".gz")
            if is_tar and not self._wants_member(archive.path, name):
                continue
            if unpacked in self._ledger.files and os.path.exists(unpacked):
                archive.passed_over = "its content is also there unpacked"
                continue
            file = self._ledger.file(f"{archive.path}/{name}") if is_tar else archive
            earlier = self._ledger.cursor(file)
            is_unchanged = earlier is not None and earlier.first_mtime == member.mtime
            cursor = Cursor(earlier.generation + (not is_unchanged) if earlier else 0, now, member.mtime)
            file.size = max(file.size, 0)
            source = Source(unpacked, member.read, member.mtime)
            self._feed(file, cursor, source, earlier if is_unchanged else None)

    def _read_parquet(self, file: FileRow, read_at: ReadAt, stat: Stat, now: float) -> None:
        file.passed_over = "a Parquet file that is no export"
        if exported_parquet.is_export(read_at, stat.size):
            with exported_parquet.as_csv(file.path) as stream:
                source = Source(f"{file.path}.csv", stream.read, stat.mtime)
                self._feed(file, Cursor(0, now, stat.mtime), source, self._ledger.cursor(file))

    def _wants_member(self, archive: str, name: str) -> bool:
        *folders, file_name = name.split("/")
        paths = ["/".join([archive, *name.split("/")[: depth + 1]]) for depth in range(len(folders) + 1)]
        return (
            (may_hold_metrics(file_name) or is_wandb_file(file_name))
            and not any(map(is_skipped_folder, folders))
            and not any(map(self._is_excluded, paths))
        )

    def _feed(self, file: FileRow, cursor: Cursor, source: Source, replaced: Cursor | None) -> None:
        """Feed the source. What `replaced` had read stands unless the new reading is complete."""
        ledger = self._ledger
        known = self._retellable(file, cursor, source.name)
        feeding = Feeding(ledger, file, cursor, source, self._settings, known)
        before = cursor.encode()
        try:
            feeding.run(self.on_piece)
        except BaseException:
            if replaced:
                cursor, replaced = replaced, cursor
            raise
        finally:
            for part_id in replaced.part_ids if replaced else ():
                ledger.withdraw_part(part_id)
            self._note_root(file, source.name)
            if cursor.encode() != before:
                ledger.save_cursor(file, cursor)
                ledger.save_file(file)
        for history in feeding.sink.retold:
            for owner, part_id in known[history]:
                if ledger.parts[part_id].is_forgotten:
                    ledger.forget_parts(cursor.part_ids)
                ledger.withdraw_part(part_id)
                if owner is not file:
                    self._forget(owner)

    def _retellable(
        self, file: FileRow, cursor: Cursor, name: str
    ) -> dict[History, list[tuple[FileRow, int]]]:
        """The stored parts that this file may be another copy of, by their history.

        A rewritten console log is a new attempt even if its values are the same.
        """
        is_unpacked = name != file.path
        owners = {file.file_id: file} | self._trainer_states.get(root_of(os.path.dirname(name)), {})
        if is_unpacked and name in self._ledger.files:
            owners[self._ledger.files[name].file_id] = self._ledger.files[name]
        known: dict[History, list[tuple[FileRow, int]]] = {}
        for owner in owners.values():
            is_copy = os.path.basename(owner.path).removesuffix(".gz") == os.path.basename(name)
            for part_id in self._ledger.parts_by_file[owner.file_id] if is_copy else ():
                part = self._ledger.parts[part_id]
                is_current = owner is file and part.generation == cursor.generation
                if not is_current and (part.kind != CONSOLE or is_unpacked):
                    known.setdefault(part.history, []).append((owner, part_id))
        return known

    def _forget(self, file: FileRow) -> None:
        """Its rows are another file's now. If it ever changes, it is read from the start."""
        if cursor := self._ledger.cursor(file):
            self._ledger.save_cursor(file, Cursor(cursor.generation + 1, cursor.seen_at, cursor.first_mtime))
        if not self._ledger.parts_by_file[file.file_id]:
            self._trainer_states[file.root].pop(file.file_id, None)

    def _note_root(self, file: FileRow, path: str) -> None:
        file.root = root_of(os.path.dirname(path))
        self._index(file)

    def _index(self, file: FileRow) -> None:
        if file.kind == "trainer_state":
            self._trainer_states[file.root][file.file_id] = file


def _without_last_lines(read_at: ReadAt, seen: int, size: int) -> tuple[ReadAt, bytes]:
    """Sets apart the lines that may be redrawn, or else each redraw would have the whole file read again."""
    start = max(seen, size - _REDRAWN_BYTES)
    tail = read_at(start, _REDRAWN_BYTES)
    unsettled = b"".join(tail.splitlines(keepends=True)[-_REDRAWN_LINES:])
    end = start + len(tail) - len(unsettled)
    return lambda offset, count: read_at(offset, max(min(count, end - offset), 0)), unsettled
