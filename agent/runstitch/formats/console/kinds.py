"""A kind of line: its rows that wait to be believed, and which of their fields is seen to count."""

from collections.abc import Iterable
from itertools import pairwise
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from runstitch.formats import vocabulary as words
from runstitch.formats.console.line import Line
from runstitch.formats.console.row import HEADING, NEIGHBOUR, UNNAMED, Row
from runstitch.formats.counting import is_step, rising_field, unrounded
from runstitch.formats.epochs import EpochCounter, Position
from runstitch.formats.masking import excerpt
from runstitch.formats.vocabulary import EPOCH, STEP

RECENT_ROWS = 12
_RISES_WITHOUT_RESULTS = 4
_RISES_WITHIN_A_STEP = 8


def once_an_epoch(positions: list[Position]) -> bool:
    """Whether each row has an epoch to itself, so that any count beside it seems to go on."""
    return len({it.epoch for it in positions if it.epoch is not None and not it.total}) == len(positions)


class Kind(Struct, omit_defaults=True):
    waiting: list[Row] = []
    logged_before: int = 0
    """How many steps the main loop had logged when the first waiting row came."""
    key: str = ""
    """The field that counts, once the kind is believed."""
    counter: str = ""
    last: Position | None = None
    epochs: EpochCounter | None = None
    """For a kind on a counter of its own."""
    label: str = ""
    line: int = 0
    is_ahead: bool = False
    """Its step is printed after it."""
    slashed: str = ""
    """The key whose `4/200` is epoch 4 and step 200."""
    unread: int = 0
    dropped: int = 0
    """Rows of results that could not wait any longer."""
    sample: tuple[int, str] = (0, "")
    names_results: bool = False
    first_sum: float | None = None
    varies: bool = False

    def count_unread(self, row: Row, line: Line, *, names_results: bool) -> None:
        total = sum(abs(value) for key, value in row.numbers.items() if value % 1 or words.is_result_key(key))
        self.first_sum = total if self.first_sum is None else self.first_sum
        self.varies |= total != self.first_sum
        self.unread, self.names_results = self.unread + 1, names_results
        if self.unread == 2 or (self.unread == 1 and names_results):
            key = next(filter(words.is_result_key, row.numbers), next(iter(row.numbers)))
            is_at_hand = row.line == line.number == row.last_line
            self.sample = row.line, excerpt(line.text if is_at_hand else f"{key}: {row.numbers[key]:g}")

    def positions(self, key: str) -> list[Position]:
        return [position for row in self.waiting if (position := row.position(key))]

    def part_epoch_from_step(self, row: Row) -> Row:
        """A total that rises while its count stands still is the step, and that count the epoch."""
        if self.waiting and row.meaning.counters and not (self.slashed or row.meaning.epoch_key):
            key, last = row.meaning.counters[0], self.waiting[-1]
            stands_still = last.numbers.get(key) == row.numbers[key]
            if stands_still and row.totals.get(key, 0) > last.totals.get(key, inf):
                self.slashed = key
                self.waiting = [self.part_epoch_from_step(each) for each in self.waiting]
        if (key := self.slashed) not in row.totals:
            return row
        return replace(row, numbers={EPOCH: row.numbers[key], **row.numbers, key: row.totals.pop(key)})

    def make_counts_exact(self, key: str, resume_step: int | None) -> bool:
        """Restore `20K 20K 21K`, if only one usual interval would print so. False if several would."""
        precision = self.waiting[:2][-1].rounded_to.get(key)
        if not precision or key[0] == UNNAMED:
            return True
        shown = [row.numbers.get(key, -1) for row in self.waiting]
        fitting = unrounded(shown, precision) if all(map(is_step, shown)) else []
        fitting = [steps for steps in fitting if steps.start - steps.step == resume_step] or fitting
        if len(fitting) == 1:
            for row, step in zip(self.waiting, fitting[0], strict=True):
                row.numbers[key], row.rounded_to = step, {}
        return len(fitting) < 2

    def find_counter(self) -> str | None:
        """The likeliest field or nearby line that rises in the waiting rows, once these are enough."""
        row = self.waiting[-1]
        counters = row.meaning.counters
        is_block_of_step = row.last_line > row.line and row.heading and row.heading.unit == STEP
        has_sure_counter = any(it and it.is_certain for it in map(words.counter_in, counters))
        may_borrow = self.varies and not has_sure_counter and (row.meaning.names_results or not counters)
        around = (HEADING, NEIGHBOUR) if may_borrow else ()
        return (
            self._first_rising((HEADING,) * bool(is_block_of_step) + (counters or around))
            or self._counter_of_any_name()
            or self._first_rising(counters, may_repeat=True)
            or self._first_rising(around)
        )

    def _first_rising(self, keys: Iterable[str], *, may_repeat: bool = False) -> str | None:
        recent = self.waiting[-RECENT_ROWS:]
        for key in keys:
            positions = [position for row in recent if (position := row.position(key))]
            moves = [(a.order, b.order) for a, b in pairwise(positions) if not b.starts_lap_after(a)]
            goes_on = all(a < b or (may_repeat and a == b) for a, b in moves)
            is_usable = goes_on and len(positions) >= max(len(recent) - 1, 2)
            if is_usable and sum(a < b for a, b in moves) >= self._rises_needed(key, positions):
                return key
        return None

    def _rises_needed(self, key: str, positions: list[Position]) -> float:
        row = self.waiting[-1]
        meaning, first = row.meaning, positions[0]
        if (
            key[0] == UNNAMED
            and len({it.total for it in positions if it.count == it.total and it.epoch is None}) > 1
        ):
            return inf  # `3/3 trials` is a tally.
        if meaning.split and all(it.epoch and it.count == (it.total or first.count) for it in positions[1:]):
            return inf  # The last batch of each validation: its epoch is what counts.
        if len(positions) > 2 and once_an_epoch(positions):
            moves = [b.count - a.count for a, b in pairwise(positions)]
            if min(moves) < 0 < max(moves) or not any(it.count for it in positions):
                return inf  # An episode's length, or each epoch's first batch: the epoch is what counts.
        is_second = first.unit == STEP and key in meaning.counters[1:]
        if is_second and row.totals.get(meaning.counters[0], 0) > (first.total or RECENT_ROWS):
            return _RISES_WITHIN_A_STEP  # `Step 5/90 | example step 1`: the second may start again.
        if meaning.names_results:
            # `52 episodes` may be a size that has risen by chance.
            may_be_size = meaning.counters == (key,) and key.lower().endswith("s") and not first.total
            return 3 if may_be_size and first.count not in (0, 1, positions[1].count / 2) else 1
        if not row.is_terse or key == NEIGHBOUR or (key[0] == UNNAMED and not meaning.names_training):
            return inf
        is_steady = first.unit == STEP and len({b.count - a.count for a, b in pairwise(positions)}) == 1
        return 2 if is_steady and any(it % 1 for it in row.numbers.values()) else _RISES_WITHOUT_RESULTS

    def _counter_of_any_name(self) -> str | None:
        rows, row = self.waiting, self.waiting[-1]
        meaning = row.meaning
        if not self.varies or any(
            key[0] != UNNAMED and words.unit_of(key) == STEP for key in meaning.counters
        ):
            return None
        key = rising_field([each.numbers for each in rows])
        # With a total and no name it counts other work, and in a validation a named one is a size.
        if key is None or (key in row.totals if key[0] == UNNAMED else meaning.split):
            return None
        strides = {b.numbers[key] - a.numbers[key] for a, b in pairwise(rows)}
        if key[0] == UNNAMED and strides == {1} and not (meaning.names_training or meaning.split):
            return None  # A numbered list, such as each class's score.
        is_even = max(strides) - min(strides) <= 1 or len(strides) <= 2 < len(rows) - 1
        is_long = len(rows) > _RISES_WITHOUT_RESULTS
        if meaning.names_results:
            return key if is_even or is_long else None
        return key if is_even and is_long and row.is_terse and key == next(iter(row.numbers)) else None
