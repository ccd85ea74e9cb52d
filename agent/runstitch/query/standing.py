"""Which runs and alerts deserve a look first."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from runstitch.query.names import natural_order, no_such
from runstitch.query.reader import Reader
from runstitch.query.records import Alert, Run

_RECENT = timedelta(days=7)
_FEWEST, _MOST = 10, 20


def has_gone_down(run: Run, now: datetime) -> bool:
    """A failure that nobody has mended in a week has been given up on."""
    return run.state == "stalled" or (run.state == "failed" and now - run.active_at < _RECENT)


def needs_a_hand(run: Run, alerts: Iterable[Alert], now: datetime) -> bool:
    """It is down, was cut off with no next job, or goes on under an alert. `alerts` are its own."""
    kinds = {alert.kind for alert in alerts if alert.is_open}
    return has_gone_down(run, now) or "unfinished" in kinds or (run.is_live and bool(kinds))


def alerts_by_run(alerts: Iterable[Alert]) -> dict[str, list[Alert]]:
    found = defaultdict(list)
    for alert in alerts:
        found[alert.run].append(alert)
    return found


def by_urgency(runs: Iterable[Run], alerts: Iterable[Alert], now: datetime) -> list[Run]:
    """Runs in trouble, those that run or wait, and then the rest from the newest."""
    its_alerts = alerts_by_run(alerts)

    def rank(run: Run) -> tuple[int, float, list[str]]:
        is_down = has_gone_down(run, now)
        is_troubled = needs_a_hand(run, its_alerts[run.run], now)
        # Live runs would swap places at every step.
        age = 0 if run.is_live else (now - run.active_at).total_seconds()
        place = 4 if not run.is_listed else 0 if is_down else 1 if is_troubled else 2 if run.is_live else 3
        return place, age, natural_order(run.run)

    return sorted(runs, key=rank)


def worth_listing(ranked: Sequence[Run], now: datetime) -> list[Run]:
    """Every run that is live or down, then recent ones, and enough old ones that no folder looks empty."""
    listed = [run for run in ranked if run.is_listed]
    return [
        run
        for place, run in enumerate(listed)
        if run.is_live
        or has_gone_down(run, now)
        or place < (_MOST if now - run.active_at < _RECENT else _FEWEST)
    ]


def group_alerts(alerts: Iterable[Alert]) -> list[list[Alert]]:
    """A run's alerts of one kind go together, but crashes only if they quote the same error. Newest first."""
    never = datetime.min.replace(tzinfo=UTC)
    groups: dict[tuple[str, str, str], list[Alert]] = {}
    for alert in sorted(alerts, key=lambda a: (a.happened_at or never, a.step or 0), reverse=True):
        quoted = alert.gist.partition(": ")[2]
        error = re.sub(r"\d+", "", quoted)[:60] if alert.kind == "job_failed" else ""
        groups.setdefault((alert.run, alert.kind, error), []).append(alert)
    # A crash loop only repeats what a group of crashes says.
    crashing = {run for (run, kind, _), group in groups.items() if kind == "job_failed" and len(group) > 2}
    return [group for (run, kind, _), group in groups.items() if kind != "crash_loop" or run not in crashing]


def pressing(groups: Iterable[list[Alert]], runs: Iterable[Run]) -> list[list[Alert]]:
    """The groups that still hold. A crash that ended one of `runs` does, even if it is folded away."""
    failed = {run.run for run in runs if run.state == "failed"}
    return [
        group
        for group in groups
        if any(alert.is_open for alert in group)
        or (group[0].kind == "job_failed" and group[0].run in failed and not group[0].resolution)
    ]


def config_mistakes(reader: Reader) -> list[str]:
    """The names under `[site]` that match nothing. They may yet, so these are warnings."""
    site, found = reader.config.site, []
    if not (site.headline or site.baseline) or not (metrics := [*reader.metrics(), *reader.roles()]):
        return []
    for key in site.headline:
        if key not in metrics:
            found.append(
                f"`site.headline`: {no_such('metric or role', key, metrics, 'no run has logged it')}"
            )
    runs = {name for run in reader.runs() for name in (run.run, run.label, run.seed_group) if name}
    if site.baseline and site.baseline not in runs:
        found.append(f"`site.baseline`: {no_such('run', site.baseline, runs, 'the first run stands in')}")
    return found
