"""What all formats know about the log, and the one way that their events leave."""

from functools import lru_cache

from msgspec import Struct, field

from runstitch.formats.console.line import Line
from runstitch.formats.console.literals import MAX_KEY_LENGTH, MAX_KEYS, Malformed, parse_dict
from runstitch.formats.console.times import Dates, find_time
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
from runstitch.formats.vocabulary import is_validation_key

MAX_STREAMS = 32


class Memory(Struct, omit_defaults=True):
    """The part of a `Log` that is kept between pieces."""

    claimed_by: str | None = None
    """The known format that the log is in. Other lines are then read only if they name a result."""
    is_training: bool = False
    """Between a training record and a sign of the end. Only the claiming format is looked for then."""
    wants_clock: bool = True
    is_opening: bool = True
    """Among the first lines, where a launch script prints its banner."""
    setting_line: int = 0
    """The latest line that gave a setting with no title above it."""
    streams: dict[str, tuple[str, str, float]] = {}
    """For each kind of record: the rank and the process that print it, and how far they are."""
    stand_ins: int = 0
    """Records with no step of their own since the last restart."""
    has_dicts: bool = False
    """Some of those are of training."""
    has_validated: bool = False
    """A validation's results have been read, on a line of their own or among the training's."""
    last_step: int | None = None
    last_line: int = 0
    stride: int = 1
    logged: int = 0
    """How many records have set the pace of the training."""
    keys: tuple[str, ...] = ()
    """The plain names among theirs."""
    last_told: tuple[str, int, float] | None = None
    """The kind, step and first value of a format's latest record."""
    dates: Dates = field(default_factory=Dates)
    resume_step: int | None = None
    epochs_done: int = -1
    """By the checkpoint that was loaded. If the next epoch has this number, epochs count from 0."""
    total_steps: int | None = None
    last_said: str = ""
    last_tail: int = 0
    """How many characters follow the last decimal point in the latest record's line."""
    bar_step: int | None = None
    """Where the training bar stands."""
    loaded: Resumed | None = None
    """A checkpoint that was loaded, perhaps only for its weights. The next training step will tell."""

    @property
    def phase(self) -> tuple[object, ...]:
        """All that decides which markers are searched for."""
        return self.claimed_by, self.is_training, self.wants_clock, self.is_opening


