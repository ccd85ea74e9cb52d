"""Writes a query's result as a table, CSV or JSON."""

import csv
import itertools
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any, TextIO

from runstitch.inert import show_controls

Rows = Iterable[Sequence[Any]]

FORMULA_START = ("=", "+", "-", "@", "\t", "\r", "'")
"""A spreadsheet would run a cell that starts so. It is written with a quote in front."""
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_ROWS_THAT_SET_WIDTHS = 10_000


def write_table(names: Sequence[str], rows: Rows, stream: TextIO) -> None:
    """For a pipe: it streams, where a table library would hold every row."""
    rows = iter(rows)
    first = list(itertools.islice(rows, _ROWS_THAT_SET_WIDTHS))
    widths = [max(len(printable(row[column])) for row in [names, *first]) for column in range(len(names))]
    is_numeric = [any(_is_number(row[column]) for row in first) for column in range(len(names))]
    for row in itertools.chain([names, ["-" * width for width in widths]], first, rows):
        cells = zip(map(printable, row), widths, is_numeric, strict=True)
        line = "  ".join(text.rjust(width) if right else text.ljust(width) for text, width, right in cells)
        stream.write(line.rstrip() + "\n")


def write_csv(names: Sequence[str], rows: Rows, stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    for row in itertools.chain([names], rows):
        writer.writerow(
            "'" * v.startswith(FORMULA_START) + show_controls(v) if isinstance(v, str) else v for v in row
        )


def write_json(names: Sequence[str], rows: Rows, stream: TextIO) -> None:
    keys = list(_unique(names))
    stream.write("[")
    for index, row in enumerate(rows):
        stream.write((",\n " if index else "") + json.dumps(_plain(dict(zip(keys, row, strict=True)))))
    stream.write("]\n")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def printable(value: Any) -> str:
    """Control characters from a log must not reach the terminal."""
    return "" if value is None else _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(value))


def _unique(names: Sequence[str]) -> Iterator[str]:
    for index, name in enumerate(names):
        repeats = names[:index].count(name)
        yield f"{name}_{repeats}" if repeats else name


def _plain(value: Any) -> Any:
    match value:
        case float() if not math.isfinite(value):
            return str(value)
        case None | bool() | int() | float() | str():
            return value
        case Decimal():
            return float(value)
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
    return str(value)
