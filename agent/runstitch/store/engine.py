"""DuckDB connections that are good neighbours on a login node."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence

import duckdb

Connection = duckdb.DuckDBPyConnection

_MEMORY_LIMIT = "1GB"
FRUGAL_LIMITS = ("160MB", "320MB")


def connect(temp_directory: str = "", memory_limit: str = _MEMORY_LIMIT) -> Connection:
    """An in-memory database that starts no threads and never reaches for the network.

    It spills to `temp_directory`, which should be on local disk; with none it does not spill.
    """
    connection = duckdb.connect(
        config={
            "threads": 1,
            "async_threads": 0,
            "memory_limit": memory_limit,
            "temp_directory": temp_directory,
            "autoinstall_known_extensions": False,
        }
    )
    return connection.execute("set enable_progress_bar = false")


def run_script(connection: Connection, sql: str) -> Connection:
    """For SQL that is run again and again, and so is worth parsing only once."""
    for statement in _statements(sql):
        connection.execute(statement)
    return connection


@functools.lru_cache(maxsize=600)
def _statements(sql: str) -> list[duckdb.Statement]:
    return _parser().extract_statements(sql)


@functools.cache
def _parser() -> Connection:
    return connect()


@functools.cache
def known_optimizers() -> frozenset[str]:
    """They differ from one release of DuckDB to the next."""
    with _parser().cursor() as connection:
        return frozenset(name for (name,) in connection.execute("from duckdb_optimizers()").fetchall())


@contextlib.contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    connection.begin()
    try:
        yield
    except BaseException:
        connection.rollback()
        raise
    connection.commit()


def frugally(connection: Connection, work: Callable[[], None], limits: Sequence[str]) -> None:
    """Do the work in a transaction, spilling to disk early. What cannot spill is tried again with more."""
    for limit in limits:
        try:
            connection.execute(f"set memory_limit = '{limit}'")
            with transaction(connection):
                return work()
        except duckdb.OutOfMemoryException:
            continue
        finally:
            connection.execute(f"set memory_limit = '{_MEMORY_LIMIT}'")
    with transaction(connection):
        return work()


def table_names(connection: Connection, database: str) -> list[str]:
    rows = connection.execute("select table_name from duckdb_tables() where database_name = ?", [database])
    return [name for (name,) in rows.fetchall()]


def filled_tables(connection: Connection, database: str) -> list[str]:
    query = "select table_name from duckdb_tables() where database_name = ? and estimated_size > 0"
    return [name for (name,) in connection.execute(query, [database]).fetchall()]


def quote(text: object) -> str:
    """A SQL string literal, for the places where DuckDB takes no parameter."""
    return "'" + str(text).replace("'", "''") + "'"
