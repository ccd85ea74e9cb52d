"""What every file reader has: fields that survive restarts, limits, and samples that prove it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import ClassVar, TypeVar

from msgspec import Struct

from runstitch.formats import names
from runstitch.formats.console import ConsoleReader
from runstitch.formats.events import Ended, Event, Fresh, Problem, Resumed, Saved
from runstitch.formats.masking import excerpt
from runstitch.formats.reader import ReadSettings

MAX_KEYS = 10_000
MAX_KEY_LENGTH = 500
MAX_PROBLEMS = 20

T = TypeVar("T")


class NotYet(Exception):
    """Too little of the file is there to decide."""


class PassedOver(Exception):
    """The file is no training output. The message gives the reason."""


class Unreadable(Exception):
    """One record cannot be read. The message gives the cause, and becomes a `Problem`."""


class Sample(Struct, frozen=True):
    """A small file, and all that reading it must report."""

    name: str
    content: bytes
    events: Sequence[Event]


class FormatReader(Struct, tag=True, omit_defaults=True, dict=True):
    """Reads one format into `events`. Its fields are all that it knows between two pieces of the file."""

    kind: ClassVar[str]
    samples: ClassVar[Sequence[Sample]] = ()
    max_record_bytes: ClassVar[int] = 16 << 20

    line: int = 0
    problems: int = 0

    def prepare(self, name: str, settings: ReadSettings) -> None:
        """Set what is no field, and so is not stored."""
        self.name, self.settings, self.events = name, settings, list[Event]()

    def read(self, data: bytes, is_final: bool) -> int:
        """Read the records that `data` starts with and return their length. May raise `NotYet`."""
        raise NotImplementedError

    def pause(self) -> None:
        """The fields are about to be stored."""

    def read_each(self, records: Iterable[T | Unreadable], read: Callable[[T], object]) -> None:
        """Number the records as lines. One that cannot be read costs only itself."""
        for record in records:
            self.line += 1
            try:
                if isinstance(record, Unreadable):
                    raise record
                read(record)
            except Unreadable as error:
                self.report(self.line, str(error))

    def report(self, line: int | None, message: str) -> None:
        self.problems += 1
        if self.problems <= MAX_PROBLEMS:
            self.events.append(Problem(line, message))
        elif self.problems == MAX_PROBLEMS + 1:
            self.events.append(Problem(line, f"more than {MAX_PROBLEMS} problems; the rest are not listed"))

    @cached_property
    def is_log(self) -> bool:
        """Whether this may be a job's output stream, where rows are mixed with whatever else is printed."""
        return names.suffix_of(self.name) not in {"json", *names.JSONL_SUFFIXES, *names.TABLE_SUFFIXES}

    def read_as_console(self, line: bytes) -> None:
        """Take what a line between the rows says of the job's course, such as Slurm's last words."""
        events = ConsoleReader(self.settings).finish(line.rstrip() + b"\n")
        self.events += [event for event in events if isinstance(event, Ended | Resumed | Fresh | Saved)]


class ConsoleFile(FormatReader):
    """Anything that a job prints."""

    kind = "console"

    console_state: bytes | None = None

    @cached_property
    def console(self) -> ConsoleReader:
        return ConsoleReader(self.settings, self.console_state)

    def read(self, data: bytes, is_final: bool) -> int:
        self.events, used = (self.console.finish(data), len(data)) if is_final else self.console.feed(data)
        return used

    def pause(self) -> None:
        self.console_state = self.console.state()


def quoted(text: str) -> str:
    """Text from a file, made fit for a message."""
    return repr(excerpt(text, 60))
