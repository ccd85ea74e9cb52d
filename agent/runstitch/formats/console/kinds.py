"""A kind of line: what its names suggest, and whether its rows so far show a curve."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import inf

from msgspec import Struct

from runstitch.formats import vocabulary as words
from runstitch.formats.console.pairs import UNNAMED, Row
from runstitch.formats.console.syntax import BAR_COUNT
from runstitch.formats.counting import is_step, rising_field, split_of_row
from runstitch.formats.epochs import EpochCounter, Position
from runstitch.formats.vocabulary import EPISODE, STEP

HEADING, NEIGHBOUR, NUMBERED = "^heading", "^neighbour", "^numbered"
"""Where a row with no counter of its own takes its step from."""
RECENT_ROWS = 12
_RISES_NEEDED_WITH_ODD_KEYS = 4


def is_borrowed(key: str) -> bool:
    return key in (HEADING, NEIGHBOUR, NUMBERED)


class Meaning(Struct, frozen=True):
    """What a row's names say, before any value is looked at."""

    name: str
    """The same for rows of one kind."""
    counters: tuple[str, ...]
    """The likeliest first."""
    epoch_key: str | None
    metrics: tuple[str, ...]
    split: str
    is_telling: bool
    """It names something that trainings measure."""
    is_trained: bool
    unmeasured: tuple[str, ...]
    """Numbers that make no curve, even if they are not the counter."""
    epoch_name: str


@lru_cache(maxsize=512)
def meaning_of(keys: tuple[str, ...], with_totals: tuple[str, ...], label: str) -> Meaning:
    named = {key: counter for key in keys if (counter := words.counter_in(key))}
    outer = next((key for key in named if named[key].unit != STEP and not key.endswith("s")), None)
    metrics = tuple(key for key in keys if not (key in named or key in with_totals or key[0] == UNNAMED))
    metrics = tuple(key for key in metrics if not words.is_identifier_key(key))
    results = [key for key in metrics if words.is_result_key(key) and not words.is_schedule_key(key)]
    if not results and words.is_loss_key(label.rpartition(" ")[2]):  # `losses = {'GAN': 3.7}`
        results = [key for key in metrics if not words.is_schedule_key(key)]
    is_trained = any(map(words.is_trained_key, (label, *keys)))

    def rank(key: str) -> int:
        if key[0] == UNNAMED:
            return 4 if outer is None or keys.index(outer) < keys.index(key) else 7
        name = words.plain_name(key)
        if named[key].unit != STEP:
            return 5 if key == outer else 8
        if name.startswith(("global", "num_")) or named[key].rank == 0 or key.endswith("/total_timesteps"):
            return 0
        # `Episode 3: steps=200` counts episodes.
        is_in_episode = outer and named[outer].unit == EPISODE and keys.index(outer) < keys.index(key)
        is_size = name.endswith("s") or is_in_episode
        if is_size and key not in with_totals:
            return 6
        return 1 if name.startswith("train") else 3 if "batch" in name else 2

    # `[3/8] acc=0.5` counts the tasks of an evaluation.
    unnamed = [key for key in keys if key[0] == UNNAMED and (is_trained or outer or key == BAR_COUNT)]
    counters = tuple(sorted([*named, *unnamed], key=lambda key: (rank(key), key != BAR_COUNT)))
    # `val loss` speaks for the whole line, and `val/loss` for itself.
    opening = " ".join(
        [*label.split()[:6], *named, *(it for it in (results or metrics)[:1] if "/" not in it)]
    )
    split = "" if BAR_COUNT in keys else split_of_row(tuple(results) or metrics, opening)
    unit = named[counters[0]].unit if counters and counters[0] in named else STEP
    # With no name for a counter, the first field may be one, and the same in lines of several kinds.
    first = next(iter(results or metrics[not counters :] or metrics), "")
    name = f"{unit * bool(counters)}|{split}|{BAR_COUNT in keys:d}|{first[:40]}"
    unmeasured = tuple(key for key in keys if key not in metrics and (key not in named or key in with_totals))
    is_spelled_as_logged = outer is None or ("/" in outer or "_" in outer)
    epoch_name = outer or "" if is_spelled_as_logged else named[outer or ""].unit
    return Meaning(name, counters, outer, metrics, split, bool(results), is_trained, unmeasured, epoch_name)


