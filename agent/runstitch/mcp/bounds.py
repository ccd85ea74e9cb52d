"""Cuts an answer down to what an agent's context can spare, and says where it did."""

import json
from typing import Any

from runstitch.query.plain import plain

MOST_CHARACTERS = 20_000
MOST_ITEMS = 200
_LONGEST_TEXT = 1000


def bounded_json(value: object) -> str:
    """Lists keep their first items, so the most telling must come first. Null fields are left out."""
    whole, items = plain(value), MOST_ITEMS
    while True:
        written = json.dumps(_cut(whole, items), ensure_ascii=False, separators=(",", ":"))
        if len(written) <= MOST_CHARACTERS:
            return written
        if items == 1:
            return json.dumps({"error": "The answer is too large; ask for fewer columns or runs."})
        items = items * 2 // 3


def _cut(value: Any, items: int) -> Any:
    match value:
        case float():
            return float(f"{value:.6g}") if abs(value) < 1e6 else value
        case str() if len(value) > _LONGEST_TEXT:
            return f"{value[:_LONGEST_TEXT]}[{len(value) - _LONGEST_TEXT} more characters]"
        case dict():
            return {key: _cut(item, items) for key, item in value.items() if item is not None}
        case list():
            rest = [f"[{len(value) - items} more not shown]"] if len(value) > items else []
            return [_cut(item, items) for item in value[:items]] + rest
    return value
