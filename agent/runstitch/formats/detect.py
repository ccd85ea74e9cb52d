"""Decides what a file is, from its name and first content, and hands it to the reader for that."""

import re
from contextlib import suppress
from typing import get_args

import msgspec

from runstitch.formats import decoding, names
from runstitch.formats.events import Event
from runstitch.formats.files.base import ConsoleFile, FormatReader, NotYet, PassedOver
from runstitch.formats.files.delimited import HEAD_LINES, find_header, is_all_table
from runstitch.formats.files.job_tables import ArchiveReader, ExportReader
from runstitch.formats.files.json_document import JsonDocumentReader, TrainerStateReader
from runstitch.formats.files.json_rows import HEAD_ROWS
from runstitch.formats.files.jsonl import JsonlReader, is_all_json_rows
from runstitch.formats.files.known_tables import MonitorReader, WandbChartReader
from runstitch.formats.files.lines import first_lines
from runstitch.formats.files.reward_history import RewardHistoryReader
from runstitch.formats.files.table import TableReader
from runstitch.formats.files.tensorboard import EventFileReader
from runstitch.formats.files.tfrecords import HEADER_BYTES, record_length
from runstitch.formats.reader import ReadSettings
from runstitch.formats.trackers.paths import is_wandb_file
from runstitch.formats.trackers.wandb import WandbReader

CONSOLE = ConsoleFile.kind
BINARY = "binary"

_KnownTable = ExportReader | ArchiveReader | MonitorReader | WandbChartReader
_Json = JsonlReader | JsonDocumentReader | TrainerStateReader
AnyReader = (
    ConsoleFile | TableReader | _KnownTable | _Json | RewardHistoryReader | EventFileReader | WandbReader
)

_LOG_HEAD_LINES = 12
_LOG_HEAD_BYTES = 64 * 1024
_BARE_VALUES = re.compile(rb"(?:\s*+(?:\d++[,\t ]++)?-?\d[\d.e+-]*+ *+(?:[\r\n]|\Z)){3,}+\s*+")
"""A number a line, perhaps after its count."""
_NAMED_AS_CURVE = re.compile(r"(?i)loss|reward|(?<![a-z])log(?![a-z])")
_RESULT_IN_MESSAGE = re.compile(rb'(?i)"(?:message|msg)": ?"[^"]{0,200}(?:loss|reward)[ :=]{1,3}-?\d')
_BINARY_MAGIC = re.compile(
    rb"PK\x03\x04|\x1f\x8b|\x28\xb5\x2f\xfd|\xfd7zXZ|\x7fELF|\x89PNG|\x89HDF|\xff\xd8\xff|\x93NUMPY"
    rb"|\x80[\x02-\x05]|%PDF-|PAR1\x15|ARROW1\0|GGUF.\0|SQLite forma|.{3}\0{5}\{\"",
    re.DOTALL,
)
# Terminals use the others. NULs are left out because a log on a network disk can have holes.
_CONTROL_BYTES = bytes({*range(1, 32), 127} - set(b"\a\b\t\n\f\r\x1b"))


class _State(msgspec.Struct, array_like=True):
    reader: AnyReader | None = None
    passed_over: str | None = None
    encoding: str = decoding.UTF8
    mark: bytes = b""
    unread_mark: int = 0
    """The length of the byte-order mark, until it has been consumed."""


def is_framed(name: str) -> bool:
    """Whether the file holds checksummed records, among which NULs are no hole."""
    return names.is_event_file(name) or is_wandb_file(name)


class FileReader:
    """Parses any file from its start, in pieces. It consumes nothing until it can tell the format.

    However the file is cut into pieces, and whether or not the reader is rebuilt from `state()` between
    them, the records are the same, and so is their order among the other events.
    """

    def __init__(self, name: str, settings: ReadSettings, state: bytes | None = None) -> None:
        self._name, self._settings = name.rpartition("/")[2], settings
        self._start(msgspec.msgpack.decode(state, type=_State) if state else _State())

    @property
    def kind(self) -> str | None:
        return self._state.reader.kind if self._state.reader else self.passed_over and BINARY

    @property
    def passed_over(self) -> str | None:
        """Why this is no training output. Set only once nothing appended could change that."""
        return self._state.passed_over

    @property
    def max_record_bytes(self) -> int:
        """How much unconsumed data is worth buffering before a record is given up."""
        return self._reader.max_record_bytes

    def feed(self, data: bytes) -> tuple[list[Event], int]:
        """Parse the complete records that `data` starts with; return them and how many bytes they took.

        The caller offers the remaining bytes again, with more after them.
        """
        try:
            used = len(data) if self.passed_over else self._read(data, is_final=False)
        except NotYet:
            used = 0
        except PassedOver as reason:
            self._state.passed_over, used = str(reason), len(data)
        return self._take_events(), used

    def finish(self, rest: bytes) -> list[Event]:
        """Report what is held back, as if the file ended with `rest`. The reader is not used afterwards.

        These events are provisional: they are replaced when the file grows.
        """
        if (rest or self.kind) and not self.passed_over:
            with suppress(PassedOver):  # What is still to come may change that verdict.
                self._read(rest, is_final=True)
        return self._take_events()

    def state(self) -> bytes:
        """What a new reader needs to carry on from here. It is stored, so it is small and has no secrets."""
        self._reader.pause()
        return msgspec.msgpack.encode(self._state) if self.kind else b""

    def _start(self, state: _State) -> None:
        self._state, self._reader = state, state.reader or FormatReader()
        self._reader.prepare(self._name, self._settings)

    def _read(self, data: bytes, is_final: bool) -> int:
        if self.kind is None:
            self._start(_detect(self._name, data, is_final))
        state = self._state
        text = decoding.to_utf8(data[state.unread_mark :], state.encoding, state.mark)
        if used := self._reader.read(text, is_final):
            used = state.unread_mark + decoding.source_length(text, used, state.encoding)
            state.unread_mark = 0
        return used

    def _take_events(self) -> list[Event]:
        events, self._reader.events = self._reader.events, []
        return events


