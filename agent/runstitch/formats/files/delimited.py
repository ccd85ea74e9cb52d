"""Delimited text to a header and rows of cells."""

import csv
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import TypeVar

from msgspec import Struct, field

from runstitch.formats import vocabulary as words
from runstitch.formats.decoding import to_text
from runstitch.formats.files.base import MAX_KEY_LENGTH, MAX_KEYS, FormatReader, Memory, Unreadable, quoted
from runstitch.formats.files.cells import MISSING, Notation, is_count_or_number, is_number
from runstitch.formats.files.lines import complete_lines, first_lines, is_terminated

SPACES = " "

_DELIMITERS = (",", "\t", ";", "|", SPACES)
_HEAD_LINES = 32
_MAX_LINES_IN_ROW = 1000
_MAX_DELIMITERS_IN_ROW = 10 * MAX_KEYS


class Header(Struct):
    delimiter: str
    columns: list[str]
    last_line: int

    @property
    def counts(self) -> bool:
        return any(map(words.counter_of, self.columns[:MAX_KEYS]))


class Cells(Struct):
    """One row. It takes more than a line where a quoted cell holds line breaks."""

    first_line: int
    last_line: int
    values: list[str] | None
    """None where the quoting is broken."""


class Splitter(Struct, omit_defaults=True):
    delimiter: str
    unjoined_until: int = 0
    """Lines that a stray quote has once run over are taken one by one, which keeps the time linear."""

    def rows(self, lines: Sequence[bytes], lines_before: int, is_final: bool) -> Iterator[Cells]:
        """Yield each complete row, blank ones too."""
        index = 0
        while index < len(lines):
            number = lines_before + index + 1
            text = to_text(lines[index])
            values: list[str] | None
            length = 1
            if self.delimiter == SPACES:
                values = text.split(maxsplit=MAX_KEYS)
            elif '"' not in text:
                values = text.split(self.delimiter, MAX_KEYS)
            else:
                limit = 1 if number <= self.unjoined_until else _MAX_LINES_IN_ROW
                values, length, ran_out = self._split_quoted(lines, index, limit)
                if ran_out and not is_final:
                    return
                if values is None and length > 1:
                    self.unjoined_until, length = number + length - 1, 1
            yield Cells(number, number + length - 1, values and [value.strip() for value in values])
            index += length

    def _split_quoted(
        self, lines: Sequence[bytes], start: int, limit: int
    ) -> tuple[list[str] | None, int, bool]:
        """The cells, the lines that they took, and whether more lines are needed to tell."""
        ran_out = False

        def offered() -> Iterator[str]:
            nonlocal ran_out
            delimiters = 0
            for index in range(start, start + limit):
                if index == len(lines):
                    ran_out = True
                    return
                delimiters += lines[index].count(self.delimiter.encode())
                if delimiters > _MAX_DELIMITERS_IN_ROW:
                    return
                yield to_text(lines[index]).rstrip("\r\n ") + "\n"

        reader = csv.reader(offered(), delimiter=self.delimiter, skipinitialspace=True, strict=True)
        try:
            return next(reader), reader.line_num, False
        except (csv.Error, StopIteration):
            return None, max(reader.line_num, 1), ran_out


def head_of(data: bytes, is_final: bool) -> list[bytes]:
    """The lines in which a table's header and its first rows are looked for."""
    return first_lines(data, _HEAD_LINES, is_final)


def find_header(head: Sequence[bytes]) -> Header | None:
    """The first row that names a step or a loss, under any delimiter. Titles may come before it."""
    headers = [header for delimiter in _DELIMITERS if (header := _header_under(delimiter, head))]
    return min(headers, key=lambda it: (not it.counts, it.delimiter == SPACES, it.last_line), default=None)


def column_names(cells: Sequence[str]) -> list[str] | None:
    """The cells as the names of a training table's columns, if that is what they are."""
    names = [" ".join(cell.split()) for cell in cells]
    names[:1] = [name.lstrip("# ") for name in names[:1]]
    if any(len(name) > MAX_KEY_LENGTH for name in names[:MAX_KEYS]):
        return None
    is_named_so = any(words.counter_of(name) or is_curve_name(name) for name in names[:MAX_KEYS])
    is_table = is_named_so or is_monitor(names)
    return names if is_table and sum(bool(name) and not is_number(name) for name in names) > 1 else None


def is_curve_name(name: str) -> bool:
    return name.endswith("__MIN") or (name.count(" ") < 3 and words.is_trained_key(name))


def is_monitor(columns: Sequence[str]) -> bool:
    """Stable-Baselines3's `monitor.csv` has no step: a row is an episode's reward, length and time."""
    return {"r", "l", "t"} <= {column.lower() for column in columns}


def _header_under(delimiter: str, head: Sequence[bytes]) -> Header | None:
    rows = [row for row in Splitter(delimiter).rows(head, 0, True) if row.values and any(row.values)]
    for index, row in enumerate(rows):
        assert row.values is not None
        cells = row.values[1:] if delimiter == SPACES and row.values[0] == "#" else row.values
        if (
            len(cells) > 1
            and sum(map(is_number, cells[:50])) * 2 < len(cells)
            and (names := column_names(cells))
        ):
            header = Header(delimiter, names, row.last_line)
            # Any sentence splits at spaces, and any title may name a loss. The rows below must bear them out.
            below = [
                each.values or [] for each in rows[index + 1 : index + (2 if delimiter == SPACES else 3)]
            ]
            enough = all if delimiter == SPACES else any
            is_borne_out = any(len(it) == len(names) and enough(map(is_number, it)) for it in below)
            if is_borne_out or (delimiter != SPACES and (header.counts or is_monitor(names))):
                return header
    return None


