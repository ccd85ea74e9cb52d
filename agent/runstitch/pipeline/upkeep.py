"""Work on a store that needs no walk over the logs: repairing it, and removing runs."""

import contextlib
import glob
from collections.abc import Iterator, Sequence
from pathlib import Path

from runstitch.config.remembered import recall
from runstitch.config.schema import Config
from runstitch.errors import UserError
from runstitch.ingest.mending import marked_paths
from runstitch.pipeline.pipeline import Pipeline, open_writer
from runstitch.store import head, integrity, recovery
from runstitch.store.scripts import scripts


def repair(out: Path, config: Config | None) -> None:
    """Recover the head, and read again the logs that had rows in a damaged segment."""
    with _opened(out, config) as pipeline:
        pipeline.check_segments(integrity.Everything())
        pipeline.read(pipeline.intake.changes(marked_paths(pipeline.ledger)))
        pipeline.publish(notes_alerts=False)


def forget(out: Path, config: Config | None, runs: Sequence[str]) -> None:
    """Remove the runs from the store, its spare heads and the site."""
    with _opened(out, config) as pipeline:
        pipeline.resolve()
        # A copy of a log can come to light once the original has gone.
        while part_ids := _parts_of(pipeline, runs):
            pipeline.ledger.forget_parts(part_ids)
            pipeline.resolve()
        pipeline.store.erase_withdrawn_rows()
        pipeline.publish(notes_alerts=False)


def _parts_of(pipeline: Pipeline, runs: Sequence[str]) -> list[int]:
    rows = pipeline.store.connection.execute(scripts("upkeep")["parts_of_runs.sql"], [runs]).fetchall()
    if others := sorted({run for _, dependents in rows for run in dependents}):
        raise UserError(
            f"Nothing was forgotten, since {', '.join(others)} would lose steps too;"
            " name those as well, or set `hidden = true` under [runs.NAME]."
        )
    return [part_id for part_id, _ in rows]


@contextlib.contextmanager
def _opened(out: Path, config: Config | None) -> Iterator[Pipeline]:
    """With the paths of the last scan and, unless one is given, its configuration."""
    if not (out / head.FILE_NAME).exists() and not recovery.whole_spare(out):
        raise UserError(recovery.head_fault(out) or f"There is no store in {out}; give its --out.")
    with open_writer(out, is_live=False) as pipeline:
        read = pipeline.store.connection.execute("select path from read_paths").fetchall()
        paths = [path for (path,) in read if not glob.has_magic(path)]
        pipeline.configure(paths, config or recall(pipeline.store.remembered_config))
        yield pipeline
