"""Works out the steps of Hugging Face Trainer dicts, which are printed without one.

The evidence, best first: a `trainer_state.json` with the same values, the progress bar where each dict
reached the file on time, the logging interval, that of another job of the chain.
If none settles it, the dicts are only numbered.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import isclose, isnan

from msgspec import Struct

from runstitch.formats.counting import USUAL_INTERVALS
from runstitch.formats.events import RECORD_NUMBER, Progress
from runstitch.formats.trainer_clues import COMPARED_KEYS, Clue, decode_clue
from runstitch.formats.trainer_interval import Schedule, epochs_per_step, first_index

HISTORY_KEYS = (*COMPARED_KEYS, "epoch")
_MAX_ALIGNMENTS = 8
_ENDLESS = 2**53

History = Sequence[tuple[int, dict[str, float]]]
Step = tuple[int, str]


class StepHints(Struct):
    """What is known about the job besides its dicts."""

    resume_step: int | None = None
    total_steps: int | None = None
    logging_steps: int | None = None
    progress: Progress | None = None
    completed: bool = False
    logs_first_step: bool = False
    histories: Sequence[History] = ()
    """The rows of every `trainer_state.json` nearby, whichever run they belong to."""
    siblings: Sequence[History] = ()
    """The rows of other jobs with this one's name and root, whose steps are known."""


def resolve(clues: Sequence[bytes], hints: StepHints) -> list[Step]:
    """The step of each record of one attempt, and how it was found."""
    decoded = [decode_clue(clue) for clue in clues]
    training = [clue for clue in decoded if clue.is_training]
    schedule = _schedule(training, hints)
    steps = _from_bars(training) or _labelled(schedule.steps(hints.logging_steps), "interval")
    steps = steps or _from_steady_bars(training)
    matched = max((_from_history(training, history) for history in hints.histories), key=len, default=[])
    if matched:
        steps = _labelled(matched, "trainer_state") + _after_history(matched, steps, schedule)
    if len(steps) < len(training):
        borrowed = {_from_sibling(schedule, sibling) for sibling in hints.siblings} - {range(0)}
        steps = _labelled(borrowed.pop(), "other job") if len(borrowed) == 1 else []
    if len(steps) < len(training):
        # Counting from the start of the whole training, where epochs tell it, keeps a chain in order.
        first = first_index(training) or 1
        steps = _labelled(range(first, first + len(training)), RECORD_NUMBER)
    return _with_evaluations(decoded, training, steps, schedule.start)


def _schedule(training: list[Clue], hints: StepHints) -> Schedule:
    progress = hints.progress
    bar_start = training[0].bar_start if training else 0
    return Schedule(
        training,
        start=hints.resume_step or bar_start or (progress.start if progress else 0),
        total=hints.total_steps or (progress.total if progress else None),
        reached=progress.step if progress else None,
        completed=hints.completed,
        logs_first_step=hints.logs_first_step,
    )


def _labelled(steps: Sequence[int], source: str) -> list[Step]:
    return [(step, source) for step in steps]


def _bar_beside(clue: Clue) -> int | None:
    """The bar before a dict can be stale, but the one drawn again right after it is not."""
    if clue.bar_after is not None and (clue.was_wiped or clue.bar_after == clue.bar_before):
        return clue.bar_after
    return None


def _from_bars(training: list[Clue]) -> list[Step]:
    """Dicts that arrive in bursts share a bar, or follow redraws that had no dict."""
    if not training or training[0].redraws:
        return []
    steps: list[int] = []
    for clue in training:
        step = _bar_beside(clue)
        if step is None and clue.bar_before is not None and clue.was_wiped:
            # Other output came before the redraw, or the log ends here.
            is_on_beat = len(steps) > 1 and clue.bar_before - steps[-1] == steps[-1] - steps[-2]
            step = clue.bar_before if is_on_beat else None
        if step is None or step <= (steps[-1] if steps else 0):
            return []
        steps.append(step)
    return _labelled(steps, "progress bar")


def _from_steady_bars(training: list[Clue]) -> list[Step]:
    """Bars that were not redrawn can be believed if they stand at every multiple of one interval."""
    bars = [clue.bar_before or 0 for clue in training]
    strides = {later - earlier for earlier, later in pairwise(bars)}
    if len(bars) < 3 or len(strides) > 1 or training[0].redraws:
        return []
    stride = strides.pop()
    return _labelled(bars, "progress bar") if stride > 0 and bars[0] > 0 and bars[0] % stride == 0 else []


def _is_same(clue: Clue, row: dict[str, float]) -> bool:
    if clue.epoch is not None and abs(row.get("epoch", clue.epoch) - clue.epoch) > clue.epoch_error + 0.005:
        return False
    for key, printed in zip(COMPARED_KEYS, clue.values, strict=False):
        exact = row.get(key)
        if printed is None or exact is None:
            if key == "loss":
                return False
        elif isnan(printed) and isnan(exact):
            continue
        elif not isclose(printed, exact, rel_tol=6e-4, abs_tol=6e-5 if key == "loss" else 0):
            return False
    return True


