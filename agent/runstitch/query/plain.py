"""Records and rows as JSON's own types."""

import math
from typing import Any

import msgspec


def plain(value: object) -> Any:
    """A number that is not finite becomes text, as JSON has none, and null would hide it."""
    return _with_finite_numbers(msgspec.to_builtins(value, enc_hook=str))


def _with_finite_numbers(value: Any) -> Any:
    match value:
        case float() if not math.isfinite(value):
            return str(value)
        case dict():
            return {str(key): _with_finite_numbers(item) for key, item in value.items()}
        case list() | tuple():
            return [_with_finite_numbers(item) for item in value]
    return value
