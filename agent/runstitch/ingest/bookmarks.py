"""A file's row names its cursor, and says enough to recognise the file if that cursor is lost."""

import contextlib
import zlib
from typing import NamedTuple

import duckdb
import msgspec

from runstitch.ingest.cursor import Cursor
from runstitch.store.engine import Connection
from runstitch.store.scripts import scripts
from runstitch.tail.position import Position

_NO_CURSOR = 0
_UNREADABLE = (duckdb.Error, zlib.error, ValueError, msgspec.DecodeError)


class Bookmark(NamedTuple):
    lot: int
    generation: int
    offset: int
    tail_size: int
    tail_crc: int


def mark(cursor: Cursor, lot: int) -> Bookmark:
    position = cursor.position
    return Bookmark(lot, cursor.generation, position.offset, position.tail_size, position.tail_crc)


def cursor_at(connection: Connection, file_id: int, bookmark: Bookmark) -> Cursor:
    """The stored cursor, or else one that has the file read again in the place of what was read before."""
    with contextlib.suppress(*_UNREADABLE):
        for (state,) in connection.execute(
            f"select state from stored_cursors where lot = {bookmark.lot}"
        ).fetchall():
            return Cursor.decode(state)
    query = scripts("upkeep")["generation_parts.sql"]
    [(seen_at, first_mtime, part_ids)] = connection.execute(query, [file_id, bookmark.generation]).fetchall()
    position = Position(bookmark.offset, tail_size=bookmark.tail_size, tail_crc=bookmark.tail_crc)
    return Cursor(bookmark.generation, seen_at, first_mtime, position, parser_version=0, part_ids=part_ids)


def without_cursors(connection: Connection) -> dict[int, Bookmark]:
    """For each file that was read, a bookmark that names no cursor. Format 1 had cursors alone."""
    marks = {}
    rows = connection.execute(scripts("upkeep")["last_cursors.sql"]).fetchall()
    for file_id, bookmark, state, generation, size in rows:
        if bookmark:
            marks[file_id] = Bookmark(_NO_CURSOR, *bookmark[1:])
        elif state and (cursor := Cursor.decode(state)).generation >= (generation or 0):
            marks[file_id] = mark(cursor, _NO_CURSOR)
        elif generation is not None:
            marks[file_id] = Bookmark(_NO_CURSOR, generation, max(size, 1), 0, 0)
    return marks
