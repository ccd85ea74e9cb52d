"""The interface between a growing file and its parser."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from runstitch.config.reading import CustomFormat
from runstitch.config.signatures import Signature
from runstitch.formats.events import Event


class ReadSettings(Struct, frozen=True):
    """The part of the configuration that changes how bytes are read."""

    formats: Sequence[CustomFormat] = ()
    columns: Mapping[str, str] = {}
    signatures: tuple[Signature, ...] = ()


class Reader(Protocol):
    """Parses one file from its start, in pieces.

    However the file is cut into pieces, and whether or not the reader is rebuilt from `state()` between
    them, the records are the same, and so is their order among the other events.
    """

    def feed(self, data: bytes) -> tuple[list[Event], int]:
        """Parse the complete records that `data` starts with; return them and how many bytes they took.

        The caller offers the remaining bytes again, with more after them.
        """

    def finish(self, rest: bytes) -> list[Event]:
        """Report what is held back, as if the file ended with `rest`. The reader is not used afterwards.

        These events are provisional: they are replaced when the file grows.
        """

    def state(self) -> bytes:
        """What a new reader needs to carry on from here. It is stored, so it is small and has no secrets."""
