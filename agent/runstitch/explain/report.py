"""Reads one file into a scratch store and reports on it. Its run comes from the real store, if known."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from runstitch.config.schema import Config
from runstitch.errors import UserError
from runstitch.explain.run_report import Line, explain_run
from runstitch.explain.skipped_lines import skipped_lines
from runstitch.explain.suggested_formats import suggestions
from runstitch.formats.detect import CONSOLE
from runstitch.ingest.intake import Intake, is_wanted
from runstitch.ingest.ledger import FileRow, Ledger
from runstitch.ingest.stitching import stitch
from runstitch.query.reader import Reader
from runstitch.rollouts import harbor, layout
from runstitch.store import head
from runstitch.store.engine import Connection
from runstitch.store.scripts import scripts
from runstitch.store.snapshot import open_snapshot
from runstitch.store.store import Store
from runstitch.store.tables import as_text
from runstitch.tail.hang_guard import HangGuard

_LISTED_METRICS = 40
_LISTED_PROBLEMS = 10


def explain_runs(name: str, out: Path) -> list[Line]:
    """For a name that is no file. A folder often has the name of its run."""
    try:
        with open_snapshot(out) as connection:
            runs = Reader(connection).runs(name.rstrip("/"))
            return [line for run in runs for line in explain_run(connection, run.run)]
    except UserError as error:
        cause = "is a folder" if os.path.isdir(name) else "does not exist or is no regular file"
        raise UserError(f"{name} {cause}; name one log file or a run. {error}") from error


def explain_file(path: Path, out: Path, config: Config) -> list[Line]:
    name = os.path.abspath(path)
    with _read_alone(name, config) as ledger:
        connection, file = ledger.store.connection, ledger.file(as_text(name))
        lines = [("File", file.path), *_contents(connection, file), *_problems(connection, file)]
        if (whole := layout.superset_of(name)) and os.path.exists(whole):
            lines.append(("Note", f"It repeats a part of {whole}, which is read instead."))
        elif not is_wanted(name):
            lines.append(("Note", _why_unwanted(name)))
        if file.kind == CONSOLE and not name.endswith(".gz"):
            lines += _skipped(connection, name, file)
        known = _jobs_in_store(out, file)
        alone = list(_jobs(connection, file))
    if alone and not known:
        alone.append(("Note", f"Judged alone: scan its folder into {out} to see it among the other jobs."))
    return lines + (known or alone)


def _why_unwanted(path: str) -> str:
    if result := harbor.result_beside(Path(path)):
        return f"A Harbor trial is read through {result}; explain that file."
    return "A scan of its folder passes over this name; give the file's own path."


@contextlib.contextmanager
def _read_alone(path: str, config: Config) -> Iterator[Ledger]:
    twin = path.removesuffix(".out") + ".err"
    with (
        tempfile.TemporaryDirectory(prefix="runstitch-") as scratch,
        contextlib.closing(Store(Path(scratch), Path(scratch))) as store,
        contextlib.closing(HangGuard()) as guard,
    ):
        store.configure(config)
        ledger = Ledger(store)
        intake = Intake(ledger, [path, twin] if os.path.exists(twin) else [path], config, guard, False)
        intake.read(intake.changes(intake.discover()))
        stitch(ledger)
        yield ledger


def _contents(connection: Connection, file: FileRow) -> Iterator[Line]:
    parts = connection.execute(scripts("explain")["parts.sql"], [file.path]).fetchall()
    for format_name, records, points, first, last, metrics, sources in parts:
        yield "Format", format_name
        yield (
            "Read",
            f"{points:,} values in {records:,} records, steps {first} to {last} ({', '.join(sources)})",
        )
        more = f", and {len(metrics) - _LISTED_METRICS:,} more" if len(metrics) > _LISTED_METRICS else ""
        yield "Metrics", ", ".join(metrics[:_LISTED_METRICS]) + more
    [(rollouts, solved)] = connection.execute(
        "select count(*), count(*) filter (solved) from rollouts"
    ).fetchall()
    if rollouts:
        yield "Format", "rollouts"
        yield "Read", f"{rollouts:,} rollouts, {solved:,} solved"
    elif file.passed_over:
        yield "Format", f"none; passed over: {file.passed_over}"
    elif not parts:
        yield "Format", "none found. If lines below hold metrics, describe them under [[formats]]."


def _problems(connection: Connection, file: FileRow) -> Iterator[Line]:
    query = "select line, message from problems where is_within(file, ?) order by line"
    problems = connection.execute(query, [file.path]).fetchall()
    for line, message in problems[:_LISTED_PROBLEMS]:
        yield "Problem", f"line {line}: {message}" if line else message
    if len(problems) > _LISTED_PROBLEMS:
        yield "", f"and {len(problems) - _LISTED_PROBLEMS:,} more"


def _skipped(connection: Connection, path: str, file: FileRow) -> Iterator[Line]:
    rows = connection.execute("select distinct line from points where file = ?", [file.path]).fetchall()
    with open(path, "rb") as log:
        total, examples = skipped_lines(log, {line for (line,) in rows})
    lead = "; the commonest with numbers:" if examples else ""
    yield "Skipped", f"{max(total - len(rows), 0):,} of {total:,} lines start no record{lead}"
    for times, line, text in examples:
        yield "", f"{times:,} like line {line}: {text}"
    problems = connection.execute(
        "select line, message from problems where file = ? order by line", [file.path]
    )
    yield from suggestions(path, problems.fetchall(), has_steps=bool(rows))


def _jobs_in_store(out: Path, file: FileRow) -> list[Line]:
    if not (out / head.FILE_NAME).exists():
        return []
    with open_snapshot(out) as connection:
        return list(_jobs(connection, file))


def _jobs(connection: Connection, file: FileRow) -> Iterator[Line]:
    jobs = connection.execute(scripts("explain")["jobs.sql"], [file.path]).fetchall()
    for job, run, root, parent, reason, first, last, retired, ending, evidence, doubt, files in jobs:
        yield "Job", f"{job}, " + ("no training steps" if first is None else f"steps {first} to {last}")
        yield "  Run", run + (" (retired: it is not in the run's current series)" if retired else "")
        yield "  Root", root
        yield "  Parent", f"{parent or 'none'}. {reason}"
        yield "  Ending", f"{ending}: {evidence}" if evidence else ending or "none yet"
        if others := [other for other in files if other != file.path]:
            yield "  Also in", ", ".join(others)
        if doubt:
            yield "  Doubt", doubt
