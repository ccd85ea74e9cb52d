"""Each function is a tool. Its docstring and its parameters after `store` are what the agent is told."""

import itertools
from datetime import UTC, datetime
from typing import Annotated

from msgspec.structs import asdict
from pydantic import Field

from runstitch.daemon.status import read_health
from runstitch.errors import UserError
from runstitch.library import Store
from runstitch.mcp.bounds import MOST_ITEMS
from runstitch.mcp.confinement import check_query
from runstitch.query.asking import answer
from runstitch.query.comparing import Axis, usual_runs
from runstitch.query.names import no_such
from runstitch.query.outlines import TREND_SLICES, headline_metrics, outlines
from runstitch.query.standing import by_urgency, group_alerts, pressing, worth_listing
from runstitch.store import reference

Runs = Annotated[list[str] | None, Field(description="Names, labels, seed groups, projects, tags or globs.")]
Metric = Annotated[str, Field(description="A metric's key, or a role such as reward, loss or eval_score.")]
Step = Annotated[int | None, Field(ge=0, le=2**62)]
_RUN_FIELDS = (
    "run state last_step total_steps last_activity seconds_per_step eta_seconds seed_group doubt".split()
)


def status(
    store: Store,
    runs: Runs = None,
    since: Annotated[str | None, Field(description="Such as 3d, 12h, friday or 2026-03-06.")] = None,
) -> object:
    """How the runs stand, those in trouble first, and their alerts. With `since`, what has changed.

    Start here. If no daemon is watching, the store is only as new as its last scan.
    """
    now = datetime.now(UTC)
    health = read_health(store.out, now.timestamp())
    found = {
        "now": now.replace(microsecond=0),
        "daemon": health.daemon.state,
        "warnings": health.notices + store.warnings(),
    }
    if since:
        changes = store.since(since, runs)
        changed = [
            asdict(one)
            | {key: getattr(one.run, key) for key in _RUN_FIELDS}
            | {
                "ended": [{"job": job.job, "ending": job.ending, "cause": job.cause} for job in one.ended],
                "resumed": [job.job for job in one.resumed],
                "alerts": [group[0].message for group in group_alerts(one.alerts)],
            }
            for one in sorted(changes.runs, key=lambda one: not one.needs_a_hand)
        ]
        return found | asdict(changes) | {"runs": changed}
    alerts = store.alerts(runs)
    ranked = by_urgency(store.runs(runs), alerts, now)
    shown = ranked if runs else worth_listing(ranked, now)
    curves = outlines(store, list(headline_metrics(store, shown).items()), TREND_SLICES)
    headlines = {one.run: {"metric": one.metric, "latest": one.latest, "trend": one.trend} for one in curves}
    return found | {
        "runs": [
            {key: getattr(run, key) for key in _RUN_FIELDS} | headlines.get(run.run, {}) for run in shown
        ],
        "old_or_hidden_runs": len(ranked) - len(shown),
        "alerts": [
            asdict(group[0]) | {"times": len(group)} for group in pressing(group_alerts(alerts), shown)
        ],
    }


def show_run(store: Store, run: str, step: Step = None) -> object:
    """One run: its metrics, its jobs (newest first) and why they died, its hours, checkpoints and alerts.

    With `step`: which metrics moved there, and what the log said. Those coincide; they need not be the cause.
    """
    if step is not None:
        return store.step_report(run, step)
    report = store.report(run)
    hours: dict[str, float] = {}
    for phase in report.time_spent:
        hours[phase.phase] = hours.get(phase.phase, 0) + (phase.hours or 0)
    newest_first = {name: getattr(report, name)[::-1] for name in ("jobs", "checkpoints", "alerts")}
    return asdict(report) | newest_first | {"time_spent": hours, "metrics": store.metrics(report.run.run)}


def curve(
    store: Store,
    metric: Metric,
    runs: Runs = None,
    from_step: Step = None,
    to_step: Step = None,
    slices: Annotated[int, Field(ge=1, le=100)] = 20,
) -> object:
    """A metric in slices of equal length. Each has its mean and extremes, so no spike is lost."""
    chosen, left_out = (store.runs(runs), {}) if runs else usual_runs(store, metric)
    keys = store.resolve(metric, [run.run for run in chosen])
    left_out |= {run.run: "without this metric" for run in chosen if run.run not in keys}
    found = outlines(store, list(keys.items()), slices, steps=(from_step, to_step))
    return {
        "curves": [asdict(one) | {"trend": one.trend} for one in found],
        "left_out": [f"{run}: {reason}" for run, reason in left_out.items()],
    }


def compare(
    store: Store,
    metric: Metric,
    runs: Runs = None,
    baseline: str | None = None,
    axis: Axis = "step",
    at: Annotated[
        float | None, Field(ge=0, le=1e18, description="By default the last that all reached.")
    ] = None,
    width: Annotated[int, Field(ge=1, le=10**9, description="How many points to average.")] = 10,
) -> object:
    """Is one arm better than another? Means over the same steps, or at equal tokens, hours or GPU-hours.

    Only `groups` has a 95% interval, over seeds. An arm's `std` is from step to step, and is no interval.
    """
    return store.compare(metric, runs, at=at, axis=axis, width=width, baseline=baseline)


def list_views(store: Store, view: str | None = None) -> object:
    """The views and macros that `sql` can read. With `view`, the meaning of each of its columns."""
    views = reference.views()
    if view is None:
        return {one.call or name: one.summary for name, one in views.items()}
    if not (found := views.get(name := view.partition("(")[0])):
        raise UserError(no_such("view", view, views, "leave it out for a list"))
    described = store.connection.execute(f"describe from {found.call or name}").fetchall()
    return {column: f"{kind}. {found.meaning(column)}" for column, kind, *_ in described}


def sql(store: Store, query: str) -> object:
    """One DuckDB SELECT over the views of `list_views`. Aggregate in it: at most 200 rows come back."""
    check_query(store.connection, query)
    with answer(store.connection, query) as (names, rows):
        first = list(itertools.islice(rows, MOST_ITEMS))
        names = [
            name if names.index(name) == place else f"{name}_{place}" for place, name in enumerate(names)
        ]
        return {
            "rows": [dict(zip(names, row, strict=True)) for row in first],
            "has_more": any(True for _ in itertools.islice(rows, 1)),
        }


TOOLS = (status, show_run, curve, compare, list_views, sql)
