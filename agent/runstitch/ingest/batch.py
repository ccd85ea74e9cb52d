"""Collects points in packed arrays, to hand them to DuckDB in bulk."""

import contextlib
import math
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


class PointBatch:
    def __init__(self) -> None:
        self._texts: dict[str, int] = {}
        self._ids_by_keys: dict[tuple[str, ...], bytes] = {}
        self._records = array("q")
        self._times = array("d")
        self._metrics, self._values = bytearray(), bytearray()

    def __len__(self) -> int:
        return len(self._values) // 8

    def add(self, lot: int, row: Row) -> None:
        record = row.record
        if (ids := self._ids_by_keys.get(record.keys)) is None:
            ids = self._ids_by_keys[record.keys] = array("i", map(self._text_id, record.keys)).tobytes()
        source = self._text_id(record.step_source)
        is_estimated = record.time is None and record.estimated_time is not None
        time = record.estimated_time if is_estimated else record.time
        self._records.extend(
            (lot, row.track, record.line, record.step, source, is_estimated, len(record.keys))
        )
        self._times.append(math.nan if time is None else time)
        self._metrics += ids
        self._values += row.packed_values

    @contextlib.contextmanager
    def as_query(self, connection: Connection) -> Iterator[str]:
        """The points, with the columns of `recent_points`."""
        import numpy as np

        *per_record, counts = np.frombuffer(self._records, np.int64).reshape(-1, 7).T
        names = ("lot", "track", "line", "step", "step_source", "is_time_estimated", "time")
        columns = {
            name: np.repeat(column, counts)
            for name, column in zip(names, [*per_record, np.frombuffer(self._times)], strict=True)
        }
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
