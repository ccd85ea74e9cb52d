"""A line chart made of characters."""

import itertools
import math
from collections.abc import Mapping, Sequence

import plotext  # type: ignore[import-untyped]
from rich.console import Group
from rich.table import Table
from rich.text import Text

from runstitch.query import Reader
from runstitch.query.outlines import Outline, Slice, outlines
from runstitch.query.reader import series_filter
from runstitch.render.plain_text import plain_number
from runstitch.render.wording import counted
from runstitch.terminal.screen import Cell, Screen, text

# The terminal's own palette, which suits its background.
_COLORS = (4, 3, 2, 5, 6, 1, 12, 9)
_MARKERS = "•x+o#*=%"
MOST_CURVES = len(_COLORS)
_GREY = 8
_FEWEST_TO_SMOOTH = 12


def chart(
    screen: Screen,
    reader: Reader,
    keys: Mapping[str, str],
    *,
    height: int,
    names: Mapping[str, str] | None = None,
    smoothing: float | None = None,
    steps: tuple[int | None, int | None] = (None, None),
    mark: int | None = None,
    is_log: bool = False,
) -> Group:
    """`keys` has each run's metric, and `names` its name in the legend. `mark` is a step to point out."""
    weight = _usual_smoothing(reader, keys) if smoothing is None else smoothing
    curves = outlines(reader, list(keys.items()), 2 * screen.width, smoothing=weight, steps=steps)
    # Without colour, only their characters tell curves apart.
    symbols = ["braille" if screen.has_color or len(curves) == 1 else m for m in _MARKERS]
    lines = [_lines(curve, reader.config.smoothing.gap, bool(weight), is_log) for curve in curves]
    title = ", ".join(dict.fromkeys(keys.values()))
    counters = " or ".join(dict.fromkeys(curve.counter or "step" for curve in curves)) or "step"
    manner = (", smoothed" if weight else "") + (", log scale" if is_log else "")
    heading = text(title, "bold") + text(f" by {counters}{manner}", "dim")
    if not any(lines):
        return Group(heading, text("There is nothing to draw in these steps."), *_gaps(curves, names, is_log))

    figure = plotext.figure
    figure.clear()
    plotext.terminal.limit(False, False)
    figure.plot_size(screen.width, height)
    figure.theme("colorless")
    for pieces, symbol, color in zip(lines, symbols, _COLORS, strict=False):
        for piece in pieces:
            marker = plotext.marker(symbol, plotext.pixel(color))
            figure.draw(figure.signal(*map(list, zip(*piece, strict=True)), marker=marker).lines())
    xs, ys = zip(*itertools.chain.from_iterable(itertools.chain(*lines)), strict=True)
    _rule("x", min(xs), max(xs), screen.width // 14, is_whole=True)
    _rule("y", min(ys), max(ys), (height - 3) // 2, is_log=is_log)
    if mark is not None and min(xs) <= mark <= max(xs):
        figure.line(mark, "vertical", style="dotted", pixel=plotext.pixel(_GREY))
    drawn = Text.from_ansi(
        _without_background(figure.build().string()).rstrip("\n"), no_wrap=True, overflow="crop"
    )
    legend = [_legend(screen, curves, names, symbols)] if names else []
    return Group(heading, drawn, *legend, *_gaps(curves, names, is_log))


def _usual_smoothing(reader: Reader, keys: Mapping[str, str]) -> float:
    """The average of a few points lags far behind them, and hides no noise worth hiding."""
    [(most,)] = reader.sql(f"select max(points) from run_metrics where {series_filter(keys)}").fetchall()
    return 0 if most and most < _FEWEST_TO_SMOOTH else reader.config.smoothing.ema


def _lines(curve: Outline, gap: float, is_smooth: bool, is_log: bool) -> list[list[tuple[float, float]]]:
    def points(part: Slice) -> list[tuple[float, float]]:
        # A raw curve keeps each slice's extremes, so that no spike is lost.
        values = [part.mean] if is_smooth else [part.low, part.high]
        x = (part.first_step + part.last_step) / 2
        return [
            (x, math.log10(y) if is_log else y) for y in values if abs(y) < 1e300 and (y > 0 or not is_log)
        ]

    pieces = ([point for part in piece for point in points(part)] for piece in curve.unbroken(gap))
    return [piece for piece in pieces if piece]


def _rule(
    axis: str, low: float, high: float, most: int, is_whole: bool = False, is_log: bool = False
) -> None:
    """Ticks at round numbers. Values that differ only by their rounding are drawn as one flat line."""
    if high - low <= 1e-6 * abs(high):
        margin = 1 if is_whole else abs(high) / 10 or 1
        low, high = low - margin, high + margin
    least = max((high - low) / max(most, 3), 1 if is_whole else 0)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    ticks = [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
    ticks = ticks if len(ticks) > 1 else [low, high]
    decimals = max(-math.floor(math.log10(step)), 0)
    if is_log:
        labels = [f"{10**tick:.3g}" for tick in ticks]
    elif decimals < 7 and step < 1e8:
        labels = [f"{tick:z,.{decimals}f}" for tick in ticks]
    else:
        labels = [plain_number(tick) for tick in ticks]
    plotext.figure.ruler(axis).lim(low, high).ticks(ticks, labels)


def _without_background(drawn: str) -> str:
    """plotext paints a vertical line on white, whatever the theme."""
    return drawn.replace("\x1b[48;5;15m", "")


def _legend(
    screen: Screen, curves: Sequence[Outline], names: Mapping[str, str], symbols: Sequence[str]
) -> Table:
    rows: list[list[Cell]] = [
        [
            text(names[curve.run]),
            Text("━━" if symbol == "braille" else symbol * 2, f"color({color})"),
            plain_number(curve.latest),
            f"at {curve.counter or 'step'} {curve.latest_step:,}",
        ]
        for curve, symbol, color in zip(curves, symbols, _COLORS, strict=False)
    ]
    return screen.table(["run", "", ">latest", " "], rows)


def _gaps(curves: Sequence[Outline], names: Mapping[str, str] | None, is_log: bool) -> list[Text]:
    """What is not drawn."""
    told = []
    for curve in curves:
        whose = f"{names[curve.run]}: " if names else ""
        if count := curve.non_finite_points:
            first = f"{curve.first_non_finite_step:,}"
            told.append(f"{whose}NaN or infinite at {counted(count, 'step')}, first at {first}.")
        if is_log and any(part.low <= 0 for part in curve.slices):
            told.append(f"{whose}Values of 0 or less have no place on a log scale.")
    return [text(sentence, "yellow") for sentence in told]
