"""The axes and colours that charts share. A page may swap an axis for another of `X` or `Y`."""

from typing import Any

import altair as alt

GREY = "#8b929c"
INK = "currentColor"
ALARM = "#d1342f"
COLOR = alt.Color("color:N", scale=None)
FULL_HEIGHT = {"y": alt.value(0), "y2": alt.value("height")}
CONFIG = {
    "aria": False,
    "background": "transparent",
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 11,
        "titleFontSize": 11,
        "titleFontWeight": "normal",
        "labelPadding": 4,
        "labelSeparation": 6,
    },
}

_NUMBER = (
    "datum.value == 0 ? '0' : format(datum.value, "
    "abs(datum.value) >= 1e15 || abs(datum.value) < 1e-3 ? '.4~e' : abs(datum.value) >= 1e4 ? '~s' : '.6~r')"
)
_WHOLE_NUMBER = f"datum.value % 1 ? '' : {_NUMBER}"
_CLOCK = dict.fromkeys(("minutes", "hours"), "%H:%M") | dict.fromkeys(("date", "week", "month"), "%b %d")


def _scale(kind: Any) -> Any:
    return alt.Scale(type=kind, zero=False if kind == "linear" else alt.Undefined, nice=False, padding=7)


def _x(kind: Any, **axis: Any) -> Any:
    field = "x:T" if kind == "utc" else "x:Q"
    return alt.X(field, scale=_scale(kind), axis=alt.Axis(grid=False, labelOverlap=True, tickCount=6, **axis))


def _y(kind: Any, **axis: Any) -> Any:
    plain = alt.Axis(domain=False, ticks=False, tickCount=5, **axis)
    return alt.Y("y:Q", scale=_scale(kind), axis=plain, stack=None, title=None)


X = {
    "whole": _x("linear", labelExpr=_WHOLE_NUMBER, tickMinStep=1),
    "linear": _x("linear", labelExpr=_NUMBER),
    "log": _x("log", labelExpr=_NUMBER),
    "clock": _x("utc", format=_CLOCK),
    "category": alt.X("x:N", sort=None, axis=alt.Axis(labelAngle=0, labelOverlap=True, labelLimit=160)),
}
Y = {
    "whole": _y("linear", labelExpr=_WHOLE_NUMBER, tickMinStep=1),
    "linear": _y("linear", labelExpr=_NUMBER),
    "log": _y("log", labelExpr=_NUMBER),
}


def only(*lines: str) -> Any:
    """A layer of the rows whose `line` is one of these. If there are none, it is left out, for speed."""
    return alt.Chart(description=" ".join(lines)).transform_filter(f"indexof({list(lines)}, datum.line) >= 0")


def keep_flat(layer: Any) -> Any:
    """An unseen layer that widens the y axis around values that differ by no more than float32 rounding."""
    return (
        layer.transform_aggregate(low="min(y)", high="max(y)")
        .transform_filter("isValid(datum.high) && datum.high - datum.low <= 2e-7 * abs(datum.high)")
        .transform_calculate(margin="abs(datum.high) / 10 || 1")
        .transform_calculate(y="datum.high + datum.margin", y2="datum.high - datum.margin")
        .mark_rule(opacity=0)
        .encode(x=alt.value(0), y2="y2:Q")
    )
