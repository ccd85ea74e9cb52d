"""Follows another output folder, by copying its parts and their rows. Runs are stitched anew from those."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from runstitch.ingest.cursor import Cursor
from runstitch.ingest.ledger import FileRow, Ledger
from runstitch.store import head
from runstitch.store.changes import NO_STEP
from runstitch.store.other_store import OtherPart, OtherStore, Row, open_other_store
from runstitch.store.scripts import scripts
from runstitch.store.store import SEAL_AT_ROWS
from runstitch.store.tables import as_text, insert
from runstitch.tail.stat import Stat

KIND = "store"
_BEFORE_ALL_LINES = -1
_BATCH_RECORDS = 200_000
_BATCH_PARTS = 500
_COPIED_FIELDS = ("size", "mtime_ns", "kind", "is_finished", "grew_at", "root")

Key = tuple[str, int, int]
"""A part's path in the other folder, its generation and its ordinal."""


class _Copy(Struct, array_like=True):
    """How far a part has been copied. The ids are the other folder's."""

    part_id: int
    seen_at: float | None
    version: int = 0
    lot: int | None = None
    points: int = 0
    line: int = _BEFORE_ALL_LINES


class _State(Struct):
    origin: str | None = None
    last_id: int = 0
    copies: dict[Key, _Copy] = {}


def is_store(path: str) -> bool:
    return path.endswith(f"/{head.FILE_NAME}")


def follow_store(ledger: Ledger, file: FileRow, path: str, stat: Stat, refresh: bool) -> None:
    out = Path(path).parent
    if out.samefile(ledger.store.out):
        file.passed_over = "it is this output folder's own store"
        return
    with open_other_store(out) as other:
        file.kind, file.passed_over = KIND, None
        _Following(ledger, file, other, as_text(str(out)), stat.mtime).run(refresh)


