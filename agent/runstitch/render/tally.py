"""What is known of a series without its points. It is added to as the series grows."""

import math

from msgspec import Struct

from runstitch.render.series import Series


class Tally(Struct, frozen=True, omit_defaults=True):
    points: int = 0
    first_step: float | None = None
    last_step: float | None = None
    began: float | None = None
    """The earliest time."""
    low: float | None = None
    high: float | None = None
    last: float | None = None
    """These three are of the finite values."""
    ends_badly: bool = False
    """The very last value is NaN or infinite."""
    nans: int = 0
    infinities: int = 0
    falls: int = 0
    turns: int = 0
    """How often it changes from rising to falling or back. Schedules and counters hardly ever do."""

    def extended(self, series: Series) -> "Tally":
        import numpy as np

        values = series.values
        if not len(values):
            return self
        finite = values[np.isfinite(values)]
        unusual = len(values) - len(finite)
        nans = int(np.isnan(values).sum()) if unusual else 0
        if self.last is not None:
            finite = np.append(self.last, finite)
        later, earlier = finite[1:], finite[:-1]
        is_fall = (later < earlier)[later != earlier]
        ends = [float(finite.min()), float(finite.max())] if len(finite) else []
        ends += [end for end in (self.low, self.high) if end is not None]
        began = float(np.fmin.reduce(series.times)) if self.began is None else self.began
        return Tally(
            points=self.points + len(values),
            first_step=float(series.steps[0]) if self.first_step is None else self.first_step,
            last_step=float(series.steps[-1]),
            began=began if math.isfinite(began) else None,
            low=min(ends, default=None),
            high=max(ends, default=None),
            last=float(finite[-1]) if len(finite) else None,
            ends_badly=not math.isfinite(values[-1]),
            nans=self.nans + nans,
            infinities=self.infinities + unusual - nans,
            falls=self.falls + int(np.count_nonzero(is_fall)),
            turns=self.turns + int(np.count_nonzero(is_fall[1:] != is_fall[:-1])),
        )
