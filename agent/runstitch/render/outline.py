"""The outline of a long series: the few of its points that a chart of the whole needs."""

import math

from runstitch.render.series import Floats, Series

LONG_POINTS = 20_000
_MOST_BUCKETS = 625


def bucket_size(points: int) -> int:
    """How many points of a series share a bucket. It changes only when the series doubles."""
    return 1 if points <= LONG_POINTS else 1 << math.ceil(math.log2(points / _MOST_BUCKETS))


def outline(series: Series, bucket: int, step_before: float | None) -> tuple[Floats, ...]:
    """Steps, times and values of the first, last, lowest and highest point of each bucket; and for each

    - the jump from the step before it. Both ends of a bucket's longest jump are kept, so that gaps show.
    - the mean of its bucket if it ends a full one, else NaN. That is `rolling(bucket)` at its step.
    """
    import numpy as np

    if bucket == 1:
        return series.steps, series.times, series.values

    def in_buckets(array: Floats, filler: float) -> Floats:
        return np.append(array, np.full(-len(array) % bucket, filler)).reshape(-1, bucket)

    def places(within: "np.typing.NDArray[np.intp]") -> "np.typing.NDArray[np.intp]":
        return within + bucket * np.arange(len(within))

    is_finite = np.isfinite(series.values)
    finite, values = np.flatnonzero(is_finite), series.values[is_finite]
    jumps = np.diff(series.steps, prepend=series.steps[0] if step_before is None else step_before)
    longest = places(in_buckets(jumps, 0).argmax(axis=1))
    ends = finite[bucket - 1 :: bucket]
    means = np.full(len(jumps), np.nan)
    means[ends] = (values[: len(ends) * bucket] / bucket).reshape(-1, bucket).sum(axis=1)
    others = np.flatnonzero(~is_finite)
    picks = (
        finite[::bucket],
        ends,
        finite[places(in_buckets(values, np.inf).argmin(axis=1))],
        finite[places(in_buckets(values, -np.inf).argmax(axis=1))],
        others[np.unique(others // bucket, return_index=True)[1]],
        longest,
        np.maximum(longest - 1, 0),
        [len(jumps) - 1],
    )
    kept = np.unique(np.concatenate(picks))
    return tuple(array[kept] for array in (series.steps, series.times, series.values, jumps, means))
