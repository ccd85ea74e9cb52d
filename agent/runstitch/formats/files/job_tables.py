"""Tables in which each row names its job: the archive of purged logs, and runstitch's own export."""

import math
import re
from collections.abc import Sequence, Set
from contextlib import suppress
from typing import ClassVar

from msgspec import field

from runstitch.formats.counting import is_step
from runstitch.formats.events import Declared, Fresh, Record, Resumed, Saved
from runstitch.formats.files.base import MAX_KEY_LENGTH, MAX_KEYS, Sample, Unreadable, quoted
from runstitch.formats.files.cells import time_from_number, time_from_text
from runstitch.formats.files.table import Cells, TableReader
from runstitch.formats.vocabulary import is_validation_key
from runstitch.inert import restore_controls

_ARCHIVE_COLUMNS = frozenset({"arm", "root", "job", "mtime", "step"})
_RELAUNCH = re.compile(r"(.+)_\d+")
_SLURM_ID = re.compile(r"^\d+(?:_\d+)?$|(?<=[-_])\d+(?=(?:\.[a-z]+)?$)")


class JobTable(TableReader):
    required_columns: ClassVar[Set[str]]

    job: str | None = None

    @classmethod
    def fits(cls, columns: Sequence[str]) -> bool:
        return cls.required_columns <= {column.lower() for column in columns}

    def begin(self, titles: Sequence[bytes], head: Sequence[Cells]) -> None:
        """The columns are fixed, so there is nothing to learn."""

    def number(self, row: Cells, column: str, is_whole: bool = False) -> float:
        value = self.notation.parse(_text(row, column), column)
        if value is None or (is_whole and not is_step(value)):
            wanted = "a whole number" if is_whole else "a number"
            raise Unreadable(f"the row is left out: {quoted(row[column])} in {column} is not {wanted}")
        return value


class ArchiveReader(JobTable):
    """`arm,root,job,mtime,step`, then a column for each metric."""

    kind = "archive"
    required_columns = _ARCHIVE_COLUMNS - {"mtime"}
    samples = (
        Sample(
            "retired.csv",
            b"arm,root,job,mtime,step,reward,entropy\n"
            b"d0,dapo-d0_2,5001,1800000000,1,0.25,None\n"
            b"d0,dapo-d0_2,5001,1800000000,2,0.5,1.5\n"
            b"seed_1,seed_1,5002,,1,,0.75\n",
            [
                Declared("dapo-d0_2/5001", "dapo-d0_2", "dapo-d0", "5001", 1_800_000_000),
                Record(2, 1, ("reward",), [0.25], kind),
                Record(3, 2, ("reward", "entropy"), [0.5, 1.5], kind),
                Declared("seed_1/5002", "seed_1", "seed_1", "5002"),
                Record(4, 1, ("entropy",), [0.75], kind),
            ],
        ),
    )

    def may_be_metric(self, column: str) -> bool:
        return True

    def read_row(self, cells: Cells) -> None:
        fixed = {it.lower(): cells.pop(it) for it in list(cells) if it.lower() in _ARCHIVE_COLUMNS}
        root, job = _text(fixed, "root"), _job_id(_text(fixed, "job"))
        step = int(self.number(fixed, "step", is_whole=True))
        if self.job != f"{root}/{job}":
            self.job, slurm_id = f"{root}/{job}", _SLURM_ID.search(job)
            name = _job_name(root.rstrip("/").rpartition("/")[2], fixed.get("arm", "")[:MAX_KEY_LENGTH])
            mtime = self._mtime(fixed["mtime"]) if "mtime" in fixed else None
            self.events.append(Declared(self.job, root, name, slurm_id[0] if slurm_id else None, mtime))
        values: dict[str, float] = {}
        for column, value in self.to_row(cells).numbers.items():
            values.setdefault(self.settings.columns.get(column, column), value)
        if values:
            is_validation = all(map(is_validation_key, values))
            record = Record(self.line, step, tuple(values), list(values.values()), self.kind, is_validation)
            self.events.append(record)

    def _mtime(self, text: str) -> float | None:
        with suppress(Unreadable):
            mtime = time_from_text(text) or self.notation.parse(text, "mtime")
            if mtime is not None and math.isfinite(mtime):
                return time_from_number(mtime) or mtime
        advice = "write it as 2026-03-01 10:00 or in seconds"
        self.report(self.line, f"the mtime {quoted(text)} is left out: {advice}")
        return None


