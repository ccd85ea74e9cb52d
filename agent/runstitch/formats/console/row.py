"""A row: the numbers of one line or block, whatever its syntax, and what their names say."""

from functools import cached_property, lru_cache

from msgspec import Struct
from msgspec.structs import replace

from runstitch.formats import vocabulary as words
from runstitch.formats.counting import is_step, split_of_row
from runstitch.formats.epochs import Position
from runstitch.formats.vocabulary import EPISODE, EPOCH, STEP

UNNAMED = "#"
"""Starts the key of a count that has no name, such as `[10/500]`."""
BAR_COUNT = UNNAMED + "bar"
BORROWED = HEADING, NEIGHBOUR, NUMBERED = "^heading", "^neighbour", "^numbered"
"""The keys of counters that are not in the row itself."""
_MEMORY = frozenset({"mem", "max mem"})
_SIZE = 6
"""The rank of a counter that as often holds a size."""


class Meaning(Struct, frozen=True):
    """What a row's names say, before any value is looked at."""

    kind: str
    counters: tuple[str, ...]
    """The likeliest first."""
    epoch_key: str
    metrics: tuple[str, ...]
    recorded: tuple[str, ...]
    """The metrics, and the counters that have no total."""
    split: str
    names_results: bool
    names_training: bool

    @property
    def may_be_settings(self) -> bool:
        """As `batch=16 dim=384` is, although it has a counter's name."""
        return bool(self.counters) and not self.names_results


class Row(Struct, array_like=True, dict=True):
    numbers: dict[str, float]
    label: str = ""
    """The words that name no number."""
    totals: dict[str, int] = {}
    """The 500 of `step 10/500`."""
    is_terse: bool = True
    """It is so plainly a list of names and numbers that none of them needs to be a known result."""
    is_cut: bool = False
    is_redrawn: bool = False
    is_indented: bool = False
    time_units: dict[str, str] = {}
    rounded_to: dict[str, float] = {}
    """The 1000 of `step 20K`."""
    line: int = 0
    last_line: int = 0
    time: float | None = None
    estimated_time: float | None = None
    heading: Position | None = None
    neighbour: Position | None = None

    @cached_property
    def meaning(self) -> Meaning:
        return _meaning_of(tuple(self.numbers), tuple(self.totals), tuple(self.time_units), self.label)

    @property
    def is_bar(self) -> bool:
        return BAR_COUNT in self.numbers

    @property
    def wording(self) -> str:
        """What tells it from other rows of its kind."""
        return self.label or " ".join(self.numbers)

    def position(self, key: str | None = None) -> Position | None:
        """Where the row stands, if `key` is its counter. By default the likeliest is."""
        key = key or next(iter(self.meaning.counters), "")
        if key in BORROWED:
            return self.heading if key == HEADING else self.neighbour if key == NEIGHBOUR else Position(0)
        if not is_step(count := self.numbers.get(key, -1)):
            return None
        position = Position(int(count), None, self.totals.get(key) or None, words.unit_of(key))
        if position.unit == STEP:
            is_batch = key == BAR_COUNT or "batch" in key.lower()
            is_minibatch = key.lower().startswith("update") and (position.total or 0) <= 20
            position.goes_in_laps = is_batch or is_minibatch
            if (outer := self.meaning.epoch_key) and is_step(self.numbers[outer]):
                position.epoch, position.epochs = int(self.numbers[outer]), self.totals.get(outer)
                # Lightning's bar, and the `[7/300][0/1251] … mem 9269` of Swin and DINO.
                is_lightnings = key == BAR_COUNT and ("v_num" in self.numbers or "v_num" in self.label)
                is_swins = key[0] == UNNAMED and count == 0 and not _MEMORY.isdisjoint(self.numbers)
                position.is_from_zero = is_lightnings or (is_swins and position.epoch > 1)
                position.is_within_epoch = is_batch or key[0] == UNNAMED
            elif self.heading and self.heading.unit == EPOCH:
                position.epoch, position.epochs = self.heading.count, self.heading.total
                position.is_within_epoch = position.goes_in_laps
            elif self.heading and self.heading.is_within_epoch and position.goes_in_laps:
                position = replace(self.heading, count=position.count, total=position.total)
        return position

    def prefixed(self, prefix: str) -> "Row":
        names = [f"{prefix}/{key}" if key in self.meaning.metrics else key for key in self.numbers]
        return replace(self, numbers=dict(zip(names, self.numbers.values(), strict=True)))


@lru_cache(maxsize=512)
def _meaning_of(
    keys: tuple[str, ...], with_totals: tuple[str, ...], durations: tuple[str, ...], label: str
) -> Meaning:
    named = {key: counter for key in keys if (counter := words.counter_in(key))}
    outer = next((key for key in named if named[key].unit != STEP and not key.endswith("s")), "")
    plain = [key for key in keys if key not in with_totals and key[0] != UNNAMED]
    recorded = tuple(key for key in plain if key != outer and not words.is_identifier_key(key))
    metrics = tuple(key for key in recorded if key not in named)
    durations += tuple(key for key in metrics if key.endswith(" took"))
    measured = tuple(key for key in metrics if not (words.is_schedule_key(key) or key in durations))
    results = tuple(filter(words.is_result_key, measured))
    if not results and words.is_loss_key(label.rpartition(" ")[2]):  # `losses = {'GAN': 3.7}`
        results = measured
    names_training = any(map(words.is_trained_key, (label, *keys)))

    def rank(key: str) -> int:
        is_inner = bool(outer) and keys.index(outer) < keys.index(key)
        if key[0] == UNNAMED:
            return 4 if is_inner or not outer else 7
        if named[key].unit != STEP:
            return 5 if key == outer else 8
        name = words.plain_name(key)
        if name.startswith(("global", "num_")) or named[key].rank == 0 or key.endswith("/total_timesteps"):
            return 0
        is_size = name.endswith("s") or (is_inner and named[outer].unit == EPISODE)  # `Episode 3: step=200`
        if is_size and key not in with_totals:
            return _SIZE
        return 1 if name.startswith("train") else 3 if "batch" in name else 2

    # `[3/8] acc=0.5` counts the tasks of an evaluation.
    unnamed = [key for key in keys if key[0] == UNNAMED and (names_training or outer or key == BAR_COUNT)]
    counters = tuple(sorted([*named, *unnamed], key=lambda key: (rank(key), key != BAR_COUNT)))
    # `val loss` speaks for the whole line, and `val/loss` for itself.
    opening = [*label.split()[:6], *named, *(key for key in (results or metrics)[:1] if "/" not in key)]
    split = "" if BAR_COUNT in keys else split_of_row(results or metrics, " ".join(opening))
    # What a validation measures is a result, whatever it is called. Its batches and its chatter are none.
    is_brief = len(label.split()) <= 3 and not any(map(words.says_other_work, keys))
    if split and not results and is_brief and set(with_totals) <= {outer}:
        results = tuple(key for key in measured if not words.is_amount_key(key))
    # With no name for a counter, the first field may be one, and the same in lines of several kinds.
    first = next(iter(results or metrics[not counters :] or metrics), "")
    counted = f"{words.unit_of(counters[0])} {rank(counters[0]) == _SIZE:d}" if counters else ""
    kind = f"{counted}|{split}|{BAR_COUNT in keys:d}|{first[:40]}"
    return Meaning(kind, counters, outer, metrics, recorded, split, bool(results), names_training)
