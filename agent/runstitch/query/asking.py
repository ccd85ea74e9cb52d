"""Runs a query that a user or an agent has written."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from typing import Any

import duckdb

from runstitch.errors import UserError
from runstitch.query.names import closest
from runstitch.store import reference
from runstitch.store.engine import Connection

_BATCH_ROWS = 2048


@contextlib.contextmanager
def answer(connection: Connection, query: str) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
    """Its column names, and its rows as they come. A failure, even while they are read, is a UserError."""
    try:
        if not connection.extract_statements(query):
            raise UserError('The query is empty; give one such as "from runs".')
        result = connection.execute(query)
        names = [name for name, *_ in result.description or ()]
        # Fetched before anything is written, so that an error leaves no half output.
        first = result.fetchmany(5 * _BATCH_ROWS)
        yield (
            names,
            itertools.chain(
                first, itertools.chain.from_iterable(iter(lambda: result.fetchmany(_BATCH_ROWS), []))
            ),
        )
    except duckdb.Error as error:
        raise UserError(_told(query, error)) from error


def _told(query: str, error: duckdb.Error) -> str:
    cause = " ".join(str(error).split("\n\nLINE")[0].split())
    # DuckDB suggests a name however far it is, and an internal one as readily.
    if missing := re.search(r"Table (?:Function )?with name (\S+) does not exist", cause):
        near = closest(missing[1], reference.views())
        advice = f"did you mean {near!r}?" if near else "`runstitch sql --help` lists the views."
        return f"There is no view called {missing[1]!r}; {advice}"
    if cause.startswith("Invalid Input Error: There is no "):  # A macro's own word on a wrong name.
        return cause.removeprefix("Invalid Input Error: ")
    column = re.search(r'Referenced column ("[^"]*")', cause)
    remedy = "correct it (`runstitch sql --help` lists the views, `describe VIEW` their columns)"
    if column and column[1] in query:
        remedy = "if that is text and not a column, write it in 'single quotes'"
    return f"The query failed: {cause.rstrip('.!?')}; {remedy}."
