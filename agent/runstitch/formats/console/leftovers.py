"""The last guard against silence: it asks nothing of a line, but that its decimals keep changing."""

import re
from functools import lru_cache

from runstitch.formats import vocabulary as words
from runstitch.formats.console.line import Line
from runstitch.formats.console.log import Log
from runstitch.formats.console.pairs import FRACTION, count_prose
from runstitch.formats.console.row import UNNAMED, Row

_MEASUREMENT = re.compile(
    rf"(?<!took ){FRACTION.pattern}(?! ?(?:[mµun]?s|secs?|seconds|min\w*|[kKMG]i?[Bb]?|\w+/s)\b|%\|)"
)
"""A decimal that is no time, size, speed or version."""
_REPEATS_RESULTS = re.compile(r"\| *0+/|it/s|s/it|ETA: |^wandb: |\{")
_ZEROS = str.maketrans("123456789", "0" * 9)


def leftover(line: Line, log: Log, *, needs_result: bool) -> tuple[Row, bool] | None:
    """A row that stands for a line which could not be read, and whether the line names a result."""
    body = line.body[:400]
    wording, names_result = _wording_of(body.translate(_ZEROS), log.memory.has_validated)
    if wording is None or (needs_result and not names_result) or line.is_code:
        return None
    total = sum(map(float, _MEASUREMENT.findall(body)))
    return Row({UNNAMED: total}, wording, line=line.number, last_line=line.number), names_result


@lru_cache(maxsize=1024)
def _wording_of(text: str, has_validated: bool) -> tuple[str | None, bool]:
    """The letters that lines of one kind open with, unless they cannot be results; and if they name one."""
    first = _MEASUREMENT.search(text)
    if first is None or (count_prose(text) > 2 and not words.is_training_key(text)):
        return None, False
    opening = text[: first.start()]
    # `Saved with val_loss 0.3` repeats a result, unless no other line gives it.
    is_only_validation = words.is_validation_key(opening[-60:]) and not has_validated
    is_aside = (words.says_not_measuring(opening) and not is_only_validation) or _REPEATS_RESULTS.search(text)
    is_result = words.is_objective_key(text) if words.is_schedule_key(text) else words.is_result_key(text)
    return re.sub(r"[\W\d]+", "", text)[:24], (is_result or is_only_validation) and not is_aside
