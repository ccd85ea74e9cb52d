"""Where a run's hours went: the phases of its jobs, end to end."""

from typing import Any

import altair as alt

from runstitch.charts.style import COLOR, INK, X

QUERY = """
with phases (phase, meaning, color) as (
    values
        ('training', 'training, kept', '#009e73'),
        ('redone', 'redone', '#e69f00'),
        ('hung', 'hung', '#d55e00'),
        ('startup', 'starting up', '#56b4e9'),
        ('waiting', 'waiting', '#b9bfc8'),
        ('unknown', 'unknown', '#7d8590')
)

select run, job::varchar as job, phase, meaning, color, hours
from time_spent
join phases using (phase)
join (select run, job, "position" from stitched_jobs) using (run, job)
where run in ({runs}) and hours is distinct from 0
order by run, "position", began_at
"""


def spec() -> Any:
    placed = (
        alt.Chart()
        .transform_filter("datum.hours > 0")
        .transform_window(x2="sum(hours)")
        .transform_calculate(x="datum.x2 - datum.hours")
    )
    bars = placed.mark_rect().encode(
        x2="x2:Q", y=alt.value(16), y2=alt.value("height"), color=COLOR, tooltip="text:N"
    )
    jobs = placed.transform_aggregate(x="min(x)", end="max(x2)", groupby=["job", "name"])
    fits = "scale('x', datum.end) - scale('x', datum.x) > 6 * length(datum.name)"
    return alt.layer(
        bars,
        jobs.mark_rule(color=INK, opacity=0.6).encode(y=alt.value(2), y2=alt.value("height")),
        jobs.mark_text(
            color=INK, align="left", dx=3, fontSize=10, text=alt.ExprRef(f"{fits} ? datum.name : ''")
        ).encode(y=alt.value(7)),
    ).encode(x=X["linear"].scale(nice=False))
