"""Turns the lines that no format claims into rows: pairs, dicts, bars, blocks, and values under a header."""

import re
import zlib
from functools import lru_cache

import msgspec
from msgspec import Struct

from runstitch.formats import vocabulary as words
from runstitch.formats.console.blocks import Block
from runstitch.formats.console.line import Line, without_logger_prefix
from runstitch.formats.console.literals import Flattener, Malformed, parse_dict
from runstitch.formats.console.numbers import parse_number
from runstitch.formats.console.pairs import count_prose, label_of, row_in
from runstitch.formats.console.row import BAR_COUNT, UNNAMED, Row
from runstitch.formats.console.times import find_time

_MAX_LENGTH = 20_000
_MAX_HEADERS = 4
_LINES_BETWEEN_ROWS = 200
_BAR = re.compile(
    r"(?: *\d{1,3}%)?\|[^|]{0,400}\| *(?P<count>\d{1,12})/(?:(?P<total>\d{1,12})|\?) "
    r"\[\d[^,\]]{0,40}+,[^,\]]{0,40}+(?P<postfix>[^\]]{0,1000}+)\]"
    r"|(?<!\S)(?P<endless>\d{1,12})it \[\d[^,\]]{0,40}+,[^,\]]{0,40}+(?P<results>[^\]]{0,1000}+)\]"
    r"|(?<=: ) *\d{1,3}% [━─╸]+ \d+/\d+.*"
)
_MAY_BE_BAR = re.compile(r" \[\d|% [━─╸]")
_KERAS = re.compile(
    r" *(\d{1,9})/(\d{1,9}) (?:\[[=>.]+\] -|━+|-) (?:ETA: \S+|\d+s|[\d:]+)(?: -)?"
    r"(?: \d+\w{1,2}/(?:step|epoch|sample)(?: -)?){0,2}(.*?)(?: - \d+\w{1,2}/(?:step|epoch))*\s*$"
)
_DICT = re.compile(r"""\{(?:["']|$)""")
_TEXT_FIELD = re.compile(r"""["'](\w{1,40})["']: ?["'](?:(\d{1,12})/(\d{1,12})|([A-Za-z_]{1,20}))["']""")
_MESSAGE = re.compile(r'"(?:message|msg)": ?"([^"]{1,2000})"')
_CELL_BORDERS = (re.compile(r"\s*[|│┃,;]\s*|\s*\t\s*|\s{2,}"), re.compile(r"[\s|│┃]+"))
_CLIPPED_BAR = re.compile(r"(?<=\d):(?: +\d{1,3}%?(?:\|[^|]*)?)?$")
_COLUMN = re.compile(r"[^\W\d][^=\"'{}]{0,40}(?<!:)|#")
_NAMED_NUMBER = re.compile(r"[^\W\d][^|│,\t]*?[:=] *-?\d")


