"""A metric over the steps of some runs.

Each row has a `line` that says what it is part of:

    raw, smooth         x, y; for the mean of a seed group, also `seeds`
    band                x, y, and its half-width `spread`
    retired, abandoned  x, y, and the `job`
    NaN, inf, -inf      x
    seam, note, picked  x; a note has `text`
    zero                nothing

The rows of a curve also have `series`, `color`, the `stretch` in which they were smoothed, and their `piece`
of line, which a long row of non-finite values also ends. A page, where the reader changes the smoothing,
makes the same rows with `site/scripts/chart/rows.js`. The name of a series ends in a space, since Vega cannot
group by one such as `constructor`.
"""

from typing import Any

import altair as alt

from runstitch.charts.style import ALARM, COLOR, FULL_HEIGHT, GREY, INK, X, Y, keep_flat, only

QUERY = """
with smoothed as materialized (
    select *, row_number() over (partition by run, series order by step) as place from ({smoothed})
),

banded as (
    select
        smoothed.*,
        place - lag(place) over (partition by run, series order by step) > {gap} as follows_a_hole,
        coalesce(logged.value, stddev_samp(if(abs(smoothed.value) < 1e150, smoothed.value, null)) over (
            partition by series, stretch order by step rows {window} - 1 preceding
        )) as deviation
    from smoothed
    left join (select step, value from curves where {logged} and isfinite(value)) as logged using (step)
    where isfinite(smoothed.value)
),

means as (
    select
        series, step, avg(value) as value, avg(smooth) as smooth,
        if(any_value(is_group), spread(smooth), any_value(deviation)) as spread,
        if(any_value(is_group), count(*), null) as seeds,
        max(max(banded.stretch)) over so_far as stretch,
        max(max(banded.stretch)) over so_far + count(*) filter (bool_and(follows_a_hole)) over so_far as piece
    from banded
    group by series, step
    window so_far as (partition by series order by step)
),

lines as materialized (
    select 'raw' as line, series, stretch, piece, step as x, value as y from means
    qualify bool_or(value <> smooth) over (partition by series)
    union all by name
    select 'smooth' as line, series, stretch, piece, step as x, smooth as y, seeds from means
    union all by name
    select 'band' as line, series, piece, step as x, smooth as y, spread from means where spread is not null
    union all by name
    select if(isnan(value), 'NaN', value::varchar) as line, series, step as x from smoothed
    where not isfinite(value)
    union all by name
    select reason as line, run as series, job, 0 as piece, step as x, value as y
    from set_aside
    where {aside} and isfinite(value)
),

-- Of each column of the chart, the first, last, lowest and highest point stay, and so every spike does.
thinned as (
    select unnest(list_distinct([
        arg_min(lines, x), arg_max(lines, x), arg_min(lines, y), arg_max(lines, y)
    ])) as kept
    from lines, (select min(x) as first, max(x) - min(x) + 1 as span from lines)
    group by line, series, job, piece, floor((x - first) / span * {columns})
)

select kept.* replace (kept.series || ' ' as series) from thinned order by kept.series, kept.x
"""

_FEW_POINTS = 400


def _faded(opacity: object) -> Any:
    """All but the series that `focus` names fade."""
    return alt.ExprRef(f"({opacity}) / (!focus || datum.series == focus ? 1 : 8)")


def _path(layer: Any, **style: Any) -> Any:
    marked = layer.mark_line(clip=True, strokeJoin="round", strokeCap="round", **style)
    return marked.encode(color=COLOR, detail=["series:N", "piece:N"])


def _label(layer: Any, **style: Any) -> Any:
    style = {"align": "left", "baseline": "bottom", "dx": 4, "dy": -4, "fontSize": 10} | style
    return layer.mark_text(**style).encode(text="text:N")


def _first_by(layer: Any, order: Any, *groups: str) -> Any:
    ranked = layer.transform_window(
        rank="row_number()", sort=[alt.SortField("x", order)], groupby=list(groups)
    )
    return ranked.transform_filter("datum.rank == 1")


def _behind() -> list[Any]:
    band = only("band").transform_calculate(
        y2="max(datum.y - datum.spread, lowestY)", y="datum.y + datum.spread"
    )
    aside = only("retired", "abandoned")
    dashes = alt.ExprRef("datum.line == 'retired' ? [5, 3] : [1.5, 2.5]")
    return [
        band.mark_area(clip=True, opacity=_faded(0.14)).encode(
            y2="y2:Q", color=COLOR, detail=["series:N", "piece:N"]
        ),
        only("zero")
        .mark_rule(clip=True, color=GREY)
        .encode(x=alt.value(0), x2=alt.value("width"), y=alt.datum(0)),
        only("seam").mark_rule(clip=True, color=GREY, strokeDash=[1, 3]).encode(**FULL_HEIGHT),
        aside.mark_line(
            clip=True, color=GREY, strokeWidth=1.2, strokeDash=dashes, opacity=_faded(0.85)
        ).encode(detail=["series:N", "line:N", "job:N", "piece:N"]),
        _first_by(aside, "descending", "series", "job").mark_circle(clip=True, size=12, color=GREY),
    ]


