"""`runstitch show RUN`."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from rich.console import RenderableType
from rich.text import Text

from runstitch.query import Job, Reader, Run
from runstitch.query.outlines import HEADLINE_ROLES, TREND_SLICES, outlines
from runstitch.query.reports import Checkpoint, Phase, RunReport
from runstitch.query.standing import group_alerts
from runstitch.render.plain_text import local_time, plain_number
from runstitch.render.wording import counted, duration, ending
from runstitch.terminal import figures
from runstitch.terminal.chart import chart
from runstitch.terminal.screen import Cell, Screen, pairs, section, state, text
from runstitch.terminal.wording import alert_list

_MOST_ROWS = 10
_ROUTINE_ENDINGS = (None, "completed", "time_limit", "preempted", "requeued", "cancelled")
_PHASES = {
    "training": ("█", "green"),
    "redone": ("▓", "yellow"),
    "hung": ("x", "red"),
    "startup": ("▒", "cyan"),
    "waiting": ("░", "dim"),
    "unknown": ("?", "dim"),
}


def show_run(
    screen: Screen, reader: Reader, report: RunReport, show_all: bool, now: datetime
) -> Iterator[RenderableType]:
    run, most = report.run, None if show_all else _MOST_ROWS
    yield from _opening(run, now)
    if report.headline:
        yield ""
        yield chart(screen, reader, {run.run: report.headline}, height=12)
        usual = sorted(report.roles, key=lambda role: (role not in HEADLINE_ROLES, role != "reward", role))
        metrics = list(dict.fromkeys([report.headline, *(report.roles[role] for role in usual)]))
        if not report.roles:
            metrics = reader.metrics_by_run(run.run)[run.run][:most]
        yield ""
        yield metric_table(screen, reader, run, metrics)
    if report.jobs:
        yield section("Jobs", *_jobs(screen, report.jobs, most, now))
    if causes := _causes(report.jobs):
        yield section("Why jobs died", pairs(causes[-(most or 0) :]))
    if any(phase.hours for phase in report.time_spent):
        yield section("Where the hours went", *_hours(report.time_spent, run, screen.width - 2))
    if report.checkpoints:
        yield section("Checkpoints", pairs(_checkpoints(report.checkpoints)))
    if report.setting_changes:
        yield section("Settings that changed", pairs(_setting_changes(report, most)))
    if report.notes:
        yield section("Notes", pairs([f"step {step:,}", note] for step, note in report.notes.items()))
    if groups := group_alerts(a for a in report.alerts if a.kind not in ("job_failed", "crash_loop")):
        yield section("Alerts", alert_list(groups, now))


def title(run: Run) -> Text:
    return text(run.label, "bold") + text(f" ({run.run})" if run.label != run.run else "", "dim")


def job_name(job: Job) -> str:
    name = job.slurm_id or os.path.basename(job.job)
    return name if (job.attempt or 1) == 1 or not job.slurm_id else f"{name} #{job.attempt}"


def metric_table(screen: Screen, reader: Reader, run: Run, metrics: Sequence[str]) -> RenderableType:
    rows: list[list[Cell]] = [
        [
            curve.metric,
            figures.latest(curve),
            figures.sparkline(curve),
            plain_number(min((part.low for part in curve.slices), default=None)),
            plain_number(max((part.high for part in curve.slices), default=None)),
        ]
        for curve in outlines(reader, [(run.run, metric) for metric in metrics], TREND_SLICES)
    ]
    return screen.table(["metric", ">latest  ", "curve", ">min", ">max"], rows, spare=[">min", ">max"])


def _opening(run: Run, now: datetime) -> Iterator[Text]:
    yield title(run) + text(": ") + state(run.state)
    facts = ["No step yet" if run.last_step is None else f"Step {run.last_step:,}"]
    if run.last_step is not None and run.total_steps:
        facts[0] += f" of {run.total_steps:,} ({math.floor(100 * run.last_step / run.total_steps)}%)"
    if run.seconds_per_step:
        facts.append(f"{duration(run.seconds_per_step)} a step")
    if run.eta_seconds:
        facts.append(f"{duration(run.eta_seconds)} left")
    if run.last_activity:
        facts.append(f"last seen {duration(max((now - run.last_activity).total_seconds(), 1))} ago")
    yield text(", ".join(facts) + ".")
    if remarks := " ".join(filter(None, [run.note, *(f"[{tag}]" for tag in run.tags)])):
        yield text(remarks, "dim")
    if run.doubt:
        yield text(f"The curve is in doubt. {run.doubt}", "yellow")


def _jobs(screen: Screen, jobs: Sequence[Job], most: int | None, now: datetime) -> Iterator[RenderableType]:
    def row(job: Job) -> list[Cell]:
        how = "running" if job.ending is None else ending(job.ending)
        style = (
            "green"
            if job.ending is None
            else ""
            if job.ending in _ROUTINE_ENDINGS or job.ending == "unknown"
            else "red"
        )
        took = job.started_at and job.last_activity and (job.last_activity - job.started_at).total_seconds()
        return [
            text(job_name(job), "dim" if job.retired else ""),
            local_time(job.started_at, now) if job.started_at else None,
            figures.brief(took or None),
            "none" if job.last_step is None else f"{job.first_step}-{job.last_step}",
            text(how, style) + text(" (retired)" if job.retired else "", "dim"),
            job.node,
        ]

    shown = jobs[-(most or 0) :]
    headers = ["job", "started", ">took", ">steps", "ending", "node"]
    yield screen.table(headers, [row(job) for job in shown], spare=["node", "started"], indent=2)
    if len(shown) < len(jobs):
        yield text(f"And {counted(len(jobs) - len(shown), 'earlier job')}. `--all` lists them.", "dim")


def _causes(jobs: Sequence[Job]) -> list[list[Cell]]:
    """Jobs that quote the same line, but for its numbers, share a row."""
    alike: dict[str, list[Job]] = {}
    for job in jobs:
        if job.evidence and (job.cause or job.ending not in _ROUTINE_ENDINGS):
            alike.setdefault(re.sub(r"\d+", "", job.evidence), []).append(job)
    return [
        [
            text((last.cause or ending(last.ending or "unknown")).replace("_", " "), "red"),
            text(f"{len(earlier) + 1} jobs, last " if earlier else "Job ", "bold")
            + text(f"{job_name(last)}: ", "bold")
            + text(last.evidence),
        ]
        for *earlier, last in alike.values()
    ]


def _hours(phases: Sequence[Phase], run: Run, width: int) -> Iterator[RenderableType]:
    """A timeline from the first job to the last, and the sum of each phase."""
    total, timeline, elapsed = sum(phase.hours or 0 for phase in phases), Text(), 0.0
    sums = dict.fromkeys(_PHASES, 0.0)
    for phase in phases:
        elapsed += phase.hours or 0
        sums[phase.phase] += phase.hours or 0
        symbol, style = _PHASES[phase.phase]
        timeline.append(symbol * (round(width * elapsed / total) - len(timeline)), style)
    yield timeline
    yield pairs(
        [Text(*_PHASES[name]), name, duration(3600 * sums[name]), text(f"{sums[name] / total:4.0%}", "dim")]
        for name in _PHASES
        if sums[name]
    )
    if untimed := len({phase.job for phase in phases if phase.hours is None}):
        yield text(f"The times of {counted(untimed, 'job')} are not all known.", "dim")
    if run.gpu_hours:
        yield text(f"{plain_number(run.gpu_hours)} GPU-hours in all.", "dim")


def _checkpoints(saves: Sequence[Checkpoint]) -> Iterator[list[Cell]]:
    on_disk = [save for save in saves if save.is_on_disk]
    chosen = {"best": next((save for save in saves if save.is_best), None), "latest": saves[-1]}
    if on_disk and not saves[-1].is_on_disk:
        chosen["on disk"] = on_disk[-1]
    for name, save in chosen.items():
        if save:
            score = "" if save.score is None else f", score {plain_number(save.score)}"
            place = {True: ", on disk", False: ", no longer on disk", None: ""}[save.is_on_disk]
            words = text(f"step {save.step}{score}{place}")
            yield [name, words + Text("\n") + text(save.path, "dim") if save.path else words]


def _setting_changes(report: RunReport, most: int | None) -> Iterator[list[Cell]]:
    jobs = {job.job: job for job in report.jobs}
    changes = sorted(report.setting_changes, key=lambda change: jobs[change.job].position)
    for change in changes[-(most or 0) :]:
        yield [
            job_name(jobs[change.job]),
            f"{change.key}: {change.before} \N{RIGHTWARDS ARROW} {change.after}",
        ]
    if most and len(changes) > most:
        yield ["", text(f"And {len(changes) - most:,} more. `--all` lists them.", "dim")]
