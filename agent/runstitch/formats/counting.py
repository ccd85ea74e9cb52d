"""What rows of named numbers mean, in a console log or a file: which field counts, and what is validation.

Names propose, and values decide.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from runstitch.formats import vocabulary as words
from runstitch.formats.vocabulary import STEP, Counter

MAX_STEP = 2**53
USUAL_INTERVALS = (1, 2, 4, 5, 8, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 5000)

Numbers = Mapping[str, float]


def is_step(value: float) -> bool:
    return 0 <= value < MAX_STEP and value == int(value)


def named_counter(rows: Sequence[Numbers]) -> str | None:
    """The likeliest name whose values rise; failing that, the likeliest that holds steps at all."""
    candidates = [
        (counter, key)
        for counter, key in words.counters_among({key for row in rows for key in row})
        if _holds_steps([row[key] for row in rows if key in row], counter)
    ]
    for counter, key in candidates:
        if rises(key, rows) or (counter.is_certain and sum(key in row for row in rows) == 1 < len(rows)):
            return key
    return next((key for counter, key in candidates if counter.is_certain or len(rows) == 1), None)


def rising_field(rows: Sequence[Numbers]) -> str | None:
    """The field that counts although its name does not say so: whole numbers that go up from row to row.

    One that takes even strides comes first, since a running total of tokens rises too.
    """
    strides = {}
    for key in rows[0] if len(rows) > 2 else ():
        values = [row.get(key, -1) for row in rows]
        if all(map(is_step, values)) and values[0] < 1e9 and words.may_count(key):
            strides[key] = {later - earlier for earlier, later in pairwise(values)}
    rising = [key for key in strides if min(strides[key]) > 0]
    return min(rising, key=lambda key: len(strides[key]) > 2, default=None)


def rises(key: str, rows: Sequence[Numbers]) -> bool:
    """Whether a key mostly goes up. It may fall at a restart, or each time that an epoch begins."""
    rows = [row for row in rows if key in row]
    pairs = list(pairwise(rows))
    outer = outer_key(rows[0], key) if rows else None
    within = [(a, b) for a, b in pairs if outer and a.get(outer) == b.get(outer)]
    if any(a[key] != b[key] for a, b in within):
        pairs = within
    ups = sum(a[key] < b[key] for a, b in pairs)
    downs = sum(a[key] > b[key] for a, b in pairs)
    return ups > 0 and ups >= (4 if outer else 2) * downs


def outer_key(keys: Iterable[str], step_key: str) -> str | None:
    """The key that counts epochs or episodes, in each of which `step_key` may start again."""
    if words.unit_of(step_key) != STEP:
        return None
    return next((key for it, key in words.counters_among(keys) if it.unit != STEP and it.is_certain), None)


def _holds_steps(values: Sequence[float], counter: Counter) -> bool:
    whole = sum(map(is_step, values))
    if counter.unit == STEP:
        return whole * 2 >= len(values)
    # Neither a fraction of an epoch nor a date in seconds since "the epoch" is a step.
    return whole > 0 and all(it < 1e9 and (is_step(it) or it < 0) for it in values if it == it)


def unrounded(shown: Sequence[float], precision: float) -> list[range]:
    """Every series of steps at a usual interval that would be printed as `shown`, such as 2K 2K 3K."""
    fitting = []
    for stride in {*USUAL_INTERVALS, int(shown[-1] - shown[0]) // max(len(shown) - 1, 1)} - {0}:
        lowest = max(value - precision / 2 - index * stride for index, value in enumerate(shown))
        highest = min(value + precision / 2 - index * stride for index, value in enumerate(shown))
        starts = range(-int(-lowest // stride) * stride, int(highest) + 1, stride) if stride > 0 else range(0)
        fitting += [range(start, start + len(shown) * stride, stride) for start in starts[:2]]
    return fitting


@lru_cache(maxsize=512)
def split_of_row(keys: tuple[str, ...], label: str = "") -> str:
    """`VALIDATION` or `TEST`, if a row's label or all of its metrics say so and none is of training."""
    if split := words.split_of(label):
        names = {words.plain_name(key) for key in keys}
        # `loss` beside `val_loss` is the training's.
        twins = {name.partition("_")[2] for name in names if words.is_validation_key(name.partition("_")[0])}
        return "" if twins & names or any("train" in name for name in names) else split
    metrics = [key for key in keys if not (words.counter_of(key) or words.is_time_key(key))]
    return words.split_of(metrics[0]) if metrics and all(map(words.is_validation_key, metrics)) else ""


def named_as_test(numbers: dict[str, float]) -> dict[str, float]:
    """Beside a validation, a test needs names of its own, or both would be `val/loss`."""
    return {key if words.is_validation_key(key) else f"test/{key}": value for key, value in numbers.items()}


def is_closing_summary(numbers: Numbers) -> bool:
    """A Trainer's last dict carries the last step, but its loss is the mean of the whole run."""
    return "train_runtime" in numbers and not any(
        key == "loss" or key.startswith(("eval_", "test_")) for key in numbers
    )
