"""Works out the steps of Hugging Face Trainer dicts, which are printed without one.

The evidence, best first: a `trainer_state.json` with the same values, the progress bar where each dict
reached the file on time, the logging interval, that of another job of the chain.
If none settles it, the dicts are only numbered.
"""

from collections.abc import Iterable, Sequence
from itertools import count, pairwise, takewhile
from math import inf, isclose, isnan

import msgspec

from runstitch.formats.counting import MAX_STEP, USUAL_INTERVALS
from runstitch.formats.events import RECORD_NUMBER
from runstitch.formats.trainer_clues import COMPARED_KEYS, Clue, History, StepHints
from runstitch.formats.trainer_interval import Search, epochs_per_step, first_place

HISTORY_KEYS = (*COMPARED_KEYS, "epoch")
_MAX_ALIGNMENTS = 8
_decode = msgspec.msgpack.Decoder(Clue).decode

Step = tuple[int, str]


def resolve(encoded: Sequence[bytes], hints: StepHints) -> list[Step]:
    """The step of each record of one attempt, and how it was found."""
    clues, bar = [*map(_decode, encoded)], hints.progress
    dicts = [clue for clue in clues if clue.is_training]
    start = hints.resume_step or (dicts[0].bar_start if dicts else 0) or (bar.start if bar else 0)
    total = hints.total_steps or (bar.total if bar else None)
    if bar and 2 * bar.step < len(dicts):  # W&B's `output.log` may keep only the bar's first drawing.
        hints = msgspec.structs.replace(hints, progress=None)
    search = Search(dicts, hints, start, total)
    return _with_evaluations(clues, dicts, _training_steps(search) if dicts else [], start)


def _training_steps(search: Search) -> list[Step]:
    dicts, hints = search.dicts, search.hints
    steps = (
        _labelled(_from_redrawn_bars(dicts), "progress bar")
        or _labelled(search.steps(), "interval")
        or _labelled(_from_steady_bars(dicts), "progress bar")
    )
    if matched := max((_from_history(dicts, history) for history in hints.histories), key=len, default=[]):
        steps = _labelled(matched, "trainer_state") + _after_history(matched, steps, search)
    if len(steps) == len(dicts):
        return steps
    first = first_place(dicts)
    borrowed = {_from_sibling(search, first, sibling) for sibling in hints.siblings if first} - {range(0)}
    if len(borrowed) == 1:
        return _labelled(borrowed.pop(), "other job")
    # Counting from the start of the whole training, where epochs tell it, keeps a chain in order.
    return _labelled(range(first or 1, (first or 1) + len(dicts)), RECORD_NUMBER)


def _labelled(steps: Iterable[int], source: str) -> list[Step]:
    return [(step, source) for step in steps]


def _strides(steps: Iterable[int]) -> set[int]:
    return {later - earlier for earlier, later in pairwise(steps)}


def _bar_beside(clue: Clue) -> int | None:
    """The bar before a dict can be stale, but the one drawn again right after it is not."""
    return clue.bar_after if clue.was_wiped or clue.bar_after == clue.bar_before else None


def _from_redrawn_bars(dicts: Sequence[Clue]) -> list[int]:
    """Dicts that arrive in bursts share a bar, or follow redraws that had no dict."""
    steps: list[int] = []
    for clue in dicts:
        step = _bar_beside(clue)
        # Other output may come before the redraw, or the log may end.
        if step is None and clue.was_wiped and steps[1:] and clue.bar_before == 2 * steps[-1] - steps[-2]:
            step = clue.bar_before
        if step is None or step <= (steps[-1] if steps else 0) or clue.redraws:
            return []
        steps.append(step)
    return steps


def _from_steady_bars(dicts: Sequence[Clue]) -> list[int]:
    """Bars that were not redrawn can be believed if they stand at every multiple of one interval."""
    bars = [clue.bar_before or 0 for clue in dicts]
    is_steady = len(bars) > 2 and len(_strides(bars)) == 1 and 0 < bars[0] < bars[1]
    return bars if is_steady and bars[0] % (bars[1] - bars[0]) == 0 and not dicts[0].redraws else []


def _is_same(clue: Clue, row: dict[str, float]) -> bool:
    if clue.epoch is not None and abs(row.get("epoch", clue.epoch) - clue.epoch) > clue.epoch_error + 0.005:
        return False
    return clue.values[0] is not None and all(
        isclose(printed, row[key], rel_tol=6e-4, abs_tol=6e-5 if key == "loss" else 0)
        or (isnan(printed) and isnan(row[key]))
        for key, printed in zip(COMPARED_KEYS, clue.values, strict=False)
        if printed is not None and key in row
    )