def _detect(name: str, data: bytes, is_final: bool) -> _State:
    """Every test looks at a fixed part of the file's start, so the pieces that it comes in do not matter."""
    start = data[:HEADER_BYTES]
    if len(start) < HEADER_BYTES and not is_final:
        raise NotYet
    if is_framed(name):
        return _State(EventFileReader() if names.is_event_file(name) else WandbReader())
    encoding, mark = decoding.encoding_of(start)
    has_small_integers = encoding != decoding.UTF8 and not mark and not start[:8].isascii()
    if has_small_integers or _BINARY_MAGIC.match(start) or record_length(start) is not None:
        raise PassedOver("binary data")
    text = decoding.to_utf8(data[len(mark) :], encoding, mark)
    return _State(_reader_of_text(name, text, is_final), None, encoding, mark, len(mark))


def _reader_of_text(name: str, text: bytes, is_final: bool) -> AnyReader:
    suffix = names.suffix_of(name)
    if "reward" in name.lower() and _is_bare_values(text, is_final):
        return RewardHistoryReader()
    if suffix in names.TABLE_SUFFIXES:
        return _reader_of_table(name, text, is_final)
    if suffix == "json" or suffix in names.JSONL_SUFFIXES:
        return _reader_of_json(name, text, is_final)
    if re.search(r"(?i)rewards?[-_ ]history.*\.txt", name):
        return RewardHistoryReader()
    # Any other name promises nothing, so the first lines must be all JSON or all table to count as such.
    is_cut = len(text) > _LOG_HEAD_BYTES
    head = first_lines(text[:_LOG_HEAD_BYTES], _LOG_HEAD_LINES, is_final or is_cut)
    if _is_binary(b"".join(head)):
        raise PassedOver("binary data")
    if is_cut and len(head) > 1 and not head[-1].endswith(b"\n"):
        head.pop()
    if is_all_json_rows(head):
        return JsonlReader()
    return _reader_of_table(name, text, is_final) if is_all_table(head) else ConsoleFile()


def _reader_of_table(name: str, text: bytes, is_final: bool) -> AnyReader:
    header = find_header(first_lines(text, HEAD_LINES, is_final))
    if header is None and _NAMED_AS_CURVE.search(name):
        return ConsoleFile()  # It reads lines that name their values, and lists the others.
    fitting = (known() for known in get_args(_KnownTable) if header and known.fits(header.columns))
    return next(fitting, TableReader())


def _reader_of_json(name: str, text: bytes, is_final: bool) -> AnyReader:
    """Documents and JSON lines are each saved under the other's suffix too, and so are Python's dicts."""
    if text.startswith(b"{'"):
        return ConsoleFile()
    if names.suffix_of(name) == "json" and re.search(r"(?i)trainer[-_ ]state", name):
        return TrainerStateReader()
    first, second, *_ = *(it.strip() for it in first_lines(text, 2, is_final) if not it.isspace()), b"", b""
    if names.suffix_of(name) == "json":
        # OpenMMLab's files hold rows even while they have only one.
        is_lone_row = name.endswith(("scalars.json", ".log.json")) and b"[" not in first
        has_rows = (
            first.startswith(b"{") and first.endswith(b"}") and (second.startswith(b"{") or is_lone_row)
        )
    else:
        has_rows = first != b"[" and not first.startswith(b"[{")
    if has_rows and b'"level' in first and _has_results_in_messages(first_lines(text, HEAD_ROWS, is_final)):
        return ConsoleFile()
    return JsonlReader() if has_rows else JsonDocumentReader()


def _has_results_in_messages(head: list[bytes]) -> bool:
    """Whether a logger's rows have their results in their text, and not in their fields."""
    return any(_RESULT_IN_MESSAGE.search(line, 0, 2000) for line in head) and not is_all_json_rows(head)


def _is_bare_values(text: bytes, is_final: bool) -> bool:
    return _BARE_VALUES.fullmatch(b"".join(first_lines(text, _LOG_HEAD_LINES, is_final))) is not None


def _is_binary(head: bytes) -> bool:
    controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
    return controls >= 8 and controls > 0.03 * (len(head) - head.count(0))
