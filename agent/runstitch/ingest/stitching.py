"""Runs the SQL that turns what was read into jobs, runs and their summaries."""

from runstitch.ingest.finding_steps import find_steps
from runstitch.ingest.ledger import Ledger
from runstitch.store.changes import NO_STEP, build_changed, list_parts
from runstitch.store.placing import place_parts


def stitch(ledger: Ledger) -> None:
    store, connection = ledger.store, ledger.store.connection
    store.define_views()
    ledger.flush()
    # If this fails part-way, some runs are cleared and not yet filled again.
    is_everything, store.needs_full_stitch = store.needs_full_stitch, True
    for part_id in place_parts(connection, is_everything):
        ledger.mark_changed(part_id, NO_STEP)
    if connection.execute("from parts where is_stepless limit 1").fetchall():
        list_parts(connection, ledger.changed_parts)
        find_steps(ledger)
        ledger.flush()
    build_changed(connection, store.out, ledger.changed_parts)
    store.raise_custom_alerts()
    store.needs_full_stitch = False
    store.note_clutter(len(ledger.changed_parts))
    ledger.changed_parts.clear()
