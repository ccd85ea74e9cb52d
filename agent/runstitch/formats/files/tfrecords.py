"""TFRecord framing: a length and its checksum, then a message and its checksum."""

import re
import struct
from functools import lru_cache
from typing import Any

from google_crc32c import value as crc32c
from msgspec import Struct

from runstitch.formats.files.base import Unreadable

HEADER_BYTES = 12

_CHECKSUM_BYTES = 4
_LARGEST_MESSAGE = 4 << 20
"""Larger ones are graphs, images or video. They are stepped over without being held in memory."""
_POSSIBLE_HEADER = re.compile(rb"(?!\0{4})(?=.{4}\0{4}.{4})", re.DOTALL)


class Frames(Struct):
    """How far the framing has got."""

    bytes_to_skip: int = 0
    is_lost: bool = False
    """After a damaged header, until the next sound one."""

    def split(self, data: bytes) -> tuple[list[bytes | Unreadable], int]:
        """The messages, with what is wrong in the place of a damaged one, and the bytes that they took."""
        found: list[bytes | Unreadable] = []
        position, size = self.bytes_to_skip, len(data)
        while position + HEADER_BYTES <= size:
            length = record_length(data[position : position + HEADER_BYTES])
            was_lost, self.is_lost = self.is_lost, length is None
            if length is None:
                if not was_lost:
                    found.append(
                        Unreadable("the file is damaged here; reading goes on at the next sound record")
                    )
                match = _POSSIBLE_HEADER.search(data, position + 1)
                position = match.start() if match else size - HEADER_BYTES + 1
            elif length > _LARGEST_MESSAGE:
                found.append(b"")
                position += HEADER_BYTES + length + _CHECKSUM_BYTES
            elif position + HEADER_BYTES + length + _CHECKSUM_BYTES <= size:
                position = _take_whole(data, position, found)
            else:
                break
        self.bytes_to_skip = max(position - size, 0)
        return found, min(position, size)


def _take_whole(data: bytes, position: int, found: list[bytes | Unreadable]) -> int:
    """Add records while they are whole, and return where they end. Checksums are compared at once."""
    import numpy as np

    messages, ends, last_end = [], [], len(data) - _CHECKSUM_BYTES
    while (length := record_length(data[position : (start := position + HEADER_BYTES)])) is not None:
        if (end := start + length) > last_end or length > _LARGEST_MESSAGE:
            break
        position = end + _CHECKSUM_BYTES
        messages.append(data[start:end])
        ends.append(end)
    computed = _masked(np.fromiter(map(crc32c, messages), np.uint32, len(messages)))
    stored = np.ndarray(last_end + 1, "<u4", data, strides=(1,))[ends]
    first = len(found)
    found += messages
    for wrong in np.flatnonzero(computed != stored):
        found[first + wrong] = Unreadable("the record is left out: its checksum is wrong")
    return position


@lru_cache(maxsize=1024)
def record_length(header: bytes) -> int | None:
    """The length that a record's header gives; None if these bytes are no sound header."""
    if len(header) != HEADER_BYTES:
        return None
    length, checksum = struct.unpack("<QI", header)
    return length if checksum == _masked(crc32c(header[:8])) and length < 2**32 else None


def _masked(crc: Any) -> Any:
    """TFRecord's form of a CRC-32C, or of an array of them."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
