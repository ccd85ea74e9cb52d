"""`runstitch show RUN --step N`."""

from collections.abc import Iterator
from datetime import datetime

from rich.console import RenderableType

from runstitch.query import Reader
from runstitch.query.reader import series_filter
from runstitch.query.reports import StepReport
from runstitch.render.plain_text import local_time, plain_number
from runstitch.render.wording import counted
from runstitch.terminal.chart import chart
from runstitch.terminal.screen import Screen, pairs, section, text
from runstitch.terminal.show import job_name, title

_POINTS_AROUND = 60


def show_step(screen: Screen, reader: Reader, report: StepReport, now: datetime) -> Iterator[RenderableType]:
    job = f": job {job_name(report.job)}" if report.job else ""
    when = f", {local_time(report.time, now)}" if report.time else ""
    yield title(report.run) + text(f" at step {report.step:,}{job}{when}")
    if report.headline:
        yield ""
        yield _chart_around(screen, reader, {report.run.run: report.headline}, report.step)
        yield section("Values", pairs([key, plain_number(value)] for key, value in report.values.items()))
        findings = pairs([text(finding.topic, "dim"), finding.text] for finding in report.at_the_same_time)
        nothing = text("No metric moved by much more than its noise, and nothing else stands out.", "dim")
        yield section("At the same time", findings if report.at_the_same_time else nothing)
    if report.log:
        lines = pairs([text(f"{line.count:,}x", "dim"), line.example] for line in report.log)
        yield section("Warnings and errors in the log", lines)
    if report.rollouts:
        step = report.rollouts[0].step
        heading = "Rollouts, which have no steps" if step is None else f"Rollouts of step {step:,}"
        yield section(heading, *_rollouts(report))


def _chart_around(screen: Screen, reader: Reader, keys: dict[str, str], step: int) -> RenderableType:
    nearest = f"from curves where {series_filter(keys)} order by abs(step - {step}) limit {_POINTS_AROUND}"
    [near] = reader.rows(f"select min(step) as first, max(step) as last from ({nearest})")
    return chart(screen, reader, keys, height=11, smoothing=0, steps=(near["first"], near["last"]), mark=step)


def _rollouts(report: StepReport) -> Iterator[RenderableType]:
    for kind in report.rollouts:
        noun = "evaluation rollout" if kind.is_eval else "training rollout"
        yield text(f"{counted(kind.rollouts, noun)}, {kind.solve_rate or 0:.0%} solved.")
