"""The shape of a console format."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from msgspec import Struct

from runstitch.formats.console.line import Line
from runstitch.formats.console.log import Log, Memory
from runstitch.formats.console.messages import Message
from runstitch.formats.events import Event


class Row(Struct):
    """The record that a sample is expected to give."""

    step: int
    metrics: dict[str, float]
    is_validation: bool = False
    counter: str = ""


class Sample(Struct):
    """Lines as they are printed, and all that they must give, apart from clocks and bar positions."""

    text: str
    expected: Sequence[Row | Event]


class Listener(Struct, omit_defaults=True):
    """Is shown the lines that hold one of its markers. Its fields are saved between pieces of the file."""

    name: ClassVar[str]
    markers: ClassVar[tuple[str, ...]] = ()
    """Literals, one of which is in every line that `read` wants. Colour codes may lie between words."""
    messages: ClassVar[tuple[Message, ...]] = ()
    """The first that matches a line counts."""
    samples: ClassVar[tuple[Sample, ...]] = ()

    @classmethod
    def markers_for(cls, memory: Memory) -> tuple[str, ...]:
        """Those to search for now. Only the fields in `memory.phase` may count."""
        return *cls.markers, *(message.says for message in cls.messages)

    @property
    def is_open(self) -> bool:
        """In the middle of a block, `follow` is shown every line."""
        return False

    def read(self, line: Line, log: Log) -> bool:
        """Report what a line with a marker says. True keeps it from the listeners that come later."""
        return False

    def follow(self, line: Line, log: Log) -> bool:
        """Take the next line while a block is open. True if it belongs to the block."""
        return False

    def repeats(self) -> Callable[[bytes], object] | None:
        """If lines like the one that it took last would change nothing but the step: a test for them."""
        return None

    def pause(self, log: Log) -> None:
        """Report a running total at the end of a piece."""

    def close(self, log: Log) -> None:
        """Report what is held back."""
