"""How a run's rewards are distributed, with their mean."""

from typing import Any

import altair as alt

from runstitch.charts.style import COLOR, FULL_HEIGHT, INK, X, Y

QUERY = """
with rewards as {materialized} (select run, metric, value from sampled_values where {series})

select run, low, high, bins.points as y, whole.points, mean, min, max, std
from value_bins_of(rewards) as bins
join distributions_of(rewards) as whole using (run, metric)
order by run, low
"""


def spec() -> Any:
    # A constant has one bin with no width.
    bars = (
        alt.Chart()
        .transform_calculate(margin="datum.high > datum.low ? 0 : abs(datum.low) / 20 || 0.05")
        .transform_calculate(x="datum.low - datum.margin", x2="datum.high + datum.margin")
        .mark_rect(opacity=0.6, x2Offset=-1)
        .encode(x2="x2:Q", y2=alt.datum(0), color=COLOR)
    )
    mean = (
        alt.Chart().transform_aggregate(x="min(mean)", top="max(y)").transform_calculate(y="1.1 * datum.top")
    )
    return alt.layer(
        bars,
        mean.mark_rule(color=INK, strokeWidth=1.5).encode(**FULL_HEIGHT),
        mean.mark_text(text="mean", color=INK, align="left", dx=4, fontSize=10),
    ).encode(x=X["linear"], y=Y["whole"].scale(zero=True, nice=False))