class _Following:
    def __init__(self, ledger: Ledger, file: FileRow, other: OtherStore, origin: str, mtime: float) -> None:
        self._ledger, self._file, self._other, self._origin, self._mtime = ledger, file, other, origin, mtime
        cursor = ledger.cursor(file)
        self._state = (
            msgspec.msgpack.decode(cursor.reader, type=_State) if cursor and cursor.reader else _State()
        )
        self._follow_move()
        ledger.flush()
        rows = ledger.store.connection.execute(
            scripts("other_store")["copied_parts.sql"], [origin]
        ).fetchall()
        self._own_ids: dict[Key, int] = {
            (path.removeprefix(file.path), generation, ordinal): part_id
            for path, generation, ordinal, part_id in rows
        }

    def run(self, refresh: bool) -> None:
        state, parts = self._state, self._other.parts()
        known = {(copy.part_id, copy.seen_at) for copy in state.copies.values()}
        is_same_store = any((one.part["part_id"], one.part["seen_at"]) in known for one in parts)
        if is_same_store and self._other.last_id < state.last_id:
            self._file.problem = "It is older than what was read from it before; waiting for a newer copy."
            return
        state.last_id = self._other.last_id
        for copy in state.copies.values() if refresh else ():
            copy.version, copy.lot = 0, None
        changed = [one for one in parts if one.version != self._copy_of(one).version]
        self._take_slurm_jobs()
        for count, batch in enumerate(_batches(changed)):
            if count and self._ledger.is_pause_due:
                self._file.needs_retry, self._file.problem = True, None
                return
            self._copy(batch)
        if not self._file.problem:
            self._withdraw_replaced(parts, is_same_store)
        self._save_state()

    def _follow_move(self) -> None:
        """The copies go along when the other folder is renamed."""
        ledger, earlier, self._state.origin = self._ledger, self._state.origin, self._origin
        if earlier not in (None, self._origin):
            for file in [file for file in ledger.files.values() if file.origin == earlier]:
                del ledger.files[file.path]
                file.path, file.origin = self._origin + file.path.removeprefix(earlier or ""), self._origin
                ledger.files[file.path] = file
                ledger.save_file(file)
            ledger.store.needs_full_stitch = True
            self._save_state()

    def _copy_of(self, one: OtherPart) -> _Copy:
        fresh = _Copy(one.part["part_id"], one.part["seen_at"])
        copy = self._state.copies.get(one.key, fresh)
        return copy if (copy.part_id, copy.seen_at) == (fresh.part_id, fresh.seen_at) else fresh

    def _copy(self, batch: list[OtherPart]) -> None:
        faults = self._other.faults([lot for one in batch for lot in one.lots.values()])
        if faults:
            self._file.needs_retry = True
            self._file.problem = f"Some of its runs wait for a whole copy: {min(faults.values())}."
        batch = [one for one in batch if faults.keys().isdisjoint(one.lots.values())]
        copies = {one.key: self._copy_of(one) for one in batch}
        lots = [lot for one in batch for lot in one.lots.values()]
        after = dict.fromkeys(lots, _BEFORE_ALL_LINES)
        grown = {copy.lot: copy for copy in copies.values() if copy.lot and copy.lot in after}
        counts = self._other.point_counts(lots)
        points, extents = self._other.export_points(after | {lot: copy.line for lot, copy in grown.items()})
        # A record that was held back comes after later lines. Then the lot is copied whole.
        if late := [
            lot
            for lot, it in grown.items()
            if it.points + extents.get(lot, {}).get("count", 0) != counts[lot]
        ]:
            grown = {lot: copy for lot, copy in grown.items() if lot not in late}
            points, extents = self._other.export_points(after | {lot: it.line for lot, it in grown.items()})
        rows = {table: self._other.rows_of(table, lots) for table in self._other.tables if table != "points"}

        # Should the rest fail half-way, these are copied whole the next time.
        self._state.copies |= {key: _Copy(copy.part_id, copy.seen_at) for key, copy in copies.items()}
        self._save_state()
        own_lots: dict[int, int] = {}
        for one in batch:
            own_lots |= self._save_part(one, one.lots.get(False) in grown, extents)
        self._add_rows(rows, own_lots, [own_lots[lot] for lot in grown if lot in own_lots])
        self._add_points(points, own_lots, sum(extent["count"] for extent in extents.values()))
        for one in batch:
            lot, copy = one.lots.get(False, 0), self._state.copies[one.key]
            line = extents[lot]["line"] if lot in extents else grown.get(lot, copy).line
            copy.version, copy.lot, copy.points, copy.line = one.version, lot, counts[lot], line
        self._save_state()

    def _save_part(self, one: OtherPart, has_grown: bool, extents: dict[int, Row]) -> dict[int, int]:
        """Return the lot here for each of its lots there."""
        ledger, (path, generation, ordinal) = self._ledger, one.key
        file = ledger.file(self._file.path + path)
        for name in _COPIED_FIELDS:
            setattr(file, name, one.file[name])
        file.origin = self._origin
        ledger.save_file(file)
        if one.key not in self._own_ids:
            self._own_ids[one.key] = ledger.new_part(file, generation, ordinal)
        part_id = self._own_ids[one.key]
        ledger.withdraw_lot(part_id, is_provisional=True)
        if not has_grown:
            ledger.withdraw_lot(part_id, is_provisional=False)
        ids, entry = {"part_id": part_id, "file_id": file.file_id}, ledger.parts[part_id]
        ledger.save_part(one.part | ids, [track | ids for track in one.tracks])
        own_lots = {}
        for is_provisional, lot in () if entry.is_forgotten else one.lots.items():
            own_lots[lot] = ledger.lot(part_id, is_provisional)
            step = extents[lot]["step"] if lot in extents and not one.part["is_stepless"] else NO_STEP
            ledger.mark_changed(part_id, step)
            entry.provisional_from = step if is_provisional else entry.provisional_from
        return own_lots

    def _add_rows(self, rows: dict[str, list[Row]], own_lots: dict[int, int], grown: list[int]) -> None:
        """Of the tables that are small beside the points: the rows that are not here yet."""
        for table, theirs in rows.items():
            query = f"select it from stored_{table} as it where list_contains(?::integer[], lot)"
            ours = (
                self._ledger.store.connection.execute(query, [grown]).fetchall() if theirs and grown else []
            )
            present = Counter(_identity(row) for (row,) in ours)
            for row in (row | {"lot": own_lots[row["lot"]]} for row in theirs if row["lot"] in own_lots):
                present[identity := _identity(row)] -= 1
                if present[identity] < 0:
                    self._ledger.append(f"recent_{table}", row)
        self._ledger.flush()

    def _add_points(self, points: str, own_lots: dict[int, int], count: int) -> None:
        store = self._ledger.store
        renumbered = (
            f"select points.* replace (own::integer as lot) from ({points}) as points join"
            f" (select unnest({[*own_lots]}) as lot, unnest({[*own_lots.values()]}) as own) using (lot)"
        )
        if count >= SEAL_AT_ROWS["points"]:
            store.add_segment("points", renumbered)
            store.list_segments()
        elif count:
            store.connection.execute(f"insert into recent_points by name {renumbered}")
        store.seal()

    def _withdraw_replaced(self, parts: list[OtherPart], is_same_store: bool) -> None:
        """What it has moved or read again goes. What it has forgotten, or lost with its store, stays."""
        keys, forgotten = {one.key for one in parts}, self._other.forgotten()
        paths = {row["path"] for row in self._other.rows("select path from files")}
        present = {(one.part["part_id"], one.part["seen_at"]) for one in parts}
        for key in self._state.copies.keys() - keys:
            copy = self._state.copies.pop(key)
            is_retold = key[0] in paths and (is_same_store or key[0].endswith("/trainer_state.json"))
            has_moved = (copy.part_id, copy.seen_at) in present
            if (has_moved or is_retold) and copy.part_id not in forgotten and key in self._own_ids:
                self._ledger.withdraw_part(self._own_ids.pop(key))

    def _take_slurm_jobs(self) -> None:
        connection = self._ledger.store.connection
        connection.execute("create or replace temp table other_slurm_jobs as from slurm_jobs limit 0")
        insert(connection, "other_slurm_jobs", self._other.rows("from slurm_jobs where ended_at is not null"))
        [(added,)] = connection.execute(scripts("other_store")["add_slurm_jobs.sql"]).fetchall()
        self._ledger.store.needs_full_stitch |= bool(added)

    def _save_state(self) -> None:
        state = msgspec.msgpack.encode(self._state)
        self._ledger.save_cursor(self._file, Cursor(0, self._mtime, self._mtime, reader=state))


def _batches(parts: list[OtherPart]) -> Iterator[list[OtherPart]]:
    batch, records = list[OtherPart](), 0
    for one in parts:
        batch.append(one)
        records += one.part["records"] or 0
        if records >= _BATCH_RECORDS or len(batch) >= _BATCH_PARTS or one is parts[-1]:
            yield batch
            batch, records = [], 0


def _identity(row: Row) -> str:
    return repr(sorted(row.items()))
