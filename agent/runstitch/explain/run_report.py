"""Says why a run holds its jobs, and gives the configuration that would overrule each guess."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from runstitch.store.engine import Connection
from runstitch.store.scripts import scripts

Line = tuple[str, str]
"""A heading, which may be empty, and its text."""


class _Job(NamedTuple):
    job: str
    run: str
    parent: str | None
    first_step: int | None
    last_step: int | None
    retired: bool
    reason: str
    doubt: str | None
    pin: str


def explain_run(connection: Connection, run: str) -> list[Line]:
    queries = scripts("explain")
    near = connection.execute(queries["near_runs.sql"], [run]).fetchall()
    rows = connection.execute(queries["run_jobs.sql"], [[run, *(name for name, *_ in near)]]).fetchall()
    jobs = [_Job(*row) for row in rows]
    own = [job for job in jobs if job.run == run]
    lines = [("Run", run), *(line for job in own for line in _describe(job)), *_splits(run, own)]
    for other_run, job, other, relation, objection in near:
        outcome = "as one curve" if relation == "continues" else "which retires the earlier"
        verb = "continue" if relation == "continues" else "retry"
        lines.append(
            ("Apart", f"{other_run}: {job} could {verb} {other}, but {objection or 'little shows it'}.")
        )
        both = (job for job in jobs if job.run in (run, other_run))
        lines += _entry(f"To join them, {outcome}:", run, both)
        if relation == "retries":
            lines.append(("", "# Add `stages = true` to draw them end to end instead."))
    return lines


def _describe(job: _Job) -> Iterator[Line]:
    steps = "no training steps" if job.first_step is None else f"steps {job.first_step} to {job.last_step}"
    yield "Job", f"{job.job}, {steps}" + (", retired" if job.retired else "")
    yield "  Parent", f"{job.parent or 'none'}. {job.reason}"
    if job.doubt:
        yield "  Doubt", job.doubt


def _splits(run: str, jobs: list[_Job]) -> Iterator[Line]:
    retired = {job.job for job in jobs if job.retired}
    guessed = (
        job for job in jobs if job.parent not in retired and (job.retired or (job.doubt and job.parent))
    )
    for number, job in enumerate(guessed, start=2):
        yield (
            "Unsure",
            f"{job.job} is retired." if job.retired else f"{job.job} may not continue {job.parent}.",
        )
        yield from _entry("To make it a run of its own:", f"{run}-{number}", _with_descendants(job, jobs))


def _with_descendants(first: _Job, jobs: list[_Job]) -> Iterable[_Job]:
    family = {first.job: first}
    for job in jobs:
        if job.parent in family:
            family[job.job] = job
    return family.values()


def _entry(purpose: str, run: str, jobs: Iterable[_Job]) -> Iterator[Line]:
    """A JSON string is a TOML string."""
    yield "", f"# {purpose}"
    yield "", f"[runs.{json.dumps(run, ensure_ascii=False)}]"
    yield "", f"jobs = {json.dumps([job.pin for job in jobs], ensure_ascii=False)}"