class Syntax(Struct, omit_defaults=True):
    block: Block | None = None
    is_below_step: bool = False
    """The last line was a step's heading, so a section's name may begin its results."""
    headers: list[tuple[int, list[str]]] = []
    """The latest lines of column names, each with the kind of border between its cells."""
    awaited_lines: int = 0
    """For so many more, rows of whole numbers may come, in which there is nothing to search for."""
    title: str = ""
    """The split that a line such as `Validation results:` named. It holds while rows follow closely."""
    title_line: int = 0
    is_title_vague: bool = False
    """As `Validating` is, which heads only what is indented below it."""
    last_row: tuple[int, int] = (0, 0)
    """Its line, and a hash of it."""
    is_doubled: bool = False
    """A count has come twice running, as it does from two handlers of a logger or from unlabelled ranks."""

    def is_ended_by(self, line: Line) -> bool:
        """Show a line to the open block, or let it open one."""
        if self.is_below_step and self.block is None and re.fullmatch(r"[a-z_]{1,40}:", line.text):
            self.block = Block(line.stub(), is_yaml=True)
        self.is_below_step, line.is_in_block = False, self.block is not None and self.block.take(line)
        return self.block is not None and self.block.is_over

    def close(self) -> Row | None:
        block, self.block = self.block, None
        if block is None or not block.numbers or block.fault or block.is_cut_short:
            return None
        return self._located(Row(block.numbers, block.label, last_line=block.last_line), block.first)

    def read(self, line: Line) -> Row | None:
        """A line may also open a block, or be a header or a title."""
        if len(line.text) > _MAX_LENGTH or line.text.startswith("wandb: "):  # Its summary repeats results.
            return None
        body = line.body
        if _MAY_BE_BAR.search(body) and (bar := _BAR.search(body, 0, 2000)):
            row = self._in_bar(body[: bar.start()].rstrip(": "), bar)
            after = row_in(without_logger_prefix(body[bar.end() :])) if bar.end() < len(body) else None
            if after and (row is None or _names_results(after)):
                row = after  # A bar hides no results that are printed after it.
        elif "{" in body and (start := _DICT.search(body)):
            row = self._in_dict(line, body[: start.start()], body[start.start() :])
        elif keras := _KERAS.match(body):
            if row := row_in(keras[3]) if keras[1] == keras[2] else None:
                row.is_redrawn = True
        elif (row := self._under_header(body)) is None and body and not self._opens_block(line, body):
            row = row_in(body)
            has_no_results = row is None or all(map(words.counter_in, row.numbers))
            if has_no_results and not self._is_header(body) and len(body) <= 60:
                self._take_title(body, line, has_counter=row is not None)
        return None if row is None or self._repeats_last(row, line) else self._located(row, line)

    def _repeats_last(self, row: Row, line: Line) -> bool:
        digest = zlib.crc32(msgspec.msgpack.encode((row.numbers, row.label)))
        is_again = self.last_row == (line.number - 1, digest) and not (line.rank or line.process)
        self.last_row = line.number, digest
        self.is_doubled = self.is_doubled or (is_again and any(map(words.counter_in, row.numbers)))
        line.is_echo = is_again and self.is_doubled and not row.is_redrawn
        return line.is_echo

    def _take_title(self, text: str, line: Line, *, has_counter: bool) -> None:
        split = "" if re.search(r"\d\.\d", text) else words.split_of(text)
        if split or has_counter:
            self.title, self.title_line = split, line.number if split else 0
            self.is_title_vague = not (has_counter or re.search(r"(?i):\W*$|results|metrics|summary", text))

    def _located(self, row: Row, line: Line) -> Row:
        row.line, row.last_line = line.number, row.last_line or line.number
        row.time, row.is_indented = find_time(line.text[:120]), line.text[:1].isspace()
        is_below_title = row.line - self.title_line <= 2 and (row.is_indented or not self.is_title_vague)
        if self.title and is_below_title and not any(map(words.counter_in, row.numbers)):
            row.label, self.title_line = f"{self.title} {row.label}".strip(), row.last_line - 1
        return row

    def _opens_block(self, line: Line, body: str) -> bool:
        if self.block is None and (line.text[0] in " \t|│" or "  " in body) and not self._is_header(body):
            block = Block(line)
            if block.take(line) and block.last_line:
                block.first, self.block = line.stub(), block
                return True
        return False

    def _is_header(self, text: str) -> bool:
        if header := _header_in(text):
            self.headers = [header, *(each for each in self.headers if each[1] != header[1])][:_MAX_HEADERS]
            self.awaited_lines = max(self.awaited_lines, 1)
        return header is not None

    def _under_header(self, text: str) -> Row | None:
        if not self.headers or _NAMED_NUMBER.search(text):
            return None
        # What is left of a bar, in a log that was cut to the terminal's width.
        text, clipped = _CLIPPED_BAR.subn("", text)
        for border, columns in self.headers:
            cells = _CELL_BORDERS[border].split(text.strip(" |│┃:"))
            if len(cells) == len(columns) and (row := _row_of_cells(columns, cells)):
                row.is_redrawn = bool(clipped)
                self.awaited_lines = self.awaited_lines if "." in text else _LINES_BETWEEN_ROWS
                return row
        return None

    def _in_bar(self, description: str, bar: re.Match[str]) -> Row | None:
        """A bar is a row where it shows a loss or the like."""
        if row := self._under_header(description):
            row.is_redrawn = True
            return row
        postfix, count = bar["postfix"] or bar["results"] or "", int(bar["count"] or bar["endless"] or 0)
        may_show_results = (count or bar["results"]) and (postfix or "." in description)
        if self._is_header(description):
            return None
        if not may_show_results:  # An epoch's full bar heads its results. The next may open before they come.
            row = row_in(description) if bar["count"] == bar["total"] else None
            return row if row and row.meaning.epoch_key and not row.meaning.metrics else None
        row = row_in(f"{description} | {postfix}")
        if row is None or not (row.is_terse or _names_results(row)):
            return None
        if words.is_validation_key(" ".join([row.label, *filter(words.counter_in, row.numbers)])):
            return None
        row.is_redrawn = True
        # Over a stream of data, Lightning's stays at 0. A count with a total says more than one without.
        if count and (bar["total"] or UNNAMED not in "".join(row.totals)):
            row.numbers[BAR_COUNT] = count
        if bar["total"]:
            row.totals[BAR_COUNT] = int(bar["total"])
        return row

    def _in_dict(self, line: Line, head: str, text: str) -> Row | None:
        if count_prose(head) > 1 or words.says_not_measuring(head) or line.is_code:
            return None
        row = row_in(head.rstrip(":=, ")) or Row({}, label_of(head))
        try:
            numbers = parse_dict(text)
            numbers.pop("", None)
        except Malformed:
            if text.endswith((",", "{")) and self.block is None:
                self.block = Block(line.stub(), Flattener(), row.numbers, row.label)
                self.block.take(line, text)
            return None
        if (message := _MESSAGE.search(text)) and not any(map(words.is_result_key, numbers)):
            return row_in(message[1])  # A logger has wrapped the line in JSON.
        for key, count, total, word in _TEXT_FIELD.findall(text):
            if count and words.counter_of(key):
                row.numbers[key], row.totals[key] = int(count), int(total)
            elif words.is_split_key(key) and words.split_of(word):
                row.label = f"{words.split_of(word)} {row.label}".strip()
        row.numbers |= numbers
        row.is_terse = len(head.split()) <= 3 and not re.search(r""": ["'][^\d]""", text)
        return row if numbers else None


