"""The long-form CSV that `runstitch export` writes: one value a row, with its job and lineage."""

from msgspec import field

from runstitch.formats.counting import is_step
from runstitch.formats.events import Declared, Fresh, Record, Resumed, Saved
from runstitch.formats.files.base import MAX_KEY_LENGTH, MAX_KEYS, Sample, Unreadable, quoted
from runstitch.formats.files.cells import job_id, time_from_number
from runstitch.formats.files.delimited import DelimitedReader, TableMemory
from runstitch.inert import restore_controls


class _Memory(TableMemory):
    job: str | None = None
    introduced: set[str] = field(default_factory=set)
    open_record: Record | None = None
    """Neighbouring rows of one job and step make one record, so the last is held until another begins."""
    values: dict[str, float] = field(default_factory=dict)


class ExportReader(DelimitedReader[_Memory]):
    kind = "export"
    memory_type = _Memory
    required_columns = frozenset({"run", "job", "root", "position", "resumes", "step", "metric", "value"})
    missing = frozenset({""})
    samples = (
        Sample(
            "curves.csv",
            b"run,job,root,slurm_id,position,resumes,resumed_at,counter,step,metric,value,time\n"
            b"a,a_7,exp/a,7,1,,,,5,loss,1.5,1800000000\n"
            b"a,a_7,exp/a,7,1,,,,5,'-logp,-2,1800000000\n"
            b"a,a_8,exp/a,8,2,a_7,5,epoch,1,loss,inf,\n",
            [
                Declared("a/a_7", "exp/a", "a", "7", 1, "a"),
                Saved(None, "export:/a/a_7"),
                Fresh(),
                Record(2, 5, ("loss", "-logp"), [1.5, -2], kind, time=1_800_000_000),
                Declared("a/a_8", "exp/a", "a", "8", 2, "a"),
                Saved(None, "export:/a/a_8"),
                Resumed(5, "export:/a/a_7"),
                Record(4, 1, ("loss",), [float("inf")], kind, counter="epoch"),
            ],
        ),
    )

    def read(self, data: bytes, is_final: bool) -> int:
        used = super().read(data, is_final)
        if is_final:
            self._close_record()
        return used

    def read_row(self, line: int, cells: dict[str, str]) -> None:
        # The export guards text that a spreadsheet would run as a formula with a leading apostrophe.
        row = {
            column.lower().replace(" ", "_"): restore_controls(text.removeprefix("'"))
            for column, text in cells.items()
        }
        step, value = self._whole_number(row, "step"), self._number(row, "value")
        if step is None or value is None or not {"run", "job", "metric"} <= row.keys():
            raise Unreadable("the row is left out: it needs a run, a job, a step, a metric and a value")
        metric, counter = row["metric"], row.get("counter", "")
        if len(metric) > MAX_KEY_LENGTH:
            raise Unreadable(f"the row is left out: its metric is longer than {MAX_KEY_LENGTH} characters")
        time = time_from_number(self._number(row, "time") or 0)
        self._declare(row)
        record = self.memory.open_record
        is_same_record = record and (record.step, record.counter, record.time) == (step, counter, time)
        if not is_same_record or metric in self.memory.values or len(self.memory.values) == MAX_KEYS:
            self._close_record()
            is_validation = row.get("outside_training", "").lower() == "true"
            self.memory.open_record = Record(
                line, step, (), [], self.kind, is_validation, counter=counter, time=time
            )
        self.memory.values[metric] = value

    def _declare(self, row: dict[str, str]) -> None:
        run = row["run"]
        job = f"{run}/{row['job']}"
        if job == self.memory.job:
            return
        position, resumed_at = self._number(row, "position"), self._whole_number(row, "resumed_at")
        self._close_record()
        self.memory.job = job
        slurm_id = job_id(row["slurm_id"]) if "slurm_id" in row else None
        self.events.append(Declared(job, row.get("root", ""), run, slurm_id, position, run))
        if job not in self.memory.introduced:
            self.memory.introduced.add(job)
            parent = row.get("resumes")
            self.events.append(Saved(None, f"export:/{job}"))
            self.events.append(Resumed(resumed_at, f"export:/{run}/{parent}") if parent else Fresh())

    def _close_record(self) -> None:
        if record := self.memory.open_record:
            record.keys, record.values = tuple(self.memory.values), list(self.memory.values.values())
            self.events.append(record)
        self.memory.open_record, self.memory.values = None, {}

    def _number(self, row: dict[str, str], column: str) -> float | None:
        if column not in row:
            return None
        value = self.number(row[column], column)
        if value is None:
            raise Unreadable(f"the row is left out: {quoted(row[column])} in {column} is not a number")
        return value

    def _whole_number(self, row: dict[str, str], column: str) -> int | None:
        value = self._number(row, column)
        if value is not None and not is_step(value):
            raise Unreadable(f"the row is left out: {quoted(row[column])} in {column} is not a whole number")
        return None if value is None else int(value)
