"""Trends, sketches, histograms and timelines, from one query of each for many runs."""

import functools
from collections.abc import Iterator, Sequence

from runstitch import charts
from runstitch.query.reader import series_filter
from runstitch.render.draft import Draft
from runstitch.render.payloads import fingerprint
from runstitch.render.queries import Sql, filled, rows, rows_by_run, source
from runstitch.render.records import Summary
from runstitch.render.series import PIECE_POINTS
from runstitch.store.engine import Connection

_TRENDING_ROLES = ("reward", "long_term_reward", "loss")
_SKETCH_HEIGHT = 20
_NO_COMPONENTS = "(select '' as run, '' as metric, '' as name limit 0)"


def add_summaries(connection: Connection, drafts: Sequence[Draft], is_live: bool) -> None:
    """A summary takes every point and hardly moves with one more. So a run that is long, or that a daemon
    follows, keeps its own until it has grown by a hundredth or anything else about it changes."""
    outdated = []
    for draft in drafts:
        jobs = [(job["job"], job["ending"], job["last_step"] is None) for job in draft.report.jobs]
        state = draft.report.facts["state"]
        basis = fingerprint(state, jobs, draft.roles, list(draft.curves))
        points = sum(one.tally.points for one in draft.curves.values())
        may_lag = draft.layouts["curves"].is_long or (is_live and state == "running")
        if not (may_lag and basis == draft.summary.basis and points < 1.01 * draft.summary.points):
            draft.summary = Summary(basis, points)
            outdated.append(draft)
    if outdated:
        runs = [draft.run for draft in outdated]
        timelines = rows_by_run(connection, charts.query("timeline"), runs=runs)
        estimated = rows_by_run(connection, source("estimated_times"), runs=runs)
        for draft in outdated:
            draft.summary.timeline = timelines[draft.run]
            draft.summary.has_estimated_times = draft.run in estimated
    for batch in _batches([draft for draft in outdated if draft.curves]):
        _add_trends(connection, batch)
        _add_histograms(connection, batch)


def _batches(drafts: Sequence[Draft]) -> Iterator[Sequence[Draft]]:
    start = points = 0
    for end, draft in enumerate(drafts, 1):
        points += max(one.tally.points for one in draft.curves.values())
        if points > PIECE_POINTS or end == len(drafts):
            yield drafts[start:end]
            start, points = end, 0


def _reading(points: int) -> Sql:
    """A copy of the rows saves planning their query twice, but must be small."""
    return Sql("materialized" if points < PIECE_POINTS else "not materialized")


@functools.lru_cache(maxsize=16)
def _components(connection: Connection, metrics: frozenset[str], call_fields: frozenset[str]) -> list[str]:
    found = rows(connection, source("components"), metrics=metrics, call_fields=call_fields)
    return [row["metric"] for row in found]


def _add_trends(connection: Connection, drafts: Sequence[Draft]) -> None:
    every = [one for draft in drafts for one in draft.curves.values()]
    call_fields = {one.metric for one in every if one.counter == "reward call"}
    parts = _components(connection, frozenset(one.metric for one in every), frozenset(call_fields))
    leads = [draft.lead for draft in drafts if draft.lead]
    wanted = {*parts, *(lead.metric for lead in leads)}
    wanted |= {draft.roles[role] for draft in drafts for role in _TRENDING_ROLES if role in draft.roles}
    by_run = {draft.run: draft for draft in drafts}
    for row in rows(
        connection,
        source("summaries"),
        series=filled("run in ({runs}) and metric in ({metrics})", runs=by_run, metrics=wanted),
        materialized=_reading(sum(one.tally.points for one in every if one.metric in wanted)),
        components=Sql("reward_components_of(chosen)" if parts else _NO_COMPONENTS),
        runs=by_run,
        leads=[lead.metric for lead in leads],
        firsts=[str(lead.tally.first_step) for lead in leads],
        lasts=[str(lead.tally.last_step) for lead in leads],
    ):
        draft, metric = by_run[row["run"]], row["metric"]
        if row["component"]:
            draft.summary.components[metric] = row["component"]
        if row["component"] or metric in map(draft.roles.get, _TRENDING_ROLES):
            draft.summary.trends[metric] = row["change"]
        if row["sketch"]:
            draft.summary.sketch = _heights(row["sketch"])


def _add_histograms(connection: Connection, drafts: Sequence[Draft]) -> None:
    if rewards := {draft: draft.curves[draft.roles["reward"]] for draft in drafts if "reward" in draft.roles}:
        bins = rows_by_run(
            connection,
            charts.query("histogram"),
            series=Sql(series_filter({draft.run: one.metric for draft, one in rewards.items()})),
            materialized=_reading(sum(one.tally.points for one in rewards.values())),
        )
        for draft in rewards:
            draft.summary.histogram = bins[draft.run]


def _heights(means: Sequence[float]) -> list[int]:
    low, span = min(means), max(means) - min(means)
    is_flat = span <= 2e-7 * abs(low)
    return [round(_SKETCH_HEIGHT * (0.5 if is_flat else (mean - low) / span)) for mean in means]
