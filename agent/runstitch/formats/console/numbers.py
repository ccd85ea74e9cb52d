"""Numbers as programs print them."""

import re

NUMBER = (
    r"[-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3})++(?!\d)|\d++)(?:\.\d++)?|\.\d++)(?:[eE][-+]?\d{1,3})?"
    r"|[-+]?(?i:nan|inf(?:inity)?)"
)
UNIT = (
    r"%|[mµun]?s(?:ec)?(?:/\w{1,8})?|m(?:in)?|h|[KMGT](?:i?B|FLOPS)|[kKMBGT]|x"
    r"|(?:it|toks?|tokens|samples|img)/s(?:ec)?"
)
STEP = r"\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,15}(?!\d)"
WRAPPER = r"(?:(?:np|numpy|jnp|torch|tf)\.)?(?:float\d{0,3}|u?int\d{0,2}|[Tt]ensor|[Aa]rray)\(\[?"
SECONDS = {
    "us": 1e-6,
    "µs": 1e-6,
    "ms": 1e-3,
    "s": 1.0,
    "sec": 1.0,
    "m": 60.0,
    "min": 60.0,
    "h": 3600.0,
    "d": 86400.0,
}

MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "G": 1e9, "T": 1e12}
_VALUE = re.compile(
    rf"{WRAPPER}({NUMBER})\.?\]?(?:,[^()]{{0,120}})?\)|({NUMBER}) ?({UNIT})?(?: ?\([^()]{{0,40}}\))?"
)


def parse_number(text: str) -> float | None:
    """Read `0.5`, `np.float64(nan)`, `3,235` or `26.01GiB(82.96%)`; None if the text is anything else."""
    if text[-1:].isdigit() and text.isascii() and "_" not in text:
        try:
            return float(text)
        except ValueError:
            pass
    match = _VALUE.fullmatch(text.strip())
    value = match and float((match[1] or match[2]).replace(",", ""))
    return round(value * MULTIPLES[match[3]], 3) if match and value and match[3] in MULTIPLES else value


def parse_duration(text: str) -> float | None:
    """The seconds of `1m 23s` or `500ms`."""
    parts = re.findall(r"(\d+(?:\.\d+)?)(ms|[dhms])", text)
    return sum(float(amount) * SECONDS[unit] for amount, unit in parts) if parts else None


def parse_step(text: str) -> int:
    """Read what `STEP` matched."""
    return int(text.replace(",", ""))


def as_step(value: float | None) -> int | None:
    """The value as a step, if it can be one."""
    return int(value) if value is not None and 0 <= value < 1e15 and value == int(value) else None
