"""The rollouts that a run's page quotes."""

from pathlib import Path

from runstitch.render.transcript import Transcript
from runstitch.store.engine import Connection
from runstitch.store.scripts import scripts


def best_and_worst(connection: Connection, count: int, run: str) -> list[Transcript]:
    """Those whose file has been purged are left out."""
    from runstitch.rollouts.index import read_transcript

    rows = connection.execute(scripts("export")["transcripts.sql"], {"run": run, "count": count}).fetchall()
    return [
        Transcript(task, step, reward, messages)
        for task, step, reward, file, offset, line in rows
        if (messages := read_transcript(Path(file), offset, line))
    ]