class Seen(Struct, array_like=True):
    """A row, and where the lines around it stood."""

    row: Row
    heading: Position | None = None
    neighbour: Position | None = None
    estimated_time: float | None = None

    @property
    def meaning(self) -> Meaning:
        return meaning_of(tuple(self.row.numbers), tuple(self.row.totals), self.row.label)

    def position(self, key: str, meaning: Meaning) -> Position | None:
        """Where the row stands, if `key` is its counter."""
        if is_borrowed(key):
            return self.heading if key == HEADING else self.neighbour if key == NEIGHBOUR else Position(0)
        numbers, totals = self.row.numbers, self.row.totals
        if not is_step(count := numbers.get(key, -1)):
            return None
        unit, is_batch, is_update = _counted_by(key)
        position = Position(int(count), None, totals.get(key) or None, unit)
        if unit == STEP:
            position.goes_in_laps = is_batch or (is_update and (position.total or 0) <= 20)
            if (outer := meaning.epoch_key) and is_step(numbers[outer]):
                position.epoch, position.names_last_epoch = int(numbers[outer]), outer in totals
                position.is_within_epoch = is_batch or key[0] == UNNAMED
            elif self.heading and self.heading.unit == words.EPOCH:
                position.epoch, position.names_last_epoch = self.heading.count, bool(self.heading.total)
                position.is_within_epoch = position.goes_in_laps
        return position


@lru_cache(maxsize=256)
def _counted_by(key: str) -> tuple[str, bool, bool]:
    counter, name = words.counter_in(key), key.lower()
    return counter.unit if counter else STEP, "batch" in name or key == BAR_COUNT, name.startswith("update")


