"""Keeps an agent's SQL to reading the store."""

import json
from collections.abc import Iterator
from typing import Any

from runstitch.errors import UserError
from runstitch.library import Store
from runstitch.store import reference
from runstitch.store.engine import Connection

_HARMLESS_TABLE_FUNCTIONS = {"unnest", "range", "generate_series", "duckdb_columns", "duckdb_views"}


def confine(store: Store) -> None:
    """From here on, the connection opens no file but the store's segments, and that cannot be undone."""
    segments = [str(file) for file in (store.out / "segments").glob("*.parquet")]
    store.connection.execute("set allowed_paths = ?::varchar[]", [segments])
    store.connection.execute(
        "set python_enable_replacements = false; set autoload_known_extensions = false;"
        " set enable_external_access = false; set lock_configuration = true"
    )


def check_query(connection: Connection, query: str) -> None:
    """A SELECT can write too, through a table function such as `enable_logging`. So those are listed."""
    [(tree,)] = connection.execute("select json_serialize_sql(?::varchar)", [query]).fetchall()
    parsed = json.loads(tree)
    if parsed.get("error_type") == "parser":
        raise UserError(f"The query failed: {parsed['error_message']}.")
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise UserError(
            "Only a single SELECT or DESCRIBE is run. A PIVOT must list its values with IN (...)."
        )
    for name in _table_functions(parsed):
        if name not in _HARMLESS_TABLE_FUNCTIONS and name not in reference.views():
            raise UserError(f"{name}() is not available here; `list_views` shows what is.")


def _table_functions(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and node.get("type") == "TABLE_FUNCTION":
        yield node["function"]["function_name"].lower()
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _table_functions(child)
