"""The syntax of CSV and its kin: rows of cells, and the header among them."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from msgspec import Struct

from runstitch.formats import vocabulary as words
from runstitch.formats.decoding import to_text
from runstitch.formats.files.base import MAX_KEY_LENGTH, MAX_KEYS
from runstitch.formats.files.cells import MISSING, is_count_or_number, is_number
from runstitch.formats.files.lines import is_terminated

HEAD_LINES = 32
"""Those in which a table's header and its first rows are looked for."""

_SPACES = None
_DELIMITERS = (",", "\t", ";", "|", _SPACES)
_MAX_LINES_IN_ROW = 1000
_MOST_TITLE_LINES = 3
_NO_ROW = re.compile(rb"^\D*$|[A-Za-z_'\"][:=] ?[-\d]")


class Header(Struct):
    delimiter: str | None
    columns: list[str]
    last_line: int

    @property
    def counts(self) -> bool:
        return any(map(words.counter_of, self.columns[:MAX_KEYS]))


def split_rows(
    lines: Sequence[bytes], delimiter: str | None, is_final: bool = True
) -> Iterator[tuple[list[str] | None, int]]:
    """Each complete row's cells, or None where its quoting is broken, and how many lines are then used."""
    start = unjoined_until = 0
    while start < len(lines):
        text, length = to_text(lines[start]), 1
        cells: list[str] | None
        if delimiter is _SPACES or '"' not in text:
            cells = text.split(delimiter, MAX_KEYS)
        else:
            # Lines that a stray quote has once run over are taken one by one, which keeps the time linear.
            stop = start + (1 if start < unjoined_until else _MAX_LINES_IN_ROW)
            cells, length = _split_quoted(lines, range(start, min(stop, len(lines))), delimiter)
            if cells is None:
                if not is_final and start + length == len(lines) < stop:
                    return
                unjoined_until, length = max(unjoined_until, start + length), 1
        start += length
        yield cells and [cell.strip() for cell in cells], start


def _split_quoted(lines: Sequence[bytes], offered: range, delimiter: str) -> tuple[list[str] | None, int]:
    """The cells of one row, which may hold line breaks, and the lines that it took."""
    texts = (to_text(lines[index]).rstrip("\r\n ") + "\n" for index in offered)
    bounded = takewhile(lambda text: text.count(delimiter) <= 10 * MAX_KEYS, texts)
    reader = csv.reader(bounded, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return next(reader, None), reader.line_num
    except csv.Error:
        return None, reader.line_num


def find_header(head: Sequence[bytes]) -> Header | None:
    """The first row that names a step or a loss, under any delimiter. Titles may come before it."""
    headers = [header for delimiter in _DELIMITERS if (header := _header_under(delimiter, head))]
    return min(headers, key=lambda it: (not it.counts, it.delimiter is _SPACES, it.last_line), default=None)


def _header_under(delimiter: str | None, head: Sequence[bytes]) -> Header | None:
    rows = [(cells, end) for cells, end in split_rows(head, delimiter) if cells and any(cells)]
    for index, (cells, end) in enumerate(rows):
        cells = cells[1:] if delimiter is _SPACES and cells[0] == "#" else cells
        is_mostly_words = len(cells) > max(1, 2 * sum(map(is_number, cells[:50])))
        if is_mostly_words and (names := column_names(cells)):
            header = Header(delimiter, names, end)
            # Any sentence splits at spaces, and any title may name a loss. The rows below must bear them out.
            depth, enough = (1, all) if delimiter is _SPACES else (2, any)
            below = [row for row, _ in rows[index + 1 :][:depth]]
            is_borne_out = any(len(row) == len(names) and enough(map(is_number, row)) for row in below)
            if is_borne_out or (delimiter is not _SPACES and (header.counts or is_monitor(names))):
                return header
    return None


def column_names(cells: Sequence[str]) -> list[str] | None:
    """The cells as the names of a training table's columns, if that is what they are."""
    names = [" ".join(cell.split()) for cell in (cells[0].lstrip("# "), *cells[1:])]
    if any(len(name) > MAX_KEY_LENGTH for name in names[:MAX_KEYS]):
        return None
    is_table = any(map(_is_telling, names[:MAX_KEYS])) or is_monitor(names)
    return names if is_table and sum(bool(name) and not is_number(name) for name in names) > 1 else None


def _is_telling(name: str) -> bool:
    is_curve = name.endswith("__MIN") or (name.count(" ") < 3 and words.is_trained_key(name))
    return is_curve or words.counter_of(name) is not None


def is_monitor(columns: Sequence[str]) -> bool:
    """Stable-Baselines3's `monitor.csv` has no step: a row is an episode's reward, length and time."""
    return {"r", "l", "t"} <= {column.lower() for column in columns}


def is_all_table(head: Sequence[bytes]) -> bool:
    """Whether the first lines of a log are nothing but a header, perhaps under a title, and its rows."""
    filled = [number for number, line in enumerate(head, 1) if not line.isspace()][: _MOST_TITLE_LINES + 2]
    # Most logs are ruled out cheaply: this far down a table has rows, which hold numbers with no names.
    if not filled or (len(filled) > _MOST_TITLE_LINES + 1 and _NO_ROW.search(head[filled[-1] - 1][:2000])):
        return False
    header = find_header(head[: filled[-1]])
    if header is None or not (header.counts or is_monitor(header.columns)):
        return False
    if sum(number < header.last_line for number in filled) > _MOST_TITLE_LINES:
        return False
    below = head[header.last_line :]
    whole = below[:-1] if len(below) > 1 and not is_terminated(below[-1]) else below
    rows = [
        row for row, _ in split_rows(whole, header.delimiter) if row is None or "".join(row).strip("-=:+")
    ]
    steps = [index for index, column in enumerate(header.columns) if words.counter_of(column)] or [0]
    return bool(rows) and all(
        row is not None
        and len(row) == len(header.columns)
        and all(is_count_or_number(row[index]) or row[index].lower() in MISSING for index in steps)
        for row in rows
    )