def _curves() -> list[Any]:
    # Dots pile up into a solid block, whereas one faint line stays faint wherever it crosses itself.
    raw = only("raw").transform_joinaggregate(points="count()")
    has_dots = f"datum.points <= {_FEW_POINTS} && datum.curves == 1"
    smooth = only("smooth")
    restarts = _first_by(smooth, "ascending", "series", "stretch").transform_window(
        earlier="lag(stretch)", sort=[alt.SortField("x")], groupby=["series"]
    )
    return [
        _path(
            raw.transform_filter(f"!({has_dots})"),
            strokeWidth=1,
            opacity=_faded("datum.curves > 16 ? 0 : 0.22"),
        ),
        raw.transform_filter(has_dots).mark_circle(clip=True, size=13, opacity=0.35).encode(color=COLOR),
        _path(
            smooth,
            strokeWidth=alt.ExprRef("datum.curves > 30 ? 0.8 : datum.curves > 10 ? 1.5 : 2"),
            opacity=_faded(1),
        ),
        _first_by(smooth, "descending", "series")
        .mark_circle(clip=True, size=34, opacity=_faded(1))
        .encode(color=COLOR),
        restarts.transform_filter("isValid(datum.earlier)")
        .mark_point(clip=True, size=44, strokeWidth=1.5, opacity=_faded(1))
        .encode(color=COLOR),
        keep_flat(only("raw", "smooth", "retired", "abandoned")),
    ]


def _remarks() -> list[Any]:
    backwards = {"sort": [alt.SortField("x", "descending")], "groupby": ["series"]}
    fewer_seeds = (
        only("band", "smooth")
        .transform_filter("isValid(datum.seeds)")
        .transform_window(remaining="max(seeds)", **backwards)
        .transform_window(before="lead(remaining)", **backwards)
        .transform_filter("datum.before > datum.remaining")
        .transform_calculate(text="'n=' + datum.seeds")
    )
    too_short = (
        only("smooth")
        .transform_aggregate(first="min(x)", last="max(x)", groupby=["series"])
        .transform_joinaggregate(left="min(first)", right="max(last)")
        .transform_filter("datum.last - datum.first < (datum.right - datum.left) / 100")
        .transform_aggregate(runs="count()")
        .transform_filter("datum.runs > 0")
        .transform_calculate(
            text="(datum.runs == 1 ? '1 run is' : datum.runs + ' runs are') + ' too short for this axis'"
        )
    )
    not_finite = only("NaN", "inf", "-inf").mark_point(
        filled=True,
        size=60,
        opacity=1,
        stroke=ALARM,
        strokeWidth=0.8,
        shape=alt.ExprRef("{NaN: 'diamond', inf: 'triangle-up'}[datum.line] || 'triangle-down'"),
    )
    is_left = "scale('x', datum.x) < width / 2"
    beside = {
        "align": alt.ExprRef(f"{is_left} ? 'left' : 'right'"),
        "dx": alt.ExprRef(f"{is_left} ? 4 : -4"),
        "limit": alt.ExprRef("width / 2"),
    }
    retired = _first_by(only("retired"), "descending", "series", "job").transform_calculate(text="datum.job")
    return [
        _label(retired, clip=True, color=INK, opacity=0.7, fontSize=9, baseline="middle", dy=0),
        _label(fewer_seeds, clip=True).encode(color=COLOR),
        _label(too_short, color=GREY, dx=0, dy=-2).encode(x=alt.value(0), y=alt.value(0)),
        not_finite.encode(color=COLOR, y=alt.value(alt.ExprRef("datum.line == 'inf' ? 0 : height"))),
        only("picked").mark_rule(clip=True, color=INK, opacity=0.12, strokeWidth=7).encode(**FULL_HEIGHT),
        only("note").mark_rule(clip=True, color=INK, opacity=0.35).encode(**FULL_HEIGHT),
        _label(only("note"), clip=True, color=INK, baseline="top", dy=1, **beside).encode(y=alt.value(0)),
    ]


def spec() -> Any:
    return (
        alt.layer(*_behind(), *_curves(), *_remarks())
        .transform_calculate(curve="datum.line == 'smooth' ? datum.series : null")
        .transform_joinaggregate(kinds="distinct(curve)", others="missing(curve)")
        .transform_calculate(curves="datum.kinds - (datum.others > 0)")
        .encode(x=X["whole"], y=Y["linear"])
        .add_params(alt.param(name="focus", value=""), alt.param(name="lowestY", value=-1e308))
    )
