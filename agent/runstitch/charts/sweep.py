"""A setting against each run's best value. The rows are two columns of the page's table of runs."""

from typing import Any

import altair as alt

from runstitch.charts.style import COLOR, X, Y, keep_flat


def spec() -> Any:
    dots = (
        alt.Chart().mark_circle(size=70, opacity=0.85, cursor="pointer").encode(color=COLOR, tooltip="text:N")
    )
    return alt.layer(dots, keep_flat(alt.Chart())).encode(x=X["linear"], y=Y["linear"])