def _names_results(row: Row) -> bool:
    return any(map(words.is_result_key, row.numbers))


@lru_cache(maxsize=256)
def _header_in(text: str) -> tuple[int, list[str]] | None:
    if len(text) > 1000 or re.search(r"(?<![\w@.:-])\d|[:=] ", text) or count_prose(text):
        return None
    for border, pattern in enumerate(_CELL_BORDERS):
        cells = pattern.split(text.strip(" |│┃#"))
        are_names = all(_COLUMN.fullmatch(cell) and cell.count(" ") < 4 for cell in cells)
        # Single spaces part columns only after a counter's name.
        is_of_training = words.counter_of(cells[0]) or (border == 0 and any(map(words.is_result_key, cells)))
        if are_names and is_of_training and len(set(cells)) == len(cells) > 1:
            return border, cells
    return None


def _row_of_cells(columns: list[str], cells: list[str]) -> Row | None:
    row, texts = Row({}), []
    for column, cell in zip(columns, cells, strict=True):
        count, _, total = cell.partition("/")
        if count.strip().isdecimal() and total.strip().isdecimal() and len(cell) < 32:
            if not (row.numbers or words.counter_of(column) or words.may_count(column)):
                return None
            row.numbers[column], row.totals[column] = int(count), int(total)
        elif (value := parse_number(cell.removesuffix("G"))) is not None:
            row.numbers[column] = value
        elif words.counter_of(column):
            return None
        else:
            texts.append(cell)
    row.label = label_of(" ".join(texts))
    return row if len(row.numbers) >= max(len(texts), 2) else None
