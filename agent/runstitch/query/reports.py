"""All that is known about one run, or about one of its steps."""

from datetime import datetime

from msgspec import Struct

from runstitch.errors import UserError
from runstitch.query.outlines import headline_metrics
from runstitch.query.reader import Reader, series_filter
from runstitch.query.records import Alert, Job, Run
from runstitch.store.engine import quote

_MOST_LOG_LINES = 8


class Phase(Struct, frozen=True, kw_only=True):
    """A row of `time_spent`."""

    job: str | None
    phase: str
    hours: float | None


class Checkpoint(Struct, frozen=True, kw_only=True):
    """A row of `checkpoints`."""

    step: int | None
    path: str | None
    is_on_disk: bool | None
    score: float | None
    is_best: bool | None


class SettingChange(Struct, frozen=True, kw_only=True):
    """A row of `param_changes`."""

    job: str
    key: str
    before: str | None
    after: str | None


class RunReport(Struct, frozen=True, kw_only=True):
    run: Run
    headline: str | None
    roles: dict[str, str]
    jobs: list[Job]
    time_spent: list[Phase]
    checkpoints: list[Checkpoint]
    """Those on its curve, by step."""
    setting_changes: list[SettingChange]
    notes: dict[int, str]
    alerts: list[Alert]


class Finding(Struct, frozen=True, kw_only=True):
    """A row of `around_step`."""

    topic: str
    subject: str | None
    text: str


class LogLine(Struct, frozen=True, kw_only=True):
    """One kind of warning or error line."""

    count: int
    example: str


class RolloutStep(Struct, frozen=True, kw_only=True):
    """A row of `rollout_steps`."""

    step: int | None
    is_eval: bool
    rollouts: int
    solve_rate: float | None


class StepReport(Struct, frozen=True, kw_only=True):
    run: Run
    step: int
    """The logged step that is nearest to the one asked for."""
    job: Job | None = None
    time: datetime | None = None
    headline: str | None = None
    values: dict[str, float] = {}
    """Of the headline, and of the metrics that play a role."""
    at_the_same_time: list[Finding] = []
    log: list[LogLine] = []
    rollouts: list[RolloutStep] = []
    """Of the nearest step that has any."""


def run_report(reader: Reader, name: str) -> RunReport:
    run = reader.run(name)
    its = f"where run = {quote(run.run)}"
    return RunReport(
        run=run,
        headline=headline_metrics(reader, [run]).get(run.run),
        roles=_roles(reader, run),
        jobs=reader.records(Job, f"from jobs {its} order by position"),
        time_spent=reader.records(Phase, f"from time_spent {its} order by began_at"),
        checkpoints=reader.records(Checkpoint, f"from checkpoints {its} and is_current order by step"),
        setting_changes=reader.records(SettingChange, f"from param_changes {its} order by job, key"),
        notes={row["step"]: row["note"] for row in reader.rows(f"from step_notes {its} order by step")},
        alerts=reader.records(Alert, f"from alerts {its}"),
    )


def step_report(reader: Reader, name: str, step: int) -> StepReport:
    run = reader.run(name)
    headline = headline_metrics(reader, [run]).get(run.run)
    rollouts = reader.records(
        RolloutStep,
        "from rollout_steps where run = $1"
        " qualify rank() over (order by abs(step - $2), step) = 1 order by is_eval",
        [run.run, step],
    )
    if headline is None and rollouts:
        nearest = rollouts[0].step
        return StepReport(run=run, step=step if nearest is None else nearest, rollouts=rollouts)
    if headline is None:
        raise UserError(f"{run.run} has logged no step yet; leave out the step to see its jobs.")
    series = series_filter((run.run, metric) for metric in {headline, *_roles(reader, run).values()})
    [span] = reader.rows(
        "select min(step) as first, max(step) as last, arg_min(step, (abs(step - $1), step)) as nearest"
        f" from curves where {series}",
        [step],
    )
    if not min(span["first"], 0) <= step <= span["last"]:
        raise UserError(f"{run.run} has steps {span['first']} to {span['last']}; choose one of those.")
    step = span["nearest"]
    points = reader.rows(
        f"from curves where {series} and step = {step} order by metric != ?, metric", [headline]
    )
    [job] = reader.records(Job, "from jobs where job = ?", [points[0]["job"]])
    return StepReport(
        run=run,
        step=step,
        job=job,
        time=points[0]["time"],
        headline=headline,
        rollouts=rollouts,
        values={point["metric"]: point["value"] for point in points},
        at_the_same_time=reader.records(Finding, f"from around_step({quote(run.run)}, {step})"),
        log=reader.records(
            LogLine,
            "select sum(count)::bigint as count, min(example) as example from log_events"
            " where job = $1 and $2 between step and coalesce(last_step, step)"
            f" group by kind order by count desc, example limit {_MOST_LOG_LINES}",
            [job.job, step],
        ),
    )


def _roles(reader: Reader, run: Run) -> dict[str, str]:
    return {role: played[run.run] for role, played in reader.roles().items() if run.run in played}
