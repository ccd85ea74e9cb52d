"""Keeps Slurm's answers in the store, and brings endings, states and alerts in line with them."""

from runstitch.slurm.polling import Report
from runstitch.store import building
from runstitch.store.engine import Connection
from runstitch.store.scripts import scripts
from runstitch.store.tables import insert


def wanted_ids(connection: Connection) -> list[str]:
    """The ids for the next `fetch`. Of a long history, each call takes the next thousand."""
    return [slurm_id for (slurm_id,) in connection.execute(scripts("slurm")["wanted_ids.sql"]).fetchall()]


def record(connection: Connection, report: Report) -> bool:
    """Return whether the store has changed, and so should be committed. The views must be defined."""
    if report.queue is None and report.history is None:
        return False
    sql = scripts("slurm")
    connection.execute(sql["prepare.sql"])
    insert(connection, "slurm_reported", [*(report.queue or ()), *(report.history or ())])
    changes = [_take_news(connection, report), _note_asked(connection, report)]
    if report.queue is not None:
        changes.append(_take_queue(connection, report))
    return any(changes)


def _take_news(connection: Connection, report: Report) -> bool:
    sql = scripts("slurm")
    connection.execute(sql["news.sql"], {"at": report.at, "has_queue": report.queue is not None})
    if not connection.execute("from slurm_news limit 1").fetchall():
        return False
    connection.execute(sql["take_news.sql"])
    building.build(
        connection, after="slurm_jobs", given=("changed_runs", "reshaped_runs", "unexplained_steps")
    )
    return True


def _note_asked(connection: Connection, report: Report) -> bool:
    [(added,)] = connection.execute(
        "insert into slurm_asked select unnest(?::varchar[]) except from slurm_asked", [list(report.asked)]
    ).fetchall()
    return bool(added)


def _take_queue(connection: Connection, report: Report) -> bool:
    sql = scripts("slurm")
    connection.execute(sql["successors.sql"], {"at": report.at})
    if not connection.execute(sql["has_queue_changed.sql"]).fetchall():
        return False
    connection.execute("delete from queued_runs; insert into queued_runs by name from slurm_successors")
    return True
