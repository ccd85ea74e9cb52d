"""DuckDB connections that are good neighbours on a login node."""

import contextlib
from collections.abc import Iterator

import duckdb

Connection = duckdb.DuckDBPyConnection


def connect(temp_directory: str = "", memory_mebibytes: int = 1024) -> Connection:
    """An in-memory database that starts no threads and never reaches for the network.

    It spills to `temp_directory`, which should be on local disk; with none it does not spill.
    """
    return duckdb.connect(
        config={
            "threads": 1,
            "async_threads": 0,
            "memory_limit": f"{memory_mebibytes}MiB",
            "temp_directory": temp_directory,
            "autoinstall_known_extensions": False,
        }
    )


@contextlib.contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    connection.begin()
    try:
        yield
    except BaseException:
        connection.rollback()
        raise
    connection.commit()


def quote(text: object) -> str:
    """A SQL string literal, for the places where DuckDB takes no parameter."""
    return "'" + str(text).replace("'", "''") + "'"
