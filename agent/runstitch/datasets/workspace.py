"""Scratch space for more rows than fit in memory: their text in a file, their bookkeeping in DuckDB."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, BinaryIO

import duckdb
import msgspec

from runstitch.errors import UserError
from runstitch.rollouts.model import Json
from runstitch.store.engine import Connection, connect, quote

Columns = Mapping[str, str]
"""Names and DuckDB types."""

_MEMORY_LIMIT = "1GB"
_READ_BYTES = 4 << 20
_ROW_GROUP_SIZE = "16MB"


class Workspace:
    """Rows go in once, are chosen in SQL by their position, and come out as Parquet."""

    def __init__(self, spool: BinaryIO, connection: Connection) -> None:
        self.connection = connection
        self._spool = spool
        self._longest_row = 0

    def add(self, row: Json, **notes: object) -> None:
        """Keep a row, with notes that SQL can see and the output will not have."""
        line = msgspec.json.encode({"position": self._spool.tell(), **notes, "data": row})
        self._longest_row = max(self._longest_row, len(line))
        self._spool.write(line + b"\n")

    def scan(self, columns: Columns, notes: Columns) -> str:
        """A table expression with `position`, the notes, and each row as the struct `data`."""
        return self._read_json(self._spool, {"position": "BIGINT", **notes, "data": struct_of(columns)})

    def run(self, name: str, **parameters: object) -> Connection:
        """Run a statement from `sql/datasets`."""
        statement = (files("runstitch") / "sql" / "datasets" / f"{name}.sql").read_text(encoding="utf-8")
        return self.connection.execute(statement, parameters)

    def row_at(self, position: int) -> Json:
        self._spool.seek(position)
        row: Json = msgspec.json.decode(self._spool.readline())["data"]
        return row

    def write_parquet(self, rows: Iterable[Json], columns: Columns, target: Path) -> None:
        with self._table_of(rows, columns) as table:
            self._copy(table, target)

    def write_json_lines(self, rows: Iterable[Json], columns: Columns, target: Path) -> None:
        """With the values that Parquet would hold, but a message has only its own keys, as chat APIs ask."""
        with self._table_of(rows, columns) as table, target.open("wb") as file:
            typed = self.connection.execute(f"select to_json(typed_row) from {table} as typed_row")
            while found := typed.fetchone():
                row = msgspec.json.decode(found[0])
                row["messages"] = [
                    {key: value for key, value in message.items() if value is not None}
                    for message in row["messages"]
                ]
                file.write(msgspec.json.encode(row) + b"\n")

    @contextmanager
    def _table_of(self, rows: Iterable[Json], columns: Columns) -> Iterator[str]:
        with tempfile.TemporaryFile() as ordered:
            for row in rows:
                line = msgspec.json.encode(row)
                self._longest_row = max(self._longest_row, len(line))
                ordered.write(line + b"\n")
            yield self._read_json(ordered, columns)

    def _copy(self, table: str, target: Path) -> None:
        # DuckDB limits row groups by size only if it may reorder rows. With one thread it has no cause to.
        self.connection.execute("set preserve_insertion_order = false")
        self.connection.execute(
            f"copy (from {table}) to {quote(target)} (format parquet,"
            f" compression zstd, row_group_size_bytes {quote(_ROW_GROUP_SIZE)}, use_tmp_file false)"
        )
        self.connection.execute("reset preserve_insertion_order")

    def _read_json(self, file: BinaryIO, columns: Columns) -> str:
        # The scratch files have no name, so that a killed process leaves no gigabytes behind.
        file.flush()
        types = ", ".join(f"{quote(name)}: {quote(kind)}" for name, kind in columns.items())
        return (
            f"read_json('/dev/fd/{file.fileno()}', columns = {{{types}}}, format = 'newline_delimited',"
            f" hive_partitioning = false, maximum_object_size = {max(_READ_BYTES, self._longest_row + 1024)})"
        )


@contextmanager
def open_workspace() -> Iterator[Workspace]:
    try:
        with (
            tempfile.TemporaryDirectory(prefix="runstitch-") as folder,
            tempfile.TemporaryFile() as spool,
            connect(f"{folder}/spill", _MEMORY_LIMIT) as connection,
        ):
            connection.execute("set enable_progress_bar = false")
            yield Workspace(spool, connection)
    except (OSError, duckdb.IOException) as error:
        raise UserError(
            f"A file could not be read or written ({first_line(error)}); check the permissions and the free"
            f" space there and in {tempfile.gettempdir()} (set TMPDIR to use another scratch folder)."
        ) from error


@contextmanager
def users_sql(what: str) -> Iterator[None]:
    """Around a statement that holds an expression of the user's."""
    try:
        yield
    except (duckdb.IOException, duckdb.OutOfMemoryException):
        raise
    except duckdb.Error as error:
        raise UserError(f"{what} failed ({first_line(error)}); correct the SQL or the data.") from error


def enclosed(expression: str) -> str:
    """On lines of its own, so that a trailing comment cannot swallow the bracket."""
    return f"(\n{expression}\n)"


def struct_of(fields: Columns) -> str:
    names = (name.replace('"', '""') for name in fields)
    typed = (f'"{name}" {kind}' for name, kind in zip(names, fields.values(), strict=True))
    return f"STRUCT({', '.join(typed)})"


def one_row(result: Connection) -> tuple[Any, ...]:
    (row,) = result.fetchall()
    return row


def first_line(error: Exception) -> str:
    return next((line for line in str(error).splitlines() if line), type(error).__name__).rstrip(".")[:300]