class TableMemory(Memory):
    splitter: Splitter | None = None
    columns: list[str] = field(default_factory=list)
    holds_numbers: dict[str, bool] = field(default_factory=dict)
    """For each column that has had a value: whether it is one of numbers or one of text."""
    notation: Notation = field(default_factory=Notation)
    has_short_rows: bool = False


T = TypeVar("T", bound=TableMemory)


class DelimitedReader(FormatReader[T]):
    """Finds the header, then hands each row below it to `read_row`."""

    missing = MISSING
    """Cells that stand for no value, in lower case."""

    def begin(self, preamble: Sequence[bytes], rows: Sequence[dict[str, str]]) -> None:
        """Look at what is above the header, and at the first rows, before any is read."""

    @abstractmethod
    def read_row(self, line: int, cells: dict[str, str]) -> None:
        """Take the row's cells that are not empty, by column. May raise `Unreadable`."""

    def read(self, data: bytes, is_final: bool) -> int:
        memory = self.memory
        lines_before = memory.line
        if memory.splitter is None:
            self._read_header(head_of(data, is_final))
        if memory.splitter is None or self.passed_over:
            return 0
        lines = complete_lines(data, is_final)
        cut_line = lines_before + len(lines) if lines and not is_terminated(lines[-1]) else None
        for row in memory.splitter.rows(lines[memory.line - lines_before :], memory.line, is_final):
            memory.line = row.last_line
            try:
                if cells := self._by_column(row, may_be_cut=row.last_line == cut_line):
                    self.read_row(row.first_line, cells)
            except Unreadable as error:
                self.report(row.first_line, str(error))
        return sum(map(len, lines[: memory.line - lines_before]))

    def number(self, text: str, column: str) -> float | None:
        """The number in a cell; None if it holds something else. Raises if it is ambiguous."""
        notation = self.memory.notation
        if "," not in notation.decimal_marks and "_" not in text:
            try:
                return float(text)
            except ValueError:
                pass
        return notation.parse(text, column)

    def _read_header(self, head: Sequence[bytes]) -> None:
        header = find_header(head)
        if header is None:
            self.memory.passed_over = "no column counts steps, epochs or episodes"
            return
        if len(header.columns) > MAX_KEYS:
            self.memory.passed_over = f"it has more than {MAX_KEYS:,} columns"
            self.report(header.last_line, f"the table is left out: {self.passed_over}")
            return
        self.memory.splitter = Splitter(header.delimiter)
        self.memory.line = header.last_line
        self.memory.notation = notation = Notation(comma_may_be_decimal=header.delimiter != ",")
        self._use_columns(header.columns, header.last_line)
        rows = [
            self._named(row.values)
            for row in Splitter(header.delimiter).rows(head[header.last_line :], 0, True)
            if row.values and any(map(is_number, row.values)) and not any(row.values[len(header.columns) :])
        ]
        for column in self.memory.columns:
            if texts := [row[column] for row in rows if column in row]:
                self.memory.holds_numbers[column] = sum(map(is_count_or_number, texts)) * 2 >= len(texts)
            for text in texts:
                notation.learn(text)
        self.begin(head[: header.last_line - 1], rows)

    def _use_columns(self, names: Sequence[str], line: int) -> None:
        """Columns with no name, such as the index that pandas writes, are not read."""
        seen = set()
        self.memory.columns = []
        for name in names:
            if name in seen and name:
                self.report(line, f"two columns are named {quoted(name)}; only the first is read")
            self.memory.columns.append("" if name in seen or name.startswith("Unnamed: ") else name)
            seen.add(name)
        units = self.memory.notation.units
        self.memory.notation.units = {name: unit for name, unit in units.items() if name in seen}
        self.memory.holds_numbers = {
            name: kind for name, kind in self.memory.holds_numbers.items() if name in seen
        }

    def _by_column(self, row: Cells, may_be_cut: bool) -> dict[str, str] | None:
        values, width = row.values, len(self.memory.columns)
        if may_be_cut and (values is None or (len(values) < width and not self.memory.has_short_rows)):
            return None
        if values is None:
            raise Unreadable("the row is left out: a quote is not closed, or the quoted text is too long")
        if not any(values) or values[0] == "\x1a":
            return None
        # A restarted job writes the header again, perhaps with other columns.
        names = len(values) <= MAX_KEYS and not any(map(is_number, values)) and column_names(values)
        if names and (any(map(words.counter_of, names)) or set(names) >= set(self.memory.columns) - {""}):
            self._use_columns(names, row.first_line)
            return None
        if values[0].startswith(("# ", "#{")) or (values[0].startswith("#") and len(values) != width):
            return None
        if self.is_log and (len(values) != width or not any(map(is_number, values))):
            assert self.memory.splitter is not None
            self.read_as_console(self.memory.splitter.delimiter.join(values).encode())
            return None
        if any(values[width:]):
            raise Unreadable(f"the row is left out: it has {len(values)} cells, and the header has {width}")
        self.memory.has_short_rows |= len(values) < width
        return self._named(values)

    def _named(self, values: Sequence[str]) -> dict[str, str]:
        pairs = zip(self.memory.columns, values, strict=False)
        return {column: text for column, text in pairs if column and text.lower() not in self.missing}
