"""Decides what a file is, from its name and first content, and hands it to the reader for that."""

import re

import msgspec

from runstitch.formats import decoding, names
from runstitch.formats.console import ConsoleReader
from runstitch.formats.events import Event
from runstitch.formats.files import json_document, jsonl, reward_history, table, tensorboard, tfrecords
from runstitch.formats.files.archive import ArchiveReader
from runstitch.formats.files.base import MAX_LINE_BYTES, FormatReader, NotYet
from runstitch.formats.files.delimited import find_header, head_of
from runstitch.formats.files.export import ExportReader
from runstitch.formats.files.lines import first_lines
from runstitch.formats.reader import Reader, ReadSettings
from runstitch.formats.trackers.paths import is_wandb_file
from runstitch.formats.trackers.wandb import WandbReader

CONSOLE = "console"
BINARY = "binary"

READERS = {
    reader.kind: reader
    for reader in (
        ArchiveReader,
        ExportReader,
        json_document.JsonDocumentReader,
        json_document.TrainerStateReader,
        jsonl.JsonlReader,
        reward_history.RewardHistoryReader,
        table.TableReader,
        tensorboard.EventFileReader,
        WandbReader,
    )
}

_LOG_HEAD_LINES = 12
_LOG_HEAD_BYTES = 64 * 1024
_BINARY_MAGIC = re.compile(
    rb"PK\x03\x04|\x1f\x8b|\x28\xb5\x2f\xfd|\xfd7zXZ|\x7fELF|\x89PNG|\x89HDF|\xff\xd8\xff|\x93NUMPY"
    rb"|\x80[\x02-\x05]|%PDF-|PAR1\x15|ARROW1\0|GGUF.\0|SQLite forma|.{3}\0{5}\{\"",
    re.DOTALL,
)
# Terminals use the others. NULs are left out because a log on a network disk can have holes.
_CONTROL_BYTES = bytes({*range(1, 32), 127} - set(b"\a\b\t\n\f\r\x1b"))


class _Decision(msgspec.Struct, array_like=True):
    kind: str
    encoding: str = decoding.UTF8
    mark: bytes = b""
    unread_mark: int = 0
    """The length of the byte-order mark, until it has been consumed."""

    def recode(self, data: bytes) -> bytes:
        return decoding.to_utf8(data[self.unread_mark :], self.encoding, self.mark)


def is_framed(name: str) -> bool:
    """Whether the file holds checksummed records, among which NULs are no hole."""
    return names.is_event_file(name) or is_wandb_file(name)


class FileReader:
    """A `Reader` for any file. It consumes nothing until it has seen enough to tell the format.

    Every test looks at a fixed part of the file's start, so the pieces that it comes in do not matter.
    """

    def __init__(self, name: str, settings: ReadSettings, state: bytes | None = None) -> None:
        self._name = name.rpartition("/")[2]
        self._settings = settings
        self._decision: _Decision | None = None
        self._reader: Reader | None = None
        if state:
            self._start(*msgspec.msgpack.decode(state, type=tuple[_Decision, bytes | None]))

    @property
    def kind(self) -> str | None:
        return self._decision.kind if self._decision else None

    @property
    def passed_over(self) -> str | None:
        """Why this is no training output. Set only once nothing appended could change that."""
        if self.kind == BINARY:
            return "binary data"
        return self._reader.passed_over if isinstance(self._reader, FormatReader) else None

    @property
    def max_record_bytes(self) -> int:
        """How much unconsumed data is worth buffering before a record is given up."""
        return self._reader.max_record_bytes if isinstance(self._reader, FormatReader) else MAX_LINE_BYTES

    def feed(self, data: bytes) -> tuple[list[Event], int]:
        try:
            decision = self._decision or self._start(_decide(self._name, data, is_final=False))
        except NotYet:
            return [], 0
        if self._reader is None:
            return [], len(data)
        text = decision.recode(data)
        events, used = self._reader.feed(text)
        if used:
            used = decision.unread_mark + decoding.source_length(text, used, decision.encoding)
            decision.unread_mark = 0
        return events, used

    def finish(self, rest: bytes) -> list[Event]:
        if self._decision is None and not rest:
            return []
        # A guess from a few bytes may be wrong, so it must not pass the file over for good.
        decision = self._decision or _decide(self._name, rest, is_final=True)
        if self._decision is None and decision.kind != BINARY:
            self._start(decision)
        if self._reader is None:
            return []
        return self._reader.finish(decision.recode(rest))

    def state(self) -> bytes:
        if self._decision is None:
            return b""
        return msgspec.msgpack.encode((self._decision, self._reader.state() if self._reader else None))

    def _start(self, decision: _Decision, state: bytes | None = None) -> _Decision:
        self._decision = decision
        if decision.kind == CONSOLE:
            self._reader = ConsoleReader(self._settings, state)
        elif decision.kind != BINARY:
            self._reader = READERS[decision.kind](self._name, self._settings, state)
        return decision


def _decide(name: str, data: bytes, is_final: bool) -> _Decision:
    if len(data) < tfrecords.HEADER_BYTES and not is_final:
        raise NotYet
    start = data[: tfrecords.HEADER_BYTES]
    if names.is_event_file(name):
        return _Decision(tensorboard.EventFileReader.kind)
    if is_wandb_file(name):
        return _Decision(WandbReader.kind)
    if _BINARY_MAGIC.match(start) or tfrecords.record_length(start) is not None:
        return _Decision(BINARY)
    encoding, mark = decoding.encoding_of(start)
    if encoding != decoding.UTF8 and not mark and not start[:8].isascii():
        return _Decision(BINARY)  # small integers, such as token ids
    text = decoding.to_utf8(data[len(mark) :], encoding, mark)
    return _Decision(_kind_of_text(name, text, is_final), encoding, mark, len(mark))


def _kind_of_text(name: str, text: bytes, is_final: bool) -> str:
    suffix = names.suffix_of(name)
    if suffix in names.TABLE_SUFFIXES:
        return _kind_of_table(text, is_final)
    if suffix == "json" or suffix in names.JSONL_SUFFIXES:
        # Python's own dicts get written to such files too, and they are what consoles show.
        return CONSOLE if text.startswith(b"{'") else json_document.kind_of_json(name, text, is_final)
    if reward_history.is_reward_history(name):
        return reward_history.RewardHistoryReader.kind

    # Any other name promises nothing, so the first lines must be all JSON or all table to count as such.
    is_cut = len(text) > _LOG_HEAD_BYTES
    head = first_lines(text[:_LOG_HEAD_BYTES], _LOG_HEAD_LINES, is_final or is_cut)
    if _is_binary(b"".join(head)):
        return BINARY
    if is_cut and len(head) > 1 and not head[-1].endswith(b"\n"):
        head.pop()
    if jsonl.is_all_json_rows(head):
        return jsonl.JsonlReader.kind
    if table.is_all_table(head):
        return _kind_of_table(text, is_final)
    return CONSOLE


def _kind_of_table(text: bytes, is_final: bool) -> str:
    header = find_header(head_of(text, is_final))
    for reader in (ExportReader, ArchiveReader):
        if header and reader.required_columns <= {column.lower() for column in header.columns}:
            return reader.kind
    return table.TableReader.kind


def _is_binary(head: bytes) -> bool:
    controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
    return controls >= 8 and controls > 0.03 * (len(head) - head.count(0))
