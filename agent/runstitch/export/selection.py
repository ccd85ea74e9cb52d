"""Which runs an export covers, and their colours."""

from collections.abc import Sequence
from pathlib import Path

from runstitch.errors import UserError
from runstitch.query import Reader
from runstitch.query.names import natural_order
from runstitch.render.catalog import published_colors
from runstitch.render.colors import assign_colors
from runstitch.store.engine import Connection


def choose_runs(connection: Connection, wanted: Sequence[str] | None, only_listed: bool = False) -> list[str]:
    """With `only_listed`, hidden runs and jobs that are no training must be asked for by name."""
    reader = Reader(connection)
    if not connection.execute("from stitched_jobs limit 1").fetchall():
        raise UserError("There are no runs to export; read some logs first with `runstitch scan PATH`.")
    runs = reader.runs(wanted)
    if only_listed and not wanted:
        runs = [run for run in runs if run.is_listed] or runs
    return sorted((run.run for run in runs), key=natural_order)


def site_colors(connection: Connection, site: Path | None) -> dict[str, str]:
    """The colours that the site in this folder gives its runs, or that a new one would."""
    found = connection.execute(
        "select run, coalesce(project, ''), coalesce(epoch(last_activity), 0) from runs"
    ).fetchall()
    earlier = published_colors(site) if site else {}
    return assign_colors({run: (project, activity) for run, project, activity in found}, earlier)
