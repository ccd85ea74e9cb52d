"""One MLflow run to events, whether it is kept in folders or in a database."""

import itertools
import zlib
from collections.abc import Iterable, Mapping

from msgspec import Struct, field
from msgspec.structs import replace

from runstitch.formats.counting import is_step
from runstitch.formats.events import RECORD, RECORD_NUMBER, Ended, Event, Params, Problem, Record
from runstitch.formats.files.base import MAX_KEY_LENGTH, quoted
from runstitch.formats.files.cells import time_from_number
from runstitch.formats.files.scalars import Scalar, ScalarRecords
from runstitch.formats.files.stated import identity_events, settings_events

KIND = "mlflow"
SYSTEM_METRICS = "system/"
"""The prefix of what MLflow samples by the clock, such as the load of the CPU."""
_ENDINGS = {"FINISHED": "completed", "FAILED": "traceback", "KILLED": "cancelled"}

Metric = tuple[int, int, str, float]
"""Milliseconds, step, key and value."""


class RunInfo(Struct, frozen=True):
    run_id: str
    name: str | None
    status: str
    params: Mapping[str, str]


class MlflowRun(Struct):
    """Is its own stored state."""

    line: int = 0
    scalars: ScalarRecords = field(default_factory=lambda: ScalarRecords(KIND))
    told: set[int] = set()
    """Hashes of the settings that have been reported."""
    latest: dict[str, tuple[int, int, float]] = {}
    unnumbered: dict[str, int] = {}
    """For a series that has only had step 0, how many values it has had."""

    def settings(self, info: RunInfo) -> list[Params]:
        """Those that it has not given before."""
        new = {key: value for key, value in info.params.items() if self._is_new(key)}
        is_first = self._is_new(f"\0{info.name}")
        identity = identity_events(run_id=info.run_id, run_name=info.name) if is_first else []
        return identity + settings_events(new)

    def add(self, metrics: Iterable[Metric]) -> list[Event]:
        events: list[Event] = []
        stepped: list[Scalar] = []
        for time, step, key, value in metrics:
            # A value that is linked to several models is written once for each.
            if key.startswith(SYSTEM_METRICS) or self.latest.get(key) == (time, step, value):
                continue
            self.line += 1
            if not is_step(step) or len(key) > MAX_KEY_LENGTH:
                events.append(Problem(self.line, f"{quoted(key)} at step {step} is left out: out of range"))
                continue
            if step:
                self.unnumbered.pop(key, None)
            elif key in self.unnumbered or key not in self.latest:
                self.unnumbered[key] = self.unnumbered.get(key, 0) + 1
            self.latest[key] = time, step, value
            if self.unnumbered.get(key, 0) < 2:
                stepped.append((self.line, time, step, key, value))
            else:
                events += itertools.chain(self.scalars.add(stepped), self._number(key, value, time))
                stepped = []
        return events + self.scalars.add(stepped)

    def close(self, info: RunInfo) -> list[Event]:
        """These are provisional: a run that is resumed is RUNNING again."""
        events = self.scalars.close()
        if kind := _ENDINGS.get(info.status):
            events.append(Ended(kind, f"MLflow: the run is {info.status}", rank="symptom"))  # type: ignore[arg-type]
        return events

    def _number(self, key: str, value: float, time: int) -> list[Event]:
        """`log_metric` with no step writes step 0. Such a series runs along the count of its values."""
        events, first = self.scalars.take_back(key)
        record = Record(self.line, self.unnumbered[key], (key,), [value], KIND, time=time_from_number(time))
        numbered = [replace(first, step=1), record] if first else [record]
        return events + [replace(one, counter=RECORD, step_source=RECORD_NUMBER) for one in numbered]

    def _is_new(self, text: str) -> bool:
        count = len(self.told)
        self.told.add(zlib.crc32(text.encode(errors="replace")))
        return len(self.told) > count
