"""What every file reader has: a memory that survives restarts, limits, and samples that prove it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar, Generic, TypeVar

import msgspec

from runstitch.formats import names
from runstitch.formats.console import ConsoleReader
from runstitch.formats.events import Ended, Event, Fresh, Problem, Resumed, Saved
from runstitch.formats.masking import mask_secrets
from runstitch.formats.reader import ReadSettings

MAX_LINE_BYTES = 16 * 1024 * 1024
MAX_KEYS = 10_000
MAX_KEY_LENGTH = 500
MAX_PROBLEMS = 20


class NotYet(Exception):
    """Too little of the file is there to decide."""


class Unreadable(Exception):
    """One record cannot be read. The message gives the cause, and becomes a `Problem`."""


class BeyondLimit(Unreadable):
    """The record may be well formed, but is larger than any that a trainer writes."""


class Sample(msgspec.Struct, frozen=True):
    """A small file, and all that reading it must report."""

    name: str
    content: bytes
    events: Sequence[Event]


class Memory(msgspec.Struct, omit_defaults=True):
    """All that a reader knows between two pieces."""

    line: int = 0
    problems: int = 0
    passed_over: str | None = None


M = TypeVar("M", bound=Memory)


class FormatReader(ABC, Generic[M]):
    """A `Reader` for one format. Subclasses append to `events`, and keep what must last in `memory`."""

    kind: ClassVar[str]
    samples: ClassVar[Sequence[Sample]]
    max_record_bytes: ClassVar[int] = MAX_LINE_BYTES
    memory_type: type[M]

    def __init__(self, name: str, settings: ReadSettings, state: bytes | None = None) -> None:
        self.name = name
        self.settings = settings
        self.memory: M = msgspec.msgpack.decode(state, type=self.memory_type) if state else self.memory_type()
        self.events: list[Event] = []

    @abstractmethod
    def read(self, data: bytes, is_final: bool) -> int:
        """Read the records that `data` starts with and return their length, or raise `NotYet`."""

    @property
    def passed_over(self) -> str | None:
        return self.memory.passed_over

    def feed(self, data: bytes) -> tuple[list[Event], int]:
        self.events = []
        try:
            used = 0 if self.passed_over else self.read(data, is_final=False)
        except NotYet:
            return [], 0
        return self.events, len(data) if self.passed_over else used

    def finish(self, rest: bytes) -> list[Event]:
        self.events = []
        if not self.passed_over:
            self.read(rest, is_final=True)
            self.memory.passed_over = None  # the rows still to come may change the verdict
        return self.events

    def state(self) -> bytes:
        return msgspec.msgpack.encode(self.memory)

    @cached_property
    def is_log(self) -> bool:
        """Whether this may be a job's output stream, where rows are mixed with whatever else is printed."""
        return names.suffix_of(self.name) not in {"json", *names.JSONL_SUFFIXES, *names.TABLE_SUFFIXES}

    def read_as_console(self, line: bytes) -> None:
        """Take what a line between the rows says of the job's course, such as Slurm's last words."""
        events = ConsoleReader(self.settings).finish(line.rstrip() + b"\n")
        self.events += [event for event in events if isinstance(event, Ended | Resumed | Fresh | Saved)]

    def report(self, line: int | None, message: str) -> None:
        self.memory.problems += 1
        if self.memory.problems <= MAX_PROBLEMS:
            self.events.append(Problem(line, message))
        elif self.memory.problems == MAX_PROBLEMS + 1:
            self.events.append(Problem(line, f"more than {MAX_PROBLEMS} problems; the rest are not listed"))


def quoted(text: str) -> str:
    """Text from a file, made fit for a message."""
    masked = mask_secrets(text[:400])
    return repr(masked if len(masked) <= 60 else masked[:57] + "...")
