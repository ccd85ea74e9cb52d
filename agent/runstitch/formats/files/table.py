"""A table with a column for each metric. Other kinds of table change `begin` and `read_row`."""

import re
from collections.abc import Sequence
from typing import ClassVar

from msgspec import field

from runstitch.formats import vocabulary as words
from runstitch.formats.events import Problem, Record
from runstitch.formats.files.base import MAX_KEYS, PassedOver, Sample, Unreadable, quoted
from runstitch.formats.files.cells import MISSING, Notation, is_count_or_number, is_number, step_of_total
from runstitch.formats.files.delimited import HEAD_LINES, column_names, find_header, split_rows
from runstitch.formats.files.layout import Row
from runstitch.formats.files.lines import complete_lines, first_lines, is_terminated
from runstitch.formats.files.rows import RowReader

Cells = dict[str, str]
"""Those of a row that are not empty, by column."""

_DOWNLOADED_TAG = re.compile(r"-tag-(.+)\.csv$", re.IGNORECASE)


class TableReader(RowReader):
    kind = "csv"
    missing = MISSING
    """Cells that stand for no value, in lower case."""
    samples: ClassVar[Sequence[Sample]] = (
        Sample(
            "metrics.csv",
            b"epoch,step,train_loss,val_loss\n0,49,1.5,\n0,49,,1.75\n1,99,inf,\n1,149,oops,\n",
            [
                Record(2, 49, ("epoch", "train_loss"), [0, 1.5], kind),
                Record(3, 49, ("val_loss",), [1.75], kind, is_validation=True),
                Record(4, 99, ("epoch", "train_loss"), [1, float("inf")], kind),
                Problem(5, "'oops' in 'train_loss' is left out: it is not a number"),
                Record(5, 149, ("epoch",), [1], kind),
            ],
        ),
        Sample(
            "progress.csv",
            b"time/iterations,rollout/ep_rew_mean,time/total_timesteps\n1,-20.5,2048\n",
            [Record(2, 2048, ("time/iterations", "rollout/ep_rew_mean"), [1, -20.5], kind)],
        ),
        Sample(
            "results.csv",
            b"     epoch,  train/box_loss\n         1,            1.25\n",
            [Record(2, 1, ("train/box_loss",), [1.25], kind, counter=words.EPOCH)],
        ),
        Sample(
            "run-sweep_3-tag-train_loss.csv",
            b"Wall time,Step,Value\n1800000000.25,10,0.5\n",
            [Record(2, 10, ("train_loss",), [0.5], kind, time=1_800_000_000.25)],
        ),
    )

    delimiter: str | None = None
    columns: list[str] = field(default_factory=list)
    holds_numbers: dict[str, bool] = field(default_factory=dict)
    """For each column that has had a value: whether it is one of numbers or one of text."""
    notation: Notation = field(default_factory=Notation)
    has_short_rows: bool = False

    def begin(self, titles: Sequence[bytes], head: Sequence[Cells]) -> None:
        """Look at what is above the header, and at the first rows, before any is read."""
        self.survey([self.to_row(cells, is_quiet=True) for cells in head])

    def read_row(self, cells: Cells) -> None:
        row = self.row_with_step(cells)
        record = row and self.take(row)
        if record and record.keys == ("Value",) and (tag := _DOWNLOADED_TAG.search(self.name)):
            record.keys = (tag[1],)  # TensorBoard's download has the metric in its name.

    def may_be_metric(self, column: str) -> bool:
        """Whether to look for numbers in a column of text: a loss may say `pending` for a long while."""
        return words.is_training_key(column)

    def read(self, data: bytes, is_final: bool) -> int:
        skipped = 0 if self.columns else self._read_header(first_lines(data, HEAD_LINES, is_final))
        lines, lines_before, used = complete_lines(data, is_final), self.line, 0
        below = lines[skipped:]
        for values, used in split_rows(below, self.delimiter, is_final):
            self.read_each([(values, below[used - 1])], lambda row: self._read_values(*row))
            self.line = lines_before + used
        return sum(map(len, lines[: skipped + used]))

    def _read_header(self, head: Sequence[bytes]) -> int:
        header = find_header(head)
        if header is None:
            raise PassedOver("no column counts steps, epochs or episodes")
        self.line, self.delimiter, width = header.last_line, header.delimiter, len(header.columns)
        if width > MAX_KEYS:
            self.report(self.line, f"the table is left out: it has more than {MAX_KEYS:,} columns")
            raise PassedOver(f"it has more than {MAX_KEYS:,} columns")
        self._use_columns(header.columns)
        below = (values for values, _ in split_rows(head[self.line :], self.delimiter) if values)
        rows = [self._by_column(it) for it in below if any(map(is_number, it)) and not any(it[width:])]
        self.notation.comma_may_be_decimal = self.delimiter != ","
        for column in self.columns:
            if texts := [row[column] for row in rows if column in row]:
                self.holds_numbers[column] = sum(map(is_count_or_number, texts)) * 2 >= len(texts)
            for text in texts:
                self.notation.learn(text)
        self.begin(head[: self.line - 1], rows)
        return self.line

    def _use_columns(self, names: Sequence[str]) -> None:
        """Columns with no name, such as the index that pandas writes, are not read."""
        self.columns, seen = [], set()
        for name in names:
            if name in seen and name:
                self.report(self.line, f"two columns are named {quoted(name)}; only the first is read")
            self.columns.append("" if name in seen or name.startswith("Unnamed: ") else name)
            seen.add(name)
        self.notation.units = {name: unit for name, unit in self.notation.units.items() if name in seen}
        self.holds_numbers = {name: holds for name, holds in self.holds_numbers.items() if name in seen}

    def _read_values(self, values: list[str] | None, line: bytes) -> None:
        width = len(self.columns)
        if (values is None or (len(values) < width and not self.has_short_rows)) and not is_terminated(line):
            return  # It is still being written.
        if values is None:
            raise Unreadable("the row is left out: a quote is not closed, or the quoted text is too long")
        if not any(values) or values[0] == "\x1a":
            return
        has_numbers = any(map(is_number, values))
        names = not has_numbers and len(values) <= MAX_KEYS and column_names(values)
        if names and (any(map(words.counter_of, names)) or set(names) >= set(self.columns) - {""}):
            self._use_columns(names)  # A restarted job writes the header again, perhaps with other columns.
        elif values[0].startswith(("# ", "#{")) or (values[0].startswith("#") and len(values) != width):
            return
        elif self.is_log and (len(values) != width or not has_numbers):
            self.read_as_console(line)
        elif any(values[width:]):
            raise Unreadable(f"the row is left out: it has {len(values)} cells, and the header has {width}")
        else:
            self.has_short_rows |= len(values) < width
            if cells := self._by_column(values):
                self.read_row(cells)

    def _by_column(self, values: Sequence[str]) -> Cells:
        pairs = zip(self.columns, values, strict=False)
        return {column: text for column, text in pairs if column and text.lower() not in self.missing}

    def to_row(self, cells: Cells, is_quiet: bool = False) -> Row:
        """Sort the cells into numbers and texts. One that cannot be read costs only itself."""
        row, holds_numbers = Row(self.line, {}), self.holds_numbers
        for column, text in cells.items():
            try:
                may_be_number = holds_numbers.get(column, True) or self.may_be_metric(column)
                value = self.notation.parse(text, column) if may_be_number else None
                if value is None and words.counter_of(column):
                    value = step_of_total(text)
                if value is not None:
                    holds_numbers.setdefault(column, True)
                    row.numbers[column] = value
                elif holds_numbers.setdefault(column, False):
                    raise Unreadable(f"{quoted(text)} in {quoted(column)} is left out: it is not a number")
                else:
                    row.texts[column] = text
            except Unreadable as error:
                if not is_quiet:
                    self.report(self.line, str(error))
        return row

    def row_with_step(self, cells: Cells) -> Row | None:
        """None if the step could not be read, which has then been reported."""
        row, step_key = self.to_row(cells), self.layout.step_key
        if step_key is None or step_key in row.numbers:
            return row
        if step_key not in cells and row.numbers and not any(map(words.counter_of, row.numbers)):
            raise Unreadable(f"the row is left out: it has no {quoted(step_key)}")
        return None if step_key in cells else row
