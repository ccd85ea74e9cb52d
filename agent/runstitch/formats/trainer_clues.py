"""What is known about the steps of a Trainer's dicts: from each dict, and from the rest of the job."""

import re
from collections.abc import Sequence
from math import floor, isfinite, log10

from msgspec import Struct

from runstitch.formats.events import Progress

COMPARED_KEYS = ("loss", "grad_norm", "learning_rate", "reward")
_FIGURE = re.compile(r"'(\w+)': '?(\d+(?:\.\d+)?(?:e[-+]\d+)?)'?[,}]")

History = Sequence[tuple[int, dict[str, float]]]


class Clue(Struct, array_like=True):
    """A dict and the bars around it. Stored for ever, by position: add fields only at the end."""

    is_training: bool = True
    epoch: float | None = None
    epoch_error: float = 0.005
    """How far rounding may have moved `epoch`."""
    values: list[float | None] = []
    """Those of `COMPARED_KEYS`."""
    length: int = 0
    bar_before: int | None = None
    bar_after: int | None = None
    """Set only if the bar is the very next thing in the log."""
    bar_start: int = 0
    was_wiped: bool = False
    """The bar was wiped to make room for a dict, and has not been drawn since."""
    redraws: list[int] = []
    """On the first training dict: the steps at which dicts had been logged before it got to the file."""
    steps_per_epoch: int | None = None
    """On the first training dict, if the training opened with figures that tell it."""

    @classmethod
    def of(cls, metrics: dict[str, float], text: str, *, is_training: bool) -> "Clue":
        clue = cls(is_training, length=len(text))
        if is_training:
            clue.values = [metrics.get(key) for key in COMPARED_KEYS]
        epoch = metrics.get("epoch")
        if epoch is not None and isfinite(epoch) and 0 <= epoch < 1e9:
            clue.epoch = epoch
            # Version 5 prints four significant digits, in quotes; version 4 two decimals, or all.
            if "'epoch': '" in text:
                clue.epoch_error = 0.5 * 10 ** (floor(log10(epoch)) - 3) if epoch else 0.0
            elif round(epoch, 2) != epoch:
                clue.epoch_error = 0.5e-4 if round(epoch, 4) == epoch else 1e-9
        return clue


class StepHints(Struct):
    """What is known about the job besides its dicts."""

    resume_step: int | None = None
    total_steps: int | None = None
    logging_steps: int | None = None
    last_words: str | None = None
    """The line that the job ended with, which may be the Trainer's closing dict."""
    progress: Progress | None = None
    completed: bool = False
    logs_first_step: bool = False
    histories: Sequence[History] = ()
    """The rows of every `trainer_state.json` nearby, whichever run they belong to."""
    siblings: Sequence[History] = ()
    """The rows of other jobs with this one's name and root, whose steps are known."""


class Summary(Struct):
    """The dict that a training closes with."""

    end: Clue
    fewest_steps: float
    most_steps: float
    is_version_5: bool
    """The speed is that of all steps, but later releases of version 5 count only those since the resume."""

    @classmethod
    def of(cls, text: str) -> "Summary | None":
        figures = {key: float(value) for key, value in _FIGURE.findall(text)}
        runtime, speed = figures.get("train_runtime", 0), figures.get("train_steps_per_second", 0)
        steps, is_version_5 = runtime * speed, "'train_runtime': '" in text
        # The speed has three decimals, and version 5 cuts both to four digits.
        error = runtime * 0.0005 + (steps * 0.001 if is_version_5 else speed * 0.0001)
        end = Clue.of(figures, text, is_training=False)
        return cls(end, steps - error, steps + error, is_version_5) if 0 < steps < 1e12 else None
