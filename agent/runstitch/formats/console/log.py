"""What all formats know about the log, and the one way that their events leave."""

from msgspec import Struct

from runstitch.formats.console.line import Line
from runstitch.formats.console.literals import MAX_KEY_LENGTH, Malformed, parse_dict
from runstitch.formats.console.times import find_time
from runstitch.formats.events import (
    OPTIMIZER,
    Ended,
    Event,
    Fresh,
    Plan,
    Problem,
    Record,
    Restarted,
    Resumed,
    Saved,
)

MAX_KEYS = 10_000
MAX_STREAMS = 32


class Stream(Struct, array_like=True):
    """Who prints one kind of record, and how far they are."""

    rank: str
    process: str
    step: int


class Memory(Struct, omit_defaults=True):
    """The part of a `Log` that is kept between pieces."""

    claimed_by: str | None = None
    """The known format that the log is in. The search for home-made loops stops once there is one."""
    is_training: bool = False
    """Between a training record and a sign of the end. Only the claiming format is looked for then."""
    wants_clock: bool = True
    streams: dict[str, Stream] = {}
    stand_ins: int = 0
    """Records with no step of their own since the last restart."""
    has_dicts: bool = False
    """Some of those are of training."""
    last_step: int | None = None
    resume_step: int | None = None
    total_steps: int | None = None
    last_said: str = ""
    last_tail: int = 0
    """How many characters follow the last decimal point in the latest record's line."""
    bar_step: int | None = None
    """Where the training bar stands."""
    loaded: Resumed | None = None
    """A checkpoint that was loaded, perhaps only for its weights. The next training step will tell."""


class Log:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self._events: list[Event] = []
        self._keys: tuple[str, ...] = ()

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def emit(self, event: Event) -> None:
        memory = self.memory
        if isinstance(event, Record):
            memory.last_said = ""
            if event.counter == OPTIMIZER and not event.is_validation:
                self._confirm_resume(event)
                memory.last_step = event.step if event.clue is None else None
                memory.has_dicts |= event.clue is not None
                memory.is_training = event.step != memory.total_steps
        elif isinstance(event, Resumed | Fresh | Saved | Plan | Ended):
            if repr(event) == memory.last_said:
                return  # Every rank says it.
            self._note(event)
            memory.last_said = repr(event)
        elif isinstance(event, Restarted):
            memory.stand_ins, memory.has_dicts, memory.last_said = 0, False, ""
            memory.last_step = memory.resume_step = None
            memory.streams.clear()
        self._events.append(event)

    def _confirm_resume(self, record: Record) -> None:
        memory = self.memory
        loaded, memory.loaded = memory.loaded, None
        if loaded is None or loaded.step is None or record.clue is not None:
            return
        carries_on = memory.is_training and record.step > (memory.last_step or 0)
        if loaded.step <= record.step <= 2 * loaded.step and not carries_on:
            streams = dict(memory.streams)
            self.emit(loaded)
            memory.streams = streams

    def _note(self, event: Resumed | Fresh | Saved | Plan | Ended) -> None:
        memory = self.memory
        if isinstance(event, Plan):
            memory.total_steps = event.total_steps or memory.total_steps
        elif not isinstance(event, Saved):
            memory.is_training = False
            memory.streams.clear()
        if isinstance(event, Resumed | Fresh):
            if memory.has_dicts:
                self.emit(Restarted())
            memory.last_step = None
            memory.resume_step = (event.step or memory.resume_step) if isinstance(event, Resumed) else None

    def problem(self, line: Line, format: str, reason: str) -> None:
        if not line.is_unfinished:
            self.emit(Problem(line.number, f"Skipped metrics ({format}): {reason}."))

    def parse_dict(self, line: Line, format: str, start: int) -> dict[str, float]:
        """The numbers of the dict at `start`. One that cannot be read is reported, and has none."""
        try:
            return parse_dict(line.text[start:])
        except Malformed as error:
            self.problem(line, format, f"the dict cannot be read, as {error}")
            return {}

    def build(
        self, line: Line, format: str, step: int, metrics: dict[str, float], *, is_validation: bool = False
    ) -> Record | None:
        """A record, dated by its line; None if it would be empty or is beyond the limits."""
        keys = tuple(metrics)
        if keys != self._keys:
            if len(keys) > MAX_KEYS:
                self.problem(line, format, f"{len(keys):,} keys at one step, over the limit of {MAX_KEYS:,}")
                return None
            if any(len(key) > MAX_KEY_LENGTH for key in keys):
                self.problem(line, format, f"a key is longer than {MAX_KEY_LENGTH} characters")
                return None
            self._keys = keys
        if not keys:
            return None
        time = find_time(line.text[:120])
        self.memory.last_tail = len(line.text) - line.text.rfind(".") - 1
        return Record(line.number, step, self._keys, list(metrics.values()), format, is_validation, time=time)

    def is_echo(self, line: Line, record: Record, shape: str = "") -> bool:
        """Whether another rank or Ray process already speaks for records like this one."""
        streams = self.memory.streams
        name = shape or f"{record.counter}/{record.is_validation:d}/{record.keys[0][:40]}"
        rank = line.rank
        if first := streams.get(name):
            if rank != first.rank:
                return True
            # Ray lets through whichever process comes first, so there the step decides.
            if line.is_repeat and record.step <= first.step:
                return True
            if line.process != first.process and record.step == first.step:
                return True
        if (rank or line.process) and (first or len(streams) < MAX_STREAMS):
            streams[name] = Stream(rank, line.process, record.step)
        return False

    def is_new_total(self, total: int, step: int) -> bool:
        """Whether a total that is on every line needs reporting: each attempt must hear of it."""
        memory = self.memory
        return total != memory.total_steps or memory.last_step is None or step < memory.last_step

    def is_bystander(self, line: Line) -> bool:
        """Whether this is a late word from a process other than the one that logs the training."""
        ranks = {stream.rank for stream in self.memory.streams.values()} - {""}
        return line.is_repeat or bool(ranks and line.rank and line.rank not in ranks)

    def record(
        self,
        line: Line,
        format: str,
        step: int,
        metrics: dict[str, float],
        *,
        is_validation: bool = False,
        counter: str = OPTIMIZER,
        step_source: str = "logged",
    ) -> None:
        """Report the metrics of a known format, which thereby claims the log."""
        if record := self.build(line, format, step, metrics, is_validation=is_validation):
            record.counter, record.step_source = counter, step_source
            self.memory.claimed_by = format
            if not self.is_echo(line, record):
                self.emit(record)
