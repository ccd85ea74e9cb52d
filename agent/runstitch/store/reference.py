"""What the public views and their columns mean, from `sql/reference/`."""

import functools
import tomllib
from importlib.resources import files
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

if TYPE_CHECKING:
    from runstitch.store.engine import Connection

_SHARED_COLUMNS = "columns.toml"


class View(Struct, forbid_unknown_fields=True):
    row: str
    """Completes "One row per ..."."""
    columns: dict[str, str] = {}
    call: str | None = None
    """For a macro, an example."""

    @property
    def summary(self) -> str:
        return f"One row per {self.row}."

    def meaning(self, column: str) -> str | None:
        return self.columns.get(column) or _shared_columns().get(column)


class Topic(Struct, forbid_unknown_fields=True):
    title: str
    views: dict[str, View]


@functools.cache
def topics() -> list[Topic]:
    names = sorted(entry.name for entry in (files("runstitch") / "sql" / "reference").iterdir())
    return [msgspec.convert(_load(name), Topic) for name in names if name != _SHARED_COLUMNS]


def views() -> dict[str, View]:
    return {name: view for topic in topics() for name, view in topic.views.items()}


def write_comments(connection: "Connection") -> None:
    """On the views of the database in use. DuckDB has no comments for a macro's columns."""
    # Not at the top: `sql --help` reads this module, and should not wait for DuckDB to load.
    from runstitch.store.engine import quote

    in_use = "where database_name = current_database() and not internal"
    tables = connection.execute(f"select table_name from duckdb_tables() {in_use}").fetchall()
    listed = f"select table_name, list(column_name) from duckdb_columns() {in_use} group by table_name"
    columns = dict(connection.execute(listed).fetchall())
    statements = []
    for name, view in views().items():
        kind = "macro table" if view.call else "table" if (name,) in tables else "view"
        statements.append(f"comment on {kind} {name} is {quote(view.summary)}")
        for column in columns.get(name, ()):
            if meaning := view.meaning(column):
                statements.append(f'comment on column {name}."{column}" is {quote(meaning)}')
    connection.execute(";".join(statements))


@functools.cache
def _shared_columns() -> dict[str, str]:
    return msgspec.convert(_load(_SHARED_COLUMNS), dict[str, str])


def _load(name: str) -> dict[str, object]:
    return tomllib.loads((files("runstitch") / "sql" / "reference" / name).read_text("utf-8"))