class Log:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.events: list[Event] = []
        self._keys: tuple[str, ...] = ()
        self.wants_next_bar = False
        """Else only the last of the redraws that follow a bar is looked at."""
        self.unsearched = (b"", 0, 0)
        """Bytes that may hold a date: a window, and the part of it from the last search to this line."""

    @property
    def resume_step(self) -> int | None:
        return self.memory.resume_step or (self.memory.loaded.step if self.memory.loaded else None)

    def clock(self) -> float:
        """The latest date and time in the log so far, or 0."""
        window, start, end = self.unsearched
        self.memory.dates.search(window, start, end)
        self.unsearched = window, end, end
        return self.memory.dates.latest

    def time_near(self, line: Line) -> float | None:
        """A guess at when an undated line was printed."""
        return self.memory.dates.near(line.text) if self.memory.dates.decade and self.clock() else None

    def date(self, record: Record, line: Line) -> None:
        record.time = find_time(line.text[:120])
        record.estimated_time = None if record.time else self.time_near(line)
        self.memory.last_tail = len(line.text) - line.text.rfind(".") - 1

    def take_events(self) -> list[Event]:
        events, self.events = self.events, []
        return events

    def only_record_since(self, count: int) -> Record | None:
        """The one event after the first `count`, if that is a record that set the pace."""
        last = self.events[-1] if len(self.events) == count + 1 else None
        pace = self.memory.last_line, self.memory.last_step
        return last if isinstance(last, Record) and (last.line, last.step) == pace else None

    def emit_repeats(self, records: list[Record]) -> None:
        self.events += records
        self.memory.logged, self.memory.last_step = self.memory.logged + len(records), records[-1].step

    def emit(self, event: Event, *, sets_pace: bool = True) -> None:
        memory = self.memory
        if isinstance(event, Record):
            memory.last_said = ""
            if event.counter == OPTIMIZER and not event.is_validation and (sets_pace or memory.is_training):
                self._note_training(event, sets_pace=sets_pace)
        elif isinstance(event, Restarted):
            memory.stand_ins, memory.has_dicts, memory.last_said, memory.streams = 0, False, "", {}
            memory.last_step = memory.resume_step = None
        elif isinstance(event, Resumed | Fresh | Saved | Plan | Ended):
            if repr(event) == memory.last_said:
                return  # Every rank says it.
            if isinstance(event, Plan):
                memory.total_steps = event.total_steps or memory.total_steps
            elif not isinstance(event, Saved):
                memory.is_training, memory.streams = False, {}
            if isinstance(event, Resumed | Fresh):
                if memory.has_dicts:
                    self.emit(Restarted())
                memory.resume_step = (
                    (event.step or memory.resume_step) if isinstance(event, Resumed) else None
                )
                memory.last_step = None
            memory.last_said = repr(event)
        self.events.append(event)

    def _note_training(self, record: Record, *, sets_pace: bool) -> None:
        memory, has_step = self.memory, record.clue is None
        loaded, memory.loaded = memory.loaded, None
        if loaded and has_step and self._resumes(loaded, record.step):
            streams = memory.streams
            self.emit(loaded)
            memory.streams = streams
        if sets_pace:
            memory.logged, memory.last_line = memory.logged + 1, record.line
            if memory.last_step is not None and record.step > memory.last_step:
                memory.stride = max(record.step - memory.last_step, memory.stride // 2)
            memory.keys = _plain_names(record.keys)
        memory.last_step, memory.has_dicts = (
            record.step if has_step else None,
            memory.has_dicts or not has_step,
        )
        memory.is_training = record.step != memory.total_steps

    def _resumes(self, loaded: Resumed, step: int) -> bool:
        """Whether the first step after a checkpoint was loaded goes on from it."""
        memory = self.memory
        if memory.is_training and step > (memory.last_step or 0):
            return False
        if loaded.step is not None:
            return loaded.step <= step <= 2 * loaded.step
        # With no step to compare, it takes a loop of known stride that opens midway.
        return bool(loaded.path) and not (memory.logged or memory.claimed_by) and step > 2 * memory.stride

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
        self, line: int, format: str, step: int, metrics: dict[str, float], *, is_validation: bool = False
    ) -> Record | None:
        """None if the record would be empty or is beyond the limits."""
        if (keys := tuple(metrics)) != self._keys:  # Else records share their keys.
            if fault := _beyond_limits(keys):
                self.problem(Line(line, ""), format, fault)
                return None
            self._keys = keys
        self.memory.has_validated = self.memory.has_validated or is_validation or _names_validation(keys)
        return Record(line, step, self._keys, list(metrics.values()), format, is_validation) if keys else None

    def is_echo(self, line: Line, name: str, step: float) -> bool:
        """Whether another rank or Ray process already speaks for the records of this name."""
        streams, rank = self.memory.streams, line.rank
        if name in streams:
            first_rank, process, last_step = streams[name]
            # Ray lets through whichever process comes first, so there the step decides.
            is_late = (line.is_repeat and step <= last_step) or (
                line.process != process and step == last_step
            )
            # A launcher's label opens the line, and so is missing after a bar's carriage return.
            if (rank != first_rank and (rank or line.process)) or is_late:
                return True
        if (rank or line.process) and (name in streams or len(streams) < MAX_STREAMS):
            streams[name] = rank, line.process, step
        return False

    def is_new_total(self, total: int, step: int) -> bool:
        """Whether a total that is on every line needs reporting: each attempt must hear of it."""
        memory = self.memory
        return total != memory.total_steps or memory.last_step is None or step < memory.last_step

    def is_bystander(self, line: Line) -> bool:
        """Whether this is a late word from a process other than the one that logs the training."""
        ranks = {rank for rank, _, _ in self.memory.streams.values()} - {""}
        return line.is_repeat or bool(ranks and line.rank and line.rank not in ranks)

    def report(self, line: Line, record: Record, *, claims: bool) -> None:
        """Emit a format's record, unless another rank has said the same."""
        memory, name = self.memory, f"{record.counter}/{record.is_validation:d}/{record.keys[0][:40]}"
        # Ranks with no label repeat the step and the loss, each with its own memory and speed.
        told, last = (name, record.step, record.values[0] if claims else sum(record.values)), memory.last_told
        memory.last_told = told
        if told == last and memory.last_step is not None and not (record.is_sample or line.rank):
            return
        if claims:
            memory.claimed_by = record.format
        elif memory.has_dicts and record.counter == OPTIMIZER:
            record.counter = f"{record.format} step"  # A Trainer's steps are not known yet.
        if record.is_sample or not self.is_echo(line, name, record.step):
            self.date(record, line)
            self.emit(record, sets_pace=claims or memory.claimed_by is None)


def _beyond_limits(keys: tuple[str, ...]) -> str:
    if len(keys) > MAX_KEYS:
        return f"{len(keys):,} keys at one step, over the limit of {MAX_KEYS:,}"
    is_too_long = any(len(key) > MAX_KEY_LENGTH for key in keys)
    return f"a key is longer than {MAX_KEY_LENGTH} characters" if is_too_long else ""


@lru_cache(maxsize=16)
def _names_validation(keys: tuple[str, ...]) -> bool:
    return any(map(is_validation_key, keys))


@lru_cache(maxsize=4)
def _plain_names(keys: tuple[str, ...]) -> tuple[str, ...]:
    return tuple([key for key in keys if "/" not in key and key != "epoch"][:24] or keys[:24])
