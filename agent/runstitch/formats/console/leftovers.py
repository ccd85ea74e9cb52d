"""The last guard against silence: it asks nothing of a line, but that its decimals keep changing."""

import re
from functools import lru_cache

from msgspec import Struct

from runstitch.formats import vocabulary as words
from runstitch.formats.console.line import Line
from runstitch.formats.console.pairs import count_prose
from runstitch.formats.masking import excerpt

_MEASUREMENT = re.compile(
    r"(?<![\d.])(?<!\d:)\d++\.\d++"
    r"(?!\.\w| ?(?:[mµun]?s|secs?|seconds|min\w*|[kKMG]i?[Bb]?|\w+/s)\b|%\|)"
)
"""A decimal that is no time, size, speed or version."""
CALL = re.compile(r"\w\(\w+=")
"""How a model's layers and settings are printed."""
_MAX_KINDS = 24
_MOST_LISTED = 3
_FEWEST_LINES = 6


class Leftover(Struct, array_like=True):
    line: int
    sample: str
    first_values: int
    count: int = 0
    changes: int = 0


class Leftovers(Struct, omit_defaults=True):
    by_wording: dict[str, Leftover] = {}

    def add(self, line: Line) -> None:
        body = line.body[:400]
        if not (values := _MEASUREMENT.findall(body)):
            return
        wording, kinds = _wording_of(re.sub(r"\d+", "0", body)), self.by_wording
        if wording is None or line.is_code:
            return
        digits = sum(int(value.replace(".", "")[:15]) for value in values)
        if wording not in kinds:
            if len(kinds) >= _MAX_KINDS:
                del kinds[min(kinds, key=lambda it: kinds[it].changes)]
            kinds[wording] = Leftover(line.number, excerpt(line.text), digits)
        kinds[wording].count += 1
        kinds[wording].changes += digits != kinds[wording].first_values

    def recurring(self) -> list[Leftover]:
        kinds = (it for it in self.by_wording.values() if it.count >= _FEWEST_LINES and it.changes > 1)
        return sorted(kinds, key=lambda it: -it.changes)[:_MOST_LISTED]


@lru_cache(maxsize=1024)
def _wording_of(text: str) -> str | None:
    """The letters that lines of one kind open with. None for those that cannot be results."""
    is_prose = count_prose(text) > 2 and not words.is_training_key(text)
    is_other = is_prose or words.says_other_work(text) or CALL.search(text)
    return None if is_other else re.sub(r"[\W\d]+", "", text)[:24]
