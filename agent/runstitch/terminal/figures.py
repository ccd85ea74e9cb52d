"""Numbers, times and curves at the size of a table's cell."""

import math
from collections.abc import Iterable
from datetime import datetime

from rich.text import Text

from runstitch.query import Run
from runstitch.query.outlines import Outline
from runstitch.render.plain_text import plain_number

SPARK_WIDTH = 12
_BARS = "▁▂▃▄▅▆▇█"
_ARROWS = {"rising": "↑", "falling": "↓", "flat": "→", None: " "}


def brief(seconds: float | None) -> str | None:
    """A duration in about four characters."""
    if seconds is None:
        return None
    for size, unit in ((86_400, "d"), (3_600, "h"), (60, "m"), (1, "s")):
        if seconds >= 1.5 * size or (size == 1 and seconds >= 0.1):
            return f"{seconds / size:.{1 if seconds < 9.95 * size else 0}f}".removesuffix(".0") + unit
    return f"{seconds * 1000:.0f}ms"


def age(moment: datetime | None, now: datetime) -> str | None:
    return brief(max(round((now - moment).total_seconds()), 1)) if moment else None


def progress(run: Run) -> str | None:
    if run.last_step is None:
        return None
    return _steps(run.last_step) + (f"/{_steps(run.total_steps)}" if run.total_steps else "")


def _steps(count: int) -> str:
    return (
        str(count) if count < 100_000 else f"{count / 1e3:.0f}k" if count < 999_500 else f"{count / 1e6:.3g}M"
    )


class Aligned:
    """Writes a column's numbers with the same decimals, enough to show the `finest` difference."""

    def __init__(self, values: Iterable[float | None], finest: float | None = None) -> None:
        largest = max((abs(value) for value in values if value and math.isfinite(value)), default=1)
        decimals = max(3 - math.floor(math.log10(largest)), 0)
        if finest and math.isfinite(finest):
            decimals = min(max(decimals, 1 - math.floor(math.log10(finest))), decimals + 3)
        self._decimals = decimals if decimals <= 7 and largest < 1e9 else None

    def __call__(self, value: float | None, signed: bool = False) -> str | None:
        if value is None:
            return None
        sign = "+" if signed and value > 0 else ""
        if self._decimals is None or not math.isfinite(value):
            return sign + plain_number(value)
        return f"{sign}{value:z,.{self._decimals}f}"


def latest(outline: Outline) -> Text:
    """The last value, and which way the curve is going."""
    style = "" if math.isfinite(outline.latest) else "red"
    return Text(f"{plain_number(outline.latest)} {_ARROWS[outline.trend]}", style)


def sparkline(outline: Outline, width: int = SPARK_WIDTH) -> Text:
    count = len(outline.slices)
    shares = (outline.slices[bar * count // width : (bar + 1) * count // width] for bar in range(width))
    # Halved, so that their range cannot overflow.
    means = [sum(part.mean / 2 / len(share) for part in share) for share in shares if share]
    low, high = min(means, default=0), max(means, default=0)
    if high - low <= 1e-6 * abs(high):
        return Text(_BARS[3] * len(means), "cyan")
    return Text("".join(_BARS[round((mean - low) / (high - low) * 7)] for mean in means), "cyan")
