"""How much a series is smoothed, on pages and in figures alike."""

import math
import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from runstitch.config.schema import Config, Smoothing
from runstitch.errors import UserError
from runstitch.render.layout import Placed


class Smoother(Struct, frozen=True, array_like=True):
    kind: Literal["ema", "mean"]
    strength: float
    """The weight of `ema`, or the window of `rolling`."""

    @property
    def is_off(self) -> bool:
        return self.strength == (0 if self.kind == "ema" else 1)


def fitted(series: Placed) -> Smoother:
    """A window of about the square root of half its length. Schedules and counters are left as they are."""
    if series.tally.turns <= 2:
        return Smoother("ema", 0)
    if series.bucket > 1:
        return Smoother("mean", series.bucket)
    window = max(1, math.isqrt(series.tally.points // 2))
    return Smoother("ema", round((window - 1) / (window + 1), 2))


def configured(config: Config) -> Smoother | None:
    default, chosen = Smoothing(), config.smoothing
    if chosen.ema != default.ema:
        return Smoother("ema", chosen.ema)
    return Smoother("mean", chosen.window) if chosen.window != default.window else None


def described(smoothers: Iterable[Smoother]) -> list[str]:
    used = {one for one in smoothers if not one.is_off}
    remarks = []
    for kind, name in (("ema", "EMA"), ("mean", "mean of")):
        if strengths := sorted(one.strength for one in used if one.kind == kind):
            ends = dict.fromkeys((strengths[0], strengths[-1]))
            remarks.append(f"{name} {' to '.join(f'{end:,.9g}' for end in ends)}")
    return remarks


def parse_smoother(text: str) -> Smoother:
    if text == "none":
        return Smoother("ema", 0)
    if match := re.fullmatch(r"ema:(0|0?\.[0-9]{1,9})|mean:([1-9][0-9]{0,8})", text):
        return Smoother("ema", float(match[1])) if match[1] else Smoother("mean", int(match[2]))
    raise UserError(
        f"{text!r} is no smoothing; give ema:WEIGHT (from 0 to below 1), mean:POINTS or none, as in ema:0.9."
    )
