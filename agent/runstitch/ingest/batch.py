"""Collects points in packed arrays, to hand them to DuckDB in bulk."""

import contextlib
import math
import struct
from array import array
from collections.abc import Iterator

from runstitch.attempts.filing import Row
from runstitch.store.engine import Connection
from runstitch.store.tables import as_text

# An enum reaches Parquet with no string being hashed. DuckDB reads numpy's NaN as null.
_ROWS = """
    select lot::integer as lot, track::integer as track, line, step, texts[metric] as metric,
        coalesce(value, 'nan') as value, time, texts[step_source] as step_source,
        is_time_estimated = 1 as is_time_estimated
    from batch
""".replace("texts", "(enum_range(null::batch_text)::batch_text[])")
_PER_RECORD = {
    "lot": "q",
    "track": "i",
    "line": "q",
    "step": "q",
    "step_source": "i",
    "is_time_estimated": "b",
    "time": "d",
}
_pack = struct.Struct(f"={''.join(_PER_RECORD.values())}q").pack


class PointBatch:
    def __init__(self) -> None:
        self._texts: dict[str, int] = {}
        self._ids: dict[tuple[tuple[str, ...], str], tuple[bytes, int]] = {}
        """Those of a record's keys, packed, and of its step source."""
        self._records, self._metrics, self._values = bytearray(), bytearray(), bytearray()

    def __len__(self) -> int:
        return len(self._values) // 8

    def add(self, lot: int, row: Row) -> None:
        record = row.record
        if (known := self._ids.get((record.keys, record.step_source))) is None:
            ids = array("i", map(self._text_id, record.keys)).tobytes()
            known = self._ids[record.keys, record.step_source] = ids, self._text_id(record.step_source)
        ids, source = known
        is_estimated = record.time is None and record.estimated_time is not None
        time = record.estimated_time if is_estimated else record.time
        place = lot, row.track, record.line, record.step
        self._records += _pack(
            *place, source, is_estimated, math.nan if time is None else time, len(record.keys)
        )
        self._metrics += ids
        self._values += row.packed_values

    @contextlib.contextmanager
    def as_query(self, connection: Connection) -> Iterator[str]:
        """The points, with the columns of `recent_points`."""
        import numpy as np

        records = np.frombuffer(self._records, np.dtype([*_PER_RECORD.items(), ("count", "q")]))
        columns = {name: np.repeat(records[name], records["count"]) for name in _PER_RECORD}
        columns |= {"metric": np.frombuffer(self._metrics, np.int32), "value": np.frombuffer(self._values)}
        connection.execute(
            "create or replace temp type batch_text as enum (select unnest(?))", [[*self._texts]]
        )
        connection.register("batch", columns)
        try:
            yield _ROWS
        finally:
            connection.unregister("batch")

    def _text_id(self, text: str) -> int:
        return self._texts.setdefault(as_text(text), len(self._texts) + 1)
