"""Runs the SQL that turns what was read into jobs, runs and their summaries."""

from collections.abc import Iterable

from runstitch.ingest.ledger import Ledger
from runstitch.ingest.restepping import restep
from runstitch.store.changes import build_changed
from runstitch.store.engine import Connection
from runstitch.store.scripts import scripts


def stitch(ledger: Ledger) -> None:
    store, connection = ledger.store, ledger.store.connection
    store.define_views()
    ledger.flush()
    if connection.execute("from parts where is_stepless limit 1").fetchall():
        _list(connection, "changed_parts", ledger.changed_parts)
        restep(ledger)
        ledger.flush()
    _list(connection, "changed_parts", ledger.changed_parts)
    # If this fails part-way, some runs are cleared and not yet filled again.
    is_everything, store.needs_full_stitch = store.needs_full_stitch, True
    has_only_grown = not is_everything and _advance_grown_jobs(connection)
    if not has_only_grown:
        _resolve_lineage(connection, ledger.changed_files, is_everything)
    if has_only_grown:
        connection.execute("create or replace temp table restitched_runs (run varchar)")
    elif is_everything:
        connection.execute("insert into restitched_runs select run from earlier_rows")
    build_changed(connection, store.out, ledger.changed_parts)
    store.raise_custom_alerts()
    store.needs_full_stitch = False
    ledger.changed_parts.clear()
    ledger.changed_files.clear()
    store.note_clutter(is_much=not has_only_grown)


def _advance_grown_jobs(connection: Connection) -> bool:
    """The usual news is one more step of a run's newest job. It needs none of the lineage steps."""
    growth = scripts("growth")
    connection.execute("create or replace temp table shaped_parts as from changed_parts")
    connection.execute(growth["shapes.sql"])
    if connection.execute(growth["has_other_news.sql"]).fetchall():
        return False
    connection.execute(growth["advance.sql"])
    return True


def _resolve_lineage(connection: Connection, changed_files: Iterable[int], is_everything: bool) -> None:
    matching, growth = scripts("matching"), scripts("growth")
    _list(connection, "changed_files", changed_files)
    connection.execute("create or replace temp table extent as select ? as is_everything", [is_everything])
    for name in ("macros.sql", "scope.sql", "named_parts.sql"):
        connection.execute(matching[name])
    if connection.execute(matching["has_guests.sql"]).fetchall():
        connection.execute(matching["matches.sql"])
    for script in scripts("stitching").values():
        connection.execute(script)
    for name in ("choose.sql", "shapes.sql", "remember.sql"):
        connection.execute(growth[name])


def _list(connection: Connection, table: str, ids: Iterable[int]) -> None:
    connection.execute(
        f"create or replace temp table {table} as select unnest(?::json::integer[]) as id", [str(list(ids))]
    )
