"""The CSV that is kept of purged logs: `arm,root,job,mtime,step`, then a column for each metric."""

import math
import re
from contextlib import suppress

from runstitch.formats import vocabulary as words
from runstitch.formats.counting import is_step
from runstitch.formats.events import Declared, Record
from runstitch.formats.files.base import MAX_KEY_LENGTH, Sample, Unreadable, quoted
from runstitch.formats.files.cells import is_number, job_id, time_from_number, time_from_text
from runstitch.formats.files.delimited import DelimitedReader, TableMemory

_NO_METRICS = frozenset({"arm", "root", "job", "mtime", "step"})
_RELAUNCH = re.compile(r"(.+)_\d+")
_SLURM_ID = re.compile(r"^\d+(?:_\d+)?$|(?<=[-_])\d+(?=(?:\.[a-z]+)?$)")


class _Memory(TableMemory):
    job: str | None = None


class ArchiveReader(DelimitedReader[_Memory]):
    kind = "archive"
    memory_type = _Memory
    required_columns = _NO_METRICS - {"mtime"}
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

    def read_row(self, line: int, cells: dict[str, str]) -> None:
        fixed = {column.lower(): text for column, text in cells.items()}
        if missing := [column for column in ("root", "job", "step") if column not in fixed]:
            raise Unreadable(f"the row is left out: it has no {missing[0]}")
        if any(len(fixed.get(column, "")) > MAX_KEY_LENGTH for column in ("arm", "root", "job")):
            raise Unreadable(f"the row is left out: a name is longer than {MAX_KEY_LENGTH} characters")
        step = self.number(fixed["step"], "step")
        if step is None or not is_step(step):
            raise Unreadable(f"the row is left out: the step {quoted(fixed['step'])} is not a whole number")
        self._declare(line, fixed)
        values: dict[str, float] = {}
        for column, text in cells.items():
            is_metric = self.memory.holds_numbers.get(column, True) or is_number(text)
            if is_metric and column.lower() not in _NO_METRICS:
                try:
                    if (value := self.number(text, column)) is None:
                        raise Unreadable(
                            f"{quoted(text)} in {quoted(column)} is left out: it is not a number"
                        )
                    values.setdefault(self.settings.columns.get(column, column), value)
                except Unreadable as error:
                    self.report(line, str(error))
        if values:
            is_validation = all(map(words.is_validation_key, values))
            self.events.append(
                Record(line, int(step), tuple(values), list(values.values()), self.kind, is_validation)
            )

    def _declare(self, line: int, fixed: dict[str, str]) -> None:
        root = fixed["root"]
        job = job_id(fixed["job"])
        if self.memory.job == f"{root}/{job}":
            return
        self.memory.job = f"{root}/{job}"
        slurm_id = _SLURM_ID.search(job)
        name = _job_name(root.rstrip("/").rpartition("/")[2], fixed.get("arm", ""))
        mtime = self._mtime(line, fixed["mtime"]) if "mtime" in fixed else None
        self.events.append(Declared(self.memory.job, root, name, slurm_id[0] if slurm_id else None, mtime))

    def _mtime(self, line: int, text: str) -> float | None:
        with suppress(Unreadable):
            mtime = time_from_text(text) or self.number(text, "mtime")
            if mtime is not None and math.isfinite(mtime):
                return time_from_number(mtime) or mtime
        self.report(line, f"the mtime {quoted(text)} is left out: write it as 2026-03-01 10:00 or in seconds")
        return None


def _job_name(root: str, arm: str) -> str:
    """`dapo-d0_2` of arm `d0` is a relaunch of `dapo-d0`; `seed_1` of arm `seed_1` is not."""
    match = _RELAUNCH.fullmatch(root)
    if match is None or not arm or root.lower().endswith(arm.lower()):
        return root
    names_the_arm = re.search(rf"(?<![a-z0-9]){re.escape(arm)}(?![a-z0-9])", match[1], re.IGNORECASE)
    return match[1] if names_the_arm else root