def _from_history(training: list[Clue], history: History) -> list[int]:
    """The steps of the leading dicts that the history holds. A later job may have redone the rest."""
    if not training:
        return []
    rows = [row for row in history if "loss" in row[1]]
    starts = [index for index, (_, row) in enumerate(rows) if _is_same(training[0], row)]
    if len(starts) > _MAX_ALIGNMENTS:
        return []
    alignments = []
    for start in starts:
        steps = []
        for clue, (step, row) in zip(training, rows[start:], strict=False):
            if not _is_same(clue, row):
                break
            steps.append(step)
        # Runs with one seed share their first values, so a short match must not end in a difference.
        if len(steps) >= min(2, len(training), len(rows) - start):
            alignments.append(steps)
    alignments.sort(key=len, reverse=True)
    if not alignments or (len(alignments) > 1 and len(alignments[0]) == len(alignments[1])):
        return []
    return alignments[0] if all(a < b for a, b in pairwise(alignments[0])) else []


def _after_history(matched: list[int], otherwise: list[Step], schedule: Schedule) -> list[Step]:
    """Steps for the dicts that were logged after the last checkpoint."""
    if otherwise and otherwise[len(matched) - 1][0] == matched[-1]:
        return otherwise[len(matched) :]
    before = matched[-2] if len(matched) > 1 else schedule.start
    interval = matched[-1] if before == 1 and matched[-1] > 2 else matched[-1] - before
    if interval <= 0:
        return []
    later = range(1, len(schedule.training) - len(matched) + 1)
    return _labelled([matched[-1] + interval * count for count in later], "interval")


def _from_sibling(schedule: Schedule, sibling: History) -> range:
    """Where one of two jobs resumed, and their dicts are as many epochs apart, they share an interval."""
    training = schedule.training
    rows = [(step, row["epoch"]) for step, row in sibling if "loss" in row and "epoch" in row and step > 1]
    strides = {later - earlier for (earlier, _), (later, _) in pairwise(rows)}
    index = first_index(training)
    if index is None or len(strides) != 1 or (interval := strides.pop()) <= 0:
        return range(0)
    steps = range(index * interval, (index + len(training)) * interval, interval)
    (step, epoch), last = rows[-1], training[-1]
    expected = epoch * steps[-1] / step
    error = last.epoch_error + max(last.epoch_error * steps[-1] / step, 0.001 * expected)
    is_chain = index > 1 or rows[0][0] > interval
    is_alike = abs((last.epoch or 0) - expected) <= error <= 0.05 * expected
    is_in_bounds = schedule.start < steps[0] and steps[-1] <= (schedule.total or _ENDLESS)
    return steps if is_chain and is_alike and is_in_bounds else range(0)


def _with_evaluations(clues: list[Clue], training: list[Clue], steps: list[Step], start: int) -> list[Step]:
    """Place the other dicts between the training dicts around them."""
    slope = epochs_per_step(training, [step for step, _ in steps])
    source = steps[0][1] if steps else RECORD_NUMBER
    previous: Step = (0 if source == RECORD_NUMBER else start, source)
    previous_epoch = None
    placed: list[Step] = []
    estimated: dict[int, range] = {}
    seen = 0
    for clue in clues:
        if clue.is_training:
            previous, previous_epoch = steps[seen], clue.epoch
            seen += 1
            placed.append(previous)
            continue
        room = range(previous[0], max(steps[seen][0], previous[0] + 1) if seen < len(steps) else _ENDLESS)
        bar = _bar_beside(clue)
        is_on_time = not steps or steps[max(seen - 1, 0)][1] in ("progress bar", "trainer_state")
        if is_on_time and bar is not None and bar in room:
            placed.append((bar, "progress bar"))
        elif not steps:
            placed.append((len(placed) + 1, RECORD_NUMBER))
        elif source == RECORD_NUMBER or clue.epoch is None or not (seen or clue.epoch):
            placed.append(previous)
        else:
            estimated[len(placed)] = room
            step = round(clue.epoch / slope) if slope and clue.epoch != previous_epoch else previous[0]
            placed.append((min(max(step, room[0]), room[-1]), "interval"))
    evened = _at_steady_interval([placed[index][0] for index in estimated], list(estimated.values()), start)
    for index, step in zip(estimated, evened, strict=True):
        placed[index] = step, "interval"
    return placed


def _at_steady_interval(estimates: list[int], rooms: list[range], start: int) -> list[int]:
    """Evaluations come at an interval too, which makes up for a coarse `epoch`."""
    if len(estimates) < 2 or len({later - earlier for earlier, later in pairwise(estimates)}) == 1:
        return estimates
    grids = [[(start // each + 1 + i) * each for i in range(len(rooms))] for each in USUAL_INTERVALS]
    fitting = [grid for grid in grids if all(step in room for step, room in zip(grid, rooms, strict=True))]
    return fitting[0] if len(fitting) == 1 else estimates