class ExportReader(JobTable):
    """One value a row, with its job and lineage."""

    kind = "export"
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

    introduced: set[str] = field(default_factory=set)
    record: Record | None = None
    """Neighbouring rows of one job and step make one record, so the last is held until another begins."""
    values: dict[str, float] = field(default_factory=dict)

    def read(self, data: bytes, is_final: bool) -> int:
        used = super().read(data, is_final)
        if is_final:
            self._close_record()
        return used

    def read_row(self, cells: Cells) -> None:
        # The export guards text that a spreadsheet would run as a formula with a leading apostrophe.
        row = {it.lower().replace(" ", "_"): restore_controls(cells[it].removeprefix("'")) for it in cells}
        job, metric = f"{_text(row, 'run')}/{_text(row, 'job')}", _text(row, "metric")
        step, value = int(self.number(row, "step", is_whole=True)), self.number(row, "value")
        time = time_from_number(self.number(row, "time")) if "time" in row else None
        if job != self.job:
            self._declare(job, row)
        record, counter = self.record, row.get("counter", "")
        is_same_record = record and (record.step, record.counter, record.time) == (step, counter, time)
        if not is_same_record or metric in self.values or len(self.values) == MAX_KEYS:
            self._close_record()
            is_validation = row.get("outside_training", "").lower() == "true"
            self.record = Record(
                self.line, step, (), [], self.kind, is_validation, counter=counter, time=time
            )
        self.values[metric] = value

    def _declare(self, job: str, row: Cells) -> None:
        position = self.number(row, "position") if "position" in row else None
        resumed_at = int(self.number(row, "resumed_at", is_whole=True)) if "resumed_at" in row else None
        slurm_id = _job_id(row["slurm_id"]) if "slurm_id" in row else None
        self._close_record()
        self.job, run, parent = job, row["run"], row.get("resumes")
        self.events.append(Declared(job, row.get("root", ""), run, slurm_id, position, run))
        if job not in self.introduced:
            self.introduced.add(job)
            self.events.append(Saved(None, f"export:/{job}"))
            self.events.append(Resumed(resumed_at, f"export:/{run}/{parent}") if parent else Fresh())

    def _close_record(self) -> None:
        if record := self.record:
            record.keys, record.values = tuple(self.values), list(self.values.values())
            self.events.append(record)
        self.record, self.values = None, {}


def _text(row: Cells, column: str) -> str:
    if column not in row:
        raise Unreadable(f"the row is left out: it has no {column}")
    if len(row[column]) > MAX_KEY_LENGTH:
        raise Unreadable(f"the row is left out: its {column} is longer than {MAX_KEY_LENGTH} characters")
    return row[column]


def _job_id(text: str) -> str:
    """Undo what pandas and spreadsheets do to a column of ids: `5001.0` and `5,001` are `5001`."""
    if re.fullmatch(r"\d{1,3}(?:[,. \u00a0\u202f]\d{3})+", text):
        return re.sub(r"\D", "", text)
    return re.sub(r"^(\d+)[.,]00?$", r"\1", text)


def _job_name(root: str, arm: str) -> str:
    """`dapo-d0_2` of arm `d0` is a relaunch of `dapo-d0`; `seed_1` of arm `seed_1` is not."""
    match = _RELAUNCH.fullmatch(root)
    if match is None or not arm or root.lower().endswith(arm.lower()):
        return root
    names_the_arm = re.search(rf"(?<![a-z0-9]){re.escape(arm)}(?![a-z0-9])", match[1], re.IGNORECASE)
    return match[1] if names_the_arm else root
