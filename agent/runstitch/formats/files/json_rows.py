"""JSON as trainers write it, to flat rows."""

import json
import re
from typing import Any

import msgspec

from runstitch.formats import vocabulary as words
from runstitch.formats.decoding import to_text
from runstitch.formats.files.base import MAX_KEY_LENGTH, MAX_KEYS, Unreadable
from runstitch.formats.files.cells import Notation, step_of_total
from runstitch.formats.files.layout import Row

HEAD_ROWS = 24
MAX_DEPTH = 16
MAX_VALUES = 3_000_000

# Such a field is text even where it happens to spell a number.
_TEXT_KEY = re.compile(
    r"(?:^|[_/])(?:id|uid|name|hash|sha|commit|version|text|prompt|completion|response|output|answer|label"
    r"|target|prediction|message|msg)$",
    re.IGNORECASE,
)
_LENIENT = json.JSONDecoder(strict=False)


class BeyondLimit(Unreadable):
    """The JSON may be well formed, but is larger than any that a trainer writes."""


def parse_json(data: bytes) -> Any:
    """Parse JSON that may hold bare `NaN` and `Infinity`. Raises `JSONDecodeError` or `BeyondLimit`."""
    # Parsed, a short value can take twenty times the room of its text.
    if len(data) > MAX_VALUES and sum(map(data.count, (b",", b"[", b"{"))) > MAX_VALUES:
        raise BeyondLimit(f"the JSON is left out: it has more than {MAX_VALUES:,} values")
    try:
        try:
            return msgspec.json.decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return _LENIENT.decode(to_text(data))
    except RecursionError:
        raise BeyondLimit("the JSON is left out: it is nested too deeply") from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise BeyondLimit("the JSON is left out: it has a number with thousands of digits") from None


def flatten(fields: dict[str, Any], line: int, has_free_text: bool = False) -> Row:
    """Join nested keys with `/`. Lists, booleans and nulls are dropped.

    Free text may spell a number under any name, so beside it only steps and results are read in quotes.
    """
    if len(fields) == 2 and "step" in fields and isinstance(fields.get("data"), dict):
        fields = {**fields["data"], "step": fields["step"]}  # verl's file logger
    row = Row(line, {})
    _add_fields(row, fields, "", 1)
    for key, text in list(row.texts.items()):
        may_be_number = not has_free_text or words.counter_of(key) or words.is_result_key(key)
        if may_be_number and (number := _quoted_number(key, text)) is not None:
            row.numbers[key] = number
            del row.texts[key]
    return row


def _quoted_number(key: str, text: str) -> float | None:
    if words.counter_of(key):
        step = step_of_total(text)
        return Notation().parse(text, key) if step is None else step
    return None if _TEXT_KEY.search(key) else Notation().parse(text, key)


def _add_fields(row: Row, fields: dict[str, Any], prefix: str, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise BeyondLimit(f"the row is left out: it is nested more than {MAX_DEPTH} deep")
    if len(row.numbers) + len(row.texts) + len(fields) > MAX_KEYS:
        raise BeyondLimit(f"the row is left out: it has more than {MAX_KEYS:,} keys")
    for name, value in fields.items():
        key, kind = prefix + (name if name.isascii() else storable(name)), type(value)
        if len(key) > MAX_KEY_LENGTH:
            raise BeyondLimit(f"the row is left out: a key is longer than {MAX_KEY_LENGTH} characters")
        if kind is float:
            row.numbers[key] = value
        elif kind is int:
            row.numbers[key] = float(str(value))  # As text, one that is too large gives infinity.
        elif kind is dict:
            _add_fields(row, value, key + "/", depth + 1)
        elif kind is str and len(value) <= MAX_KEY_LENGTH:
            row.texts[key] = storable(value)


def storable(text: str) -> str:
    """JSON can spell half a surrogate pair."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)
