"""What has happened to the runs since a moment."""

import re
from datetime import UTC, datetime, time, timedelta
from typing import Literal

from msgspec import Struct

from runstitch.errors import UserError
from runstitch.query.outlines import headline_metrics
from runstitch.query.reader import Names, Reader, series_filter
from runstitch.query.records import Alert, Job, Run
from runstitch.query.standing import alerts_by_run, needs_a_hand

_UNITS = {
    "minutes": 60,
    "mins": 60,
    "hours": 3600,
    "hrs": 3600,
    "days": 86_400,
    "weeks": 604_800,
    "seconds": 1,
}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class Movement(Struct, frozen=True, kw_only=True):
    """How far a run's curve has come."""

    run: str
    metric: str
    step_then: int | None
    """None if the curve had not begun."""
    before: float | None
    after: float | None
    """Like `before`, a mean of up to ten points."""
    timing: Literal["logged", "estimated", "unknown"]
    """Where a log has no times, its steps are placed by the run's pace, or else all counted as new."""


class RunChanges(Struct, frozen=True, kw_only=True):
    run: Run
    steps_gained: int
    movement: Movement | None
    ended: list[Job]
    resumed: list[Job]
    alerts: list[Alert]
    """Those raised since then, or all of them if it needs a hand."""
    needs_a_hand: bool


class Changes(Struct, frozen=True, kw_only=True):
    since: datetime
    runs: list[RunChanges]
    quiet_runs: int


def parse_moment(text: str, now: datetime) -> datetime:
    """`3d`, `12h`, `yesterday`, `friday`, `2026-03-06` or `2026-03-06 18:00`, in the local time zone."""
    word, today = text.strip().lower(), datetime.combine(now.astimezone().date(), time())
    span = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]+)(?: ago)?", word)
    unit = span and next((seconds for name, seconds in _UNITS.items() if name.startswith(span[2])), None)
    weekday = next((n for n, name in enumerate(_WEEKDAYS) if len(word) > 2 and name.startswith(word)), None)
    try:
        if span and unit:
            return now - timedelta(seconds=float(span[1]) * unit)
        if word in ("today", "yesterday"):
            moment = today - timedelta(days=word == "yesterday")
        elif weekday is not None:
            moment = today - timedelta(days=(today.weekday() - weekday) % 7 or 7)
        else:
            moment = datetime.fromisoformat(text.strip())
        moment = moment.astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise UserError(f"{text!r} is not a time; write one like 3d, 12h, friday or 2026-03-06.") from error
    if moment > now:
        raise UserError(f"{text!r} is in the future; name a moment that has passed, such as 3d.")
    return moment


def changes_since(reader: Reader, since: datetime, now: datetime, names: Names = None) -> Changes:
    runs = [run for run in reader.runs(names) if names or run.is_listed]
    alerts = alerts_by_run(reader.alerts(names))
    jobs: dict[str, list[Job]] = {}
    for job in reader.records(Job, "from jobs where last_activity >= ? order by position", [_naive(since)]):
        jobs.setdefault(job.run, []).append(job)
    movements = _movements(reader, [run for run in runs if run.run in jobs], since)

    def is_new(moment: datetime | None) -> bool:
        return moment is not None and moment >= since

    changed = []
    for run in sorted(runs, key=lambda run: run.active_at, reverse=True):
        its_jobs, movement = jobs.get(run.run, []), movements.get(run.run)
        is_in_need = needs_a_hand(run, alerts[run.run], now) or (run.state == "failed" and bool(its_jobs))
        told = [alert for alert in alerts[run.run] if is_in_need or is_new(alert.happened_at)]
        if not (its_jobs or told or is_in_need):
            continue
        then = movement.step_then if movement else run.last_step
        changed.append(
            RunChanges(
                run=run,
                steps_gained=max((run.last_step or 0) - (_start(run) if then is None else then), 0),
                movement=movement,
                ended=[job for job in its_jobs if job.ending],
                resumed=[
                    job for job in its_jobs if job.parent and is_new(job.started_at or job.last_activity)
                ],
                alerts=told,
                needs_a_hand=is_in_need,
            )
        )
    return Changes(since=since, runs=changed, quiet_runs=len(runs) - len(changed))


def _movements(reader: Reader, runs: list[Run], since: datetime) -> dict[str, Movement]:
    headlines = headline_metrics(reader, runs)
    # The headline may be an evaluation, whose few points would misplace the step.
    roles = reader.roles()
    dense = [
        pair for role in ("reward", "loss") for pair in roles.get(role, {}).items() if pair[0] in headlines
    ]
    shown, timed = series_filter(headlines.items()), series_filter([*headlines.items(), *dense])
    series = f"select *, {shown} as is_headline from curves where {timed}"
    found = reader.over(Movement, "movements.sql", series, [_naive(since)])
    return {movement.run: movement for movement in found}


def _start(run: Run) -> int:
    """A run whose first logs are lost has not gained the steps that they held."""
    first = run.first_step or 0
    return first - 1 if first > (run.last_step or 0) / 2 else 0


def _naive(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None)