def _from_history(dicts: Sequence[Clue], history: History) -> list[int]:
    """The steps of the leading dicts that the history holds. A later job may have redone the rest."""
    rows = [row for row in history if "loss" in row[1]]
    starts = [index for index, (_, row) in enumerate(rows) if _is_same(dicts[0], row)]
    alignments = []
    for start in starts if len(starts) <= _MAX_ALIGNMENTS else ():
        pairs = takewhile(lambda pair: _is_same(pair[0], pair[1][1]), zip(dicts, rows[start:], strict=False))
        steps = [step for _, (step, _) in pairs]
        # Runs with one seed share their first values, so a short match must not end in a difference.
        if len(steps) >= min(2, len(dicts), len(rows) - start):
            alignments.append(steps)
    best = max(alignments, key=len, default=[])
    is_alone = sum(len(steps) == len(best) for steps in alignments) == 1
    return best if is_alone and all(stride > 0 for stride in _strides(best)) else []


def _after_history(matched: list[int], otherwise: list[Step], search: Search) -> list[Step]:
    """Steps for the dicts that were logged after the last checkpoint."""
    if otherwise and otherwise[len(matched) - 1][0] == matched[-1]:
        return otherwise[len(matched) :]
    before = matched[-2] if len(matched) > 1 else search.start
    interval = matched[-1] if before == 1 and matched[-1] > 2 else matched[-1] - before
    later = range(1, len(search.dicts) - len(matched) + 1)
    return _labelled((matched[-1] + interval * each for each in later if interval > 0), "interval")


def _from_sibling(search: Search, first: int, sibling: History) -> range:
    """Where one of two jobs resumed, and their dicts are as many epochs apart, they share an interval."""
    rows = [(step, row["epoch"]) for step, row in sibling if "loss" in row and "epoch" in row and step > 1]
    strides = _strides(step for step, _ in rows)
    if len(strides) != 1 or (interval := strides.pop()) <= 0:
        return range(0)
    steps = range(first * interval, (first + len(search.dicts)) * interval, interval)
    (step, epoch), last = rows[-1], search.dicts[-1]
    expected = epoch * steps[-1] / step
    error = last.epoch_error + max(last.epoch_error * steps[-1] / step, 0.001 * expected)
    is_chain = first > 1 or rows[0][0] > interval
    is_alike = abs((last.epoch or 0) - expected) <= error <= 0.05 * expected
    is_in_bounds = search.start < steps[0] and steps[-1] <= (search.total or inf)
    return steps if is_chain and is_alike and is_in_bounds else range(0)


def _with_evaluations(clues: list[Clue], dicts: list[Clue], steps: list[Step], start: int) -> list[Step]:
    """Place the other dicts between the training dicts around them."""
    slopes = (epochs_per_step(dicts, (step for step, _ in steps), slack) for slack in (0, 1))
    slope = next(((least + most) / 2 for least, most in slopes if 1e-12 < least <= most < inf), None)
    source = steps[0][1] if steps else RECORD_NUMBER
    previous, previous_epoch, seen = (0 if source == RECORD_NUMBER else start, source), None, 0
    placed: list[Step] = []
    rooms: dict[int, range] = {}
    for clue in clues:
        if clue.is_training:
            previous, previous_epoch, seen = steps[seen], clue.epoch, seen + 1
            placed.append(previous)
            continue
        room = range(previous[0], max(steps[seen][0], previous[0] + 1) if seen < len(steps) else MAX_STEP)
        bar, is_on_time = _bar_beside(clue), not steps or previous[1] in ("progress bar", "trainer_state")
        if is_on_time and bar is not None and bar in room:
            placed.append((bar, "progress bar"))
        elif not steps:
            placed.append((len(placed) + 1, RECORD_NUMBER))
        elif source == RECORD_NUMBER or clue.epoch is None or not (seen or clue.epoch):
            placed.append(previous)
        else:
            rooms[len(placed)] = room
            step = round(clue.epoch / slope) if slope and clue.epoch != previous_epoch else previous[0]
            placed.append((min(max(step, room[0]), room[-1]), "interval"))
    # Evaluations come at an interval too, which makes up for a coarse `epoch`.
    if len(_strides(placed[index][0] for index in rooms)) > 1:
        grids = [dict(zip(rooms, count(start - start % each + each, each))) for each in USUAL_INTERVALS]
        fitting = [grid for grid in grids if all(step in rooms[index] for index, step in grid.items())]
        for index, step in fitting[0].items() if len(fitting) == 1 else ():
            placed[index] = step, "interval"
    return placed
