"""What the user may choose about a figure."""

import re
from dataclasses import dataclass

from runstitch.errors import UserError
from runstitch.render.smoothing import Smoother, parse_smoother

Size = tuple[int, int]
_SIDES = range(60, 4001)


@dataclass(frozen=True)
class Look:
    smoother: Smoother | None = None
    size: Size | None = None

    @classmethod
    def parse(cls, smooth: str | None, size: str | None) -> "Look":
        return cls(None if smooth is None else parse_smoother(smooth), None if size is None else _size(size))


def _size(text: str) -> Size:
    match = re.fullmatch(r"([0-9]{1,9})x([0-9]{1,9})", text.lower())
    if not match or not all(int(side) in _SIDES for side in match.groups()):
        raise UserError(
            f"{text!r} is no size; give a width and a height from {_SIDES[0]} to {_SIDES[-1]}, as in 600x300."
        )
    return int(match[1]), int(match[2])
