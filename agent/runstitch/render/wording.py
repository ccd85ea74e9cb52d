"""Numbers, times and codes as people read them."""

import math
from datetime import UTC, datetime

MISSING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
_ENDINGS = {"oom": "out of memory", "nccl": "NCCL error", "unknown": "unknown ending"}
_CAUSES = {"gpu": "GPU fault", "gpu_memory": "GPU memory", "code": "error in the code"}


def number(value: float | None) -> str:
    if value is None:
        return MISSING
    if math.isnan(value):
        return "NaN"
    text = f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}".replace("e-0", "e-")
    return MINUS + text[1:] if text.startswith("-") else text


def signed(value: float) -> str:
    return ("+" if value > 0 else "") + number(value)


def whole(value: float | None) -> str:
    return MISSING if value is None else f"{value:,.0f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "d"), (3_600, "h"), (60, "min")):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.{1 if seconds < 10 * size else 0}f}".removesuffix(".0") + f" {unit}"
    return f"{seconds:.{2 if seconds >= 1 else 1}g} s"


def moment(epoch: float) -> str:
    try:
        return datetime.fromtimestamp(epoch, UTC).strftime("%Y-%m-%d %H:%M UTC")
    except (ValueError, OverflowError):
        return MISSING


def ending(code: str) -> str:
    return _ENDINGS.get(code, code.replace("_", " "))


def cause(code: str) -> str:
    return _CAUSES.get(code, code.replace("_", " "))
