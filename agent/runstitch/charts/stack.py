"""The parts of a reward, piled up from zero if positive and down if negative.

It draws the `smooth` rows of `curves`, and so has that chart's query.
"""

from typing import Any

import altair as alt

from runstitch.charts import curves
from runstitch.charts.style import COLOR, GREY, X, Y, only

QUERY = curves.QUERY
_SLICES = 150


def spec() -> Any:
    # Each part was thinned on its own, so they are brought to common slices before they are added.
    sliced = (
        only("smooth")
        .transform_joinaggregate(left="min(x)", right="max(x)")
        .transform_calculate(
            slice=f"round((datum.x - datum.left) / (datum.right - datum.left || 1) * {_SLICES})"
        )
        .transform_joinaggregate(middle="mean(x)", groupby=["slice"])
        .transform_aggregate(part="mean(y)", x="min(middle)", groupby=["slice", "series", "color", "stretch"])
    )
    piled = (
        sliced.transform_calculate(gain="max(datum.part, 0)", penalty="min(datum.part, 0)")
        .transform_fold(["gain", "penalty"], as_=["side", "share"])
        .transform_window(y="sum(share)", sort=[alt.SortField("series")], groupby=["slice", "side"])
        .transform_calculate(y2="datum.y - datum.share")
    )
    areas = piled.mark_area(clip=True, opacity=0.8).encode(
        y2="y2:Q", color=COLOR, detail=["series:N", "side:N", "stretch:N"]
    )
    zero = only("zero").mark_rule(color=GREY).encode(x=alt.value(0), x2=alt.value("width"), y=alt.datum(0))
    return alt.layer(areas, zero).encode(x=X["whole"], y=Y["linear"])
