"""Trends, sketches and histograms, from one query of each for many runs."""

from collections.abc import Mapping, Sequence

from runstitch import charts
from runstitch.query.reader import series_filter
from runstitch.render.layout import Placed
from runstitch.render.queries import Sql, filled, rows, rows_by_run, source
from runstitch.render.records import Summary
from runstitch.store.engine import Connection

_TRENDING_ROLES = ("reward", "long_term_reward", "loss")
_SKETCH_HEIGHT = 20


def read_summaries(
    connection: Connection,
    curves: Mapping[str, Sequence[Placed]],
    roles: Mapping[str, Mapping[str, str]],
    leads: Mapping[str, str | None],
) -> dict[str, Summary]:
    """For each run in `curves`. Only its metric in `leads` gets a sketch."""
    summaries = {run: Summary(sum(one.tally.points for one in series)) for run, series in curves.items()}
    every = [one for series in curves.values() for one in series]
    if not every:
        return summaries
    names, call_fields = (
        {one.metric for one in every},
        {one.metric for one in every if one.counter == "reward call"},
    )
    parts = rows(connection, source("components"), metrics=names, call_fields=call_fields)
    wanted = {row["metric"] for row in parts} | {leads[run] for run in curves}
    wanted |= {roles[run].get(role) for run in curves for role in _TRENDING_ROLES}
    chosen = filled("run in ({runs}) and metric in ({metrics})", runs=curves, metrics=filter(None, wanted))
    for row in rows(connection, source("summaries"), series=chosen):
        summary, metric = summaries[row["run"]], row["metric"]
        if row["component"]:
            summary.components[metric] = row["component"]
        if row["component"] or metric in map(roles[row["run"]].get, _TRENDING_ROLES):
            summary.trends[metric] = row["change"]
        if metric == leads[row["run"]] and row["sketch"]:
            summary.sketch = _heights(row["sketch"])
    if rewards := {run: roles[run]["reward"] for run in curves if "reward" in roles[run]}:
        bins = rows_by_run(connection, charts.query("histogram"), series=Sql(series_filter(rewards)))
        for run in rewards:
            summaries[run].histogram = bins[run]
    return summaries


def _heights(means: Sequence[float]) -> list[int]:
    low, span = min(means), max(means) - min(means)
    is_flat = span <= 2e-7 * abs(low)
    return [round(_SKETCH_HEIGHT * (0.5 if is_flat else (mean - low) / span)) for mean in means]