class Kind(Struct, omit_defaults=True):
    first_line: int
    waiting: list[Seen] = []
    key: str | None = None
    """The field that counts. None until the kind is believed."""
    counter: str = ""
    last: Position | None = None
    label: str = ""
    is_ahead: bool = False
    """Its step is printed after it."""
    logged_before: int = 0
    """How many steps the main loop had logged when the first waiting row came."""
    unread: int = 0
    dropped: int = 0
    """Rows of results that could not wait any longer."""
    sample: str = ""
    first_sum: float | None = None
    varies: bool = False
    epochs: EpochCounter | None = None
    """For a kind on a counter of its own."""
    slashed: str = ""
    """The key whose `4/200` is epoch 4 and step 200."""

    @property
    def worth(self) -> tuple[bool, int]:
        """When there are too many kinds, the least worth is forgotten."""
        return self.key is not None, self.unread

    def believe(self, key: str, counter: str) -> None:
        self.key, self.counter, self.unread = key, counter, self.dropped

    def part_epoch_from_step(self, row: Row, meaning: Meaning) -> bool:
        """A total that rises while its count stands still is the step, and that count the epoch."""
        rows = [row]
        if not self.slashed and self.waiting and meaning.counters and not meaning.epoch_key:
            key, last = meaning.counters[0], self.waiting[-1].row
            if last.numbers.get(key) == row.numbers[key] and row.totals.get(key, 0) > last.totals.get(
                key, inf
            ):
                self.slashed, rows = key, [row, *(each.row for each in self.waiting)]
        rows = [each for each in rows if self.slashed in each.totals]
        for each in rows:
            step = {self.slashed: each.totals.pop(self.slashed)}
            each.numbers = {words.EPOCH: each.numbers[self.slashed]} | each.numbers | step
        return bool(rows)

    def is_news(self, meaning: Meaning) -> bool:
        """Whether the last row could change the verdict on a long wait."""
        before, last = self.waiting[-2:]
        moved = any(before.row.numbers.get(key) != last.row.numbers[key] for key in meaning.counters)
        return moved or len(self.waiting) % RECENT_ROWS == 0

    def find_counter(self, meaning: Meaning) -> str | None:
        """The first candidate whose values rise in the waiting rows, once there are enough of them."""
        rows, heading = self.waiting, self.waiting[-1].heading
        around = [HEADING, NEIGHBOUR] if self.varies and (meaning.is_telling or not meaning.counters) else []
        is_block_of_step = rows[-1].row.last_line > rows[-1].row.line and heading and heading.unit == STEP
        candidates = [HEADING] if is_block_of_step else []
        for key in (*candidates, *meaning.counters, *(around if not meaning.counters else ())):
            if self._rises(key, meaning, strictly=True):
                return key
        has_steps = any(key[0] != UNNAMED and _counted_by(key)[0] == STEP for key in meaning.counters)
        if not has_steps and self.varies and (key := rising_field([each.row.numbers for each in rows])):
            values = [each.row.numbers[key] for each in rows]
            is_even = len({later - earlier for earlier, later in pairwise(values)}) <= 2
            is_plain = is_even and rows[-1].row.is_terse and key == next(iter(rows[-1].row.numbers))
            is_enough = len(rows) > (2 if meaning.is_telling and is_even else _RISES_NEEDED_WITH_ODD_KEYS)
            is_named = key[0] != UNNAMED or key not in rows[-1].row.totals
            if (
                is_enough
                and is_named
                and (meaning.is_telling or is_plain)
                and (key[0] == UNNAMED or not meaning.split)
            ):
                return key
        for key in meaning.counters:
            if self._rises(key, meaning, strictly=False):
                return key
        is_sure = any((counter := words.counter_in(key)) and counter.is_certain for key in meaning.counters)
        return next((key for key in around if not is_sure and self._rises(key, meaning, strictly=True)), None)

    def positions(self, key: str) -> list[Position]:
        return [position for each in self.waiting if (position := each.position(key, each.meaning))]

    def _rises(self, key: str, meaning: Meaning, *, strictly: bool) -> bool:
        recent = self.waiting[-RECENT_ROWS:]
        positions = [position for each in recent if (position := each.position(key, each.meaning))]
        if len(positions) < len(recent) - 1:
            return False
        pairs = [(a.order, b.order) for a, b in pairwise(positions) if not _is_new_lap(a, b)]
        ups = sum(a < b for a, b in pairs)
        if any(a > b for a, b in pairs) or (strictly and ups < len(pairs)):
            return False
        if key[0] == UNNAMED and len({it.total for it in positions if it.count == it.total}) > 1:
            return False  # `3/3 trials` is a tally.
        is_last_batch = all(it.epoch and it.count == (it.total or positions[0].count) for it in positions[1:])
        if meaning.split and len(positions) > 1 and is_last_batch:
            return False  # The last batch of each validation: its epoch is what counts.
        return ups >= self._rises_needed(positions, meaning, key)

    def _rises_needed(self, positions: Sequence[Position], meaning: Meaning, key: str) -> float:
        row = self.waiting[-1].row
        if meaning.is_telling:
            return 1
        if not row.is_terse or key == NEIGHBOUR or (key[0] == UNNAMED and not meaning.is_trained):
            return inf
        strides = {later.count - earlier.count for earlier, later in pairwise(positions)}
        is_steady = len(strides) == 1 and positions[0].unit == STEP
        return 2 if is_steady and any(it % 1 for it in row.numbers.values()) else _RISES_NEEDED_WITH_ODD_KEYS


def _is_new_lap(last: Position, new: Position) -> bool:
    return new.goes_in_laps and new.epoch is None and new.count < last.count
