"""CSV and its kin, with one column for each metric."""

import re
from collections.abc import Sequence
from contextlib import suppress

from msgspec import field

from runstitch.formats import vocabulary as words
from runstitch.formats.events import RECORD_NUMBER, Declared, Problem, Record
from runstitch.formats.files import wandb_download
from runstitch.formats.files.arms import Arms, declared_arm
from runstitch.formats.files.base import Sample, Unreadable, quoted
from runstitch.formats.files.cells import (
    MISSING,
    is_ambiguous_date,
    is_count_or_number,
    step_of_total,
    time_from_number,
)
from runstitch.formats.files.delimited import (
    DelimitedReader,
    Splitter,
    TableMemory,
    find_header,
    is_monitor,
)
from runstitch.formats.files.lines import is_terminated
from runstitch.formats.files.rows import Layout, Row, survey

_MONITOR_START = re.compile(rb't_start"+: *(\d{1,20}(?:\.\d+)?)')
_DOWNLOADED_TAG = re.compile(r"-tag-(.+)\.csv$", re.IGNORECASE)

_NO_ROW = re.compile(rb"^\D*$|[A-Za-z_'\"][:=] ?[-\d]")
_MOST_TITLE_LINES = 3


class _Memory(TableMemory):
    layout: Layout | None = None
    arms: Arms = field(default_factory=Arms)
    monitor_start: float | None = None
    has_ambiguous_dates: bool = False
    is_download: bool = False


class TableReader(DelimitedReader[_Memory]):
    kind = "csv"
    memory_type = _Memory
    samples = (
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
            "0.monitor.csv",
            b'#{"t_start": 1800000000.0, "env_id": "CartPole-v1"}\nr,l,t\n21.5,21,0.5\n',
            [
                Record(
                    3,
                    0,
                    ("r", "l"),
                    [21.5, 21],
                    kind,
                    counter=words.EPISODE,
                    time=1_800_000_000.5,
                    step_source=RECORD_NUMBER,
                )
            ],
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
        Sample(
            "wandb_export.csv",
            b'"Step","a - loss","a - loss__MIN","b - loss","b - loss__MIN"\n"5","0.5","0.5","",""\n'
            b'"6","","","2","2"\n',
            [
                Declared("a", "wandb_export/a", "a"),
                Record(2, 5, ("loss",), [0.5], kind),
                Declared("b", "wandb_export/b", "b"),
                Record(3, 6, ("loss",), [2], kind),
            ],
        ),
    )

    def begin(self, preamble: Sequence[bytes], rows: Sequence[dict[str, str]]) -> None:
        memory = self.memory
        if is_monitor(memory.columns):
            memory.layout = Layout(counter=words.EPISODE, next_number=0)
            if start := _MONITOR_START.search(b"".join(preamble)):
                memory.monitor_start = time_from_number(float(start[1]))
            return
        if axis := wandb_download.axis_of(memory.columns):
            memory.is_download, memory.layout = True, Layout(axis)
            if not (words.counter_of(axis) or words.may_count(axis)):
                memory.passed_over = f"its x axis is {quoted(axis)}"
                self.report(1, f"the chart is left out: {memory.passed_over}; download it against steps")
            return
        head = [self._to_row(0, row)[0] for row in rows]
        layout = survey(head, self.name)
        if isinstance(layout, str):
            memory.passed_over = layout
        else:
            memory.layout, memory.arms = layout, Arms.of(head, layout.step_key)

    def read_row(self, line: int, cells: dict[str, str]) -> None:
        layout = self.memory.layout
        assert layout is not None
        row, problems = self._to_row(line, cells)
        for message in problems:
            self.report(line, message)
        self._warn_of_ambiguous_date(row)
        if layout.step_key in cells and layout.step_key not in row.numbers:
            return
        has_step = layout.step_key in row.numbers or any(map(words.counter_of, row.numbers))
        if layout.step_key and row.numbers and not has_step:
            raise Unreadable(f"the row is left out: it has no {quoted(layout.step_key)}")
        if self.memory.is_download:
            for run, own in wandb_download.rows_by_run(row, layout.step_key or "").items():
                if record := layout.to_record(own, self.kind):
                    self.events += [declared_arm(run, self.name), record]
            return
        time = self._take_monitor_time(row)
        if record := layout.to_record(row, self.kind):
            record.time = record.time or time
            if record.keys == ("Value",) and (tag := _DOWNLOADED_TAG.search(self.name)):
                record.keys = (tag[1],)
            self.events += [*self.memory.arms.declare(row, record, self.name), record]

    def _to_row(self, line: int, cells: dict[str, str]) -> tuple[Row, list[str]]:
        row, problems = Row(line, {}, {}), []
        holds_numbers = self.memory.holds_numbers
        for column, text in cells.items():
            # A metric may say `pending` for a long while before its first value.
            may_be_number = holds_numbers.get(column, True) or words.is_training_key(column)
            try:
                value = self.number(text, column) if may_be_number else None
            except Unreadable as error:
                problems.append(str(error))
                continue
            if value is None and words.counter_of(column):
                value = step_of_total(text)
            if value is not None:
                holds_numbers.setdefault(column, True)
                row.numbers[column] = value
            elif holds_numbers.setdefault(column, False):
                problems.append(f"{quoted(text)} in {quoted(column)} is left out: it is not a number")
            else:
                row.texts[column] = text
        return row, problems

    def _warn_of_ambiguous_date(self, row: Row) -> None:
        for column, text in row.texts.items():
            if not self.memory.has_ambiguous_dates and words.is_time_key(column) and is_ambiguous_date(text):
                self.memory.has_ambiguous_dates = True
                self.report(
                    row.line,
                    f"dates such as {quoted(text)} are left out: day and month could be either way round; "
                    "write them as 2026-03-01",
                )

    def _take_monitor_time(self, row: Row) -> float | None:
        """Stable-Baselines3 gives the seconds since the start that its first line names."""
        if self.memory.monitor_start:
            for key in ("t", "T"):
                with suppress(KeyError):
                    return time_from_number(self.memory.monitor_start + row.numbers.pop(key))
        return None


def is_all_table(head: Sequence[bytes]) -> bool:
    """Whether the first lines of a log are nothing but a header, perhaps under a title, and its rows."""
    filled = [number for number, line in enumerate(head, 1) if not line.isspace()][: _MOST_TITLE_LINES + 2]
    # Most logs are ruled out cheaply: this far down a table has rows, which hold numbers with no names.
    last = head[filled[-1] - 1] if filled else b""
    if len(filled) > _MOST_TITLE_LINES + 1 and _NO_ROW.search(last[:2000]):
        return False
    header = find_header(head[: filled[-1]]) if filled else None
    if header is None or not (header.counts or is_monitor(header.columns)):
        return False
    if sum(number < header.last_line for number in filled) > _MOST_TITLE_LINES:
        return False
    below = list(head[header.last_line :])
    if len(below) > 1 and not is_terminated(below[-1]):
        below.pop()
    rows = [row.values for row in Splitter(header.delimiter).rows(below, 0, True)]
    rows = [row for row in rows if row is None or "".join(row).strip("-=:+")]
    steps = [index for index, column in enumerate(header.columns) if words.counter_of(column)] or [0]
    return bool(rows) and all(
        row is not None
        and len(row) == len(header.columns)
        and all(is_count_or_number(row[index]) or row[index].lower() in MISSING for index in steps)
        for row in rows
    )
