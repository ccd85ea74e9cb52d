"""TFRecord framing: a length and its checksum, then a message and its checksum."""

import re
import struct
from collections.abc import Generator, Iterator
from functools import lru_cache
from typing import Any

from google_crc32c import value as crc32c
from msgspec import Struct

HEADER_BYTES = 12

_HEADER = struct.Struct("<QI")
_CHECKSUM_BYTES = 4
_LARGEST_MESSAGE = 4 << 20
"""Larger ones are graphs, images or video. They are stepped over without being held in memory."""
_BATCH = 2048
_POSSIBLE_HEADER = re.compile(rb"(?!\0{4})(?=.{4}\0{4}.{4})", re.DOTALL)


class Frames(Struct):
    """How far the framing has got."""

    used: int = 0
    """The bytes that the last `split` took."""
    bytes_to_skip: int = 0
    is_lost: bool = False
    """After a damaged header, until the next sound one."""

    def split(self, data: bytes) -> Iterator[list[bytes] | str]:
        """Yield batches of messages, and in the place of a damaged one, what is wrong with it."""
        position = 0
        while True:
            skipped = min(self.bytes_to_skip, len(data) - position)
            self.bytes_to_skip -= skipped
            self.used = position = position + skipped
            if len(data) - position < HEADER_BYTES:
                return
            length = record_length(data[position : position + HEADER_BYTES])
            was_lost, self.is_lost = self.is_lost, length is None
            if length is None:
                if not was_lost:
                    yield "the file is damaged here; reading goes on at the next sound record"
                match = _POSSIBLE_HEADER.search(data, position + 1)
                position = match.start() if match else len(data) - HEADER_BYTES + 1
            elif length > _LARGEST_MESSAGE:
                self.bytes_to_skip = HEADER_BYTES + length + _CHECKSUM_BYTES
                yield [b""]
            elif messages := _whole_messages(data, position):
                position = yield from _checked(messages, data, position)
            else:
                return


def _whole_messages(data: bytes, position: int) -> list[bytes]:
    messages, last_end = [], len(data) - _CHECKSUM_BYTES
    lengths: dict[bytes, int] = {}
    for _ in range(_BATCH):
        header = data[position : (start := position + HEADER_BYTES)]
        if (length := lengths.get(header)) is None:
            if (length := record_length(header)) is None or length > _LARGEST_MESSAGE:
                break
            lengths[header] = length
        if (end := start + length) > last_end:
            break
        messages.append(data[start:end])
        position = end + _CHECKSUM_BYTES
    return messages


def _checked(messages: list[bytes], data: bytes, position: int) -> Generator[list[bytes] | str, None, int]:
    """Compare all checksums at once. Return where the last record ends."""
    import numpy as np

    lengths = np.fromiter(map(len, messages), np.int64, len(messages))
    ends = position + np.cumsum(lengths + HEADER_BYTES + _CHECKSUM_BYTES)
    stored = np.frombuffer(data, np.uint8)[ends[:, None] + np.arange(-_CHECKSUM_BYTES, 0)].view("<u4").ravel()
    computed = _masked(np.fromiter(map(crc32c, messages), np.uint32, len(messages)))
    first = 0
    for wrong in np.flatnonzero(stored != computed).tolist():
        yield messages[first:wrong]
        yield "the record is left out: its checksum is wrong"
        first = wrong + 1
    yield messages[first:]
    return int(ends[-1])


@lru_cache(maxsize=1024)
def record_length(header: bytes) -> int | None:
    """The length that a record's header gives; None if these bytes are no sound header."""
    if len(header) != HEADER_BYTES:
        return None
    length, checksum = _HEADER.unpack(header)
    return length if checksum == _masked(crc32c(header[:8])) and length < 2**32 else None


def _masked(crc: Any) -> Any:
    """TFRecord's form of a CRC-32C, or of an array of them."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
