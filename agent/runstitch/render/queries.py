"""Runs the queries in `sql/site/`, and those of the charts."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from runstitch.store.engine import Connection, quote
from runstitch.store.scripts import scripts

Row = dict[str, Any]


class Sql(str):
    """An argument that is SQL already."""


Argument = Sql | float | Iterable[str]


def source(name: str) -> Sql:
    return Sql(scripts("site")[f"{name}.sql"])


def filled(query: str, **arguments: Argument) -> Sql:
    """Each `{argument}` becomes SQL, a number or a list of quoted strings.

    Literals, because DuckDB pushes `run in ('a')` down through the views, but not a list parameter.
    """
    literals = {
        key: str(value) if isinstance(value, Sql | int | float) else ", ".join(map(quote, value)) or "null"
        for key, value in arguments.items()
    }
    return Sql(query.format_map(literals))


def rows(connection: Connection, query: str, **arguments: Argument) -> list[Row]:
    result = connection.execute(filled(query, **arguments))
    columns = [column[0] for column in result.description]
    return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]


def rows_by_run(connection: Connection, query: str, **arguments: Argument) -> dict[str, list[Row]]:
    grouped = defaultdict(list)
    for row in rows(connection, query, **arguments):
        grouped[row.pop("run")].append(row)
    return grouped
