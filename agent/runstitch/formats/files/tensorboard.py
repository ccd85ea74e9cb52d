"""TensorBoard event files: checksummed records, each holding one event. Lines are the records' positions."""

import re
import struct
from functools import lru_cache

from google_crc32c import value as crc32c
from msgspec import Struct

from runstitch.formats import vocabulary as words
from runstitch.formats.events import Record
from runstitch.formats.files.base import (
    MAX_KEY_LENGTH,
    MAX_KEYS,
    FormatReader,
    Memory,
    Sample,
    Unreadable,
)
from runstitch.formats.files.cells import is_step, time_from_number
from runstitch.formats.files.event_proto import read_event

HEADER_BYTES = 12

_HEADER = struct.Struct("<QI")
_CHECKSUM_BYTES = 4
# Larger events are graphs, images or video. They are stepped over without being held in memory.
_LARGEST_EVENT = 4 * 1024 * 1024
_POSSIBLE_HEADER = re.compile(rb"(?!\0{4})(?=.{4}\0{4}.{4})", re.DOTALL)


class _Group(Struct):
    """Neighbouring scalars of one step. Writers put each in an event of its own."""

    line: int
    step: int
    time: float | None
    values: dict[str, float] = {}


class _Memory(Memory):
    bytes_to_skip: int = 0
    is_lost: bool = False
    """After a damaged header, until the next sound one."""
    group: _Group | None = None


class EventFileReader(FormatReader[_Memory]):
    kind = "tensorboard"
    memory_type = _Memory
    samples = (
        Sample(
            "events.out.tfevents.1800000000.node1.7.0",
            # The file's version, two simple values and a tensor; each between its header and its checksum.
            bytes.fromhex(
                "1800000000000000a37f4b22 090000008074d2da411a0d627261696e2e4576656e743a32 48f03b53"
                "1a00000000000000129bd82d 090000008074d2da4110012a0d0a0b0a046c6f7373150000c03f dcce6743"
                "1800000000000000a37f4b22 090000008074d2da4110012a0b0a090a026b6c150000803e b020c62a"
                "3200000000000000241956ec 090000008074d2da4110ac022a240a220a0776616c2f616363420a080112"
                "002a040000003f4a0b0a090a077363616c617273 af9586b8"
            ),
            [
                Record(2, 1, ("loss", "kl"), [1.5, 0.25], kind, time=1_800_000_000),
                Record(4, 300, ("val/acc",), [0.5], kind, is_validation=True, time=1_800_000_000),
            ],
        ),
    )

    def read(self, data: bytes, is_final: bool) -> int:
        memory = self.memory
        position = 0
        while True:
            if memory.bytes_to_skip:
                skipped = min(memory.bytes_to_skip, len(data) - position)
                memory.bytes_to_skip -= skipped
                position += skipped
            if len(data) - position < HEADER_BYTES:
                break
            length = record_length(data[position : position + HEADER_BYTES])
            if length is None:
                position = self._search_on(data, position)
                continue
            memory.is_lost = False
            end = position + HEADER_BYTES + length + _CHECKSUM_BYTES
            if length > _LARGEST_EVENT:
                memory.line += 1
                memory.bytes_to_skip = end - position
                continue
            if end > len(data):
                break
            memory.line += 1
            try:
                self._read_event(data[position + HEADER_BYTES : end - _CHECKSUM_BYTES], data[end - 4 : end])
            except Unreadable as error:
                self.report(memory.line, str(error))
            position = end
        if is_final:
            self._close_group()
        return position

    def _search_on(self, data: bytes, position: int) -> int:
        if not self.memory.is_lost:
            self.memory.is_lost = True
            self.memory.line += 1
            self.report(
                self.memory.line, "the file is damaged here; reading goes on at the next sound record"
            )
        match = _POSSIBLE_HEADER.search(data, position + 1)
        return match.start() if match else len(data) - HEADER_BYTES + 1

    def _read_event(self, message: bytes, checksum: bytes) -> None:
        if int.from_bytes(checksum, "little") != _checksum(message):
            raise Unreadable("the record is left out: its checksum is wrong")
        time, step, scalars = read_event(message)
        if scalars and not is_step(step):
            raise Unreadable(f"the record is left out: its step, {step}, is out of range")
        if len(scalars) > MAX_KEYS:
            raise Unreadable(f"the record is left out: it has more than {MAX_KEYS:,} values")
        for tag, value in scalars:
            if len(tag) > MAX_KEY_LENGTH:
                raise Unreadable(f"the record is left out: a tag is longer than {MAX_KEY_LENGTH} bytes")
            key = tag.decode(errors="replace")
            if key == "hp_metric":  # Lightning's placeholder for the hyper-parameter tab
                continue
            group = self.memory.group
            if group is None or group.step != step or key in group.values or len(group.values) == MAX_KEYS:
                self._close_group()
                group = self.memory.group = _Group(self.memory.line, step, time_from_number(time))
            group.values[key] = value

    def _close_group(self) -> None:
        if group := self.memory.group:
            keys, values = tuple(group.values), list(group.values.values())
            is_validation = all(map(words.is_validation_key, keys))
            self.events.append(
                Record(group.line, group.step, keys, values, self.kind, is_validation, time=group.time)
            )
        self.memory.group = None


@lru_cache(maxsize=256)
def record_length(header: bytes) -> int | None:
    """The length that a record's header gives; None if these bytes are no sound header."""
    if len(header) != HEADER_BYTES:
        return None
    length, checksum = _HEADER.unpack(header)
    return length if checksum == _checksum(header[:8]) and length < 2**32 else None


def _checksum(data: bytes) -> int:
    """TFRecord's masked CRC-32C."""
    crc: int = crc32c(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
