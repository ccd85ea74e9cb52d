"""Tables that another program writes in a way of its own. `fits` tells each by its columns."""

import re
from collections.abc import Sequence

from runstitch.formats.events import RECORD_NUMBER, Declared, Record
from runstitch.formats.files.base import PassedOver, Sample, quoted
from runstitch.formats.files.cells import time_from_number
from runstitch.formats.files.delimited import is_monitor
from runstitch.formats.files.layout import Layout, Row
from runstitch.formats.files.rows import declared_arm
from runstitch.formats.files.table import Cells, TableReader
from runstitch.formats.vocabulary import EPISODE, counter_of, may_count

_BANDS = ("__MIN", "__MAX")


class MonitorReader(TableReader):
    """Stable-Baselines3's episodes. `t` is the seconds since the start that the first line names."""

    fits = staticmethod(is_monitor)
    samples = (
        Sample(
            "0.monitor.csv",
            b'#{"t_start": 1999999999.5, "env_id": "CartPole-v1"}\nr,l,t\n5,9,0.5\n',
            [Record(3, 0, ("r", "l"), [5, 9], "csv", counter=EPISODE, time=2e9, step_source=RECORD_NUMBER)],
        ),
    )

    start: float | None = None

    def begin(self, titles: Sequence[bytes], head: Sequence[Cells]) -> None:
        self.layout = Layout(counter=EPISODE, next_number=0)
        if start := re.search(rb't_start"+: *(\d{1,20}(?:\.\d+)?)', b"".join(titles)):
            self.start = time_from_number(float(start[1]))

    def read_row(self, cells: Cells) -> None:
        row, key = self.to_row(cells), "t" if "t" in cells else "T"
        time = self.start + row.numbers.pop(key) if self.start and key in row.numbers else 0
        if record := self.take(row):
            record.time = record.time or time_from_number(time)


class WandbChartReader(TableReader):
    """A downloaded chart: an x axis, then columns `<run> - <metric>`. Their bands say more only of groups."""

    samples = (
        Sample(
            "wandb_export.csv",
            b'"Step","a - loss","a - loss__MIN","b - loss","b - loss__MIN"\n"5","0.5","0.5","",""\n'
            b'"6","","","2","2"\n',
            [
                Declared("a", "wandb_export/a", "a"),
                Record(2, 5, ("loss",), [0.5], "csv"),
                Declared("b", "wandb_export/b", "b"),
                Record(3, 6, ("loss",), [2], "csv"),
            ],
        ),
    )

    @staticmethod
    def fits(columns: Sequence[str]) -> bool:
        return any(" - " in column and column.endswith(_BANDS) for column in columns)

    def begin(self, titles: Sequence[bytes], head: Sequence[Cells]) -> None:
        others = [column for column in self.columns if column and " - " not in column]
        axis = min(others, key=lambda column: counter_of(column) is None, default="")
        if not (axis and (counter_of(axis) or may_count(axis))):
            self.report(1, f"the chart is left out: its x axis is {quoted(axis)}; download it against steps")
            raise PassedOver(f"its x axis is {quoted(axis)}")
        self.layout = Layout(axis)

    def read_row(self, cells: Cells) -> None:
        row, axis = self.row_with_step(cells), self.layout.step_key
        if row is None or axis not in row.numbers:
            return
        runs: dict[str, dict[str, float]] = {}
        for column, value in row.numbers.items():
            run, _, metric = column.rpartition(" - ")
            if run and metric != "_step" and not metric.endswith(_BANDS):
                runs.setdefault(run, {axis: row.numbers[axis]}).setdefault(metric, value)
        for run, numbers in runs.items():
            if record := self.layout.to_record(Row(self.line, numbers), self.kind):
                self.events += [declared_arm(run, self.name), record]
