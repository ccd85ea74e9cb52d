"""Bulk inserts. DuckDB takes 6,000 rows a second through `executemany`, and a million as one JSON text."""

import functools
from collections.abc import Collection, Iterable
from typing import Any

import msgspec

from runstitch.store.engine import Connection


def insert(connection: Connection, table: str, rows: Collection[Any]) -> None:
    """Insert dicts or Structs by column name. Missing columns are null, and so is NaN."""
    if rows:
        columns = _structure(connection, table)
        connection.execute(
            f"insert into {table} by name select unnest(row) from (select unnest(from_json(?, ?)) as row)",
            [_as_json(list(rows)), columns],
        )


def delete(connection: Connection, table: str, column: str, ids: Iterable[int]) -> None:
    if listed := list(ids):
        # A short list is quickest as it is, and a long one as a text.
        found = str(listed) if len(listed) < 5 else f"(select unnest('{listed}'::bigint[]))"
        connection.execute(f"delete from {table} where {column} in {found}")


def as_text(text: str) -> str:
    """DuckDB holds only valid Unicode. File names and JSON escapes can be otherwise."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _as_json(rows: list[Any]) -> str:
    try:
        return msgspec.json.encode(rows).decode()
    except UnicodeEncodeError:
        return msgspec.json.encode(_mended(msgspec.to_builtins(rows))).decode()


def _mended(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _mended(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_mended(item) for item in value]
    return as_text(value) if isinstance(value, str) else value


@functools.lru_cache(maxsize=64)
def _structure(connection: Connection, table: str) -> str:
    columns = connection.execute(f"describe {table}").fetchall()
    return _as_json([{name: column_type for name, column_type, *_ in columns}])
